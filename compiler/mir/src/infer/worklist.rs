//! The blocks that the next analysis of a function must visit.
//!
//! An analysis descends the dominator tree, and skips each subtree that has no pending block.

use std::ops::Range;

use cranelift_entity::EntityRef;
use fixedbitset::FixedBitSet;

use crate::cfg::Cfg;
use crate::ir::*;

/// Blocks are identified by their preorder index in the dominator tree.
#[derive(Clone)]
pub(super) struct BlockWorklist {
    is_pending: FixedBitSet,
    /// For each value, the indices of its defining block and of the last block that uses it.
    use_ranges: Vec<[u32; 2]>,
}

impl BlockWorklist {
    pub fn new(body: &Body, cfg: &Cfg) -> BlockWorklist {
        let mut use_ranges = vec![[0; 2]; body.insts.len()];
        for (&block, index) in cfg.preorder.iter().zip(0..) {
            for &value in body[block].params.iter().chain(&body[block].insts) {
                use_ranges[value.index()] = [index; 2];
                body[value].args.iter().for_each(|arg| use_ranges[arg.index()][1] = index);
            }
        }
        BlockWorklist { is_pending: FixedBitSet::with_capacity(body.blocks.len()), use_ranges }
    }

    pub fn add_all(&mut self) {
        self.is_pending.insert_range(..);
    }

    pub fn add_index(&mut self, index: usize) {
        self.is_pending.insert(index);
    }

    pub fn add_definition(&mut self, value: Value) {
        self.add_index(self.use_ranges[value.index()][0] as usize);
    }

    /// Adds the blocks after the definition of `value`, up to its last use.
    pub fn add_uses(&mut self, value: Value) {
        let [own, last] = self.use_ranges[value.index()].map(|index| index as usize);
        if own < last {
            self.is_pending.insert_range(own + 1..last + 1);
        }
    }

    /// Returns true if any block of `subtree` is pending, and removes its root from the worklist.
    pub fn take(&mut self, subtree: Range<usize>) -> bool {
        let first = subtree.start;
        let is_needed = self.is_pending[first] || self.is_pending.contains_any_in_range(subtree);
        self.is_pending.remove(first);
        is_needed
    }
}
