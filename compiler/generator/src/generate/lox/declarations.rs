//! Variables, functions and classes.

use super::{FunctionContext, Generator, Signature, ValueType};
use crate::Feature;
use crate::generate::RandomChoice;
use crate::program_tree::{Node, ProgramTree};

impl Generator<'_> {
    pub(super) fn generate_variable_declaration(&mut self, ty: ValueType) -> Node {
        let (value, fallback) = (self.generate_expression(ty), self.generate_trivial_value(ty));
        let name = self.choose_name(ty, "v", &[&value, &fallback]);
        self.declare_variable(&name, ty, true);
        if matches!(ty, ValueType::Any | ValueType::ObjectOrNil) && self.random.flip_percent(20) {
            return Node::new(format!("var {name};"));
        }
        Node::new(format!("var {name} = {value};")).with_fallback(format!("var {name} = {fallback};"))
    }

    /// Usually returns a new name, and occasionally one that redefines a global or shadows an outer variable.
    fn choose_name(&mut self, ty: ValueType, prefix: &str, initializers: &[&str]) -> String {
        let same_scope =
            if self.nesting == 0 { Vec::new() } else { self.variables[self.scope_start..].to_vec() };
        let reusable = self.find_variable(|variable| {
            variable.ty == ty
                && variable.name.starts_with(prefix)
                && same_scope.iter().all(|declared| declared.name != variable.name)
                && initializers.iter().all(|text| !text.contains(&variable.name))
        });
        match reusable {
            Some(variable) if self.random.flip_percent(8) => variable.name,
            _ => self.create_name(prefix),
        }
    }

    pub(super) fn generate_function_declaration(&mut self, signature: usize) -> Node {
        let ty = ValueType::Function(signature);
        let name = self.choose_name(ty, "f", &[]);
        // In the last form, the function captures a variable that does not yet hold it.
        let forms = [("fun NAME", "}"), ("var NAME = fun ", "};"), ("var NAME = identity(fun ", "});")];
        let (header, closing) = if self.is_extended() { self.random.choose_from(&forms) } else { forms[0] };
        let function = self
            .with_scope(|generator| {
                generator.generate_function(&header.replace("NAME", &name), &name, signature)
            })
            .close_with(closing);
        let is_assignable = self.random.flip_percent(30);
        self.declare_variable(&name, ty, is_assignable);
        function
    }

    /// `callee` is the expression with which the body calls the function recursively. The caller closes the node.
    fn generate_function(&mut self, header: &str, callee: &str, signature: usize) -> Node {
        let Signature { parameters, result } = self.signatures[signature].clone();
        let names = self.declare_parameters(&parameters);
        (self.context.result, self.context.is_in_loop) = (Some(result), false);
        let mut body = self.generate_statements(0..4);
        if self.random.flip_percent(20) {
            let call = self.generate_call(callee, &parameters, 1);
            let statement = self.random.choose_from(&["return", "print"]);
            let recursion = [Node::new("fuel = fuel - 1;"), Node::new(format!("{statement} {call};"))];
            let limit = self.random.u32(..40);
            body.push(
                Node::with_body(format!("if (fuel > {limit}) {{"), ProgramTree::from_iter(recursion))
                    .close_with("}"),
            );
        }
        match result {
            ValueType::Function(inner) if self.random.flip_percent(70) => {
                body.push(self.generate_function_declaration(inner))
            }
            ValueType::Class if self.nesting < 3 && self.random.flip_percent(70) => {
                body.push(self.generate_class_declaration())
            }
            _ => {}
        }
        if !self.random.flip_percent(self.omission_rate) {
            body.push(self.generate_return());
        }
        Node::with_body(format!("{header}({names}) {{"), body)
    }

    pub(super) fn declare_parameters(&mut self, types: &[ValueType]) -> String {
        let declare = |&ty: &ValueType| {
            let name = self.create_name("p");
            self.declare_variable(&name, ty, true);
            name
        };
        types.iter().map(declare).collect::<Vec<_>>().join(", ")
    }

    pub(super) fn generate_class_declaration(&mut self) -> Node {
        let superclass = self
            .find_variable(|variable| variable.ty == ValueType::Class)
            .filter(|_| self.has_feature(Feature::Inheritance) && self.random.flip_percent(60));
        let superclass = superclass.map(|variable| variable.name);
        let name = self.choose_name(ValueType::Class, "C", &[superclass.as_deref().unwrap_or("")]);
        let omission_percent = if superclass.is_some() { 50 } else { self.omission_rate };
        let context = FunctionContext {
            result: None,
            has_this: true,
            has_super: superclass.is_some(),
            method: Some(0),
            is_in_loop: false,
        };

        let mut members = ProgramTree::default();
        if !self.random.flip_percent(omission_percent) {
            members.push(self.with_scope(|generator| generator.generate_initializer(context)));
        }
        let is_assignable = self.random.flip_percent(15);
        self.declare_variable(&name, ValueType::Class, is_assignable);
        for (index, signature) in self.methods.clone().into_iter().enumerate() {
            if !self.random.flip_percent(omission_percent) {
                members.push(self.with_scope(|generator| {
                    generator.context = FunctionContext { method: Some(index), ..context };
                    let receiver =
                        if context.has_super && generator.random.bool() { "super" } else { "this" };
                    generator
                        .generate_function(&format!("m{index}"), &format!("{receiver}.m{index}"), signature)
                        .close_with("}")
                }));
            }
        }
        let inheritance = superclass.map_or(String::new(), |name| format!(" < {name}"));
        Node::with_body(format!("class {name}{inheritance} {{"), members)
            .close_with("}")
            .with_fallback(format!("class {name} {{}}"))
    }

    fn generate_initializer(&mut self, context: FunctionContext) -> Node {
        let types = self.initializer.clone();
        let names = self.declare_parameters(&types);
        // Most initialisers set the fields before anything reads them.
        self.context =
            FunctionContext { has_this: self.random.flip_percent(15), has_super: false, ..context };
        let mut body = ProgramTree::default();
        let inherits = context.has_super && self.random.flip_percent(70);
        if inherits {
            body.push(Node::new(self.generate_call("super.init", &types, 1) + ";"));
        }
        let mut order: Vec<usize> = (0..self.fields.len()).collect();
        self.random.shuffle(&mut order);
        for index in order {
            if self.random.flip_percent(if inherits { 60 } else { self.omission_rate }) {
                continue;
            }
            let ty = self.fields[index];
            let fallback =
                if ty == ValueType::Object { "this".to_owned() } else { self.generate_trivial_value(ty) };
            let mut line = format!("this.x{index} = {};", self.generate_expression(ty));
            if self.random.flip_percent(self.omission_rate) {
                line = format!("if ({}) {line}", self.generate_expression(ValueType::Bool));
            }
            body.push(Node::new(line).with_fallback(format!("this.x{index} = {fallback};")));
        }
        self.context = context;
        if self.random.flip_percent(25) {
            let extra = self.generate_statements(1..3);
            let position = if self.random.flip_percent(70) {
                body.nodes.len()
            } else {
                self.random.usize(..=body.nodes.len())
            };
            body.nodes.insert(position, Node::with_body("{", extra).close_with("}"));
        }
        if self.random.flip_percent(self.omission_rate) {
            let position = self.random.usize(..=body.nodes.len());
            body.nodes.insert(position, Node::new("if (fuel < 30) return;"));
        }
        Node::with_body(format!("init({names}) {{"), body).close_with("}")
    }
}
