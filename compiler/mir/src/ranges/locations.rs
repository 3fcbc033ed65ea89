//! The storage locations through which numbers pass between functions, and the instructions that access each.

use brolga_abi::layout::{ObjectKind, Shape};
use smallvec::{SmallVec, smallvec};

use crate::ir::*;

/// An access to more shapes than this does not distinguish them, which keeps the analysis linear.
const MAX_SHAPES: usize = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum StorageLocation {
    Field(Shape, Field),
    /// What is stored to this field of unlisted shapes. Every load of the field may read it.
    AnyField(Field),
    Global(GlobalId),
    Parameter(FuncId, usize),
    Result(FuncId),
}

type Locations = SmallVec<[StorageLocation; 2]>;

/// Returns the locations that `value` of `function` may come from, or None if it has another origin or is no number.
pub fn list_reads(program: &Program, function: FuncId, body: &Body, value: Value) -> Option<Locations> {
    let Inst { op, args, ty, .. } = &body[value];
    // C code can write only to the locations of escaped objects, and their types include objects.
    if !ty.overlaps(&Type::NUMBER) || ty.may_be_object() {
        return None;
    }
    let list_loaded = |objects: &Type, field| {
        let object = if *op == Op::RemoveBias { body[args[0]].args[0] } else { args[0] };
        let mut locations = list_fields(&(&body[object].ty & objects), field)?;
        locations.push(StorageLocation::AnyField(field));
        Some(locations)
    };
    match op {
        Op::Load(access) => list_loaded(&access.objects, access.field),
        Op::LoadElement if program.is_biased(&body[args[0]].ty) => None,
        Op::RemoveBias if body[args[0]].op != Op::LoadElement => None,
        Op::LoadElement | Op::RemoveBias => list_loaded(&Type::from_kind(ObjectKind::Array), Field::Element),
        &Op::LoadGlobal(global) => Some(smallvec![StorageLocation::Global(global)]),
        &Op::CallDirect(callee) => Some(smallvec![StorageLocation::Result(callee)]),
        Op::Param
            if body.params().last().is_some_and(|&last| value <= last)
                && program.functions[function].linkage == Linkage::Internal =>
        {
            Some(smallvec![StorageLocation::Parameter(function, body.get_param_index(body.entry(), value))])
        }
        _ => None,
    }
}

/// Calls `visit` with each location to which `inst` of `function` may write a number, and the value that it writes.
pub fn for_each_write(
    program: &Program,
    function: FuncId,
    body: &Body,
    inst: &Inst,
    mut visit: impl FnMut(StorageLocation, Value),
) {
    let mut write = |location, value: Value| {
        if body[value].ty.overlaps(&Type::NUMBER) {
            visit(location, if body[value].op == Op::AddBias { body[value].args[0] } else { value });
        }
    };
    let mut store = |objects: &Type, field, value| {
        let locations = list_fields(&(&body[inst.args[0]].ty & objects), field);
        let locations = locations.unwrap_or_else(|| smallvec![StorageLocation::AnyField(field)]);
        locations.into_iter().for_each(|location| write(location, value));
    };
    match &inst.op {
        Op::Store(access) => store(&access.objects, access.field, inst.args[1]),
        Op::StoreElement | Op::AddKey => {
            store(&Type::from_kind(ObjectKind::Array), Field::Element, inst.args[2])
        }
        &Op::SetProperty(name) => store(&Type::OBJECT, Field::Property(name), inst.args[1]),
        &Op::New(shape) => {
            for (&(field, _), &value) in program.shape(shape).fields.iter().zip(&inst.args) {
                write(StorageLocation::Field(shape, field), value);
            }
        }
        &(Op::StoreGlobal(global) | Op::DefineGlobal(global)) => {
            write(StorageLocation::Global(global), inst.args[0])
        }
        &Op::CallDirect(callee) => (0..)
            .zip(&inst.args)
            .for_each(|(index, &arg)| write(StorageLocation::Parameter(callee, index), arg)),
        Op::Return => inst.args.iter().for_each(|&result| write(StorageLocation::Result(function), result)),
        _ => {}
    }
}

fn list_fields(objects: &Type, field: Field) -> Option<Locations> {
    (objects.is_finite() && objects.shapes().len() <= MAX_SHAPES)
        .then(|| objects.shapes().iter().map(|&shape| StorageLocation::Field(shape, field)).collect())
}
