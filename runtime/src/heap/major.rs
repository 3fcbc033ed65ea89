//! The major collection: a sliding mark-compact of the old space, which preserves the order of objects.
//!
//! An object's *rank* is the number of live bytes before it. A table has the rank of each block of the mark bitmap, and
//! a population count adds the rest. So no object needs a forwarding word, and one pass both moves objects and updates
//! their references. Pinned objects are unmarked before that pass, and the other objects fill the gaps between them.

use std::ops::Range;
use std::ptr;

use super::mark_bitmap::{BLOCK_WORDS, MarkBitmap, WORD};
use super::old_space::OldSpace;
use super::roots::Roots;
use crate::shapes::Shapes;
use crate::value::{Object, Slot};

/// In stress mode, objects move upwards at least this far before they return to the start of the space.
const STRESS_MIN_DISTANCE: usize = 128 << 10;

/// When a major collection moves objects.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum CompactionPolicy {
    /// Moves nothing unless more than this many bytes are dead or an object is pinned.
    MaxFragmentation(usize),
    /// Moves every object that is not pinned.
    Stress,
}

pub struct CompactionResult {
    /// The ranges that hold objects, sorted by address.
    pub occupied: Vec<Range<usize>>,
    /// The end address of the unpinned objects.
    pub top: usize,
    pub moved: usize,
}

/// Returns `None`, and changes nothing, if the side tables cannot be allocated.
///
/// # Safety
/// The nursery must be empty. `pinned` must be objects in the old space, sorted by address.
pub unsafe fn compact_old_space(
    shapes: &Shapes,
    roots: &mut Roots,
    pinned: &[Object],
    old: &mut OldSpace,
    policy: CompactionPolicy,
) -> Option<CompactionResult> {
    let mut marks = MarkBitmap::new(old.extent())?;
    // Recording each root's original target makes the update idempotent, as a slot may be visited twice.
    let mut root_slots = Vec::new();
    roots.for_each_slot(|slot| {
        if marks.contains_address(slot.target()) {
            root_slots.push((slot, slot.target()));
        }
    });
    let targets =
        root_slots.iter().map(|&(_, target)| target).chain(pinned.iter().map(|object| object.address()));
    // SAFETY: Each root and pin that is within the old space is the address of an object.
    let live = unsafe { marks.mark_reachable(shapes, targets.collect()) }?;
    if let CompactionPolicy::MaxFragmentation(max_dead_bytes) = policy
        && pinned.is_empty()
        && marks.size - live <= max_dead_bytes
    {
        return Some(CompactionResult { occupied: vec![old.extent()], top: old.extent().end, moved: 0 });
    }
    let pins: Vec<_> = pinned.iter().map(|&object| get_object_range(shapes, object)).collect();
    pins.iter().for_each(|pin| marks.toggle_range(pin.clone()));

    let start = if policy == CompactionPolicy::Stress {
        choose_stress_destination(&marks, old, live)
    } else {
        old.reserved_range().start
    };
    let plan = CompactionPlan::new(shapes, marks, start, &pins)?;
    for (slot, target) in root_slots {
        // SAFETY: `slide_objects` moves the target to its forwarding address.
        unsafe { slot.set_target(plan.compute_forwarding_address(target)) };
    }
    for &object in pinned {
        shapes.get_layout(object).for_each_slot(|slot| plan.update_slot(slot));
    }
    let moved = plan.slide_objects(shapes);

    let top = plan.segments.last().map_or(start, |last| last.destination.end);
    let mut occupied = pins;
    occupied.extend(
        plan.segments
            .into_iter()
            .map(|segment| segment.destination)
            .filter(|destination| !destination.is_empty()),
    );
    occupied.sort_by_key(|range| range.start);
    Some(CompactionResult { occupied, top, moved })
}

fn get_object_range(shapes: &Shapes, object: Object) -> Range<usize> {
    object.address()..object.address() + shapes.get_layout(object).size()
}

/// Returns the start of an unoccupied range, so that every object moves.
fn choose_stress_destination(marks: &MarkBitmap, old: &mut OldSpace, live: usize) -> usize {
    let (space, above) = (old.reserved_range(), old.extent().end);
    let lowest = marks.find_next_marked(marks.start).unwrap_or(above);
    let fits_below = lowest - space.start >= live.max(STRESS_MIN_DISTANCE);
    if fits_below || !old.commit_up_to(above + live) { space.start } else { above }
}

/// A run of objects that are contiguous after compaction. Without pinned objects there is only one.
struct Segment {
    first_rank: usize,
    destination: Range<usize>,
}

