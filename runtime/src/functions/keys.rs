//! Lookup, insertion and removal of dictionary keys.

use brolga_abi::keys::{canonicalize_numeric_key, parse_numeric_key, should_compact};

use crate::errors::Fallible;
use crate::objects::{ArrayObject, Dictionary, FlatString, KeyTable, StringObject};
use crate::state::RuntimeState;
use crate::value::{NumberOrString, Object, Value};

/// Converts a number to the one that represents it as a key, so that keys other than strings compare by bits.
#[inline]
fn canonicalize_key(key: Value) -> Value {
    key.as_number().map_or(key, |number| Value::from_number(canonicalize_numeric_key(number)))
}

fn expect_array(value: Value) -> ArrayObject {
    ArrayObject::from_value(value).expect("the value is an array")
}

fn expect_dictionary(value: Value) -> Dictionary {
    Dictionary::from_value(value).expect("the value is a dictionary")
}

impl RuntimeState {
    pub fn parse_numeric_key(&mut self, string: StringObject) -> Fallible<NumberOrString> {
        // A rope is longer than any number's printed form.
        let number = string.as_flat().ok().and_then(|flat| parse_numeric_key(flat.as_bytes()));
        Ok(NumberOrString(number.map_or(string.into(), Value::from_number)))
    }

    #[inline]
    pub fn find_key(&mut self, table: ArrayObject, length: u32, key: Value) -> Fallible<i32> {
        if length == 0 {
            return Ok(-1);
        }
        let key = canonicalize_key(key);
        let index =
            KeyTable(table).find_key(self.hash_key(key), |candidate| self.are_keys_equal(candidate, key));
        Ok(index.filter(|&index| index < length as usize).map_or(-1, |index| index as i32))
    }

    pub fn find_live_entry(&mut self, table: ArrayObject, length: u32, start: u32) -> Fallible<u32> {
        Ok(if start < length {
            length.min(KeyTable(table).find_live_index(start as usize) as u32)
        } else {
            length
        })
    }

    pub fn add_key(&mut self, table: ArrayObject, length: u32, key: Value) -> Fallible<ArrayObject> {
        let (mut table, length, mut key) = (KeyTable(table), length as usize, canonicalize_key(key));
        if table.get_key(length).is_some_and(|next| self.are_keys_equal(next, key)) {
            return Ok(table.0);
        } else if table.key_count() != length || length == table.key_capacity() {
            let mut roots = [table.0.as_object().into(), key];
            table = self.copy_key_table(length, &mut roots)?;
            key = roots[1];
        }
        self.push_key(table, key);
        Ok(table.0)
    }

    pub fn remove_entry(&mut self, dictionary: Object, index: u32) -> Fallible<()> {
        let mut dictionary = expect_dictionary(dictionary.into());
        let (mut table, length) = (dictionary.key_table(), dictionary.as_collection().length());
        let (index, removed_count) = (index as usize, dictionary.removed_count() + 1);
        if !table.is_private() {
            let mut roots = [table.0.as_object().into(), dictionary.as_object().into()];
            table = self.copy_key_table(length, &mut roots)?;
            table.mark_private();
            dictionary = expect_dictionary(roots[1]);
        }
        let hash = self.hash_key(table.get_key(index).expect("the entry exists"));
        table.remove_key(hash, index);
        let items = dictionary.as_collection().items();
        self.replace_storage(dictionary, table, items, length, removed_count);
        // A watchpoint that stops at this store must find the key removed.
        items.set_untraced_element(index, 0);
        if should_compact(length, removed_count) { self.compact_dictionary(dictionary) } else { Ok(()) }
    }

