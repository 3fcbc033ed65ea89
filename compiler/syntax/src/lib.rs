//! Source files, spans, diagnostics and parsing helpers that are independent of the language.

#![forbid(unsafe_code)]

mod character;
mod cursor;
mod decode;
mod diagnostic;
mod infix;
mod nesting;
mod outline;
mod source;
mod span;
mod spelling;

pub use character::describe_character;
pub use cursor::{Cursor, Lexeme, create_lexer, lex};
pub use decode::{DecodeError, decode, encode_like};
pub use diagnostic::{Diagnostic, Label, Severity};
pub use infix::InfixGrammar;
pub use nesting::{Nesting, TrackNesting};
pub use outline::{Token, Tree};
pub use source::{Location, Position, SourceFile, SourceSizeError, Sources};
pub use span::Span;
pub use spelling::SpellChecker;
