//! Source-level annotations for the checker and the time-travel debugger. One source operation may lower to many instructions and type tests.

use brolga_syntax::Span;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Note {
    /// One of the constants here, or an operator or built-in in the language's table.
    pub name: &'static str,
    /// The span of each operand. Empty if the operands are implicit.
    pub operands: Vec<Span>,
}

impl Note {
    /// `(callee, arguments...)`: a call of a value.
    pub const CALL: &str = "call";
    /// `(arguments...)`: the next `CallDirect`.
    pub const DIRECT_CALL: &str = "direct call";
    /// `(value)`: one of several cases of a source operation starts here, for this subset of `value`. The spans are
    /// those of the case's instructions. If several cases are reached, none of them fails for certain.
    pub const CASE: &str = "case";
    /// `(value)`: a REPL's bare expression, or anything else that is printed.
    pub const SHOW: &str = "show";

    /// `(collection)`: a list or dictionary has been created, with its initial items.
    pub const CREATED_COLLECTION: &str = "created collection";
    /// `(collection, first, last)`: the items at this inclusive range of int indices have been stored, moved or removed.
    pub const WRITTEN_ITEMS: &str = "written items";
    /// `(dictionary, key)`: an entry has been removed, which may have changed the indices of the others.
    pub const REMOVED_ENTRY: &str = "removed entry";
}