    /// Moves the entries that are not removed to new arrays.
    fn compact_dictionary(&mut self, dictionary: Dictionary) -> Fallible<()> {
        let (live_count, items) = (dictionary.entry_count(), dictionary.as_collection().items());
        let [table_shape, items_shape] =
            [dictionary.key_table().0, items].map(|array| array.as_object().shape());
        let mut roots = [dictionary.as_object().into(), Value::NIL];
        // A dictionary that keeps its size reaches its next compaction without growing.
        let capacity = 2 * live_count + 2;
        let table =
            self.allocate_array(table_shape, KeyTable::compute_array_capacity(capacity - 1), &mut roots)?;
        KeyTable(table).mark_private();
        roots[1] = table.as_object().into();
        let items = self.allocate_array(items_shape, capacity as u32, &mut roots)?;
        let (dictionary, table) = (expect_dictionary(roots[0]), KeyTable(expect_array(roots[1])));
        for (index, (key, value)) in dictionary.entries().enumerate() {
            self.heap.store_element(items, index as u32, value);
            self.heap.store_element(table.0, index as u32, key);
            table.index_key(self.hash_key(key), index);
        }
        table.set_key_count(live_count);
        self.replace_storage(dictionary, table, items, live_count, 0);
        Ok(())
    }

    /// The first `length` keys of `table` must be the dictionary's, and `items` their values. Even a table that is not
    /// shared may have one more key, if growing `items` for its value ran out of memory.
    fn replace_storage(
        &mut self,
        dictionary: Dictionary,
        table: KeyTable,
        items: ArrayObject,
        length: usize,
        removed_count: usize,
    ) {
        // SAFETY: Each caller passes the dictionary's own arrays or copies of them. A dictionary is mutable.
        unsafe {
            dictionary.set_storage(table, items, length, removed_count);
            self.heap.remember_object(dictionary.as_object());
        }
    }

    /// Appends the canonical `key` to `table`, which has spare capacity.
    #[inline(always)]
    fn push_key(&mut self, table: KeyTable, key: Value) {
        if let Some(object) = key.as_object()
            && StringObject::from_value(key).is_none()
            && object.identity_hash() == 0
        {
            object.set_identity_hash(self.key_hasher.create_identity_hash());
        }
        let index = table.key_count();
        self.heap.store_element(table.0, index as u32, key);
        table.index_key(self.hash_key(key), index);
        table.set_key_count(index + 1);
    }

    /// Returns a table with spare capacity and the first `length` keys of the table `roots[0]`.
    #[inline(never)]
    fn copy_key_table(&mut self, length: usize, roots: &mut [Value]) -> Fallible<KeyTable> {
        let shape = expect_array(roots[0]).as_object().shape();
        let copy = KeyTable(self.allocate_array(shape, KeyTable::compute_array_capacity(length), roots)?);
        let source = expect_array(roots[0]);
        self.heap.copy_elements(source, copy.0, length);
        copy.set_key_count(length);
        for index in 0..length {
            if let Some(key) = source.get_element(index).filter(|&key| key != Value::ABSENT) {
                copy.index_key(self.hash_key(key), index);
            }
        }
        if KeyTable(source).is_private() {
            copy.mark_private();
        }
        copy.update_first_live_index();
        Ok(copy)
    }

    /// Returns the hash of a canonical key.
    #[inline(always)]
    fn hash_key(&mut self, key: Value) -> u64 {
        match StringObject::from_value(key).map(|string| (string, string.as_flat())) {
            None => self.key_hasher.hash_by_identity(key),
            Some((_, Ok(flat))) => self.hash_flat_string(flat),
            Some((rope, Err(_))) => self.hash_rope(rope),
        }
    }

    #[inline(always)]
    fn hash_flat_string(&self, string: FlatString) -> u64 {
        self.key_hasher.hash_words(string.as_words(), string.as_string().byte_length())
    }

    #[inline(never)]
    fn hash_rope(&mut self, rope: StringObject) -> u64 {
        match self.try_flatten(rope) {
            Some(flat) => self.hash_flat_string(flat),
            // The heap has no space for the flattened string.
            None => self.key_hasher.hash_bytes(rope.bytes(), rope.byte_length()),
        }
    }

    #[inline(always)]
    fn are_keys_equal(&mut self, left: Value, right: Value) -> bool {
        left == right
            || (StringObject::from_value(left).zip(StringObject::from_value(right)))
                .is_some_and(|(left, right)| matches!(self.are_strings_equal(left, right), Ok(true)))
    }
}
