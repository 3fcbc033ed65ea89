//! Divides a function's machine code into program points, each of which has one source-level state.

use std::mem;
use std::ops::Range;

use brolga_codegen::InstMarker;
use brolga_codegen::isa::{MachineEffect, MachineInst, continues_basic_block};
use brolga_mir::{Body, Op, Value};
use cranelift_entity::SecondaryMap;

/// One machine instruction, or part of a call instruction.
pub struct ProgramPoint {
    pub code: Range<u32>,
    /// The next MIR instruction to execute. `None` in the prologue, and at merges without a source location.
    pub before: Option<Value>,
    /// True at the first instruction of a statement. `before` is then its `Op::Statement`.
    pub starts_statement: bool,
    pub ends_prologue: bool,
    /// True for the bytes of a call instruction after the first, which debuggers look up for a caller's frame.
    pub is_within_call: bool,
}

/// Returns the program points in address order.
pub fn compute_points(
    body: &Body,
    markers: &[InstMarker],
    machine_insts: &[MachineInst],
) -> Vec<ProgramPoint> {
    let order = compute_preorder(machine_insts);
    let insts = map_to_mir_instructions(markers, machine_insts, &order);
    let statements = find_latest_statements(body);
    let body_start = find_body_start(body);
    // The code that spills a loop header's parameters precedes its first statement.
    let is_in_body = |inst: Value| inst >= body_start && body[inst].op != Op::Param;
    let prologue_end = order.iter().copied().find(|&index| insts[index].is_some_and(is_in_body));

    // Preorder visits first the instruction that dominates the statement's other instructions.
    let mut started = vec![None; machine_insts.len()];
    let mut has_started = SecondaryMap::<Value, bool>::new();
    for &index in &order {
        let statement = insts[index].and_then(|inst| statements[inst]);
        started[index] = statement.filter(|&statement| !mem::replace(&mut has_started[statement], true));
    }

    let mut points = Vec::with_capacity(machine_insts.len());
    for (index, MachineInst { code, effect, .. }) in machine_insts.iter().enumerate() {
        let inst = insts[index].filter(|&inst| inst >= body_start);
        let split = if matches!(effect, MachineEffect::Call) { code.start + 1 } else { code.end };
        points.push(ProgramPoint {
            code: code.start..split,
            before: started[index].or(inst),
            starts_statement: started[index].is_some(),
            ends_prologue: prologue_end == Some(index),
            is_within_call: false,
        });
        points.extend((split < code.end).then_some(ProgramPoint {
            code: split..code.end,
            before: inst,
            starts_statement: false,
            ends_prologue: false,
            is_within_call: true,
        }));
    }
    points
}

/// Returns the first statement of `body`. Earlier code stores the arguments, and counts as the prologue.
fn find_body_start(body: &Body) -> Value {
    let mut insts = body[body.entry()].insts.iter().copied();
    insts.find(|&inst| body[inst].op == Op::Statement).unwrap_or(body.terminator(body.entry()))
}

fn compute_preorder(machine_insts: &[MachineInst]) -> Vec<usize> {
    let mut is_visited = vec![false; machine_insts.len()];
    let mut order = Vec::with_capacity(machine_insts.len());
    let mut pending = vec![0];
    while let Some(index) = pending.pop() {
        if !mem::replace(&mut is_visited[index], true) {
            order.push(index);
            pending.extend(&machine_insts[index].successors);
        }
    }
    order
}

/// Returns the MIR instruction of each machine instruction. A move without a marker belongs to the next instruction in
/// its basic block, or else to its only predecessor.
fn map_to_mir_instructions(
    markers: &[InstMarker],
    machine_insts: &[MachineInst],
    order: &[usize],
) -> Vec<Option<Value>> {
    let mut insts: Vec<_> = machine_insts
        .iter()
        .map(|machine_inst| machine_inst.marker.map(|marker| markers[marker].inst))
        .collect();
    let is_in_prologue =
        |&index: &usize| insts[index].is_none() && continues_basic_block(machine_insts, index);
    let prologue_end = 1 + (1..machine_insts.len()).take_while(is_in_prologue).count();
    for index in (prologue_end + 1..machine_insts.len()).rev() {
        if insts[index - 1].is_none() && continues_basic_block(machine_insts, index) {
            insts[index - 1] = insts[index];
        }
    }
    for &index in order {
        if let (None, &[only]) = (insts[index], &machine_insts[index].predecessors[..]) {
            insts[index] = insts[only];
        }
    }
    insts
}

/// Maps each instruction to the last `Op::Statement` at or before it in its block.
fn find_latest_statements(body: &Body) -> SecondaryMap<Value, Option<Value>> {
    let mut latest = SecondaryMap::with_capacity(body.insts.len());
    for block in body.blocks.values() {
        let mut statement = None;
        for &inst in &block.insts {
            statement = (body[inst].op == Op::Statement).then_some(inst).or(statement);
            latest[inst] = statement;
        }
    }
    latest
}
