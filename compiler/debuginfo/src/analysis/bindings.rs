//! A forward dataflow analysis that finds the MIR values of each variable at each MIR instruction.
//!
//! A `DebugValue` binds a variable to one value. A jump that passes that value also binds it to the block parameter, so
//! bindings survive the merges that passes create later. A `DebugExpression` binds a variable to that instruction itself.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::ops::RangeInclusive;

use brolga_mir::{Block, Body, Constant, InlineId, Op, Value, VariableId};
use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::dataflow::intersect_facts;

/// The limits on the bindings that pass along one edge, in total and from one binding to block parameters. They keep the
/// analysis linear. A variable that loses its bindings is optimised out, unless it has a home slot.
const MAX_BINDINGS: usize = 256;
const MAX_PARAMS_PER_BINDING: usize = 4;

/// A variable of the function itself, or of one inlined call.
pub type VariableInstance = (Option<InlineId>, VariableId);

/// Sorted by variable, then by value.
type BindingSet = Vec<(VariableInstance, Value)>;

/// MIR values that are equal at run time.
type EquivalentValues = SmallVec<[Value; 2]>;

/// For each variable, sorted instruction ranges and its values before the instructions in each.
#[derive(Default)]
pub struct Bindings(FxHashMap<VariableInstance, Vec<(RangeInclusive<Value>, EquivalentValues)>>);

impl Bindings {
    /// `body` must be canonical, so that its instructions are numbered in order.
    pub fn compute(body: &Body) -> Bindings {
        let analysis = BindingAnalysis::compute(body);
        let mut bindings = Bindings::default();
        for (block, binding_set) in analysis.compute_block_entry_bindings().iter() {
            let first = body.get_first_value(block);
            let mut open = FxHashMap::<VariableInstance, (Value, EquivalentValues)>::default();
            for &(instance, value) in binding_set.iter().flatten() {
                open.entry(instance).or_insert((first, EquivalentValues::new())).1.push(value);
            }
            for (inst, instance, value) in analysis.iter_debug_values(block) {
                if let Some((start, old)) = open.remove(&instance) {
                    bindings.add_range(instance, start..=inst, old);
                }
                open.extend(
                    value.map(|value| {
                        (instance, (get_next_inst(inst), EquivalentValues::from_elem(value, 1)))
                    }),
                );
            }
            for (instance, (start, values)) in open {
                bindings.add_range(instance, start..=body.terminator(block), values);
            }
        }
        bindings
    }

    pub fn is_ever_bound(&self, instance: VariableInstance) -> bool {
        self.0.contains_key(&instance)
    }

    /// Yields each value to which `instance` is ever bound, at least once.
    pub fn iter_values(&self, instance: VariableInstance) -> impl Iterator<Item = Value> {
        self.0.get(&instance).into_iter().flatten().flat_map(|(_, values)| values).copied()
    }

    pub fn get_values_before(&self, inst: Value, instance: VariableInstance) -> &[Value] {
        self.get_values_throughout(inst..=inst, instance).unwrap_or_default()
    }

    /// Returns the values of `instance` before each of `insts`, or None if they may differ between those.
    pub fn get_values_throughout(
        &self,
        insts: RangeInclusive<Value>,
        instance: VariableInstance,
    ) -> Option<&[Value]> {
        let ranges = self.0.get(&instance).map_or(&[][..], Vec::as_slice);
        match ranges.get(ranges.partition_point(|(range, _)| range.end() < insts.start())) {
            Some((range, values)) if range.start() <= insts.end() => {
                (range.contains(insts.start()) && range.contains(insts.end())).then_some(values)
            }
            _ => Some(&[]),
        }
    }

    fn add_range(
        &mut self,
        instance: VariableInstance,
        insts: RangeInclusive<Value>,
        values: EquivalentValues,
    ) {
        let ranges = self.0.entry(instance).or_default();
        match ranges.last_mut() {
            Some((last, previous_values))
                if *previous_values == values && get_next_inst(*last.end()) == *insts.start() =>
            {
                *last = *last.start()..=*insts.end();
            }
            _ => ranges.push((insts, values)),
        }
    }
}

fn get_next_inst(inst: Value) -> Value {
    Value::from_u32(inst.as_u32() + 1)
}

