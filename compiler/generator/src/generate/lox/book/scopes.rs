//! Nested blocks, loops and closures that shadow, update and print numeric variables. Closures escape through global
//! variables, and are called again after their scopes have ended.

use super::Generator;
use crate::Feature;
use crate::generate::RandomChoice;
use crate::program_tree::{Node, ProgramTree};

const MAX_DEPTH: usize = 4;

/// The names that code may use.
#[derive(Clone, Default)]
struct Environment {
    variables: Vec<String>,
    /// Functions without parameters.
    closures: Vec<String>,
    /// The globals that hold the escaped closures.
    slots: Vec<String>,
    /// The counter of the innermost loop, which closures read but do not assign.
    counter: Option<String>,
    is_in_function: bool,
    depth: usize,
}

impl Generator<'_> {
    pub(super) fn generate_scopes(&mut self, script: &mut ProgramTree) {
        let slot_count = if self.has_feature(Feature::Closures) { 3 } else { 0 };
        let slots: Vec<String> = (0..slot_count).map(|_| self.create_name("saved")).collect();
        script.nodes.extend(slots.iter().map(|slot| Node::new(format!("var {slot};"))));
        let global = self.create_name("global");
        script.push(Node::new(format!("var {global} = 0;")));
        let mut environment =
            Environment { slots: slots.clone(), variables: vec![global], ..Environment::default() };
        if self.has_feature(Feature::Functions) && self.random.flip_percent(70) {
            let [function, parameter] = ["run", "n"].map(|prefix| self.create_name(prefix));
            environment.variables.push(parameter.clone());
            environment.is_in_function = true;
            let body = self.generate_scope_body(&environment, Some(&parameter));
            script.push(Node::with_body(format!("fun {function}({parameter}) {{"), body).close_with("}"));
            let calls =
                (1..self.random.u32(2..4)).map(|index| Node::new(format!("print {function}({index}000);")));
            script.nodes.extend(calls);
        } else {
            script.push(Node::with_body("{", self.generate_scope_body(&environment, None)).close_with("}"));
        }
        let calls = slots.iter().chain(&slots).map(|slot| Node::new(format!("if ({slot}) print {slot}();")));
        script.nodes.extend(calls);
    }

    /// `parameter` is already declared in the new scope.
    fn generate_scope_body(&mut self, outer: &Environment, parameter: Option<&String>) -> ProgramTree {
        let mut environment = Environment { depth: outer.depth + 1, ..outer.clone() };
        let mut shadowable: Vec<&String> =
            outer.variables.iter().filter(|&name| Some(name) != parameter).collect();
        let mut body = ProgramTree::default();
        for index in 0..self.random.usize(2..8 - environment.depth) {
            let variable = self.choose_recent_name(&environment.variables);
            let may_nest = environment.depth < MAX_DEPTH;
            match if index == 0 { self.random.u32(..3) } else { self.random.u32(..14) } {
                0 | 1 => {
                    let shadows = self.subset != Some(Feature::Closures) && self.random.flip_percent(25);
                    let shadowed = self.random.choice(shadowable.clone()).filter(|_| shadows);
                    let name = shadowed.cloned().unwrap_or_else(|| self.create_name("local"));
                    shadowable.retain(|&other| *other != name);
                    let offset =
                        environment.counter.as_ref().map_or(String::new(), |counter| format!(" + {counter}"));
                    body.push(Node::new(format!("var {name} = {}0{offset};", self.random.u32(1..50))));
                    environment.variables.push(name);
                }
                2..5 => body.push(Node::new(format!("{variable} = {variable} + {};", self.random.u32(1..4)))),
                5..9 if may_nest && self.has_feature(Feature::Closures) => {
                    self.generate_closure(&mut environment, &mut body)
                }
                9 | 10 if may_nest && self.has_feature(Feature::ControlFlow) => {
                    self.generate_loop(&environment, &mut body)
                }
                11 if may_nest => {
                    body.push(
                        Node::with_body("{", self.generate_scope_body(&environment, None)).close_with("}"),
                    );
                }
                12 if self.has_feature(Feature::ControlFlow) => {
                    let [outer_test, inner_test] =
                        [(); 2].map(|()| format!("{variable} > {}0", self.random.u32(..40)));
                    let action = if environment.is_in_function { "return" } else { "print" };
                    let line = format!(
                        "if ({outer_test}) if ({inner_test}) {action} {variable}; else print \"else\";"
                    );
                    body.push(Node::new(line));
                }
                _ => {
                    let call =
                        self.random.choice(&environment.closures).map(|closure| format!("{closure}()"));
                    body.push(Node::new(format!("print {};", call.unwrap_or(variable))));
                }
            }
        }
        let counter = environment.counter.clone().filter(|_| self.random.bool());
        body.push(Node::new(format!(
            "print {};",
            counter.unwrap_or_else(|| self.choose_recent_name(&environment.variables))
        )));
        body
    }

    fn choose_recent_name(&mut self, names: &[String]) -> String {
        let first_index = if self.random.bool() { names.len().saturating_sub(2) } else { 0 };
        self.random.choose_from(&names[first_index..])
    }

    fn generate_closure(&mut self, environment: &mut Environment, block: &mut ProgramTree) {
        let name = self.create_name("closure");
        let mut body =
            self.generate_scope_body(&Environment { is_in_function: true, ..environment.clone() }, None);
        body.push(Node::new(format!("return {};", self.choose_recent_name(&environment.variables))));
        block.push(Node::with_body(format!("fun {name}() {{"), body).close_with("}"));
        let [first, second] = [(); 2].map(|()| self.random.choose_from(&environment.slots));
        block.push(Node::new(match &environment.counter {
            Some(counter) => format!("if ({counter} < 2) {first} = {name}; else {second} = {name};"),
            None => format!("{first} = {name};"),
        }));
        if self.random.bool() {
            block.push(Node::new(format!("print {name}();")));
        }
        environment.closures.push(name);
    }

    fn generate_loop(&mut self, environment: &Environment, block: &mut ProgramTree) {
        let counter = self.create_name("i");
        let mut body = self.generate_scope_body(
            &Environment { counter: Some(counter.clone()), ..environment.clone() },
            None,
        );
        let (start, test, step) =
            (format!("var {counter} = 1;"), format!("{counter} < 3"), format!("{counter} = {counter} + 1"));
        let header = if self.random.flip_percent(70) {
            format!("for ({start} {test}; {step}) {{")
        } else {
            block.push(Node::new(start));
            body.push(Node::new(step + ";"));
            if self.random.bool() { format!("while ({test}) {{") } else { format!("for (; {test};) {{") }
        };
        block.push(Node::with_body(header, body).close_with("}"));
    }
}
