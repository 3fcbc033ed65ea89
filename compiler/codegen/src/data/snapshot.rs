//! Lays out a REPL's snapshot over the data of its session.

use std::mem;

use brolga_abi::image::{InstanceInfo, Methods, Role, ShapeInfo};
use brolga_abi::layout::{ObjectKind, Rep, Shape};
use brolga_mir::snapshot::Snapshot;
use brolga_mir::{Field, FuncId, GlobalId, Program, ShapeData};
use cranelift_entity::{EntityRef, PrimaryMap};
use rustc_hash::FxHashMap;

use super::image::DataLayout;
use super::layouts::{FieldConstraint, ObjectLayouts, Placement};

/// The parts of a [`DataLayout`] that depend on the numbering of functions, globals and shapes.
pub struct ProgramLayout {
    layouts: ObjectLayouts,
    globals: PrimaryMap<GlobalId, Placement>,
    closures: FxHashMap<FuncId, u32>,
}

/// Returns the offset of `field` in the instance shape that `info` describes.
fn find_instance_offset(info: &ShapeInfo, field: Field) -> Option<u32> {
    let Role::Instance(InstanceInfo { methods, overflow }) = &info.role else { return None };
    match (field, methods) {
        (Field::Property(name), _) => {
            Some(info.fields.iter().find(|it| it.name == Some(name.as_u32()))?.offset)
        }
        (Field::Class, Methods::ThroughClass { offset, .. }) => Some(*offset),
        (Field::Overflow, _) => *overflow,
        _ => None,
    }
}

/// Returns true if `data` lacks a class or overflow field that the instance shape `info` has.
fn loses_field(info: &ShapeInfo, data: &ShapeData) -> bool {
    [Field::Class, Field::Overflow]
        .into_iter()
        .any(|it| find_instance_offset(info, it).is_some() && data.field(it).is_none())
}

impl DataLayout {
    /// Returns the layout of `snapshot`, in which it shares this session's globals and static closures. Its objects of
    /// the `persistent` shapes will be readable by the session's code. `get_shape_info` describes a session's shape.
    pub fn create_snapshot_layout<'a>(
        &self,
        snapshot: &Snapshot,
        is_persistent: impl Fn(Shape) -> bool,
        get_shape_info: impl Fn(Shape) -> &'a ShapeInfo,
    ) -> ProgramLayout {
        let mut layouts = ObjectLayouts::default();
        let mut temporary_indices = Shape::FIRST_DECLARED_INDEX + self.layouts.shape_count() as u32..;
        for data in snapshot.program.shapes() {
            let (shape, origin) = (data.shape, snapshot.live_state().get_origin(data.shape));
            let has_fixed_layout = match shape.kind() {
                ObjectKind::Instance | ObjectKind::Cell => false,
                ObjectKind::Closure => data.fields.is_empty(),
                _ => true,
            };
            let is_copy = Program::get_shape_index(shape) < snapshot.copied_shape_count;
            layouts.header_shapes.push(if is_copy && (has_fixed_layout || is_persistent(shape)) {
                origin
            } else {
                Shape::new(shape.kind(), temporary_indices.next().expect("the range is unbounded"))
            });
            for &(field, _) in
                data.fields.iter().filter(|(field, _)| !field.is_fixed() && is_persistent(shape))
            {
                let (offset, rep) = if shape.kind() == ObjectKind::Instance {
                    let rep = if matches!(field, Field::Property(_)) { Rep::Boxed } else { Rep::Ref };
                    // A shape that loses a field is migrated anyway, so its offsets leave no gap.
                    let info = get_shape_info(origin);
                    (find_instance_offset(info, field).filter(|_| !loses_field(info, data)), rep)
                } else {
                    let Placement { offset, rep } = self.layouts.get_field_placement(origin, field);
                    (Some(offset), rep)
                };
                layouts.constraints.insert((shape, field), FieldConstraint { origin, offset, rep });
            }
        }
        let get_closure = |(index, id)| Some((FuncId::new(index), *self.statics.closures.get(id)?));
        ProgramLayout {
            layouts,
            globals: snapshot.globals.iter().map(|&id| self.statics.globals[id]).collect(),
            closures: snapshot.functions.iter().enumerate().filter_map(get_closure).collect(),
        }
    }

    /// Switches between the layouts of a session and of its snapshot. Literals, tables and property caches are shared.
    pub fn swap_program_layout(&mut self, other: &mut ProgramLayout) {
        mem::swap(&mut self.layouts, &mut other.layouts);
        mem::swap(&mut self.statics.globals, &mut other.globals);
        mem::swap(&mut self.statics.closures, &mut other.closures);
    }
}
