//! Samples, added up by function, by line and by call stack.

use std::cmp::Reverse;
use std::hash::Hash;
use std::time::Duration;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::code_table::{CodeTable, FunctionIndex, ProfiledFunction, SourceLine};
use crate::sample::Sample;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Timing {
    /// The time for which it was innermost. A line's includes the runtime, the collector and C code that it calls.
    pub self_time: Duration,
    /// The time for which it was on the stack, counted once in a recursion.
    pub total_time: Duration,
}

#[derive(Default)]
pub struct Profile {
    pub sample_count: usize,
    pub cpu_time: Duration,
    functions: Vec<ProfiledFunction>,
    function_timings: FxHashMap<FunctionIndex, Timing>,
    line_timings: FxHashMap<SourceLine, Timing>,
    /// Each stack has its outermost function first, and one frame for a direct recursion.
    stack_times: FxHashMap<Vec<FunctionIndex>, Duration>,
}

impl Profile {
    pub(crate) fn new(table: &CodeTable) -> Profile {
        Profile { functions: table.functions.iter().cloned().collect(), ..Profile::default() }
    }

    pub(crate) fn add_sample(&mut self, table: &CodeTable, sample: &Sample) {
        let (stack, time) = (table.resolve_stack(sample), Duration::from_nanos(sample.nanoseconds));
        self.sample_count += 1;
        self.cpu_time += time;
        add_time(&mut self.function_timings, stack.iter().map(|frame| frame.function), time);
        add_time(&mut self.line_timings, stack.iter().filter_map(|frame| frame.line), time);
        let mut functions: Vec<_> = stack.iter().rev().map(|frame| frame.function).collect();
        functions.dedup();
        *self.stack_times.entry(functions).or_default() += time;
    }

    /// Returns the sampled functions, in descending order of self time.
    pub fn list_functions(&self) -> Vec<(&ProfiledFunction, Timing)> {
        sort_by_time(self.function_timings.iter().map(|(&index, &timing)| (&self.functions[index], timing)))
    }

    /// Returns the sampled lines, in descending order of self time.
    pub fn list_lines(&self) -> Vec<(SourceLine, Timing)> {
        sort_by_time(self.line_timings.iter().map(|(&line, &timing)| (line, timing)))
    }

    /// Yields each distinct call stack, outermost function first, with its time.
    pub fn iter_stacks(&self) -> impl Iterator<Item = (impl Iterator<Item = &ProfiledFunction>, Duration)> {
        self.stack_times
            .iter()
            .map(|(stack, &time)| (stack.iter().map(|&index| &self.functions[index]), time))
    }
}

/// `stack` has its innermost key first.
fn add_time<K: Copy + Eq + Hash>(
    timings: &mut FxHashMap<K, Timing>,
    stack: impl Iterator<Item = K>,
    time: Duration,
) {
    let mut counted = FxHashSet::default();
    for (depth, key) in stack.enumerate().filter(|&(_, key)| counted.insert(key)) {
        let timing = timings.entry(key).or_default();
        timing.total_time += time;
        if depth == 0 {
            timing.self_time += time;
        }
    }
}

fn sort_by_time<K: Copy + Ord>(rows: impl Iterator<Item = (K, Timing)>) -> Vec<(K, Timing)> {
    let mut rows: Vec<_> = rows.collect();
    rows.sort_by_key(|&(key, timing)| (Reverse(timing), key));
    rows
}
