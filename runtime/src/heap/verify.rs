//! The heap verifier, which runs before each collection in stress mode. A failure is a bug in Brolga or in a native.
//!
//! - Every reachable reference is to an allocated object with a valid shape.
//! - An old object that references a young one is in the remembered set, and the card of that reference is marked.
//! - An object's barrier flag agrees with its generation and with the remembered set.

use std::collections::HashSet;
use std::ops::Range;

use brolga_abi::layout::array::CARD_ELEMENTS;
use brolga_abi::layout::{ObjectKind, WORD};

use super::roots::Roots;
use crate::objects::ArrayObject;
use crate::shapes::Shapes;
use crate::value::{CLEAN, HAS_DIRTY_CARDS, Object, Slot};

/// `young` and `old` are the occupied ranges of the two spaces.
pub fn verify_heap(
    shapes: &Shapes,
    roots: &mut Roots,
    remembered_set: &[Object],
    young: Range<usize>,
    old: Range<usize>,
) {
    let remembered: HashSet<Object> = remembered_set.iter().copied().collect();
    assert_eq!(remembered.len(), remembered_set.len(), "the remembered set has a duplicate entry");
    // One flag for each word of the two spaces.
    let mut visited = vec![false; (young.len() + old.len()) / WORD as usize];

    let mut worklist: Vec<(Object, Option<Object>)> = Vec::new();
    roots.for_each_slot(|slot| worklist.extend(slot.target_object().map(|object| (object, None))));
    while let Some((object, parent)) = worklist.pop() {
        let check = |condition: bool, description: &str| {
            let parent = parent.map(Object::shape);
            assert!(condition, "the heap is corrupt: {object:x?}, referenced by {parent:x?}, {description}");
        };
        let address = object.address();
        check(address.is_multiple_of(WORD as usize), "is not aligned");
        check(shapes.is_valid(object.shape()), "has no valid header");
        let is_young = young.contains(&address);
        if !is_young && !old.contains(&address) {
            check(
                object.has_kind(ObjectKind::String) || object.has_kind(ObjectKind::Closure),
                "is neither in the heap nor a static",
            );
            continue;
        }
        let (space, skipped) = if is_young { (&young, 0) } else { (&old, young.len()) };
        if std::mem::replace(&mut visited[(skipped + address - space.start) / WORD as usize], true) {
            continue;
        }
        let layout = shapes.get_layout(object);
        check(address + layout.size() <= space.end, "runs past the end of its space");

        let flag = (layout.old_header_bits() != 0).then(|| object.barrier_flag());
        match flag {
            Some(flag) if is_young => check(flag == 0, "is young but has its barrier flag set"),
            Some(flag) => {
                check((flag != CLEAN) == remembered.contains(&object), "has the wrong barrier flag")
            }
            None => {}
        }
        let mut index = 0;
        layout.for_each_slot(|slot: Slot| {
            let is_scanned = match flag {
                Some(HAS_DIRTY_CARDS) => ArrayObject::from_object(object).is_some_and(|array| {
                    // SAFETY: The slice is only read, and nothing else borrows the cards.
                    unsafe { array.cards_mut()[index / CARD_ELEMENTS as usize] != 0 }
                }),
                _ => is_young || flag == Some(0),
            };
            check(is_scanned || !young.contains(&slot.target()), "was modified without the write barrier");
            worklist.extend(slot.target_object().map(|target| (target, Some(object))));
            index += 1;
        });
    }
}
