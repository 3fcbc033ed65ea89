//! Kaleidoscope programs. Statements are expressions joined by a sequencing operator, one to a line.

use fastrand::Rng;

use super::RandomChoice;
use super::kernels::{Function, Syntax, generate_kernels};
use crate::program_tree::{Node, ProgramTree};

const PRELUDE: &[&str] = &[
    "extern printd(x);",
    "extern sqrt(x);",
    "extern fabs(x);",
    "extern floor(x);",
    "extern ceil(x);",
    "extern fmod(x y);",
    "def binary: 1 (a b) b;",
    "def binary> 10 (a b) b < a;",
    "def binary& 6 (a b) if a then b else 0;",
    "def unary-(a) 0 - a;",
    "def unary!(a) if a then 0 else 1;",
];
const LIBRARY: &[(&str, usize)] = &[("sqrt", 1), ("fabs", 1), ("floor", 1), ("ceil", 1), ("fmod", 2)];
const NUMBERS: &[&str] = &["0", "1", "1", "2", "3", "7", "0.5", "0.1", "-1", "(0 * -1)", "4294967296"];
/// There are few names, so that shadowing is frequent.
const NAMES: &[&str] = &["a", "b", "c", "d", "e", "g", "h", "i", "j", "k", "m", "n"];

static SYNTAX: Syntax = Syntax {
    format_assignment: |target, value| format!("{target} = {value} :"),
    format_print: |value| format!("printd({value}) :"),
    format_equality: |left, right| format!("!({left} - {right})"),
    format_if: |condition| format!("(if {condition} then"),
    else_line: "0 else",
    if_end: "0) :",
    format_loop: |counter, limit| format!("(for {counter} = 0, {counter} < {limit} in"),
    loop_end: "0) :",
    factors: &["0.5", "0.25", "0.75", "0.1"],
    create_function: create_kernel,
    records: &[],
};

fn create_kernel(Function { name, parameters, block, result }: Function) -> Node {
    let header = format!("def {name}({}) {}", parameters.join(" "), format_bindings(&block.locals));
    Node::with_body(header.trim_end(), block.statements).close_with(result + ";")
}

fn format_bindings(locals: &[(String, String)]) -> String {
    let bindings: Vec<String> = locals.iter().map(|(name, value)| format!("{name} = {value}")).collect();
    if bindings.is_empty() { String::new() } else { format!("var {} in", bindings.join(", ")) }
}

struct Generator<'a> {
    random: &'a mut Rng,
    functions: Vec<(String, usize)>,
    variables: Vec<&'static str>,
}

pub fn generate_draft(random: &mut Rng) -> ProgramTree {
    let kernels = generate_kernels(random, &SYNTAX);
    let library = LIBRARY.iter().map(|&(name, arity)| (name.to_owned(), arity));
    let functions = library.chain(kernels.exported_names.into_iter().map(|name| (name, 2))).collect();
    let mut generator = Generator { random, functions, variables: Vec::new() };
    let mut program = ProgramTree::from_required_lines(PRELUDE);
    program.nodes.extend(kernels.definitions.nodes);
    for index in 0..generator.random.usize(1..7) {
        program.push(generator.generate_function(format!("f{index}")));
    }
    if generator.random.flip_percent(20) {
        // No top-level expression reaches the undefined function.
        program.push(Node::new("extern missing(a);").mark_required());
        program.push(Node::new("def unreached(a) missing(a) + floor(a);"));
    }
    generator.variables = vec!["a", "b"];
    let mut body = ProgramTree::default();
    if let Some(block) = kernels.script {
        body.push(
            Node::with_body(format!("({}", format_bindings(&block.locals)), block.statements)
                .close_with("0) :"),
        );
    }
    let statement_count = generator.random.choose_from(&[6, 6, 20]);
    body.nodes
        .extend((0..statement_count).map(|_| generator.generate_statement(2)).chain(kernels.calls.nodes));
    for (name, arity) in generator.functions.split_off(LIBRARY.len()) {
        body.push(Node::new(format!("printd({}) :", generator.generate_call(&name, arity, 1))));
    }
    program.push(Node::with_body("var a = 1, b in", body).close_with("0;").mark_required());
    program
}

