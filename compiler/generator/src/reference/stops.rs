//! The expected debugger state at each stop.

use std::collections::{BTreeMap, BTreeSet};

use brolga_syntax::Position;

#[derive(PartialEq, Eq)]
pub enum InspectionMode {
    Disabled,
    /// Only count the stops at each statement.
    Count,
    Record {
        /// The statements that have a breakpoint, or `None` for all.
        statements: Option<BTreeSet<Position>>,
        /// Whether to assign to a variable or a member periodically, as `set var` would. Otherwise the assignments of
        /// references are only recorded.
        assigns: bool,
    },
}

/// The formatted value of each visible variable, by name.
pub type Variables = BTreeMap<String, String>;

pub struct Stop {
    /// None for the stop at a run-time error.
    pub statement: Option<Position>,
    /// Innermost first.
    pub frames: Vec<StoppedFrame>,
    pub globals: Variables,
    pub query: Option<Query>,
    /// The assignment that follows the reads at this stop.
    pub assignment: Option<Assignment>,
}

pub struct StoppedFrame {
    pub function: String,
    pub line: u32,
    pub own: Variables,
    /// The variables of enclosing functions. A debugger shows only those that this function captures.
    pub enclosing: Variables,
}

#[derive(Clone, serde::Serialize)]
pub struct Assignment {
    /// The frame index, from the innermost.
    pub frame: usize,
    /// The argument of `set var`.
    pub source: String,
    /// If false, the reference did not perform it, and the debugger must refuse it.
    pub is_performed: bool,
}

/// An expression in the innermost frame, and its formatted value.
pub struct Query {
    pub source: String,
    pub expected: String,
}

/// Formats `number` so that all values differ, including 0 and -0, except that all NaNs are equal.
pub fn format_exact_number(number: f64) -> String {
    if number.is_nan() { "nan".to_owned() } else { format!("#{:x}", number.to_bits()) }
}

/// Quotes `key` as debuggers do. They truncate a long key, so only its start is compared, as in `observe.py`.
pub fn format_string_key(key: &str) -> String {
    const MAX_KEY_LENGTH: usize = 30;
    serde_json::Value::from(key).to_string().chars().take(MAX_KEY_LENGTH).collect()
}
