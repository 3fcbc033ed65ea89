//! The printed form of values, for any heap representation.

use std::collections::HashSet;
use std::mem;

use crate::image::Dialect;
use crate::number::{write_jlox_number, write_number};

/// The properties of a value that determine its printed form.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ValueView<'a> {
    Nil,
    Bool(bool),
    Number(f64),
    String,
    List,
    Dict,
    /// Any other object, with the text of its shape.
    Opaque(&'a str),
}

/// Read access to the values of a running program.
pub trait ValueReader {
    type Value: Copy;

    fn dialect(&self) -> &Dialect;

    fn view_value(&self, value: Self::Value) -> ValueView<'_>;

    /// Visits the UTF-8 bytes of `string` in order, in one or more chunks.
    fn for_each_chunk(&self, string: Self::Value, visit: impl FnMut(&[u8]));

    /// Returns a number that no other live collection has.
    fn get_identity(&self, collection: Self::Value) -> u64;

    /// Returns the list element or dictionary value at `index`, or `None` past the end.
    fn get_element(&self, collection: Self::Value, index: usize) -> Option<Self::Value>;

    /// Returns the key of the entry at `index`, which is in bounds, or `None` if that entry is removed.
    fn get_key(&self, dictionary: Self::Value, index: usize) -> Option<Self::Value>;
}

/// Appends the printed form of `value` to `text`. A collection is truncated once `text` is longer than
/// `get_max_length()`, because shared elements can make its form exponentially larger than the heap.
#[inline]
pub fn append_value<R: ValueReader>(
    reader: &R,
    value: R::Value,
    get_max_length: impl FnOnce() -> usize,
    text: &mut Vec<u8>,
) {
    if !try_append_scalar(reader, value, text) {
        let (mut formatter, max_length) = (CollectionFormatter::new(value), get_max_length());
        while text.len() <= max_length && formatter.append_next_chunk(reader, text) {}
    }
}

/// Appends the printed form of `value` to `text`. Returns false, and appends nothing, for a list or dictionary.
#[inline]
pub fn try_append_scalar<R: ValueReader>(reader: &R, value: R::Value, text: &mut Vec<u8>) -> bool {
    match reader.view_value(value) {
        ValueView::List | ValueView::Dict => return false,
        ValueView::Number(number) if number == 0.0 && number.is_sign_negative() => {
            text.extend_from_slice(reader.dialect().negative_zero_text.as_bytes());
        }
        ValueView::Number(number) if reader.dialect().is_jlox => write_jlox_number(number, text),
        ValueView::Number(number) => write_number(number, text),
        ValueView::String => reader.for_each_chunk(value, |chunk| text.extend_from_slice(chunk)),
        ValueView::Opaque(shape_text) => text.extend_from_slice(shape_text.as_bytes()),
        ValueView::Bool(true) => text.extend_from_slice(b"true"),
        ValueView::Bool(false) => text.extend_from_slice(b"false"),
        ValueView::Nil => text.extend_from_slice(reader.dialect().nil_text.as_bytes()),
    }
    true
}

/// Formats a list or dictionary incrementally, without recursion. A cyclic reference prints as `[...]` or `{...}`.
pub struct CollectionFormatter<Value> {
    next_value: Option<Value>,
    /// Outermost first.
    stack: Vec<OpenCollection<Value>>,
    /// The identities of the collections in `stack`.
    ancestors: HashSet<u64>,
    max_string_bytes: usize,
}

/// A collection whose closing bracket has not been appended.
struct OpenCollection<Value> {
    collection: Value,
    next_index: usize,
    /// The text that precedes the next element or key.
    separator: &'static [u8],
    /// The value of the entry whose key is being formatted.
    entry_value: Option<Value>,
}

impl<Value: Copy> CollectionFormatter<Value> {
    pub fn new(collection: Value) -> Self {
        CollectionFormatter {
            next_value: Some(collection),
            stack: Vec::new(),
            ancestors: HashSet::new(),
            max_string_bytes: usize::MAX,
        }
    }

    /// Truncates each string to `max_string_bytes`, which may split a character.
    pub fn with_max_string_bytes(self, max_string_bytes: usize) -> Self {
        CollectionFormatter { max_string_bytes, ..self }
    }

    /// Appends the next chunk to `text`. Returns false if the collection was already complete.
    pub fn append_next_chunk(
        &mut self,
        reader: &impl ValueReader<Value = Value>,
        text: &mut Vec<u8>,
    ) -> bool {
        if let Some(value) = self.next_value.take() {
            self.begin_value(reader, value, text);
            return true;
        }
        let Some(open) = self.stack.last_mut() else { return false };
        if let Some(value) = open.entry_value.take() {
            text.extend_from_slice(b": ");
            self.next_value = Some(value);
            return true;
        }
        let (collection, index) = (open.collection, open.next_index);
        let is_dictionary = matches!(reader.view_value(collection), ValueView::Dict);
        let Some(element) = reader.get_element(collection, index) else {
            text.push(if is_dictionary { b'}' } else { b']' });
            self.ancestors.remove(&reader.get_identity(collection));
            self.stack.pop();
            return true;
        };
        open.next_index += 1;
        if !is_dictionary {
            text.extend_from_slice(mem::replace(&mut open.separator, b", "));
            self.next_value = Some(element);
        } else if let Some(key) = reader.get_key(collection, index) {
            text.extend_from_slice(mem::replace(&mut open.separator, b", "));
            open.entry_value = Some(element);
            self.begin_key(reader, key, text);
        }
        true
    }

    fn begin_key(&mut self, reader: &impl ValueReader<Value = Value>, key: Value, text: &mut Vec<u8>) {
        let is_number = matches!(reader.view_value(key), ValueView::Number(_));
        let quote = if is_number { reader.dialect().numeric_key_quote.as_bytes() } else { b"" };
        text.extend_from_slice(quote);
        self.begin_value(reader, key, text);
        text.extend_from_slice(quote);
    }

    fn begin_value(&mut self, reader: &impl ValueReader<Value = Value>, value: Value, text: &mut Vec<u8>) {
        let cycle_marker = match reader.view_value(value) {
            ValueView::List => b"[...]",
            ValueView::Dict => b"{...}",
            ValueView::String => return append_quoted(reader, value, self.max_string_bytes, text),
            _ => {
                try_append_scalar(reader, value, text);
                return;
            }
        };
        if self.ancestors.insert(reader.get_identity(value)) {
            text.push(cycle_marker[0]);
            self.stack.push(OpenCollection {
                collection: value,
                next_index: 0,
                separator: b"",
                entry_value: None,
            });
        } else {
            text.extend_from_slice(cycle_marker);
        }
    }
}

/// Appends at most `max_bytes` of `string` in double quotes, with escape sequences.
fn append_quoted<R: ValueReader>(reader: &R, string: R::Value, mut max_bytes: usize, text: &mut Vec<u8>) {
    const SPECIAL_BYTES: &[u8] = b"\"\\\n\t\r\x08\x0C";
    const ESCAPE_LETTERS: &[u8] = b"\"\\ntrbf";
    text.push(b'"');
    reader.for_each_chunk(string, |chunk| {
        let chunk = &chunk[..chunk.len().min(max_bytes)];
        max_bytes -= chunk.len();
        for byte in chunk {
            match SPECIAL_BYTES.iter().position(|special| special == byte) {
                Some(index) => text.extend_from_slice(&[b'\\', ESCAPE_LETTERS[index]]),
                None => text.push(*byte),
            }
        }
    });
    text.push(b'"');
}
