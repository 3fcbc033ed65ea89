//! Compares the stops that gdb observed with those of the reference interpreter.

use std::collections::BTreeMap;
use std::ops::AddAssign;

use brolga_syntax::Position;

use super::debugger::{ObservedFrame, ObservedStop, ObservedVariables};
use crate::reference::stops::{Assignment, Query, Stop, StoppedFrame, Variables};

/// What gdb shows for a global whose declaration has not run.
const UNDEFINED: &str = "<undefined>";

#[derive(Clone, Copy, Debug, Default)]
pub struct OracleStatistics {
    pub programs: usize,
    /// The number of expected stops, and of those that gdb made.
    pub stops: Ratio,
    /// The number of reads of parameters and locals, and of those that returned a value.
    pub locals: Ratio,
    pub globals: Ratio,
    pub assignments: usize,
    pub refused_assignments: usize,
    pub queries: usize,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Ratio {
    pub found: usize,
    pub total: usize,
}

impl Ratio {
    pub fn add_sample(&mut self, is_found: bool) {
        *self += Ratio { found: is_found.into(), total: 1 };
    }

    pub fn to_percent(self) -> f64 {
        100.0 * self.found as f64 / self.total as f64
    }
}

impl AddAssign for Ratio {
    fn add_assign(&mut self, other: Ratio) {
        *self = Ratio { found: self.found + other.found, total: self.total + other.total };
    }
}

impl AddAssign for OracleStatistics {
    fn add_assign(&mut self, other: OracleStatistics) {
        self.programs += other.programs;
        self.stops += other.stops;
        self.locals += other.locals;
        self.globals += other.globals;
        self.assignments += other.assignments;
        self.refused_assignments += other.refused_assignments;
        self.queries += other.queries;
    }
}

/// With `may_skip`, `observed` may be any subsequence of `expected`, and each stop matches the first remaining one that
/// agrees with it. The error describes the first stop without a match.
pub fn compare_stops(
    expected: &[Stop],
    observed: &[ObservedStop],
    statements: &BTreeMap<u64, Position>,
    may_skip: bool,
) -> Result<OracleStatistics, String> {
    let mut statistics = OracleStatistics {
        programs: 1,
        stops: Ratio { found: observed.len(), total: expected.len() },
        ..OracleStatistics::default()
    };
    let mut next = 0;
    for (number, observed) in observed.iter().enumerate() {
        let statement = observed.address.map(|address| statements[&address]);
        let candidates = expected.iter().enumerate().skip(next).take(if may_skip { usize::MAX } else { 1 });
        let mut first_error = None;
        let matched = candidates.filter(|(_, stop)| stop.statement == statement).find_map(|(index, stop)| {
            compare_stop(stop, observed)
                .map_err(|error| _ = first_error.get_or_insert(error))
                .ok()
                .map(|reads| (index, reads))
        });
        let Some((index, reads)) = matched else {
            let first_error = first_error.unwrap_or_else(|| {
                format!(
                    "the next stop is {}",
                    expected.get(next).map_or("none".into(), |stop| format_position(stop.statement))
                )
            });
            return Err(format!(
                "stop {number}, {} (address {:x?}): {first_error}",
                format_position(statement),
                observed.address
            ));
        };
        statistics += reads;
        next = index + 1;
    }
    if let Some(missed) = expected.get(next).filter(|_| !may_skip) {
        return Err(format!("gdb never stopped {}", format_position(missed.statement)));
    }
    let expected = group_by_statement(expected.iter().map(|stop| (stop.statement, stop)));
    let get_statement = |stop: &ObservedStop| stop.address.map(|address| statements[&address]);
    for (position, stops) in group_by_statement(observed.iter().map(|stop| (get_statement(stop), stop))) {
        // If the optimiser removed some of a statement's stops, the others may have had the actions of those.
        let is_complete = stops.len() == expected[&position].len();
        for (index, (stop, observed)) in expected[&position].iter().zip(stops).enumerate() {
            statistics += compare_actions(stop, observed, is_complete, may_skip)
                .map_err(|error| format!("stop {index} {}: {error}", format_position(Some(position))))?;
        }
    }
    Ok(statistics)
}

/// Returns the stops at each statement, in order. It omits the stop at a run-time error.
pub fn group_by_statement<T>(
    stops: impl Iterator<Item = (Option<Position>, T)>,
) -> BTreeMap<Position, Vec<T>> {
    let mut groups = BTreeMap::<Position, Vec<T>>::new();
    for (position, stop) in stops.filter_map(|(position, stop)| Some((position?, stop))) {
        groups.entry(position).or_default().push(stop);
    }
    groups
}

/// Checks the assignment of `stop`, and its query if `is_same_stop`.
fn compare_actions(
    stop: &Stop,
    observed: &ObservedStop,
    is_same_stop: bool,
    may_be_optimized_out: bool,
) -> Result<OracleStatistics, String> {
    let mut statistics = OracleStatistics::default();
    if let Some(Assignment { source, is_performed, .. }) = &stop.assignment {
        if observed.is_assigned != *is_performed {
            return Err(format!("gdb {} {source}", if *is_performed { "refused" } else { "accepted" }));
        }
        *(if *is_performed { &mut statistics.assignments } else { &mut statistics.refused_assignments }) += 1;
    }
    if let Some(Query { source, expected }) = stop.query.as_ref().filter(|_| is_same_stop) {
        match &observed.result {
            Some(result) if result == expected => statistics.queries += 1,
            None if may_be_optimized_out => {}
            result => {
                return Err(format!(
                    "{source} is {expected}, not {}",
                    result.as_deref().unwrap_or("optimised out")
                ));
            }
        }
    }
    Ok(statistics)
}

fn format_position(statement: Option<Position>) -> String {
    statement.map_or("at the error".to_owned(), |Position { line, column }| format!("at {line}:{column}"))
}

fn compare_stop(stop: &Stop, observed: &ObservedStop) -> Result<OracleStatistics, String> {
    let mut statistics = OracleStatistics::default();
    let mut frames = observed.frames.iter();
    let mut globals = observed.globals.clone();
    for (depth, frame) in stop.frames.iter().enumerate() {
        // The optimiser creates a constructor function for a class. Its frame has no variables.
        let actual = frames.find(|actual| is_same_function(frame, actual) || !actual.variables.is_empty());
        let Some(actual) =
            actual.filter(|actual| is_same_function(frame, actual) && actual.line == frame.line)
        else {
            let actual = actual.map(|actual| (&actual.function, actual.line));
            return Err(format!(
                "frame {depth} is {} at line {}, not {actual:?}",
                frame.function, frame.line
            ));
        };
        let mut locals = actual.variables.clone();
        if depth + 1 == stop.frames.len() {
            // The optimiser also promotes globals that no function uses to locals of the script.
            let is_global = |name: &String, _: &mut _| {
                !frame.own.contains_key(name) && observed.globals.get(name).is_none_or(Option::is_none)
            };
            globals.extend(locals.extract_if(.., is_global));
        }
        let used = frame.enclosing.iter().filter(|(name, _)| locals.contains_key(*name));
        let mut expected_variables: Variables =
            used.map(|(name, text)| (name.clone(), text.clone())).collect();
        expected_variables.extend(frame.own.clone());
        statistics.locals += compare_variables(&expected_variables, &locals)
            .map_err(|error| format!("in frame {depth}, {error}"))?;
    }
    if let Some(extra) = frames.next() {
        return Err(format!("there is no frame for {}", extra.function));
    }
    statistics.globals +=
        compare_variables(&stop.globals, &globals).map_err(|error| format!("the global {error}"))?;
    Ok(statistics)
}

/// Debuggers show `Shape.area` where stack traces show `area()`.
fn is_same_function(frame: &StoppedFrame, actual: &ObservedFrame) -> bool {
    actual.function.rsplit('.').next() == Some(frame.function.trim_end_matches("()"))
}

fn compare_variables(expected_variables: &Variables, actual: &ObservedVariables) -> Result<Ratio, String> {
    for (name, text) in actual {
        let expected_text = expected_variables.get(name).map_or(UNDEFINED, String::as_str);
        if let Some(text) = text.as_ref().filter(|&text| text != expected_text) {
            return Err(format!("{name} is {expected_text}, not {text}"));
        }
    }
    let is_readable = |name: &&String| actual.get(*name).is_some_and(Option::is_some);
    Ok(Ratio {
        found: expected_variables.keys().filter(is_readable).count(),
        total: expected_variables.len(),
    })
}
