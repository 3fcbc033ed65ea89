//! Checks values against the types that the MIR claims for them.

use brolga_mir::text::Printer;
use brolga_mir::{Inst, Type, TypeTest};

use crate::state::{Frame, Interpreter};
use crate::stop::{Result, report_invalid_mir};
use crate::value::Value;
use crate::vectors::VECTOR_SHAPE;

impl Interpreter<'_> {
    #[inline]
    pub(crate) fn has_type(&self, value: Value, ty: &Type) -> bool {
        match value {
            Value::Uninitialized => false,
            Value::Nil => ty.overlaps(&Type::NIL),
            Value::Absent => ty.overlaps(&Type::ABSENT),
            Value::Bool(value) => ty.overlaps(&Type::from_bool(value)),
            Value::Number(_) => ty.overlaps(&Type::NUMBER),
            Value::Int(_) => ty.overlaps(&Type::INT),
            Value::Int64(_) => ty.overlaps(&Type::INT64),
            Value::Object(id) if self.heap[id].shape == VECTOR_SHAPE => ty.overlaps(&Type::VECTOR),
            Value::Object(id) => ty.has_shape(self.heap[id].shape),
        }
    }

    /// `role` names the value in the error, as in "the result".
    #[inline]
    pub(crate) fn check_type(&self, value: Value, ty: &Type, role: &str) -> Result<()> {
        if !self.checks_types || self.has_type(value, ty) {
            Ok(())
        } else {
            self.report_type_error(value, ty, role)
        }
    }

    pub(crate) fn check_operands(&self, frame: &Frame, inst: &Inst, args: &[Value]) -> Result<()> {
        let operand_types = self.program.get_operand_types(frame.function, frame.body, inst);
        if args.len() != operand_types.len() {
            return report_invalid_mir(format!("the instruction needs {} operands", operand_types.len()));
        }
        args.iter().zip(&operand_types).try_for_each(|(&arg, ty)| self.check_type(arg, ty, "an operand"))
    }

    /// Returns true if `value` passes `test`. Compiled code assumes that any other value is among those that fail.
    pub(crate) fn apply_test(&self, value: Value, test: &TypeTest) -> Result<bool> {
        if self.has_type(value, &test.passes) {
            return Ok(true);
        }
        self.check_type(value, &test.fails, "the value that fails the test").map(|()| false)
    }

    #[cold]
    fn report_type_error(&self, value: Value, expected: &Type, role: &str) -> Result<()> {
        let printer = Printer::new(self.program);
        let found = match value {
            Value::Object(id) => {
                let shape = self.heap[id].shape;
                let is_declared = shape.index() >= brolga_abi::layout::Shape::FIRST_DECLARED_INDEX;
                printer.format_type(&if is_declared {
                    Type::from_shape(shape)
                } else {
                    Type::from_kind(shape.kind())
                })
            }
            other => format!("{other:?}"),
        };
        report_invalid_mir(format_args!(
            "{role} is {found}, but its type is {}",
            printer.format_type(expected)
        ))
    }
}
