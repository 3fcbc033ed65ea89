//! Dictionaries, which Lox calls maps: a list of values, and a table that the runtime keeps of their keys.
//!
//! All the dictionaries that literals with the same keys create share one table, until they add different keys or
//! remove one. A removed entry keeps its index until the runtime compacts the dictionary.

use brolga_abi::layout::{ObjectKind, Shape};
use brolga_abi::runtime_function::RuntimeFunction;
use brolga_mir::*;
use indexmap::{IndexMap, IndexSet};
use rustc_hash::FxHashMap;

use super::DICTIONARY;
use super::control::{EmitControl, Emitter};
use super::lists::{EmitLists, NewArray, declare_array_shape};

/// The maximum number of indices that are tested for a constant key before its table is searched.
const MAX_INDICES_PER_KEY: usize = 3;
/// The number of key sequences from a REPL's earlier inputs whose indices are tested.
const MAX_EARLIER_LITERALS: usize = 64;

/// The key tables of the literals in one compilation unit, and in the latest of the units before it.
#[derive(Default)]
pub struct KeyTables {
    /// The shape of the table for each sequence of constant keys.
    shapes: IndexMap<Vec<Constant>, Shape>,
    /// The global that holds the table for each sequence.
    globals: IndexMap<Vec<Constant>, GlobalId>,
    /// The indices that each key has in literals, with the tables that have it there.
    indices: FxHashMap<Constant, Vec<(i32, Type)>>,
    /// The union of the tables of all declared literals.
    literal_tables: Type,
}

impl KeyTables {
    /// Returns the value for [`Program::literal_key_indices`].
    pub fn list_indices(&self) -> FxHashMap<Constant, Vec<(i32, Type)>> {
        self.indices.clone()
    }

    /// Records the keys of `literals`, so that the lookups of constant keys try their indices first. This must
    /// precede the lowering of a unit.
    pub fn declare_literals(&mut self, program: &mut Program, literals: Vec<Vec<Constant>>) {
        if literals.is_empty() {
            return;
        }
        let earlier_shapes = std::mem::take(self).shapes;
        for literal in literals {
            let keys: Vec<Constant> = IndexSet::<_>::from_iter(literal).into_iter().collect();
            let earlier_shape = earlier_shapes.get(&keys).copied();
            self.shapes
                .entry(keys)
                .or_insert_with(|| earlier_shape.unwrap_or_else(|| declare_array_shape(program)));
        }
        self.shapes.extend(earlier_shapes.into_iter().take(MAX_EARLIER_LITERALS));
        let mut shapes_by_key = FxHashMap::<Constant, IndexMap<i32, Vec<Shape>>>::default();
        for (keys, &shape) in &self.shapes {
            for (index, &key) in (0..).zip(keys) {
                shapes_by_key.entry(key).or_default().entry(index).or_default().push(shape);
            }
        }
        self.literal_tables = Type::from_shapes(self.shapes.values().copied());
        for (key, indices) in shapes_by_key {
            let tested = indices.into_iter().take(MAX_INDICES_PER_KEY);
            self.indices
                .insert(key, tested.map(|(index, shapes)| (index, Type::from_shapes(shapes))).collect());
        }
    }
}

fn get_field_access(field: Field) -> Access {
    Access { objects: DICTIONARY, field }
}

pub trait EmitDictionaries: Emitter {
    /// The tables that the current compilation unit needs.
    fn key_tables(&mut self) -> &mut KeyTables;

    /// Returns true if natives or other compilation units may remove an entry from a dictionary.
    fn has_external_removals(&self) -> bool;

