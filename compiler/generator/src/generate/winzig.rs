//! Well-typed WinZigC programs with overflow, division, and globals that calls modify.

use std::ops::Range;

use fastrand::Rng;

use super::RandomChoice;
use super::kernels::{self, Block, Syntax, generate_kernels};
use crate::program_tree::{Node, ProgramTree};

const DECLARATIONS: &str = "const most = 2147483647, letter = 'm'; type colour = (red, green, blue);";
const INTEGERS: &[&str] =
    &["0", "1", "1", "2", "3", "7", "8", "10", "(-1)", "(-4)", "256", "65537", "blue", "most", "(-most - 1)"];
const MAX_NESTING: usize = 3;

static SYNTAX: Syntax = Syntax {
    format_assignment: |target, value| format!("{target} := {value};"),
    format_print: |value| format!("output({value});"),
    format_equality: |left, right| format!("{left} = {right}"),
    format_if: |condition| format!("if {condition} then begin"),
    else_line: "end else begin",
    if_end: "end;",
    format_loop: |counter, limit| {
        format!("for ({counter} := 0; {counter} < {limit}; {counter} := {counter} + 1) begin")
    },
    loop_end: "end;",
    factors: &["2", "3", "5", "65537"],
    create_function: create_kernel,
    records: &[],
};

fn create_kernel(kernels::Function { name, parameters, block, result }: kernels::Function) -> Node {
    let (parameters, locals) = (parameters.join(", "), format_locals(&block));
    let header =
        format!("function {name}({parameters}: integer): integer; var i0, i1: integer;{locals} begin");
    let mut body = block.into_statements(SYNTAX.format_assignment);
    body.push(Node::new(format!("return {result};")));
    Node::with_body(header, body).close_with(format!("end {name};"))
}

fn format_locals(block: &Block) -> String {
    block.locals.iter().map(|(name, _)| format!(" {name}: integer;")).collect()
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Type {
    Integer,
    Char,
    Boolean,
}

impl Type {
    fn name(self) -> &'static str {
        ["integer", "char", "boolean"][self as usize]
    }
}

#[derive(Clone)]
struct Function {
    name: String,
    parameters: Vec<Type>,
    result: Type,
}

struct Generator<'a> {
    random: &'a mut Rng,
    functions: Vec<Function>,
    variables: Vec<(String, Type)>,
    result: Option<Type>,
    is_in_loop: bool,
}

pub fn generate_draft(random: &mut Rng) -> ProgramTree {
    let kernels = generate_kernels(random, &SYNTAX);
    let declare_kernel = |name| Function { name, parameters: vec![Type::Integer; 2], result: Type::Integer };
    let functions = kernels.exported_names.into_iter().map(declare_kernel).collect();
    let mut generator =
        Generator { random, functions, variables: Vec::new(), result: None, is_in_loop: false };
    let globals = generator.generate_variable_declarations("g")
        + &kernels.script.as_ref().map(format_locals).unwrap_or_default();
    let mut program = ProgramTree::from_required_lines(&["program fuzz:", DECLARATIONS, &globals]);
    program.nodes.extend(kernels.definitions.nodes);
    for index in 0..generator.random.usize(0..6) {
        program.push(generator.generate_function(format!("f{index}")));
    }
    let mut body =
        kernels.script.map(|block| block.into_statements(SYNTAX.format_assignment)).unwrap_or_default();
    body.nodes.extend(generator.generate_block(4..12, 0).nodes.into_iter().chain(kernels.calls.nodes));
    for function in generator.functions.clone() {
        body.push(Node::new(format!("output({});", generator.generate_call(&function, 1))));
    }
    body.nodes.extend(generator.variables.iter().map(|(name, _)| Node::new(format!("output(ord({name}));"))));
    program.push(Node::with_body("begin", body).close_with("end fuzz.").mark_required());
    program
}

