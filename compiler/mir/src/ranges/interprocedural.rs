//! Interprocedural range analysis: the interval of the numbers in each field, array, global, parameter and result.
//!
//! Each location starts empty. A function that writes one is analysed again when a location that it reads has grown.

use std::collections::BTreeSet;

use brolga_abi::census::NumberRange;
use brolga_abi::layout::Shape;
use cranelift_entity::SecondaryMap;
use rustc_hash::{FxHashMap, FxHashSet};

use super::analyzer::{Memory, RangeAnalyzer};
use super::demand::find_demanded_locations;
use super::locations::{StorageLocation, for_each_write, list_reads};
use super::{Interval, PLACEHOLDER};
use crate::call_graph::CallGraph;
use crate::cfg::Cfg;
use crate::ir::*;

/// A location's interval grows this many times before it is widened.
const EXACT_GROWTH_COUNT: usize = 2;
const THRESHOLDS: [Interval; 3] = [Interval { min: 0, max: 0 }, Interval::INT, Interval::from_bit_count(33)];
/// `Op::RoundToInt64` converts these integers exactly.
const MAX_INTERVAL: Interval = Interval::from_bit_count(50);
/// After this many analyses, a function has one more that assumes nothing of what it reads. This keeps the total linear.
const MAX_ANALYSIS_COUNT: usize = 12;

/// What is known of the numbers in a location.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Contents {
    Empty,
    /// They are all whole, and none is -0.
    Whole(Interval),
    Unknown,
}

/// The contents of the locations that were analysed. Nothing is known of the others.
#[derive(Default)]
pub struct LocationRanges {
    contents: FxHashMap<StorageLocation, Contents>,
}

/// The memory of one analysis of one function.
struct SolverMemory<'a> {
    program: &'a Program,
    function: FuncId,
    ranges: &'a mut LocationRanges,
    assumes_reads: bool,
    /// The earlier contents of each location that has grown.
    grown: FxHashMap<StorageLocation, Contents>,
}

impl Contents {
    fn join(self, other: Contents) -> Contents {
        match (self, other) {
            (Contents::Empty, only) | (only, Contents::Empty) => only,
            (Contents::Whole(a), Contents::Whole(b)) => Contents::Whole(a.join(b)),
            _ => Contents::Unknown,
        }
    }
}

fn get_initial_contents(program: &Program, location: StorageLocation) -> Contents {
    let live_range = program.live_state.as_ref().and_then(|live| match location {
        StorageLocation::Field(shape, field) => live.number_ranges.get(&(shape, field)).copied(),
        StorageLocation::Global(global) => live.globals[global].as_ref()?.number_range,
        _ => None,
    });
    match (live_range, location) {
        (Some(NumberRange::Whole { min, max }), _) => Contents::Whole(Interval { min, max }),
        (Some(NumberRange::Any), _) => Contents::Unknown,
        // A global that can hold only numbers starts at zero.
        (None, StorageLocation::Global(_)) => Contents::Whole(Interval::default()),
        (None, _) => Contents::Empty,
    }
}

impl LocationRanges {
    /// `call_graph` has the functions of `unit`.
    pub fn compute(
        program: &Program,
        unit: &Unit,
        call_graph: &CallGraph,
        hot_functions: &FxHashSet<FuncId>,
    ) -> LocationRanges {
        if !has_only_own_data(program, unit) {
            return LocationRanges::default();
        }
        // Callers come first, so that most writes are analysed before the reads.
        let mut functions: Vec<FuncId> = call_graph.sccs.iter().rev().flatten().copied().collect();
        let writers = find_demanded_locations(program, &functions, hot_functions);
        let writing_functions: FxHashSet<FuncId> = writers.values().flatten().map(|write| write.0).collect();
        functions.retain(|function| writing_functions.contains(function));
        let contents =
            writers.into_keys().map(|location| (location, get_initial_contents(program, location))).collect();
        let mut ranges = LocationRanges { contents };
        ranges.solve(program, &functions);
        ranges
    }

    /// Returns the interval of each value of `body` that reads whole numbers from storage.
    pub(super) fn get_read_intervals(
        &self,
        program: &Program,
        function: FuncId,
        body: &Body,
    ) -> SecondaryMap<Value, Option<Interval>> {
        let mut intervals = SecondaryMap::new();
        for value in body.insts.keys().take_while(|_| !self.contents.is_empty()) {
            if let Some(interval) = self.get_read_interval(program, function, body, value) {
                intervals[value] = Some(interval);
            }
        }
        intervals
    }

    fn get_read_interval(
        &self,
        program: &Program,
        function: FuncId,
        body: &Body,
        value: Value,
    ) -> Option<Interval> {
        self.get_interval(&list_reads(program, function, body, value)?)
    }

