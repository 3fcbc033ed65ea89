//! Liveness analysis, so that a value which is never used again is not a root for the collector.

use brolga_mir::{Block, Body, Value};
use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashSet;

/// The values of one body that are live at the end of each block. A use by a debug marker does not count.
pub struct Liveness {
    live_out: SecondaryMap<Block, FxHashSet<Value>>,
}

impl Liveness {
    pub fn compute(body: &Body) -> Liveness {
        let mut predecessors = SecondaryMap::<Block, Vec<Block>>::new();
        let mut definition_blocks = SecondaryMap::<Value, Option<Block>>::new();
        // Each entry is a value that is live somewhere in a block.
        let mut worklist = Vec::new();
        for (block, data) in &body.blocks {
            data.params.iter().chain(&data.insts).for_each(|&value| definition_blocks[value] = Some(block));
            for &inst in &data.insts {
                body[inst].op.successors().iter().for_each(|&target| predecessors[target].push(block));
                worklist.extend(get_used_values(body, inst).iter().map(|&value| (value, block)));
            }
        }
        let mut live_out = SecondaryMap::<Block, FxHashSet<Value>>::new();
        while let Some((value, block)) = worklist.pop() {
            if definition_blocks[value] != Some(block) {
                let newly_live = predecessors[block].iter().filter(|&&from| live_out[from].insert(value));
                worklist.extend(newly_live.map(|&from| (value, from)));
            }
        }
        Liveness { live_out }
    }

    /// Returns the values that are live before the instruction at `index` in `block`. If `is_call_in_progress`, that
    /// instruction has already read its operands.
    pub fn find_live_values(
        &self,
        body: &Body,
        block: Block,
        index: usize,
        is_call_in_progress: bool,
    ) -> FxHashSet<Value> {
        let mut live = self.live_out[block].clone();
        for (offset, &inst) in body[block].insts[index..].iter().enumerate().rev() {
            live.remove(&inst);
            if offset > 0 || !is_call_in_progress {
                live.extend(get_used_values(body, inst));
            }
        }
        live
    }
}

fn get_used_values(body: &Body, inst: Value) -> &[Value] {
    if body[inst].op.is_debug_marker() { &[] } else { &body[inst].args }
}
