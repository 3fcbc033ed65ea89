//! Inline counting, indexing and ordering of characters. Most characters outside ASCII call the runtime.

use std::mem::offset_of;

use brolga_abi::context::{ASCII_CHARACTER_COUNT, Context};
use brolga_abi::layout::{EXTRA_OFFSET, NIL, Rep, Shape, WORD, string};
use brolga_abi::runtime_function::RuntimeFunction;
use brolga_mir::{Constant, Op, Value};
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{self, InstBuilder, types};

use super::state::Lowering;

impl Lowering<'_> {
    /// Returns true if `string` is known to have exactly one character, so that it is flat.
    pub(super) fn is_single_character(&self, string: Value) -> bool {
        matches!(
            self.body[string].op,
            Op::Runtime(RuntimeFunction::CharacterAt | RuntimeFunction::FromCodePoint)
        )
    }

    pub(super) fn get_literal_bytes(&self, string: Value) -> Option<&[u8]> {
        let Constant::String(text) = self.body.constant(string)? else { return None };
        Some(self.program.text(text).as_bytes())
    }

    pub(super) fn lower_count_bytes(&mut self) {
        let string = self.use_arg(0, Rep::Ref);
        let length = self.emit_load(types::I32, string, EXTRA_OFFSET);
        self.define_result(length, Rep::Int);
    }

    pub(super) fn lower_count_characters(&mut self) {
        if self.is_single_character(self.body[self.inst].args[0]) {
            let one = self.emit_i32_constant(1);
            return self.define_result(one, Rep::Int);
        }
        let string = self.use_arg(0, Rep::Ref);
        self.lower_with_cold_call(RuntimeFunction::CountCharacters, &[string], |this, slow_path, done| {
            let non_ascii = this.create_cold_block();
            this.emit_shape_guard(string, Shape::NON_ASCII_BIT, non_ascii);
            let length = this.emit_load(types::I32, string, EXTRA_OFFSET);
            this.clif.ins().jump(done, &[length.into()]);

            this.enter_block(non_ascii);
            let index_address = this.emit_index_address(string, slow_path);
            let is_rope = this.test_shape_bits(string, Shape::ROPE_BIT);
            let field_address = this.clif.ins().iadd_imm_s(string, i64::from(string::ROPE_CHARACTER_COUNT));
            let address = this.clif.ins().select(is_rope, field_address, index_address);
            let count = this.emit_load(types::I32, address, 0);
            this.emit_cold_guard(count, slow_path);
            count
        });
    }

    pub(super) fn lower_find_character_offset(&mut self) {
        let args @ [string, index] = [self.use_arg(0, Rep::Ref), self.use_arg(1, Rep::Int)];
        self.lower_with_cold_call(RuntimeFunction::FindCharacterOffset, &args, |this, slow_path, _| {
            this.emit_shape_guard(string, Shape::NON_ASCII_BIT, slow_path);
            index
        });
    }

    pub(super) fn lower_character_at(&mut self) {
        let args @ [string, index] = [self.use_arg(0, Rep::Ref), self.use_arg(1, Rep::Int)];
        self.lower_with_cold_call(RuntimeFunction::CharacterAt, &args, |this, slow_path, _| {
            let [flat, offset] = this.locate_ascii_character(string, index, slow_path);
            let offset = this.clif.ins().uextend(types::I64, offset);
            let address = this.clif.ins().iadd(flat, offset);
            let byte = this.emit_load(types::I8, address, string::BYTES);
            this.emit_ascii_character(byte)
        });
    }

    pub(super) fn lower_from_code_point(&mut self) {
        let code_point = self.use_arg(0, Rep::Int);
        self.lower_with_cold_call(RuntimeFunction::FromCodePoint, &[code_point], |this, slow_path, _| {
            let is_ascii =
                this.compare_with_constant(IntCC::UnsignedLessThan, code_point, ASCII_CHARACTER_COUNT as u64);
            this.emit_guard(is_ascii, slow_path);
            this.emit_ascii_character(code_point)
        });
    }

    pub(super) fn lower_first_code_point(&mut self) {
        let string = self.use_arg(0, Rep::Ref);
        self.lower_with_cold_call(RuntimeFunction::GetFirstCodePoint, &[string], |this, slow_path, _| {
            this.emit_shape_guard(string, Shape::NON_ASCII_BIT | Shape::ROPE_BIT, slow_path);
            this.load_first_byte(string)
        });
    }

    pub(super) fn lower_compare_strings(&mut self) {
        let operands = [0, 1].map(|index| self.body[self.inst].args[index]);
        let strings = operands.map(|operand| self.use_value(operand, Rep::Ref));
        // An ASCII character is less than the first byte of every other character.
        let ascii_bytes = operands.map(|operand| match self.get_literal_bytes(operand) {
            Some(&[byte]) => Some(byte),
            _ => None,
        });
        if (0..2).any(|index| ascii_bytes[index].is_some() && self.is_single_character(operands[1 - index])) {
            let [left, right] = [0, 1].map(|index| match ascii_bytes[index] {
                Some(byte) => self.emit_i32_constant(byte.into()),
                None => self.load_first_byte(strings[index]),
            });
            let difference = self.clif.ins().isub(left, right);
            return self.define_result(difference, Rep::Int);
        }
        self.lower_with_cold_call(RuntimeFunction::CompareStrings, &strings, |this, slow_path, done| {
            let [left, right] = [0, 1].map(|index| {
                if this.body.constant(operands[index]).is_none() {
                    this.emit_shape_guard(strings[index], Shape::ROPE_BIT, slow_path);
                }
                let word = this.emit_load(types::I64, strings[index], string::BYTES);
                this.clif.ins().bswap(word)
            });
            let [is_greater, is_less] =
                [IntCC::UnsignedGreaterThan, IntCC::UnsignedLessThan].map(|condition| {
                    let holds = this.clif.ins().icmp(condition, left, right);
                    this.clif.ins().uextend(types::I32, holds)
                });
            let word_order = this.clif.ins().isub(is_greater, is_less);
            let emit_length_order = |this: &mut Self| {
                let lengths = strings.map(|string| this.emit_load(types::I32, string, EXTRA_OFFSET));
                (lengths, this.clif.ins().isub(lengths[0], lengths[1]))
            };
            // If the first words are equal and a string has no other word, it is a prefix of the other string.
            let fits_word = |&operand: &Value| {
                this.get_literal_bytes(operand).is_some_and(|it| it.len() <= WORD as usize)
            };
            if operands.iter().any(fits_word) {
                let (_, length_order) = emit_length_order(this);
                return this.clif.ins().select(word_order, word_order, length_order);
            }
            let same_word = this.clif.create_block();
            this.clif.ins().brif(word_order, done, &[word_order.into()], same_word, &[]);
            this.enter_block(same_word);
            let ([left, right], length_order) = emit_length_order(this);
            let min_length = this.clif.ins().umin(left, right);
            let is_prefix =
                this.compare_with_constant(IntCC::UnsignedLessThanOrEqual, min_length, WORD.into());
            this.emit_guard(is_prefix, slow_path);
            length_order
        });
    }

    /// Returns the first byte of the flat `string`, as an int.
    pub(super) fn load_first_byte(&mut self, string: ir::Value) -> ir::Value {
        let byte = self.emit_load(types::I8, string, string::BYTES);
        self.clif.ins().uextend(types::I32, byte)
    }

    /// Branches to `failure_block` if the shape of `string` has any of `excluded_bits`.
    fn emit_shape_guard(&mut self, string: ir::Value, excluded_bits: u32, failure_block: ir::Block) {
        let bits = self.test_shape_bits(string, excluded_bits);
        let has_none = self.compare_with_constant(IntCC::Equal, bits, 0);
        self.emit_guard(has_none, failure_block);
    }

    /// Returns an int that is not zero if the shape of `string` has any of `bits`.
    fn test_shape_bits(&mut self, string: ir::Value, bits: u32) -> ir::Value {
        let shape = self.emit_load(types::I32, string, 0);
        self.clif.ins().band_imm_u(shape, i64::from(bits))
    }

    /// As `emit_guard`, but it continues in a cold block.
    fn emit_cold_guard(&mut self, condition: ir::Value, failure_block: ir::Block) {
        let next = self.create_cold_block();
        self.emit_branch(condition, next, failure_block);
        self.enter_block(next);
    }

    /// Returns the address of the character index, if the non-ASCII `string` is flat. Branches to `failure_block` if it
    /// is too short to have one.
    fn emit_index_address(&mut self, string: ir::Value, failure_block: ir::Block) -> ir::Value {
        let length = self.emit_load(types::I32, string, EXTRA_OFFSET);
        let is_long = self.compare_with_constant(
            IntCC::UnsignedGreaterThan,
            length,
            string::MAX_ALWAYS_FLAT_LENGTH.into(),
        );
        self.emit_cold_guard(is_long, failure_block);
        let length = self.clif.ins().uextend(types::I64, length);
        let end = self.clif.ins().iadd_imm_s(length, i64::from(string::BYTES + WORD - 1));
        let size = self.clif.ins().band_imm_s(end, -i64::from(WORD));
        self.clif.ins().iadd(string, size)
    }

    /// Returns the flat form of `string`, and the byte offset in it of the character at `index`. Branches to
    /// `failure_block` for an unflattened rope, and where a character outside ASCII is near.
    fn locate_ascii_character(
        &mut self,
        string: ir::Value,
        index: ir::Value,
        failure_block: ir::Block,
    ) -> [ir::Value; 2] {
        let [other, rope, resolved, non_ascii] = [(); 4].map(|()| self.create_cold_block());
        let merge = self.clif.create_block();
        let result = [types::I64, types::I32].map(|ty| self.clif.append_block_param(merge, ty));
        let flat = self.clif.append_block_param(resolved, types::I64);
        let shape = self.emit_load(types::I32, string, 0);
        let is_flat_ascii = self.compare_with_constant(IntCC::Equal, shape, Shape::STRING.0.into());
        self.clif.ins().brif(is_flat_ascii, merge, &[string.into(), index.into()], other, &[]);

        self.enter_block(other);
        let is_rope = self.test_shape_bits(string, Shape::ROPE_BIT);
        self.clif.ins().brif(is_rope, rope, &[], resolved, &[string.into()]);
        self.enter_block(rope);
        let [left, right] =
            [string::ROPE_LEFT, string::ROPE_RIGHT].map(|it| self.emit_load(types::I64, string, it));
        let is_flattened = self.compare_with_constant(IntCC::Equal, right, NIL);
        self.clif.ins().brif(is_flattened, resolved, &[left.into()], failure_block, &[]);
        self.enter_block(resolved);
        let is_non_ascii = self.test_shape_bits(flat, Shape::NON_ASCII_BIT);
        self.clif.ins().brif(is_non_ascii, non_ascii, &[], merge, &[flat.into(), index.into()]);

        self.enter_block(non_ascii);
        let offset = self.emit_indexed_offset(flat, index, failure_block);
        self.clif.ins().jump(merge, &[flat.into(), offset.into()]);
        self.enter_block(merge);
        result
    }

    /// Returns the byte offset of the character at `index` in the non-ASCII string `flat`. Branches to `failure_block`
    /// unless the character index is filled, and only ASCII lies between its nearest entry and that character's end.
    fn emit_indexed_offset(
        &mut self,
        flat: ir::Value,
        index: ir::Value,
        failure_block: ir::Block,
    ) -> ir::Value {
        const _: () = assert!(string::INDEX_STRIDE == 16, "one vector covers a stride");
        let entries = self.emit_index_address(flat, failure_block);
        let count = self.emit_load(types::I32, entries, 0);
        self.emit_cold_guard(count, failure_block);
        let entry_index = self.clif.ins().ushr_imm_u(index, i64::from(string::INDEX_STRIDE.ilog2()));
        let entry = self.load_u32_element(entries, entry_index, 0);
        // Entry 0 holds the count instead of the offset 0.
        let start = self.clif.ins().select(entry_index, entry, entry_index);
        let wide_start = self.clif.ins().uextend(types::I64, start);
        let address = self.clif.ins().iadd(flat, wide_start);
        let bytes = self.load_byte_vector(address, string::BYTES);
        let non_ascii_mask = self.clif.ins().vhigh_bits(types::I32, bytes);
        let ascii_count = self.clif.ins().ctz(non_ascii_mask);
        let skipped_count = self.clif.ins().band_imm_u(index, i64::from(string::INDEX_STRIDE - 1));
        let is_ascii = self.clif.ins().icmp(IntCC::UnsignedLessThan, skipped_count, ascii_count);
        self.emit_cold_guard(is_ascii, failure_block);
        self.clif.ins().iadd(start, skipped_count)
    }

    /// Returns the static string of the ASCII character `code_point`.
    fn emit_ascii_character(&mut self, code_point: ir::Value) -> ir::Value {
        let index = self.clif.ins().uextend(types::I64, code_point);
        let offset = self.clif.ins().ishl_imm_u(index, i64::from(string::flat_size(1).ilog2()));
        let context = self.emit_context_pointer();
        let address = self.clif.ins().iadd(context, offset);
        self.clif.ins().iadd_imm_s(address, offset_of!(Context, ascii_characters) as i64)
    }
}
