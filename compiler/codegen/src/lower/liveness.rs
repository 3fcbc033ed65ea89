//! Liveness analysis of references at safepoints, and root slot assignment.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use brolga_abi::layout::array;
use brolga_mir::cfg::{Cfg, Loops};
use brolga_mir::{Block, Body, Constant, Op, Safepoint, Value};
use cranelift_entity::SecondaryMap;
use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use crate::convention::CallingConventions;
use crate::data::ObjectLayouts;

const MAX_MERGED_ALLOCATION_BYTES: u32 = 1024;

/// Arrays with a constant capacity up to this are allocated inline.
const MAX_INLINE_ARRAY_CAPACITY: u32 = 16;

/// Returns the capacity if `inst` allocates an array without calling the runtime.
pub fn get_inline_capacity(body: &Body, inst: Value) -> Option<u32> {
    let (Op::NewArray(_), &[capacity]) = (&body[inst].op, &body[inst].args[..]) else { return None };
    let Constant::Int(capacity) = body.constant(capacity)? else { return None };
    u32::try_from(capacity).ok().filter(|&capacity| capacity <= MAX_INLINE_ARRAY_CAPACITY)
}

/// Returns the number of bytes that `inst` allocates inline in the nursery.
pub fn get_allocation_size(body: &Body, inst: Value, layouts: &ObjectLayouts) -> Option<u32> {
    match body[inst].op {
        Op::New(shape) => Some(layouts.get_object_size(shape)),
        _ => get_inline_capacity(body, inst).map(|capacity| array::size(capacity) as u32),
    }
}

/// Returns true if `value` may refer to an object that the collector can move.
#[inline]
pub fn is_movable(body: &Body, value: Value) -> bool {
    body[value].ty.may_be_object() && body.constant(value).is_none()
}

#[derive(Default)]
pub struct Liveness {
    pub live_out: SecondaryMap<Block, Vec<Value>>,
    /// For each safepoint, the references that are live after it.
    pub live_after: FxHashMap<Value, Vec<Value>>,
    /// A reference that is live at a safepoint is redefined after it, so it needs a Cranelift variable. Variables are
    /// reused, because each costs memory for every block.
    pub variables: SecondaryMap<Value, Option<u32>>,
    pub variable_count: u32,
    /// A reference that is live across a call is stored to a root slot at its definition, and reloaded on demand.
    pub slots: SecondaryMap<Value, Option<u32>>,
    pub slot_count: u32,
    /// For each loop header, true if the loop contains a call that may collect.
    pub loop_collects: SecondaryMap<Block, bool>,
    /// Consecutive allocations share one heap limit check. Maps the first of each group to the group's total bytes.
    pub allocations: FxHashMap<Value, u32>,
}

impl Liveness {
    pub fn compute(
        body: &Body,
        cfg: &Cfg,
        loops: &Loops,
        inlined_calls: &FxHashSet<Value>,
        layouts: &ObjectLayouts,
        conventions: &CallingConventions,
    ) -> Liveness {
        let mut liveness = Liveness::default();
        let safepoint_kind = |inst: Value| match body[inst].op.properties().safepoint {
            Safepoint::Always if inlined_calls.contains(&inst) => Safepoint::Rarely,
            _ if get_inline_capacity(body, inst).is_some() => Safepoint::Rarely,
            Safepoint::AsCallee(callee) if conventions.may_collect(callee) => Safepoint::Always,
            Safepoint::AsCallee(_) => Safepoint::Never,
            safepoint => safepoint,
        };
        liveness.merge_allocations(body, layouts, safepoint_kind);
        let last_live_insts = liveness.compute_live_out(body, cfg);
        for (block, data) in &body.blocks {
            let mut live: IndexSet<Value, FxBuildHasher> = liveness.live_out[block].iter().copied().collect();
            for &inst in data.insts.iter().rev().filter(|&&inst| !body[inst].op.is_debug_marker()) {
                live.swap_remove(&inst);
                let is_merged = get_allocation_size(body, inst, layouts).is_some()
                    && !liveness.allocations.contains_key(&inst);
                let safepoint_kind = if is_merged { Safepoint::Never } else { safepoint_kind(inst) };
                if safepoint_kind != Safepoint::Never {
                    liveness.live_after.insert(inst, live.iter().copied().collect());
                }
                if safepoint_kind == Safepoint::Always {
                    live.iter().for_each(|&value| liveness.slots[value] = Some(0));
                    loops.enclosing_headers(block).for_each(|header| liveness.loop_collects[header] = true);
                }
                live.extend(body[inst].args.iter().filter(|&&arg| is_movable(body, arg)));
                if safepoint_kind != Safepoint::Never {
                    live.iter().for_each(|&value| liveness.variables[value] = Some(0));
                }
            }
        }
        liveness.slot_count = assign_slots(&mut liveness.slots, &last_live_insts);
        liveness.variable_count = assign_slots(&mut liveness.variables, &last_live_insts);
        liveness
    }

