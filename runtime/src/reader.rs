//! Presents the heap to the formatting functions of `brolga-abi`.

#![forbid(unsafe_code)]

use brolga_abi::formatting::{ValueReader, ValueView};
use brolga_abi::image::Dialect;
use brolga_abi::layout::ObjectKind;

use crate::objects::{Collection, Dictionary, StringObject};
use crate::shapes::Shapes;
use crate::value::Value;

#[derive(Clone, Copy)]
pub struct HeapReader<'a> {
    pub dialect: &'a Dialect,
    pub strings: &'a [String],
    pub shapes: &'a Shapes,
}

impl ValueReader for HeapReader<'_> {
    type Value = Value;

    fn dialect(&self) -> &Dialect {
        self.dialect
    }

    #[inline]
    fn view_value(&self, value: Value) -> ValueView<'_> {
        match (value.as_number(), value.as_object()) {
            (Some(number), _) => ValueView::Number(number),
            (_, Some(object)) => match object.shape().kind() {
                ObjectKind::String => ValueView::String,
                ObjectKind::List => ValueView::List,
                ObjectKind::Dict => ValueView::Dict,
                _ => ValueView::Opaque(
                    &self.strings[self.shapes.get_declared_shape(object.shape()).info.text as usize],
                ),
            },
            _ if value == Value::TRUE => ValueView::Bool(true),
            _ if value == Value::FALSE => ValueView::Bool(false),
            _ => ValueView::Nil,
        }
    }

    #[inline]
    fn for_each_chunk(&self, string: Value, mut visit: impl FnMut(&[u8])) {
        let string = StringObject::from_value(string).expect("the value is a string");
        match string.as_flat() {
            Ok(flat) => visit(flat.as_bytes()),
            Err(_) => string.chunks().for_each(visit),
        }
    }

    fn get_identity(&self, collection: Value) -> u64 {
        collection.to_bits()
    }

    fn get_element(&self, collection: Value, index: usize) -> Option<Value> {
        let collection = Collection::from_value(collection)?;
        Some(self.shapes.remove_bias(collection.items(), collection.get_element(index)?))
    }

    fn get_key(&self, dictionary: Value, index: usize) -> Option<Value> {
        Dictionary::from_value(dictionary)?.key_table().get_key(index)
    }
}