    /// Creates a dictionary from a literal whose keys are constants: strings, or numbers other than -0.
    fn create_dictionary_literal<E>(
        &mut self,
        entries: &[(Constant, &E)],
        lower: impl Fn(&mut Self, &E) -> Value,
    ) -> Value {
        if entries.is_empty() {
            return self.create_empty_dictionary();
        }
        let mut keys = IndexSet::new();
        let parts: Vec<_> = entries.iter().map(|&(key, value)| (keys.insert_full(key).0, value)).collect();
        let items = self.create_literal_items(keys.len(), &parts, lower);
        let length = self.builder().int(keys.len() as i32);
        let global = declare_key_table(self, keys.into_iter().collect());
        let table = self.emit(Op::LoadGlobal(global), &[]);
        let table_type = if tracks_literal_shapes(self) {
            Type::from_kind(ObjectKind::Array)
        } else {
            self.program().globals[global].ty.clone()
        };
        create_dictionary(self, items, (table, table_type), length)
    }

    fn create_empty_dictionary(&mut self) -> Value {
        let zero = self.builder().int(0);
        let [items, table] = [(); 2].map(|()| self.create_array(zero));
        create_dictionary(self, items, (table.0, Type::from_shape(table.1)), zero)
    }

    /// Creates the tables of the literals so far. This must run before any of them.
    fn create_key_tables(&mut self) {
        for (keys, global) in std::mem::take(&mut self.key_tables().globals) {
            let shape = self.key_tables().shapes[&keys];
            self.locate_initializer(global);
            let zero = self.builder().int(0);
            let mut table = self.emit(Op::NewArray(shape), &[zero]);
            for (count, key) in (0..).zip(keys) {
                let arguments = [table, self.builder().int(count), self.builder().constant(key)];
                table = self.emit(Op::AddKey, &arguments);
            }
            self.emit(Op::StoreGlobal(global), &[table]);
        }
    }

    fn load_key_table(&mut self, dictionary: Value) -> Value {
        self.emit(Op::Load(get_field_access(Field::Keys)), &[dictionary])
    }

    fn load_removed_count(&mut self, dictionary: Value) -> Value {
        self.emit(Op::Load(get_field_access(Field::RemovedCount)), &[dictionary])
    }

    /// Returns the number of entries, as an int.
    fn count_entries(&mut self, dictionary: Value) -> Value {
        let counts = [self.load_length(dictionary), self.load_removed_count(dictionary)];
        self.emit(Op::Int(IntOp::Subtract), &counts)
    }

    /// Returns the key table and an int. Adding or removing a key changes one of them: it either increases the int or
    /// creates a new table.
    fn load_version(&mut self, dictionary: Value) -> [Value; 2] {
        let counts = [self.load_length(dictionary), self.load_removed_count(dictionary)];
        [self.load_key_table(dictionary), self.emit(Op::Int(IntOp::Add), &counts)]
    }

    /// Returns a bool that is true if `dictionary` still has `version`.
    fn compare_version(&mut self, dictionary: Value, version: [Value; 2]) -> Value {
        let [table, count] = self.load_version(dictionary);
        let is_same_table = self.emit(Op::Identical, &[table, version[0]]);
        let is_same_count = self.emit(Op::CompareInts(Comparison::Equal), &[count, version[1]]);
        self.emit(Op::And, &[is_same_table, is_same_count])
    }

    /// Returns the number of characters, elements or entries of a string, list or dictionary, as a number.
    fn emit_count(&mut self, value: Value) -> Value {
        let merge_point = self.create_merge_point();
        self.exit_if_type(value, super::LIST, merge_point, |this| this.load_length(value));
        self.exit_if_type(value, DICTIONARY, merge_point, |this| this.count_entries(value));
        let count = self.call_runtime(RuntimeFunction::CountCharacters, &[value]);
        let count = self.finish_merge(merge_point, count);
        self.emit(Op::IntToNumber, &[count])
    }

    /// Returns the value for `key`, or nil.
    fn load_entry(&mut self, dictionary: Value, key: Value) -> Value {
        let load = |this: &mut Self, index| this.load_item(dictionary, index);
        self.emit_key_lookup(dictionary, key, load, |this| this.builder().missing())
    }

