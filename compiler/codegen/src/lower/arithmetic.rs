//! Operations on numbers and bools, and comparisons.

use brolga_abi::layout::Rep;
use brolga_mir::{Comparison, Constant, NumberOp, Op, Value};
use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use cranelift_codegen::ir::{self, InstBuilder, MemFlagsData, types};

use super::liveness::is_movable;
use super::state::Lowering;

impl Lowering<'_> {
    pub(super) fn lower_arithmetic(&mut self, op: &Op) {
        let (body, inst) = (self.body, self.inst);
        let compares_number = || body[body[inst].args[1]].ty.rep() == Rep::Number;
        let (result, rep) = match *op {
            Op::Number(op) => (self.lower_number_op(op), Rep::Number),
            Op::Int(op) => (self.lower_int_op(op, Rep::Int), Rep::Int),
            Op::Int64(op) => (self.lower_int_op(op, Rep::Int64), Rep::Int64),
            Op::CompareNumbers(Comparison::Equal) if let Some(rounded) = self.emit_rounded_operand() => {
                let number = self.use_arg(1, Rep::Number);
                // An unordered result takes no second branch. NaN fails the range check that follows, but range analysis
                // may have removed that check for an operand whose only NaNs are boxed values.
                let condition = if compares_number() { FloatCC::UnorderedOrEqual } else { FloatCC::Equal };
                (self.clif.ins().fcmp(condition, rounded, number), Rep::Bool)
            }
            // Adding and subtracting the bias preserves the bits of a boxed value.
            Op::Identical
                if compares_number()
                    && let Some(rounded) = self.emit_rounded_operand() =>
            {
                let [a, b] =
                    [self.convert_rep(rounded, Rep::Number, Rep::Boxed), self.use_arg(1, Rep::Boxed)];
                (self.clif.ins().icmp(IntCC::Equal, a, b), Rep::Bool)
            }
            Op::CompareNumbers(comparison) => (self.compare_numbers(comparison), Rep::Bool),
            Op::CompareInts(comparison) => {
                (self.compare_args(to_int_cc(comparison), self.get_integer_rep()), Rep::Bool)
            }
            Op::InBounds => (self.compare_args(IntCC::UnsignedLessThan, self.get_integer_rep()), Rep::Bool),
            Op::FitsBits(bit_count) => (self.lower_fits_bits(bit_count), Rep::Bool),
            Op::Identical => {
                let [a, b] = [0, 1].map(|index| self.body[self.body[self.inst].args[index]].ty.stored_rep());
                (
                    self.compare_args(
                        IntCC::Equal,
                        if [a, b] == [Rep::Ref; 2] { Rep::Ref } else { Rep::Boxed },
                    ),
                    Rep::Bool,
                )
            }
            Op::IntToNumber => {
                let int = self.use_arg(0, self.get_integer_rep());
                (self.clif.ins().fcvt_from_sint(types::F64, int), Rep::Number)
            }
            Op::ExtendInt => (self.use_arg(0, Rep::Int64), Rep::Int64),
            Op::TruncateInt => (self.use_arg(0, Rep::Int), Rep::Int),
            Op::RoundToInt64 => (self.lower_round_to_int64(), Rep::Int64),
            Op::AddBias => self.lower_add_bias(),
            Op::RemoveBias => (self.lower_remove_bias(), Rep::Number),
            Op::NumberToInt => {
                let number = self.use_arg(0, Rep::Number);
                (self.clif.ins().fcvt_to_sint_sat(types::I32, number), Rep::Int)
            }
            Op::NumberToWrappedInt => (self.lower_wrapping_conversion(), Rep::Int),
            Op::BoolToInt => {
                let bool = self.use_arg(0, Rep::Bool);
                (self.clif.ins().uextend(types::I32, bool), Rep::Int)
            }
            Op::Not => {
                let bool = self.use_arg(0, Rep::Bool);
                (self.compare_with_constant(IntCC::Equal, bool, 0), Rep::Bool)
            }
            Op::And => {
                let [a, b] = self.use_binary_args(Rep::Bool);
                (self.clif.ins().band(a, b), Rep::Bool)
            }
            Op::Or => {
                let [a, b] = self.use_binary_args(Rep::Bool);
                (self.clif.ins().bor(a, b), Rep::Bool)
            }
            Op::Select => (self.lower_select(), self.get_rep(self.inst)),
            _ => unreachable!("{op:?} is not arithmetic"),
        };
        self.define_result(result, rep);
    }

    pub(super) fn use_binary_args(&mut self, rep: Rep) -> [ir::Value; 2] {
        [0, 1].map(|index| self.use_arg(index, rep))
    }

    fn compare_args(&mut self, condition: IntCC, rep: Rep) -> ir::Value {
        let [a, b] = self.use_binary_args(rep);
        self.clif.ins().icmp(condition, a, b)
    }

    fn compare_numbers(&mut self, comparison: Comparison) -> ir::Value {
        let args = &self.body[self.inst].args;
        // A floating-point equality test takes two branches, to handle NaN. Comparing the bits takes one.
        if let Comparison::Equal | Comparison::NotEqual = comparison
            && let Some(Constant::Number(bits)) = self.get_constant(args[1])
            && !f64::from_bits(bits).is_nan()
        {
            let word = self.use_value(args[0], Rep::Boxed);
            return match f64::from_bits(bits) {
                0.0 => {
                    let unsigned = self.clif.ins().iadd(word, word);
                    self.compare_with_constant(to_int_cc(comparison), unsigned, 0)
                }
                _ => self.compare_with_constant(to_int_cc(comparison), word, bits),
            };
        }
        // Cranelift implements less-than by swapping the operands.
        let memory_operand_index =
            usize::from(!matches!(comparison, Comparison::Less | Comparison::LessOrEqual));
        let [a, b] = [0, 1].map(|index| {
            if index == memory_operand_index {
                self.use_as_memory_operand(args[index])
            } else {
                self.use_value(args[index], Rep::Number)
            }
        });
        self.clif.ins().fcmp(to_float_cc(comparison), a, b)
    }

    fn lower_select(&mut self) -> ir::Value {
        let rep = self.get_rep(self.inst);
        let [condition, if_true, if_false] = self.body[self.inst].args[..] else {
            unreachable!("the instruction has three operands")
        };
        if rep != Rep::Number {
            let [condition, if_true, if_false] = [
                self.use_value(condition, Rep::Bool),
                self.use_value(if_true, rep),
                self.use_value(if_false, rep),
            ];
            return self.clif.ins().select(condition, if_true, if_false);
        }
        // Cranelift lowers a scalar `f64` select to a branch, but a vector select to a blend.
        let test = &self.body[condition];
        let mask = match test.op {
            Op::CompareNumbers(comparison) if test.args.iter().all(|&arg| !is_movable(self.body, arg)) => {
                let [a, b] = [test.args[0], test.args[1]].map(|arg| self.use_as_vector(arg));
                self.clif.ins().fcmp(to_float_cc(comparison), a, b)
            }
            _ => {
                let condition_value = self.use_value(condition, Rep::Bool);
                let mask = self.clif.ins().bmask(types::I64, condition_value);
                self.clif.ins().scalar_to_vector(types::I64X2, mask)
            }
        };
        let mask = self.clif.ins().bitcast(types::F64X2, MemFlagsData::new(), mask);
        let [if_true, if_false] = [if_true, if_false].map(|value| self.use_as_vector(value));
        let blended = self.clif.ins().bitselect(mask, if_true, if_false);
        self.clif.ins().extractlane(blended, 0)
    }

    fn use_as_vector(&mut self, value: Value) -> ir::Value {
        if let Some(Constant::Number(bits)) = self.get_constant(value) {
            return self.emit_splat_constant(bits);
        }
        let number = self.use_value(value, Rep::Number);
        self.clif.ins().splat(types::F64X2, number)
    }

    fn lower_number_op(&mut self, op: NumberOp) -> ir::Value {
        match op {
            NumberOp::FloorDivide => return self.lower_floor_divide(),
            NumberOp::Remainder => return self.lower_remainder(),
            _ => {}
        }
        let args = &self.body[self.inst].args;
        let (mut first, mut second) = (args[0], args.get(1).copied());
        if matches!(op, NumberOp::Add | NumberOp::Multiply) && self.get_constant(first).is_some() {
            (first, second) = (args[1], Some(first));
        }
        let a = self.use_value(first, Rep::Number);
        let b = second.map_or(a, |second| self.use_as_memory_operand(second));
        self.emit_float_op(op, [a, b])
    }

    /// A unary operation ignores `b`. The operands may be vectors if `op` has a vector form.
    pub(super) fn emit_float_op(&mut self, op: NumberOp, [a, b]: [ir::Value; 2]) -> ir::Value {
        let ins = self.clif.ins();
        match op {
            NumberOp::Add => ins.fadd(a, b),
            NumberOp::Subtract => ins.fsub(a, b),
            NumberOp::Multiply => ins.fmul(a, b),
            NumberOp::Divide => ins.fdiv(a, b),
            NumberOp::Negate => ins.fneg(a),
            NumberOp::Abs => ins.fabs(a),
            NumberOp::Sqrt => ins.sqrt(a),
            NumberOp::Ceil if self.has_rounding_instructions => ins.ceil(a),
            NumberOp::Floor => self.emit_floor(a),
            NumberOp::Ceil => {
                let negated = ins.fneg(a);
                let floor = self.emit_software_floor(negated);
                self.clif.ins().fneg(floor)
            }
            NumberOp::FloorDivide | NumberOp::Remainder => unreachable!("{op:?} has its own lowering"),
        }
    }

    pub(super) fn emit_floor(&mut self, number: ir::Value) -> ir::Value {
        if self.has_rounding_instructions {
            self.clif.ins().floor(number)
        } else {
            self.emit_software_floor(number)
        }
    }

    /// Emits `floor` for a target without rounding instructions, where Cranelift would call the C library. Adding and
    /// subtracting 2^52 rounds to the nearest integer, because such a sum has no fraction bits.
    fn emit_software_floor(&mut self, number: ir::Value) -> ir::Value {
        let number = self.clif.ins().splat(types::F64X2, number);
        let [rounding_bias, sign_bit, one] =
            [2f64.powi(52), -0.0, 1.0].map(|constant| self.emit_splat_constant(constant.to_bits()));
        let sign = self.clif.ins().band(number, sign_bit);
        let magnitude = self.clif.ins().bxor(number, sign);
        let rounding_bias = self.mask_if_less([magnitude, rounding_bias], rounding_bias);
        let biased = self.clif.ins().fadd(magnitude, rounding_bias);
        let nearest = self.clif.ins().fsub(biased, rounding_bias);
        let nearest = self.clif.ins().bor(nearest, sign);
        let correction = self.mask_if_less([number, nearest], one);
        let floor = self.clif.ins().fsub(nearest, correction);
        self.clif.ins().extractlane(floor, 0)
    }

    fn mask_if_less(&mut self, [a, b]: [ir::Value; 2], lanes: ir::Value) -> ir::Value {
        let mask = self.clif.ins().fcmp(FloatCC::LessThan, a, b);
        let mask = self.clif.ins().bitcast(types::F64X2, MemFlagsData::new(), mask);
        self.clif.ins().band(mask, lanes)
    }
}

fn to_float_cc(comparison: Comparison) -> FloatCC {
    match comparison {
        Comparison::Equal => FloatCC::Equal,
        Comparison::NotEqual => FloatCC::NotEqual,
        Comparison::Less => FloatCC::LessThan,
        Comparison::LessOrEqual => FloatCC::LessThanOrEqual,
        Comparison::Greater => FloatCC::GreaterThan,
        Comparison::GreaterOrEqual => FloatCC::GreaterThanOrEqual,
    }
}

fn to_int_cc(comparison: Comparison) -> IntCC {
    match comparison {
        Comparison::Equal => IntCC::Equal,
        Comparison::NotEqual => IntCC::NotEqual,
        Comparison::Less => IntCC::SignedLessThan,
        Comparison::LessOrEqual => IntCC::SignedLessThanOrEqual,
        Comparison::Greater => IntCC::SignedGreaterThan,
        Comparison::GreaterOrEqual => IntCC::SignedGreaterThanOrEqual,
    }
}
