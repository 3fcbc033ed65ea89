//! The nursery, and its sizing policy.
//!
//! A small nursery fits in the cache; a large one has a lower survival rate. So it starts small, and grows while
//! collections do much work per allocated byte. That work includes root scanning, so a deep stack does not make a
//! program quadratic.

use std::io;
use std::ops::Range;

use brolga_abi::layout::string::COPY_SLACK;

use super::minor::COPY_BLOCK_SIZE;
use super::poison::poison_range;
use crate::arch::PAGE_SIZE;
use crate::context::ContextPointer;
use crate::os::Region;
use crate::settings::Settings;

const MIN_SIZE: usize = 256 << 10;
/// The limit on growth that is due to survivors.
const MAX_SIZE: usize = 16 << 20;
const MAX_SIZE_FOR_ROOTS: usize = 256 << 20;
/// A collection counts towards growth only if its work exceeds this fraction of the nursery's size.
const GROW_FRACTION: usize = 32;
/// New pages cost page faults, so the nursery doubles only when the accumulated work exceeds this fraction of its size.
const AMORTIZATION_FRACTION: usize = 4;
/// A collection is idle if its work is below this fraction of the size. Consecutive idle collections halve the nursery.
const SHRINK_FRACTION: usize = 1024;
const IDLE_COLLECTIONS_TO_SHRINK: u32 = 8;

/// In stress mode, every allocation collects while the heap and the roots total less than this.
const FULL_STRESS_MAX_BYTES: usize = 32 << 10;

pub struct Nursery {
    context: ContextPointer,
    region: Region,
    /// In stress mode this advances after each collection, which delays the reuse of addresses.
    start: usize,
    size: usize,
    max_size: usize,
    max_size_for_roots: usize,
    recent_work: usize,
    idle_collections: u32,
    stress: bool,
}

impl Nursery {
    pub fn new(mut context: ContextPointer, settings: Settings) -> io::Result<Nursery> {
        let mut region =
            Region::reserve_with_huge_pages(MIN_SIZE, MAX_SIZE_FOR_ROOTS.min(settings.max_heap / 4))?;
        commit_prefix(&mut region, MIN_SIZE)?;
        let (start, stress) = (region.start, settings.stress);
        let size = if stress { 0 } else { MIN_SIZE };
        (context.heap_top, context.heap_limit) = (start, start + size);
        Ok(Nursery {
            context,
            region,
            start,
            size,
            max_size: MAX_SIZE,
            max_size_for_roots: MAX_SIZE_FOR_ROOTS,
            recent_work: 0,
            idle_collections: 0,
            stress,
        })
    }

    /// The maximum size. The rest of the region is slack for block copies that read or write past the last object.
    pub fn capacity(&self) -> usize {
        self.region.size() - COPY_BLOCK_SIZE.max(COPY_SLACK as usize)
    }

    /// Limits to `size` the growth that is due to survivors.
    pub fn cap_size(&mut self, size: usize) {
        self.max_size = self.max_size.min(size);
    }

    /// Bounds later growth in proportion to `heap_limit`.
    pub fn apply_heap_limit(&mut self, heap_limit: usize) {
        self.cap_size((heap_limit / 8).max(MIN_SIZE));
        self.max_size_for_roots = (heap_limit / 4).max(MIN_SIZE).min(self.capacity());
    }

    pub fn size(&self) -> usize {
        self.size
    }

    pub fn used_range(&self) -> Range<usize> {
        self.start..self.context.heap_top
    }

    /// Raises the allocation limit, so that at least `requested` bytes are free. Returns false if they cannot fit.
    pub fn try_extend(&mut self, requested: usize) -> bool {
        let size = self.context.heap_top + requested - self.region.start;
        let padded_size = (size + MIN_SIZE).min(self.capacity());
        let is_extended = size <= padded_size && commit_prefix(&mut self.region, padded_size).is_ok();
        if is_extended {
            self.context.heap_limit = self.region.start + padded_size;
        }
        is_extended
    }

    /// Empties and resizes the nursery. `work` is the bytes that the collection copied or scanned, `roots` the size of
    /// the roots, and `live` the occupancy of the old space. Returns false if `requested` bytes cannot fit.
    ///
    /// # Safety
    /// The nursery must hold no live object.
    pub unsafe fn reset_after_collection(
        &mut self,
        work: usize,
        roots: usize,
        live: usize,
        requested: usize,
    ) -> bool {
        if self.stress {
            // SAFETY: The caller guarantees that the nursery holds no live object.
            unsafe { poison_range(self.used_range()) };
            // For larger heaps, the interval between collections grows with their cost, so that programs still
            // terminate in reasonable time.
            self.size = (if live + roots < FULL_STRESS_MAX_BYTES { 0 } else { (live + roots) / 8 })
                .min(self.capacity())
                & !7;
            let next = self.context.heap_top;
            let has_space = next + self.size.max(requested) <= self.region.start + MIN_SIZE;
            self.start = if has_space { next } else { self.region.start };
        } else {
            self.adjust_size(work, roots);
        }
        let offset = self.start - self.region.start;
        if commit_prefix(&mut self.region, offset + self.size).is_err() {
            // Continue with the memory that is already committed.
            self.size = self.size.min(self.region.committed().end - PAGE_SIZE - self.start);
        }
        (self.context.heap_top, self.context.heap_limit) = (self.start, self.start + self.size);
        requested <= self.capacity() && commit_prefix(&mut self.region, offset + requested).is_ok()
    }

    fn adjust_size(&mut self, work: usize, roots: usize) {
        let old_size = self.size;
        let is_idle = work + roots < old_size / SHRINK_FRACTION;
        self.idle_collections = if is_idle { self.idle_collections + 1 } else { 0 };
        let is_busy = work + roots > old_size / GROW_FRACTION;
        self.recent_work = if is_busy { self.recent_work + work + roots } else { self.recent_work / 2 };
        if self.recent_work > old_size / AMORTIZATION_FRACTION {
            self.recent_work = 0;
            self.size = (2 * old_size).min(self.max_size);
        } else if self.idle_collections == IDLE_COLLECTIONS_TO_SHRINK {
            self.idle_collections = 0;
            self.size = (old_size / 2).max(MIN_SIZE);
        }
        self.size = self.size.max((2 * roots).min(self.max_size_for_roots));
        self.region.decommit(self.start + self.size..self.start + old_size);
    }
}

/// Commits the first `size` bytes of `region`, and keeps the rest of it out of core dumps.
fn commit_prefix(region: &mut Region, size: usize) -> io::Result<()> {
    let previous = region.committed();
    region.commit_prefix(size)?;
    if region.committed() != previous {
        region.restrict_core_dump(region.committed());
    }
    Ok(())
}
