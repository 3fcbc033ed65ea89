//! Declares the variants and clones of a plan, and redirects allocations and calls to them.

use std::{iter, mem};

use brolga_abi::layout::{ObjectKind, Shape};
use rustc_hash::FxHashMap;

use super::plan::{FunctionVersion, Plan};
use crate::builder::Builder;
use crate::ir::*;
use crate::passes::canonicalize::canonicalize;

/// The versions of each shape or function that has several. The first is the original.
#[derive(Default)]
struct Versions {
    shapes: FxHashMap<Shape, Vec<Shape>>,
    functions: FxHashMap<FuncId, Vec<FuncId>>,
}

/// Returns each clone with its original.
pub fn apply_plan(program: &mut Program, functions: &[FuncId], plan: &Plan) -> Vec<(FuncId, FuncId)> {
    let mut versions = Versions::default();
    for &(shape, count) in &plan.variant_counts {
        (1..count).for_each(|_| versions.declare_variant(program, shape));
    }
    versions.widen_types(program, functions);
    let mut clones = Vec::new();
    for (&original, planned) in &plan.functions {
        let declare_clone = |_| {
            let clone = Function { linkage: Linkage::Internal, ..program.functions[original].clone() };
            clones.push_mut((program.functions.push(clone), original)).0
        };
        versions
            .functions
            .insert(original, iter::once(original).chain((1..planned.len()).map(declare_clone)).collect());
    }
    for (original, planned) in &plan.functions {
        for (&function, version) in versions.functions[original].iter().zip(planned) {
            versions.redirect_instructions(program, function, version);
        }
    }
    clones
}

impl Versions {
    fn declare_variant(&mut self, program: &mut Program, original: Shape) {
        let variant = self.copy_shape(program, original);
        if original.kind() == ObjectKind::Cell {
            program.shape_mut(variant).role = Role::CellVariant { original };
        } else if let Role::Class(class) = program.shape(original).role.clone() {
            let instance = self.copy_shape(program, class.instance);
            if let Role::Instance { class, .. } = &mut program.shape_mut(instance).role {
                *class = variant;
            }
            program.shape_mut(variant).role = Role::Class(Class { instance, ..class });
        }
    }

    fn copy_shape(&mut self, program: &mut Program, original: Shape) -> Shape {
        let shape = program.declare_shape(original.kind(), "", Vec::new());
        *program.shape_mut(shape) = ShapeData { shape, ..program.shape(original).clone() };
        if let Some(live) = &mut program.live_state {
            live.origins.push(live.get_origin(original));
        }
        self.shapes.entry(original).or_insert_with(|| vec![original]).push(shape);
        shape
    }

    /// Adds the variants to every type that lists their original.
    fn widen_types(&self, program: &mut Program, functions: &[FuncId]) {
        let mut cache = FxHashMap::<Type, Type>::default();
        let mut widen = |ty: &mut Type| {
            if !ty.shapes().is_empty() {
                let widened = cache.entry(ty.clone()).or_insert_with(|| {
                    let variants = ty.shapes().iter().filter_map(|shape| self.shapes.get(shape));
                    &*ty | &Type::from_shapes(variants.flatten().copied())
                });
                *ty = widened.clone();
            }
        };
        let shapes: Vec<Shape> = program.shapes().iter().map(|data| data.shape).collect();
        for shape in shapes {
            program.shape_mut(shape).fields.iter_mut().for_each(|(_, ty)| widen(ty));
        }
        program.globals.values_mut().for_each(|global| widen(&mut global.ty));
        for &function in functions {
            let function = &mut program.functions[function];
            function.parameters.iter_mut().chain([&mut function.result]).for_each(&mut widen);
            let body = function.body_mut();
            body.locals.values_mut().for_each(|local| widen(&mut local.ty));
            for inst in body.insts.values_mut() {
                widen(&mut inst.ty);
                inst.op.for_each_type_mut(&mut widen);
            }
        }
    }

    fn redirect_instructions(&self, program: &mut Program, function: FuncId, version: &FunctionVersion) {
        let mut body = program.functions[function].detach_body();
        for &(inst, index) in &version.allocations {
            if let Op::New(shape) | Op::NewArray(shape) = &mut body[inst].op {
                *shape = self.shapes[shape][index];
            }
        }
        let mut guarded_calls = FxHashMap::<Value, Vec<(Type, FuncId)>>::default();
        for &(inst, callee, index) in &version.calls {
            let clone = self.functions[&callee][index];
            match &mut body[inst].op {
                Op::CallDirect(callee) => *callee = clone,
                Op::Call => {
                    let shape = program.closure_shape(callee);
                    let closures = self.shapes.get(&shape).into_iter().flatten().copied().chain([shape]);
                    guarded_calls.entry(inst).or_default().push((Type::from_shapes(closures), clone));
                }
                _ => {}
            }
        }
        if !guarded_calls.is_empty() {
            body = guard_calls(body, &guarded_calls);
            canonicalize(&mut body);
        }
        program.functions[function].set_body(body);
    }
}

/// Precedes each generic call in `targets` with a direct call for each listed type of closure.
fn guard_calls(body: Body, targets: &FxHashMap<Value, Vec<(Type, FuncId)>>) -> Body {
    let (entry, blocks) = (body.entry(), body.blocks.keys());
    let location = body[body.terminator(entry)].location;
    let mut builder = Builder::resume(body, entry, location);
    for block in blocks {
        builder.switch_to(block);
        for inst in mem::take(&mut builder.body[block].insts) {
            let Some(cases) = targets.get(&inst) else {
                let current = builder.current_block();
                builder.body[current].insts.push(inst);
                continue;
            };
            builder.location = builder.body[inst].location;
            let (args, (join, result)) = (builder.body[inst].args.clone(), builder.new_merge_block());
            for (closures, clone) in cases {
                let is_target = builder.is(args[0], closures.clone());
                let otherwise = builder.branch(is_target);
                let value = builder.emit(Op::CallDirect(*clone), &args);
                builder.jump(join, &[value]);
                builder.switch_to(otherwise);
            }
            let value = builder.emit(Op::Call, &args);
            builder.jump(join, &[value]);
            builder.switch_to(join);
            builder.body.replace(inst, result);
        }
    }
    builder.body
}
