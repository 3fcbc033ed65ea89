//! A segment tree over the program points of a region, so that a variable is located once for each run of points over
//! which nothing changes for it.

use std::ops::Range;

use brolga_mir::Value;

use super::points::ProgramPoint;

/// The bounds of the properties of some consecutive points of a region.
#[derive(Clone, Copy)]
pub struct PointRun {
    /// The indices of the first and last point in the function.
    pub first: usize,
    pub last: usize,
    /// True if every point of the function between those is in the run.
    pub is_contiguous: bool,
    pub min_source_offset: u32,
    pub max_source_offset: u32,
    pub min_inst: Value,
    pub max_inst: Value,
}

impl PointRun {
    fn merge(self, next: PointRun) -> PointRun {
        PointRun {
            first: self.first,
            last: next.last,
            is_contiguous: self.is_contiguous && next.is_contiguous && self.last + 1 == next.first,
            min_source_offset: self.min_source_offset.min(next.min_source_offset),
            max_source_offset: self.max_source_offset.max(next.max_source_offset),
            min_inst: self.min_inst.min(next.min_inst),
            max_inst: self.max_inst.max(next.max_inst),
        }
    }

    pub fn get_code_range(&self, points: &[ProgramPoint]) -> Range<u32> {
        points[self.first].code.start..points[self.last].code.end
    }
}

/// The first level has a run for each point. Each later level merges pairs of runs, down to one.
pub struct PointTree(Vec<Vec<PointRun>>);

impl PointTree {
    /// `region` has the index in `points` and the source offset of each point in the region.
    pub fn new(points: &[ProgramPoint], region: &[(usize, u32)]) -> PointTree {
        let create_leaf = |&(index, source_offset): &(usize, u32)| {
            let inst = points[index].before.expect("a point in a region has a MIR instruction");
            PointRun {
                first: index,
                last: index,
                is_contiguous: true,
                min_source_offset: source_offset,
                max_source_offset: source_offset,
                min_inst: inst,
                max_inst: inst,
            }
        };
        let merge_pairs = |level: &Vec<PointRun>| {
            let pairs = level.chunks(2).filter_map(|pair| pair.iter().copied().reduce(PointRun::merge));
            (level.len() > 1).then(|| pairs.collect())
        };
        PointTree(
            std::iter::successors(Some(region.iter().map(create_leaf).collect()), merge_pairs).collect(),
        )
    }

    /// Returns the run of all the points, if there are any.
    pub fn root(&self) -> Option<&PointRun> {
        self.0.last()?.first()
    }

    /// Calls `accept` with the root, then with the halves of each run for which it returns false, in address order.
    pub fn visit_runs(&self, mut accept: impl FnMut(&PointRun) -> bool) {
        let mut stack = vec![(self.0.len() - 1, 0)];
        while let Some((level, index)) = stack.pop() {
            if self.0[level].get(index).is_some_and(|run| !accept(run)) && level > 0 {
                stack.extend([(level - 1, 2 * index + 1), (level - 1, 2 * index)]);
            }
        }
    }
}
