//! Counts and locates the characters of a flat string in constant time, through its
//! [character index](brolga_abi::layout::string).

#![forbid(unsafe_code)]

use std::cell::Cell;

use brolga_abi::layout::string::INDEX_STRIDE;

use super::string::FlatString;

impl FlatString {
    /// Fills the character index, if the string has one and it is unfilled.
    #[inline(always)]
    pub(super) fn count_characters(self) -> u32 {
        let known_count = self.character_index().first().map(Cell::get).filter(|&count| count != 0);
        known_count.unwrap_or_else(|| self.scan_characters())
    }

    #[inline(never)]
    fn scan_characters(self) -> u32 {
        let index = self.character_index();
        let Some(count) = index.first() else { return self.as_str().chars().count() as u32 };
        let offsets = self.as_str().char_indices().step_by(INDEX_STRIDE as usize);
        index.iter().zip(offsets).for_each(|(entry, (offset, _))| entry.set(offset as u32));
        count.set(self.as_str().chars().count() as u32);
        count.get()
    }

    /// Returns the byte offset of the character at `index`, or the byte length if `index` is the character count.
    #[inline(always)]
    pub fn find_character_offset(self, index: u32) -> usize {
        let (bytes, entry_index) = (self.as_bytes(), (index / INDEX_STRIDE) as usize);
        let (start, skipped_count) = if self.as_string().is_ascii() {
            return index as usize;
        } else if entry_index == 0 || self.character_index().is_empty() {
            (0, index)
        } else if index == self.count_characters() {
            return bytes.len();
        } else {
            (self.character_index()[entry_index].get() as usize, index % INDEX_STRIDE)
        };
        // Most text is mostly ASCII.
        if let Some(&block) = bytes[start..].first_chunk()
            && (u128::from_le_bytes(block) & (u128::MAX / 0xFF * 0x80)).trailing_zeros() / 8 >= skipped_count
            && skipped_count <= INDEX_STRIDE
        {
            return start + skipped_count as usize;
        }
        (0..skipped_count).fold(start, |offset, _| offset + (bytes[offset].leading_ones() as usize).max(1))
    }
}
