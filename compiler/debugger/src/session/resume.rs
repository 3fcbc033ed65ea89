//! Forward and reverse execution to a step that must be found by a search.

use super::handle::ProcessHandle;
use super::{BreakpointId, Session, Trigger};
use crate::protocol::{Hit, HitRetention, Request, Search, SearchTarget};
use crate::{Result, StepKind, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    Forward,
    Backward,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ResumeMode {
    Step,
    /// Step over calls.
    Next,
    /// Step out of the frame at this index, where 0 is the innermost.
    Finish(usize),
    Continue,
}

/// The reason that execution stopped.
#[derive(Clone, Debug, PartialEq)]
pub enum Stop {
    Arrived,
    /// A breakpoint was hit. Holds the error if its condition failed to evaluate.
    Breakpoint(BreakpointId, Option<String>),
    /// The condition of an `until` target failed to evaluate, with this error.
    ConditionError(String),
    /// A watchpoint was hit, with the value written. Forward execution stops after the write, and reverse execution
    /// before it.
    Watchpoint(BreakpointId, Value),
    /// Execution reached the first or last step.
    Boundary,
    Interrupted,
}

pub(super) enum SearchOutcome {
    Hit(Hit),
    NotFound,
    /// The search was interrupted at this step.
    Interrupted(u64),
}

impl Session {
    pub fn resume(&mut self, mode: ResumeMode, direction: Direction) -> Result<Stop> {
        let position = self.position();
        let (current_step, depth, is_after_return) =
            (position.step, position.depth, position.kind == StepKind::Back);
        let stop_targets = match (mode, direction) {
            _ if self.is_at_boundary(direction) => return Ok(Stop::Boundary),
            (ResumeMode::Step, Direction::Forward) => return self.stop_at(current_step + 1, Stop::Arrived),
            // `Next` stops at the step after a return only if it started at the preceding step.
            (ResumeMode::Step | ResumeMode::Next, Direction::Backward)
                if mode == ResumeMode::Step || is_after_return || depth == 0 =>
            {
                return self.stop_at(current_step - 1, Stop::Arrived);
            }
            (ResumeMode::Step | ResumeMode::Next, _) => {
                vec![SearchTarget::DepthEqual(depth), SearchTarget::DepthBelow(depth)]
            }
            (ResumeMode::Finish(frame), _) => {
                vec![SearchTarget::DepthBelow(depth.saturating_sub(frame as u32))]
            }
            (ResumeMode::Continue, _) => Vec::new(),
        };
        self.search_and_move(stop_targets, direction, true)
    }

    /// Resumes until `target` or a breakpoint is hit.
    pub fn resume_until(
        &mut self,
        mut target: Trigger,
        condition: Option<&str>,
        direction: Direction,
    ) -> Result<Stop> {
        let target = self.resolve_trigger(&mut target, condition)?;
        if self.is_at_boundary(direction) {
            Ok(Stop::Boundary)
        } else {
            self.search_and_move(vec![target], direction, true)
        }
    }

    fn is_at_boundary(&self, direction: Direction) -> bool {
        match direction {
            Direction::Forward => self.position().ending().is_some(),
            Direction::Backward => self.position().step == 1,
        }
    }

    /// Continues to the next breakpoint, including one at the current step.
    pub fn run_to_breakpoint(&mut self) -> Result<Stop> {
        self.search_and_move(Vec::new(), Direction::Forward, false)
    }

    fn search_and_move(
        &mut self,
        stop_targets: Vec<SearchTarget>,
        direction: Direction,
        skips_current_step: bool,
    ) -> Result<Stop> {
        // Breakpoints come first, so that they take priority when one step matches several targets.
        let breakpoints = self.breakpoints.iter().map(|breakpoint| breakpoint.target.clone());
        let targets = breakpoints.chain(stop_targets).collect();
        let (found, boundary) = match direction {
            Direction::Forward => {
                (self.find_first_hit(self.current.fork()?, targets, skips_current_step)?, u64::MAX)
            }
            Direction::Backward => (self.find_last_hit(targets)?, 1),
        };
        let hit = match found {
            SearchOutcome::Hit(hit) => hit,
            SearchOutcome::NotFound => return self.stop_at(boundary, Stop::Boundary),
            SearchOutcome::Interrupted(step) => return self.stop_at(step, Stop::Interrupted),
        };
        match (self.breakpoints.get(hit.target), hit.value) {
            (Some(watchpoint), Some(value)) => self.stop_at(
                hit.step + u64::from(direction == Direction::Forward),
                Stop::Watchpoint(watchpoint.id, value),
            ),
            (Some(breakpoint), None) => {
                self.stop_at(hit.step, Stop::Breakpoint(breakpoint.id, hit.condition_error))
            }
            (None, _) => {
                self.stop_at(hit.step, hit.condition_error.map_or(Stop::Arrived, Stop::ConditionError))
            }
        }
    }

    /// Moves to `step` without polling for interrupts, and returns `stop`.
    fn stop_at(&mut self, step: u64, stop: Stop) -> Result<Stop> {
        self.go_to_uninterrupted(step).map(|()| stop)
    }

    /// As [`Session::go_to`], but it cannot be interrupted.
    pub(crate) fn go_to_uninterrupted(&mut self, step: u64) -> Result<()> {
        let monitor = self.timeline.monitor.take();
        let result = self.go_to(step);
        self.timeline.monitor = monitor;
        result.map(drop)
    }

    /// Runs `search` in `search_process`. Returns the hits, and the step reached if it was interrupted.
    pub(super) fn run_search(
        &mut self,
        mut search_process: ProcessHandle,
        search: Search,
        until: u64,
    ) -> Result<(Vec<Hit>, Option<u64>)> {
        search_process.start_search(search)?;
        let is_complete = self.timeline.run_until(&mut search_process, until, self.current.step())?;
        Ok((search_process.send_request(&Request::Hits)?, (!is_complete).then(|| search_process.step())))
    }

    pub(super) fn find_first_hit(
        &mut self,
        search_process: ProcessHandle,
        targets: Vec<SearchTarget>,
        skips_current_step: bool,
    ) -> Result<SearchOutcome> {
        if targets.is_empty() && self.total_steps().is_some() {
            return Ok(SearchOutcome::NotFound);
        }
        let (mut hits, interrupted) = self.run_search(
            search_process,
            Search { targets, steps: 0..u64::MAX, skips_current_step, keep: HitRetention::First(1) },
            u64::MAX,
        )?;
        Ok(hits
            .pop()
            .map(SearchOutcome::Hit)
            .or(interrupted.map(SearchOutcome::Interrupted))
            .unwrap_or(SearchOutcome::NotFound))
    }

    /// Returns the last hit before the current step, by replaying the intervals between checkpoints in reverse order.
    pub(super) fn find_last_hit(&mut self, targets: Vec<SearchTarget>) -> Result<SearchOutcome> {
        let current_step = self.current.step();
        let search =
            Search { targets, steps: 0..current_step, skips_current_step: false, keep: HitRetention::Last };
        let mut searched_from = current_step;
        while searched_from > 1 && !search.targets.is_empty() {
            let search_process = self.timeline.checkpoints.find_before(searched_from - 1).fork()?;
            let start = search_process.step();
            let (mut hits, interrupted) = self.run_search(search_process, search.clone(), searched_from)?;
            match hits.pop() {
                _ if interrupted.is_some() => return Ok(SearchOutcome::Interrupted(searched_from)),
                Some(hit) => return Ok(SearchOutcome::Hit(hit)),
                None if self.timeline.is_interrupted(start) => {
                    return Ok(SearchOutcome::Interrupted(searched_from));
                }
                None => searched_from = start,
            }
        }
        Ok(SearchOutcome::NotFound)
    }
}
