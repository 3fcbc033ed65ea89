//! Error messages that several languages share.

use std::fmt::Display;

use brolga_abi::image::Dialect;

/// Formats the error for a call of `name` with the wrong number of arguments.
pub fn format_arity_error(name: &str, expected: impl Display, argument_count: usize) -> String {
    let expected = expected.to_string();
    let plural = if expected == "1" { "" } else { "s" };
    format!("'{name}' takes {expected} argument{plural}, not {argument_count}.")
}

/// Returns the dialect for a language whose definition does not specify its run-time error messages.
pub fn build_default_dialect() -> Dialect {
    Dialect {
        trace_line: "[line {}] in {}".into(),
        not_callable: "Only functions can be called.".into(),
        wrong_argument_count: "Expected {} arguments but got {}.".into(),
        ..Dialect::default()
    }
}
