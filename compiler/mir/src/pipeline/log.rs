//! A record of the passes that ran, for timing, statistics and bisection.

use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard};
use std::time::Duration;

use super::pass::Pass;

/// One run of one pass.
#[derive(Clone, Debug)]
pub struct PassExecution {
    pub pass: Pass,
    /// The name of the function, or None if the pass ran on the whole unit.
    pub function: Option<String>,
    /// The smallest bisection limit at which it runs. None if the pass is not optional.
    pub bisect_index: Option<usize>,
    pub has_changed: bool,
    /// Excludes the passes that it ran in turn, and the verifier.
    pub duration: Duration,
}

/// The totals over all executions of one pass.
#[derive(Clone, Copy, Debug, Default)]
pub struct PassStatistics {
    pub run_count: usize,
    pub change_count: usize,
    pub duration: Duration,
}

#[derive(Debug, Default)]
pub struct PassLog(Mutex<Entries>);

#[derive(Debug, Default)]
struct Entries {
    executions: Vec<PassExecution>,
    accounted_time: Duration,
}

impl PassLog {
    /// Returns the executions in the order in which they ended.
    pub fn executions(&self) -> Vec<PassExecution> {
        self.lock().executions.clone()
    }

    pub fn compute_statistics(&self) -> BTreeMap<Pass, PassStatistics> {
        let mut totals = BTreeMap::<Pass, PassStatistics>::new();
        for execution in &self.lock().executions {
            let total = totals.entry(execution.pass).or_default();
            total.run_count += 1;
            total.change_count += usize::from(execution.has_changed);
            total.duration += execution.duration;
        }
        totals
    }

    /// Returns the total time of all executions so far, with their verification.
    pub(super) fn accounted_time(&self) -> Duration {
        self.lock().accounted_time
    }

    pub(super) fn add(&self, execution: PassExecution, verification_time: Duration) {
        let mut entries = self.lock();
        entries.accounted_time += execution.duration + verification_time;
        entries.executions.push(execution);
    }

    fn lock(&self) -> MutexGuard<'_, Entries> {
        self.0.lock().expect("nothing panics while it holds the lock")
    }
}
