//! Loop nests over lists, with integer arithmetic, for range analysis and the loop passes.
//!
//! Most values are small integers, so that fast versions run. Some are negative, fractional, -0 or near a power of two,
//! so that guards fail at every position.

use fastrand::Rng;

use super::kernels::{Block, Function, Syntax};
use super::random::RandomChoice;
use crate::program_tree::{Node, ProgramTree};

const VARIABLES: [&str; 4] = ["a", "b", "c", "d"];
const LISTS: [&str; 4] = ["xs", "ys", "zs", "rows[1]"];
const COUNTERS: [&str; 2] = ["i0", "i1"];
const LIST_LENGTH: usize = 13;
const SMALL_NUMBERS: &[&str] = &["0", "0", "1", "1", "2", "3", "5", "7", "12"];
const UNUSUAL_NUMBERS: &[&str] = &[
    "(0 - 1)",
    "(0 - 7)",
    "(0 * (0 - 1))",
    "0.5",
    "2.25",
    "(0 / 0)",
    "(1 / 0)",
    "67108864",
    "2147483647",
    "(0 - 2147483649)",
    "4294967296",
    "140737488355327",
    "1125899906842623",
    "2251799813685249",
    "9007199254740991",
    "(0 - 9007199254740992)",
];
const FACTORS: &[&str] = &["2", "3", "31", "(0 - 1)", "(0 - 3)", "48271", "1664525", "1103515245"];
pub const DIVISORS: &[&str] = &["2", "3", "4", "7", "13", "49", "256", "1000003", "2147483647", "4294967296"];

pub struct ListSyntax {
    pub statements: &'static Syntax,
    /// Takes the condition, and returns the line that opens the loop.
    pub format_while: fn(&str) -> String,
    /// Takes the list and the value.
    pub format_append: fn(&str, &str) -> String,
    /// An index of the generated lists that raises no error. It is out of range if the language allows that.
    pub last_readable_index: usize,
    pub length_function: &'static str,
    pub floor_function: &'static str,
    /// The library functions of one number and of two numbers.
    pub unary_functions: &'static [&'static str],
    pub binary_functions: &'static [&'static str],
}

struct LoopGenerator<'a> {
    random: &'a mut Rng,
    syntax: &'a ListSyntax,
    /// The probability, in percent, that a number is unusual.
    unusual_rate: u32,
    nesting: usize,
    /// The probability, in percent, that an index may be out of range.
    unchecked_index_rate: u32,
}

/// Returns the definitions of some functions, and the statements that call them.
pub fn generate_index_loops(random: &mut Rng, syntax: &ListSyntax) -> [ProgramTree; 2] {
    let [mut definitions, mut calls] = [(); 2].map(|()| ProgramTree::default());
    for index in 0..random.usize(..4) {
        let (unusual_rate, unchecked_index_rate) =
            (random.choose_from(&[0, 0, 3, 15]), random.choose_from(&[0, 0, 10]));
        let mut generator = LoopGenerator { random, syntax, unusual_rate, nesting: 0, unchecked_index_rate };
        let name = format!("indexed{index}");
        definitions.push(generator.generate_function(&name));
        for _ in 0..generator.random.usize(1..4) {
            let [a, b] = [(); 2].map(|()| generator.choose_number());
            let (list, limit) = (
                generator.generate_list(),
                generator.random.choose_from(&["0", "1", "4", "10", "12", "12", "6.5"]),
            );
            calls.push(syntax.statements.create_print(&format!("{name}({list}, {limit}, {a}, {b})")));
            generator.unusual_rate += 5;
        }
    }
    [definitions, calls]
}

/// Returns a small integer, or with a probability of `unusual_rate` percent, a number at which a guard fails.
pub fn choose_number(random: &mut Rng, unusual_rate: u32) -> String {
    let is_unusual = random.flip_percent(unusual_rate);
    random.choose_from(if is_unusual { UNUSUAL_NUMBERS } else { SMALL_NUMBERS }).to_owned()
}

