//! Loop vectorisation: runs most iterations of an element-wise loop in a *vector loop*, without bounds checks.
//!
//! The vector loop precedes the original, and stops before any iteration in which a check or the loop's test would
//! fail. Each lane performs the original operations, so results are identical. A reduction would need reassociation.

mod emit;
mod plan;

use super::canonicalize::canonicalize;
use crate::cfg::{Cfg, Loops, find_unlikely_blocks};
use crate::effects::Effects;
use crate::ir::*;
use plan::Plan;

/// Requires and preserves canonical form. Returns true if `body` changed.
pub fn vectorize_loops(body: &mut Body, effects: &Effects) -> bool {
    if !body.insts.values().any(|inst| inst.op == Op::StoreElement) {
        return false;
    }
    let cfg = Cfg::compute(body);
    let is_unlikely = find_unlikely_blocks(body, &cfg);
    let loops = Loops::compute(body, &cfg).innermost(body);
    let candidates = loops.iter().filter(|blocks| !is_unlikely[blocks[0]]);
    let plans: Vec<Plan> =
        candidates.filter_map(|blocks| Plan::compute(body, &cfg, effects, blocks)).collect();
    plans.iter().for_each(|plan| emit::emit_vector_loop(body, plan));
    if !plans.is_empty() {
        canonicalize(body);
    }
    !plans.is_empty()
}
