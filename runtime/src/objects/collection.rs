//! Lists and dictionaries.

use brolga_abi::layout::ObjectKind;
use brolga_abi::layout::collection::{ITEMS, KEYS, LENGTH, REMOVED_COUNT};

use super::array::ArrayObject;
use super::key_table::KeyTable;
use crate::value::{Object, Value};

#[derive(Clone, Copy)]
pub struct Collection(Object);

impl Collection {
    pub fn from_value(value: Value) -> Option<Collection> {
        let is_collection =
            |object: &Object| object.has_kind(ObjectKind::List) || object.has_kind(ObjectKind::Dict);
        value.as_object().filter(is_collection).map(Collection)
    }

    pub fn as_object(self) -> Object {
        self.0
    }

    /// In a dictionary, this includes the removed entries.
    pub fn length(self) -> usize {
        // SAFETY: Lists and dictionaries both have this field.
        unsafe { self.0.read_word(LENGTH) as u32 as usize }
    }

    /// The array of list elements or dictionary values.
    pub fn items(self) -> ArrayObject {
        // SAFETY: In lists and dictionaries, this field references an array.
        unsafe { ArrayObject::new_unchecked(self.0.read_reference(ITEMS)) }
    }

    /// # Safety
    /// `items` must have the shape of the array that it replaces, and at least `length` elements. A dictionary must have
    /// `length` keys. The caller must run the write barrier for a new array.
    pub unsafe fn set_items(self, items: ArrayObject, length: usize) {
        // SAFETY: Lists and dictionaries both have these fields.
        unsafe {
            self.0.write_reference(ITEMS, items.as_object());
            self.0.write_word(LENGTH, length as u64);
        }
    }

    /// Returns the number of elements, or of entries that are not removed.
    pub fn count_items(self) -> usize {
        Dictionary::from_value(self.0.into()).map_or(self.length(), Dictionary::entry_count)
    }

    /// Returns the list element or dictionary value at `index`, or `None` past the end.
    pub fn get_element(self, index: usize) -> Option<Value> {
        if index < self.length() { self.items().get_element(index) } else { None }
    }
}

#[derive(Clone, Copy)]
pub struct Dictionary(Object);

impl Dictionary {
    pub fn from_value(value: Value) -> Option<Dictionary> {
        value.as_object_of_kind(ObjectKind::Dict).map(Dictionary)
    }

    pub fn as_object(self) -> Object {
        self.0
    }

    pub fn as_collection(self) -> Collection {
        Collection(self.0)
    }

    /// It may have more keys than the dictionary has entries.
    pub fn key_table(self) -> KeyTable {
        // SAFETY: In a dictionary, this field references an array.
        KeyTable(unsafe { ArrayObject::new_unchecked(self.0.read_reference(KEYS)) })
    }

    pub fn removed_count(self) -> usize {
        // SAFETY: Every dictionary has this field.
        unsafe { self.0.read_word(REMOVED_COUNT) as u32 as usize }
    }

    pub fn entry_count(self) -> usize {
        self.as_collection().length() - self.removed_count()
    }

    /// Returns the key and the value of each entry that is not removed, in order of insertion.
    pub fn entries(self) -> impl Iterator<Item = (Value, Value)> {
        let (keys, items) = (self.key_table().0, self.as_collection().items());
        (0..self.as_collection().length()).filter_map(move |index| {
            keys.get_element(index).filter(|&key| key != Value::ABSENT).zip(items.get_element(index))
        })
    }

    /// # Safety
    /// The arguments must agree with each other, and each array must have the shape of the one that it replaces. The
    /// caller must run the write barrier for a new array.
    pub unsafe fn set_storage(
        self,
        table: KeyTable,
        items: ArrayObject,
        length: usize,
        removed_count: usize,
    ) {
        // SAFETY: Every dictionary has these fields.
        unsafe {
            self.0.write_reference(KEYS, table.0.as_object());
            self.as_collection().set_items(items, length);
            self.0.write_word(REMOVED_COUNT, removed_count as u64);
        }
    }
}
