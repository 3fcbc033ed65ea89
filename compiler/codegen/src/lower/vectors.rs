//! Operations on vectors of elements.

use brolga_abi::layout::{Rep, WORD, array};
use brolga_mir::NumberOp;
use cranelift_codegen::ir::{self, InstBuilder, MemFlagsData, types};

use super::state::Lowering;

impl Lowering<'_> {
    pub(super) fn lower_splat(&mut self) {
        // Any boxed value has the bits of some double.
        let lane = self.use_arg(0, Rep::Number);
        let vector = self.clif.ins().splat(types::F64X2, lane);
        self.define_result(vector, Rep::Vector);
    }

    pub(super) fn lower_vector_op(&mut self, op: NumberOp) {
        let [a, b] = [0, self.body[self.inst].args.len() - 1].map(|index| self.use_arg(index, Rep::Vector));
        let vector = self.emit_float_op(op, [a, b]);
        self.define_result(vector, Rep::Vector);
    }

    pub(super) fn lower_load_vector(&mut self, element_offset: i32) {
        let (base, flags, offset) = self.emit_vector_address(element_offset);
        let vector = self.clif.ins().load(types::F64X2, flags, base, offset);
        self.define_result(vector, Rep::Vector);
    }

    pub(super) fn lower_store_vector(&mut self, element_offset: i32) {
        let (vector, (base, flags, offset)) =
            (self.use_arg(2, Rep::Vector), self.emit_vector_address(element_offset));
        self.clif.ins().store(flags, vector, base, offset);
    }

    /// Elements are aligned only to a word, so the flags must not claim alignment.
    fn emit_vector_address(&mut self, element_offset: i32) -> (ir::Value, MemFlagsData, i32) {
        let [array, index] = [self.use_arg(0, Rep::Ref), self.use_arg(1, Rep::Int64)];
        let offset = array::ELEMENTS as i32 + element_offset * WORD as i32;
        (self.emit_word_address(array, index), MemFlagsData::new().with_notrap(), offset)
    }
}
