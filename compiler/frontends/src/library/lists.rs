//! Lists, and the growable item array that lists and dictionaries both use.
//!
//! Each allocation site has its own shapes, so type inference tracks its element types separately.

use brolga_abi::layout::{ObjectKind, Shape};
use brolga_abi::runtime_function::RuntimeFunction;
use brolga_mir::*;

use super::control::{EmitControl, Emitter};
use super::{ARRAY, DICTIONARY, LIST};

/// The capacity that a full array gains in addition to doubling.
const MIN_GROWTH: i32 = 4;
/// The maximum number of a literal's values that are evaluated before they are stored. Each is a GC root until then.
const MAX_PENDING_ELEMENTS: usize = 16;

/// A new array, with the shape of its allocation site.
pub type NewArray = (Value, Shape);

fn get_field_access(field: Field) -> Access {
    Access { objects: &LIST | &DICTIONARY, field }
}

pub fn declare_list_shape(program: &mut Program, array: Shape) -> Shape {
    let fields = vec![(Field::Length, Type::INT), (Field::Items, Type::from_shape(array))];
    program.declare_shape(ObjectKind::List, "list", fields)
}

pub fn declare_array_shape(program: &mut Program) -> Shape {
    program.declare_shape(ObjectKind::Array, "array", vec![(Field::Element, Type::ANY)])
}

impl<T: Emitter> EmitLists for T {}

pub trait EmitLists: Emitter {
    fn load_length(&mut self, collection: Value) -> Value {
        self.emit(Op::Load(get_field_access(Field::Length)), &[collection])
    }

    fn load_items(&mut self, collection: Value) -> Value {
        self.emit(Op::Load(get_field_access(Field::Items)), &[collection])
    }

    /// `items` must be a copy of an array of `collection`, so that it has the same shape.
    fn store_items(&mut self, collection: Value, items: Value) {
        self.emit(Op::Store(get_field_access(Field::Items)), &[collection, items]);
    }

    fn load_item(&mut self, collection: Value, index: Value) -> Value {
        let items = self.load_items(collection);
        self.emit(Op::LoadElement, &[items, index])
    }

    /// Replaces the item at `index`, which is in bounds.
    fn store_item(&mut self, collection: Value, index: Value, value: Value) {
        store_element(self, collection, index, value);
        self.mark_write(Note::WRITTEN_ITEMS, &[collection, index, index]);
    }

    /// Reports a complete write to the time-travel debugger. `name` is a constant of [`Note`]. Emits nothing in a program
    /// that is not compiled for that debugger.
    fn mark_write(&mut self, name: &'static str, operands: &[Value]) {
        if self.program().marks_writes {
            self.emit(Op::Note(Box::new(Note { name, operands: Vec::new() })), operands);
        }
    }

    /// Returns `number` as an int64. Calls `guard` with the conditions that it is whole, and that it is in `0..length`.
    /// The code that `guard` emits must continue only if its condition is true.
    fn convert_to_index(&mut self, number: Value, length: Value, guard: impl Fn(&mut Self, Value)) -> Value {
        let index = self.emit(Op::RoundToInt64, &[number]);
        let is_whole = self.builder().compare_with_integer(number, index);
        guard(self, is_whole);
        let is_in_bounds = self.emit(Op::InBounds, &[index, length]);
        guard(self, is_in_bounds);
        index
    }

    fn create_array(&mut self, capacity: Value) -> NewArray {
        let shape = declare_array_shape(self.program());
        (self.emit(Op::NewArray(shape), &[capacity]), shape)
    }

    /// Creates a list whose elements are the first `length` of `items`.
    fn create_list(&mut self, (items, array): NewArray, length: Value) -> Value {
        let shape = declare_list_shape(self.program(), array);
        let list = self.emit(Op::New(shape), &[length, items]);
        self.mark_write(Note::CREATED_COLLECTION, &[list]);
        list
    }

