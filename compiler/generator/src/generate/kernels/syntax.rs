//! The concrete syntax of kernels, which each language's generator supplies.

use crate::program_tree::{Node, ProgramTree};

pub struct Syntax {
    /// Takes the target and the value.
    pub format_assignment: fn(&str, &str) -> String,
    pub format_print: fn(&str) -> String,
    pub format_equality: fn(&str, &str) -> String,
    /// Takes the condition, and returns the line that opens the `if`.
    pub format_if: fn(&str) -> String,
    pub else_line: &'static str,
    pub if_end: &'static str,
    /// Takes the counter and its limit, and returns the line that opens the loop. The counter starts at 0.
    pub format_loop: fn(&str, usize) -> String,
    pub loop_end: &'static str,
    /// Constant factors. They are below 1 for floating point, so that long computations stay finite.
    pub factors: &'static [&'static str],
    pub create_function: fn(Function) -> Node,
    /// The possible representations of records. Empty if the language has no heap objects.
    pub records: &'static [RecordSyntax],
}

/// A record is a heap object with two numeric fields. A holder is a mutable heap object with one record.
pub struct RecordSyntax {
    /// The declarations that the other members depend on.
    pub prelude: &'static [&'static str],
    pub format_allocation: fn(&str, &str) -> String,
    /// Takes the record and the index of a field.
    pub format_field: fn(&str, usize) -> String,
    /// Whether a field can be the target of an assignment.
    pub is_mutable: bool,
    /// Takes the record that the new holder contains.
    pub format_holder: fn(&str) -> String,
    /// The assignable content of the variable `holder`.
    pub holder_slot: &'static str,
}

pub struct Function {
    pub name: String,
    pub parameters: &'static [&'static str],
    pub block: Block,
    pub result: String,
}

pub struct Block {
    /// The name and initial value of each variable. Loop counters, which are `i0` and `i1`, are not included.
    pub locals: Vec<(String, String)>,
    pub statements: ProgramTree,
}

impl Syntax {
    pub fn create_assignment(&self, target: &str, value: &str) -> Node {
        Node::new((self.format_assignment)(target, value))
    }

    pub fn create_print(&self, value: &str) -> Node {
        Node::new((self.format_print)(value))
    }

    pub fn create_if(&self, condition: &str, then: ProgramTree, otherwise: ProgramTree) -> Node {
        Node::with_body((self.format_if)(condition), then)
            .add_section(self.else_line, otherwise)
            .close_with(self.if_end)
    }

    pub fn create_loop(&self, counter: &str, limit: usize, body: ProgramTree) -> Node {
        Node::with_body((self.format_loop)(counter, limit), body).close_with(self.loop_end)
    }
}

impl Block {
    /// Returns the statements, after a declaration of each local in the syntax of `format_declaration`.
    pub fn into_statements(self, format_declaration: fn(&str, &str) -> String) -> ProgramTree {
        let declare =
            |(name, value): &(String, String)| Node::new(format_declaration(name, value)).mark_required();
        self.locals.iter().map(declare).chain(self.statements.nodes).collect()
    }
}
