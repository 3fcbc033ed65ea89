//! Loop-invariant code motion (LICM) for arithmetic, conversions and loads that are valid before the loop.
//!
//! Only innermost loops without calls gain: across a call, the hoisted result would be spilled and reloaded.

use rustc_hash::FxHashSet;

use super::canonicalize::canonicalize;
use super::hoisting::{can_speculate, compute_writes};
use crate::cfg::{Cfg, Loops, find_unlikely_blocks};
use crate::effects::Effects;
use crate::ir::*;

/// Requires and preserves canonical form. Returns true if `body` changed.
pub fn hoist_loop_invariants(body: &mut Body, effects: &Effects) -> bool {
    let cfg = Cfg::compute(body);
    let is_unlikely = find_unlikely_blocks(body, &cfg);
    let mut has_changed = false;
    for blocks in Loops::compute(body, &cfg).innermost(body) {
        let likely_blocks: Vec<Block> = blocks.iter().copied().filter(|&block| !is_unlikely[block]).collect();
        let mut insts = likely_blocks.iter().flat_map(|&block| &body[block].insts);
        if !insts.any(|&inst| body[inst].op.is_out_of_line()) {
            has_changed |= hoist_from_loop(body, &cfg, effects, &blocks, |block| is_unlikely[block]);
        }
    }
    if has_changed {
        canonicalize(body);
    }
    has_changed
}

/// Returns true if it hoisted anything. Constants are hoisted with the rest, as they may be its operands.
fn hoist_from_loop(
    body: &mut Body,
    cfg: &Cfg,
    effects: &Effects,
    blocks: &[Block],
    is_unlikely: impl Fn(Block) -> bool,
) -> bool {
    let (header, written) = (blocks[0], compute_writes(body, blocks, effects));
    let (entries, latches): (Vec<Block>, Vec<Block>) =
        cfg.predecessors(header).iter().partition(|&&from| from < header);
    let &[preheader] = &entries[..] else { return false };
    let (mut varying, mut invariant) = (FxHashSet::<Value>::default(), Vec::new());
    for &block in blocks {
        let runs_every_iteration = latches.iter().all(|&latch| cfg.dominates(block, latch));
        varying.extend(&body[block].params);
        for &value in &body[block].insts {
            let inst = &body[value];
            let is_profitable = match inst.op {
                Op::Const(_) => true,
                _ if is_unlikely(block) => false,
                // A test is cheaper beside its branch.
                _ if inst.ty.is_subtype_of(&Type::BOOL) => false,
                Op::Load(_) | Op::LoadGlobal(_) | Op::ExtendInt => true,
                _ => runs_every_iteration,
            };
            if is_profitable
                && !inst.args.iter().any(|arg| varying.contains(arg))
                && can_speculate(inst, |arg| body[arg].ty.clone())
                && !effects.get_accessed(body, inst).overlaps(written)
            {
                invariant.push(value);
            } else {
                varying.insert(value);
            }
        }
    }
    if invariant.iter().all(|&value| body.constant(value).is_some()) {
        return false;
    }
    blocks.iter().for_each(|&block| body[block].insts.retain(|inst| varying.contains(inst)));
    let terminator_index = body[preheader].insts.len() - 1;
    body[preheader].insts.splice(terminator_index..terminator_index, invariant);
    true
}
