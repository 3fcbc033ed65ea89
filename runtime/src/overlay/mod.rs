//! Overlays: optimised code and shapes that a REPL loads for one run.
//!
//! Between runs, every live object has a permanent shape, and every closure has permanent code. So an overlay is freed
//! after its run, and later code needs to know nothing about it.

mod census;
mod migration;
mod traversal;

use std::ops::Range;

use brolga_abi::image::ShapeInfo;
use brolga_abi::layout::{ObjectKind, Shape, closure, property_cache};
pub use census::HeapCensus;

use crate::shapes::NameMap;
use crate::state::RuntimeState;
use crate::value::no_roots;

/// Every list is empty in an overlay that changes nothing.
#[derive(Default)]
pub struct Overlay {
    /// The new layouts of permanent instance shapes. They stay after the run.
    pub layouts: Vec<ShapeInfo>,
    /// The temporary shapes, which follow the permanent ones.
    pub shapes: Vec<ShapeInfo>,
    /// The addresses of its code, whose tables a [`Loader`](crate::Loader) adds.
    pub code_range: Range<usize>,
    /// Each permanent class shape whose instances get a temporary shape, and that shape.
    pub instance_shapes: Vec<(Shape, Shape)>,
    /// The offset of each static closure whose function the overlay compiles, and its code for this run.
    pub static_closures: Vec<(u32, usize)>,
    /// The changes to live objects before the run.
    pub entry_patches: Vec<ObjectPatch>,
    /// The changes to live objects after the run.
    pub exit_patches: Vec<ObjectPatch>,
    /// The offsets of the property caches, which may refer to temporary shapes or outdated layouts.
    pub property_caches: Vec<u32>,
}

/// A change to each live object of one shape.
#[derive(Clone, Copy)]
pub struct ObjectPatch {
    pub shape: Shape,
    /// It has the same layout as `shape`.
    pub new_shape: Shape,
    /// For a closure, its new code address.
    pub code: Option<usize>,
}

/// What [`Runtime::unload_overlay`](crate::Runtime::unload_overlay) needs to undo an overlay.
pub struct LoadedOverlay {
    /// Its `instance_shapes` and `static_closures` hold the permanent values.
    overlay: Overlay,
    temporary_shape_count: usize,
    debug_table_length: usize,
}

impl RuntimeState {
    /// # Safety
    /// See [`Runtime::load_overlay`](crate::Runtime::load_overlay).
    pub unsafe fn load_overlay(&mut self, mut overlay: Overlay) -> Option<LoadedOverlay> {
        // SAFETY: The caller guarantees the overlay.
        unsafe {
            self.migrate_instances(std::mem::take(&mut overlay.layouts), no_roots()).then_some(())?;
            self.patch_objects(&overlay.entry_patches);
            self.swap_overrides(&mut overlay);
        }
        let (temporary_shape_count, debug_table_length) = (overlay.shapes.len(), self.debug_shapes.length());
        for info in overlay.shapes.drain(..) {
            self.debug_shapes.add_shape(&info, &self.strings);
            self.shapes.add_shape(info);
        }
        Some(LoadedOverlay { overlay, temporary_shape_count, debug_table_length })
    }

    pub fn unload_overlay(&mut self, loaded: LoadedOverlay) {
        let LoadedOverlay { mut overlay, temporary_shape_count, debug_table_length } = loaded;
        // SAFETY: The caller of `load_overlay` guaranteed the overlay.
        unsafe {
            self.patch_objects(&overlay.exit_patches);
            self.swap_overrides(&mut overlay);
        }
        // The collector scans the dead objects of the remembered set, which may have or reach a temporary shape.
        if temporary_shape_count > 0
            && self.heap.has_remembered_objects()
            && !self.try_empty_nursery(no_roots())
        {
            let mut live = self.for_each_live_object(no_roots(), |_| {});
            self.heap.list_pinned_objects().for_each(|object| _ = live.insert(object));
            // SAFETY: Only dead objects are removed.
            unsafe { self.heap.retain_remembered_objects(|object| !live.insert(object)) };
        }
        self.shapes.remove_last_shapes(temporary_shape_count);
        self.debug_shapes.truncate(debug_table_length);
        for function in self.code.remove_functions(overlay.code_range) {
            self.stack.unregister_function(&function);
        }
    }

    /// Exchanges the instance shapes and static closures' code with those in `overlay`, and clears its property caches.
    ///
    /// # Safety
    /// `overlay` must be valid for this runtime.
    unsafe fn swap_overrides(&mut self, overlay: &mut Overlay) {
        for (class, instance) in &mut overlay.instance_shapes {
            *instance = self.shapes.replace_instance_shape(*class, *instance);
        }
        for (offset, code) in &mut overlay.static_closures {
            let address = self.context.address_of_static(*offset + closure::CODE) as *mut usize;
            // SAFETY: There is a static closure at `offset`.
            *code = unsafe { address.replace(*code) };
        }
        for &offset in &overlay.property_caches {
            let address = self.context.address_of_static(offset) as *mut u8;
            // SAFETY: There is a property cache at `offset`, and a zero entry is empty.
            unsafe { address.write_bytes(0, property_cache::SIZE as usize) };
        }
    }

    /// # Safety
    /// Each patch must keep the layout of its objects, and its code must implement their function.
    unsafe fn patch_objects(&mut self, patches: &[ObjectPatch]) {
        if patches.is_empty() {
            return;
        }
        let patches: NameMap<ObjectPatch> =
            patches.iter().map(|&patch| (patch.shape.index(), patch)).collect();
        self.for_each_live_object(no_roots(), |object| {
            if !object.has_kind(ObjectKind::String)
                && let Some(patch) = patches.get(&object.shape().index())
            {
                // SAFETY: The caller guarantees the patch. Only the patch of a closure has code.
                unsafe {
                    object.write_header(patch.new_shape.header(object.header_extra()));
                    patch.code.into_iter().for_each(|code| object.write_word(closure::CODE, code as u64));
                }
            }
        });
    }
}
