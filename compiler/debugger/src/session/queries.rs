//! Queries over the whole run. They return step numbers, and do not change the position.

use super::resume::SearchOutcome;
use super::{Session, WatchTarget};
use crate::error::reject_request;
use crate::instrument::SiteKind;
use crate::protocol::{Hit, HitRetention, Search, SearchTarget};
use crate::{Result, SourceLine, Value, Variable};

#[derive(Clone, Debug, PartialEq)]
pub struct Write {
    /// The step just before it.
    pub step: u64,
    pub function: String,
    pub line: SourceLine,
    pub value: Value,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Call {
    /// The first step inside it.
    pub step: u64,
    pub function: String,
    /// The line of the call site.
    pub line: SourceLine,
    pub arguments: Vec<Variable>,
    /// None if the search ended before it returned.
    pub result: Option<Value>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct QueryResults<T> {
    /// The results, in step order.
    pub found: Vec<T>,
    /// The step at which to continue, if the search stopped early.
    pub next_step: Option<u64>,
}

impl Session {
    /// Returns the last write to `watch_target` before the current step.
    pub fn find_last_write(&mut self, watch_target: &WatchTarget) -> Result<Option<Write>> {
        match self.find_last_hit(vec![SearchTarget::Write(watch_target.location.clone())])? {
            SearchOutcome::Hit(hit) => Ok(convert_write_hit(hit)),
            SearchOutcome::NotFound => Ok(None),
            SearchOutcome::Interrupted(step) => {
                reject_request(format!("interrupted; there is no write from step {step} on"))
            }
        }
    }

    /// Returns up to `max_results` writes to `watch_target`, starting at `first_step`.
    pub fn find_writes(
        &mut self,
        watch_target: &WatchTarget,
        first_step: u64,
        max_results: usize,
    ) -> Result<QueryResults<Write>> {
        self.collect_hits(
            SearchTarget::Write(watch_target.location.clone()),
            first_step,
            max_results,
            convert_write_hit,
        )
    }

    /// Returns up to `max_results` calls of `function`, starting at `first_step`.
    pub fn find_calls(
        &mut self,
        function: &str,
        first_step: u64,
        max_results: usize,
    ) -> Result<QueryResults<Call>> {
        let sites =
            [self.find_entry_sites(function)?, self.debuggee.find_function_sites(function, SiteKind::Return)]
                .concat();
        self.collect_hits(
            SearchTarget::Calls(sites),
            first_step,
            max_results,
            |Hit { step, function, line, arguments, value, .. }| {
                Some(Call { step, function, line, arguments, result: value })
            },
        )
    }

    fn collect_hits<T>(
        &mut self,
        target: SearchTarget,
        first_step: u64,
        max_results: usize,
        convert_hit: fn(Hit) -> Option<T>,
    ) -> Result<QueryResults<T>> {
        // One extra hit determines the first step of the next page.
        let search = Search {
            targets: vec![target],
            steps: first_step..u64::MAX,
            skips_current_step: true,
            keep: HitRetention::First(max_results.saturating_add(1)),
        };
        let search_process = self.timeline.checkpoints.find_before(first_step.saturating_sub(1)).fork()?;
        let (mut hits, interrupted) = self.run_search(search_process, search, u64::MAX)?;
        let extra = if hits.len() > max_results { hits.pop() } else { None };
        let next_step = extra.map(|hit| hit.step).or(interrupted);
        Ok(QueryResults { found: hits.into_iter().filter_map(convert_hit).collect(), next_step })
    }

    /// Returns the step that writes the first byte of the 1-based output line `line`.
    pub fn find_output_step(&mut self, line: u64) -> Result<u64> {
        let offset = loop {
            let known_length = self.furthest().output_length;
            match self.output.find_line_start(line, known_length)? {
                Some(offset) => break offset,
                None if line == 0 || self.total_steps().is_some() => {
                    return reject_request(format!("the output has no line {line}"));
                }
                None if !self
                    .run_ahead_until(u64::MAX, |furthest| furthest.output_length > 2 * known_length)? =>
                {
                    return reject_request("interrupted");
                }
                None => {}
            }
        };
        let search_process = self.timeline.checkpoints.find_before_output(offset).fork()?;
        match self.find_first_hit(search_process, vec![SearchTarget::Output(offset)], true)? {
            SearchOutcome::Hit(hit) => Ok(hit.step),
            SearchOutcome::NotFound | SearchOutcome::Interrupted(_) => reject_request("interrupted"),
        }
    }
}

fn convert_write_hit(Hit { step, function, line, value, .. }: Hit) -> Option<Write> {
    Some(Write { step, function, line, value: value? })
}
