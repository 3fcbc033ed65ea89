//! Instrumentation that only counts steps, for `record` and `replay`.

use brolga_abi::runtime_function::{Effect, RuntimeFunction};
use brolga_mir::*;
use cranelift_entity::SecondaryMap;

use super::{Instrumenter, SiteKind, declare_counter};

/// Adds step counting, and returns the countdown global. If `is_exact`, the observer is called at the step at which the
/// countdown expires.
///
/// Otherwise steps are accumulated along each path, and the countdown is exact only where the run can be observed or
/// interrupted: at calls, input and output. It is checked before calls and on loop back edges.
pub fn add_step_counting(program: &mut Program, unit: &Unit, is_exact: bool) -> GlobalId {
    let countdown = declare_counter(program, "countdown", Type::INT);
    for function in unit.get_defined_functions(program) {
        let mut instrumenter = Instrumenter::detach(program, function);
        let count_op_steps =
            |op: &Op| SiteKind::classify_step(program, unit, function, op).map_or(0, SiteKind::source_steps);
        // The uncounted steps at each block's entry. Negative if its predecessors have already counted its steps.
        let mut entry_steps = SecondaryMap::<Block, i32>::new();
        for block in instrumenter.builder.body.blocks.keys() {
            let (mut pending_steps, mut has_tested) = (entry_steps[block], false);
            for inst in instrumenter.reopen_block(block) {
                let Inst { op, location, .. } = instrumenter.builder.body[inst].clone();
                instrumenter.builder.location = location;
                let successor_steps = match op {
                    Op::Jump(target) if !is_exact && target > block => {
                        get_trivial_exit_ops(&instrumenter.builder.body, target)
                            .map_or(0, |ops| ops.map(count_op_steps).sum())
                    }
                    _ => 0,
                };
                pending_steps += count_op_steps(&op) + successor_steps;
                let is_back_edge = matches!(op, Op::Jump(target) if target <= block);
                let is_call = op == Op::CheckStack || op.is_call();
                if is_back_edge || is_call && !has_tested || pending_steps > 0 && (is_exact || is_call) {
                    instrumenter.emit_probe_unless(
                        &[&|instrumenter| instrumenter.emit_countdown(countdown, pending_steps)],
                        0,
                        &[],
                    );
                    (pending_steps, has_tested) = (0, true);
                } else if pending_steps > 0 && needs_count(&op) {
                    instrumenter.emit_add_to_global(countdown, -pending_steps);
                    pending_steps = 0;
                }
                // Only a jump leads to a block that has other predecessors.
                op.successors().iter().for_each(|&next| entry_steps[next] = pending_steps - successor_steps);
                instrumenter.append_inst(inst);
            }
        }
        instrumenter.finish(program, function);
    }
    countdown
}

/// Returns the operations of `block` if it returns and none of them can terminate the run.
fn get_trivial_exit_ops(body: &Body, block: Block) -> Option<impl Iterator<Item = &Op>> {
    let ops = || body[block].insts.iter().map(|&inst| &body[inst].op);
    ops()
        .all(|op| matches!(op, Op::Return | Op::LoadLocal(_) | Op::Const(_)) || op.is_debug_marker())
        .then(ops)
}

fn needs_count(op: &Op) -> bool {
    match op {
        Op::Runtime(RuntimeFunction::ReadLine | RuntimeFunction::ReadFile) => true,
        Op::Runtime(runtime_function) => runtime_function.signature().effect == Effect::SideEffects,
        _ => matches!(op, Op::Jump(_) | Op::Return),
    }
}
