//! Statements.

use std::ops::Range;

use fastrand::Rng;

use super::extended_statements::{EXTENDED_WEIGHTS, ExtendedForm};
use super::{Generator, SIGNATURE_COUNT, ValueType, Variable};
use crate::Feature;
use crate::generate::RandomChoice;
use crate::program_tree::{Node, ProgramTree};

const MAX_NESTING: usize = 4;

#[derive(Clone, Copy)]
pub(super) enum StatementForm {
    Print,
    Declare,
    Assign,
    Store,
    ShadowMethod,
    Reinitialise,
    Use,
    ForwardReference,
    Return,
    If,
    Narrow,
    CountedLoop,
    IntLoop,
    IfChain,
    ListTraversal,
    ConditionalClosure,
    Block,
    Function,
    Class,
    Extended(ExtendedForm),
}

impl StatementForm {
    /// The forms that only test the optimiser are in no subset.
    fn is_in_subset(self, max_feature: Feature) -> bool {
        use StatementForm::*;
        let feature = match self {
            Print | Declare | Assign | Use => Feature::Globals,
            Block => Feature::Blocks,
            If | Narrow | CountedLoop | IfChain => Feature::ControlFlow,
            ForwardReference | Return | Function => Feature::Functions,
            Store | Class => Feature::Fields,
            ShadowMethod | Reinitialise | ListTraversal => Feature::Methods,
            _ => return false,
        };
        feature <= max_feature
    }
}

/// Swarm testing: each program omits some statement forms and favours others, which covers more than fixed weights.
pub(super) fn choose_weights(
    random: &mut Rng,
    is_extended: bool,
    subset: Option<Feature>,
) -> Vec<(u32, StatementForm)> {
    use StatementForm::*;
    let optional = [
        (6, Store),
        (1, ShadowMethod),
        (1, Reinitialise),
        (4, Use),
        (1, ForwardReference),
        (2, Return),
        (4, If),
        (3, Narrow),
        (4, CountedLoop),
        (2, IntLoop),
        (2, IfChain),
        (1, ListTraversal),
        (1, ConditionalClosure),
        (1, Block),
        (3, Function),
        (1, Class),
    ];
    let extended =
        EXTENDED_WEIGHTS.into_iter().filter(|_| is_extended).map(|(weight, form)| (weight, Extended(form)));
    let varied = optional
        .into_iter()
        .chain(extended)
        .filter(|(_, form)| subset.is_none_or(|max_feature| form.is_in_subset(max_feature)))
        .map(|(weight, form)| (weight * random.choose_from(&[0, 1, 1, 3]), form));
    [(6, Print), (8, Declare), (8, Assign)].into_iter().chain(varied).collect()
}