impl LoopGenerator<'_> {
    fn generate_function(&mut self, name: &str) -> Node {
        let third_list = if self.random.bool() { "xs".to_owned() } else { self.generate_list() };
        let locals = [
            ("c", self.choose_number()),
            ("d", self.choose_number()),
            ("i0", "0".to_owned()),
            ("i1", "1".to_owned()),
            ("ys", self.generate_list()),
            ("zs", third_list),
            ("rows", format!("[zs, {}]", self.random.choose_from(&LISTS[..3]))),
            ("appended", "[]".to_owned()),
        ];
        let mut statements: ProgramTree =
            (0..self.random.usize(1..4)).flat_map(|_| self.generate_loop()).collect();
        // The reciprocal shows the sign of zero.
        let result = "[a, b, c, d, 1 / a, 1 / c, i0, i1, xs, ys, zs, appended]".to_owned();
        statements.push(self.generate_assignment());
        let block = Block { locals: locals.map(|(name, value)| (name.to_owned(), value)).into(), statements };
        let parameters = &["xs", "n", "a", "b"];
        (self.syntax.statements.create_function)(Function {
            name: name.to_owned(),
            parameters,
            block,
            result,
        })
    }

    fn choose_number(&mut self) -> String {
        choose_number(self.random, self.unusual_rate)
    }

    fn generate_list(&mut self) -> String {
        let elements: Vec<String> = (0..LIST_LENGTH).map(|_| self.choose_number()).collect();
        format!("[{}]", elements.join(", "))
    }

    /// Returns the counter's initialisation and the loop.
    fn generate_loop(&mut self) -> [Node; 2] {
        let (counter, syntax) = (COUNTERS[self.nesting], self.syntax.statements);
        let length = format!("{}({}) - 1", self.syntax.length_function, self.random.choose_from(&LISTS));
        let limit = self.random.choose_from(&["n", "n", "3", "12", "13", &length]).to_owned();
        let (start, condition, step) = match self.random.u32(..8) {
            0 => (limit, format!("{counter} > 0"), "- 1"),
            1 => ("1".to_owned(), format!("{counter} <= {limit} - 1"), "+ 2"),
            _ => ("1".to_owned(), format!("{counter} < {limit}"), "+ 1"),
        };
        self.nesting += 1;
        let is_element_wise = self.random.flip_percent(35);
        let mut body = ProgramTree::default();
        for _ in 0..self.random.usize(1..if is_element_wise { 3 } else { 5 }) {
            match self.random.u32(..12) {
                _ if is_element_wise => body.push(self.generate_element_wise_assignment()),
                0 | 1 if self.nesting < COUNTERS.len() => body.nodes.extend(self.generate_loop()),
                2 | 3 => {
                    let operator = self.random.choose_from(&["<", "<=", ">", ">=", "=="]);
                    let condition =
                        format!("{} {operator} {}", self.generate_number(1), self.generate_number(0));
                    let otherwise =
                        self.random.bool().then(|| self.generate_assignment()).into_iter().collect();
                    body.push(syntax.create_if(&condition, self.generate_assignment().into(), otherwise));
                }
                4 => body.push(Node::new((self.syntax.format_append)("appended", &self.generate_number(1)))),
                // In Fun, this tests for a missing element, on a path that the fast version omits.
                5 => {
                    let (list, target) =
                        (self.random.choose_from(&LISTS), self.random.choose_from(&VARIABLES));
                    let condition =
                        format!("{list}[{counter} + 1] == {list}[{}]", self.syntax.last_readable_index);
                    body.push(syntax.create_assignment(target, self.random.choose_from(&VARIABLES)));
                    let assignment = syntax.create_assignment(target, &self.choose_number());
                    body.push(syntax.create_if(&condition, assignment.into(), ProgramTree::default()));
                }
                _ => body.push(self.generate_assignment()),
            }
        }
        self.nesting -= 1;
        body.push(syntax.create_assignment(counter, &format!("{counter} {step}")).mark_required());
        let header = (self.syntax.format_while)(&condition);
        [syntax.create_assignment(counter, &start), Node::with_body(header, body).close_with(syntax.loop_end)]
    }

    fn generate_assignment(&mut self) -> Node {
        let is_element = self.random.flip_percent(30);
        let target = if is_element {
            self.generate_element(1)
        } else {
            self.random.choose_from(&VARIABLES).to_owned()
        };
        let depth = self.random.usize(1..4);
        self.syntax.statements.create_assignment(&target, &self.generate_number(depth))
    }

    fn generate_element_wise_assignment(&mut self) -> Node {
        let counter = COUNTERS[self.nesting - 1];
        let [target, first, second] = [(); 3].map(|()| {
            let offset = self.random.choose_from(&["", "", "", " + 1", " - 1"]);
            format!("{}[{counter}{offset}]", self.random.choose_from(&LISTS))
        });
        let (variable, operator) =
            (self.random.choose_from(&VARIABLES), self.random.choose_from(&["+", "-", "*", "/"]));
        let (target, value) = match self.random.u32(..8) {
            0 => (target, variable.to_owned()),
            1 => (target, first),
            2 => (variable.to_owned(), format!("{variable} + {first} {operator} {second}")),
            3 => return Node::new((self.syntax.format_append)("appended", &first)),
            _ => (target, format!("{first} {operator} {second} * {variable} + 0.5")),
        };
        self.syntax.statements.create_assignment(&target, &value)
    }

    fn generate_element(&mut self, depth: usize) -> String {
        let (list, counter) =
            (self.random.choose_from(&LISTS), self.random.choose_from(&COUNTERS[..self.nesting.max(1)]));
        let index = match self.random.u32(..8) {
            _ if self.random.flip_percent(self.unchecked_index_rate) => self.generate_number(depth),
            0 => format!("{} % {LIST_LENGTH}", self.generate_number(depth)),
            1 => format!("{}(({counter} + n) / 2)", self.syntax.floor_function),
            2 => self.random.choose_from(SMALL_NUMBERS).to_owned(),
            3 => format!("12 - {counter}"),
            _ => counter.to_owned(),
        };
        format!("{list}[{index}]")
    }

    fn generate_number(&mut self, depth: usize) -> String {
        let Some(depth) = depth.checked_sub(1) else {
            return match self.random.u32(..8) {
                0 => self.choose_number(),
                1 | 2 => self.random.choose_from(&COUNTERS).to_owned(),
                3 => format!("{}[i0]", self.random.choose_from(&LISTS)),
                _ => self.random.choose_from(&VARIABLES).to_owned(),
            };
        };
        let (left, right) = (self.generate_number(depth), self.generate_number(depth.min(1)));
        let divisor = if self.random.flip_percent(75) { self.random.choose_from(DIVISORS) } else { &right };
        match self.random.u32(..14) {
            0..=2 => format!("({left} + {right})"),
            3 => format!("({left} - {right})"),
            4 => format!("({left} * {right})"),
            5 => format!("({left} * {})", self.random.choose_from(FACTORS)),
            6 => format!("(({left} * {} + {right}) % {divisor})", self.random.choose_from(FACTORS)),
            7 => format!("({left} % {divisor})"),
            8 => format!("{}({left} / {divisor})", self.syntax.floor_function),
            9 => format!("{}({left})", self.random.choose_from(self.syntax.unary_functions)),
            10 | 11 if let Some(function) = self.random.choice(self.syntax.binary_functions) => {
                format!("{function}({left}, {right})")
            }
            _ => self.generate_element(depth),
        }
    }
}
