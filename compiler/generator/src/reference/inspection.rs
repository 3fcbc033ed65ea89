//! Records the state of an interpreter at each debugger stop.

use brolga_syntax::{Position, Span};
use fastrand::Rng;

use super::execution::Termination;
use super::state::{EvalResult, InterpreterState};
use super::stops::{Assignment, InspectionMode, Query, Stop, StoppedFrame, Variables};

/// A program with more stops is aborted.
const MAX_STOPS: usize = 1_500;
/// One stop in this many has an assignment.
const STOPS_PER_ASSIGNMENT: usize = 5;

/// An interpreter whose variables can be inspected. Frame indices start at the outermost.
pub(super) trait Inspect {
    fn state_mut(&mut self) -> &mut InterpreterState;

    /// Returns the local variables of `frame`, and those of its enclosing functions.
    fn collect_variables(&self, frame: usize) -> [Variables; 2];

    fn collect_globals(&self) -> Variables {
        Variables::new()
    }

    /// Increments a variable if it holds a small integer, and returns the new value.
    fn increment_variable(&mut self, _frame: usize, _name: &str) -> Option<i32> {
        None
    }

    /// Returns a random expression over the variables `names` of `frame`.
    fn generate_query(&mut self, _frame: usize, _names: &[&String], _rng: &mut Rng) -> Option<Query> {
        None
    }

    /// Returns the source of an assignment of a string or an object to a random path from one of `names`, and performs
    /// it if `is_performed`.
    fn assign_reference(
        &mut self,
        _frame: usize,
        _names: &[&String],
        _is_performed: bool,
        _rng: &mut Rng,
    ) -> Option<String> {
        None
    }

    /// Records a debugger stop at `statement`.
    fn record_stop(&mut self, statement: Span) -> EvalResult<()> {
        let state = self.state_mut();
        let Some((mode, file)) = &state.inspection else { return Ok(()) };
        let (count, position) = (state.stops.len(), file.position(statement.start));
        let InspectionMode::Record { statements, assigns } = mode else {
            *state.stop_counts.entry(position).or_default() += 1;
            return Ok(());
        };
        if statements.as_ref().is_some_and(|statements| !statements.contains(&position)) {
            return Ok(());
        }
        let is_performed = *assigns;
        if count == MAX_STOPS {
            return Err(Termination::Aborted);
        }
        let mut stop = self.capture_stop(Some(position));
        let names = list_visible_names(&stop, 0, usize::MAX);
        stop.query = self.generate_query(stop.frames.len() - 1, &names, &mut Rng::with_seed(count as u64));
        if count % STOPS_PER_ASSIGNMENT == 0 {
            stop.assignment = self.generate_assignment(&stop, count / STOPS_PER_ASSIGNMENT, is_performed);
        }
        self.state_mut().stops.push(stop);
        Ok(())
    }

    /// Records a final stop if `result` is a run-time error.
    fn record_error_stop<T>(&mut self, result: &EvalResult<T>) {
        if self.state_mut().inspection.is_some() && matches!(result, Err(Termination::Failed(_))) {
            let stop = self.capture_stop(None);
            self.state_mut().stops.push(stop);
        }
    }

    fn capture_stop(&mut self, statement: Option<Position>) -> Stop {
        let InterpreterState { calls, inspection, .. } = self.state_mut();
        let get_line =
            |span: &Span| inspection.as_ref().map_or(0, |(_, file)| file.position(span.start).line);
        let calls: Vec<_> = calls.iter().map(|(function, span)| (function.clone(), get_line(span))).collect();
        let frame = |(index, (function, line))| {
            let [own, enclosing] = self.collect_variables(index);
            StoppedFrame { function, line, own, enclosing }
        };
        let mut frames: Vec<_> = calls.into_iter().enumerate().map(frame).rev().collect();
        frames[0].line = statement.map_or(frames[0].line, |position| position.line);
        Stop { statement, frames, globals: self.collect_globals(), query: None, assignment: None }
    }

    /// Increments a variable, or else assigns a reference. `assignment_index` selects the frame and the variable in
    /// round-robin order. Unless `is_performed`, it is always a reference, and nothing changes.
    fn generate_assignment(
        &mut self,
        stop: &Stop,
        assignment_index: usize,
        is_performed: bool,
    ) -> Option<Assignment> {
        let frame = assignment_index % stop.frames.len();
        let (activation, names) = (stop.frames.len() - 1 - frame, list_visible_names(stop, frame, 2));
        let name = names.get(assignment_index % names.len().max(1))?;
        let source = match is_performed.then(|| self.increment_variable(activation, name)).flatten() {
            Some(number) => format!("{name} = {number}"),
            None => {
                let names = list_visible_names(stop, frame, usize::MAX);
                self.assign_reference(
                    activation,
                    &names,
                    is_performed,
                    &mut Rng::with_seed(assignment_index as u64),
                )?
            }
        };
        Some(Assignment { frame, source, is_performed })
    }
}

/// Returns the variables of the frame at index `frame` from the innermost, and up to `global_count` globals.
fn list_visible_names(stop: &Stop, frame: usize, global_count: usize) -> Vec<&String> {
    let StoppedFrame { own, enclosing, .. } = &stop.frames[frame];
    let globals = stop.globals.keys().filter(|&name| !enclosing.contains_key(name)).take(global_count);
    own.keys().chain(globals).collect()
}

pub(super) fn get_last_character(span: Span) -> Span {
    Span::new(span.end - 1, span.end)
}
