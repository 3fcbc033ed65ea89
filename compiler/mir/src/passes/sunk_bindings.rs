//! Keeps variables readable when allocation sinking replaces their object with its fields.
//!
//! A variable is bound again after each change of the object's state: to the new fields after a store, and to the
//! object after an allocation. That is correct only where the variable must still refer to the object, so it is
//! limited to the code that the variable's last binding dominates.

use std::iter;

use brolga_abi::layout::{ObjectKind, Shape};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::cfg::Cfg;
use crate::ir::*;
use crate::uses::Insertions;

/// The limit on the product of an object's variables and its stores and allocations, which keeps the pass linear.
const MAX_REBINDINGS: usize = 256;
const MAX_DESCRIBED_FIELDS: usize = 16;

/// An instruction and its block.
pub type Position = (Block, Value);

/// Returns each `DebugValue` that is the last binding of its variable. Requires canonical form.
pub fn find_last_bindings(body: &Body) -> FxHashSet<Value> {
    let last_bindings: FxHashMap<_, Value> = (body.insts.iter())
        .filter_map(|(value, inst)| Some(((inst.location.inlined, inst.op.get_bound_variable()?), value)))
        .collect();
    last_bindings.into_values().filter(|&value| matches!(body[value].op, Op::DebugValue(_))).collect()
}

/// The bindings that can follow one sunk object.
pub struct SunkBindings<'a> {
    cfg: &'a Cfg,
    bindings: Vec<(Position, VariableId)>,
}

impl<'a> SunkBindings<'a> {
    /// Hides the variable of each of `bindings`, which precede any allocation. `change_count` is the number of the
    /// object's private stores and allocations.
    pub fn new(
        body: &mut Body,
        cfg: &'a Cfg,
        bindings: &[Position],
        last_bindings: &FxHashSet<Value>,
        change_count: usize,
    ) -> SunkBindings<'a> {
        bindings.iter().for_each(|&(_, binding)| body.hide_variable(binding));
        let bindings = (bindings.iter().filter(|(_, binding)| last_bindings.contains(binding)))
            .filter_map(|&position| Some((position, body[position.1].op.get_bound_variable()?)));
        SunkBindings { cfg, bindings: bindings.take(MAX_REBINDINGS / change_count.max(1)).collect() }
    }

    /// Binds the variables to the fields in `locals`, after their bindings and after each of `stores`.
    pub fn bind_fields(
        &self,
        body: &mut Body,
        data: &ShapeData,
        locals: &[Local],
        stores: &[Position],
        insertions: &mut Insertions,
    ) {
        let (fields, locals): (Vec<Field>, Vec<Local>) = (data.fields.iter().zip(locals))
            .map(|(&(field, _), &local)| (field, local))
            .filter(|(field, _)| matches!(field, Field::Property(_) | Field::Contents))
            .unzip();
        if !has_describable_fields(data.shape) || fields.len() > MAX_DESCRIBED_FIELDS {
            return;
        }
        for &(binding, variable) in &self.bindings {
            let op =
                Op::DebugExpression(variable, Box::new(DebugExpression::Object(data.shape, fields.clone())));
            let stores = stores.iter().filter(|&&store| self.dominates(binding, store));
            for &(_, change) in iter::once(&binding).chain(stores) {
                let anchor = Value::from_u32(change.as_u32() + 1);
                let operands: Args = (locals.iter())
                    .map(|&local| insertions.before(body, anchor, Op::LoadLocal(local), &[]))
                    .collect();
                let rebinding = body.create(op.clone(), &operands, body[binding.1].location);
                insertions.attach_before(anchor, rebinding);
            }
        }
    }

    /// Binds the variables to `object`, which has been allocated before `anchor`.
    pub fn bind_object(&self, body: &mut Body, object: Value, anchor: Position, insertions: &mut Insertions) {
        for &(binding, variable) in
            self.bindings.iter().filter(|&&(binding, _)| self.dominates(binding, anchor))
        {
            let rebinding = body.create(Op::DebugValue(variable), &[object], body[binding.1].location);
            insertions.attach_before(anchor.1, rebinding);
        }
    }

    fn dominates(&self, above: Position, below: Position) -> bool {
        above.1 < below.1 && self.cfg.dominates(above.0, below.0)
    }
}

/// A collection's members are in an array, which is not a field.
fn has_describable_fields(shape: Shape) -> bool {
    matches!(shape.kind(), ObjectKind::Instance | ObjectKind::Cell) || shape.kind().is_callable()
}
