//! Fun programs: aliased collections that are mutated during iteration, and lambdas that capture assigned variables.

mod expressions;
mod kernel_syntax;

use std::ops::Range;

use fastrand::Rng;

use super::RandomChoice;
use super::kernels::{Block, generate_kernels};
use crate::generate::index_loops::generate_index_loops;
use crate::generate::stored_integers::generate_stored_integers;
use crate::program_tree::{Node, ProgramTree};
use kernel_syntax::{LIST_SYNTAX, STORAGE_SYNTAX, SYNTAX};

const MAX_NESTING: usize = 3;

/// The intended type of a variable. As in the Lox generator, a fraction of the expressions violate it.
#[derive(Clone, Copy, PartialEq, Eq)]
enum ValueType {
    Number,
    String,
    Bool,
    /// A list of numbers.
    NumberList,
    /// A list of values of any type.
    List,
    Dictionary,
    /// A function from a number to a number.
    Function,
    Any,
}

#[derive(Clone)]
struct Definition {
    name: String,
    parameters: Vec<ValueType>,
    result: ValueType,
    is_pure: bool,
}

struct Generator<'a> {
    random: &'a mut Rng,
    /// The probability, per thousand, that an expression has the wrong type.
    type_error_rate: u32,
    definitions: Vec<Definition>,
    variables: Vec<(String, ValueType)>,
    is_pure: bool,
    result: Option<ValueType>,
    name_count: usize,
}

pub fn generate_draft(random: &mut Rng) -> ProgramTree {
    let mut kernels = generate_kernels(random, &SYNTAX);
    let index_loops = generate_index_loops(random, &LIST_SYNTAX);
    let stored_integers =
        random.bool().then(|| generate_stored_integers(random, &LIST_SYNTAX, &STORAGE_SYNTAX));
    for [definitions, calls] in [index_loops].into_iter().chain(stored_integers) {
        kernels.definitions.nodes.extend(definitions.nodes);
        kernels.calls.nodes.extend(calls.nodes);
    }
    let declare_kernel = |name| Definition {
        name,
        parameters: vec![ValueType::Number; 2],
        result: ValueType::Number,
        is_pure: false,
    };
    let mut generator = Generator {
        type_error_rate: random.choose_from(&[0, 0, 10, 60]),
        random,
        definitions: kernels.exported_names.into_iter().map(declare_kernel).collect(),
        variables: Vec::new(),
        is_pure: false,
        result: None,
        name_count: 0,
    };
    let mut program = kernels.definitions;
    program.nodes.extend((0..generator.random.usize(0..6)).map(|_| generator.generate_definition()));
    program.push(generator.generate_main(kernels.script, kernels.calls));
    program
}

