//! Finds the source variables that a debugger shows, and where unoptimised code stores them.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashSet;

use crate::ir::*;

/// A variable, with its local unless it is stored in a global.
pub type StoredVariable = (VariableId, Option<Local>);

pub struct VariableTable {
    /// Each scope's variables, in declaration order.
    by_scope: SecondaryMap<ScopeId, Vec<StoredVariable>>,
    /// Each function's captured variables, with their closure field indices.
    pub captures: SecondaryMap<FuncId, Vec<(VariableId, usize)>>,
    /// The user-visible globals, in declaration order.
    pub globals: Vec<GlobalId>,
}

impl VariableTable {
    pub fn compute(program: &Program) -> VariableTable {
        let mut locals = SecondaryMap::<VariableId, Option<Local>>::new();
        let mut captures = SecondaryMap::new();
        for (id, body) in program.bodies() {
            for (local, data) in &body.locals {
                data.variable.into_iter().for_each(|variable| locals[variable] = Some(local));
            }
            captures[id] = body.attached_insts().filter_map(|inst| find_capture(body, inst)).collect();
        }
        let mut by_scope = SecondaryMap::<ScopeId, Vec<_>>::new();
        for (id, variable) in &program.variables {
            by_scope[variable.scope].push((id, locals[id]));
        }
        let mut globals: Vec<GlobalId> =
            program.globals.keys().filter(|&global| program.globals[global].debug_type.is_some()).collect();
        globals.sort_by_key(|&global| program.globals[global].span.start);
        VariableTable { by_scope, captures, globals }
    }

    /// Returns the variables that are in scope at `location` and not shadowed, in declaration order.
    pub fn list_visible(&self, program: &Program, location: DebugLocation) -> Vec<StoredVariable> {
        let scopes = std::iter::successors(Some(location.scope), |&scope| program.scopes[scope].parent);
        let mut names = FxHashSet::default();
        let is_visible = |&(variable, _): &StoredVariable| {
            let Variable { name, visible_from, .. } = &program.variables[variable];
            *visible_from <= location.span.start && names.insert(name)
        };
        let mut visible: Vec<StoredVariable> =
            scopes.flat_map(|scope| self.by_scope[scope].iter().rev().copied()).filter(is_visible).collect();
        visible.reverse();
        visible
    }
}

/// Returns the variable and closure field index if `inst` stores a captured variable in a local.
fn find_capture(body: &Body, inst: Value) -> Option<(VariableId, usize)> {
    let Op::StoreLocal(local) = body[inst].op else { return None };
    let Op::Load(Access { field: Field::Capture(index), .. }) = body[body[inst].args[0]].op else {
        return None;
    };
    Some((body.locals[local].variable?, index as usize))
}
