//! Class hierarchies whose initialisers recurse through helper functions.
//!
//! The inliner copies `init` and `super.init` into each constructor, which duplicates their calls, and the call graph
//! has cycles through the constructors.

use super::kernel_syntax::SYNTAX;
use super::{Generator, ValueType};
use crate::generate::random::RandomChoice;
use crate::program_tree::{Node, ProgramTree};

impl Generator<'_> {
    /// Appends the declarations and their uses. They refer to each other, so `script` must be the top level.
    pub(super) fn generate_recursive_constructors(&mut self, script: &mut ProgramTree) {
        let total = self.create_name("total");
        let classes: Vec<String> = (0..self.random.usize(1..4)).map(|_| self.create_name("Tree")).collect();
        let helpers: Vec<String> = (0..self.random.usize(1..3)).map(|_| self.create_name("build")).collect();
        script.push(Node::new(format!("var {total} = 0;")));
        for (index, helper) in helpers.iter().enumerate() {
            let mut body = ProgramTree::from(Node::new("if (depth <= 0) return nil;").mark_required());
            body.nodes.extend(self.generate_padding(&total, &[0, 1, 4, 8, 12, 20, 40]));
            let callee = self.random.choose_from(&[&classes[..], &helpers[..index]].concat());
            body.push(Node::new(format!("return {callee}(depth - 1);")));
            script.push(Node::with_body(format!("fun {helper}(depth) {{"), body).close_with("}"));
        }
        for (index, class) in classes.iter().enumerate() {
            let superclass = self.random.choice(&classes[..index]).filter(|_| self.random.flip_percent(85));
            let mut body: ProgramTree = self.generate_padding(&total, &[0, 0, 1, 5]).into_iter().collect();
            if superclass.is_some() {
                body.push(Node::new("super.init(depth);"));
            }
            if superclass.is_none() || self.random.flip_percent(25) {
                body.push(Node::new(format!(
                    "this.child{index} = {}(depth);",
                    self.random.choose_from(&helpers)
                )));
            }
            self.random.shuffle(&mut body.nodes);
            let initializer = Node::with_body("init(depth) {", body).close_with("}");
            let inheritance = superclass.map_or(String::new(), |name| format!(" < {name}"));
            script.push(
                Node::with_body(format!("class {class}{inheritance} {{"), initializer.into()).close_with("}"),
            );
        }
        for _ in 0..self.random.usize(1..6) {
            let class = self.random.choose_from(&classes);
            script.push(if self.random.flip_percent(20) {
                SYNTAX.create_loop("depth", 3, Node::new(format!("print {class}(depth);")).into())
            } else {
                Node::new(format!("print {class}({});", self.random.u32(..4)))
            });
        }
        script.push(Node::new(format!("print {total};")));
        self.declare_variable(&total, ValueType::Number, true);
    }

    /// Returns updates of `total`, which vary the size of a function relative to the inlining thresholds.
    fn generate_padding(&mut self, total: &str, statement_counts: &[usize]) -> Vec<Node> {
        let statement_count = self.random.choose_from(statement_counts);
        let generate_update = |_| Node::new(format!("{total} = {total} * 0.5 + {};", self.random.u32(1..10)));
        (0..statement_count).map(generate_update).collect()
    }
}
