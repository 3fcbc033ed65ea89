//! Inserts the checks for stack overflow and interrupts.

use cranelift_entity::{EntityRef, SecondaryMap};

use super::canonicalize::canonicalize;
use crate::cfg::{Cfg, Loops};
use crate::ir::*;
use crate::uses::Insertions;

/// Inserts a check before the first call on each path for which `may_recurse` is true. With `polls`, also inserts one
/// in each loop that may run long. Requires and preserves canonical form. Returns true if `body` changed.
pub fn insert_stack_checks(body: &mut Body, polls: bool, may_recurse: impl Fn(&Op) -> bool) -> bool {
    let cfg = Cfg::compute(body);
    let mut is_checked = SecondaryMap::<Block, bool>::new();
    let mut anchors = Vec::new();
    let loops = (polls && body.has_loop()).then(|| Loops::compute(body, &cfg));
    for (block, data) in &body.blocks {
        let mut earlier = cfg.predecessors(block).iter().filter(|&&from| from < block);
        is_checked[block] = block != body.entry() && earlier.all(|&from| is_checked[from]);
        let anchor = if cfg.is_loop_header(block)
            && loops.as_ref().is_some_and(|loops| !is_bounded_by_array(body, &cfg, loops, block))
        {
            data.insts.last()
        } else {
            data.insts
                .iter()
                .find(|&&inst| !is_checked[block] && body[inst].op.is_call() && may_recurse(&body[inst].op))
        };
        // A call in a loop's header comes before the poll at its end.
        let first_call = data.insts.iter().find(|&&inst| body[inst].op.is_call()).filter(|_| polls);
        if let Some(&anchor) = anchor.map(|anchor| first_call.unwrap_or(anchor)) {
            anchors.push(anchor);
            is_checked[block] = true;
        }
    }
    if anchors.is_empty() {
        return false;
    }
    let mut insertions = Insertions::default();
    for anchor in anchors {
        insertions.before(body, anchor, Op::CheckStack, &[]);
    }
    insertions.commit(body);
    canonicalize(body);
    true
}

/// Returns true if each iteration of the loop accesses an array at an index that has a constant, non-zero step. The size
/// of the heap then bounds the number of iterations. The loop must have no calls or inner loops, whose time is not bounded.
fn is_bounded_by_array(body: &Body, cfg: &Cfg, loops: &Loops, header: Block) -> bool {
    let mut latches = cfg.predecessors(header).iter().filter(|&&from| from >= header);
    let (Some(&latch), None) = (latches.next(), latches.next()) else { return false };
    let blocks =
        || (header.index()..=latch.index()).map(Block::new).filter(|&block| loops.contains(header, block));
    if blocks().skip(1).any(|block| cfg.is_loop_header(block))
        || blocks().flat_map(|block| &body[block].insts).any(|&inst| body[inst].op.is_out_of_line())
    {
        return false;
    }
    let find_step = |value: Value| match (&body[value].op, &body[value].args[..]) {
        (Op::Int(IntOp::Add | IntOp::Subtract) | Op::Int64(IntOp::Add | IntOp::Subtract), &[base, step]) => {
            Some((base, body.constant(step)?.as_integer()?))
        }
        _ => None,
    };
    let is_counter = |value: Value| {
        let mut incoming = body[header].params.iter().zip(&body[body.terminator(latch)].args);
        incoming.any(|(&param, &next)| {
            param == value && find_step(next).is_some_and(|(base, step)| base == param && step != 0)
        })
    };
    let accesses_at_counter = |inst: &Inst| {
        matches!(inst.op, Op::LoadElement | Op::StoreElement | Op::LoadVector(_) | Op::StoreVector(_))
            && is_counter(find_step(inst.args[1]).map_or(inst.args[1], |(base, _)| base))
    };
    let unconditional = blocks().filter(|&block| cfg.dominates(block, latch));
    unconditional.flat_map(|block| &body[block].insts).any(|&inst| accesses_at_counter(&body[inst]))
}
