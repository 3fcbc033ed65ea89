//! Recursive functions that pass integers through fields, elements, globals, parameters and results, for the
//! interprocedural range analysis.
//!
//! Most stores keep a location within small bounds, so that the analysis proves something. The uses test those bounds,
//! and divide in ways that give another result if the bounds are wrong.

use fastrand::Rng;

use super::index_loops::{DIVISORS, ListSyntax, choose_number};
use super::kernels::{Block, Function};
use super::random::RandomChoice;
use crate::program_tree::{Node, ProgramTree};

const PARAMETERS: &[&str] = &["p", "q", "r", "a", "depth"];
const BOUNDS: &[&str] = &["(0 - 3)", "0", "1", "2", "4", "7", "12", "13"];
const TABLE: &str = "[3, 1, 4, 1, 5, 9, 2, 6, 5, 3, 5, 8, 9]";

/// The objects that each function receives as `p`, `q` and `r`.
pub struct StorageSyntax {
    /// The declarations that the other members depend on.
    pub prelude: &'static [&'static str],
    /// The possible initial values of each object.
    pub objects: [&'static [&'static str]; 3],
    /// The assignable numbers in those objects, and in any globals.
    pub locations: &'static [&'static str],
}

struct StorageGenerator<'a> {
    random: &'a mut Rng,
    syntax: &'a ListSyntax,
    locations: &'static [&'static str],
    /// The functions so far, including the current one. A REPL needs each to be defined before its callers.
    function_count: usize,
    /// The probability, in percent, that a stored number is unusual or unbounded.
    unusual_rate: u32,
}

/// Returns the definitions of some functions, and the statement that calls them.
pub fn generate_stored_integers(
    random: &mut Rng,
    syntax: &ListSyntax,
    storage: &StorageSyntax,
) -> [ProgramTree; 2] {
    let (function_count, unusual_rate) = (random.usize(1..4), random.choose_from(&[0, 4, 12]));
    let mut generator =
        StorageGenerator { random, syntax, locations: storage.locations, function_count: 0, unusual_rate };
    let mut definitions = ProgramTree::from_required_lines(storage.prelude);
    definitions.nodes.extend((0..function_count).map(|index| generator.generate_function(index)));
    definitions.push(generator.generate_driver());
    let call_count = generator.random.usize(1..3);
    let calls = (0..call_count).map(|_| {
        let objects = storage.objects.map(|choices| generator.random.choose_from(choices)).join(", ");
        syntax.statements.create_print(&format!("run_stored({objects}, {}, 2)", generator.choose_constant()))
    });
    [definitions, calls.collect()]
}

impl StorageGenerator<'_> {
    fn create_function(&self, name: String, statements: ProgramTree, result: String) -> Node {
        let block = Block { locals: vec![("table".to_owned(), TABLE.to_owned())], statements };
        (self.syntax.statements.create_function)(Function { name, parameters: PARAMETERS, block, result })
    }

    fn generate_driver(&mut self) -> Node {
        let body = [self.generate_call(), self.generate_statement(), self.generate_use()];
        let repeated = self.syntax.statements.create_loop("i0", 6, body.into_iter().collect());
        self.create_function("run_stored".to_owned(), repeated.into(), "[a, 1 / a, q]".to_owned())
    }

    fn generate_function(&mut self, index: usize) -> Node {
        self.function_count = index + 1;
        let mut statements: ProgramTree =
            (0..self.random.usize(2..7)).map(|_| self.generate_statement()).collect();
        let call = self.syntax.statements.create_if(
            "depth > 0",
            self.generate_call().into(),
            ProgramTree::default(),
        );
        statements.nodes.insert(self.random.usize(..=statements.nodes.len()), call);
        let result = self.generate_stored_value();
        self.create_function(format!("stored{index}"), statements, result)
    }

    fn generate_call(&mut self) -> Node {
        let (callee, argument) = (self.random.usize(..self.function_count), self.generate_stored_value());
        let call = format!("stored{callee}(p, q, r, {argument}, depth - 1)");
        self.syntax.statements.create_assignment(self.choose_location(), &call)
    }

    fn generate_statement(&mut self) -> Node {
        let (syntax, location) = (self.syntax.statements, self.choose_location());
        let (comparison, step) = self.random.choose_from(&[("<", "+ 1"), ("<=", "+ 2"), (">", "- 1")]);
        let update = syntax.create_assignment(location, &format!("{location} {step}"));
        match self.random.u32(..10) {
            0..=2 => syntax.create_assignment(location, &self.generate_stored_value()),
            3 | 4 => {
                let condition = format!("{location} {comparison} {}", self.random.choose_from(BOUNDS));
                let reset =
                    self.random.bool().then(|| syntax.create_assignment(location, &self.choose_constant()));
                syntax.create_if(&condition, update.into(), reset.into_iter().collect())
            }
            // Only the index check after the store bounds the location, and the statement between them may read it.
            5 if self.random.flip_percent(30) => {
                let between = self.random.bool().then(|| self.generate_use());
                let index = syntax.create_print(&format!("table[{location}] + 1"));
                let statements = [update].into_iter().chain(between).chain([index]).collect();
                syntax.create_if("depth == 1", statements, ProgramTree::default())
            }
            _ => self.generate_use(),
        }
    }

    fn generate_use(&mut self) -> Node {
        let [first, second] = [(); 2].map(|()| self.choose_location());
        let (bound, divisor) = (self.random.choose_from(BOUNDS), self.random.choose_from(DIVISORS));
        let operator = self.random.choose_from(&["<", "<=", ">", "=="]);
        let result = match self.random.u32(..6) {
            0 => format!("1 / ({first} % {divisor})"),
            1 => format!("({first} * {second} + {bound}) % {divisor}"),
            2 => format!("{}({first} / {divisor})", self.syntax.floor_function),
            3 => format!("{first} % {second}"),
            4 if self.random.flip_percent(30) => format!("table[{first}]"),
            _ => format!("{first} % {divisor}"),
        };
        let syntax = self.syntax.statements;
        let [then, otherwise] = [&result[..], first].map(|value| syntax.create_print(value).into());
        syntax.create_if(&format!("{first} {operator} {bound}"), then, otherwise)
    }

    fn generate_stored_value(&mut self) -> String {
        let [first, second] = [(); 2].map(|()| self.choose_location());
        if self.random.flip_percent(self.unusual_rate) {
            return format!("{first} {} {second}", self.random.choose_from(&["+", "-", "*", "/", "%"]));
        }
        match self.random.u32(..6) {
            0 => self.choose_constant(),
            1 => format!("({first} * 5 + {second}) % {}", self.random.choose_from(DIVISORS)),
            2 => format!("{}({first} / 2)", self.syntax.floor_function),
            3 if let Some(function) = self.random.choice(self.syntax.binary_functions) => {
                format!("{function}({first}, {})", self.random.choose_from(BOUNDS))
            }
            _ => first.to_owned(),
        }
    }

    fn choose_location(&mut self) -> &'static str {
        if self.random.flip_percent(20) { "a" } else { self.random.choose_from(self.locations) }
    }

    fn choose_constant(&mut self) -> String {
        choose_number(self.random, self.unusual_rate)
    }
}
