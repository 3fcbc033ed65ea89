//! Fixed-capacity arrays of boxed values.

use std::ops::Range;
use std::slice;

use brolga_abi::layout::{BOX_TAG, ObjectKind, WORD, array};

use crate::value::{Object, Root, Slot, Value};

#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(transparent)]
pub struct ArrayObject(Object);

// SAFETY: `ArrayObject` is a transparent untagged reference.
unsafe impl Root for ArrayObject {
    const TAG: u64 = 0;
}

impl ArrayObject {
    /// # Safety
    /// `object` must be an array whose capacity is initialised.
    pub unsafe fn new_unchecked(object: Object) -> ArrayObject {
        ArrayObject(object)
    }

    pub fn from_object(object: Object) -> Option<ArrayObject> {
        object.has_kind(ObjectKind::Array).then_some(ArrayObject(object))
    }

    pub fn from_value(value: Value) -> Option<ArrayObject> {
        value.as_object().and_then(ArrayObject::from_object)
    }

    pub fn as_object(self) -> Object {
        self.0
    }

    pub fn capacity(self) -> u32 {
        // SAFETY: Every array has this field.
        unsafe { self.0.read_word(array::CAPACITY) as u32 }
    }

    /// Returns `None` if `index` is not less than the capacity.
    pub fn get_element(self, index: usize) -> Option<Value> {
        // SAFETY: The slice is not used after this read.
        unsafe { self.elements() }.get(index).copied()
    }

    /// Stores `bits` as [`Value::from_untraced_bits`] does, which needs no write barrier.
    pub fn set_untraced_element(self, index: usize, bits: u64) {
        // SAFETY: The slice is not used after this store, which writes no reference.
        unsafe { self.elements_mut()[index] = Value::from_untraced_bits(bits) }
    }

    /// # Safety
    /// The slice must not be used after a collection or a store into the array.
    pub unsafe fn elements<'a>(self) -> &'a [Value] {
        // SAFETY: An array has `capacity` elements.
        unsafe { slice::from_raw_parts(self.element_address(0) as *const Value, self.capacity() as usize) }
    }

    /// # Safety
    /// The slice must not be used after a collection or another access to the elements. The caller must run the
    /// write barrier for each young reference that it stores.
    pub unsafe fn elements_mut<'a>(self) -> &'a mut [Value] {
        // SAFETY: An array has `capacity` elements, and the caller guarantees exclusive access.
        unsafe { slice::from_raw_parts_mut(self.element_address(0) as *mut Value, self.capacity() as usize) }
    }

    /// The card table, which is empty in a small array.
    ///
    /// # Safety
    /// The slice must not be used after a collection or another call of this function. A card may be cleared only
    /// if its elements will reference no young object.
    pub unsafe fn cards_mut<'a>(self) -> &'a mut [u8] {
        let start = self.element_address(self.capacity()) as *mut u8;
        // SAFETY: The cards follow the elements, and the caller guarantees exclusive access.
        unsafe { slice::from_raw_parts_mut(start, array::card_count(self.capacity()) as usize) }
    }

    /// The slots of the elements at `indices`, clamped to the capacity.
    #[inline(always)]
    pub fn element_slots(self, indices: Range<u32>) -> impl Iterator<Item = Slot> {
        // SAFETY: Each index is in bounds, and every element is a boxed value.
        (indices.start..indices.end.min(self.capacity()))
            .map(move |index| unsafe { Slot::new(self.element_address(index), BOX_TAG) })
    }

    pub(super) fn element_address(self, index: u32) -> usize {
        self.0.address() + array::ELEMENTS as usize + index as usize * WORD as usize
    }
}
