//! The heap census: finds the objects that some globals reach, and the values in their fields.

use brolga_abi::census::{GlobalCensus, NumberRange, ShapeCensus, ValueSet};
use brolga_abi::image::Role;
use brolga_abi::layout::{BOX_TAG, ObjectKind, Rep, Shape};

use super::traversal::ObjectSet;
use crate::objects::{ArrayObject, Collection, Dictionary};
use crate::shapes::{Member, NameMap};
use crate::state::RuntimeState;
use crate::value::{Object, Value};

/// It borrows the runtime, so no object moves or changes while it exists.
pub struct HeapCensus<'a> {
    state: &'a RuntimeState,
    shapes: Vec<ShapeCensus>,
    /// For each entry of `shapes`, the location of each of its fields.
    members: Vec<Vec<Member>>,
    shape_indices: NameMap<usize>,
    visited: ObjectSet,
    worklist: Vec<Object>,
    /// The number of values that may still be read. `None` once the census is incomplete.
    budget: Option<usize>,
}

#[inline]
fn add_value(set: &mut ValueSet, value: Value) {
    match value.as_object() {
        Some(object) if object.has_kind(ObjectKind::String) => set.has_string = true,
        Some(object) => {
            if let Err(index) = set.shapes.binary_search(&object.shape()) {
                set.shapes.insert(index, object.shape());
            }
        }
        None if let Some(range) = value.as_number().map(NumberRange::from_number) => {
            set.numbers = Some(set.numbers.map_or(range, |known| known.join(range)));
        }
        None => set.has_immediate[(value.to_bits() ^ BOX_TAG) as usize] = true,
    }
}

impl<'a> HeapCensus<'a> {
    pub(crate) fn new(state: &'a RuntimeState, budget: usize) -> HeapCensus<'a> {
        HeapCensus {
            state,
            shapes: Vec::new(),
            members: Vec::new(),
            shape_indices: NameMap::default(),
            visited: ObjectSet::default(),
            worklist: Vec::new(),
            budget: Some(budget),
        }
    }

    /// Returns the shapes in the order of their discovery.
    pub fn shapes(&self) -> &[ShapeCensus] {
        &self.shapes
    }

    /// Returns false if the budget ran out, so that some reachable values are missing.
    pub fn is_complete(&self) -> bool {
        self.budget.is_some()
    }

    /// Returns the value of a global, and adds the objects that it reaches.
    ///
    /// # Safety
    /// There must be a global with the representation `rep` at `offset`.
    pub unsafe fn visit_global(&mut self, offset: u32, rep: Rep) -> GlobalCensus {
        // SAFETY: The caller guarantees the global.
        let value =
            unsafe { Value::from_word(*(self.state.context.address_of_static(offset) as *const u64), rep) };
        self.enqueue_value(value);
        while let Some(object) = self.worklist.pop().filter(|_| self.is_complete()) {
            self.visit_object(object);
        }
        let mut values = ValueSet::default();
        add_value(&mut values, value);
        let is_static = value.as_object().is_some_and(|object| !self.state.heap.may_move(object.address()));
        GlobalCensus { values, number: value.as_number(), is_static }
    }

    #[inline]
    fn enqueue_value(&mut self, value: Value) {
        let is_new = |object: &Object| !object.has_kind(ObjectKind::String) && self.visited.insert(*object);
        self.worklist.extend(value.as_object().filter(is_new));
    }

    /// Returns false if the budget does not allow `value_count` more values.
    fn consume_budget(&mut self, value_count: usize) -> bool {
        self.budget = self.budget.and_then(|budget| budget.checked_sub(value_count));
        self.is_complete()
    }

    fn visit_object(&mut self, object: Object) {
        if let Some(array) = ArrayObject::from_object(object) {
            let count = array.capacity() as usize;
            return self.visit_elements(
                array,
                count,
                (0..count).filter_map(|index| array.get_element(index)),
            );
        }
        let (index, collection) =
            (self.get_shape_index(object.shape()), Collection::from_value(object.into()));
        self.consume_budget(self.members[index].len());
        self.shapes[index].has_heap_object |= self.state.heap.may_move(object.address());
        for field_index in 0..self.members[index].len() {
            let value = self.state.shapes.read_member_at(object, self.members[index][field_index]);
            add_value(&mut self.shapes[index].fields[field_index].1, value);
            if collection.is_none() {
                self.enqueue_value(value);
            }
        }
        // The unused elements of a collection's arrays look like numbers.
        let Some(collection) = collection else { return };
        let (items, length) = (collection.items(), collection.length());
        let Some(dictionary) = Dictionary::from_value(object.into()) else {
            return self.visit_elements(
                items,
                length,
                (0..length).filter_map(|index| items.get_element(index)),
            );
        };
        self.visit_elements(items, length, dictionary.entries().map(|(_, value)| value));
        let table = dictionary.key_table();
        if self.visited.insert(table.0.as_object()) {
            let count = table.key_count();
            self.visit_elements(table.0, count, (0..count).filter_map(|index| table.get_key(index)));
        }
    }

    /// `elements` are at most `count` elements of `array`.
    fn visit_elements(&mut self, array: ArrayObject, count: usize, elements: impl Iterator<Item = Value>) {
        let index = self.get_shape_index(array.as_object().shape());
        if self.consume_budget(count) {
            for value in elements.filter(|&value| value != Value::ABSENT) {
                add_value(&mut self.shapes[index].elements, value);
                self.enqueue_value(value);
            }
        }
    }

    #[inline]
    fn get_shape_index(&mut self, shape: Shape) -> usize {
        self.shape_indices.get(&shape.index()).copied().unwrap_or_else(|| self.add_shape(shape))
    }

    fn add_shape(&mut self, shape: Shape) -> usize {
        let declared = self.state.shapes.get_declared_shape(shape);
        let overflow_offset =
            if let Role::Instance(info) = &declared.info.role { info.overflow } else { None };
        let inline = declared.info.fields.iter().filter(|field| Some(field.offset) != overflow_offset);
        let inline = inline.map(|field| (field.name, Member::Field { offset: field.offset, rep: field.rep }));
        let overflow = declared.members.iter().filter(|(_, member)| matches!(member, Member::Overflow(_)));
        let (fields, members) = inline
            .chain(overflow.map(|(&name, &member)| (Some(name), member)))
            .map(|(name, member)| ((name, ValueSet::default()), member))
            .unzip();
        self.shapes.push(ShapeCensus {
            shape,
            fields,
            elements: ValueSet::default(),
            has_heap_object: false,
        });
        self.members.push(members);
        self.shape_indices.insert(shape.index(), self.shapes.len() - 1);
        self.shapes.len() - 1
    }
}
