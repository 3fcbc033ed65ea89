//! Emits the lookaheads of an inner loop. Their states are locals, which the caller promotes.

use std::mem;

use rustc_hash::FxHashMap;

use super::plan::Plan;
use crate::ir::*;

/// For each value of the outer loop, its copy for some iteration.
type Copies = FxHashMap<Value, Value>;

pub fn emit_lookaheads(body: &mut Body, plan: &Plan) {
    let header = plan.blocks[0];
    let types: Vec<Type> = body[header].params.iter().map(|&param| body[param].ty.clone()).collect();
    let mut create_state = |_| types.iter().map(|ty| body.new_temporary(ty.clone())).collect();
    let states: Vec<Vec<Local>> = (0..plan.lookahead_count).map(&mut create_state).collect();

    // Before the outer loop, the lookaheads stand for its first iterations.
    let mut copies = copy_inputs(body, plan, plan.outer_preheader, plan.counters.iter().map(|it| it.initial));
    for state in &states {
        store_state(body, plan.outer_preheader, state, &map_values(&copies, &plan.initial_state));
        copies = copy_next_inputs(body, plan, plan.outer_preheader, &copies);
    }

    // Before the inner loop, each state moves one iteration closer.
    let mut iterations =
        vec![copy_inputs(body, plan, plan.preheader, plan.counters.iter().map(|it| it.param))];
    for index in 0..plan.lookahead_count {
        iterations.push(copy_next_inputs(body, plan, plan.preheader, &iterations[index]));
    }
    let mut values: Vec<Args> = states.iter().map(|state| load_state(body, plan.preheader, state)).collect();
    values.push(map_values(&iterations[plan.lookahead_count], &plan.initial_state));
    states
        .iter()
        .zip(&values[1..])
        .for_each(|(state, values)| store_state(body, plan.preheader, state, values));
    let entry_jump = body.terminator(plan.preheader);
    body[entry_jump].args = values.swap_remove(0);

    // The lookaheads run between the header's parameters and its instructions.
    let (mut next, mut blocks) = (body.new_block(), plan.blocks.clone());
    body[next].insts = mem::take(&mut body[header].insts);
    blocks[0] = next;
    for (state, copies) in states.iter().zip(iterations.drain(1..)) {
        next = copy_iteration(body, header, &blocks, state, copies, next);
    }
    body.append(header, Op::Jump(next), &[], body[entry_jump].location);
}

fn map_values(copies: &Copies, values: &[Value]) -> Args {
    values.iter().map(|value| *copies.get(value).unwrap_or(value)).collect()
}

fn insert_before_terminator(body: &mut Body, block: Block, inst: Inst) -> Value {
    let (value, index) = (body.insts.push(inst), body[block].insts.len() - 1);
    body[block].insts.insert(index, value);
    value
}

/// Computes the inputs at the end of `block`, for the iteration in which the counters have `counter_values`.
fn copy_inputs(
    body: &mut Body,
    plan: &Plan,
    block: Block,
    counter_values: impl Iterator<Item = Value>,
) -> Copies {
    let mut copies: Copies = plan.counters.iter().map(|it| it.param).zip(counter_values).collect();
    for &input in &plan.inputs {
        let location = body[body.terminator(block)].location;
        let copy = Inst { args: map_values(&copies, &body[input].args), location, ..body[input].clone() };
        copies.insert(input, insert_before_terminator(body, block, copy));
    }
    copies
}

/// As [`copy_inputs`], for the iteration after that of `previous`.
fn copy_next_inputs(body: &mut Body, plan: &Plan, block: Block, previous: &Copies) -> Copies {
    copy_inputs(body, plan, block, plan.counters.iter().map(|it| *previous.get(&it.next).unwrap_or(&it.next)))
}

fn load_state(body: &mut Body, block: Block, state: &[Local]) -> Args {
    let location = body[body.terminator(block)].location;
    let load = |&local: &Local| {
        let ty = body.locals[local].ty.clone();
        insert_before_terminator(
            body,
            block,
            Inst { op: Op::LoadLocal(local), args: Args::new(), ty, location },
        )
    };
    state.iter().map(load).collect()
}

fn store_state(body: &mut Body, block: Block, state: &[Local], values: &[Value]) {
    let location = body[body.terminator(block)].location;
    for (&local, &value) in state.iter().zip(values) {
        let store =
            Inst { op: Op::StoreLocal(local), args: Args::from_slice(&[value]), ty: Type::NEVER, location };
        insert_before_terminator(body, block, store);
    }
}

/// Copies one iteration of the loop, whose instructions are in `blocks`, so that it advances `state` unless it exits.
/// Either way it continues at `next`. Returns its first block.
fn copy_iteration(
    body: &mut Body,
    header: Block,
    blocks: &[Block],
    state: &[Local],
    mut copies: Copies,
    next: Block,
) -> Block {
    let block_copies: FxHashMap<Block, Block> =
        blocks.iter().map(|&block| (block, body.new_block())).collect();
    let (first, location) = (body.new_block(), body[body.terminator(blocks[0])].location);
    body.append(first, Op::Jump(block_copies[&blocks[0]]), &[], location);
    let values = load_state(body, first, state);
    copies.extend(body[header].params.iter().copied().zip(values));
    for block in blocks {
        let (BlockData { params, insts }, block_copy) = (body[*block].clone(), block_copies[block]);
        for param in params {
            copies.insert(param, body.add_param(block_copy, body[param].ty.clone(), location));
        }
        for value in insts {
            let Inst { mut op, args, ty, location } = body[value].clone();
            let args = map_values(&copies, &args);
            if op == Op::Jump(header) {
                body.append(block_copy, Op::Jump(next), &[], location);
                store_state(body, block_copy, state, &args);
            } else if !op.is_debug_marker() {
                for target in op.successors_mut() {
                    *target = block_copies.get(target).copied().unwrap_or_else(|| {
                        let exit = body.new_block();
                        body.append(exit, Op::Jump(next), &[], location);
                        exit
                    });
                }
                let copy = body.insts.push(Inst { op, args, ty, location });
                body[block_copy].insts.push(copy);
                copies.insert(value, copy);
            }
        }
    }
    first
}
