//! A precise, moving, generational collector.
//!
//! Objects are allocated in the *nursery*. When it is full, a minor collection promotes the survivors to the end of the
//! *old space*. When that has grown enough, a major collection marks and compacts it. Every collection empties the nursery,
//! so afterwards no old object references a young one; the write barrier records in the *remembered set* those that may
//! have since been modified.

mod major;
mod mark_bitmap;
mod minor;
mod nursery;
mod old_space;
mod poison;
mod remembered_set_filter;
mod roots;
mod stats;
mod verify;

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::time::Instant;
use std::{io, slice};

use major::CompactionPolicy;
use nursery::Nursery;
use old_space::OldSpace;
use poison::poison_range;
use remembered_set_filter::RememberedSetFilter;
pub use roots::{LocalRoots, Roots};
use stats::Stats;

use brolga_abi::layout::{BOX_TAG, WORD, array};

use crate::context::ContextPointer;
use crate::objects::ArrayObject;
use crate::os::Region;
use crate::settings::Settings;
use crate::shapes::Shapes;
use crate::value::{HAS_DIRTY_CARDS, Object, Value};

/// The minimum occupancy of the old space that triggers a major collection.
const MIN_MAJOR_THRESHOLD: usize = 2 << 20;
/// Up to this size, the old space grows by `SMALL_HEAP_GROWTH` between major collections. Then it doubles.
const MAX_SMALL_HEAP_SIZE: usize = 24 << 20;
const SMALL_HEAP_GROWTH: usize = 12;

/// A string or array is large if it has at least this many bytes, and at least this fraction of the nursery's size.
const MIN_LARGE_OBJECT_SIZE: usize = 64 << 10;
const LARGE_OBJECT_FRACTION: usize = 8;

pub struct OutOfMemory;

pub struct Heap {
    context: ContextPointer,
    settings: Settings,
    /// Read on first use, so that a program that never collects starts sooner.
    limit: OnceCell<usize>,
    nursery: Nursery,
    old: OldSpace,
    /// The remembered set, which ends at the context's `remembered_top`.
    remembered: Region,
    /// Each pinned object and its pin count, by address. No pinned object is young.
    pins: BTreeMap<usize, (Object, usize)>,
    /// The occupancy of the old space that triggers the next major collection.
    major_threshold: usize,
    remembered_set_filter: RememberedSetFilter,
    stats: Stats,
}

impl Heap {
    pub fn new(mut context: ContextPointer, settings: Settings) -> io::Result<Heap> {
        let nursery = Nursery::new(context, settings)?;
        // In stress mode, compaction may move objects upwards, which needs up to three times the address space.
        let max_old_bytes = settings.max_heap + nursery.capacity();
        let old =
            OldSpace::new(settings.old_reservation.max(max_old_bytes * if settings.stress { 3 } else { 2 }))?;
        let remembered = Region::reserve(max_old_bytes)?;
        remembered.restrict_core_dump(remembered.start..remembered.start);
        context.remembered_top = remembered.start;
        Ok(Heap {
            context,
            settings,
            limit: OnceCell::new(),
            nursery,
            old,
            remembered,
            pins: BTreeMap::new(),
            major_threshold: MIN_MAJOR_THRESHOLD,
            remembered_set_filter: RememberedSetFilter::default(),
            stats: Stats::new(),
        })
    }

    pub fn set_max_nursery_size(&mut self, size: usize) {
        self.nursery.cap_size(size);
    }

    /// The number of bytes that stay resident after [`Heap::decommit_free_pages`].
    pub fn resident_size(&self) -> usize {
        self.nursery.size() + self.old.extent().len()
    }

    /// In bytes, including the objects that have died since the last major collection.
    pub fn old_space_size(&self) -> usize {
        self.old.used_bytes()
    }

    /// Returns the free pages of the old space to the kernel.
    pub fn decommit_free_pages(&self) {
        self.old.decommit_free_pages();
    }

    pub fn limit(&self) -> usize {
        *self.limit.get_or_init(|| self.settings.read_heap_limit())
    }

    /// Returns true if `additional_bytes` more in the old space would trigger a major collection.
    fn is_major_due(&self, additional_bytes: usize) -> bool {
        self.old.used_bytes() + additional_bytes > self.major_threshold.min(self.limit())
    }

    /// Commits `size` free bytes of the old space and returns their address, or `None` if the kernel refuses.
    fn commit_old_space(&mut self, size: usize) -> Option<usize> {
        // A mutable object has at least two words, and takes one word of the remembered set.
        self.remembered.commit_prefix((self.old.used_bytes() + size) / 2).ok()?;
        self.old.commit_free_range(size)
    }

