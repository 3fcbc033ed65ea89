//! Key tables: the keys of dictionaries in insertion order, with a hash index. See
//! [`layout::key_table`](brolga_abi::layout::key_table) for the layout, which compiled code also searches.
//!
//! A dictionary uses the prefix that is as long as itself. So dictionaries share a table for as long as they insert
//! the same keys in the same order. Each copies it before its first removal.

use std::cell::Cell;
use std::mem::offset_of;

use brolga_abi::layout::WORD;
use brolga_abi::layout::key_table::{
    BUCKET_INDICES, BUCKET_OVERFLOW, BUCKET_SLOTS, BUCKET_WORDS, POSITION_SHIFT, compute_tag,
};

use super::array::ArrayObject;
use crate::arch::match_bytes;
use crate::value::Value;

/// The last element of a table has the key count in its low half. Above that are the index of the first key that is not
/// removed, and `PRIVATE_BIT`.
const FIRST_LIVE_SHIFT: u32 = 32;
const INDEX_MASK: u64 = (1 << 30) - 1;
const PRIVATE_BIT: u64 = 1 << 62;

#[derive(Clone, Copy)]
pub struct KeyTable(pub ArrayObject);

#[repr(C)]
struct Bucket {
    /// The tags of the slots, followed by the overflow flag.
    control: Cell<[u8; 16]>,
    key_indices: [Cell<u32>; BUCKET_SLOTS as usize],
}

const _: () = assert!(size_of::<Bucket>() == (BUCKET_WORDS * WORD) as usize);
const _: () = assert!(offset_of!(Bucket, key_indices) == BUCKET_INDICES as usize);

impl Bucket {
    /// Returns the slots that have `tag`.
    #[inline(always)]
    fn find_slots(&self, tag: u8) -> impl Iterator<Item = usize> {
        let mut mask = match_bytes(self.control.get(), tag) & ((1 << BUCKET_SLOTS) - 1);
        std::iter::from_fn(move || {
            let slot = (mask != 0).then(|| mask.trailing_zeros() as usize)?;
            mask &= mask - 1;
            Some(slot)
        })
    }

    #[inline(always)]
    fn control_byte(&self, index: usize) -> &Cell<u8> {
        &self.control.as_array_of_cells()[index]
    }
}

impl KeyTable {
    /// Returns the capacity of an array that can hold a table of more than `key_count` keys.
    pub fn compute_array_capacity(key_count: usize) -> u32 {
        let key_capacity = (key_count + 1).next_power_of_two().max(BUCKET_WORDS as usize);
        u32::try_from(2 * key_capacity + 1).unwrap_or(u32::MAX)
    }

    pub fn key_capacity(self) -> usize {
        self.0.capacity() as usize / 2
    }

    fn read_state(self) -> u64 {
        self.0.get_element(2 * self.key_capacity()).map_or(0, Value::to_bits)
    }

    fn write_state(self, state: u64) {
        self.0.set_untraced_element(2 * self.key_capacity(), state);
    }

    pub fn key_count(self) -> usize {
        (self.read_state() & INDEX_MASK) as usize
    }

    pub fn set_key_count(self, count: usize) {
        self.write_state(self.read_state() & !INDEX_MASK | count as u64);
    }

    /// Returns true if the table is known to belong to one dictionary, which may therefore remove its keys.
    pub fn is_private(self) -> bool {
        self.read_state() & PRIVATE_BIT != 0
    }

    pub fn mark_private(self) {
        self.write_state(self.read_state() | PRIVATE_BIT);
    }

    /// Returns `None` for a removed key, and past the end.
    pub fn get_key(self, index: usize) -> Option<Value> {
        (index < self.key_count()).then(|| self.read_element(index)).filter(|&key| key != Value::ABSENT)
    }

    /// Returns the first index from `start` on whose key is not removed, or else the key count.
    pub fn find_live_index(self, start: usize) -> usize {
        let first_live_index = (self.read_state() >> FIRST_LIVE_SHIFT & INDEX_MASK) as usize;
        let is_live = |&index: &usize| self.read_element(index) != Value::ABSENT;
        (start.max(first_live_index)..self.key_count()).find(is_live).unwrap_or(self.key_count())
    }

    /// Keeps a search for the first entry constant-time in a dictionary that is used as a queue.
    pub fn update_first_live_index(self) {
        let others = self.read_state() & !(INDEX_MASK << FIRST_LIVE_SHIFT);
        self.write_state(others | (self.find_live_index(0) as u64) << FIRST_LIVE_SHIFT);
    }

    /// Returns the index of a key that has `hash` and satisfies `is_match`. The key capacity must not be 0.
    #[inline(always)]
    pub fn find_key(self, hash: u64, mut is_match: impl FnMut(Value) -> bool) -> Option<usize> {
        let (bucket, slot) = self.find_slot(hash, |key_index| is_match(self.read_element(key_index)))?;
        Some(bucket.key_indices[slot].get() as usize)
    }

    /// Adds the key at `key_index`, which has `hash`, to the hash index.
    #[inline(always)]
    pub fn index_key(self, hash: u64, key_index: usize) {
        for probe_count in 0.. {
            let bucket = self.get_bucket(hash, probe_count);
            if let Some(slot) = bucket.find_slots(0).next() {
                bucket.key_indices[slot].set(key_index as u32);
                return bucket.control_byte(slot).set(compute_tag(hash));
            }
            bucket.control_byte(BUCKET_OVERFLOW as usize).set(1);
        }
    }

    /// Removes the key at `key_index`, which has `hash`, from the table.
    pub fn remove_key(self, hash: u64, key_index: usize) {
        let (bucket, slot) = self.find_slot(hash, |index| index == key_index).expect("the key is indexed");
        bucket.control_byte(slot).set(0);
        // SAFETY: The slice is not used after this store, which writes no reference.
        unsafe { self.0.elements_mut()[key_index] = Value::ABSENT };
        self.update_first_live_index();
    }

    /// A key index is never reused, so a table receives too few keys to fill every bucket, and the search ends.
    #[inline(always)]
    fn find_slot<'a>(
        self,
        hash: u64,
        mut is_match: impl FnMut(usize) -> bool,
    ) -> Option<(&'a Bucket, usize)> {
        let mut probe_count = 0;
        loop {
            let bucket = self.get_bucket(hash, probe_count);
            for slot in bucket.find_slots(compute_tag(hash)) {
                if is_match(bucket.key_indices[slot].get() as usize) {
                    return Some((bucket, slot));
                }
            }
            if bucket.control_byte(BUCKET_OVERFLOW as usize).get() == 0 {
                return None;
            }
            probe_count += 1;
        }
    }

    #[inline(always)]
    fn get_bucket<'a>(self, hash: u64, probe_count: usize) -> &'a Bucket {
        let (key_capacity, bucket_words) = (self.key_capacity(), BUCKET_WORDS as usize);
        assert!(key_capacity >= bucket_words, "the key table has no hash index");
        let position = (hash >> POSITION_SHIFT) as usize + probe_count * bucket_words;
        let element_index = key_capacity + (position & (key_capacity - bucket_words));
        // SAFETY: The bucket ends within twice `key_capacity` elements. No tag or key index makes a word of it look
        // like a reference, and the rooting invariant keeps the array at this address.
        unsafe { &*(self.0.element_address(element_index as u32) as *const Bucket) }
    }

    #[inline(always)]
    fn read_element(self, index: usize) -> Value {
        self.0.get_element(index).expect("the index is within the key table")
    }
}