/// The forwarding address of every live object.
struct CompactionPlan {
    marks: MarkBitmap,
    block_ranks: Vec<usize>,
    segments: Vec<Segment>,
    /// The end of the dense prefix, in which no object moves. Long-lived objects accumulate there, and references to
    /// them need no rank computation.
    dense_prefix_end: usize,
}

impl CompactionPlan {
    fn new(
        shapes: &Shapes,
        marks: MarkBitmap,
        start: usize,
        pins: &[Range<usize>],
    ) -> Option<CompactionPlan> {
        let mut total = 0;
        let assign_rank = |bits: &u64| {
            let rank = total;
            total += bits.count_ones() as usize * WORD;
            rank
        };
        let mut block_ranks = Vec::new();
        block_ranks.try_reserve_exact(marks.blocks.len()).ok()?;
        block_ranks.extend(marks.blocks.iter().map(assign_rank));
        let dense_block_count =
            marks.blocks.iter().take_while(|&&bits| bits == u64::MAX && start == marks.start).count();
        let dense_prefix_end = marks.start + dense_block_count * BLOCK_WORDS * WORD;
        let segments = CompactionPlan::lay_out_segments(pins, shapes, &marks, start, total);
        Some(CompactionPlan { marks, block_ranks, segments, dense_prefix_end })
    }

    fn lay_out_segments(
        pins: &[Range<usize>],
        shapes: &Shapes,
        marks: &MarkBitmap,
        start: usize,
        total: usize,
    ) -> Vec<Segment> {
        let mut segments = Vec::new();
        let mut current = Segment { first_rank: 0, destination: start..start };
        let mut next = marks.find_next_marked(marks.start);
        // SAFETY: The first marked word at or after an object boundary is the start of a live object.
        let get_marked_range = |address| get_object_range(shapes, unsafe { Object::from_address(address) });
        for pin in pins.iter().filter(|pin| pin.start >= start) {
            while let Some(object) = next.map(get_marked_range)
                && current.destination.end + object.len() <= pin.start
            {
                current.destination.end += object.len();
                next = marks.find_next_marked(object.end);
            }
            if next.is_none() {
                break;
            }
            let first_rank = current.first_rank + current.destination.len();
            segments
                .push(std::mem::replace(&mut current, Segment { first_rank, destination: pin.end..pin.end }));
        }
        current.destination.end = current.destination.start + total - current.first_rank;
        segments.push(current);
        segments
    }

    #[inline(always)]
    fn compute_forwarding_address(&self, address: usize) -> usize {
        if address < self.dense_prefix_end || !self.marks.is_marked(address) {
            return address;
        }
        let (block, bit) = self.marks.get_bit_position(address);
        let preceding_bits = self.marks.blocks[block] & !(u64::MAX << bit);
        let rank = self.block_ranks[block] + preceding_bits.count_ones() as usize * WORD;
        let segment = match &self.segments[..] {
            [only] => only,
            all => &all[all.partition_point(|segment| segment.first_rank <= rank) - 1],
        };
        segment.destination.start + rank - segment.first_rank
    }

    #[inline(always)]
    fn update_slot(&self, slot: Slot) {
        if (self.dense_prefix_end..self.marks.start + self.marks.size).contains(&slot.target()) {
            // SAFETY: `slide_objects` moves the target to its forwarding address.
            unsafe { slot.set_target(self.compute_forwarding_address(slot.target())) };
        }
    }

    /// Updates references, and moves each run of adjacent objects with one copy. Returns the number of bytes moved.
    fn slide_objects(&self, shapes: &Shapes) -> usize {
        let mut moved = 0;
        let mut next = self.marks.find_next_marked(self.marks.start);
        for segment in &self.segments {
            let mut to = segment.destination.start;
            while let Some(from) = next.filter(|_| to < segment.destination.end) {
                let available = segment.destination.end - to;
                let mut size = 0;
                while next == Some(from + size) && size < available {
                    // SAFETY: The first marked word at or after an object boundary is the start of a live object.
                    let object = unsafe { Object::from_address(from + size) };
                    let layout = shapes.get_layout(object);
                    layout.for_each_slot(|slot| self.update_slot(slot));
                    size += layout.size();
                    next = self.marks.find_next_marked(from + size);
                }
                if from != to {
                    // SAFETY: The destination overlaps only free memory, this run, and objects that have already moved.
                    unsafe { ptr::copy(from as *const u8, to as *mut u8, size) };
                    moved += size;
                }
                to += size;
            }
        }
        moved
    }
}
