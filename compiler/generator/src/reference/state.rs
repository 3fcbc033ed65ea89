//! The state and the limits that all interpreters share.

use std::collections::{BTreeMap, HashSet};

use brolga_syntax::{Position, SourceFile, Span};

use super::execution::{Execution, Frame, Termination};
use super::stops::{InspectionMode, Stop};

/// An interpreter aborts beyond these limits, which keeps generated programs fast.
const MAX_STEPS: usize = 30_000;
const MAX_STRING_BYTES: usize = 4_000;
/// This is less than the depth at which the runtime truncates a stack trace.
const MAX_CALL_DEPTH: usize = 60;

pub type EvalResult<T> = Result<T, Termination>;

pub fn raise_error<T>(message: impl Into<String>) -> EvalResult<T> {
    Err(Termination::Failed(message.into()))
}

pub fn check_string_length(text: String) -> EvalResult<String> {
    if text.len() > MAX_STRING_BYTES { Err(Termination::Aborted) } else { Ok(text) }
}

/// The output, the call stack and the step count.
#[derive(Default)]
pub struct InterpreterState {
    pub output: Vec<u8>,
    pub calls: Vec<(String, Span)>,
    pub steps: usize,
    pub inspection: Option<(InspectionMode, SourceFile)>,
    pub stops: Vec<Stop>,
    pub stop_counts: BTreeMap<Position, usize>,
    pub omits_stops: bool,
    pub completed: HashSet<Span>,
}

impl InterpreterState {
    pub fn new(mode: InspectionMode, source: &str) -> InterpreterState {
        let inspection =
            (mode != InspectionMode::Disabled).then(|| (mode, SourceFile::new("", source.to_owned())));
        InterpreterState { inspection, ..InterpreterState::default() }
    }

    /// Sets the location of the innermost frame to `span`. Aborts after `MAX_STEPS` calls.
    pub fn count_step(&mut self, span: Span) -> EvalResult<()> {
        if let Some((_, location)) = self.calls.last_mut() {
            *location = span;
        }
        self.steps += 1;
        if self.steps > MAX_STEPS { Err(Termination::Aborted) } else { Ok(()) }
    }

    pub fn push_frame(&mut self, function: String, span: Span) -> EvalResult<()> {
        if self.calls.len() == MAX_CALL_DEPTH {
            return Err(Termination::Aborted);
        }
        self.calls.push((function, span));
        Ok(())
    }

    pub fn pop_frame(&mut self) {
        self.calls.pop();
    }

    pub fn print_line(&mut self, text: &str) {
        self.output.extend(text.bytes().chain(*b"\n"));
    }

    pub fn into_execution<T>(self, file: &SourceFile, result: EvalResult<T>) -> Execution {
        let frame = |(function, span): (String, Span)| Frame {
            function,
            line: file.position(span.start).line as usize,
        };
        let trace = self.calls.into_iter().rev().map(frame).collect();
        Execution {
            output: self.output,
            termination: result.err().unwrap_or(Termination::Finished),
            trace,
            stops: self.stops,
            stop_counts: self.stop_counts,
            omits_stops: self.omits_stops,
            completed: self.completed,
        }
    }
}
