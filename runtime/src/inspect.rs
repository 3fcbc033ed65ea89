//! A read-only view of a program between runs, or during a call of its observer. Nothing here allocates in the program's heap.

use std::marker::PhantomData;

use brolga_abi::formatting::{ValueReader, try_append_scalar};
use brolga_abi::image::{Dialect, Methods, StringIndex};
use brolga_abi::layout::{ObjectKind, Rep, Shape, class};

use crate::heap::Heap;
use crate::key_hasher::KeyHasher;
use crate::objects::{Collection, Dictionary, StringObject};
use crate::property_names::PropertyNames;
use crate::reader::HeapReader;
use crate::shapes::Member;
use crate::stack::Stack;
use crate::value::{Object, Value};

#[derive(Clone, Copy)]
pub struct PausedProgram<'a> {
    reader: HeapReader<'a>,
    heap: &'a Heap,
    stack: &'a Stack,
    key_hasher: &'a KeyHasher,
    names: &'a PropertyNames,
}

/// A value that cannot outlive the pause, because a collection may move its object. Equality compares bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ValueRef<'a>(Value, PhantomData<&'a Heap>);

/// The stack frame of a compiled function.
#[derive(Clone, Copy)]
pub struct StackFrame {
    pub pointer: usize,
    /// The return address, in that function, of the call in progress.
    pub return_address: usize,
}

impl ValueRef<'_> {
    pub const ABSENT: ValueRef<'static> = ValueRef(Value::ABSENT, PhantomData);
    pub const NIL: ValueRef<'static> = ValueRef(Value::NIL, PhantomData);

    pub fn from_number(number: f64) -> ValueRef<'static> {
        ValueRef(Value::from_number(number), PhantomData)
    }

    pub fn from_bool(condition: bool) -> ValueRef<'static> {
        ValueRef(Value::from_bool(condition), PhantomData)
    }

    pub fn as_number(self) -> Option<f64> {
        self.0.as_number()
    }

    pub fn as_bool(self) -> Option<bool> {
        [Value::FALSE, Value::TRUE].contains(&self.0).then_some(self.0 == Value::TRUE)
    }

    /// Returns true for the contents of an uninitialised global or field.
    pub fn is_absent(self) -> bool {
        self.0 == Value::ABSENT
    }

    /// Returns `None` unless the value is an object.
    pub fn shape(self) -> Option<Shape> {
        self.0.as_object().map(Object::shape)
    }

    pub fn kind(self) -> Option<ObjectKind> {
        self.shape().map(Shape::kind)
    }

    /// Returns the identity hash of an object that has been used as a key, unless it is a string. It is the same in every
    /// run with the same input.
    pub fn identity_hash(self) -> Option<u32> {
        let object = self.0.as_object().filter(|object| !object.has_kind(ObjectKind::String))?;
        Some(object.identity_hash()).filter(|&hash| hash != 0)
    }

    /// Returns `None` unless the value is an object whose shape the program declares.
    fn as_declared_object(self) -> Option<Object> {
        self.0.as_object().filter(|object| object.shape().index() >= Shape::FIRST_DECLARED_INDEX)
    }
}

