//! Gives the instances that may outlive a snapshot's run the fields that later code needs.

use brolga_abi::layout::{ObjectKind, Shape};
use indexmap::{IndexMap, IndexSet};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::ir::*;
use crate::passes::canonicalize::canonicalize;
use crate::uses::Insertions;

/// Returns the persistent instance shapes, by origin.
fn group_persistent_instances(program: &Program) -> IndexMap<Shape, Vec<Shape>> {
    let mut groups = IndexMap::<Shape, Vec<Shape>>::new();
    if let Some(live) = &program.live_state {
        let persistent = live.find_persistent_shapes(program).into_iter();
        for shape in persistent.filter(|shape| shape.kind() == ObjectKind::Instance) {
            groups.entry(live.get_origin(shape)).or_default().push(shape);
        }
    }
    groups
}

/// Declares the class as a field of each persistent instance whose class declaration may run again, perhaps with another
/// superclass. This must precede the first `New` of an instance.
pub fn keep_class_fields(program: &mut Program) {
    for shape in group_persistent_instances(program).into_values().flatten() {
        let class = program.get_instance_class(shape);
        if !program.class(class).runs_once && program.shape(shape).field(Field::Class).is_none() {
            program.shape_mut(shape).fields.push((Field::Class, Type::from_shape(class)));
        }
    }
}

/// Returns the operands of the `New` instructions in `program`.
pub fn find_allocated_shapes(program: &Program) -> FxHashSet<Shape> {
    let insts = program.bodies().flat_map(|(_, body)| body.insts.values());
    insts.filter_map(|inst| if let Op::New(shape) = inst.op { Some(shape) } else { None }).collect()
}

/// Gives the persistent instance shapes of each origin the same fields: those of each of them, and those that
/// `list_required_fields` returns. That takes the origin, and true if `program` allocates its instances inline, in which
/// case it must not require the class. No interprocedural pass may follow, as the added fields' types
/// describe only new objects.
pub fn add_persistent_fields(
    program: &mut Program,
    list_required_fields: impl Fn(Shape, bool) -> Vec<Field>,
) {
    let (allocated, mut initial_values) =
        (find_allocated_shapes(program), FxHashMap::<Shape, Vec<Constant>>::default());
    for (origin, shapes) in group_persistent_instances(program) {
        let is_allocated = shapes.iter().any(|shape| allocated.contains(shape));
        let mut fields = IndexSet::<Field>::from_iter(list_required_fields(origin, is_allocated));
        fields.extend(shapes.iter().flat_map(|&shape| &program.shape(shape).fields).map(|&(field, _)| field));
        for shape in shapes {
            for &field in &fields {
                if program.shape(shape).field(field).is_none() {
                    let constant = if field == Field::Overflow { Constant::Nil } else { Constant::Absent };
                    let ty = program.get_constant_type(constant);
                    program.shape_mut(shape).fields.push((field, ty));
                    initial_values.entry(shape).or_default().push(constant);
                }
            }
        }
    }
    for function in program.functions.values_mut().filter(|function| function.has_body()) {
        let (body, mut insertions) = (function.body_mut(), Insertions::default());
        for inst in body.attached_insts().collect::<Vec<_>>() {
            let Op::New(shape) = body[inst].op else { continue };
            for &constant in initial_values.get(&shape).into_iter().flatten() {
                let value = insertions.before(body, inst, Op::Const(constant), &[]);
                body[value].ty = if constant == Constant::Nil { Type::NIL } else { Type::ABSENT };
                body[inst].args.push(value);
            }
        }
        insertions.commit(body);
        canonicalize(body);
    }
}
