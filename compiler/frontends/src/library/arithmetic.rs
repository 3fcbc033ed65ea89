//! Ordering, and the arithmetic that takes more than one instruction.

use brolga_abi::number::wrap_to_int;
use brolga_abi::runtime_function::RuntimeFunction;
use brolga_mir::*;

use super::control::{EmitControl, Emitter};

impl<T: Emitter> EmitArithmetic for T {}

pub trait EmitArithmetic: Emitter {
    fn emit_arithmetic(&mut self, op: NumberOp, operands: &[Value]) -> Value {
        self.emit(Op::Number(op), operands)
    }

    /// Compares two numbers or two strings. Raises `message` for other operands.
    fn emit_order(&mut self, comparison: Comparison, [left, right]: [Value; 2], message: &str) -> Value {
        let merge_point = self.create_merge_point();
        self.exit_if_type(left, Type::NUMBER, merge_point, |this| {
            this.check_operand(right, Type::NUMBER, message, [left, right]);
            this.emit(Op::CompareNumbers(comparison), &[left, right])
        });
        self.check_operand(left, Type::STRING, message, [left, right]);
        self.check_operand(right, Type::STRING, message, [left, right]);
        let order = self.call_runtime(RuntimeFunction::CompareStrings, &[left, right]);
        let condition = self.compare_with_zero(order, comparison);
        self.finish_merge(merge_point, condition)
    }

    /// Rounds to the nearest integer, and a half away from zero.
    fn emit_round(&mut self, number: Value) -> Value {
        // Adding 0.5 itself would round the largest double below a half up to 1.
        let [zero, half] = [0.0, 0.5f64.next_down()].map(|constant| self.builder().number(constant));
        let cases = [
            (Comparison::Greater, NumberOp::Add, NumberOp::Floor),
            (Comparison::Less, NumberOp::Subtract, NumberOp::Ceil),
        ];
        cases.into_iter().fold(number, |result, (comparison, shift, truncate)| {
            let applies = self.emit(Op::CompareNumbers(comparison), &[number, zero]);
            let shifted = self.emit_arithmetic(shift, &[number, half]);
            let rounded = self.emit_arithmetic(truncate, &[shifted]);
            self.emit(Op::Select, &[applies, rounded, result])
        })
    }

    /// Returns the second of two numbers if `comparison` holds between it and the first, or if the first is NaN.
    /// Otherwise returns the first.
    fn emit_extremum(&mut self, comparison: Comparison, operands: &[Value]) -> Value {
        let (left, right) = (operands[0], operands[1]);
        let is_right = self.emit(Op::CompareNumbers(comparison), &[right, left]);
        let extremum = self.emit(Op::Select, &[is_right, right, left]);
        let is_left_valid = self.emit(Op::CompareNumbers(Comparison::Equal), &[left, left]);
        self.emit(Op::Select, &[is_left_valid, extremum, right])
    }

    /// Applies `op` to two numbers as 32-bit integers, as JavaScript does.
    fn emit_bitwise(&mut self, op: IntOp, operands: &[Value]) -> Value {
        let ints = [0, 1].map(|index| self.emit(Op::NumberToWrappedInt, &[operands[index]]));
        let result = self.emit(Op::Int(op), &ints);
        let number = self.emit(Op::IntToNumber, &[result]);
        // A logical shift by a constant that is not a multiple of 32 clears the sign bit.
        let is_nonzero_shift =
            |count| matches!(count, Constant::Number(bits) if wrap_to_int(f64::from_bits(bits)) % 32 != 0);
        if op != IntOp::ShiftRightUnsigned
            || self.builder().body.constant(operands[1]).is_some_and(is_nonzero_shift)
        {
            return number;
        }
        let sign_bit = self.builder().int(i32::MIN);
        let biased = self.emit(Op::Int(IntOp::Xor), &[result, sign_bit]);
        let operands = [self.emit(Op::IntToNumber, &[biased]), self.builder().number(i32::MIN.into())];
        self.emit_arithmetic(NumberOp::Subtract, &operands)
    }
}
