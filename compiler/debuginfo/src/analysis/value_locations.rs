//! Finds the register or stack slot that holds each MIR value at each machine instruction.
//!
//! Cranelift's value label ranges are inexact around the register allocator's moves, omit cold blocks, and ignore
//! garbage collection. Each range therefore provides only a *seed*: a fact at one instruction where it is certain. A
//! forward dataflow analysis propagates the seeds through copies, until the location is overwritten or a collection
//! invalidates the reference. Facts are intersected at merges, which also removes copies from a loop's previous
//! iteration.

use std::collections::BTreeSet;
use std::ops::Range;

use brolga_abi::layout::{Rep, WORD};
use brolga_codegen::isa::{Architecture, MachineEffect, MachineInst, MachineLocation, continues_basic_block};
use brolga_codegen::{CodegenTarget, CompiledFunction, is_movable};
use brolga_mir::{Body, Value};
use cranelift_codegen::ir::ValueLabel;
use cranelift_codegen::isa::{CallConv, TargetIsa};
use cranelift_codegen::{LabelValueLoc, ValueLocRange};
use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashSet;

use super::dataflow::intersect_facts;

/// Sorted, so that a value's registers come before its stack slots.
type Facts = Vec<(Value, MachineLocation)>;

/// For each value, its preferred location over each code range, sorted by offset.
#[derive(Default)]
pub struct ValueLocations(SecondaryMap<Value, Vec<(Range<u32>, MachineLocation)>>);

impl ValueLocations {
    /// `arguments` has the locations of parameters at the first instruction.
    pub fn compute(
        body: &Body,
        compiled: &CompiledFunction,
        target: &CodegenTarget,
        machine_insts: &[MachineInst],
        arguments: Facts,
    ) -> ValueLocations {
        let mut analysis = LocationAnalysis {
            architecture: target.architecture,
            body,
            compiled,
            machine_insts,
            preserve_all_calls: find_preserve_all_calls(compiled),
            seeds: vec![Vec::new(); machine_insts.len()],
        };
        analysis.seeds[0] = arguments;
        for (label, ranges) in &compiled.code.value_labels_ranges {
            ranges.iter().for_each(|range| analysis.add_seed(*label, range, &*target.backtracking_isa));
        }
        let mut value_locations = ValueLocations::default();
        for (first, facts) in analysis.compute_block_entry_facts().into_iter().enumerate() {
            if let Some(facts) = facts {
                analysis.transfer_block(first, facts, |code, facts| value_locations.add_range(code, facts));
            }
        }
        value_locations
    }

    pub fn get_location(&self, value: Value, offset: u32) -> Option<MachineLocation> {
        let ranges = &self.0[value];
        let (code, storage) = ranges.get(ranges.partition_point(|(code, _)| code.end <= offset))?;
        code.contains(&offset).then_some(*storage)
    }

    /// Returns true if `value` has one location throughout `code`, or none at all.
    pub fn is_unchanged(&self, value: Value, code: &Range<u32>) -> bool {
        let ranges = &self.0[value];
        let next = ranges.get(ranges.partition_point(|(range, _)| range.end <= code.start));
        next.is_none_or(|(range, _)| {
            code.end <= range.start || range.start <= code.start && code.end <= range.end
        })
    }

    fn add_range(&mut self, code: Range<u32>, facts: &Facts) {
        for value_facts in facts.chunk_by(|a, b| a.0 == b.0) {
            let (value, best) = value_facts[0];
            match self.0[value].last_mut() {
                Some((last, storage)) if last.end == code.start && *storage == best => last.end = code.end,
                _ => self.0[value].push((code.clone(), best)),
            }
        }
    }
}

struct LocationAnalysis<'a> {
    architecture: &'a dyn Architecture,
    body: &'a Body,
    compiled: &'a CompiledFunction,
    machine_insts: &'a [MachineInst],
    /// The marker indices of calls that preserve all registers.
    preserve_all_calls: FxHashSet<usize>,
    /// The facts known to be true before each machine instruction.
    seeds: Vec<Facts>,
}

fn find_preserve_all_calls(compiled: &CompiledFunction) -> FxHashSet<usize> {
    let clif = &compiled.clif;
    let preserves = |&inst: &_| {
        let signature = clif.dfg.call_signature(inst);
        signature.is_some_and(|signature| clif.dfg.signatures[signature].call_conv == CallConv::PreserveAll)
    };
    let insts = clif.layout.blocks().flat_map(|block| clif.layout.block_insts(block));
    insts.filter(preserves).map(|inst| clif.srcloc(inst).bits() as usize).collect()
}