    fn create_empty_list(&mut self) -> Value {
        let capacity = self.builder().int(MIN_GROWTH);
        self.create_list_with_capacity(capacity)
    }

    fn create_list_with_capacity(&mut self, capacity: Value) -> Value {
        let (items, zero) = (self.create_array(capacity), self.builder().int(0));
        self.create_list(items, zero)
    }

    /// Creates a list with the result of `emit_element` for each index below `length`.
    fn generate_list(
        &mut self,
        length: Value,
        emit_element: impl FnOnce(&mut Self, Value) -> Value,
    ) -> Value {
        let (items, zero) = (self.create_array(length), self.builder().int(0));
        self.emit_counted_loop([zero, length], |this, index| {
            let element = emit_element(this, index);
            this.emit(Op::StoreElement, &[items.0, index, element]);
        });
        self.create_list(items, length)
    }

    fn create_list_literal<E>(&mut self, elements: &[E], lower: impl Fn(&mut Self, &E) -> Value) -> Value {
        if elements.is_empty() {
            return self.create_empty_list();
        }
        let parts: Vec<_> = elements.iter().enumerate().collect();
        let items = self.create_literal_items(elements.len(), &parts, lower);
        let length = self.builder().int(elements.len() as i32);
        self.create_list(items, length)
    }

    /// Creates the item array of a literal. `parts` pairs each index with its expression; a later one may replace an
    /// earlier.
    fn create_literal_items<E>(
        &mut self,
        length: usize,
        parts: &[(usize, &E)],
        lower: impl Fn(&mut Self, &E) -> Value,
    ) -> NewArray {
        let (span, capacity) = (self.builder().location.span, self.builder().int(length as i32));
        let mut items = None;
        for batch in parts.chunks(MAX_PENDING_ELEMENTS) {
            let values: Vec<Value> = batch.iter().map(|(_, part)| lower(self, part)).collect();
            self.builder().at(span);
            let (array, _) = *items.get_or_insert_with(|| self.create_array(capacity));
            for (&(index, _), value) in batch.iter().zip(values) {
                let index = self.builder().int(index as i32);
                self.emit(Op::StoreElement, &[array, index, value]);
            }
        }
        items.unwrap_or_else(|| self.create_array(capacity))
    }

    /// Ensures that `collection` has space for one more item, and returns its length.
    fn reserve_item(&mut self, collection: Value) -> Value {
        let (length, items) = (self.load_length(collection), self.load_items(collection));
        let capacity = self.emit(Op::Load(Access { objects: ARRAY, field: Field::Capacity }), &[items]);
        let is_full = self.emit(Op::CompareInts(Comparison::Equal), &[length, capacity]);
        self.emit_if(is_full, |this| {
            this.emit(Op::Unlikely, &[]);
            let doubled = this.emit(Op::Int(IntOp::Add), &[capacity, capacity]);
            let capacity = this.add_to_int(doubled, MIN_GROWTH);
            let grown = this.emit(Op::CopyArray, &[items, length, capacity]);
            this.store_items(collection, grown);
        });
        length
    }

    /// Appends `value`, and returns the new length.
    fn emit_append(&mut self, collection: Value, value: Value) -> Value {
        let length = self.reserve_item(collection);
        store_element(self, collection, length, value);
        let new_length = self.adjust_length(collection, length, 1);
        self.mark_write(Note::WRITTEN_ITEMS, &[collection, length, length]);
        new_length
    }

    /// Inserts `value` before the element at the int64 `index`, which is at most the length.
    fn emit_insert(&mut self, list: Value, index: Value, value: Value) {
        let (index, length) = (self.emit(Op::TruncateInt, &[index]), self.reserve_item(list));
        let (next, count) =
            (self.add_to_int(index, 1), self.emit(Op::Int(IntOp::Subtract), &[length, index]));
        let items = self.load_items(list);
        self.call_runtime(RuntimeFunction::MoveElements, &[items, index, next, count]);
        store_element(self, list, index, value);
        self.adjust_length(list, length, 1);
        self.mark_write(Note::WRITTEN_ITEMS, &[list, index, length]);
    }

