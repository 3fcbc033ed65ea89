//! The storage of the heap's objects. A clone shares it, and a write copies only the chunk that it changes.

use std::rc::Rc;

use cranelift_entity::EntityRef;

use crate::heap::Object;
use crate::value::ObjectId;

const CHUNK_LENGTH: usize = 64;

#[derive(Clone, Default)]
pub struct ObjectTable {
    chunks: Vec<Rc<[Option<Object>; CHUNK_LENGTH]>>,
    free_ids: Vec<ObjectId>,
    /// The total size of the chunks that writes have copied because a clone shared them.
    pub copied_bytes: u64,
}

impl ObjectTable {
    /// One more than the highest index.
    pub fn capacity(&self) -> usize {
        self.chunks.len() * CHUNK_LENGTH
    }

    pub fn estimate_clone_bytes(&self) -> usize {
        size_of_val(&self.chunks[..]) + size_of_val(&self.free_ids[..])
    }

    pub fn get(&self, id: ObjectId) -> Option<&Object> {
        self.chunks[id.index() / CHUNK_LENGTH][id.index() % CHUNK_LENGTH].as_ref()
    }

    pub fn get_slot_mut(&mut self, id: ObjectId) -> &mut Option<Object> {
        let chunk = &mut self.chunks[id.index() / CHUNK_LENGTH];
        if Rc::strong_count(chunk) > 1 {
            let object_bytes: usize = chunk.iter().flatten().map(Object::estimate_bytes).sum();
            self.copied_bytes += object_bytes.max(size_of_val(&**chunk)) as u64;
        }
        &mut Rc::make_mut(chunk)[id.index() % CHUNK_LENGTH]
    }

    /// Returns an ID whose slot is empty.
    pub fn take_free_id(&mut self) -> ObjectId {
        if self.free_ids.is_empty() {
            let start = self.capacity();
            self.free_ids.extend((start..start + CHUNK_LENGTH).rev().map(ObjectId::new));
            self.chunks.push(Rc::new([const { None }; CHUNK_LENGTH]));
        }
        self.free_ids.pop().expect("a new chunk has free slots")
    }

    pub fn remove(&mut self, id: ObjectId) {
        if self.get(id).is_some() {
            *self.get_slot_mut(id) = None;
            self.free_ids.push(id);
        }
    }
}
