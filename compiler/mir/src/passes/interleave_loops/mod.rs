//! Loop interleaving (unroll-and-jam): runs an inner loop that waits on floating-point latency for several iterations
//! of its outer loop at once.
//!
//! Each iteration of the inner loop also advances its *lookaheads*: copies of its state for the next iterations of the
//! outer loop. The outer loop's next iteration then resumes the first lookahead. A lookahead that reaches an exit keeps
//! its state, so only the original code leaves the loop. It performs the original operations, so results are identical.

mod emit;
mod plan;

use super::canonicalize::canonicalize;
use super::ssa::promote_locals;
use crate::cfg::{Cfg, Loops};
use crate::ir::*;
use crate::uses::find_definition_blocks;
use plan::{Plan, Planner};

/// Requires and preserves canonical form. Returns true if `body` changed.
pub fn interleave_loops(body: &mut Body) -> bool {
    let cfg = Cfg::compute(body);
    let loops = Loops::compute(body, &cfg);
    let definition_blocks = find_definition_blocks(body);
    let planner = Planner { body, cfg: &cfg, loops: &loops, definition_blocks: &definition_blocks };
    let plans: Vec<Plan> =
        loops.innermost(body).into_iter().filter_map(|blocks| planner.plan_loop(blocks)).collect();
    if plans.is_empty() {
        return false;
    }
    plans.iter().for_each(|plan| emit::emit_lookaheads(body, plan));
    canonicalize(body);
    promote_locals(body);
    true
}