    /// Removes and returns the last element of `list`, whose `length` is not zero.
    fn emit_pop(&mut self, list: Value, length: Value) -> Value {
        let (last, element) = remove_last_element(self, list, length);
        self.mark_write(Note::WRITTEN_ITEMS, &[list, last, last]);
        element
    }

    /// Removes and returns the element at the int64 `index`, which is in bounds.
    fn emit_remove_at(&mut self, list: Value, index: Value) -> Value {
        let index = self.emit(Op::TruncateInt, &[index]);
        let (length, items, next) =
            (self.load_length(list), self.load_items(list), self.add_to_int(index, 1));
        let element = self.emit(Op::LoadElement, &[items, index]);
        let count = self.emit(Op::Int(IntOp::Subtract), &[length, next]);
        self.call_runtime(RuntimeFunction::MoveElements, &[items, next, index, count]);
        let (last, _) = remove_last_element(self, list, length);
        self.mark_write(Note::WRITTEN_ITEMS, &[list, index, last]);
        element
    }

    /// Returns the index of the first element that equals `value`, or -1, as an int.
    fn find_element(&mut self, list: Value, value: Value) -> Value {
        let (merge_point, bounds) =
            (self.create_merge_point(), [self.builder().int(0), self.load_length(list)]);
        self.emit_counted_loop(bounds, |this, index| {
            let element = this.load_item(list, index);
            let is_equal = this.emit(Op::Equal, &[element, value]);
            this.exit_if(is_equal, merge_point, |_| index);
        });
        let not_found = self.builder().int(-1);
        self.finish_merge(merge_point, not_found)
    }

    /// Creates a list of the elements from `start` up to `end`, where `start <= end <= length`.
    fn emit_list_slice(&mut self, list: Value, [start, end]: [Value; 2]) -> Value {
        let (items, length) = (self.load_items(list), self.emit(Op::Int(IntOp::Subtract), &[end, start]));
        self.generate_list(length, |this, offset| {
            let index = this.emit(Op::Int(IntOp::Add), &[start, offset]);
            this.emit(Op::LoadElement, &[items, index])
        })
    }

    fn emit_reverse(&mut self, list: Value) {
        let (length, [zero, one]) = (self.load_length(list), [0, 1].map(|int| self.builder().int(int)));
        let (last, half) =
            (self.add_to_int(length, -1), self.emit(Op::Int(IntOp::ShiftRight), &[length, one]));
        self.emit_counted_loop([zero, half], |this, front| {
            let back = this.emit(Op::Int(IntOp::Subtract), &[last, front]);
            let [first, second] = [front, back].map(|index| this.load_item(list, index));
            this.store_item(list, front, second);
            this.store_item(list, back, first);
        });
    }

    fn adjust_length(&mut self, collection: Value, length: Value, change: i32) -> Value {
        let length = self.add_to_int(length, change);
        self.emit(Op::Store(get_field_access(Field::Length)), &[collection, length]);
        length
    }
}

/// The caller must call [`EmitLists::mark_write`] once `collection` is consistent.
fn store_element(emitter: &mut impl Emitter, collection: Value, index: Value, value: Value) {
    let items = emitter.load_items(collection);
    emitter.emit(Op::StoreElement, &[items, index, value]);
}

/// Returns the index and the value of the removed element. The caller must call [`EmitLists::mark_write`].
fn remove_last_element(emitter: &mut impl Emitter, list: Value, length: Value) -> (Value, Value) {
    let (last, items) = (emitter.adjust_length(list, length, -1), emitter.load_items(list));
    let element = emitter.emit(Op::LoadElement, &[items, last]);
    emitter.emit(Op::ClearElement, &[items, last]);
    (last, element)
}