impl Generator<'_> {
    fn generate_function(&mut self, name: String) -> Node {
        // The maximum arity exceeds the number of argument registers.
        let arity = self.random.choose_from(&[1, 1, 2, 3, 4, NAMES.len()]);
        self.variables = NAMES[..arity].to_vec();
        let header = format!("def {name}({})", self.variables.join(" "));
        let body = self.generate_block(2);
        let mut result = self.generate_expression(3);
        if self.random.flip_percent(30) {
            let others: String = (1..arity).map(|_| format!(", {}", self.generate_expression(1))).collect();
            result = format!(
                "if 0 < a & a < 8 then {name}(a - 1{others}) + {result} else {}",
                self.generate_expression(1)
            );
        }
        self.functions.push((name, arity));
        Node::with_body(&header, body).close_with(result + ";").with_fallback(header + " a;").mark_required()
    }

    fn generate_block(&mut self, depth: usize) -> ProgramTree {
        (0..self.random.usize(0..4)).map(|_| self.generate_statement(depth)).collect()
    }

    fn generate_statement(&mut self, depth: usize) -> Node {
        let (name, value) = (self.random.choose_from(NAMES), self.generate_expression(2));
        match self.random.u32(..if depth == 0 { 4 } else { 9 }) {
            0 | 1 => Node::new(format!("printd({value}) :")),
            2 | 3 => Node::new(format!("{} = {value} :", self.random.choose_from(&self.variables))),
            4 | 5 => Node::with_body(format!("(if {value} then"), self.generate_block(depth - 1))
                .add_section("0 else", self.generate_block(depth - 1))
                .close_with("0) :"),
            6 => self.generate_binding(format!("(var {name} = {value} in"), name, depth),
            _ => {
                let (limit, step) =
                    (self.random.u32(..6), self.random.choose_from(&["", "", ", 2", ", 0.75"]));
                let start = if self.random.flip_percent(80) { "0" } else { &value };
                self.generate_binding(
                    format!("(for {name} = {start}, {name} < {limit}{step} in"),
                    name,
                    depth,
                )
            }
        }
    }

    fn generate_binding(&mut self, header: String, name: &'static str, depth: usize) -> Node {
        self.variables.push(name);
        let body = self.generate_block(depth - 1);
        self.variables.pop();
        Node::with_body(header, body).close_with(format!("printd({name})) :"))
    }

    fn generate_expression(&mut self, depth: usize) -> String {
        let Some(depth) = depth.checked_sub(1) else {
            let choices = if self.random.flip_percent(65) { &self.variables[..] } else { NUMBERS };
            return self.random.choose_from(choices).to_owned();
        };
        let first = self.generate_expression(depth);
        match self.random.u32(..12) {
            0 => first,
            1 => format!("({}{first})", self.random.choose_from(&["-", "!"])),
            2 => format!("({} = {first})", self.random.choose_from(&self.variables)),
            3 => format!(
                "(if {first} then {} else {})",
                self.generate_expression(depth),
                self.generate_expression(depth)
            ),
            4..=6 => {
                let (name, arity) = self.random.choose_from(&self.functions);
                self.generate_call(&name, arity, depth)
            }
            _ => {
                let operator = self.random.choose_from(&["+", "+", "-", "*", "*", "<", ">", "&"]);
                format!("({first} {operator} {})", self.generate_expression(depth))
            }
        }
    }

    fn generate_call(&mut self, name: &str, arity: usize, depth: usize) -> String {
        let arguments: Vec<String> = (0..arity).map(|_| self.generate_expression(depth.min(1))).collect();
        format!("{name}({})", arguments.join(", "))
    }
}
