//! Run-time values.

use brolga_mir::NumberOp;
use cranelift_entity::entity_impl;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct ObjectId(u32);
entity_impl!(ObjectId, "object");

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Value {
    /// The contents of memory that nothing has stored to. It belongs to no type.
    Uninitialized,
    Nil,
    Absent,
    Bool(bool),
    Number(f64),
    Int(i32),
    Int64(i64),
    Object(ObjectId),
}

/// These panic on any other variant. Operands are checked before an operation runs.
impl Value {
    /// Adds `offset` to a number, and returns any other value unchanged.
    pub fn offset_number(self, offset: f64) -> Value {
        if let Value::Number(number) = self { Value::Number(number + offset) } else { self }
    }

    pub fn as_bool(self) -> bool {
        if let Value::Bool(value) = self { value } else { unreachable!("{self:?} is not a bool") }
    }

    pub fn as_number(self) -> f64 {
        if let Value::Number(value) = self { value } else { unreachable!("{self:?} is not a number") }
    }

    pub fn as_int(self) -> i32 {
        if let Value::Int(value) = self { value } else { unreachable!("{self:?} is not an int") }
    }

    /// Returns the value of an int or an int64.
    pub fn as_integer(self) -> i64 {
        if let Value::Int64(value) = self { value } else { self.as_int().into() }
    }

    pub fn as_object(self) -> ObjectId {
        if let Value::Object(id) = self { id } else { unreachable!("{self:?} is not an object") }
    }
}

/// Returns NaN unless all `operands` are numbers, because the operation may precede the checks of their types.
pub fn apply_number_op(op: NumberOp, operands: &[Value]) -> Value {
    match (operands[0], operands[operands.len() - 1]) {
        (Value::Number(left), Value::Number(right)) => Value::Number(op.evaluate(left, right)),
        _ => Value::Number(f64::NAN),
    }
}
