//! Closures that are created in a block that may be skipped, and called conditionally from a later loop.
//!
//! At the top level, the captured variables become hidden globals. After inlining they are promoted to locals of the
//! script, which are uninitialised on the path that skips the block.

use super::kernel_syntax::SYNTAX;
use super::{Generator, ValueType};
use crate::generate::random::RandomChoice;
use crate::program_tree::{Node, ProgramTree};

impl Generator<'_> {
    /// Appends the conditional block to `block`, and returns the loop.
    pub(super) fn generate_conditional_closure(&mut self, block: &mut ProgramTree) -> Node {
        let [callback, closure, counter] =
            ["callback", "closure", "i"].map(|prefix| self.create_name(prefix));
        block.push(Node::new(format!("var {callback} = nil;")));
        let condition = if self.random.flip_percent(75) {
            format!("identity({}) > 1", self.random.u32(..3))
        } else {
            self.generate_expression(ValueType::Bool)
        };
        let then = self.with_scope(|generator| {
            let (mut then, mut body) = (ProgramTree::default(), ProgramTree::default());
            let count = generator.random.usize(1..3);
            let results: Vec<String> =
                (0..count).map(|_| generator.generate_capture(&mut then, &mut body)).collect();
            body.nodes.extend(results[1..].iter().map(|result| Node::new(format!("print {result};"))));
            body.push(Node::new(format!("return {};", results[0])));
            then.push(Node::with_body(format!("fun {closure}() {{"), body).close_with("}"));
            then.push(Node::new(format!("{callback} = {closure};")));
            then.nodes.extend(generator.generate_statements(0..2).nodes);
            then
        });
        block.push(Node::with_body(format!("if ({condition}) {{"), then).close_with("}"));

        let guard = self.random.choose_from(&["", " != nil", " and identity(true)"]);
        let mut body = self.with_scope(|generator| generator.generate_statements(0..2));
        body.push(Node::new(format!("if ({callback}{guard}) print {callback}();")));
        SYNTAX.create_loop(&counter, self.random.usize(1..4), body)
    }

    /// Declares a variable in `outer`, usually assigns it in `closure_body`, and returns an expression that reads it.
    fn generate_capture(&mut self, outer: &mut ProgramTree, closure_body: &mut ProgramTree) -> String {
        let name = self.create_name("captured");
        let (initial, updated, result) = if self.random.bool() {
            let records = self.record_syntax;
            let [first, second] = [0, 1].map(|index| (records.format_field)(&name, index));
            let initial = (records.format_allocation)(&self.generate_trivial_value(ValueType::Number), "2");
            (initial, (records.format_allocation)(&format!("{second} + 1"), &first), first)
        } else {
            let ty = self.choose_type();
            let initial = self.generate_trivial_value(ty);
            self.declare_variable(&name, ty, true);
            (initial, self.generate_operand(ty, 1), name.clone())
        };
        outer.push(Node::new(format!("var {name} = {initial};")));
        if self.random.flip_percent(85) {
            closure_body.push(Node::new(format!("{name} = {updated};")));
        }
        result
    }
}
