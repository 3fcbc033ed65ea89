//! The minor collection: Cheney's breadth-first copy of the nursery's live objects into the old space.
//!
//! A copied object's header is replaced by its forwarding address, shifted so that the kind byte is zero.

use std::ops::Range;

use brolga_abi::layout::WORD;
use brolga_abi::layout::array::CARD_ELEMENTS;

use super::roots::Roots;
use crate::objects::ArrayObject;
use crate::shapes::Shapes;
use crate::value::{CLEAN, HAS_DIRTY_CARDS, Object, Slot};

/// Objects are copied in blocks of this size, so a copy may read and write this far past an object's end.
pub const COPY_BLOCK_SIZE: usize = 32;
const FORWARDING_SHIFT: u32 = 8;

type CopyBlock = [u8; COPY_BLOCK_SIZE];

pub struct ScavengeResult {
    /// The end address of the promoted objects.
    pub end: usize,
    /// The number of bytes scanned in remembered objects.
    pub scanned: usize,
}

struct Scavenger<'a> {
    shapes: &'a Shapes,
    young_start: usize,
    young_size: usize,
    top: usize,
}

/// Copies the live objects in `young` to `start`, and updates every reference to them.
///
/// # Safety
/// `young` must be the occupied part of the nursery, and `remembered` must have every live old object that references
/// it. `start` must have `young.len() +` [`COPY_BLOCK_SIZE`] free bytes.
pub unsafe fn promote_survivors(
    shapes: &Shapes,
    roots: &mut Roots,
    remembered: &[Object],
    young: Range<usize>,
    start: usize,
) -> ScavengeResult {
    let mut scavenger = Scavenger { shapes, young_start: young.start, young_size: young.len(), top: start };
    roots.for_each_slot(|slot| scavenger.forward_slot(slot));
    let scanned = remembered.iter().map(|&object| scavenger.scan_remembered(object)).sum();
    ScavengeResult { end: scavenger.scan_promoted(start), scanned }
}

impl Scavenger<'_> {
    #[inline(always)]
    fn forward_slot(&mut self, slot: Slot) {
        let target = slot.target();
        if target.wrapping_sub(self.young_start) >= self.young_size {
            return;
        }
        // SAFETY: Every reference into the nursery is the address of an object.
        let object = unsafe { Object::from_address(target) };
        let header = object.header();
        if header as u8 == 0 {
            // SAFETY: A header whose kind is zero holds the forwarding address.
            return unsafe { slot.set_target((header >> FORWARDING_SHIFT) as usize) };
        }
        let layout = self.shapes.get_layout(object);
        let (size, copy) = (layout.size(), self.top);
        let mut offset = 0;
        loop {
            // SAFETY: Both spaces have `COPY_BLOCK_SIZE` bytes of slack, and the memory above `top` is free.
            unsafe { *((copy + offset) as *mut CopyBlock) = *((target + offset) as *const CopyBlock) };
            offset += COPY_BLOCK_SIZE;
            if offset >= size {
                break;
            }
        }
        // SAFETY: `copy` now holds the object, so the original's header is free for the forwarding address.
        unsafe {
            Object::from_address(copy).write_header(header | layout.old_header_bits());
            object.write_header((copy as u64) << FORWARDING_SHIFT);
            slot.set_target(copy);
        }
        self.top += size;
    }

    /// Scans the promoted objects from `next` on, which are also the worklist. Returns their end address.
    #[inline(never)]
    fn scan_promoted(self, mut next: usize) -> usize {
        // A local copy lets the compiler keep the fields in registers.
        let mut scavenger = Scavenger { ..self };
        while next < scavenger.top {
            // SAFETY: The promoted objects are contiguous, so `next` is the start of one.
            let object = unsafe { Object::from_address(next) };
            let layout = scavenger.shapes.get_layout(object);
            next += layout.size();
            layout.for_each_slot(
                #[inline(always)]
                |slot| scavenger.forward_slot(slot),
            );
        }
        next
    }

    fn scan_remembered(&mut self, object: Object) -> usize {
        let has_cards = object.barrier_flag() == HAS_DIRTY_CARDS;
        // SAFETY: A remembered object is old and mutable, and this collection empties the remembered set.
        unsafe { object.set_barrier_flag(CLEAN) };
        if !has_cards {
            let layout = self.shapes.get_layout(object);
            layout.for_each_slot(|slot| self.forward_slot(slot));
            return layout.size();
        }
        // SAFETY: Only arrays have the flag `HAS_DIRTY_CARDS`.
        let array = unsafe { ArrayObject::new_unchecked(object) };
        // SAFETY: Nothing else borrows the cards, and the elements of each cleared card are forwarded.
        let cards = unsafe { array.cards_mut() };
        let mut scanned = cards.len();
        for (index, card) in (0..).zip(cards).filter(|(_, card)| **card != 0) {
            *card = 0;
            let first = index * CARD_ELEMENTS;
            array.element_slots(first..first + CARD_ELEMENTS).for_each(|slot| self.forward_slot(slot));
            scanned += (CARD_ELEMENTS * WORD) as usize;
        }
        scanned
    }
}
