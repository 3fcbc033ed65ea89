//! Finds the back edges that need no instructions, so that a conditional branch can go straight to the loop's header.
//!
//! Such a block is laid out as cold, and Cranelift threads its jump away. One that needs moves stays in the loop, where
//! it is the fall-through of the exit test. Either way, an iteration takes one jump.

use brolga_mir::cfg::Cfg;
use brolga_mir::uses::{find_definition_blocks, find_uses};
use brolga_mir::{Block, Body, Op, Value};
use cranelift_entity::EntitySet;

/// Returns the blocks that only jump from a branch back to a header, with arguments that can share the registers of its
/// parameters.
pub fn find_empty_back_edges(body: &Body, cfg: &Cfg) -> EntitySet<Block> {
    let mut candidates = Vec::new();
    for (block, data) in body.blocks.iter().filter(|&(block, _)| cfg.predecessors(block).len() == 1) {
        let is_code = |&&inst: &&Value| {
            !matches!(
                body[inst].op,
                Op::Const(_) | Op::DebugValue(_) | Op::DebugExpression(..) | Op::Statement
            )
        };
        if let Some(&jump) = data.insts.iter().find(is_code)
            && let Op::Jump(header) = body[jump].op
            && header <= block
        {
            candidates
                .push((block, body[header].params.iter().copied().zip(body[jump].args.iter().copied())));
        }
    }
    let (mut empty_edges, mut uses) = (EntitySet::new(), None);
    for (block, mut variables) in candidates {
        let (blocks, users) = uses.get_or_insert_with(|| {
            (find_definition_blocks(body), find_uses(body, |value| body[value].op == Op::Param))
        });
        let can_share_register = |(param, next): (Value, Value)| {
            let is_after_next = |&(block, user): &(Block, Value)| {
                user > next
                    && !body[user].op.is_debug_marker()
                    && blocks[next].is_some_and(|defining_block| cfg.dominates(defining_block, block))
            };
            next == param || body.constant(next).is_none() && !users[param].iter().any(is_after_next)
        };
        if variables.all(can_share_register) {
            empty_edges.insert(block);
        }
    }
    empty_edges
}