impl<'a> PausedProgram<'a> {
    pub(crate) fn new(
        reader: HeapReader<'a>,
        heap: &'a Heap,
        stack: &'a Stack,
        key_hasher: &'a KeyHasher,
        names: &'a PropertyNames,
    ) -> PausedProgram<'a> {
        PausedProgram { reader, heap, stack, key_hasher, names }
    }

    pub fn dialect(self) -> &'a Dialect {
        self.reader.dialect
    }

    pub(crate) fn wrap_value(self, value: Value) -> ValueRef<'a> {
        ValueRef(value, PhantomData)
    }

    /// The compiled frames, innermost first.
    pub fn frames(self) -> impl Iterator<Item = StackFrame> + 'a {
        self.stack
            .current_frames()
            .map(|frame| StackFrame { pointer: frame.pointer, return_address: frame.return_address })
    }

    /// # Safety
    /// `address` must be that of a global, or of a local in a live frame, with the representation `rep`.
    pub unsafe fn read_variable(self, address: usize, rep: Rep) -> ValueRef<'a> {
        // SAFETY: The caller guarantees that the word is readable and holds a value in `rep`.
        self.wrap_value(unsafe {
            let word = *(address as *const u64);
            if rep == Rep::Bool { Value::from_bool(word as u8 != 0) } else { Value::from_word(word, rep) }
        })
    }

    /// Returns the heap's free pages to the kernel, so that they are not copied on write after a fork.
    pub fn decommit_free_pages(self) {
        self.heap.decommit_free_pages();
    }

    /// The approximate resident size of the heap and the stack after [`PausedProgram::decommit_free_pages`].
    pub fn resident_size(self) -> usize {
        self.heap.resident_size() + self.stack.bytes_in_use()
    }

    /// Returns the printed form of `value`. Returns `None` for a string or collection, whose form is unbounded, and
    /// for an object with a built-in shape.
    pub fn format_scalar(self, value: ValueRef) -> Option<String> {
        // A language may print -0 as 0, but a debugger must distinguish them.
        if value.as_number().is_some_and(|number| number == 0.0 && number.is_sign_negative()) {
            return Some("-0".to_owned());
        }
        let is_printable = value.shape().is_none() || value.as_declared_object().is_some();
        let mut text = Vec::new();
        (is_printable && try_append_scalar(&self.reader, value.0, &mut text))
            .then(|| String::from_utf8_lossy(&text).into_owned())
    }

    /// The UTF-8 bytes of `value`, if it is a string.
    pub fn string_bytes(self, value: ValueRef<'a>) -> Option<impl Iterator<Item = u8> + 'a> {
        StringObject::from_value(value.0).map(StringObject::bytes)
    }

    /// Returns the number of elements or entries of `value`, if it is a list or dictionary.
    pub fn count_items(self, value: ValueRef) -> Option<usize> {
        Collection::from_value(value.0).map(Collection::count_items)
    }

    /// Returns the list element or dictionary value at `index`.
    pub fn get_element(self, collection: ValueRef, index: usize) -> Option<ValueRef<'a>> {
        self.reader.get_element(collection.0, index).map(|element| self.wrap_value(element))
    }

    /// Returns the dictionary key at `index`, unless its entry is removed.
    pub fn get_key(self, dictionary: ValueRef, index: usize) -> Option<ValueRef<'a>> {
        Dictionary::from_value(dictionary.0)?.key_table().get_key(index).map(|key| self.wrap_value(key))
    }

    /// Returns the key and the value of each entry, if `dictionary` is one.
    pub fn list_entries(
        self,
        dictionary: ValueRef<'a>,
    ) -> impl Iterator<Item = (ValueRef<'a>, ValueRef<'a>)> + 'a {
        let length = Dictionary::from_value(dictionary.0).map_or(0, |it| it.as_collection().length());
        (0..length)
            .filter_map(move |index| self.get_key(dictionary, index).zip(self.get_element(dictionary, index)))
    }

    /// Returns the value for `key`, which is canonical and not a string.
    pub fn find_entry(self, dictionary: ValueRef, key: ValueRef) -> Option<ValueRef<'a>> {
        self.find_hashed_entry(dictionary, self.key_hasher.hash_by_identity(key.0), |candidate| {
            candidate == key.0
        })
    }

    /// Returns the value for the key that is stored as the string `key`.
    pub fn find_string_entry(self, dictionary: ValueRef, key: &str) -> Option<ValueRef<'a>> {
        let hash = self.key_hasher.hash_bytes(key.bytes(), key.len().try_into().ok()?);
        self.find_hashed_entry(dictionary, hash, |candidate| {
            StringObject::from_value(candidate).is_some_and(|string| string.bytes().eq(key.bytes()))
        })
    }

    fn find_hashed_entry(
        self,
        dictionary: ValueRef,
        hash: u64,
        is_match: impl FnMut(Value) -> bool,
    ) -> Option<ValueRef<'a>> {
        let table = Dictionary::from_value(dictionary.0)?.key_table();
        let index = (table.key_capacity() != 0).then(|| table.find_key(hash, is_match))??;
        self.get_element(dictionary, index)
    }

    /// Returns the field at `index` among those that the shape of `object` declares.
    pub fn get_field(self, object: ValueRef, index: usize) -> Option<ValueRef<'a>> {
        self.reader.shapes.read_field(object.as_declared_object()?, index).map(|value| self.wrap_value(value))
    }

    /// Returns the field `name` of `object`, if it is initialised.
    pub fn get_property(self, object: ValueRef, name: StringIndex) -> Option<ValueRef<'a>> {
        let (_, value) = self.reader.shapes.read_member(object.as_declared_object()?, name)?;
        Some(self.wrap_value(value)).filter(|value| !value.is_absent())
    }

    /// Returns the text of a property name.
    pub fn get_name(self, name: StringIndex) -> &'a str {
        self.names.get_name(self.reader.strings, name)
    }

    /// Returns the name and the value of each initialised field of `object`, in storage order.
    pub fn list_fields(self, object: ValueRef) -> Vec<(StringIndex, ValueRef<'a>)> {
        let names = self.list_property_names(object).into_iter();
        names.filter_map(|name| Some((name, self.get_property(object, name)?))).collect()
    }

    /// Returns the name of the class of `value`, if it is an instance.
    pub fn get_class_name(self, value: ValueRef) -> Option<&'a str> {
        let instance = value.shape().filter(|shape| shape.kind() == ObjectKind::Instance)?;
        Some(self.get_name(self.reader.shapes.find_class(instance)?.text))
    }

    /// Returns the names of the methods of `value`, inherited ones included, if it is an instance.
    pub fn list_method_names(self, value: ValueRef) -> Vec<StringIndex> {
        let instance = value.0.as_object().filter(|object| object.has_kind(ObjectKind::Instance));
        let Some(instance) = instance else { return Vec::new() };
        let shapes = self.reader.shapes;
        match shapes.get_instance_info(instance.shape()).methods {
            Methods::Known(ref methods) => methods.iter().map(|&(name, _)| name).collect(),
            Methods::ThroughClass { offset, .. } => {
                // SAFETY: The shape declares the reference to the class at this offset.
                let class = unsafe { instance.read_reference(offset) };
                // SAFETY: In a class, this field is nil or references a class.
                let get_superclass =
                    |class: &Object| unsafe { class.read_optional_reference(class::SUPERCLASS) };
                let classes = std::iter::successors(Some(class), get_superclass);
                classes.flat_map(|class| &shapes.get_class_info(class.shape()).methods).copied().collect()
            }
        }
    }

    /// Returns the names of the declared and overflow fields of the shape of `object`, in storage order.
    fn list_property_names(self, object: ValueRef) -> Vec<StringIndex> {
        let Some(object) = object.as_declared_object() else { return Vec::new() };
        let declared = self.reader.shapes.get_declared_shape(object.shape());
        let mut overflow_fields: Vec<_> = (declared.members.iter())
            .filter_map(|(&name, member)| match *member {
                Member::Overflow(index) => Some((index, name)),
                Member::Field { .. } => None,
            })
            .collect();
        overflow_fields.sort_unstable();
        let declared_names = declared.info.fields.iter().filter_map(|field| field.name);
        declared_names.chain(overflow_fields.into_iter().map(|(_, name)| name)).collect()
    }
}
