//! The interpreter's objects, with a mark-and-sweep collector that runs between instructions.

use std::collections::HashMap;
use std::mem;
use std::rc::Rc;

use brolga_abi::errors::OUT_OF_MEMORY_MESSAGE;
use brolga_abi::layout::{ObjectKind, Shape};
use brolga_mir::StringId;
use cranelift_entity::EntityRef;
use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use crate::object_table::ObjectTable;
use crate::stop::{Result, Stop};
use crate::value::{ObjectId, Value};

const MIN_COLLECTION_THRESHOLD: usize = 4 << 20;

#[derive(Clone, Debug)]
pub struct Object {
    pub shape: Shape,
    /// Counts the instances, collections and closures with captures from 1, in allocation order. It is 0 for the rest.
    pub serial: u32,
    pub contents: Contents,
    /// The fields in the order of the shape's declaration, an array's elements, a rope's halves or a table's keys.
    pub slots: Vec<Value>,
}

/// What an object holds besides its slots.
#[derive(Clone, Debug)]
pub enum Contents {
    SlotsOnly,
    /// For an instance: the slot of each property that its shape does not declare.
    Overflow(Box<IndexMap<StringId, usize, FxBuildHasher>>),
    FlatString(Rc<FlatString>),
    Rope {
        byte_count: usize,
        char_count: usize,
    },
    /// The index of each key that is not removed.
    KeyTable(HashMap<Key, usize>),
}

#[derive(Debug)]
pub struct FlatString {
    pub text: Rc<str>,
    /// The byte offset of each character. None if all are ASCII.
    pub char_offsets: Option<Box<[u32]>>,
}

/// A dictionary key in canonical form.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Key {
    Number(u64),
    String(Rc<str>),
    Nil,
    Bool(bool),
    Object(ObjectId),
}

#[derive(Clone)]
pub struct Heap {
    pub objects: ObjectTable,
    last_serial: u32,
    used_bytes: usize,
    collection_threshold: usize,
    pub max_bytes: usize,
}

impl Object {
    pub fn estimate_bytes(&self) -> usize {
        let content_bytes = match &self.contents {
            Contents::FlatString(flat) => {
                flat.text.len() + flat.char_offsets.as_deref().map_or(0, size_of_val)
            }
            Contents::KeyTable(indices) => indices.capacity() * size_of::<(Key, usize)>(),
            _ => 0,
        };
        size_of::<Object>() + size_of_val(&self.slots[..]) + content_bytes
    }
}

impl Heap {
    pub fn new(max_bytes: usize) -> Heap {
        let collection_threshold = MIN_COLLECTION_THRESHOLD.min(max_bytes);
        Heap {
            objects: ObjectTable::default(),
            last_serial: 0,
            used_bytes: 0,
            collection_threshold,
            max_bytes,
        }
    }

    pub fn allocate(&mut self, shape: Shape, contents: Contents, slots: Vec<Value>) -> Value {
        let has_serial = match shape.kind() {
            ObjectKind::Instance | ObjectKind::List | ObjectKind::Dict => true,
            kind => kind == ObjectKind::Closure && !slots.is_empty(),
        };
        self.last_serial = self.last_serial.wrapping_add(has_serial.into());
        let (id, serial) = (self.objects.take_free_id(), if has_serial { self.last_serial } else { 0 });
        self.replace(id, Object { shape, serial, contents, slots });
        Value::Object(id)
    }

    pub fn replace(&mut self, id: ObjectId, object: Object) {
        self.used_bytes += object.estimate_bytes();
        *self.objects.get_slot_mut(id) = Some(object);
    }

    /// Fails if one object of `byte_count` bytes cannot fit. Call it before building a large one.
    pub fn check_size(&self, byte_count: usize) -> Result<()> {
        if byte_count <= self.max_bytes {
            Ok(())
        } else {
            Err(Stop::Failed(OUT_OF_MEMORY_MESSAGE.to_owned()))
        }
    }

    pub fn max_string_length(&self) -> usize {
        self.max_bytes.min(brolga_abi::strings::MAX_STRING_LENGTH)
    }

    pub fn needs_collection(&self) -> bool {
        self.used_bytes > self.collection_threshold
    }

    /// Frees the objects that `roots` do not reach. Fails if the others exceed the limit.
    pub fn collect(&mut self, roots: impl Iterator<Item = Value>) -> Result<()> {
        let get_id = |value: Value| if let Value::Object(id) = value { Some(id) } else { None };
        let mut is_marked = vec![false; self.objects.capacity()];
        let mut root_count = 0;
        let mut worklist: Vec<ObjectId> = roots.inspect(|_| root_count += 1).filter_map(get_id).collect();
        self.used_bytes = 0;
        while let Some(id) = worklist.pop() {
            if !mem::replace(&mut is_marked[id.index()], true) {
                self.used_bytes += self[id].estimate_bytes();
                worklist.extend(self[id].slots.iter().copied().filter_map(get_id));
            }
        }
        for index in (0..is_marked.len()).filter(|&index| !is_marked[index]) {
            self.objects.remove(ObjectId::new(index));
        }
        // Allocating as much as a collection visits keeps the total cost linear.
        let headroom = (self.used_bytes + root_count * size_of::<Value>()).max(MIN_COLLECTION_THRESHOLD);
        let remaining = self.max_bytes.saturating_sub(self.used_bytes).max(self.max_bytes / 8);
        self.collection_threshold = self.used_bytes + headroom.min(remaining);
        self.check_size(self.used_bytes)
    }
}

impl std::ops::Index<ObjectId> for Heap {
    type Output = Object;

    fn index(&self, id: ObjectId) -> &Object {
        self.objects.get(id).expect("a reachable object is not freed")
    }
}

impl std::ops::IndexMut<ObjectId> for Heap {
    fn index_mut(&mut self, id: ObjectId) -> &mut Object {
        self.objects.get_slot_mut(id).as_mut().expect("a reachable object is not freed")
    }
}
