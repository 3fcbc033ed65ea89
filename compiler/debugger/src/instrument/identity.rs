//! Stores an ID in a hidden field of each object, because the collector moves objects.

use brolga_abi::layout::{ObjectKind, Shape};
use brolga_mir::*;

use super::{Instrumenter, declare_counter};

#[derive(Clone, Copy)]
pub struct ObjectIds {
    /// The field's name, which is not a valid identifier.
    pub name: StringId,
    /// The last object ID assigned.
    pub objects: GlobalId,
    /// The last cell ID assigned. Cells are not user-visible, so they have a separate sequence.
    cells: GlobalId,
}

impl ObjectIds {
    pub(super) fn declare(program: &mut Program) -> ObjectIds {
        let name = program.intern("#identity");
        let shapes: Vec<Shape> =
            program.shapes().iter().filter(|data| has_identity(data)).map(|data| data.shape).collect();
        for shape in shapes {
            program.shape_mut(shape).fields.push((Field::Property(name), Type::NUMBER));
        }
        let [objects, cells] = ["objects", "cells"].map(|name| declare_counter(program, name, Type::NUMBER));
        ObjectIds { name, objects, cells }
    }

    /// If `inst` allocates an object with an ID field, appends the next ID to its arguments. Call it before appending
    /// `inst`.
    pub(super) fn assign_object_id(self, program: &Program, instrumenter: &mut Instrumenter, inst: Value) {
        let Op::New(shape) = instrumenter.builder.body[inst].op else { return };
        if program.shape(shape).field(Field::Property(self.name)).is_some() {
            let counter = if shape.kind() == ObjectKind::Cell { self.cells } else { self.objects };
            let last = instrumenter.emit_typed(Type::NUMBER, Op::LoadGlobal(counter), &[]);
            let one = instrumenter.emit_typed(Type::NUMBER, Op::Const(Constant::number(1.0)), &[]);
            let next = instrumenter.emit_typed(Type::NUMBER, Op::Number(NumberOp::Add), &[last, one]);
            instrumenter.builder.emit(Op::StoreGlobal(counter), &[next]);
            instrumenter.builder.body[inst].args.push(next);
        }
    }
}

fn has_identity(data: &ShapeData) -> bool {
    match data.shape.kind() {
        ObjectKind::Instance | ObjectKind::List | ObjectKind::Dict | ObjectKind::Cell => true,
        // A method's closure is not user-visible, and a closure without captures has no children to display.
        ObjectKind::Closure => {
            !data.fields.is_empty() && matches!(data.role, Role::Closure { bound: None, .. })
        }
        ObjectKind::String | ObjectKind::Class | ObjectKind::BoundMethod | ObjectKind::Array => false,
    }
}
