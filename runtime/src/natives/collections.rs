//! The functions of the C API that create, read and modify lists and dictionaries.
//!
//! An allocation may move any object, so each function resolves its handles again after one.

use brolga_abi::layout::{ObjectKind, collection};

use super::api::Type;
use super::vm::Vm;
use crate::errors::Fallible;
use crate::handles::Handle;
use crate::objects::{Collection, Dictionary, KeyTable, StringObject};
use crate::shapes::{DICTIONARY_SIZE, LIST_SIZE};
use crate::value::Value;

/// The minimum capacity of an item array that has grown.
const MIN_GROWN_CAPACITY: u32 = 4;

impl Vm<'_> {
    pub(super) fn allocate_list(&mut self, elements: &mut [Value]) -> Fallible<Handle> {
        let count = elements.len().try_into().unwrap_or(u32::MAX);
        let [shape, items] =
            [ObjectKind::List, ObjectKind::Array].map(|it| self.state.shapes.get_foreign_shape(it));
        let mut roots = [self.state.allocate_array(items, count, elements)?];
        self.state.heap.store_elements(roots[0], 0, elements);
        // SAFETY: A list has `LIST_SIZE` bytes and these two fields. It is young, so it needs no write barrier.
        unsafe {
            let list = self.state.allocate_young(shape.header(0), LIST_SIZE, &mut roots)?;
            list.write_word(collection::LENGTH, count.into());
            list.write_reference(collection::ITEMS, roots[0].as_object());
            Ok(self.create_handle(list))
        }
    }

    pub(super) fn count_items(&mut self, collection: Handle) -> Fallible<usize> {
        let value = self.resolve_handle(collection)?;
        let count = Collection::from_value(value).map(Collection::count_items);
        count.ok_or_else(|| self.raise_type_error(&[Type::List, Type::Dict], Type::from_value(value)))
    }

    pub(super) fn get_element(&mut self, list: Handle, index: usize) -> Fallible<Handle> {
        let list = self.resolve_list(list)?;
        let Some(element) = list.get_element(index) else {
            return Err(self.report_misuse(&format!("asked for item {index} of a list of {}", list.length())));
        };
        Ok(self.create_handle(element))
    }

    pub(super) fn set_element(&mut self, list: Handle, index: usize, value: Handle) -> Fallible<()> {
        let (list, value) = (self.resolve_list(list)?, self.resolve_handle(value)?);
        if index >= list.length() {
            return Err(self.report_misuse(&format!("set item {index} of a list of {}", list.length())));
        }
        self.state.heap.store_elements(list.items(), index as u32, &[value]);
        Ok(())
    }

    pub(super) fn insert_element(&mut self, list: Handle, index: usize, value: Handle) -> Fallible<()> {
        let length = self.resolve_list(list)?.length();
        if index > length {
            return Err(self.report_misuse(&format!("inserted item {index} in a list of {length}")));
        }
        self.reserve_item(list)?;
        let (list, value) = (self.resolve_list(list)?, self.resolve_handle(value)?);
        let (items, index) = (list.items(), index as u32);
        self.state.heap.move_elements(items, index..length as u32, index + 1);
        self.state.heap.store_elements(items, index, &[value]);
        // SAFETY: This is the list's own array, which has space for the new element.
        unsafe { list.set_items(items, length + 1) };
        Ok(())
    }

    pub(super) fn remove_element(&mut self, list: Handle, index: usize) -> Fallible<Handle> {
        let (element, list) = (self.get_element(list, index)?, self.resolve_list(list)?);
        let (items, length) = (list.items(), list.length());
        self.state.heap.move_elements(items, index as u32 + 1..length as u32, index as u32);
        items.set_untraced_element(length - 1, 0);
        // SAFETY: This is the list's own array.
        unsafe { list.set_items(items, length - 1) };
        Ok(element)
    }

    pub(super) fn create_dictionary(&mut self) -> Fallible<Handle> {
        let [shape, items] =
            [ObjectKind::Dict, ObjectKind::Array].map(|it| self.state.shapes.get_foreign_shape(it));
        // An array of capacity 0 is never written, so it can be both the items and the key table.
        let mut roots = [self.state.create_array(items, 0)?];
        // SAFETY: A dictionary has `DICTIONARY_SIZE` bytes, and `set_storage` initialises every field. It is young, so it
        // needs no write barrier.
        unsafe {
            let object = self.state.allocate_young(shape.header(0), DICTIONARY_SIZE, &mut roots)?;
            let dictionary = Dictionary::from_value(object.into()).expect("the shape is a dictionary's");
            dictionary.set_storage(KeyTable(roots[0]), roots[0], 0, 0);
            Ok(self.create_handle(object))
        }
    }

    pub(super) fn has_entry(&mut self, dictionary: Handle, key: Handle) -> Fallible<bool> {
        Ok(self.find_entry(dictionary, key)?.is_some())
    }

    pub(super) fn get_entry(&mut self, dictionary: Handle, key: Handle) -> Fallible<Handle> {
        let value =
            self.find_entry(dictionary, key)?.and_then(|(found, index)| found.get_element(index as usize));
        Ok(self.create_handle(value.unwrap_or(Value::NIL)))
    }

    pub(super) fn set_entry(&mut self, dictionary: Handle, key: Handle, value: Handle) -> Fallible<()> {
        self.resolve_handle(value)?;
        let (collection, index) = match self.find_entry(dictionary, key)? {
            Some(found) => found,
            None => self.add_entry(dictionary, key)?,
        };
        let value = self.resolve_handle(value)?;
        self.state.heap.store_elements(collection.items(), index, &[value]);
        Ok(())
    }

    pub(super) fn remove_entry(&mut self, dictionary: Handle, key: Handle) -> Fallible<Handle> {
        let Some((collection, index)) = self.find_entry(dictionary, key)? else {
            return Ok(self.create_handle(Value::NIL));
        };
        let value = self.create_handle(collection.get_element(index as usize).expect("the entry exists"));
        self.state.remove_entry(collection.as_object(), index)?;
        Ok(value)
    }

    pub(super) fn list_keys(&mut self, dictionary: Handle) -> Fallible<Handle> {
        let mut keys: Vec<Value> =
            self.resolve_dictionary(dictionary)?.entries().map(|(key, _)| key).collect();
        let list = self.allocate_list(&mut keys)?;
        if self.state.dialect.has_string_keys() {
            // Only the numbers in `keys` are still valid.
            for (index, &key) in (0..).zip(&keys).filter(|(_, key)| key.as_number().is_some()) {
                let string = self.state.convert_to_string(key)?;
                let items = self.resolve_list(list)?.items();
                self.state.heap.store_elements(items, index, &[string.into()]);
            }
        }
        Ok(list)
    }

    /// Returns the dictionary and the index of `key`, if it has that key. This does not collect.
    fn find_entry(&mut self, dictionary: Handle, key: Handle) -> Fallible<Option<(Collection, u32)>> {
        let (dictionary, key) = (self.resolve_dictionary(dictionary)?, self.resolve_key(key)?);
        let collection = dictionary.as_collection();
        let index = self.state.find_key(dictionary.key_table().0, collection.length() as u32, key)?;
        Ok(index.try_into().ok().map(|index| (collection, index)))
    }

    /// Adds `key`, which is new. Returns the dictionary and the index at which the caller must store the value.
    fn add_entry(&mut self, dictionary: Handle, key: Handle) -> Fallible<(Collection, u32)> {
        if !self.state.dialect.has_string_keys()
            && self.resolve_key(key)?.as_number().is_some_and(f64::is_nan)
        {
            return Err(self.report_misuse("used NaN as a key"));
        }
        self.reserve_item(dictionary)?;
        let (current, key) = (self.resolve_dictionary(dictionary)?, self.resolve_key(key)?);
        let length = current.as_collection().length();
        let table = self.state.add_key(current.key_table().0, length as u32, key)?;
        let current = self.resolve_dictionary(dictionary)?;
        let collection = current.as_collection();
        // SAFETY: `table` is the dictionary's own or a copy, with the new key. The items have space for its value.
        unsafe {
            current.set_storage(KeyTable(table), collection.items(), length + 1, current.removed_count());
            self.state.heap.remember_object(current.as_object());
        }
        Ok((collection, length as u32))
    }

    /// Ensures that the list or dictionary `handle` has space for one more item.
    fn reserve_item(&mut self, handle: Handle) -> Fallible<()> {
        let expect_collection =
            |value| Collection::from_value(value).expect("the caller has checked the type");
        let collection = expect_collection(self.resolve_handle(handle)?);
        let (items, length) = (collection.items(), collection.length() as u32);
        if length == items.capacity() {
            let grown = self.state.copy_array(items, length, MIN_GROWN_CAPACITY.max(2 * length))?;
            let collection = expect_collection(self.resolve_handle(handle)?);
            // SAFETY: `grown` is a copy of the collection's array. A collection is mutable.
            unsafe {
                collection.set_items(grown, length as usize);
                self.state.heap.remember_object(collection.as_object());
            }
        }
        Ok(())
    }

    fn resolve_list(&mut self, list: Handle) -> Fallible<Collection> {
        self.expect_type(list, Type::List, Collection::from_value)
    }

    fn resolve_dictionary(&mut self, dictionary: Handle) -> Fallible<Dictionary> {
        self.expect_type(dictionary, Type::Dict, Dictionary::from_value)
    }

    /// Returns the form in which the language stores `key`.
    fn resolve_key(&mut self, key: Handle) -> Fallible<Value> {
        let key = self.resolve_handle(key)?;
        if !self.state.dialect.has_string_keys() || key.as_number().is_some() {
            return Ok(key);
        }
        match StringObject::from_value(key) {
            Some(string) => Ok(self.state.parse_numeric_key(string)?.0),
            None => Err(self.raise_type_error(&[Type::String, Type::Number], Type::from_value(key))),
        }
    }
}
