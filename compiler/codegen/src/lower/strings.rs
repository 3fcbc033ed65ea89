//! Inline concatenation and equality of short strings. Other strings call the runtime.

use std::mem::offset_of;

use brolga_abi::context::Context;
use brolga_abi::layout::{EXTRA_OFFSET, Rep, WORD, string};
use brolga_abi::runtime_function::RuntimeFunction;
use brolga_mir::{Constant, Value};
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{self, InstBuilder, types};

use super::state::Lowering;

impl Lowering<'_> {
    pub(super) fn lower_concat(&mut self) {
        let is_empty = |&arg: &Value| self.get_literal_bytes(arg).is_some_and(<[u8]>::is_empty);
        if let Some(index) = self.body[self.inst].args.iter().position(is_empty) {
            let other = self.use_arg(1 - index, Rep::Ref);
            return self.define_result(other, Rep::Ref);
        }
        let is_long =
            |&arg: &Value| self.get_literal_bytes(arg).is_some_and(|text| text.len() > WORD as usize / 2);
        if !self.is_hot_block || self.body[self.inst].args.iter().any(is_long) {
            return self.lower_runtime_call(RuntimeFunction::Concat, None);
        }
        let strings = [0, 1].map(|index| self.use_arg(index, Rep::Ref));
        let [slow_path, done] = [(); 2].map(|()| self.clif.create_block());
        let result = self.clif.append_block_param(done, types::I64);
        let concatenated = self.emit_single_word_concat(strings, slow_path);
        self.clif.ins().jump(done, &[concatenated.into()]);

        self.enter_block(slow_path);
        let roots = self.collect_call_roots();
        let concatenated = self.call_runtime_function(RuntimeFunction::Concat, &strings, roots);
        self.clif.ins().jump(done, &[concatenated.expect("the runtime function has a result").into()]);
        self.enter_block(done);
        self.define_result(result, Rep::Ref);
    }

    fn emit_single_word_concat(&mut self, strings: [ir::Value; 2], failure_block: ir::Block) -> ir::Value {
        let lengths = strings.map(|string| self.emit_load(types::I32, string, EXTRA_OFFSET));
        let length = self.clif.ins().iadd(lengths[0], lengths[1]);
        let fits_word = self.compare_with_constant(IntCC::UnsignedLessThanOrEqual, length, WORD.into());
        self.emit_guard(fits_word, failure_block);
        let ([concatenated, end], is_within_limit) = self.emit_bump_allocation(string::flat_size(WORD));
        self.emit_guard(is_within_limit, failure_block);
        self.store_context_field(end, offset_of!(Context, heap_top));

        let [left, right] = strings.map(|string| self.emit_load(types::I32, string, 0));
        let shape = self.clif.ins().bor(left, right);
        self.emit_store(shape, concatenated, 0);
        self.emit_store(length, concatenated, EXTRA_OFFSET);
        // The shift count wraps only if the right string is empty.
        let [left, right] = strings.map(|string| self.emit_load(types::I64, string, string::BYTES));
        let bits = self.clif.ins().ishl_imm_u(lengths[0], i64::from(u8::BITS.ilog2()));
        let right = self.clif.ins().ishl(right, bits);
        let bytes = self.clif.ins().bor(left, right);
        self.emit_store(bytes, concatenated, string::BYTES);
        concatenated
    }

    /// Terminates the current block with a branch on whether the strings `a` and `b` are equal.
    pub(super) fn branch_on_equal_strings(
        &mut self,
        [a, b]: [Value; 2],
        if_true: ir::Block,
        if_false: ir::Block,
    ) {
        for (literal, other) in [(a, b), (b, a)] {
            if let Some(Constant::String(text)) = self.body.constant(literal)
                && let text = self.program.text(text)
                && text.len() <= string::MAX_ALWAYS_FLAT_LENGTH as usize
            {
                let is_single_character = self.is_single_character(other);
                let other = self.use_value(other, Rep::Ref);
                if let (true, &[expected]) = (is_single_character, text.as_bytes()) {
                    let byte = self.load_first_byte(other);
                    let is_same = self.compare_with_constant(IntCC::Equal, byte, expected.into());
                    return self.emit_branch(is_same, if_true, if_false);
                }
                return self.branch_on_short_literal(other, text, if_true, if_false);
            }
        }
        let strings = [a, b].map(|value| self.use_value(value, Rep::Ref));
        let lengths = strings.map(|string| self.emit_load(types::I32, string, EXTRA_OFFSET));
        let same_length = self.clif.ins().icmp(IntCC::Equal, lengths[0], lengths[1]);
        self.emit_guard(same_length, if_false);

        let (longer, slow_path) = (self.clif.create_block(), self.create_cold_block());
        let fits_word = self.compare_with_constant(IntCC::UnsignedLessThanOrEqual, lengths[0], WORD.into());
        self.emit_guard(fits_word, longer);
        let same_word = self.compare_words(strings, string::BYTES);
        self.emit_branch(same_word, if_true, if_false);

        self.enter_block(longer);
        let are_distinct = self.clif.ins().icmp(IntCC::NotEqual, strings[0], strings[1]);
        self.emit_guard(are_distinct, if_true);
        let is_flat = self.compare_with_constant(
            IntCC::UnsignedLessThanOrEqual,
            lengths[0],
            string::MAX_ALWAYS_FLAT_LENGTH.into(),
        );
        self.emit_guard(is_flat, slow_path);
        let same_word = self.compare_words(strings, string::BYTES);
        self.emit_guard(same_word, if_false);
        // Compares the last eight bytes of both strings.
        let length = self.clif.ins().uextend(types::I64, lengths[0]);
        let ends = strings.map(|string| self.clif.ins().iadd(string, length));
        let same_word = self.compare_words(ends, string::BYTES - WORD);
        self.emit_guard(same_word, if_false);
        let fits_two_words =
            self.compare_with_constant(IntCC::UnsignedLessThanOrEqual, lengths[0], (2 * WORD).into());
        self.emit_branch(fits_two_words, if_true, slow_path);

        self.enter_block(slow_path);
        let are_equal = self.call_preserving_registers(RuntimeFunction::EqualStrings, &strings);
        self.emit_branch(are_equal, if_true, if_false);
    }

    fn compare_words(&mut self, strings: [ir::Value; 2], offset: u32) -> ir::Value {
        let [a, b] = strings.map(|string| self.emit_load(types::I64, string, offset));
        self.clif.ins().icmp(IntCC::Equal, a, b)
    }

    fn branch_on_short_literal(
        &mut self,
        string: ir::Value,
        text: &str,
        if_true: ir::Block,
        if_false: ir::Block,
    ) {
        // The first word is compared before the length, because it rejects literals of equal length earlier and more
        // predictably. It is always readable: in a rope it is a pointer.
        let mut words = text.as_bytes().chunks(WORD as usize).map(|bytes| {
            let mut padded = [0; WORD as usize];
            padded[..bytes.len()].copy_from_slice(bytes);
            u64::from_le_bytes(padded)
        });
        let emit_equality_guard = |this: &mut Self, ty, offset, expected| {
            let actual = this.emit_load(ty, string, offset);
            let is_same = this.compare_with_constant(IntCC::Equal, actual, expected);
            this.emit_guard(is_same, if_false);
        };
        if let Some(first) = words.next() {
            emit_equality_guard(self, types::I64, string::BYTES, first);
        }
        emit_equality_guard(self, types::I32, EXTRA_OFFSET, text.len() as u64);
        for (word, index) in words.zip(1..) {
            emit_equality_guard(self, types::I64, string::BYTES + index * WORD, word);
        }
        self.emit_jump(if_true);
    }
}
