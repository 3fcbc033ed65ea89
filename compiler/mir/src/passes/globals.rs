//! Propagates constant globals, and promotes globals that only the entry function uses to locals.

use cranelift_entity::SecondaryMap;

use super::canonicalize::canonicalize;
use super::ssa::promote_locals;
use crate::cfg::{Cfg, Loops};
use crate::ir::*;
use crate::uses::Insertions;

/// Each promoted global may be live throughout the entry function.
const MAX_PROMOTED_GLOBALS: usize = 100;

#[derive(Clone, Default)]
struct Usage {
    stores: usize,
    defined_as: Option<Constant>,
    is_shared: bool,
    is_used_in_loop: bool,
}

/// `functions` must be all the reachable functions. Requires and preserves canonical form. Returns true if any changed.
pub fn simplify_globals(program: &mut Program, functions: &[FuncId], entry: FuncId) -> bool {
    let mut has_propagated = false;
    let usages = find_usage(program, functions, entry);
    let get_constant = |global: GlobalId| match usages[global].stores {
        0 => program.live_state.as_ref()?.globals[global].as_ref()?.constant,
        1 => usages[global].defined_as.filter(|_| !program.globals[global].ty.overlaps(&Type::ABSENT)),
        _ => None,
    };
    for &function in functions {
        for inst in program.functions[function].body_mut().insts.values_mut() {
            if let Op::LoadGlobal(global) = inst.op
                && let Some(constant) = get_constant(global)
            {
                inst.op = Op::Const(constant);
                has_propagated = true;
            }
        }
    }
    let is_private = |&global: &GlobalId| {
        usages[global].is_used_in_loop && !usages[global].is_shared && get_constant(global).is_none()
    };
    let private: Vec<GlobalId> =
        program.globals.keys().filter(is_private).take(MAX_PROMOTED_GLOBALS).collect();
    if program.live_state.is_some() {
        cache_globals(program, entry, &private);
    } else {
        promote_globals(program, entry, &private);
    }
    has_propagated || !private.is_empty()
}

fn find_usage(program: &Program, functions: &[FuncId], entry: FuncId) -> SecondaryMap<GlobalId, Usage> {
    let mut usages = SecondaryMap::<GlobalId, Usage>::new();
    let script = program.functions[entry].body();
    let loops = Loops::compute(script, &Cfg::compute(script));
    for &function in functions {
        let body = program.functions[function].body();
        for (block, data) in &body.blocks {
            for inst in data.insts.iter().map(|&inst| &body[inst]) {
                let (Op::LoadGlobal(global) | Op::StoreGlobal(global) | Op::DefineGlobal(global)) = inst.op
                else {
                    continue;
                };
                let usage = &mut usages[global];
                usage.stores += inst.args.len();
                usage.is_shared |= function != entry;
                // In a snapshot, promotion removes only loads.
                let is_removable = inst.args.is_empty() || program.live_state.is_none();
                usage.is_used_in_loop |= is_removable && function == entry && loops.depth(block) > 0;
                if let Op::DefineGlobal(_) = inst.op {
                    usage.defined_as = body.constant(inst.args[0]);
                }
            }
        }
    }
    usages
}

/// Promotes the loads of `globals` in a REPL's snapshot. The stores remain, as the run may end at any check.
fn cache_globals(program: &mut Program, entry: FuncId, globals: &[GlobalId]) {
    let live = program.live_state.as_ref().expect("the program is a snapshot");
    let body = program.functions[entry].body_mut();
    let (original_insts, first): (Vec<Value>, _) =
        (body.attached_insts().collect(), body[body.entry()].insts[0]);
    let (mut locals, mut insertions) =
        (SecondaryMap::<GlobalId, Option<Local>>::new(), Insertions::default());
    for &global in globals {
        let ty = &program.globals[global].ty;
        let local = *locals[global].insert(body.new_temporary(ty.clone()));
        let absent = ty.overlaps(&Type::ABSENT).then_some(Op::Const(Constant::Absent));
        if let Some(op) = live.globals[global].as_ref().map(|_| Op::LoadGlobal(global)).or(absent) {
            let value = insertions.before(body, first, op, &[]);
            insertions.before(body, first, Op::StoreLocal(local), &[value]);
        }
    }
    for inst in original_insts {
        match body[inst].op {
            Op::LoadGlobal(global) if let Some(local) = locals[global] => {
                body[inst].op = Op::LoadLocal(local)
            }
            Op::StoreGlobal(global) | Op::DefineGlobal(global) if let Some(local) = locals[global] => {
                insertions.before(body, inst, Op::StoreLocal(local), &[body[inst].args[0]]);
            }
            _ => {}
        }
    }
    insertions.commit(body);
    canonicalize(body);
    promote_locals(body);
}

fn promote_globals(program: &mut Program, entry: FuncId, globals: &[GlobalId]) {
    program.promoted_globals.extend(globals);
    let scope = program.functions[entry].scope;
    let body = program.functions[entry].body_mut();
    let mut locals = SecondaryMap::<GlobalId, Option<Local>>::new();
    let mut prologue = Vec::new();
    let location = body[body.terminator(body.entry())].location;
    let location = DebugLocation { scope, inlined: None, ..location };
    for &global in globals {
        let Global { name, span, ty, debug_type } = &program.globals[global];
        // Its memory goes stale, so debuggers must see a variable of the entry function instead.
        let variable = debug_type.filter(|_| !program.is_stripped).map(|debug_type| {
            let (name, span) = (name.clone(), *span);
            let visible_from = 0;
            program.variables.push(Variable {
                name,
                span,
                scope,
                visible_from,
                is_parameter: false,
                debug_type,
                storage: VariableStorage::Local,
            })
        });
        let local = *locals[global].insert(body.locals.push(LocalData::new(variable, ty.clone())));
        if ty.overlaps(&Type::ABSENT) {
            prologue.push(body.create(Op::Const(Constant::Absent), &[], location));
            prologue.push(body.create(Op::StoreLocal(local), &[prologue[prologue.len() - 1]], location));
        }
    }
    // A hidden global is bound as the first of the variables that share it.
    let salvages_variables = body.salvages_variables;
    for (id, variable) in program.variables.iter().filter(|_| salvages_variables) {
        if let VariableStorage::Global(global) = variable.storage
            && let Some(local) = locals[global]
        {
            body.locals[local].variable.get_or_insert(id);
        }
    }
    for inst in body.insts.values_mut() {
        match inst.op {
            Op::LoadGlobal(global) => inst.op = locals[global].map_or(Op::LoadGlobal(global), Op::LoadLocal),
            Op::StoreGlobal(global) | Op::DefineGlobal(global) if let Some(local) = locals[global] => {
                inst.op = Op::StoreLocal(local);
            }
            _ => {}
        }
    }
    let first = body.entry();
    body[first].insts.splice(0..0, prologue);
    promote_locals(body);
}