impl Generator<'_> {
    pub(super) fn generate_statements(&mut self, count: Range<usize>) -> ProgramTree {
        let mut block = ProgramTree::default();
        for _ in 0..self.random.usize(count) {
            self.generate_statement(&mut block);
        }
        block
    }

    /// The caller opens the loop's scope.
    pub(super) fn generate_loop_body(&mut self, count: Range<usize>) -> ProgramTree {
        self.context.is_in_loop = true;
        self.generate_statements(count)
    }

    fn generate_block(&mut self) -> ProgramTree {
        self.with_scope(|generator| generator.generate_statements(1..4))
    }

    pub(super) fn generate_statement(&mut self, block: &mut ProgramTree) {
        self.statement_budget = self.statement_budget.saturating_sub(1);
        let may_nest = self.nesting < MAX_NESTING && self.statement_budget > 0;
        let ty = self.choose_type();
        let node = match self.random.choose_weighted(&self.statement_weights) {
            StatementForm::Declare => self.generate_variable_declaration(ty),
            StatementForm::Assign => Node::new(self.generate_assignment() + ";"),
            StatementForm::Store => {
                let index = self.random.usize(..self.fields.len());
                Node::new(self.generate_field_store(index, 2) + ";")
            }
            StatementForm::ShadowMethod => {
                let index = self.random.usize(..self.methods.len());
                let (object, function) = (
                    self.generate_operand(ValueType::Object, 1),
                    self.generate_expression(ValueType::Function(self.methods[index])),
                );
                Node::new(format!("{object}.m{index} = {function};"))
            }
            StatementForm::Reinitialise => {
                let callee = self.generate_operand(ValueType::Object, 1) + ".init";
                Node::new(self.generate_call(&callee, &self.initializer.clone(), 1) + ";")
            }
            StatementForm::Use => {
                let variable = self.find_variable(|_| true).expect("the script starts with variables");
                return self.generate_uses(&variable, block);
            }
            StatementForm::ForwardReference => self.generate_forward_reference(block),
            StatementForm::Return if self.context.result.is_some() => self.generate_early_return(),
            StatementForm::If if may_nest => {
                let condition = self.generate_condition();
                let then = self.generate_block();
                self.generate_if(&condition, then)
            }
            StatementForm::Narrow if may_nest => self.generate_narrowing(),
            StatementForm::CountedLoop if may_nest => self.generate_counted_loop(block),
            StatementForm::IntLoop if may_nest => self.generate_int_loop(block),
            StatementForm::IfChain if may_nest => self.generate_if_chain(ty),
            StatementForm::ListTraversal if may_nest => self.generate_list_traversal(),
            StatementForm::ConditionalClosure if may_nest => self.generate_conditional_closure(block),
            StatementForm::Block if may_nest => Node::with_body("{", self.generate_block()).close_with("}"),
            StatementForm::Function if may_nest => {
                let signature = self.random.usize(..SIGNATURE_COUNT);
                self.generate_function_declaration(signature)
            }
            StatementForm::Class if may_nest => self.generate_class_declaration(),
            StatementForm::Extended(form) => return self.generate_extended_statement(form, may_nest, block),
            _ => Node::new(format!("print {};", self.generate_expression(ty))),
        };
        block.push(node);
    }

    /// Appends statements that print `variable`, or the results of calling it and reading its fields.
    pub(super) fn generate_uses(&mut self, variable: &Variable, block: &mut ProgramTree) {
        let name = &variable.name;
        let mut uses = Vec::new();
        match variable.ty {
            ValueType::Function(signature) => {
                uses.push(self.generate_call(name, &self.signatures[signature].parameters.clone(), 1));
            }
            ValueType::Class | ValueType::Object | ValueType::ObjectOrNil => {
                let is_class = variable.ty == ValueType::Class;
                let object = if is_class {
                    self.generate_call(name, &self.initializer.clone(), 1)
                } else {
                    name.clone()
                };
                let method = self.random.usize(..self.methods.len());
                let parameters = self.signatures[self.methods[method]].parameters.clone();
                uses.push(self.generate_call(&format!("{object}.m{method}"), &parameters, 1));
                uses.push(format!("{object}.x{}", self.random.usize(..self.fields.len())));
            }
            _ => uses.push(name.clone()),
        }
        block.nodes.extend(uses.iter().map(|value| Node::new(format!("print {value};"))));
    }

    fn generate_assignment(&mut self) -> String {
        let Variable { name, ty, .. } =
            self.find_variable(|variable| variable.is_assignable).expect("the script starts with variables");
        let value = self.generate_expression(ty);
        match ty {
            ValueType::Number | ValueType::String if self.random.bool() => {
                format!("{name} = {name} + {value}")
            }
            _ => format!("{name} = {value}"),
        }
    }

    /// Appends a function that may use a global before its declaration, and returns that declaration.
    fn generate_forward_reference(&mut self, block: &mut ProgramTree) -> Node {
        let ty = self.choose_type();
        if self.nesting > 0 {
            return self.generate_variable_declaration(ty);
        }
        let (name, value) = (self.create_name("late"), self.generate_trivial_value(ty));
        self.declare_variable(&name, ty, true);
        let signature = self.random.usize(..SIGNATURE_COUNT);
        block.push(self.generate_function_declaration(signature));
        block.nodes.extend(self.generate_statements(0..3).nodes);
        Node::new(format!("var {name} = {value};"))
    }

    pub(super) fn generate_return(&mut self) -> Node {
        let ty = self.context.result.expect("only functions return");
        Node::new(format!("return {};", self.generate_expression(ty)))
            .with_fallback(format!("return {};", self.generate_trivial_value(ty)))
    }

    fn generate_early_return(&mut self) -> Node {
        let header = format!("if ({}) {{", self.generate_condition());
        Node::with_body(header, ProgramTree::from_iter([self.generate_return()])).close_with("}")
    }

    pub(super) fn generate_condition(&mut self) -> String {
        let ty = self.random.choose_weighted(&[
            (6, ValueType::Bool),
            (1, ValueType::Any),
            (1, ValueType::ObjectOrNil),
        ]);
        self.generate_expression(ty)
    }

    fn generate_if(&mut self, condition: &str, then: ProgramTree) -> Node {
        let node = Node::with_body(format!("if ({condition}) {{"), then);
        if self.random.bool() { node.add_section("} else {", self.generate_block()) } else { node }
            .close_with("}")
    }

    /// Returns an `if` whose condition narrows a variable's type, and whose body depends on the narrowed type.
    fn generate_narrowing(&mut self) -> Node {
        let Variable { name, ty, .. } = self
            .find_variable(|variable| matches!(variable.ty, ValueType::Any | ValueType::ObjectOrNil))
            .expect("the script starts with a variable of any kind");
        let narrowed = if ty == ValueType::Any { self.choose_type() } else { ValueType::Object };
        let condition = match self.random.u32(..5) {
            0 => name.clone(),
            1 => format!("{name} != nil"),
            2 => format!("!({name} == nil) and {}", self.generate_condition()),
            3 if ty == ValueType::ObjectOrNil => format!("nil != {name}"),
            _ => format!("{name} == {}", self.generate_operand(narrowed, 0)),
        };
        let then = self.with_scope(|generator| {
            let mut block = ProgramTree::default();
            // Redeclare the outer variable in this scope, so that no declaration here shadows it.
            generator.declare_variable(&name, narrowed, false);
            block.nodes.extend(generator.generate_statements(0..3).nodes);
            generator.generate_uses(&Variable { name, ty: narrowed, is_assignable: false }, &mut block);
            block
        });
        self.generate_if(&condition, then)
    }

    fn generate_counted_loop(&mut self, block: &mut ProgramTree) -> Node {
        let counter = self.create_name("i");
        let limit = self.random.choose_from(&[0, 1, 2, 3, 3, 5, 9]);
        let mut body = self.with_scope(|generator| {
            let is_assignable = generator.random.flip_percent(10);
            generator.declare_variable(&counter, ValueType::Number, is_assignable);
            generator.generate_loop_body(1..5)
        });
        let header = match self.random.u32(..4) {
            0 => {
                block.push(Node::new(format!("var {counter} = 0;")));
                body.nodes.insert(0, Node::new(format!("{counter} = {counter} + 1;")));
                format!("while ({counter} < {limit} and {}) {{", self.generate_condition())
            }
            1 => format!("for (var {counter} = {limit}; {counter} >= 0; {counter} = {counter} - 1.5) {{"),
            _ => format!("for (var {counter} = 0; {counter} < {limit}; {counter} = {counter} + 1) {{"),
        };
        Node::with_body(header, body).close_with("}")
    }

    /// Returns a loop in which an `if` chain on the counter selects the value of a variable.
    fn generate_if_chain(&mut self, ty: ValueType) -> Node {
        let (counter, name, start) =
            (self.create_name("i"), self.create_name("v"), self.generate_trivial_value(ty));
        let is_table = matches!(ty, ValueType::Number | ValueType::String) && self.random.bool();
        let body = self.with_scope(|generator| {
            generator.declare_variable(&counter, ValueType::Number, false);
            let mut chain = Node { sections: Vec::new(), ..Node::new("") };
            for index in 0..generator.random.choose_from(&[2, 4, 6, 9]) {
                let outlier = generator.random.choose_from(&["0", "1", "-1", "2.5", "300", "70000"]);
                let label =
                    if generator.random.flip_percent(10) { outlier.to_owned() } else { index.to_string() };
                let value = if is_table {
                    generator.generate_trivial_value(ty)
                } else {
                    generator.generate_operand(ty, 1)
                };
                let arm = ProgramTree::from_iter([Node::new(format!("{name} = {value};"))]);
                chain = chain.add_section(
                    format!("{}if ({counter} == {label}) {{", if index > 0 { "} else " } else { "" }),
                    arm,
                );
            }
            let mut body =
                ProgramTree::from_iter([Node::new(format!("var {name} = {start};")), chain.close_with("}")]);
            generator.declare_variable(&name, ty, true);
            generator.generate_uses(&Variable { name, ty, is_assignable: true }, &mut body);
            body.nodes.extend(generator.generate_statements(0..3).nodes);
            body
        });
        let (first, step) = self.random.choose_from(&[("0", "1"), ("-1", "1"), ("-0", "0.5")]);
        let header =
            format!("for (var {counter} = {first}; {counter} < 10; {counter} = {counter} + {step}) {{");
        Node::with_body(header, body).close_with("}")
    }

    fn generate_list_traversal(&mut self) -> Node {
        let (node, start) = (self.create_name("node"), self.generate_expression(ValueType::ObjectOrNil));
        let body = self.with_scope(|generator| {
            generator.declare_variable(&node, ValueType::Object, false);
            generator.generate_loop_body(1..4)
        });
        Node::with_body(format!("for (var {node} = {start}; {node} != nil; {node} = {node}.x1) {{"), body)
            .close_with("}")
    }
}
