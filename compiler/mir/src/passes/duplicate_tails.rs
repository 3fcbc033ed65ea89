//! Tail duplication: replaces jumps to small blocks with copies of those blocks.

use rustc_hash::{FxHashMap, FxHashSet};

use super::canonicalize::canonicalize;
use super::ssa::promote_locals;
use crate::ir::*;
use crate::uses::{Insertions, find_uses};

const MAX_DUPLICATED_INSTRUCTIONS: usize = 10;

/// Each of `edges` is a jump to a block that ends in a branch or switch, and edges to the same block are adjacent.
/// Requires and preserves canonical form. Returns true if `body` changed.
pub fn duplicate_tails(body: &mut Body, edges: &[(Block, Block)]) -> bool {
    if edges.is_empty() {
        return false;
    }
    let copied: FxHashSet<Block> = edges.iter().map(|edge| edge.1).collect();
    demote_results_to_locals(body, &copied);
    for into_block in edges.chunk_by(|a, b| a.1 == b.1) {
        let block = into_block[0].1;
        let targets = body.successors(block).to_vec();
        split_outgoing_edges(body, block, &targets);
        into_block.iter().for_each(|&(from, _)| duplicate_into(body, block, from, &targets));
    }
    canonicalize(body);
    promote_locals(body);
    true
}

pub fn is_small(body: &Body, block: Block) -> bool {
    let ops = || body[block].insts.iter().map(|&inst| &body[inst].op).filter(|op| !op.is_debug_marker());
    ops().count() <= MAX_DUPLICATED_INSTRUCTIONS
        && ops().all(|op| {
            op.is_pure()
                || op.is_terminator()
                || matches!(op, Op::Load(_) | Op::LoadGlobal(_) | Op::Check(..))
        })
}

/// After duplication, a use in another block may be reached from the original or from a copy.
fn demote_results_to_locals(body: &mut Body, blocks: &FxHashSet<Block>) {
    let defined =
        |block: Block| body[block].params.iter().chain(&body[block].insts).map(move |&value| (value, block));
    let mut definitions: Vec<(Value, Block)> = blocks.iter().copied().flat_map(defined).collect();
    definitions.sort_unstable();
    let uses = find_uses(body, |value| {
        definitions.binary_search_by_key(&value, |definition_block| definition_block.0).is_ok()
    });
    let mut insertions = Insertions::default();
    for (value, definition_block) in definitions {
        let mut outside = uses[value].iter().filter(|(block, _)| *block != definition_block).peekable();
        if outside.peek().is_some() {
            let local = body.new_temporary(body[value].ty.clone());
            insertions.before(body, body.terminator(definition_block), Op::StoreLocal(local), &[value]);
            outside.for_each(|&(_, user)| insertions.read_local(body, user, value, local));
        }
    }
    insertions.commit(body);
}

fn duplicate_into(body: &mut Body, block: Block, from: Block, targets: &[Block]) {
    let jump = body[from].insts.pop().expect("the predecessor ends in a jump");
    let mut copies: FxHashMap<Value, Value> =
        body[block].params.iter().copied().zip(body[jump].args.clone()).collect();
    for original in body[block].insts.clone() {
        let inst = body[original].clone_with(|arg| copies.get(&arg).copied().unwrap_or(arg), |target| target);
        let copy = body.insts.push(inst);
        body[from].insts.push(copy);
        copies.insert(original, copy);
    }
    split_outgoing_edges(body, from, targets);
}

/// Splits each edge out of `block`, because `targets` now have several predecessors.
fn split_outgoing_edges(body: &mut Body, block: Block, targets: &[Block]) {
    let last = body.terminator(block);
    for (index, &target) in targets.iter().enumerate() {
        let edge = body.new_block();
        body.append(edge, Op::Jump(target), &[], body[last].location);
        body[last].op.successors_mut()[index] = edge;
    }
}
