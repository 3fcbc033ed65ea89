//! The operand and result types of an instruction, from the table of operation properties and the declarations.

use std::iter;

use smallvec::{SmallVec, smallvec};

use super::{Access, Body, Field, FuncId, Inst, Op, Operands, Program, Type};

impl Program {
    /// Returns the type that `inst`, in the body of `function`, requires of each operand.
    pub fn get_operand_types(&self, function: FuncId, body: &Body, inst: &Inst) -> SmallVec<[Type; 4]> {
        match inst.op.properties().operands {
            Operands::Fixed(types) => types.into(),
            Operands::Variadic(leading, rest) => {
                let count = inst.args.len().max(leading.len());
                leading.iter().cloned().chain(iter::repeat(rest)).take(count).collect()
            }
            Operands::Optional(max_count) => smallvec![Type::UNKNOWN; inst.args.len().min(max_count)],
            Operands::Declared => self.get_declared_operand_types(function, body, &inst.op),
        }
    }

    fn get_declared_operand_types(&self, function: FuncId, body: &Body, op: &Op) -> SmallVec<[Type; 4]> {
        match op {
            Op::StoreLocal(local) => smallvec![body.locals[*local].ty.clone()],
            Op::StoreGlobal(global) | Op::DefineGlobal(global) => smallvec![self.globals[*global].ty.clone()],
            Op::New(shape) => self.shape(*shape).fields.iter().map(|(_, ty)| ty.clone()).collect(),
            Op::Load(access) => smallvec![access.objects.clone()],
            Op::Store(access) => smallvec![access.objects.clone(), self.get_field_type(access)],
            Op::CallDirect(callee) => self.functions[*callee].parameters[..].into(),
            Op::Runtime(callee) => {
                callee.signature().parameters.iter().map(|&it| Type::from_operand(it)).collect()
            }
            Op::Jump(target) => body[*target].params.iter().map(|&param| body[param].ty.clone()).collect(),
            Op::Return => smallvec![self.functions[function].result.clone()],
            _ => unreachable!("{op:?} does not refer to a declaration"),
        }
    }

    /// Returns an upper bound on the result of `inst` that does not depend on its operands.
    pub fn get_result_type(&self, body: &Body, inst: &Inst) -> Option<Type> {
        Some(match &inst.op {
            Op::Const(constant) => self.get_constant_type(*constant),
            Op::LoadLocal(local) => body.locals[*local].ty.clone(),
            Op::New(shape) | Op::NewArray(shape) => Type::from_shape(*shape),
            op => op.properties().result?,
        })
    }

    /// Returns the union of the declared types of a field, over the objects that `access` may refer to.
    pub fn get_field_type(&self, Access { objects, field }: &Access) -> Type {
        if !objects.is_finite() || *field == Field::Capacity {
            return field.widest_type();
        }
        let declared = objects.shapes().iter().filter_map(|&shape| self.shape(shape).field(*field));
        declared.fold(Type::NEVER, |union, ty| &union | ty)
    }
}
