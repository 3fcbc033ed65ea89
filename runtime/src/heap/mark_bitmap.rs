//! The mark bitmap, which has one bit for each word of a space. Marking an object sets the bits of all its words.

use std::ops::Range;

use crate::shapes::Shapes;
use crate::value::Object;

pub const WORD: usize = brolga_abi::layout::WORD as usize;
pub const BLOCK_WORDS: usize = u64::BITS as usize;

pub struct MarkBitmap {
    pub start: usize,
    pub size: usize,
    pub blocks: Vec<u64>,
}

impl MarkBitmap {
    /// Returns `None` if the bitmap cannot be allocated.
    pub fn new(extent: Range<usize>) -> Option<MarkBitmap> {
        let (mut blocks, block_count) = (Vec::new(), extent.len() / WORD / BLOCK_WORDS + 1);
        blocks.try_reserve_exact(block_count).ok()?;
        blocks.resize(block_count, 0);
        Some(MarkBitmap { start: extent.start, size: extent.len(), blocks })
    }

    #[inline(always)]
    pub fn contains_address(&self, address: usize) -> bool {
        address.wrapping_sub(self.start) < self.size
    }

    /// Returns the block index and the bit index of `address`.
    #[inline(always)]
    pub fn get_bit_position(&self, address: usize) -> (usize, usize) {
        let word = (address - self.start) / WORD;
        (word / BLOCK_WORDS, word % BLOCK_WORDS)
    }

    #[inline(always)]
    pub fn is_marked(&self, address: usize) -> bool {
        let (block, bit) = self.get_bit_position(address);
        self.blocks[block] >> bit & 1 != 0
    }

    /// Marks the objects reachable from `worklist`, and returns their total size. Returns `None` if the worklist cannot
    /// grow.
    ///
    /// # Safety
    /// Each address in `worklist` must be that of an object in this space.
    pub unsafe fn mark_reachable(&mut self, shapes: &Shapes, mut worklist: Vec<usize>) -> Option<usize> {
        let (mut live, mut has_overflowed) = (0, false);
        while let Some(address) = worklist.pop() {
            if self.is_marked(address) {
                continue;
            }
            // SAFETY: Every address on the worklist is that of an object.
            let object = unsafe { Object::from_address(address) };
            let layout = shapes.get_layout(object);
            let size = layout.size();
            self.toggle_range(address..address + size);
            live += size;
            layout.for_each_slot(|slot| {
                if self.contains_address(slot.target()) {
                    match worklist.try_reserve(1) {
                        Ok(()) => worklist.push(slot.target()),
                        Err(_) => has_overflowed = true,
                    }
                }
            });
            if has_overflowed {
                return None;
            }
        }
        Some(live)
    }

    /// Inverts the bits of `object`, which marks or unmarks it.
    #[inline(always)]
    pub fn toggle_range(&mut self, object: Range<usize>) {
        let ((mut block, mut bit), mut count) = (self.get_bit_position(object.start), object.len() / WORD);
        while bit + count >= BLOCK_WORDS {
            self.blocks[block] ^= u64::MAX << bit;
            (block, bit, count) = (block + 1, 0, bit + count - BLOCK_WORDS);
        }
        self.blocks[block] ^= ((1 << count) - 1) << bit;
    }

    /// Returns the address of the first marked word at or after `address`.
    #[inline(always)]
    pub fn find_next_marked(&self, address: usize) -> Option<usize> {
        let (mut block, bit) = self.get_bit_position(address);
        let mut bits = self.blocks[block] & u64::MAX << bit;
        // Branching on the common case lets the processor speculate past the bit scan.
        let marked_address = if bits >> bit & 1 != 0 {
            address
        } else {
            while bits == 0 {
                block += 1;
                bits = *self.blocks.get(block)?;
            }
            self.start + (block * BLOCK_WORDS + bits.trailing_zeros() as usize) * WORD
        };
        Some(marked_address)
    }
}