impl Generator<'_> {
    fn choose_type(&mut self) -> Type {
        self.random.choose_weighted(&[(5, Type::Integer), (1, Type::Char), (2, Type::Boolean)])
    }

    fn declare_variables(&mut self, prefix: &str, types: &[Type]) -> String {
        let declare = |&ty: &Type| {
            let name = format!("{prefix}{}", self.variables.len());
            self.variables.push((name.clone(), ty));
            format!("{name}: {}", ty.name())
        };
        types.iter().map(declare).collect::<Vec<_>>().join("; ")
    }

    /// Each level of nesting has a loop counter that nothing else assigns.
    fn generate_variable_declarations(&mut self, prefix: &str) -> String {
        let types = [Type::Integer, Type::Integer, Type::Char, Type::Boolean, self.choose_type()];
        format!("var i0, i1, i2: integer; {};", self.declare_variables(prefix, &types))
    }

    fn generate_function(&mut self, name: String) -> Node {
        let globals = self.variables.len();
        let mut parameters = vec![Type::Integer];
        parameters.extend((0..self.random.choose_from(&[0, 1, 2, 9])).map(|_| self.choose_type()));
        let function = Function { name: name.clone(), parameters, result: self.choose_type() };
        let parameters = self.declare_variables("p", &function.parameters);
        let locals = self.generate_variable_declarations("v");
        self.variables.push((name.clone(), function.result));
        self.result = Some(function.result);

        let mut body = self.generate_block(1..5, 0);
        if self.random.flip_percent(30) {
            let (first, call) = (format!("p{globals}"), self.generate_call(&function, 1));
            let test = format!("{first} > 0 and {first} < 9");
            body.push(Node::new(format!(
                "if {test} then begin d := d + 1; if d mod 4 > 0 then {name} := {call} end;"
            )));
        }
        if self.random.flip_percent(70) {
            body.push(Node::new(format!("return {};", self.generate_expression(function.result, 2))));
        }
        let header = format!("function {name}({parameters}): {}; {locals} begin", function.result.name());
        self.variables.truncate(globals);
        self.result = None;
        self.functions.push(function);
        Node::with_body(header, body).close_with(format!("end {name};")).mark_required()
    }

    fn generate_block(&mut self, count: Range<usize>, nesting: usize) -> ProgramTree {
        (0..self.random.usize(count)).map(|_| self.generate_statement(nesting)).collect()
    }

    fn choose_variable(&mut self, ty: Type) -> String {
        let names: Vec<&String> =
            self.variables.iter().filter(|(_, declared)| *declared == ty).map(|(name, _)| name).collect();
        self.random.choose_from(&names).clone()
    }

    fn generate_statement(&mut self, nesting: usize) -> Node {
        let ty = self.choose_type();
        let (variable, value, test) = (
            self.choose_variable(ty),
            self.generate_expression(ty, 3),
            self.generate_expression(Type::Boolean, 2),
        );
        Node::new(match self.random.u32(..if nesting == MAX_NESTING { 13 } else { 20 }) {
            0 | 1 if ty == Type::Char => format!("output(ord({value}), letter);"),
            0 => format!("output({value});"),
            1 => format!("output({variable}, \"then \", {value});"),
            2 => format!("{variable} :=: {};", self.choose_variable(ty)),
            3 if ty != Type::Boolean => format!("read({variable});"),
            4 | 5 if self.is_in_loop => format!("if {test} then exit;"),
            6 if let Some(result) = self.result => {
                format!("if {test} then return {};", self.generate_expression(result, 2))
            }
            13 => {
                return Node::with_body(
                    format!("if {test} then begin"),
                    self.generate_block(1..4, nesting + 1),
                )
                .close_with("end;");
            }
            14 => {
                return Node::with_body(
                    format!("if {test} then begin"),
                    self.generate_block(1..3, nesting + 1),
                )
                .add_section("end else begin", self.generate_block(1..3, nesting + 1))
                .close_with("end;");
            }
            15 => return self.generate_case(nesting),
            16.. => return self.generate_loop(&test, nesting),
            _ => format!("{variable} := {value};"),
        })
    }

    fn generate_loop(&mut self, test: &str, nesting: usize) -> Node {
        let (counter, limit) = (format!("i{nesting}"), self.random.u32(..7));
        let (start, step) = (format!("{counter} := 0"), format!("{counter} := {counter} + 1"));
        let (form, was_in_loop) = (self.random.u32(..5), self.is_in_loop);
        let (header, footer) = match form {
            0 => (format!("{start}; loop {step}; if {counter} > {limit} then exit;"), "pool;".to_owned()),
            1 => (format!("{start}; repeat {step};"), format!("until {counter} > {limit} or {test};")),
            2 => {
                (format!("{start}; while {counter} < {limit} and {test} do begin {step};"), "end;".to_owned())
            }
            _ => (format!("for ({start}; {counter} < {limit}; {step}) begin"), "end;".to_owned()),
        };
        self.is_in_loop |= form == 0;
        let mut body = self.generate_block(1..4, nesting + 1);
        self.is_in_loop = was_in_loop;
        let sum = self.choose_variable(Type::Integer);
        body.push(Node::new(format!("{sum} := {sum} + {counter};")));
        Node::with_body(header, body).close_with(footer)
    }

    fn generate_case(&mut self, nesting: usize) -> Node {
        let (ty, labels): (Type, &[&str]) = match self.choose_type() {
            Type::Integer => {
                (Type::Integer, &["red", "green..blue", "3, 5", "4", "7..300", "9..8", "65537..most"])
            }
            Type::Char => (Type::Char, &["'a'", "'b'..'l'", "letter, 'z'", "'0'..'9'"]),
            Type::Boolean => (Type::Boolean, &["false", "true"]),
        };
        let mut labels = labels.to_vec();
        self.random.shuffle(&mut labels);
        labels.truncate(self.random.usize(1..5));
        let header = format!("case {} of {}: begin", self.generate_expression(ty, 2), labels[0]);
        let mut node = Node::with_body(header, self.generate_block(1..2, nesting + 1));
        for label in &labels[1..] {
            node = node.add_section(format!("end; {label}: begin"), self.generate_block(1..2, nesting + 1));
        }
        if self.random.bool() {
            node.add_section("end; otherwise begin", self.generate_block(1..2, nesting + 1))
                .close_with("end end;")
        } else {
            node.close_with("end; end;")
        }
    }

    fn generate_expression(&mut self, ty: Type, max_depth: usize) -> String {
        if max_depth == 0 || self.random.flip_percent(20) {
            let constants =
                [INTEGERS, &["'a'", "'z'", "'5'", "letter"], &["true", "false", "eof"]][ty as usize];
            return if self.random.flip_percent(60) {
                self.choose_variable(ty)
            } else {
                self.random.choose_from(constants).to_owned()
            };
        }
        let depth = max_depth - 1;
        let callable: Vec<Function> =
            self.functions.iter().filter(|function| function.result == ty).cloned().collect();
        let other = self.choose_type();
        let (operators, operands): (&[&str], Type) = match (ty, self.random.u32(..10)) {
            (_, ..=1) if let Some(function) = self.random.choice(callable) => {
                return self.generate_call(&function, depth);
            }
            (Type::Integer, 2) => return format!("ord({})", self.generate_expression(other, depth)),
            (Type::Char, ..=6) => return format!("chr({})", self.generate_expression(Type::Integer, depth)),
            (Type::Char, _) => {
                return format!(
                    "{}({})",
                    self.random.choose_from(&["succ", "pred"]),
                    self.generate_expression(ty, depth)
                );
            }
            (Type::Integer, 3) => {
                return format!(
                    "{}({})",
                    self.random.choose_from(&["succ", "-"]),
                    self.generate_expression(ty, depth)
                );
            }
            (Type::Integer, _) => (&["+", "+", "-", "*", "*", "/", "mod"], ty),
            (Type::Boolean, 2) => return format!("(not {})", self.generate_expression(ty, depth)),
            (Type::Boolean, _) if other == Type::Boolean => (&["and", "or", "=", "<>"], ty),
            (Type::Boolean, _) => (&["<", "<=", ">", ">=", "=", "<>"], other),
        };
        let [left, right] = [operands; 2].map(|ty| self.generate_expression(ty, depth));
        format!("({left} {} {right})", self.random.choose_from(operators))
    }

    fn generate_call(&mut self, function: &Function, depth: usize) -> String {
        let arguments: Vec<String> =
            function.parameters.iter().map(|&ty| self.generate_expression(ty, depth.min(1))).collect();
        format!("{}({})", function.name, arguments.join(", "))
    }
}
