//! Global value numbering (GVN), with constant folding, redundant load elimination and store-to-load forwarding.

use std::hash::BuildHasher;
use std::mem::discriminant;

use cranelift_entity::SecondaryMap;
use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;

use super::canonicalize::canonicalize;
use super::fold::fold_instruction;
use super::hoisting::compute_writes;
use crate::available_loads::AvailableLoads;
use crate::cfg::{Cfg, Loops};
use crate::effects::{AliasSet, Effects};
use crate::ir::*;

/// A value from more instructions away is computed again. Register allocation takes time for each block in which a
/// value is live, so unlimited reuse can make it quadratic.
const MAX_REUSE_DISTANCE: u32 = 5000;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Address {
    Global(GlobalId),
    Field(Value, Field),
    Element(Value, Value),
    /// A constant index may be an int or an int64.
    ConstantElement(Value, i64),
}

type KnownMemory = AvailableLoads<Address, AliasSet>;

/// The most recent instruction with a given operation and operands.
#[derive(Clone, Copy)]
struct Computed {
    hash: u64,
    value: Value,
    block: Block,
}

/// Requires and preserves canonical form. Returns true if `body` changed.
pub fn number_values(body: &mut Body, program: &Program, effects: &Effects) -> bool {
    let cfg = Cfg::compute(body);
    let written_in_loop = compute_loop_writes(body, &Loops::compute(body, &cfg), effects);
    let mut computed = HashTable::<Computed>::with_capacity(body.insts.len() / 2);
    let mut has_changed = false;
    let mut at_end = SecondaryMap::<Block, KnownMemory>::new();
    for &block in &cfg.preorder {
        let mut memory = KnownMemory::intersect(
            cfg.predecessors(block).iter().filter(|&&from| from < block).map(|&from| &at_end[from]),
        );
        invalidate_written(&mut memory, written_in_loop[block]);
        for value in SmallVec::<[Value; 16]>::from_slice(&body[block].insts) {
            if has_changed {
                body.resolve_arguments(value);
            }
            let fingerprint =
                |inst: &Inst| (discriminant(&inst.op), inst.args.first().copied(), inst.args.last().copied());
            let before = fingerprint(&body[value]);
            if let Op::Const(constant) = body[value].op {
                body[value].ty = program.get_constant_type(constant);
            }
            fold_instruction(body, value);
            let inst = &body[value];
            let is_constant_field =
                matches!(inst.op, Op::Load(_)) && effects.get_accessed(body, inst).is_empty();
            if is_constant_field && let Some(initial) = get_initial_value(body, program, inst) {
                body.replace(value, initial);
            } else if is_constant_field || inst.op.is_pure() && inst.op != Op::Copy {
                let this =
                    Computed { hash: FxBuildHasher.hash_one((&inst.op, &inst.args[..])), value, block };
                let is_same =
                    |other: &Computed| body[other.value].op == inst.op && body[other.value].args == inst.args;
                let earlier =
                    computed.entry(this.hash, is_same, |other| other.hash).or_insert(this).into_mut();
                if !cfg.dominates(earlier.block, block)
                    || value.as_u32().abs_diff(earlier.value.as_u32()) > MAX_REUSE_DISTANCE
                {
                    *earlier = this;
                } else if earlier.value != value {
                    body.replace(value, earlier.value);
                }
            } else {
                forward_load(body, program, effects, value, &mut memory);
            }
            has_changed |= fingerprint(&body[value]) != before;
        }
        if !body.successors(block).is_empty() {
            at_end[block] = memory;
        }
    }
    if has_changed {
        canonicalize(body);
    }
    has_changed
}

fn compute_loop_writes(body: &Body, loops: &Loops, effects: &Effects) -> SecondaryMap<Block, AliasSet> {
    let mut written = SecondaryMap::<Block, AliasSet>::new();
    for block in body.blocks.keys().filter(|&block| loops.depth(block) > 0) {
        let alias_set = compute_writes(body, &[block], effects);
        loops.enclosing_headers(block).for_each(|header| written[header] |= alias_set);
    }
    written
}

/// Returns the initial value of the loaded field, if the object is the result of a `New`.
fn get_initial_value(body: &Body, program: &Program, load: &Inst) -> Option<Value> {
    let allocation = &body[load.args[0]];
    let (Op::Load(access), Op::New(shape)) = (&load.op, &allocation.op) else { return None };
    let index = program.shape(*shape).fields.iter().position(|(field, _)| *field == access.field)?;
    Some(allocation.args[index])
}

/// Updates `memory` for the instruction `value`, and replaces it if it is a redundant load.
fn forward_load(
    body: &mut Body,
    program: &Program,
    effects: &Effects,
    value: Value,
    memory: &mut KnownMemory,
) {
    let inst @ Inst { op, args, .. } = &body[value];
    invalidate_written(memory, effects.get_written(body, inst));
    let address = match op {
        Op::LoadGlobal(global) | Op::StoreGlobal(global) | Op::DefineGlobal(global) => {
            Address::Global(*global)
        }
        Op::Load(access) | Op::Store(access) => Address::Field(args[0], access.field),
        Op::LoadElement | Op::StoreElement => match body.constant(args[1]).and_then(Constant::as_integer) {
            Some(index) => Address::ConstantElement(args[0], index),
            None => Address::Element(args[0], args[1]),
        },
        Op::New(shape) => {
            for (&(field, _), &initial) in program.shape(*shape).fields.iter().zip(args) {
                let alias_set = effects.get_shape_field_alias_set(*shape, field);
                if !alias_set.is_empty() {
                    memory.insert(Address::Field(value, field), initial, alias_set);
                }
            }
            return;
        }
        _ => return,
    };
    let alias_set = effects.get_accessed(body, inst);
    if !op.has_result() {
        memory.insert(address, args[args.len() - 1], alias_set);
    } else if let Some(known) = memory.get(address) {
        body.replace(value, known);
    } else {
        memory.insert(address, value, alias_set);
    }
}

fn invalidate_written(memory: &mut KnownMemory, written: AliasSet) {
    if !written.is_empty() {
        memory.invalidate(|_, alias_set| alias_set.overlaps(written));
    }
}
