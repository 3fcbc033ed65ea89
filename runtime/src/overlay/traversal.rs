//! Traversal of the live objects, without collecting.

use crate::heap::{LocalRoots, Roots};
use crate::shapes::NameMap;
use crate::state::RuntimeState;
use crate::value::{Object, Slot, Value};

const WORD_SHIFT: u32 = 3;
const PAGE_SHIFT: u32 = 16;
const PAGE_BITMAP_LENGTH: usize = (1 << (PAGE_SHIFT - WORD_SHIFT)) / u64::BITS as usize;

/// A sparse bitmap of addresses. Its cost depends on the number of members, not on the size of the heap.
#[derive(Default)]
pub struct ObjectSet {
    bitmaps: Vec<[u64; PAGE_BITMAP_LENGTH]>,
    bitmap_indices: NameMap<usize>,
    /// The page of the last access, and the index of its bitmap.
    last_page: Option<(u32, usize)>,
}

impl ObjectSet {
    /// Returns true if `object` was not a member.
    #[inline]
    pub fn insert(&mut self, object: Object) -> bool {
        // User addresses have 47 bits.
        let page = (object.address() >> PAGE_SHIFT) as u32;
        let index = match self.last_page {
            Some((last, index)) if last == page => index,
            _ => *self.bitmap_indices.entry(page).or_insert_with(|| {
                self.bitmaps.push([0; PAGE_BITMAP_LENGTH]);
                self.bitmaps.len() - 1
            }),
        };
        self.last_page = Some((page, index));
        let bit_index = object.address() >> WORD_SHIFT;
        let word = &mut self.bitmaps[index][bit_index / u64::BITS as usize % PAGE_BITMAP_LENGTH];
        let mask = 1 << (bit_index % u64::BITS as usize);
        let is_new = *word & mask == 0;
        *word |= mask;
        is_new
    }
}

/// Replaces the header of `original` with the address of `copy`, above a kind of zero.
///
/// # Safety
/// Both must be old, and [`RuntimeState::for_each_live_object`] must run before the heap is used.
pub(super) unsafe fn forward_object(original: Object, copy: Object) {
    // SAFETY: The caller guarantees that the next traversal removes every reference to `original`.
    unsafe { original.write_header((copy.address() as u64) << u8::BITS) };
}

impl RuntimeState {
    /// Calls `visit` once for each live object, and redirects the references to forwarded objects. `roots` are additional
    /// roots.
    pub(super) fn for_each_live_object(
        &mut self,
        roots: &mut [Value],
        mut visit: impl FnMut(Object),
    ) -> ObjectSet {
        let (mut visited, mut worklist) = (ObjectSet::default(), Vec::new());
        let mut visit_slot = |slot: Slot, worklist: &mut Vec<Object>| {
            let Some(mut object) = slot.target_object() else { return };
            if object.header() as u8 == 0 {
                // SAFETY: `forward_object` stored the address of an old object that replaces this one.
                unsafe {
                    object = Object::from_address((object.header() >> u8::BITS) as usize);
                    slot.set_target(object.address());
                }
            }
            if visited.insert(object) {
                worklist.push(object);
                visit(object);
            }
        };
        let (handles, locals) = (LocalRoots::new(&mut self.handles.values), LocalRoots::new(roots));
        Roots { stack: &self.stack, code: &self.code, globals: &self.globals, handles, locals }
            .for_each_slot(|slot| visit_slot(slot, &mut worklist));
        let mut visit_object = |object: Object, worklist: &mut Vec<Object>| {
            self.shapes.get_layout(object).for_each_slot(|slot| visit_slot(slot, worklist));
        };
        self.heap.list_pinned_objects().for_each(|object| visit_object(object, &mut worklist));
        while let Some(object) = worklist.pop() {
            visit_object(object, &mut worklist);
        }
        visited
    }

    /// Empties the nursery and the remembered set. Returns false if there was no memory for the survivors.
    pub(super) fn try_empty_nursery(&mut self, roots: &mut [Value]) -> bool {
        // A full heap is not an error here: the next allocation reports it.
        _ = self.try_collect(0, 0, LocalRoots::new(roots));
        self.heap.is_nursery_empty()
    }
}
