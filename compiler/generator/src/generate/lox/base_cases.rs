//! Functions that call themselves or each other twice after some early returns, for partial inlining.

use super::Generator;
use crate::generate::random::RandomChoice;
use crate::program_tree::{Node, ProgramTree};

const CONDITIONS: &[&str] =
    &["n == 2", "value == nil", "!value", "n < 3 and value", "n == 1 or value == 3", "call_count > 9"];
/// Some fail for some values, so that stack traces include an inlined base case.
const RESULTS: &[&str] = &["n", "n", "1", "value", "value + 1", "Blank() == value", "call_count", "n / 0"];
const ARGUMENTS: &[&str] = &["value", "n", "n", "nil", "false", "call_count"];

impl Generator<'_> {
    /// Appends such functions to `script`, and a call of the first.
    pub(super) fn generate_base_cases(&mut self, script: &mut ProgramTree) {
        let names: Vec<String> = (0..self.random.usize(1..3)).map(|_| self.create_name("recurse")).collect();
        script.push(Node::new("var call_count = 0;").mark_required());
        for name in &names {
            let mut conditions: Vec<&str> =
                (0..self.random.usize(..3)).map(|_| self.random.choose_from(CONDITIONS)).collect();
            conditions.insert(self.random.usize(..=conditions.len()), "n < 1");
            let mut body: ProgramTree = conditions.iter().map(|it| self.generate_base_case(it)).collect();
            body.nodes
                .insert(self.random.usize(1..=conditions.len()), Node::new("call_count = call_count + 1;"));
            let [first, second] = [1, 2].map(|decrement| {
                let callee = self.random.choose_from(&names);
                format!("{callee}(n - {decrement}, {})", self.random.choose_from(ARGUMENTS))
            });
            body.push(Node::new(format!("print {first};")));
            body.push(Node::new(format!("return {second};")));
            script.push(Node::with_body(format!("fun {name}(n, value) {{"), body).close_with("}"));
        }
        script.push(Node::new(format!("print {}({}, 2);", names[0], self.random.usize(3..8))));
    }

    fn generate_base_case(&mut self, condition: &str) -> Node {
        let effect = self.random.choose_from(&["", "", "", "print n; ", "call_count = call_count + 2; "]);
        let result = self.random.choose_from(RESULTS);
        Node::new(format!("if ({condition}) {{ {effect}return {result}; }}")).mark_required()
    }
}
