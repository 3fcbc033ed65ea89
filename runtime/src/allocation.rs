//! Allocation that may trigger a collection.
//!
//! A collection updates the `roots` that the caller passes, and invalidates every other value that it holds.

use crate::errors::Fallible;
use crate::heap::{LocalRoots, OutOfMemory, Roots};
use crate::state::RuntimeState;
use crate::value::{Object, Root};

impl RuntimeState {
    /// Allocates a young object and writes its header. Stores into it need no barrier until the next allocation.
    ///
    /// # Safety
    /// `size` must be that of an object with `header`, and the caller must initialise the rest of it before the next
    /// collection.
    #[inline(always)]
    pub unsafe fn allocate_young(
        &mut self,
        header: u64,
        size: usize,
        roots: &mut [impl Root],
    ) -> Fallible<Object> {
        if !self.heap.has_nursery_space(size) {
            self.collect_garbage(size, 0, roots)?;
        }
        // SAFETY: The nursery has `size` free bytes, and the caller initialises the object.
        Ok(unsafe { self.heap.allocate_young(header, size) })
    }

    /// Allocates a string or an array. A large one is allocated in the old space, so that it is never promoted.
    ///
    /// # Safety
    /// As for [`RuntimeState::allocate_young`].
    #[inline(always)]
    pub unsafe fn allocate_any_size(
        &mut self,
        header: u64,
        size: usize,
        roots: &mut [impl Root],
    ) -> Fallible<Object> {
        // SAFETY: The caller upholds the same contract.
        unsafe {
            if !self.heap.is_large_object(size) {
                self.allocate_young(header, size, roots)
            } else {
                self.allocate_old(header, size, LocalRoots::new(roots))
            }
        }
    }

    /// # Safety
    /// As for [`RuntimeState::allocate_young`].
    #[inline(never)]
    unsafe fn allocate_old(&mut self, header: u64, size: usize, locals: LocalRoots) -> Fallible<Object> {
        if self.heap.should_collect_before(size) {
            self.run_collector(0, size, locals)?;
        }
        // SAFETY: The caller upholds the same contract.
        unsafe { self.heap.try_allocate_old(&self.shapes, header, size) }
            .ok_or_else(|| self.raise_out_of_memory())
    }

    /// Collects, and ensures space for `young_bytes` in the nursery and `old_bytes` in the old space.
    #[inline(always)]
    pub fn collect_garbage(
        &mut self,
        young_bytes: usize,
        old_bytes: usize,
        roots: &mut [impl Root],
    ) -> Fallible<()> {
        self.run_collector(young_bytes, old_bytes, LocalRoots::new(roots))
    }

    #[cold]
    #[inline(never)]
    fn run_collector(&mut self, young_bytes: usize, old_bytes: usize, locals: LocalRoots) -> Fallible<()> {
        if self.debugger.is_serving {
            return self.defer_collection(young_bytes, old_bytes);
        }
        self.try_collect(young_bytes, old_bytes, locals).map_err(|_| self.raise_out_of_memory())
    }

    /// As [`RuntimeState::collect_garbage`], but raises no error.
    pub fn try_collect(
        &mut self,
        young_bytes: usize,
        old_bytes: usize,
        locals: LocalRoots,
    ) -> Result<(), OutOfMemory> {
        let watched_addresses = self.locate_watched_objects();
        let handles = LocalRoots::new(&mut self.handles.values);
        let mut roots =
            Roots { stack: &self.stack, code: &self.code, globals: &self.globals, handles, locals };
        self.context.set_collecting(true);
        let result = self.heap.collect_garbage(&self.shapes, &mut roots, young_bytes, old_bytes);
        self.report_moved_objects(watched_addresses);
        self.context.set_collecting(false);
        result
    }
}
