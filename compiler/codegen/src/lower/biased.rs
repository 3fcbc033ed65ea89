//! The elements of biased arrays, whose low bits are an integer.
//!
//! Floating-point addition returns a NaN operand unchanged, so boxed nil and booleans pass through it.

use brolga_abi::layout::Rep;
use brolga_abi::layout::array::BIAS;
use brolga_mir::{Op, Value};
use cranelift_codegen::ir::{self, InstBuilder};

use super::state::Lowering;

impl Lowering<'_> {
    /// Returns true if `value` is a biased element. It then belongs in an integer register.
    pub(super) fn is_biased(&self, value: Value) -> bool {
        match self.body[value].op {
            Op::LoadElement => self.program.is_biased(&self.body[self.body[value].args[0]].ty),
            ref op => *op == Op::AddBias,
        }
    }

    /// Returns the biased element, if `value` is the result of removing its bias. The two have the same type.
    pub(super) fn get_biased_source(&self, value: Value) -> Option<Value> {
        (self.body[value].op == Op::RemoveBias).then(|| self.body[value].args[0])
    }

    pub(super) fn lower_add_bias(&mut self) -> (ir::Value, Rep) {
        let number = &self.body[self.body[self.inst].args[0]];
        if number.op == Op::IntToNumber {
            let integer = self.use_value(number.args[0], Rep::Int64);
            return (self.subtract_constant(integer, BIAS.to_bits().wrapping_neg()), Rep::Boxed);
        }
        let (number, bias) = (self.use_arg(0, Rep::Number), self.emit_memory_operand(BIAS));
        (self.clif.ins().fadd(number, bias), Rep::Number)
    }

    pub(super) fn lower_remove_bias(&mut self) -> ir::Value {
        let (biased, bias) = (self.use_arg(0, Rep::Number), self.emit_memory_operand(BIAS));
        self.clif.ins().fsub(biased, bias)
    }
}
