//! The space for objects that have survived a collection, and for large ones.
//!
//! Allocation bumps `top`, and skips the ranges of pinned objects that compaction left above it.

#![forbid(unsafe_code)]

use std::collections::VecDeque;
use std::io;
use std::ops::Range;

use crate::arch::HUGE_PAGE_SIZE;
use crate::os::Region;

/// The size of the prefix that uses ordinary pages instead of huge pages.
const SMALL_PAGE_PREFIX: usize = 256 << 10;

pub struct OldSpace {
    region: Region,
    extent: Range<usize>,
    top: usize,
    /// The ranges of the pinned objects above `top`, sorted by address.
    pinned_ranges: VecDeque<Range<usize>>,
    used_bytes: usize,
    /// The end of the memory that has been written and may be resident.
    high_water: usize,
    /// Core dumps exclude the memory past this address.
    core_dump_end: usize,
}

impl OldSpace {
    pub fn new(space: usize) -> io::Result<OldSpace> {
        let region = Region::reserve_with_huge_pages(SMALL_PAGE_PREFIX, space)?;
        let top = region.start;
        region.restrict_core_dump(top..top);
        Ok(OldSpace {
            region,
            extent: top..top,
            top,
            pinned_ranges: VecDeque::new(),
            used_bytes: 0,
            high_water: top,
            core_dump_end: top,
        })
    }

    pub fn reserved_range(&self) -> Range<usize> {
        self.region.start..self.region.end
    }

    /// The address range that contains every object, including the gaps between them.
    pub fn extent(&self) -> Range<usize> {
        self.extent.clone()
    }

    pub fn decommit_free_pages(&self) {
        self.region
            .decommit(self.extent.end..self.high_water.next_multiple_of(HUGE_PAGE_SIZE).min(self.region.end));
    }

    pub fn used_bytes(&self) -> usize {
        self.used_bytes
    }

    /// Returns true if the space reaches `end`, and is now committed up to it.
    pub fn commit_up_to(&mut self, end: usize) -> bool {
        end <= self.region.end && self.region.commit_prefix(end - self.region.start).is_ok()
    }

    /// Commits the next `size` contiguous free bytes, and returns their address.
    pub fn commit_free_range(&mut self, size: usize) -> Option<usize> {
        let mut start = self.top;
        for pinned in &self.pinned_ranges {
            if start + size <= pinned.start {
                break;
            }
            start = pinned.end;
        }
        self.commit_up_to(start + size).then_some(start)
    }

    /// Marks as occupied `filled`, a prefix of the range from [`OldSpace::commit_free_range`].
    pub fn record_allocation(&mut self, filled: Range<usize>) {
        if filled.is_empty() {
            return;
        }
        while self.pinned_ranges.pop_front_if(|pinned| pinned.start < filled.start).is_some() {}
        self.top = filled.end;
        self.used_bytes += filled.len();
        self.extent.end = self.extent.end.max(self.top);
        self.record_high_water(self.top);
    }

    fn record_high_water(&mut self, end: usize) {
        self.high_water = self.high_water.max(end);
        if end > self.core_dump_end {
            self.core_dump_end = end + (end - self.region.start).max(SMALL_PAGE_PREFIX);
            self.region.restrict_core_dump(self.region.start..self.core_dump_end);
        }
    }

    /// Records the result of a compaction: the sorted `occupied` ranges, and the end address `top` of the unpinned
    /// objects.
    pub fn apply_compaction(&mut self, occupied: &[Range<usize>], top: usize) {
        let (first, last) = (occupied.first(), occupied.last());
        self.extent =
            first.map_or(top, |first| first.start.min(top))..last.map_or(top, |last| last.end.max(top));
        self.top = top;
        self.pinned_ranges = occupied.iter().filter(|range| range.end > top).cloned().collect();
        self.used_bytes = occupied.iter().map(Range::len).sum();
        self.record_high_water(self.extent.end);
    }

    /// Returns the pages outside `occupied` to the kernel, except for `spare` bytes above `top` that will soon be
    /// reused.
    pub fn decommit_gaps(&mut self, occupied: &[Range<usize>], spare: usize) {
        let kept = self.top..self.top + spare;
        for gap in find_gaps(self.region.start..self.high_water, occupied) {
            self.region.decommit(gap.start..gap.end.min(kept.start));
            self.region.decommit(gap.start.max(kept.end)..gap.end);
        }
        self.high_water = self.high_water.min(kept.end).max(self.extent.end);
    }
}

/// Returns the parts of `whole` that are outside the sorted `occupied` ranges.
pub fn find_gaps(whole: Range<usize>, occupied: &[Range<usize>]) -> impl Iterator<Item = Range<usize>> {
    let starts = [whole.start].into_iter().chain(occupied.iter().map(|range| range.end));
    let ends = occupied.iter().map(|range| range.start).chain([whole.end]);
    let clipped = starts.zip(ends).map(move |(start, end)| start.max(whole.start)..end.min(whole.end));
    clipped.filter(|gap| !gap.is_empty())
}
