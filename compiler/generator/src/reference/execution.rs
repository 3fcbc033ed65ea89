//! The observable result of interpreting a program.

use std::collections::{BTreeMap, HashSet};
use std::fmt::Write;

use brolga_syntax::{Position, Span};

use super::stops::Stop;

pub struct Execution {
    pub output: Vec<u8>,
    pub termination: Termination,
    /// The call stack at termination, innermost first.
    pub trace: Vec<Frame>,
    /// Filled by `InspectionMode::Record`.
    pub stops: Vec<Stop>,
    /// The number of stops at each statement. Filled by `InspectionMode::Count`.
    pub stop_counts: BTreeMap<Position, usize>,
    /// True if `stops` lacks the stops in a comparator of `sort`, whose sequence of calls is unspecified.
    pub omits_stops: bool,
    /// The error location of each Lox or Fun operation that succeeded at least once.
    pub completed: HashSet<Span>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Termination {
    Finished,
    Failed(String),
    /// The program is invalid, or exceeded a limit.
    Aborted,
}

pub struct Frame {
    pub function: String,
    pub line: usize,
}

impl Execution {
    pub(crate) fn for_invalid_program() -> Execution {
        Execution {
            output: Vec::new(),
            termination: Termination::Aborted,
            trace: Vec::new(),
            stops: Vec::new(),
            stop_counts: BTreeMap::new(),
            omits_stops: false,
            completed: HashSet::new(),
        }
    }

    pub fn format_stderr(&self) -> String {
        let Termination::Failed(message) = &self.termination else { return String::new() };
        let mut text = format!("{message}\n");
        for Frame { function, line } in &self.trace {
            _ = writeln!(text, "[line {line}] in {function}");
        }
        text
    }
}
