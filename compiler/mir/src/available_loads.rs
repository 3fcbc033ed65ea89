//! The dataflow state for load forwarding: the values that memory locations are known to hold at one point.

use crate::ir::Value;

/// Tracking more would cost registers as well as compile time.
const MAX_ENTRIES: usize = 24;

/// `Tag` is what its user needs to decide whether a write invalidates an entry.
#[derive(Clone)]
pub struct AvailableLoads<Address, Tag = ()>(Vec<Entry<Address, Tag>>);

#[derive(Clone, Copy)]
struct Entry<Address, Tag> {
    address: Address,
    value: Value,
    tag: Tag,
}

impl<Address, Tag> Default for AvailableLoads<Address, Tag> {
    fn default() -> Self {
        AvailableLoads(Vec::new())
    }
}

impl<Address: Copy + PartialEq, Tag: Copy> AvailableLoads<Address, Tag> {
    /// Returns the entries on which all of `predecessors` agree.
    pub fn intersect<'a>(mut predecessors: impl Iterator<Item = &'a Self>) -> Self
    where
        Self: 'a,
    {
        let mut entries = Vec::with_capacity(MAX_ENTRIES);
        entries.extend_from_slice(predecessors.next().map_or(&[], |first| &first.0));
        for other in predecessors {
            entries.retain(|entry| other.get(entry.address) == Some(entry.value));
        }
        AvailableLoads(entries)
    }

    pub fn get(&self, address: Address) -> Option<Value> {
        self.0.iter().find(|entry| entry.address == address).map(|entry| entry.value)
    }

    /// Records that `address`, which must have no entry, holds `value`. Evicts the oldest entry if the set is full.
    pub fn insert(&mut self, address: Address, value: Value, tag: Tag) {
        if self.0.len() == MAX_ENTRIES {
            self.0.remove(0);
        }
        self.0.push(Entry { address, value, tag });
    }

    /// Removes the entries for which `may_be_written` returns true.
    pub fn invalidate(&mut self, may_be_written: impl Fn(Address, Tag) -> bool) {
        self.0.retain(|entry| !may_be_written(entry.address, entry.tag));
    }
}
