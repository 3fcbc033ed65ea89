//! The text format of MIR, which `docs/mir.md` describes. [`parse_module`] reads what [`Printer::print_module`] writes.

mod keywords;
mod names;
mod parse;
mod print;

pub use parse::{ParseError, parse_module};
pub use print::{DebugInfo, Line, Printer};