struct BindingAnalysis<'a> {
    body: &'a Body,
    /// The representative instruction of each constant.
    constants: FxHashMap<Constant, Value>,
    inlined_call_ends: SecondaryMap<InlineId, Option<Value>>,
}

impl BindingAnalysis<'_> {
    fn compute(body: &Body) -> BindingAnalysis<'_> {
        let constants = body.insts.keys().filter_map(|value| Some((body.constant(value)?, value))).collect();
        BindingAnalysis { body, constants, inlined_call_ends: find_inlined_call_ends(body) }
    }

    fn canonicalize_value(&self, value: Value) -> Value {
        self.body.constant(value).map_or(value, |constant| self.constants[&constant])
    }

    fn iter_debug_values(
        &self,
        block: Block,
    ) -> impl Iterator<Item = (Value, VariableInstance, Option<Value>)> {
        self.body[block].insts.iter().filter_map(|&debug_value| {
            let inst = &self.body[debug_value];
            let value = match inst.op {
                Op::DebugValue(_) => inst.args.first().map(|&value| self.canonicalize_value(value)),
                _ => Some(debug_value),
            };
            Some((debug_value, (inst.location.inlined, inst.op.get_bound_variable()?), value))
        })
    }

    /// A binding is valid at the entry of a block only if it is valid on every incoming edge.
    fn compute_block_entry_bindings(&self) -> SecondaryMap<Block, Option<BindingSet>> {
        let body = self.body;
        let mut entry_bindings = SecondaryMap::new();
        entry_bindings[body.entry()] = Some(BindingSet::new());
        let mut pending = BTreeSet::from([body.entry()]);
        while let Some(block) = pending.pop_first() {
            let mut binding_set: BindingSet = entry_bindings[block].clone().unwrap_or_default();
            for (_, instance, value) in self.iter_debug_values(block) {
                let start = binding_set.partition_point(|entry| entry.0 < instance);
                let end = binding_set.partition_point(|entry| entry.0 <= instance);
                binding_set.splice(start..end, value.map(|value| (instance, value)));
            }
            for &next in body.successors(block) {
                if intersect_facts(
                    &mut entry_bindings[next],
                    &self.transfer_along_edge(&binding_set, block, next),
                ) {
                    pending.insert(next);
                }
            }
        }
        entry_bindings
    }

    fn transfer_along_edge(&self, binding_set: &BindingSet, from: Block, to: Block) -> BindingSet {
        let body = self.body;
        let (params, first) = (&body[to].params, Some(body[to].insts[0]));
        let arguments = body[body.terminator(from)].args.iter().map(|&arg| self.canonicalize_value(arg));
        let mut passed: Vec<(Value, Value)> = arguments.zip(params.iter().copied()).collect();
        passed.sort_unstable();

        let mut incoming = BindingSet::new();
        // Dropping the bindings of inlined calls that have ended keeps the analysis linear.
        for &(instance, value) in binding_set
            .iter()
            .filter(|(instance, _)| instance.0.is_none_or(|call| self.inlined_call_ends[call] >= first))
        {
            let matching = passed[passed.partition_point(|pair| pair.0 < value)..]
                .iter()
                .take_while(|pair| pair.0 == value)
                .take(MAX_PARAMS_PER_BINDING);
            incoming.extend(matching.map(|&(_, param)| (instance, param)));
            incoming.extend(params.binary_search(&value).is_err().then_some((instance, value)));
        }
        if incoming.len() > MAX_BINDINGS {
            // The oldest values are the least likely to be live.
            incoming
                .select_nth_unstable_by_key(MAX_BINDINGS, |&(instance, value)| Reverse((value, instance)));
            incoming.truncate(MAX_BINDINGS);
        }
        incoming.sort_unstable();
        incoming
    }
}

/// Returns the last instruction of each inlined call, including its nested calls.
fn find_inlined_call_ends(body: &Body) -> SecondaryMap<InlineId, Option<Value>> {
    let mut ends = SecondaryMap::<InlineId, Option<Value>>::new();
    for (inst, data) in body.insts.iter().rev() {
        let mut frame = data.location.inlined;
        while let Some(call) = frame.filter(|&call| ends[call].is_none()) {
            ends[call] = Some(inst);
            frame = body.inlined[call].call.inlined;
        }
    }
    ends
}