    /// Returns true if a string or array of `size` bytes belongs in the old space. In the nursery it dies at no cost,
    /// whereas in the old space it keeps its young elements alive even when it is dead.
    #[inline(always)]
    pub fn is_large_object(&self, size: usize) -> bool {
        size >= MIN_LARGE_OBJECT_SIZE && size >= self.nursery.size() / LARGE_OBJECT_FRACTION
    }

    #[inline(always)]
    pub fn has_nursery_space(&self, size: usize) -> bool {
        self.context.heap_top + size <= self.context.heap_limit
    }

    /// Makes `size` more bytes available in the nursery without a collection. Returns false if it cannot grow.
    pub fn try_extend_nursery(&mut self, size: usize) -> bool {
        self.nursery.try_extend(size)
    }

    /// Bump-allocates `size` bytes in the nursery, and writes `header`.
    ///
    /// # Safety
    /// [`Heap::has_nursery_space`] or the last collection must have ensured the space. `size` must be that of an
    /// object with `header`, and the caller must initialise the rest of it before the next collection.
    #[inline(always)]
    pub unsafe fn allocate_young(&mut self, header: u64, size: usize) -> Object {
        let address = self.context.heap_top;
        self.context.heap_top += size;
        // SAFETY: The `size` bytes at the allocation pointer are committed and free.
        unsafe {
            let object = Object::from_address(address);
            object.write_header(header);
            object
        }
    }

    /// Returns true if a collection must precede the allocation of `old_bytes` in the old space.
    pub fn should_collect_before(&self, old_bytes: usize) -> bool {
        self.is_major_due(old_bytes) || self.settings.stress && !self.has_nursery_space(old_bytes)
    }

    /// Allocates in the old space without collecting, and writes `header`. Returns `None` if that would exceed the heap
    /// limit.
    ///
    /// # Safety
    /// `size` must be that of an object with `header`, and the caller must initialise the rest of it before the next
    /// collection.
    pub unsafe fn try_allocate_old(&mut self, shapes: &Shapes, header: u64, size: usize) -> Option<Object> {
        if self.old.used_bytes() + size > self.limit() {
            return None;
        }
        let start = self.commit_old_space(size)?;
        self.old.record_allocation(start..start + size);
        // SAFETY: The `size` bytes at `start` are committed and were free.
        let object = unsafe {
            let object = Object::from_address(start);
            object.write_header(header);
            object.write_header(header | shapes.get_layout(object).old_header_bits());
            object
        };
        self.stats.allocated += size;
        if self.is_major_due(0) {
            // The next allocation in the nursery will collect.
            self.context.heap_limit = 0;
        }
        Some(object)
    }

    pub fn is_young(&self, value: Value) -> bool {
        value.as_object().is_some_and(|object| self.nursery.used_range().contains(&object.address()))
    }

    pub fn may_move(&self, address: usize) -> bool {
        self.nursery.used_range().contains(&address) || self.old.extent().contains(&address)
    }

    /// Keeps `object`, which must not be young, alive and at its address.
    pub fn pin_object(&mut self, object: Object) {
        debug_assert!(!self.is_young(object.into()));
        self.pins.entry(object.address()).or_insert((object, 0)).1 += 1;
    }

    /// Returns false if no object is pinned at `address`.
    pub fn unpin_object(&mut self, address: usize) -> bool {
        let Some((_, count)) = self.pins.get_mut(&address) else { return false };
        *count -= 1;
        if *count == 0 {
            self.pins.remove(&address);
        }
        true
    }

