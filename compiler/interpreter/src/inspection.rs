//! Reads the stack and the objects of a paused run.

use brolga_abi::formatting::try_append_scalar;
use brolga_abi::layout::{ObjectKind, Shape};
use brolga_mir::{self as mir, Field, GlobalId, Local, Program, StringId};

use crate::formatting::HeapReader;
use crate::heap::Contents;
use crate::state::{Frame, Interpreter};
use crate::value::Value;

impl<'a> Interpreter<'a> {
    pub fn program(&self) -> &'a Program {
        self.program
    }

    /// Innermost last. Empty once the entry function has returned.
    pub fn frames(&self) -> &[Frame<'a>] {
        &self.frames
    }

    /// Returns the result of the instruction `value`, which has just run in `frame`.
    pub fn read_result(&self, frame: &Frame, value: mir::Value) -> Value {
        self.slots[frame.get_value_slot(value)]
    }

    pub fn read_local(&self, frame: &Frame, local: Local) -> Value {
        self.slots[frame.get_local_slot(local)]
    }

    pub fn read_global(&self, global: GlobalId) -> Value {
        self.globals[global]
    }

    pub fn get_shape(&self, value: Value) -> Option<Shape> {
        if let Value::Object(id) = value { Some(self.heap[id].shape) } else { None }
    }

    /// Returns the number of an instance, a collection or a closure with captures. They count from 1 in allocation order.
    pub fn get_serial(&self, value: Value) -> Option<u32> {
        self.get_shape(value).map(|_| self.heap[value.as_object()].serial).filter(|&serial| serial != 0)
    }

    /// Returns None unless `object` has `field`.
    pub fn read_field(&self, object: Value, field: Field) -> Option<Value> {
        self.get_kind(object).filter(|&kind| kind != ObjectKind::String)?;
        self.load_field(object.as_object(), field).ok()
    }

    /// Returns the UTF-8 bytes of `value`, if it is a string.
    pub fn read_string(&self, value: Value) -> Option<impl Iterator<Item = u8>> {
        let is_string = self.get_kind(value) == Some(ObjectKind::String);
        is_string.then(|| self.heap.list_leaves(value.as_object()).flat_map(str::bytes))
    }

    /// Returns the printed form of `value`, unless it is a string or a collection.
    pub fn format_scalar(&self, value: Value) -> Option<String> {
        let mut text = Vec::new();
        try_append_scalar(&HeapReader(self), value, &mut text)
            .then(|| String::from_utf8_lossy(&text).into_owned())
    }

    /// Returns the properties that `instance` has.
    pub fn list_properties(&self, instance: Value) -> Vec<(StringId, Value)> {
        let object = &self.heap[instance.as_object()];
        let declared = self.program.shape(object.shape).fields.iter().filter_map(|(field, _)| match field {
            Field::Property(name) => Some(name),
            _ => None,
        });
        let overflow =
            if let Contents::Overflow(indices) = &object.contents { Some(indices.keys()) } else { None };
        let names = declared.chain(overflow.into_iter().flatten());
        names.filter_map(|&name| Some((name, self.find_property(instance.as_object(), name)?))).collect()
    }

    /// Returns the number of elements of a list, or of entries of a dictionary.
    pub fn count_items(&self, collection: Value) -> usize {
        let read_count =
            |field| self.read_field(collection, field).map_or(0, |count| count.as_int() as usize);
        read_count(Field::Length).saturating_sub(read_count(Field::RemovedCount))
    }

    /// Returns the items of a list or dictionary. Only a dictionary's have keys. The program must have no biased array.
    pub fn list_items(&self, collection: Value) -> impl Iterator<Item = (Option<Value>, Value)> {
        let [keys, values] = [Field::Keys, Field::Items].map(|field| {
            self.read_field(collection, field).map_or(&[][..], |it| &self.heap[it.as_object()].slots)
        });
        let items = values.iter().enumerate().map(move |(index, &value)| (keys.get(index).copied(), value));
        items.filter(|&(key, _)| key != Some(Value::Absent)).take(self.count_items(collection))
    }
}
