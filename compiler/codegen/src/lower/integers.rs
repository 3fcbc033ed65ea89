//! Integer arithmetic other than division, and conversions from numbers to integers.

use brolga_abi::layout::Rep;
use brolga_mir::{IntOp, Op, ROUNDING_BIAS};
use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use cranelift_codegen::ir::{self, InstBuilder, MemFlagsData, types};

use super::state::Lowering;

impl Lowering<'_> {
    /// Returns the representation of the current instruction's widest integer operand.
    pub(super) fn get_integer_rep(&self) -> Rep {
        let is_wide = self.body[self.inst].args.iter().any(|&arg| self.get_rep(arg) == Rep::Int64);
        if is_wide { Rep::Int64 } else { Rep::Int }
    }

    pub(super) fn lower_int_op(&mut self, op: IntOp, rep: Rep) -> ir::Value {
        let [a, b] = self.use_binary_args(rep);
        let ins = self.clif.ins();
        match op {
            IntOp::Add => ins.iadd(a, b),
            IntOp::Subtract => ins.isub(a, b),
            IntOp::Multiply => ins.imul(a, b),
            IntOp::And => ins.band(a, b),
            IntOp::Or => ins.bor(a, b),
            IntOp::Xor => ins.bxor(a, b),
            IntOp::ShiftLeft => ins.ishl(a, b),
            IntOp::ShiftRight => ins.sshr(a, b),
            IntOp::ShiftRightUnsigned => ins.ushr(a, b),
            IntOp::Divide | IntOp::Remainder => self.lower_int_division(op, rep, [a, b]),
        }
    }

    pub(super) fn lower_fits_bits(&mut self, bit_count: u8) -> ir::Value {
        let integer = self.use_arg(0, Rep::Int64);
        let biased = self.subtract_constant(integer, (-1i64 << bit_count) as u64);
        self.compare_with_constant(IntCC::UnsignedLessThan, biased, 2 << bit_count)
    }

    /// Cranelift's own conversions take a branch, to handle overflow.
    pub(super) fn lower_round_to_int64(&mut self) -> ir::Value {
        if let Some(biased) = self.get_biased_source(self.body[self.inst].args[0]) {
            let bits = self.use_value(biased, Rep::Boxed);
            return self.subtract_constant(bits, ROUNDING_BIAS.to_bits());
        }
        let number = self.use_arg(0, Rep::Number);
        let bias = self.emit_memory_operand(ROUNDING_BIAS);
        let sum = self.clif.ins().fadd(number, bias);
        self.biased_sums.insert(self.inst, sum);
        let bits = self.clif.ins().bitcast(types::I64, MemFlagsData::new(), sum);
        self.subtract_constant(bits, ROUNDING_BIAS.to_bits())
    }

    /// If the current instruction compares a number with the conversion of its own `RoundToInt64`, returns that
    /// conversion. Subtracting the bias again is faster than converting the integer.
    pub(super) fn emit_rounded_operand(&mut self) -> Option<ir::Value> {
        let &[converted, number] = &self.body[self.inst].args[..] else { return None };
        let rounded =
            *self.body[converted].args.first().filter(|_| self.body[converted].op == Op::IntToNumber)?;
        let sum = *self.biased_sums.get(&rounded).filter(|_| self.body[rounded].args[0] == number)?;
        let bias = self.emit_memory_operand(ROUNDING_BIAS);
        Some(self.clif.ins().fsub(sum, bias))
    }

    /// Converts through a 64-bit integer. For a larger magnitude, a cold path shifts the significand instead.
    pub(super) fn lower_wrapping_conversion(&mut self) -> ir::Value {
        const FRACTION_BITS: u32 = f64::MANTISSA_DIGITS - 1;
        let number = self.use_arg(0, Rep::Number);
        let (slow_path, done) = (self.create_cold_block(), self.clif.create_block());
        let result = self.clif.append_block_param(done, types::I64);
        let converted = self.clif.ins().fcvt_to_sint_sat(types::I64, number);
        // The two saturated results are adjacent as unsigned integers.
        let distance = self.subtract_constant(converted, i64::MAX as u64);
        let is_in_range = self.compare_with_constant(IntCC::UnsignedGreaterThan, distance, 1);
        self.clif.ins().brif(is_in_range, done, &[converted.into()], slow_path, &[]);

        // The shift moves the exponent and the implicit bit out of the low half. A shift of 32 or more leaves zero there.
        self.enter_block(slow_path);
        let magnitude = self.clif.ins().fabs(number);
        let bits = self.clif.ins().bitcast(types::I64, MemFlagsData::new(), magnitude);
        let exponent = self.clif.ins().ushr_imm_u(bits, i64::from(FRACTION_BITS));
        let shift = self.clif.ins().iadd_imm_s(exponent, -i64::from(f64::MAX_EXP - 1 + FRACTION_BITS as i32));
        let max_shift = self.emit_i64_constant(u32::BITS.into());
        let shift = self.clif.ins().umin(shift, max_shift);
        let shifted = self.clif.ins().ishl(bits, shift);
        let negated = self.clif.ins().ineg(shifted);
        let is_positive = self.clif.ins().fcmp(FloatCC::Equal, number, magnitude);
        let wrapped = self.clif.ins().select(is_positive, shifted, negated);
        self.clif.ins().jump(done, &[wrapped.into()]);

        self.enter_block(done);
        self.clif.ins().ireduce(types::I32, result)
    }
}