impl Generator<'_> {
    fn choose_type(&mut self) -> ValueType {
        use ValueType::*;
        let weights = [
            (6, Number),
            (3, String),
            (1, Bool),
            (4, NumberList),
            (2, List),
            (2, Dictionary),
            (2, Function),
            (2, Any),
        ];
        self.random.choose_weighted(&weights)
    }

    fn declare_variable(&mut self, ty: ValueType) -> String {
        self.name_count += 1;
        let name = format!("v{}", self.name_count);
        self.variables.push((name.clone(), ty));
        name
    }

    fn generate_definition(&mut self) -> Node {
        let definition = Definition {
            name: format!("f{}", self.definitions.len()),
            parameters: (0..self.random.choose_from(&[0, 1, 1, 2, 3, 8]))
                .map(|_| self.choose_type())
                .collect(),
            result: self.choose_type(),
            is_pure: self.random.flip_percent(30),
        };
        (self.is_pure, self.result) = (definition.is_pure, Some(definition.result));
        let parameters: Vec<String> =
            definition.parameters.iter().map(|&ty| self.declare_variable(ty)).collect();
        let mut body = self.generate_block(0..5, 0);
        if self.random.flip_percent(20) {
            let test = self.generate_expression(ValueType::Bool, 1);
            body.push(Node::new(format!("if {test} [ return {} ]", self.generate_call(&definition, 1))));
        }
        let result = self.generate_expression(definition.result, 2);
        body.push(
            Node::new(format!("return {result}"))
                .with_fallback(format!("return {}", self.generate_trivial_value(definition.result))),
        );
        let keyword = if definition.is_pure { "fun" } else { "proc" };
        let header = format!("{keyword} {}({}) [", definition.name, parameters.join(", "));
        self.variables.clear();
        self.definitions.push(definition);
        Node::with_body(header, body).close_with("]").mark_required()
    }

    fn generate_main(&mut self, script: Option<Block>, kernel_calls: ProgramTree) -> Node {
        (self.is_pure, self.result) = (false, None);
        let mut body =
            script.map(|block| block.into_statements(SYNTAX.format_assignment)).unwrap_or_default();
        body.nodes.extend(self.generate_block(8..24, 0).nodes);
        if self.random.flip_percent(25) {
            self.generate_conditional_closure(&mut body);
        }
        body.nodes.extend(kernel_calls.nodes);
        for definition in self.definitions.clone() {
            body.push(Node::new(format!("print({})", self.generate_call(&definition, 1))));
        }
        body.nodes.extend(self.variables.iter().map(|(name, _)| Node::new(format!("print({name})"))));
        Node::with_body("proc main() [", body).close_with("]").mark_required()
    }

    /// Appends a branch that may create a closure and the variable that it captures, and a loop that may call it.
    fn generate_conditional_closure(&mut self, block: &mut ProgramTree) {
        let ty = self.choose_type();
        let (condition, initial) =
            (self.generate_expression(ValueType::Bool, 1), self.generate_trivial_value(ty));
        let then = ProgramTree::from_required_lines(&[
            &format!("captured = {initial}"),
            "callback = fun () [ return captured ]",
        ]);
        block.push(Node::new("callback = false").mark_required());
        block.push(
            SYNTAX
                .create_if(&condition, then, ProgramTree::default())
                .with_fallback(format!("captured = {initial}"))
                .mark_required(),
        );
        let mut body = self.generate_nested_block(0);
        body.push(Node::new("if callback [ print(callback()) ]"));
        if self.random.bool() {
            body.push(SYNTAX.create_assignment("captured", &self.generate_expression(ty, 1)));
        }
        block.push(SYNTAX.create_loop("i0", 3, body));
    }

    fn generate_block(&mut self, count: Range<usize>, nesting: usize) -> ProgramTree {
        (0..self.random.usize(count)).map(|_| self.generate_statement(nesting)).collect()
    }

    /// Later code does not use a block's variables, so that removing the block leaves no undefined name.
    fn generate_nested_block(&mut self, nesting: usize) -> ProgramTree {
        let outer = self.variables.len();
        let block = self.generate_block(1..4, nesting + 1);
        self.variables.truncate(outer);
        block
    }

    fn generate_statement(&mut self, nesting: usize) -> Node {
        let ty = self.choose_type();
        let (value, test) = (self.generate_expression(ty, 3), self.generate_expression(ValueType::Bool, 2));
        let may_nest = nesting < MAX_NESTING;
        let line = match self.random.u32(..if self.is_pure { 7 } else { 20 }) {
            0 if may_nest => {
                return Node::with_body(format!("if {test} ["), self.generate_nested_block(nesting))
                    .close_with("]");
            }
            1 if may_nest => {
                let branch = Node::with_body(format!("if {test} ["), self.generate_nested_block(nesting));
                let other =
                    if self.random.bool() { "] else [".to_owned() } else { format!("] else if {value} [") };
                return branch.add_section(other, self.generate_nested_block(nesting)).close_with("]");
            }
            2 if let Some(result) = self.result => {
                format!("if {test} [ return {} ]", self.generate_expression(result, 2))
            }
            ..=6 => {
                let (fallback, name) = (self.generate_trivial_value(ty), self.declare_variable(ty));
                let is_conditional = ty == ValueType::Any && self.random.bool();
                let line = if is_conditional {
                    format!("if {test} [ {name} = {value} ]")
                } else {
                    format!("{name} = {value}")
                };
                return Node::new(line).with_fallback(format!("{name} = {fallback}")).mark_required();
            }
            7..=9 if let Some(name) = self.choose_variable(ty) => format!("{name} = {value}"),
            10..=13 => self.generate_mutation(),
            14..=16 if may_nest => return self.generate_loop(&test, nesting),
            _ => format!("print({value})"),
        };
        Node::new(line)
    }

    fn generate_mutation(&mut self) -> String {
        let (ty, element) = self.random.choose_from(&[
            (ValueType::NumberList, ValueType::Number),
            (ValueType::NumberList, ValueType::Number),
            (ValueType::List, ValueType::Any),
            (ValueType::Dictionary, ValueType::Any),
        ]);
        let (collection, value) = (self.generate_expression(ty, 0), self.generate_expression(element, 2));
        match self.random.u32(..5) {
            _ if ty == ValueType::Dictionary => format!("{collection}[{}] = {value}", self.generate_key()),
            0 | 1 => format!("push({collection}, {value})"),
            2 => format!("pop({collection})"),
            _ => format!("{collection}[{}] = {value}", self.generate_index()),
        }
    }

    fn generate_loop(&mut self, test: &str, nesting: usize) -> Node {
        let (ty, element) = self.random.choose_weighted(&[
            (4, (ValueType::NumberList, ValueType::Number)),
            (1, (ValueType::List, ValueType::Any)),
            (1, (ValueType::String, ValueType::String)),
        ]);
        let (sequence, name) = (self.generate_expression(ty, 1), self.declare_variable(element));
        let mut body = self.generate_nested_block(nesting);
        self.variables.pop();
        if element == ValueType::Number && self.random.flip_percent(25) {
            body.push(Node::new(format!("{name} = {name} + 1")));
            let header = format!("while {name} < {} and {test} [", self.random.u32(..6));
            let inner_loop = ProgramTree::from_iter([Node::with_body(header, body).close_with("]")]);
            return Node::with_body(format!("for {name} in [0] ["), inner_loop).close_with("]");
        }
        Node::with_body(format!("for {name} in {sequence} ["), body).close_with("]")
    }
}
