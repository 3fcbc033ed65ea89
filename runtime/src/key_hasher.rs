//! The hash function of dictionary keys.
//!
//! Its seeds are random, so no choice of keys collides in every run. Programs cannot observe them, as dictionaries
//! iterate in order of insertion.

#![forbid(unsafe_code)]

use std::hash::{BuildHasher, RandomState};

use brolga_abi::layout::key_table::{HASHED_HEADER_MASK, MAX_SHORT_KEY_LENGTH, hash_word_pair};
use brolga_abi::layout::{IDENTITY_HASH_MASK, WORD};

use crate::value::Value;

pub struct KeyHasher {
    pub seeds: [u64; 2],
    last_identity_hash: u32,
}

impl Default for KeyHasher {
    fn default() -> KeyHasher {
        let state = RandomState::new();
        KeyHasher { seeds: [0u8, 1].map(|index| state.hash_one(index)), last_identity_hash: 0 }
    }
}

impl KeyHasher {
    /// Returns the hash of a flat string of `length` bytes, whose zero-padded contents are `words`.
    #[inline(always)]
    pub fn hash_words(&self, words: &[u64], length: u32) -> u64 {
        if length <= MAX_SHORT_KEY_LENGTH {
            return hash_word_pair([words[0], words[words.len() - 1]], self.seeds);
        }
        let (pairs, rest) = words.as_chunks();
        self.hash_pairs(pairs.iter().copied().chain(rest.iter().map(|&word| [word, 0])), length)
    }

    #[inline(always)]
    fn hash_pairs(&self, pairs: impl Iterator<Item = [u64; 2]>, length: u32) -> u64 {
        // The multiplications of a pair do not depend on `state`, so those of several pairs overlap. Each position
        // has its own seed, so that pairs cannot be exchanged.
        let mix_pair = |(state, seed): (u64, u64), pair| {
            (
                state.wrapping_add(hash_word_pair(pair, [seed, self.seeds[1]])),
                seed.wrapping_add(self.seeds[1] | 1),
            )
        };
        pairs.fold((length.into(), self.seeds[0]), mix_pair).0
    }

    /// Returns the hash of a canonical key that is not a string.
    #[inline]
    pub fn hash_by_identity(&self, key: Value) -> u64 {
        let word = key.as_object().map_or(key.to_bits(), |object| object.header() & HASHED_HEADER_MASK);
        hash_word_pair([word, 0], self.seeds)
    }

    /// Returns the same hash as for a flat string of these `length` bytes.
    #[cold]
    pub fn hash_bytes(&self, mut bytes: impl Iterator<Item = u8>, length: u32) -> u64 {
        let mut read_pair =
            || [(); 2].map(|()| u64::from_le_bytes([(); 8].map(|()| bytes.next().unwrap_or(0))));
        if length <= MAX_SHORT_KEY_LENGTH {
            return self.hash_words(&read_pair()[..length.div_ceil(WORD).max(1) as usize], length);
        }
        self.hash_pairs((0..length.div_ceil(2 * WORD)).map(|_| read_pair()), length)
    }

    /// Returns an identity hash for an object's header. It is not zero, and repeats only after all others.
    pub fn create_identity_hash(&mut self) -> u32 {
        self.last_identity_hash = self.last_identity_hash % IDENTITY_HASH_MASK + 1;
        self.last_identity_hash
    }
}

#[cfg(test)]
mod tests {
    use brolga_abi::layout::key_table::{BUCKET_SLOTS, BUCKET_WORDS, POSITION_SHIFT};

    use super::*;

    #[test]
    fn bytes_and_words_have_the_same_hash() {
        let hasher = KeyHasher::default();
        for length in 0..70u8 {
            let mut padded: Vec<u8> = (1..=length).collect();
            padded.resize(padded.len().max(1).next_multiple_of(8), 0);
            let words: Vec<u64> = padded.as_chunks().0.iter().copied().map(u64::from_le_bytes).collect();
            assert_eq!(
                hasher.hash_bytes(1..=length, length.into()),
                hasher.hash_words(&words, length.into())
            );
        }
    }

    #[test]
    fn regular_keys_overflow_buckets_as_rarely_as_random_ones() {
        const KEY_COUNT: usize = 4096;
        let hash_text = |hasher: &KeyHasher, text: String| hasher.hash_bytes(text.bytes(), text.len() as u32);
        let hash_number =
            |hasher: &KeyHasher, number: f64| hasher.hash_by_identity(Value::from_number(number));
        type KeyFamily<'a> = &'a dyn Fn(&KeyHasher, usize) -> u64;
        let families: [KeyFamily; 7] = [
            &|hasher, index| hash_number(hasher, index as f64),
            &|hasher, index| hash_number(hasher, (index << 20) as f64 + 0.5),
            &|hasher, index| hash_number(hasher, (index + (1 << 52)) as f64),
            &|hasher, index| hash_text(hasher, format!("{index}")),
            &|hasher, index| hash_text(hasher, format!("identifier{index}")),
            &|hasher, index| hash_text(hasher, format!("{index:040}/index.html")),
            &|hasher, index| hash_text(hasher, format!("{:016}{:016}", index / 64, index % 64)),
        ];
        for seed in 0..100 {
            let seeds = [1, 2].map(|index| hash_word_pair([seed, index], [u64::MAX / 7, u64::MAX / 11]));
            let hasher = KeyHasher { seeds, last_identity_hash: 0 };
            for (family, hash_key) in families.iter().enumerate() {
                let mut counts = [0u32; KEY_COUNT / BUCKET_WORDS as usize];
                for index in 0..KEY_COUNT {
                    let position = (hash_key(&hasher, index) >> POSITION_SHIFT) as usize % KEY_COUNT;
                    counts[position / BUCKET_WORDS as usize] += 1;
                }
                // For random hashes the mean is 66.
                let overflow_count: u32 = counts.iter().map(|count| count.saturating_sub(BUCKET_SLOTS)).sum();
                assert!(
                    overflow_count < 160,
                    "{overflow_count} keys of family {family} overflow with seed {seed}"
                );
            }
        }
    }
}
