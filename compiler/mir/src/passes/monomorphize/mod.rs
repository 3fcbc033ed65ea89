//! Monomorphisation: splits a shape by the types that its objects hold, and clones the functions that handle them.
//!
//! A context-sensitive, unification-based points-to analysis finds the allocations that never meet in one variable. Those
//! whose contents differ get different *variants* of their shape. So no variable holds two variants of one shape, and a
//! split adds no dispatch.
//!
//! The analysis only guides the pass, and need not be sound. Every type that listed a shape lists all its variants
//! afterwards, and a clone is equivalent to its original. The next type inference narrows both.

mod constraints;
mod contexts;
mod graph;
mod plan;
mod rewrite;

use constraints::Summaries;
use contexts::ContextAnalysis;
use plan::Plan;

use crate::ir::*;

/// `functions` must be all the reachable functions, after a closed-world specialisation. Returns each clone with its
/// original, or None if the program is unchanged. Requires and preserves canonical form.
pub fn monomorphize(
    program: &mut Program,
    functions: &[FuncId],
    entry: FuncId,
) -> Option<Vec<(FuncId, FuncId)>> {
    let summaries = Summaries::compute(program, functions, entry);
    let analysis = ContextAnalysis::run(program, &summaries, entry)?;
    let plan = Plan::choose(program, &summaries, analysis)?;
    Some(rewrite::apply_plan(program, functions, &plan))
}
