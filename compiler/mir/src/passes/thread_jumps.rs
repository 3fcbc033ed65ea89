//! Jump threading: duplicates a small block that ends in a branch into each predecessor that determines the branch.

use super::duplicate_tails::{duplicate_tails, is_small};
use super::fold::{get_compared_value, match_constant_select};
use super::rotate_loops::list_rotation_edges;
use crate::cfg::Cfg;
use crate::ir::*;

/// Each copy of a switch repeats all its edges.
const MAX_DUPLICATED_EDGES_PER_SWITCH: usize = 1024;

/// Requires and preserves canonical form. Returns true if `body` changed.
pub fn thread_jumps(body: &mut Body) -> bool {
    let cfg = Cfg::compute(body);
    let mut edges: Vec<(Block, Block)> = Vec::new();
    for block in body.blocks.keys().filter(|&block| !cfg.is_loop_header(block) && is_small(body, block)) {
        let deciding = cfg.predecessors(block).iter().filter(|&&from| is_decided_on_edge(body, from, block));
        let start = edges.len();
        edges.extend(deciding.map(|&from| (from, block)));
        let target_count = body.successors(block).len();
        if target_count > 2 && (edges.len() - start) * target_count > MAX_DUPLICATED_EDGES_PER_SWITCH {
            edges.truncate(start);
        }
    }
    edges.extend(list_rotation_edges(
        body,
        &cfg,
        body.blocks.keys().filter(|&it| is_flag_loop(body, &cfg, it)),
    ));
    duplicate_tails(body, &edges)
}

/// Returns true if `block` is a loop header that branches on a flag which is constant on entry, as in `while (!done)`.
/// Once the loop is rotated, each assignment to the flag can be threaded to its target.
fn is_flag_loop(body: &Body, cfg: &Cfg, block: Block) -> bool {
    let Inst { op: Op::Branch(_), args, .. } = &body[body.terminator(block)] else { return false };
    let Some(index) = body[block].params.iter().position(|&param| param == args[0]) else { return false };
    let mut entries = cfg.predecessors(block).iter().filter(|&&from| from < block);
    cfg.is_loop_header(block)
        && entries.all(|&from| body.constant(body[body.terminator(from)].args[index]).is_some())
}

/// Returns true if a copy of `block` in `from` would simplify: its condition is constant, or is computed in `from`.
fn is_decided_on_edge(body: &Body, from: Block, block: Block) -> bool {
    let (jump, last) = (&body[body.terminator(from)], &body[body.terminator(block)]);
    if !matches!((&jump.op, &last.op), (Op::Jump(_), Op::Branch(_) | Op::Switch(_))) {
        return false;
    }
    let resolve_param = |value: Value| {
        body[block].params.iter().position(|&param| param == value).map(|index| jump.args[index])
    };
    let is_constant = |value: &Value| body.constant(resolve_param(*value).unwrap_or(*value)).is_some();
    let tested = &body[last.args[0]];
    if let Some(arg) = resolve_param(last.args[0]) {
        return matches!(last.op, Op::Branch(_))
            || is_constant(&arg)
            || body[arg].ty.single_shape().is_some();
    }
    match &tested.op {
        Op::Is(test) => resolve_param(tested.args[0])
            .is_some_and(|arg| test.evaluate_for_type(&body[arg].ty).is_some() || body[arg].ty == Type::BOOL),
        Op::CompareNumbers(_)
            if let Some(arg) = get_compared_value(body, last.args[0]).and_then(resolve_param) =>
        {
            is_constant(&arg) || match_constant_select(body, arg).is_some()
        }
        Op::CompareNumbers(_) | Op::CompareInts(_) | Op::EqualStrings => tested.args.iter().all(is_constant),
        _ => false,
    }
}
