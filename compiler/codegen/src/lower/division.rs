//! Division and remainders of numbers and integers.

use brolga_abi::layout::Rep;
use brolga_abi::runtime_function::RuntimeFunction;
use brolga_mir::{Constant, IntOp, get_exact_reciprocal};
use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use cranelift_codegen::ir::{self, InstBuilder, MemFlagsData, types};

use super::state::Lowering;

/// The sum of two integers below this is exact.
const EXACT_LIMIT: f64 = (1u64 << 52) as f64;

impl Lowering<'_> {
    fn get_constant_divisor(&self) -> Option<Constant> {
        self.get_constant(self.body[self.inst].args[1])
    }

    pub(super) fn lower_floor_divide(&mut self) -> ir::Value {
        let reciprocal =
            self.get_constant_divisor().and_then(Constant::as_number).and_then(get_exact_reciprocal);
        self.emit_floor_of_quotient(reciprocal)
    }

    /// Divides the current instruction's operands, or multiplies the first by `reciprocal`.
    fn emit_floor_of_quotient(&mut self, reciprocal: Option<f64>) -> ir::Value {
        let dividend = self.use_arg(0, Rep::Number);
        let quotient = if let Some(reciprocal) = reciprocal {
            let factor = self.emit_memory_operand(reciprocal);
            self.clif.ins().fmul(dividend, factor)
        } else {
            let divisor = self.use_as_memory_operand(self.body[self.inst].args[1]);
            self.clif.ins().fdiv(dividend, divisor)
        };
        self.emit_floor(quotient)
    }

    pub(super) fn lower_remainder(&mut self) -> ir::Value {
        let emit_call = |this: &mut Self| {
            let operands = this.use_binary_args(Rep::Boxed);
            let remainder = this.call_preserving_registers(RuntimeFunction::Remainder, &operands);
            this.convert_rep(remainder, Rep::Boxed, Rep::Number)
        };
        self.emit_with_cold_path(
            Rep::Number,
            |this, slow_path, _| this.emit_fast_remainder(slow_path),
            emit_call,
        )
    }

    /// `a - floor(a / b) * b` is exact if `a` is in `0..EXACT_LIMIT` and `b` is an integer, unless the quotient was
    /// rounded up, which makes the result negative. Other cases jump to `slow_path`.
    fn emit_fast_remainder(&mut self, slow_path: ir::Block) -> ir::Value {
        let constant = self.get_constant_divisor().and_then(Constant::as_number);
        let constant =
            constant.filter(|divisor| divisor.fract() == 0.0 && (1.0..EXACT_LIMIT).contains(divisor));
        if constant.is_none() {
            let divisor = self.use_arg(1, Rep::Number);
            let floor = self.emit_floor(divisor);
            let is_whole = self.clif.ins().fcmp(FloatCC::GreaterThanOrEqual, floor, divisor);
            self.emit_guard(is_whole, slow_path);
        }
        // With a power of two, every step is exact for any finite dividend.
        let limit =
            if constant.and_then(get_exact_reciprocal).is_some() { f64::INFINITY } else { EXACT_LIMIT };
        // As unsigned integers, the bits of negative numbers and NaN exceed those of the limit.
        let dividend = self.use_arg(0, Rep::Number);
        let bits = self.clif.ins().bitcast(types::I64, MemFlagsData::new(), dividend);
        let is_in_range = self.compare_with_constant(IntCC::UnsignedLessThan, bits, limit.to_bits());
        self.emit_guard(is_in_range, slow_path);

        // The reciprocal is rounded up, so that the quotient is never too small.
        let reciprocal =
            constant.map(|divisor| get_exact_reciprocal(divisor).unwrap_or(divisor.recip().next_up()));
        let quotient = self.emit_floor_of_quotient(reciprocal);
        let divisor = self.use_as_memory_operand(self.body[self.inst].args[1]);
        let multiple = self.clif.ins().fmul(quotient, divisor);
        let remainder = self.clif.ins().fsub(dividend, multiple);
        let is_exact = self.clif.ins().fcmp(FloatCC::GreaterThanOrEqual, dividend, multiple);
        self.emit_guard(is_exact, slow_path);
        remainder
    }

    pub(super) fn lower_int_division(&mut self, op: IntOp, rep: Rep, [a, b]: [ir::Value; 2]) -> ir::Value {
        let quotient = match (self.get_constant_divisor(), op) {
            (Some(Constant::Int(divisor @ 2..)), _) => self.divide_by_constant(a, divisor as u32),
            (Some(Constant::Int64(divisor @ 2..)), _) => self.divide_unsigned_by_constant(a, divisor as u64),
            (_, IntOp::Remainder) if rep == Rep::Int64 => return self.clif.ins().urem(a, b),
            (_, IntOp::Remainder) => return self.clif.ins().srem(a, b),
            _ if rep == Rep::Int64 => self.clif.ins().udiv(a, b),
            // In 32 bits, `i32::MIN / -1` would trap instead of wrapping.
            _ => {
                let [a, b] = [a, b].map(|int| self.clif.ins().sextend(types::I64, int));
                let quotient = self.clif.ins().sdiv(a, b);
                self.clif.ins().ireduce(types::I32, quotient)
            }
        };
        if op == IntOp::Divide {
            return quotient;
        }
        let product = self.clif.ins().imul(quotient, b);
        self.clif.ins().isub(a, product)
    }

    /// Multiplies by a reciprocal whose error is too small to affect a `dividend` below 2^63.
    fn divide_unsigned_by_constant(&mut self, dividend: ir::Value, divisor: u64) -> ir::Value {
        let shift = (divisor - 1).ilog2();
        let reciprocal =
            self.emit_i64_constant((1u128 << (u64::BITS + shift)).div_ceil(divisor.into()) as u64);
        let product = self.clif.ins().umulhi(dividend, reciprocal);
        self.clif.ins().ushr_imm_u(product, i64::from(shift))
    }

    /// Multiplies by a reciprocal, as in Granlund and Montgomery's "Division by invariant integers".
    fn divide_by_constant(&mut self, dividend: ir::Value, divisor: u32) -> ir::Value {
        if divisor.is_power_of_two() {
            // An arithmetic shift rounds down, so `divisor - 1` is first added to a negative dividend.
            let shift = i64::from(divisor.ilog2());
            let sign = if shift == 1 { dividend } else { self.clif.ins().sshr_imm_u(dividend, 31) };
            let bias = self.clif.ins().ushr_imm_u(sign, 32 - shift);
            let biased = self.clif.ins().iadd(dividend, bias);
            return self.clif.ins().sshr_imm_u(biased, shift);
        }
        let shift = 31 + divisor.next_power_of_two().ilog2();
        let reciprocal = (1u64 << shift) / u64::from(divisor) + 1;
        let wide = self.clif.ins().sextend(types::I64, dividend);
        let product = self.clif.ins().imul_imm_u(wide, reciprocal as i64);
        let rounded_down = self.clif.ins().sshr_imm_u(product, i64::from(shift));
        let rounded_down = self.clif.ins().ireduce(types::I32, rounded_down);
        let is_negative = self.clif.ins().ushr_imm_u(dividend, 31);
        self.clif.ins().iadd(rounded_down, is_negative)
    }
}
