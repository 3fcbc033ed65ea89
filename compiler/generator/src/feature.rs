//! The subsets of Lox that the chapters of *Crafting Interpreters* implement.

/// A subset has one of these features and all the earlier ones.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Feature {
    Arithmetic,
    /// Booleans, `nil`, comparison and equality.
    Comparisons,
    Strings,
    /// Statements and global variables.
    Globals,
    Blocks,
    /// `if`, loops, `and` and `or`.
    ControlFlow,
    /// Functions at the top level.
    Functions,
    /// Local functions, whose variables may be looked up by name when they run.
    Closures,
    /// A closure ignores the declarations that follow it, so a name may be declared twice.
    Resolution,
    /// Classes without methods.
    Fields,
    Methods,
    Inheritance,
}