    /// Stores `value` for `key`. If the key is new, first calls `check_new_key`.
    fn store_entry(&mut self, [dictionary, key, value]: [Value; 3], check_new_key: impl FnOnce(&mut Self)) {
        let replace = |this: &mut Self, index| {
            this.store_item(dictionary, index, value);
            value
        };
        self.emit_key_lookup(dictionary, key, replace, |this| {
            check_new_key(this);
            let arguments = [this.load_key_table(dictionary), this.load_length(dictionary), key];
            let table = this.emit(Op::AddKey, &arguments);
            this.emit(Op::Store(get_field_access(Field::Keys)), &[dictionary, table]);
            this.emit_append(dictionary, value);
            value
        });
    }

    /// Removes `key`, and returns its value or nil.
    fn remove_entry(&mut self, dictionary: Value, key: Value) -> Value {
        let remove = |this: &mut Self, index| {
            let value = this.load_item(dictionary, index);
            detach_from_literal(this, dictionary);
            this.call_runtime(RuntimeFunction::RemoveEntry, &[dictionary, index]);
            this.mark_write(Note::REMOVED_ENTRY, &[dictionary, key]);
            value
        };
        self.emit_key_lookup(dictionary, key, remove, |this| this.builder().missing())
    }

    /// Returns the index of `key` or -1, and a bool that is true if it was found.
    fn find_key(&mut self, dictionary: Value, key: Value) -> (Value, Value) {
        let arguments = [self.load_key_table(dictionary), self.load_length(dictionary), key];
        let index = self.call_runtime(RuntimeFunction::FindKey, &arguments);
        (index, self.compare_with_zero(index, Comparison::GreaterOrEqual))
    }

    /// Returns the result of `if_found` for the index of `key`, or else that of `if_absent`. For a constant key, it
    /// first tries the indices that the key has in literals.
    fn emit_key_lookup(
        &mut self,
        dictionary: Value,
        key: Value,
        if_found: impl Fn(&mut Self, Value) -> Value,
        if_absent: impl FnOnce(&mut Self) -> Value,
    ) -> Value {
        let merge_point = self.create_merge_point();
        let constant_key = self.builder().body.constant(key);
        let literal_indices = constant_key.and_then(|key| self.key_tables().indices.get(&key).cloned());
        for (literal_index, tables) in literal_indices.unwrap_or_default() {
            let (index, mismatch) = (self.builder().int(literal_index), self.builder().new_block());
            let table = self.load_key_table(dictionary);
            if !tracks_literal_shapes(self) {
                // The key of a removed entry must not be loaded.
                let removed_count = self.load_removed_count(dictionary);
                let is_dense = self.compare_with_zero(removed_count, Comparison::Equal);
                self.builder().branch_if_false(is_dense, mismatch);
                let length = self.load_length(dictionary);
                let exists = self.emit(Op::InBounds, &[index, length]);
                self.builder().branch_if_false(exists, mismatch);
                // String literals are interned. A key that is equal but not identical falls through to `FindKey`.
                let found = self.emit(Op::LoadElement, &[table, index]);
                let is_match = self.emit(Op::Identical, &[found, key]);
                self.builder().branch_if_false(is_match, mismatch);
            } else {
                // A table of this shape starts with its literal's keys. Inference usually decides this test.
                let is_match = self.builder().is(table, tables);
                self.builder().branch_if_false(is_match, mismatch);
            }
            self.jump_to_merge(merge_point, |this| if_found(this, index));
            self.builder().switch_to(mismatch);
        }
        let (index, exists) = self.find_key(dictionary, key);
        self.exit_unless(exists, merge_point, if_absent);
        let result = if_found(self, index);
        self.finish_merge(merge_point, result)
    }

    /// Returns the first index from `start` on whose entry is not removed. It is not below the length if there is none.
    fn find_live_entry(&mut self, dictionary: Value, start: Value) -> Value {
        let (merge_point, removed_count) = (self.create_merge_point(), self.load_removed_count(dictionary));
        let is_dense = self.compare_with_zero(removed_count, Comparison::Equal);
        self.exit_if(is_dense, merge_point, |_| start);
        let arguments = [self.load_key_table(dictionary), self.load_length(dictionary), start];
        let index = self.call_runtime(RuntimeFunction::FindLiveEntry, &arguments);
        self.finish_merge(merge_point, index)
    }

