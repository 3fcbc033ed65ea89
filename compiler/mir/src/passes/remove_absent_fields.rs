//! Removes the properties that no instance of a shape ever has, as in a variant of a class that is used for several
//! kinds of record.

use brolga_abi::layout::Shape;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::infer::Inference;
use crate::ir::*;

/// The results of `inference` must have been applied to the declarations and the bodies.
pub fn remove_absent_fields(program: &mut Program, inference: &Inference) {
    let mut absent = FxHashSet::<(Shape, Field)>::default();
    for data in program.shapes() {
        let fields = data
            .fields
            .iter()
            .filter(|it| matches!(it, (Field::Property(_), Type::ABSENT) | (Field::Overflow, Type::NIL)));
        absent.extend(fields.map(|&(field, _)| (data.shape, field)));
    }
    if absent.is_empty() {
        return;
    }
    // A load from several shapes needs the field in all of them.
    for (function, types) in &inference.functions {
        let body = program.functions[*function].body();
        let reached = body.blocks.iter().filter(|&(block, _)| types.reached[block]);
        for &inst in reached.flat_map(|(_, block)| &block.insts) {
            if let Op::Load(Access { objects, field }) | Op::Store(Access { objects, field }) = &body[inst].op
            {
                objects.shapes().iter().for_each(|&shape| _ = absent.remove(&(shape, *field)));
            }
        }
    }
    let mut is_field_kept = FxHashMap::<Shape, Vec<bool>>::default();
    for &(shape, _) in &absent {
        is_field_kept.entry(shape).or_insert_with(|| {
            let fields = &mut program.shape_mut(shape).fields;
            let is_kept = fields.iter().map(|&(field, _)| !absent.contains(&(shape, field))).collect();
            fields.retain(|&(field, _)| !absent.contains(&(shape, field)));
            is_kept
        });
    }
    for (function, _) in &inference.functions {
        for inst in program.functions[*function].body_mut().insts.values_mut() {
            if let Op::New(shape) = inst.op
                && let Some(is_kept) = is_field_kept.get(&shape)
            {
                inst.args = inst
                    .args
                    .iter()
                    .zip(is_kept)
                    .filter_map(|(&arg, is_kept)| is_kept.then_some(arg))
                    .collect();
            }
        }
    }
}
