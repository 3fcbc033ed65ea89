//! The key tables and the removed entries of dictionaries.

use std::collections::HashMap;

use brolga_abi::keys::{canonicalize_numeric_key, should_compact};
use brolga_abi::layout::Shape;
use brolga_mir::Field;

use crate::heap::{Contents, Heap, Key};
use crate::state::Interpreter;
use crate::stop::Result;
use crate::value::{ObjectId, Value};

impl Heap {
    /// Returns the index of `key` among the first `length` keys of `table`.
    pub fn find_key(&mut self, table: ObjectId, length: usize, key: Value) -> Option<usize> {
        let key = self.canonicalize_key(key);
        let Contents::KeyTable(indices) = &self[table].contents else { return None };
        indices.get(&key).copied().filter(|&index| index < length)
    }

    /// Returns the first index from `start` on whose key is not removed, or else `length`.
    pub fn find_live_entry(&self, table: ObjectId, length: usize, start: usize) -> usize {
        (start..length).find(|&index| self[table].slots[index] != Value::Absent).unwrap_or(length)
    }

    /// Returns a table with the first `length` keys of `table`, then `key`. Dictionaries may share a table, because
    /// each sees only as many keys as its length.
    pub fn add_key(&mut self, mut table: ObjectId, length: usize, key: Value) -> Value {
        if self.find_key(table, length + 1, key).is_none() {
            if length == 0 || self[table].slots.len() != length {
                table = self.create_key_table(self[table].shape, self[table].slots[..length].to_vec());
            }
            self.push_key(table, key);
        }
        Value::Object(table)
    }

    fn create_key_table(&mut self, shape: Shape, keys: Vec<Value>) -> ObjectId {
        let table = self.allocate(shape, Contents::KeyTable(HashMap::new()), Vec::new()).as_object();
        keys.into_iter().for_each(|key| self.push_key(table, key));
        table
    }

    fn push_key(&mut self, table: ObjectId, key: Value) {
        let (canonical, index) = (self.canonicalize_key(key), self[table].slots.len());
        self[table].slots.push(if let Key::Number(bits) = canonical {
            Value::Number(f64::from_bits(bits))
        } else {
            key
        });
        if let Contents::KeyTable(indices) = &mut self[table].contents {
            indices.insert(canonical, index);
        }
    }

    fn remove_key(&mut self, table: ObjectId, index: usize) {
        let key = std::mem::replace(&mut self[table].slots[index], Value::Absent);
        let key = self.canonicalize_key(key);
        if let Contents::KeyTable(indices) = &mut self[table].contents {
            indices.remove(&key);
        }
    }

    fn canonicalize_key(&mut self, key: Value) -> Key {
        match key {
            Value::Number(number) => Key::Number(canonicalize_numeric_key(number).to_bits()),
            Value::Object(id) if self[id].shape == Shape::STRING => {
                Key::String(self.flatten_string(key).text.clone())
            }
            Value::Object(id) => Key::Object(id),
            Value::Bool(value) => Key::Bool(value),
            Value::Nil => Key::Nil,
            Value::Uninitialized | Value::Absent | Value::Int(_) | Value::Int64(_) => {
                unreachable!("{key:?} is not a key")
            }
        }
    }
}

impl Interpreter<'_> {
    pub(crate) fn remove_entry(&mut self, dictionary: ObjectId, index: usize) -> Result<()> {
        let mut table = self.load_field(dictionary, Field::Keys)?.as_object();
        let items = self.load_field(dictionary, Field::Items)?.as_object();
        let mut length = self.load_field(dictionary, Field::Length)?.as_int() as usize;
        let mut removed_count = self.load_field(dictionary, Field::RemovedCount)?.as_int() as usize + 1;
        let heap = &mut self.heap;
        if removed_count == 1 {
            table = heap.create_key_table(heap[table].shape, heap[table].slots[..length].to_vec());
        }
        heap.remove_key(table, index);
        heap[items].slots[index] = Value::Uninitialized;
        if should_compact(length, removed_count) {
            let entries = heap[table].slots.iter().copied().zip(heap[items].slots.iter().copied());
            let (keys, values) = entries.filter(|&(key, _)| key != Value::Absent).unzip();
            heap[items].slots = values;
            table = heap.create_key_table(heap[table].shape, keys);
            (length, removed_count) = (length - removed_count, 0);
        }
        self.store_field(dictionary, Field::Keys, Value::Object(table))?;
        self.store_field(dictionary, Field::Length, Value::Int(length as i32))?;
        self.store_field(dictionary, Field::RemovedCount, Value::Int(removed_count as i32))
    }
}
