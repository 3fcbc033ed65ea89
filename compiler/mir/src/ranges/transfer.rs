//! The range of each operation's result.

use brolga_abi::runtime_function::RuntimeFunction;

use super::analyzer::{Equality, RangeAnalyzer, join_integers};
use super::{Integer, Interval, convert_to_exact_integer};
use crate::ir::*;

impl RangeAnalyzer<'_> {
    pub(super) fn transfer(&mut self, value: Value) {
        let Inst { op, args, .. } = &self.body[value];
        let get_operand = |index: usize| self.ranges.get_operand(value, index);
        let apply = |op: IntOp| get_operand(0)?.interval.apply(op, get_operand(1)?.interval);
        let create_equality = |Integer { source, .. }, is_number| Equality {
            source,
            is_number,
            may_be_negative_zero: false,
            may_be_non_number: false,
        };
        match *op {
            Op::Const(Constant::Int(int)) => {
                self.define_integer(value, Some(Interval::from_constant(int.into())), Interval::INT)
            }
            Op::Const(Constant::Int64(int)) => {
                self.define_integer(value, Some(Interval::from_constant(int)), Interval::INT64)
            }
            Op::Const(constant) => {
                let integer = constant.as_number().and_then(convert_to_exact_integer);
                self.define_number(value, integer.map(Interval::from_constant), false)
            }
            Op::Number(NumberOp::Floor | NumberOp::Ceil) => {
                let create_equality = |it: Integer| Equality {
                    may_be_negative_zero: it.may_be_negative_zero,
                    ..create_equality(it, true)
                };
                self.define_equal(value, get_operand(0).map(create_equality))
            }
            Op::Number(op) => {
                let result = get_operand(0)
                    .zip(get_operand(args.len() - 1))
                    .and_then(|(a, b)| apply_to_numbers(op, a, b));
                self.define_number(value, result.map(|it| it.0), result.is_some_and(|it| it.1))
            }
            Op::Int(IntOp::ShiftRightUnsigned) if let Some(Integer { interval, .. }) = get_operand(1) => {
                let unsigned = Interval { min: 0, max: u32::MAX.into() };
                let op = IntOp::ShiftRightUnsigned;
                self.define_integer(value, apply(op).or_else(|| unsigned.apply(op, interval)), Interval::INT)
            }
            Op::Int(op) => self.define_integer(value, apply(op), Interval::INT),
            Op::Int64(op) => self.define_integer(value, apply(op), Interval::INT64),
            Op::IntToNumber => self.define_equal(value, get_operand(0).map(|it| create_equality(it, true))),
            Op::ExtendInt | Op::RoundToInt64 | Op::TruncateInt | Op::NumberToInt | Op::NumberToWrappedInt => {
                let is_wide = matches!(op, Op::ExtendInt | Op::RoundToInt64);
                let bounds = if is_wide { Interval::INT64 } else { Interval::INT };
                match get_operand(0).filter(|operand| bounds.contains(operand.interval)) {
                    Some(operand) => self.define_equal(value, Some(create_equality(operand, false))),
                    None => self.define_integer(value, None, bounds),
                }
            }
            Op::Load(Access { field: Field::Length | Field::Capacity, .. })
            | Op::Runtime(RuntimeFunction::CountCharacters) => {
                self.define_integer(value, Some(Interval::LENGTH), Interval::INT)
            }
            Op::Select => {
                let [if_true, if_false] = [1, 2].map(|index| self.ranges.get_operand_if_number(value, index));
                self.define_merged(value, join_integers(if_true, if_false))
            }
            _ => self.define_merged(value, None),
        }
    }
}

/// Returns the interval of the result, and whether it may be -0. A unary operation ignores `b`.
fn apply_to_numbers(op: NumberOp, a: Integer, b: Integer) -> Option<(Interval, bool)> {
    let apply = |op| a.interval.apply(op, b.interval);
    Some(match op {
        NumberOp::Add => (apply(IntOp::Add)?, a.may_be_negative_zero && b.may_be_negative_zero),
        NumberOp::Subtract => (apply(IntOp::Subtract)?, a.may_be_negative_zero && b.interval.contains_zero()),
        NumberOp::Multiply => {
            let may_have_opposite_signs = a.source != b.source
                && (a.interval.contains_zero() && b.interval.min < 0
                    || b.interval.contains_zero() && a.interval.min < 0);
            (
                apply(IntOp::Multiply)?,
                a.may_be_negative_zero || b.may_be_negative_zero || may_have_opposite_signs,
            )
        }
        // Rounding never moves a quotient of exact integers up to the next integer.
        NumberOp::FloorDivide if let Some(shift) = get_divisor_shift(b) => {
            (Interval { min: a.interval.min >> shift, max: a.interval.max >> shift }, a.may_be_negative_zero)
        }
        NumberOp::FloorDivide => (apply(IntOp::Divide)?, a.may_be_negative_zero),
        NumberOp::Remainder => (apply(IntOp::Remainder)?, a.may_be_negative_zero),
        NumberOp::Negate => {
            (Interval { min: -a.interval.max, max: -a.interval.min }, a.interval.contains_zero())
        }
        NumberOp::Abs => (Interval { min: 0, max: a.interval.get_magnitude() as i64 }, false),
        NumberOp::Divide | NumberOp::Sqrt | NumberOp::Floor | NumberOp::Ceil => return None,
    })
}

/// Returns the base-2 logarithm of `divisor`, if that is a constant power of two.
pub fn get_divisor_shift(divisor: Integer) -> Option<u32> {
    divisor.interval.as_constant().filter(|&it| it > 0 && it.count_ones() == 1).map(i64::ilog2)
}