    fn merge_allocations(
        &mut self,
        body: &Body,
        layouts: &ObjectLayouts,
        safepoint_kind: impl Fn(Value) -> Safepoint,
    ) {
        for data in body.blocks.values() {
            let mut first = None;
            for &inst in &data.insts {
                if let Some(bytes) = get_allocation_size(body, inst, layouts) {
                    first = first
                        .filter(|first| self.allocations[first] < MAX_MERGED_ALLOCATION_BYTES)
                        .or(Some(inst));
                    *self.allocations.entry(first.unwrap_or(inst)).or_default() += bytes;
                } else if safepoint_kind(inst) != Safepoint::Never {
                    first = None;
                }
            }
        }
    }

    /// Fills `live_out`. Returns the last instruction at which each reference is live.
    fn compute_live_out(&mut self, body: &Body, cfg: &Cfg) -> SecondaryMap<Value, Option<Value>> {
        let mut last_live_insts = SecondaryMap::<Value, Option<Value>>::new();
        let mut cross_block_uses = Vec::new();
        for (block, data) in &body.blocks {
            let first = body.get_first_value(block);
            for &inst in data.insts.iter().filter(|&&inst| !body[inst].op.is_debug_marker()) {
                for &arg in body[inst].args.iter().filter(|&&arg| is_movable(body, arg)) {
                    last_live_insts[arg] = Some(inst);
                    cross_block_uses.extend((arg < first).then_some((arg, block)));
                }
            }
        }
        cross_block_uses.sort_unstable();
        for uses in cross_block_uses.chunk_by(|a, b| a.0 == b.0) {
            let value = uses[0].0;
            let mut pending: Vec<Block> = uses.iter().map(|&(_, block)| block).collect();
            while let Some(block) = pending.pop() {
                for &from in cfg.predecessors(block) {
                    if self.live_out[from].last() != Some(&value) {
                        self.live_out[from].push(value);
                        last_live_insts[value] = last_live_insts[value].max(Some(body.terminator(from)));
                        if value < body.get_first_value(from) {
                            pending.push(from);
                        }
                    }
                }
            }
        }
        last_live_insts
    }
}

/// Assigns an index by linear scan to each value whose entry in `indices` is set. Returns the number of distinct
/// indices. A value's live interval extends from its definition to its entry in `last_live_insts`.
fn assign_slots(
    indices: &mut SecondaryMap<Value, Option<u32>>,
    last_live_insts: &SecondaryMap<Value, Option<Value>>,
) -> u32 {
    let mut in_use = BinaryHeap::<Reverse<(Option<Value>, u32)>>::new();
    for (value, index) in indices.iter_mut().filter_map(|(value, index)| Some((value, index.as_mut()?))) {
        *index = match in_use.peek() {
            Some(&Reverse((end, free))) if end < Some(value) => {
                in_use.pop();
                free
            }
            _ => in_use.len() as u32,
        };
        in_use.push(Reverse((last_live_insts[value], *index)));
    }
    in_use.len() as u32
}