    pub fn list_pinned_objects(&self) -> impl Iterator<Item = Object> + '_ {
        self.pins.values().map(|&(object, _)| object)
    }

    pub fn is_nursery_empty(&self) -> bool {
        self.nursery.used_range().is_empty() && !self.has_remembered_objects()
    }

    pub fn has_remembered_objects(&self) -> bool {
        !self.remembered_set().is_empty()
    }

    /// Removes from the remembered set the objects for which `is_live` returns false.
    ///
    /// # Safety
    /// Those objects must be unreachable.
    pub unsafe fn retain_remembered_objects(&mut self, mut is_live: impl FnMut(Object) -> bool) {
        let live: Vec<Object> = self.remembered_set().iter().copied().filter(|&it| is_live(it)).collect();
        self.context.remembered_top = self.remembered.start;
        // SAFETY: Each object was in the set, which is now empty.
        live.into_iter().for_each(|object| unsafe { self.push_remembered(object, object.barrier_flag()) });
    }

    /// Makes the next collection a major one.
    pub fn request_major_collection(&mut self) {
        self.major_threshold = 0;
    }

    /// The write barrier for a field.
    ///
    /// # Safety
    /// `object` must be mutable: neither a string nor a closure.
    pub unsafe fn remember_object(&mut self, object: Object) {
        if object.barrier_flag() != 0 {
            // SAFETY: A mutable object whose flag is set is old, and is not in the remembered set.
            unsafe { self.push_remembered(object, 0) };
        }
    }

    /// Stores `value` at `index`, with the write barrier.
    #[inline(always)]
    pub fn store_element(&mut self, array: ArrayObject, index: u32, value: Value) {
        // SAFETY: The slice is not used after the store, and the write barrier follows.
        unsafe { array.elements_mut()[index as usize] = value };
        if array.as_object().barrier_flag() != 0 && self.is_young(value) {
            self.remember_element(array, index);
        }
    }

    /// Stores `values` from index `start` on, with the write barrier.
    pub fn store_elements(&mut self, array: ArrayObject, start: u32, values: &[Value]) {
        // SAFETY: The slice is not used after the copy, and the write barrier follows.
        unsafe { array.elements_mut()[start as usize..][..values.len()].copy_from_slice(values) };
        if array.as_object().barrier_flag() != 0 {
            // A piece of up to a card's length is within the cards of its first and last element.
            let piece_length = array::CARD_ELEMENTS as usize;
            let young = self.nursery.used_range();
            let is_young = |value: &Value| {
                ((value.to_bits() ^ BOX_TAG) as usize).wrapping_sub(young.start) < young.len()
            };
            for (first, piece) in (start..).step_by(piece_length).zip(values.chunks(piece_length)) {
                if piece.iter().any(is_young) {
                    self.remember_element(array, first);
                    self.remember_element(array, first + piece.len() as u32 - 1);
                }
            }
        }
    }

    /// Copies the first `count` elements of `source` to `destination`, with the write barrier.
    pub fn copy_elements(&mut self, source: ArrayObject, destination: ArrayObject, count: usize) {
        assert!(source != destination, "the arrays must be distinct");
        // SAFETY: `store_elements` does not collect, and writes to a different array.
        self.store_elements(destination, 0, &unsafe { source.elements() }[..count]);
    }

    /// Copies the elements of `array` at `source` to the indices from `destination` on, with the write barrier.
    pub fn move_elements(&mut self, array: ArrayObject, source: std::ops::Range<u32>, destination: u32) {
        let cards = |indices: std::ops::Range<u32>| {
            (indices.start / array::CARD_ELEMENTS) as usize
                ..indices.end.div_ceil(array::CARD_ELEMENTS) as usize
        };
        // SAFETY: Neither slice is used afterwards. Only an array with dirty cards records where its young references
        // are, and this marks every card that one may move to.
        unsafe {
            array
                .elements_mut()
                .copy_within(source.start as usize..source.end as usize, destination as usize);
            if array.as_object().barrier_flag() == HAS_DIRTY_CARDS {
                array.cards_mut()[cards(destination..destination + source.len() as u32)].fill(1);
            }
        }
    }

    /// The write barrier for an array element.
    fn remember_element(&mut self, array: ArrayObject, index: u32) {
        let (object, flag) = (array.as_object(), array.as_object().barrier_flag());
        // SAFETY: An array is mutable, and no other borrow of its cards exists. If its flag is set, it is old, and it
        // is in the remembered set only if the flag is `HAS_DIRTY_CARDS`.
        unsafe {
            match array.cards_mut().get_mut((index / array::CARD_ELEMENTS) as usize) {
                None => self.remember_object(object),
                Some(_) if flag == 0 => {}
                Some(card) => {
                    *card = 1;
                    if flag != HAS_DIRTY_CARDS {
                        self.push_remembered(object, HAS_DIRTY_CARDS);
                    }
                }
            }
        }
    }

    /// # Safety
    /// `object` must be old, mutable and not in the remembered set.
    unsafe fn push_remembered(&mut self, object: Object, flag: u8) {
        // SAFETY: `commit_old_space` commits one entry of the remembered set for every mutable old object.
        unsafe {
            object.set_barrier_flag(flag);
            *(self.context.remembered_top as *mut Object) = object;
        }
        self.context.remembered_top += WORD as usize;
    }

    fn remembered_set(&self) -> &[Object] {
        let count = (self.context.remembered_top - self.remembered.start) / WORD as usize;
        // SAFETY: The write barrier stored an object's address in each word below `remembered_top`.
        unsafe { slice::from_raw_parts(self.remembered.start as *const Object, count) }
    }

    /// Empties the nursery, and ensures space for `young_bytes` in it and `old_bytes` in the old space. The heap stays
    /// consistent on failure.
    pub fn collect_garbage(
        &mut self,
        shapes: &Shapes,
        roots: &mut Roots,
        young_bytes: usize,
        old_bytes: usize,
    ) -> Result<(), OutOfMemory> {
        if self.settings.stress {
            verify::verify_heap(
                shapes,
                roots,
                self.remembered_set(),
                self.nursery.used_range(),
                self.old.extent(),
            );
        }
        let work = self.collect_minor(shapes, roots)?;
        let mut is_full = false;
        if self.settings.stress || self.is_major_due(old_bytes) {
            is_full = self.collect_major(shapes, roots, old_bytes).is_err()
                || self.old.used_bytes() + old_bytes > self.max_live_bytes();
        }
        self.nursery.apply_heap_limit(self.limit());
        // SAFETY: The minor collection has promoted every live young object.
        let fits = unsafe {
            self.nursery.reset_after_collection(
                work,
                roots.scanned_bytes(),
                self.old.used_bytes(),
                young_bytes,
            )
        };
        if is_full || !fits { Err(OutOfMemory) } else { Ok(()) }
    }

    /// Returns the number of bytes copied or scanned, excluding the roots.
    fn collect_minor(&mut self, shapes: &Shapes, roots: &mut Roots) -> Result<usize, OutOfMemory> {
        let started = self.settings.stats.then(Instant::now);
        let young = self.nursery.used_range();
        let start = self.commit_old_space(young.len() + minor::COPY_BLOCK_SIZE).ok_or(OutOfMemory)?;
        let mut filter = self.remembered_set_filter;
        let live_entries = filter.remove_dead_entries(
            shapes,
            roots,
            self.remembered_set(),
            [young.clone(), self.old.extent()],
        );
        self.remembered_set_filter = filter;
        let traced = if live_entries.is_some() { filter.live } else { 0 };
        let remembered = live_entries.as_deref().unwrap_or(self.remembered_set());
        // SAFETY: `remembered` has every live old object that references the nursery, and `commit_old_space` found space.
        let minor::ScavengeResult { end, scanned } =
            unsafe { minor::promote_survivors(shapes, roots, remembered, young.clone(), start) };
        self.remembered_set_filter.record_minor(young.len(), end - start);
        self.old.record_allocation(start..end);
        self.context.remembered_top = self.remembered.start;
        self.stats.record_minor(
            started,
            young.len(),
            end - start,
            self.old.used_bytes() + self.nursery.size(),
        );
        Ok(end - start + scanned + traced)
    }

    fn choose_compaction_policy(&self, requested: usize) -> CompactionPolicy {
        let (used, was_requested) = (self.old.used_bytes(), self.major_threshold == 0);
        if self.settings.stress {
            CompactionPolicy::Stress
        } else if was_requested || used + requested > self.max_live_bytes() {
            CompactionPolicy::MaxFragmentation(0)
        } else {
            // A growing heap is almost entirely live, and compacting it would double the pause for little gain.
            CompactionPolicy::MaxFragmentation(used / 16)
        }
    }

    /// The threshold for an out-of-memory error. With less free space, the collector would thrash.
    fn max_live_bytes(&self) -> usize {
        self.limit() - self.limit() / 16
    }

    fn collect_major(
        &mut self,
        shapes: &Shapes,
        roots: &mut Roots,
        requested: usize,
    ) -> Result<(), OutOfMemory> {
        let started = self.settings.stats.then(Instant::now);
        let (before, extent) = (self.old.used_bytes(), self.old.extent());
        let pinned: Vec<Object> =
            self.list_pinned_objects().filter(|pin| extent.contains(&pin.address())).collect();
        let policy = self.choose_compaction_policy(requested);
        // SAFETY: A minor collection has just emptied the nursery, and `pins` is sorted by address.
        let major::CompactionResult { occupied, top, moved } =
            unsafe { major::compact_old_space(shapes, roots, &pinned, &mut self.old, policy) }
                .ok_or(OutOfMemory)?;
        self.old.apply_compaction(&occupied, top);
        let live = self.old.used_bytes();
        self.remembered_set_filter.live = live;
        // Reusing a small old space costs less than the page faults of a larger one.
        let min_threshold =
            (SMALL_HEAP_GROWTH * (live + requested)).clamp(MIN_MAJOR_THRESHOLD, MAX_SMALL_HEAP_SIZE);
        self.major_threshold = (2 * (live + requested)).max(min_threshold).min(self.limit());
        if self.settings.stress {
            // SAFETY: After compaction, every live object is in `occupied`.
            old_space::find_gaps(extent, &occupied).for_each(|gap| unsafe { poison_range(gap) });
        } else {
            self.old.decommit_gaps(&occupied, self.major_threshold.saturating_sub(live));
        }
        self.stats.record_major(started, before, live, moved);
        Ok(())
    }
}

impl Drop for Heap {
    fn drop(&mut self) {
        if self.settings.stats {
            self.stats.allocated += self.nursery.used_range().len();
            self.stats.print_report(self.nursery.size(), &self.old);
        }
    }
}
