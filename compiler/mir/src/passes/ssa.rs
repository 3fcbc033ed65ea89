//! SSA construction (mem2reg): promotes locals to values, and emits a `DebugValue` for each assignment to a variable.
//!
//! Other passes use this to repair SSA form: they store to a fresh local and load from it.

use std::mem;

use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;

use super::canonicalize::canonicalize;
use super::phi_placement::{Phis, Promotion, place_phis};
use crate::cfg::Cfg;
use crate::ir::*;

/// The uses of locals on paths that have not stored to them.
struct Uninitialized {
    /// The zeros and nils that replace them.
    placeholders: Vec<Value>,
    /// The positions of the loads that no store reaches, of locals whose type has no zero. They cannot execute.
    impossible_loads: Vec<(Block, usize)>,
}

/// Promotes every local without `stays_in_memory`. Requires and preserves canonical form. Returns true if there is any.
pub fn promote_locals(body: &mut Body) -> bool {
    construct_ssa(body, Promotion::Unlimited)
}

/// As [`promote_locals`], but first sets `stays_in_memory` for the locals that would make the code superlinear.
pub fn promote_locals_within_budget(body: &mut Body) -> bool {
    construct_ssa(body, Promotion::WithinBudget)
}

fn construct_ssa(body: &mut Body, promotion: Promotion) -> bool {
    if body.locals.values().all(|local| local.stays_in_memory) {
        return false;
    }
    let cfg = Cfg::compute(body);
    let phis = place_phis(body, &cfg, promotion);
    let Uninitialized { placeholders, impossible_loads } = rename_locals(body, &cfg, &phis);
    widen_params(body, placeholders);
    for (block, position) in impossible_loads.into_iter().rev() {
        let location = body[body[block].insts[position]].location;
        body[block].insts.truncate(position);
        body.append(block, Op::Unreachable, &[], location);
    }
    canonicalize(body);
    if !body.keeps_variables {
        remove_unused_locals(body);
    }
    true
}

/// Removes the locals that no instruction accesses, and renumbers the others.
pub fn remove_unused_locals(body: &mut Body) {
    let old_locals = mem::take(&mut body.locals);
    let mut new_locals = SecondaryMap::<Local, Option<Local>>::new();
    for inst in body.insts.values_mut().take_while(|_| !old_locals.is_empty()) {
        if let Op::LoadLocal(local) | Op::StoreLocal(local) = &mut inst.op {
            *local = *new_locals[*local].get_or_insert_with(|| body.locals.push(old_locals[*local].clone()));
        }
    }
}

fn rename_locals(body: &mut Body, cfg: &Cfg, phis: &Phis) -> Uninitialized {
    let (mut placeholders, mut impossible_loads) = (Vec::new(), Vec::new());
    let mut unset = |body: &mut Body, block: Block, local: Local, user: Value| {
        let placeholder = append_placeholder(body, block, local, user);
        placeholders.push(placeholder);
        placeholder
    };
    let mut current = SecondaryMap::<Local, Option<Value>>::new();
    let mut undo_log: Vec<(Local, Option<Value>)> = Vec::new();
    let mut marks: Vec<usize> = Vec::new();
    for &block in &cfg.preorder {
        if let Some(&mark) = marks.get(cfg.depth(block)) {
            undo_log.drain(mark..).rev().for_each(|(local, value)| current[local] = value);
            marks.truncate(cfg.depth(block));
        }
        marks.push(undo_log.len());

        let old = mem::take(&mut body[block].insts);
        for &local in &phis[block] {
            let location = body[old[0]].location;
            let LocalData { variable, ty, .. } = body.locals[local].clone();
            let param = body.add_param(block, ty, location);
            undo_log.push((local, current[local].replace(param)));
            if let Some(variable) = variable {
                // The variable belongs to the function itself, even if the block starts with inlined code.
                body.append(
                    block,
                    Op::DebugValue(variable),
                    &[param],
                    DebugLocation { inlined: None, ..location },
                );
            }
        }
        for inst in old {
            match body[inst].op {
                Op::LoadLocal(local) | Op::StoreLocal(local) if body.locals[local].stays_in_memory => {}
                Op::LoadLocal(local) => {
                    let value = current[local].unwrap_or_else(|| unset(body, block, local, inst));
                    if current[local].is_none() && !body[value].ty.overlaps(&body.locals[local].ty) {
                        impossible_loads.push((block, body[block].insts.len() - 1));
                    }
                    body.replace(inst, value);
                    continue;
                }
                Op::StoreLocal(local) => {
                    undo_log.push((local, current[local].replace(body[inst].args[0])));
                    let Some(variable) = body.locals[local].variable else { continue };
                    if body.keeps_variables {
                        let store = body.insts.push(body[inst].clone());
                        body[block].insts.push(store);
                    }
                    // Inlined code may assign to a promoted global, which is a variable of the function itself.
                    (body[inst].op, body[inst].location.inlined) = (Op::DebugValue(variable), None);
                }
                Op::Jump(target) => {
                    for &local in &phis[target] {
                        let value = current[local].unwrap_or_else(|| unset(body, block, local, inst));
                        body[inst].args.push(value);
                    }
                }
                _ => {}
            }
            body[block].insts.push(inst);
        }
    }
    Uninitialized { placeholders, impossible_loads }
}

/// Appends the value of `local` on a path that has not stored to it.
fn append_placeholder(body: &mut Body, block: Block, local: Local, user: Value) -> Value {
    let (zero, ty) = Constant::zero_for_type(&body.locals[local].ty);
    let placeholder = body.append(block, Op::Const(zero), &[], body[user].location);
    body[placeholder].ty = ty;
    placeholder
}

/// A local's type covers only what is stored to it. This adds each placeholder's type to the block parameters that
/// can receive it, so that no pass relies on a type that is false on some path.
fn widen_params(body: &mut Body, placeholders: Vec<Value>) {
    if placeholders.is_empty() {
        return;
    }
    let mut receivers = SecondaryMap::<Value, SmallVec<[Value; 2]>>::new();
    for block in body.blocks.keys() {
        let jump = &body[body.terminator(block)];
        if let Op::Jump(target) = jump.op {
            // A load of a local is still a `Copy` here. It never yields the placeholder, so it is not followed.
            jump.args.iter().zip(&body[target].params).for_each(|(&arg, &param)| receivers[arg].push(param));
        }
    }
    let mut worklist: Vec<(Value, Type)> =
        placeholders.into_iter().map(|it| (it, body[it].ty.clone())).collect();
    while let Some((value, ty)) = worklist.pop() {
        for &param in &receivers[value] {
            if body[param].ty.union_with(&ty) {
                worklist.push((param, ty.clone()));
            }
        }
    }
}
