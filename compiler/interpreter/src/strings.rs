//! Strings, which are ropes until they are read.

use std::rc::Rc;

use brolga_abi::errors::OUT_OF_MEMORY_MESSAGE;
use brolga_abi::layout::Shape;
use brolga_abi::strings::MAX_STRING_LENGTH;

use crate::heap::{Contents, FlatString, Heap, Object};
use crate::stop::{Result, Stop};
use crate::value::{ObjectId, Value};

impl FlatString {
    fn new(text: &str) -> FlatString {
        let char_offsets =
            (!text.is_ascii()).then(|| text.char_indices().map(|(offset, _)| offset as u32).collect());
        FlatString { text: text.into(), char_offsets }
    }

    pub fn char_count(&self) -> usize {
        self.char_offsets.as_ref().map_or(self.text.len(), |offsets| offsets.len())
    }

    /// Returns the byte offset of the character at `index`, or the byte length if there is none.
    pub fn find_char_offset(&self, index: usize) -> usize {
        let offset = self.char_offsets.as_ref().map_or(Some(index), |it| Some(*it.get(index)? as usize));
        offset.unwrap_or(self.text.len())
    }

    pub fn get_char(&self, index: usize) -> Option<char> {
        self.text.get(self.find_char_offset(index)..)?.chars().next()
    }
}

impl Heap {
    pub fn allocate_string(&mut self, text: &str) -> Value {
        self.allocate(Shape::STRING, Contents::FlatString(FlatString::new(text).into()), Vec::new())
    }

    pub fn count_bytes(&self, string: ObjectId) -> usize {
        match &self[string].contents {
            Contents::FlatString(flat) => flat.text.len(),
            Contents::Rope { byte_count, .. } => *byte_count,
            other => unreachable!("{other:?} is not a string"),
        }
    }

    pub fn count_chars(&self, string: ObjectId) -> usize {
        match &self[string].contents {
            Contents::FlatString(flat) => flat.char_count(),
            Contents::Rope { char_count, .. } => *char_count,
            other => unreachable!("{other:?} is not a string"),
        }
    }

    pub fn concatenate(&mut self, left: Value, right: Value) -> Result<Value> {
        match [left, right].map(|string| self.count_bytes(string.as_object())) {
            [0, _] => Ok(right),
            [_, 0] => Ok(left),
            [first, second] if first + second > MAX_STRING_LENGTH => {
                Err(Stop::Failed(OUT_OF_MEMORY_MESSAGE.to_owned()))
            }
            [first, second] => {
                self.check_size(first + second)?;
                let char_count = self.count_chars(left.as_object()) + self.count_chars(right.as_object());
                Ok(self.allocate(
                    Shape::STRING,
                    Contents::Rope { byte_count: first + second, char_count },
                    vec![left, right],
                ))
            }
        }
    }

    /// Returns the flat strings that make up `string`, in order.
    pub fn list_leaves(&self, string: ObjectId) -> impl Iterator<Item = &str> {
        let mut stack = vec![string];
        std::iter::from_fn(move || {
            loop {
                let object = &self[stack.pop()?];
                match &object.contents {
                    Contents::FlatString(flat) => return Some(&*flat.text),
                    _ => stack.extend(object.slots.iter().rev().map(|half| half.as_object())),
                }
            }
        })
    }

    /// Returns the contents of `string`. A rope becomes flat in place.
    pub fn flatten_string(&mut self, string: Value) -> Rc<FlatString> {
        let id = string.as_object();
        if let Contents::FlatString(flat) = &self[id].contents {
            return flat.clone();
        }
        let mut text = String::with_capacity(self.count_bytes(id));
        self.list_leaves(id).for_each(|leaf| text.push_str(leaf));
        let flat = Rc::new(FlatString::new(&text));
        self.replace(
            id,
            Object {
                shape: Shape::STRING,
                serial: 0,
                contents: Contents::FlatString(flat.clone()),
                slots: Vec::new(),
            },
        );
        flat
    }

    pub fn are_strings_equal(&mut self, left: Value, right: Value) -> bool {
        self.count_bytes(left.as_object()) == self.count_bytes(right.as_object())
            && self.flatten_string(left).text == self.flatten_string(right).text
    }
}
