//! Moves through a run in both directions, by resuming checkpoints.

use std::ptr;

use brolga_syntax::Sources;

use super::outcome::{Clock, Deadline, Outcome, describe_stop};
use super::stepper::{StepKind, Stepper};
use crate::protocol::StepGranularity;

/// The instructions between two checkpoints, which a step back may have to run again.
const MIN_INTERVAL: u64 = 100_000;
/// A checkpoint that takes more than this for each instruction since the last one is postponed.
const BYTES_PER_INSTRUCTION: u64 = 32;
/// Beyond this, every second checkpoint is dropped, and later ones are half as frequent.
const MAX_CHECKPOINT_BYTES: u64 = 256 << 20;
/// A long seek leaves a checkpoint this many steps before its target, for the steps back that may follow.
const RECENT_STEP_COUNT: u64 = 1000;

pub struct Timeline<'a> {
    /// In order, from before the first step.
    checkpoints: Vec<Stepper<'a>>,
    recent: Stepper<'a>,
    current: Stepper<'a>,
    pub last: Stepper<'a>,
    pub outcome: Outcome,
}

impl<'a> Timeline<'a> {
    /// Runs `stepper` to its end or to a limit.
    pub fn record(
        mut stepper: Stepper<'a>,
        sources: &Sources,
        max_instructions: u64,
        clock: Clock,
    ) -> Timeline<'a> {
        let (mut checkpoints, deadline) = (vec![stepper.clone()], Deadline::start(clock));
        let (mut total_bytes, mut sparseness) = (0, 1);
        let outcome = loop {
            if let Err(stop) = (0..Deadline::CHECK_INTERVAL).try_for_each(|_| stepper.advance()) {
                break describe_stop(stop, &stepper.interpreter, sources);
            }
            let (current, previous) = (&stepper.interpreter, &checkpoints[checkpoints.len() - 1].interpreter);
            let interval = (current.step_count() - previous.step_count()) / sparseness;
            let byte_count =
                current.estimate_clone_bytes() as u64 + current.copied_bytes() - previous.copied_bytes();
            if current.step_count() >= max_instructions {
                break Err(format!("playback covers {} million instructions", max_instructions / 1_000_000));
            } else if let Err(reason) = deadline.check_elapsed() {
                break Err(reason);
            } else if interval >= MIN_INTERVAL.max(byte_count / BYTES_PER_INSTRUCTION) {
                checkpoints.push(stepper.clone());
                total_bytes += byte_count;
            }
            if total_bytes > MAX_CHECKPOINT_BYTES {
                checkpoints = checkpoints.into_iter().step_by(2).collect();
                (total_bytes, sparseness) = (total_bytes / 2, 2 * sparseness);
            }
        };
        Timeline {
            recent: checkpoints[0].clone(),
            current: checkpoints[0].clone(),
            checkpoints,
            last: stepper,
            outcome,
        }
    }

    /// Returns the run at `step`, which is clamped to its steps.
    pub fn seek_step(&mut self, granularity: StepGranularity, step: u64) -> &Stepper<'a> {
        let step = step.min(self.last.get_step(granularity)).max(1);
        if step >= self.last.get_step(granularity) && self.last.kind == StepKind::End {
            return &self.last;
        }
        let is_earlier = |stepper: &&Stepper| stepper.get_step(granularity) < step;
        let checkpoint = &self.checkpoints[self.checkpoints.partition_point(|it| is_earlier(&it)) - 1];
        let candidates = [checkpoint, &self.recent, &self.current].into_iter().filter(is_earlier);
        let start = candidates.max_by_key(|it| it.get_step(granularity)).expect("the checkpoint is earlier");
        if !ptr::eq(start, &self.current) {
            self.current = start.clone();
        }
        if step - self.current.get_step(granularity) > 2 * RECENT_STEP_COUNT {
            self.advance_to(granularity, step - RECENT_STEP_COUNT);
            self.recent = self.current.clone();
        }
        self.advance_to(granularity, step);
        &self.current
    }

    fn advance_to(&mut self, granularity: StepGranularity, step: u64) {
        while self.current.get_step(granularity) < step && self.current.advance().is_ok() {}
    }
}
