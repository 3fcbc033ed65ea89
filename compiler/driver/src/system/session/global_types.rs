//! Types an input's loads of globals by their current values. Most of a trivial input's compile time is its checks.

use brolga_jit::Jit;
use brolga_mir::{Body, Op, Type, Writes};

/// `body` is the entry function that runs next, and only once.
pub(super) fn narrow_global_loads(body: &mut Body, jit: &Jit) {
    // No global becomes undefined again.
    for inst in body.insts.values_mut() {
        if matches!(inst.op, Op::LoadGlobal(global) if jit.read_global(global).is_some()) {
            inst.ty = &inst.ty - &Type::ABSENT;
        }
    }
    for value in body[body.entry()].insts.clone() {
        let inst = &mut body[value];
        if let Writes::Global(_) | Writes::AsCallee(_) | Writes::Everything = inst.op.properties().writes {
            break;
        }
        let Op::LoadGlobal(global) = inst.op else { continue };
        let Some(current) = jit.read_global(global) else { continue };
        let current_type = current.kind().map(Type::from_kind).or(current.as_number().map(|_| Type::NUMBER));
        if let Some(ty) = current_type.filter(|ty| ty.is_subtype_of(&inst.ty)) {
            inst.ty = ty;
        }
    }
}
