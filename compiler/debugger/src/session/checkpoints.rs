//! Checkpoints: paused replay processes, spaced evenly over the run, plus a few just before the current step.
//!
//! Forked processes share the pages that neither has written since. The budget assumes that they share none.

use std::collections::BTreeMap;
use std::time::Duration;

use super::handle::ProcessHandle;
use crate::Result;

/// The memory budget for all replay processes.
const MEMORY_BUDGET: usize = 900 << 20;
/// The memory that a process uses in addition to its heap and stack.
const PROCESS_BYTES: usize = 1 << 20;
/// The processes other than checkpoints: one at the current step, and one that is searching or exiting.
const ACTIVE_REPLICAS: usize = 2;
const MAX_CHECKPOINTS: usize = 48;
/// The minimum replay time that a new checkpoint must save.
const MIN_REPLAY_TIME: Duration = Duration::from_millis(2);
/// The distances before a target step at which checkpoints are saved, to make reverse stepping fast.
pub const CHECKPOINT_OFFSETS: [u64; 2] = [1 << 15, 1 << 8];

pub struct Checkpoints {
    /// Always contains step 1.
    by_step: BTreeMap<u64, ProcessHandle>,
    /// The maximum memory use observed for one process.
    max_process_bytes: usize,
}

fn estimate_memory(replay_process: &ProcessHandle) -> usize {
    replay_process.halt_report.resident_bytes + PROCESS_BYTES
}

impl Checkpoints {
    pub fn new(first: ProcessHandle) -> Checkpoints {
        Checkpoints {
            max_process_bytes: estimate_memory(&first),
            by_step: BTreeMap::from([(first.step(), first)]),
        }
    }

    /// Returns the last checkpoint at or before `step`, or the first checkpoint.
    pub fn find_before(&self, step: u64) -> &ProcessHandle {
        self.by_step.range(..=step.max(1)).next_back().expect("the first step has a checkpoint").1
    }

    /// Returns the last checkpoint that has not written the output byte at `offset`.
    pub fn find_before_output(&self, offset: u64) -> &ProcessHandle {
        let mut checkpoints = self.by_step.values().rev();
        checkpoints
            .find(|checkpoint| checkpoint.halt_report.position.output_length <= offset)
            .unwrap_or(self.find_before(1))
    }

    /// Saves a checkpoint of `replay_process` if it is far enough from its neighbours in a run of `furthest` steps.
    pub fn maybe_save_checkpoint(
        &mut self,
        replay_process: &mut ProcessHandle,
        furthest: u64,
        current: u64,
    ) -> Result<()> {
        self.max_process_bytes = self.max_process_bytes.max(estimate_memory(replay_process));
        let capacity = (MEMORY_BUDGET / self.max_process_bytes)
            .min(MAX_CHECKPOINTS)
            .saturating_sub(ACTIVE_REPLICAS + CHECKPOINT_OFFSETS.len());
        let (step, min_gap) = (replay_process.step(), furthest / (capacity as u64).max(1));
        let has_gap_after = self.by_step.range(step..step.saturating_add(min_gap)).next().is_none();
        if has_gap_after && step - self.find_before(step).step() >= min_gap {
            self.save_checkpoint(replay_process, current)
        } else {
            self.evict_excess(current);
            Ok(())
        }
    }

    /// Saves a checkpoint of `replay_process` if its replay time is at least `MIN_REPLAY_TIME`.
    pub fn save_checkpoint(&mut self, replay_process: &mut ProcessHandle, current: u64) -> Result<()> {
        if replay_process.replay_time >= MIN_REPLAY_TIME && !replay_process.has_ended() {
            replay_process.replay_time = Duration::ZERO;
            self.by_step.insert(replay_process.step(), replay_process.fork()?);
            self.evict_excess(current);
        }
        Ok(())
    }

    /// Evicts checkpoints until the limits are met. Prefers those whose removal leaves the smallest gap, and retains
    /// those just before `current`.
    fn evict_excess(&mut self, current: u64) {
        let budget = MEMORY_BUDGET.saturating_sub(ACTIVE_REPLICAS * self.max_process_bytes);
        while self.by_step.len() > MAX_CHECKPOINTS
            || self.by_step.values().map(estimate_memory).sum::<usize>() > budget
        {
            let steps: Vec<u64> = self.by_step.keys().copied().collect();
            let past_count = steps.partition_point(|&step| step <= current);
            let priority = |index: &usize| {
                let is_near = (past_count.saturating_sub(CHECKPOINT_OFFSETS.len())..past_count)
                    .contains(index)
                    && current - steps[*index] <= 2 * CHECKPOINT_OFFSETS[0];
                // The interval after the last checkpoint has unknown length.
                (is_near, steps.get(index + 1).map_or(u64::MAX, |next| next - steps[index - 1]))
            };
            // Never evict the nearest checkpoint: it shares most of its pages with the current process.
            let is_nearest = |index: &usize| index + 1 == past_count && priority(index).0;
            let Some(victim_index) = (1..steps.len()).filter(|index| !is_nearest(index)).min_by_key(priority)
            else {
                return;
            };
            self.by_step.remove(&steps[victim_index]);
        }
    }
}
