//! The group of passes that enable each other, iterated towards a fixed point.

use super::executor::BodyContext;
use super::pass::Pass;
use crate::effects::Effects;
use crate::ir::Body;
use crate::passes::gvn::number_values;
use crate::passes::sink_allocations::sink_allocations;
use crate::passes::sroa_block_params::sroa_block_params;
use crate::passes::thread_jumps::thread_jumps;

pub const MAX_ITERATIONS: usize = 4;

/// Runs GVN, then up to `max_iterations` rounds of the whole group. Returns true if `body` changed.
pub fn simplify(context: BodyContext, body: &mut Body, effects: &Effects, max_iterations: usize) -> bool {
    let program = context.program;
    let run_gvn =
        |body: &mut Body| context.run(Pass::Gvn, body, |body| number_values(body, program, effects));
    let mut has_changed = run_gvn(body);
    for _ in 0..max_iterations {
        let has_progressed = context.run(Pass::SinkAllocations, body, |body| sink_allocations(body, program))
            | context.run(Pass::Sroa, body, |body| sroa_block_params(body, program, effects))
            | context.run(Pass::ThreadJumps, body, thread_jumps);
        if !has_progressed {
            break;
        }
        run_gvn(body);
        has_changed = true;
    }
    has_changed
}