    fn load_key(&mut self, dictionary: Value, index: Value) -> Value {
        let table = self.load_key_table(dictionary);
        self.emit(Op::LoadElement, &[table, index])
    }

    /// Creates a list with the result of `emit_element` for the index of each entry.
    fn collect_entries(
        &mut self,
        dictionary: Value,
        emit_element: impl FnOnce(&mut Self, Value) -> Value,
    ) -> Value {
        let (count, zero) = (self.count_entries(dictionary), self.builder().int(0));
        let cursor = self.create_temporary(Type::INT, zero);
        self.generate_list(count, |this, _| {
            let start = this.load_local(cursor);
            let index = this.find_live_entry(dictionary, start);
            let next = this.add_to_int(index, 1);
            this.store_local(cursor, next);
            emit_element(this, index)
        })
    }
}

/// Returns true if every removal calls [`detach_from_literal`]. The checker needs one table shape for each dictionary.
fn tracks_literal_shapes(emitter: &mut impl EmitDictionaries) -> bool {
    !emitter.has_external_removals() && !emitter.program().is_for_checker
}

/// If `dictionary` has the table shape of a literal, moves its keys to a table of another shape. This precedes each
/// removal, so a table with a literal's shape has only had keys appended.
fn detach_from_literal(emitter: &mut impl EmitDictionaries, dictionary: Value) {
    let literal_tables = emitter.key_tables().literal_tables.clone();
    if literal_tables.is_never() || !tracks_literal_shapes(emitter) {
        return;
    }
    let source = emitter.load_key_table(dictionary);
    let is_literal = emitter.builder().is(source, literal_tables);
    emitter.emit_if(is_literal, |this| {
        let (zero, length) = (this.builder().int(0), this.load_length(dictionary));
        let (empty, _) = this.create_array(zero);
        let copy = this.create_temporary(Type::from_kind(ObjectKind::Array), empty);
        this.emit_counted_loop([zero, length], |this, index| {
            let arguments = [this.load_local(copy), index, this.emit(Op::LoadElement, &[source, index])];
            let extended = this.emit(Op::AddKey, &arguments);
            this.store_local(copy, extended);
        });
        let table = this.load_local(copy);
        this.emit(Op::Store(get_field_access(Field::Keys)), &[dictionary, table]);
    });
}

fn declare_key_table(emitter: &mut impl EmitDictionaries, keys: Vec<Constant>) -> GlobalId {
    let known_shape = emitter.key_tables().shapes.get(&keys).copied();
    let shape = known_shape.unwrap_or_else(|| declare_array_shape(emitter.program()));
    if let Some(&global) = emitter.key_tables().globals.get(&keys) {
        return global;
    }
    let span = emitter.builder().location.span;
    let global = Global { name: "key table".to_owned(), span, ty: Type::from_shape(shape), debug_type: None };
    let global = emitter.program().globals.push(global);
    emitter.key_tables().shapes.insert(keys.clone(), shape);
    emitter.key_tables().globals.insert(keys, global);
    global
}

pub fn declare_dictionary_shape(program: &mut Program, items: Shape, tables: Type) -> Shape {
    let fields = vec![
        (Field::Length, Type::INT),
        (Field::Items, Type::from_shape(items)),
        (Field::Keys, tables),
        (Field::RemovedCount, Type::INT),
    ];
    program.declare_shape(ObjectKind::Dict, "dictionary", fields)
}

fn create_dictionary(
    emitter: &mut impl Emitter,
    items: NewArray,
    table: (Value, Type),
    length: Value,
) -> Value {
    let shape = declare_dictionary_shape(emitter.program(), items.1, table.1);
    let zero = emitter.builder().int(0);
    let dictionary = emitter.emit(Op::New(shape), &[length, items.0, table.0, zero]);
    emitter.mark_write(Note::CREATED_COLLECTION, &[dictionary]);
    dictionary
}
