//! The variants of Lox and Fun that `--std` selects.

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Standard {
    /// Lox with collections, the library, imports and more operators, and Fun with all its built-ins.
    #[default]
    Extended,
    /// Exactly the language of *Crafting Interpreters*, and Fun with only the original's built-ins.
    Book,
}

impl Standard {
    pub const ALL: [Standard; 2] = [Standard::Extended, Standard::Book];

    /// Returns the value of `--std`.
    pub fn name(self) -> &'static str {
        match self {
            Standard::Extended => "extended",
            Standard::Book => "book",
        }
    }

    pub fn from_name(name: &str) -> Option<Standard> {
        Standard::ALL.into_iter().find(|standard| standard.name() == name)
    }
}
