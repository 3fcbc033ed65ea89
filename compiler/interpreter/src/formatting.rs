//! Lets the library's formatter read the interpreter's values.

use brolga_abi::formatting::{ValueReader, ValueView, append_value};
use brolga_abi::image::Dialect;
use brolga_abi::layout::{ObjectKind, array};
use brolga_mir::{Field, Role};

use crate::state::Interpreter;
use crate::stop::Result;
use crate::value::Value;

pub struct HeapReader<'a>(pub &'a Interpreter<'a>);

impl HeapReader<'_> {
    fn load_collection_field(&self, collection: Value, field: Field) -> Value {
        self.0.load_field(collection.as_object(), field).expect("every collection has this field")
    }
}

impl ValueReader for HeapReader<'_> {
    type Value = Value;

    fn dialect(&self) -> &Dialect {
        &self.0.program.dialect
    }

    fn view_value(&self, value: Value) -> ValueView<'_> {
        let Interpreter { program, heap, .. } = self.0;
        match value {
            Value::Uninitialized | Value::Nil | Value::Absent => ValueView::Nil,
            Value::Bool(value) => ValueView::Bool(value),
            Value::Number(number) => ValueView::Number(number),
            Value::Int(int) => ValueView::Number(int.into()),
            Value::Int64(int) => ValueView::Number(int as f64),
            Value::Object(id) => match heap[id].shape.kind() {
                ObjectKind::String => ValueView::String,
                ObjectKind::List => ValueView::List,
                ObjectKind::Dict => ValueView::Dict,
                _ => ValueView::Opaque(program.text(program.shape(heap[id].shape).text)),
            },
        }
    }

    fn for_each_chunk(&self, string: Value, mut visit: impl FnMut(&[u8])) {
        self.0.heap.list_leaves(string.as_object()).for_each(|leaf| visit(leaf.as_bytes()));
    }

    fn get_identity(&self, collection: Value) -> u64 {
        collection.as_object().as_u32().into()
    }

    fn get_element(&self, collection: Value, index: usize) -> Option<Value> {
        let length = self.load_collection_field(collection, Field::Length).as_int() as usize;
        (index < length).then(|| {
            let array = &self.0.heap[self.load_collection_field(collection, Field::Items).as_object()];
            match self.0.program.shape(array.shape).role {
                Role::Biased => array.slots[index].offset_number(-array::BIAS),
                _ => array.slots[index],
            }
        })
    }

    fn get_key(&self, dictionary: Value, index: usize) -> Option<Value> {
        let table = self.load_collection_field(dictionary, Field::Keys).as_object();
        Some(self.0.heap[table].slots[index]).filter(|&key| key != Value::Absent)
    }
}

impl Interpreter<'_> {
    /// Returns the printed form of `value`. Fails if that is larger than the heap.
    pub(crate) fn format_value(&self, value: Value) -> Result<String> {
        let mut text = Vec::new();
        append_value(&HeapReader(self), value, || self.heap.max_bytes, &mut text);
        self.heap.check_size(text.len())?;
        Ok(String::from_utf8(text).expect("strings and printed forms are UTF-8"))
    }

    pub(crate) fn convert_to_string(&mut self, value: Value) -> Result<Value> {
        if self.get_kind(value) == Some(ObjectKind::String) {
            return Ok(value);
        }
        let text = self.format_value(value)?;
        Ok(self.heap.allocate_string(&text))
    }
}
