//! Inlining in a REPL, where a direct call always refers to the same function.

use super::executor::BodyContext;
use super::pass::Pass;
use super::simplify::{MAX_ITERATIONS, simplify};
use crate::call_graph::{direct_callees, get_callee};
use crate::effects::Effects;
use crate::ir::*;
use crate::passes::canonicalize::canonicalize;
use crate::passes::inline::{estimate_size, inline_calls};
use crate::passes::ssa::promote_locals_within_budget;

const MAX_INLINED_SIZE: usize = 30;

/// Inlines the small leaf functions that `body` calls directly. They need not have been compiled.
pub fn inline_leaf_calls(context: BodyContext, body: &mut Body) {
    context.run(Pass::Canonicalize, body, |body| {
        canonicalize(body);
        true
    });
    context.run(Pass::PromoteLocals, body, promote_locals_within_budget);

    let functions = &context.program.functions;
    let is_small_leaf =
        |code: &Body| direct_callees(code).next().is_none() && estimate_size(code) <= MAX_INLINED_SIZE;
    let is_inlined = |inst: &Value| {
        get_callee(&body[*inst]).and_then(|callee| functions[callee].as_body()).is_some_and(is_small_leaf)
    };
    let calls: Vec<Value> = body.attached_insts().filter(is_inlined).collect();
    let has_inlined = !calls.is_empty()
        && context.run(Pass::Inline, body, |body| {
            inline_calls(body, &calls, |callee| functions[callee].body());
            true
        });
    // Later inputs may write any location, so code that reads memory is not simplified.
    let reads_memory = |inst: &Inst| matches!(inst.op, Op::Load(_) | Op::LoadGlobal(_) | Op::LoadElement);
    if has_inlined && !body.insts.values().any(reads_memory) {
        context
            .run(Pass::Simplify, body, |body| simplify(context, body, &Effects::default(), MAX_ITERATIONS));
    }
}