impl LocationAnalysis<'_> {
    /// Seeds the first instruction of `range` that cannot be a register allocator move.
    fn add_seed(&mut self, label: ValueLabel, range: &ValueLocRange, isa: &dyn TargetIsa) {
        let value = Value::from_u32(label.as_u32());
        let storage = match range.loc {
            LabelValueLoc::CFAOffset(offset) => MachineLocation::Frame(offset as i32),
            LabelValueLoc::Reg(register) => match isa.map_regalloc_reg_to_dwarf(register) {
                Ok(number) => MachineLocation::Register(number),
                Err(_) => return,
            },
        };
        let first = self.machine_insts.partition_point(|machine_inst| machine_inst.code.start < range.start);
        for (index, machine_inst) in self.machine_insts.iter().enumerate().skip(first) {
            match machine_inst.effect {
                _ if machine_inst.code.start >= range.end => return,
                MachineEffect::Copy { to, .. } if to == storage => return,
                MachineEffect::Copy { .. } => {}
                _ if self.may_extend_into_cold_code(value, range, machine_inst) => return,
                _ => return self.add_earliest_seed(index, value, storage),
            }
        }
    }

    /// A range that starts at the last hot instruction also covers all cold code. If that instruction was a jump that
    /// Cranelift removed, the whole range is invalid.
    fn may_extend_into_cold_code(
        &self,
        value: Value,
        range: &ValueLocRange,
        machine_inst: &MachineInst,
    ) -> bool {
        let is_in_same_block = |user: Value| {
            let mut between = (value.as_u32()..user.as_u32()).map(Value::from_u32);
            value <= user && !between.any(|inst| self.body[inst].op.is_terminator())
        };
        self.machine_insts.last().is_some_and(|last| range.end >= last.code.end)
            && !machine_inst
                .marker
                .is_some_and(|marker| is_in_same_block(self.compiled.metadata.markers[marker].inst))
    }

    /// Traces `value` backwards through the copies that directly precede instruction `index`, and seeds the earliest
    /// one.
    fn add_earliest_seed(&mut self, mut index: usize, value: Value, mut storage: MachineLocation) {
        while continues_basic_block(self.machine_insts, index) {
            match self.machine_insts[index - 1].effect {
                MachineEffect::Copy { to, .. } if to != storage => {}
                MachineEffect::Copy { from, bytes, .. } if self.is_fully_copied(value, bytes) => {
                    storage = from
                }
                _ => break,
            }
            index -= 1;
        }
        self.seeds[index].push((value, storage));
    }

    fn is_fully_copied(&self, value: Value, bytes: u32) -> bool {
        let needed = match self.body[value].ty.rep() {
            Rep::Bool => 1,
            Rep::Int => 4,
            Rep::Boxed | Rep::Ref | Rep::Number | Rep::Int64 => WORD,
            Rep::Vector => 2 * WORD,
        };
        needed <= bytes
    }

    /// Returns the facts at the first instruction of each basic block, indexed by instruction.
    fn compute_block_entry_facts(&self) -> Vec<Option<Facts>> {
        let mut entry_facts = vec![None; self.machine_insts.len()];
        entry_facts[0] = Some(Facts::new());
        let mut pending = BTreeSet::from([0]);
        while let Some(first) = pending.pop_first() {
            let (last, facts) =
                self.transfer_block(first, entry_facts[first].clone().unwrap_or_default(), |_, _| {});
            for &next in &self.machine_insts[last].successors {
                if intersect_facts(&mut entry_facts[next], &facts) {
                    pending.insert(next);
                }
            }
        }
        entry_facts
    }

    /// Propagates `facts` through the basic block that starts at `first`, and calls `observe` with the facts over each
    /// code range. Returns the index of the last instruction and the facts after it.
    fn transfer_block(
        &self,
        first: usize,
        mut facts: Facts,
        mut observe: impl FnMut(Range<u32>, &Facts),
    ) -> (usize, Facts) {
        let mut index = first;
        loop {
            insert_facts(&mut facts, &self.seeds[index]);
            let machine_inst = &self.machine_insts[index];
            if let MachineEffect::Call = machine_inst.effect {
                // For a caller's frame, debuggers look up an address inside the call instruction.
                observe(machine_inst.code.start..machine_inst.code.start + 1, &facts);
                self.transfer_call(machine_inst, &mut facts);
                observe(machine_inst.code.start + 1..machine_inst.code.end, &facts);
            } else {
                observe(machine_inst.code.clone(), &facts);
                self.transfer_effect(&machine_inst.effect, &mut facts);
            }
            if index + 1 == self.machine_insts.len() || !continues_basic_block(self.machine_insts, index + 1)
            {
                return (index, facts);
            }
            index += 1;
        }
    }

    fn transfer_effect(&self, effect: &MachineEffect, facts: &mut Facts) {
        match *effect {
            MachineEffect::Copy { from, to, bytes } => {
                let copied = facts
                    .iter()
                    .filter(|&&(value, location)| location == from && self.is_fully_copied(value, bytes));
                let copies: Facts = copied.map(|&(value, _)| (value, to)).collect();
                // A vector register's spill also covers the next word.
                let next_word = match to {
                    MachineLocation::Frame(offset) if bytes > WORD => {
                        MachineLocation::Frame(offset + WORD as i32)
                    }
                    _ => to,
                };
                facts.retain(|&(_, location)| location != to && location != next_word);
                insert_facts(facts, &copies);
            }
            MachineEffect::Overwrite(ref written) => {
                facts.retain(|(_, location)| !written.contains(location))
            }
            MachineEffect::MoveStackPointer => {
                facts.retain(|(_, location)| matches!(location, MachineLocation::Register(_)))
            }
            MachineEffect::Call | MachineEffect::Return => {}
        }
    }

    fn transfer_call(&self, machine_inst: &MachineInst, facts: &mut Facts) {
        if !machine_inst.marker.is_some_and(|marker| self.preserve_all_calls.contains(&marker)) {
            facts.retain(|&(_, location)| !matches!(location, MachineLocation::Register(number) if !self.architecture.is_callee_saved(number)));
        }
        let metadata = &self.compiled.metadata;
        if let Some(marker) = machine_inst.marker.map(|marker| &metadata.markers[marker])
            && let Some(call) = &marker.call
            && marker.is_safepoint
        {
            let area = self.architecture.frame_pointer_cfa_offset()
                + self.compiled.get_frame_offset(metadata.root_slot_area);
            let is_root = |location| {
                call.roots
                    .iter()
                    .any(|root| location == MachineLocation::Frame(area + (root.0 * WORD) as i32))
            };
            facts.retain(|&(value, location)| !is_movable(self.body, value) || is_root(location));
        }
    }
}

fn insert_facts(facts: &mut Facts, new_facts: &Facts) {
    for fact in new_facts {
        if let Err(index) = facts.binary_search(fact) {
            facts.insert(index, *fact);
        }
    }
}