    /// Returns true if the elements of the arrays of `shape` are used as integers, and every number there is one.
    pub fn has_bounded_elements(&self, shape: Shape) -> bool {
        let locations =
            [StorageLocation::Field(shape, Field::Element), StorageLocation::AnyField(Field::Element)];
        self.get_interval(&locations).is_some()
    }

    fn get_interval(&self, locations: &[StorageLocation]) -> Option<Interval> {
        let contents = locations.iter().map(|it| self.contents.get(it).copied().unwrap_or(Contents::Unknown));
        match contents.fold(Contents::Empty, Contents::join) {
            Contents::Empty => Some(PLACEHOLDER),
            Contents::Whole(interval) => Some(interval).filter(|&it| MAX_INTERVAL.contains(it)),
            Contents::Unknown => None,
        }
    }

    fn solve(&mut self, program: &Program, functions: &[FuncId]) {
        let bodies = || functions.iter().map(|&function| program.functions[function].body());
        let cfgs: Vec<Cfg> = bodies().map(Cfg::compute).collect();
        let mut analyzers: Vec<_> =
            bodies().zip(&cfgs).map(|(body, cfg)| (RangeAnalyzer::new(body, cfg), 0)).collect();
        let readers = self.find_readers(program, functions);
        let mut growth_counts = FxHashMap::<StorageLocation, usize>::default();
        let (mut pending, mut next_index) = (BTreeSet::from_iter(0..functions.len()), 0);
        while let Some(&index) = pending.range(next_index..).next().or(pending.first()) {
            pending.remove(&index);
            next_index = index + 1;
            let (analyzer, analysis_count) = &mut analyzers[index];
            if *analysis_count > MAX_ANALYSIS_COUNT {
                continue;
            }
            let (function, assumes_reads) = (functions[index], *analysis_count < MAX_ANALYSIS_COUNT);
            let mut memory =
                SolverMemory { program, function, ranges: self, assumes_reads, grown: Default::default() };
            analyzer.analyze(&mut memory);
            *analysis_count += 1;
            for (location, earlier) in memory.grown {
                pending.extend(readers.get(&location).into_iter().flatten());
                if let (Contents::Whole(earlier), Contents::Whole(current)) =
                    (earlier, self.contents[&location])
                {
                    let growth_count = growth_counts.entry(location).or_default();
                    *growth_count += 1;
                    if *growth_count > EXACT_GROWTH_COUNT {
                        let widened = current.widen(earlier, &THRESHOLDS);
                        self.contents.insert(location, widened.map_or(Contents::Unknown, Contents::Whole));
                    }
                }
            }
        }
    }

    /// Returns, for each analysed location, the indices in `functions` of those that read it.
    fn find_readers(
        &self,
        program: &Program,
        functions: &[FuncId],
    ) -> FxHashMap<StorageLocation, Vec<usize>> {
        let mut readers = FxHashMap::<StorageLocation, Vec<usize>>::default();
        for (index, &function) in functions.iter().enumerate() {
            let body = program.functions[function].body();
            let locations = body.insts.keys().filter_map(|value| list_reads(program, function, body, value));
            for location in locations.flatten().filter(|location| self.contents.contains_key(location)) {
                let indices = readers.entry(location).or_default();
                if indices.last() != Some(&index) {
                    indices.push(index);
                }
            }
        }
        readers
    }
}

impl Memory for SolverMemory<'_> {
    fn read(&self, body: &Body, value: Value) -> Option<Interval> {
        self.ranges.get_read_interval(self.program, self.function, body, value).filter(|_| self.assumes_reads)
    }

    fn write(&mut self, analyzer: &RangeAnalyzer, inst: Value) {
        for_each_write(
            self.program,
            self.function,
            analyzer.body,
            &analyzer.body[inst],
            |location, value| {
                let Some(contents) = self.ranges.contents.get_mut(&location) else { return };
                let integer = analyzer.get_integer_if_number(value).filter(|it| !it.may_be_negative_zero);
                let joined =
                    contents.join(integer.map_or(Contents::Unknown, |it| Contents::Whole(it.interval)));
                if joined != *contents {
                    self.grown.entry(location).or_insert(*contents);
                    *contents = joined;
                }
            },
        );
    }
}

/// Returns true if no code outside `unit` can have written to the objects and globals that it reads, other than
/// what its live state describes.
fn has_only_own_data(program: &Program, unit: &Unit) -> bool {
    let is_closed = |(id, function): (FuncId, &Function)| {
        Some(id) == unit.entry
            || function.is_eliminated()
            || matches!(function.linkage, Linkage::Internal | Linkage::Dynamic)
    };
    unit.mode == CompilationMode::Program && program.functions.iter().all(is_closed)
}
