//! Inline lookup of dictionary keys. It examines one slot of one bucket, which nearly always decides. The runtime
//! handles the other cases, and long strings.

use std::mem::offset_of;

use brolga_abi::context::Context;
use brolga_abi::layout::key_table::{
    BUCKET_INDICES, BUCKET_OVERFLOW, BUCKET_SLOTS, BUCKET_WORDS, HASH_MULTIPLIER, HASHED_HEADER_MASK,
    MAX_SHORT_KEY_LENGTH, MAX_TAG, POSITION_SHIFT, TAG_SHIFT,
};
use brolga_abi::layout::{BOX_TAG, EXTRA_OFFSET, MAX_IMMEDIATE, ObjectKind, Rep, WORD, array, string};
use brolga_abi::runtime_function::RuntimeFunction;
use brolga_mir::Type;
use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use cranelift_codegen::ir::{self, InstBuilder, types};

use super::state::Lowering;

/// The kinds of value that a key may be.
#[derive(Clone, Copy)]
struct KeyKinds {
    number: bool,
    immediate: bool,
    string: bool,
    other_object: bool,
}

impl KeyKinds {
    fn new(ty: &Type) -> KeyKinds {
        KeyKinds {
            number: ty.overlaps(&Type::NUMBER),
            immediate: ty.overlaps(&Type::NIL) || ty.overlaps(&Type::BOOL),
            string: ty.overlaps(&Type::STRING),
            other_object: (ty - &Type::STRING).may_be_object(),
        }
    }

    fn has_non_string(self) -> bool {
        self.number || self.immediate || self.other_object
    }
}

/// A canonical boxed key, and the two words that determine its hash.
#[derive(Clone, Copy)]
struct HashedKey {
    boxed: ir::Value,
    words: [ir::Value; 2],
}

impl Lowering<'_> {
    pub(super) fn lower_find_key(&mut self) {
        let key = self.body[self.inst].args[2];
        let kinds = KeyKinds::new(&self.body[key].ty);
        // A constant string has usually been compared with the keys at its predicted indices already.
        if kinds.string && self.get_constant(key).is_some() || !kinds.string && !kinds.has_non_string() {
            return self.lower_runtime_call(RuntimeFunction::FindKey, None);
        }
        let args @ [table, length, key] =
            [self.use_arg(0, Rep::Ref), self.use_arg(1, Rep::Int), self.use_arg(2, Rep::Boxed)];
        self.lower_with_cold_call(RuntimeFunction::FindKey, &args, |this, slow_path, done| {
            let [no_match, absent] = [(); 2].map(|()| this.clif.create_block());
            this.emit_guard(length, absent);
            let key = this.emit_key_words(key, kinds, slow_path);
            let hash = this.emit_hash(key.words);
            let bucket = this.emit_bucket_address(table, hash);
            let index = this.emit_first_candidate(bucket, hash, no_match);
            let element = this.emit_word_address(table, index);
            let candidate = this.emit_load(types::I64, element, array::ELEMENTS);
            this.emit_key_guard(key, candidate, kinds, slow_path);
            // A shared table may have more keys than this dictionary.
            let is_own_key = this.clif.ins().icmp(IntCC::UnsignedLessThan, index, length);
            this.emit_guard(is_own_key, absent);
            this.clif.ins().jump(done, &[index.into()]);

            this.enter_block(no_match);
            let overflow = this.emit_load(types::I8, bucket, array::ELEMENTS + BUCKET_OVERFLOW);
            let is_complete = this.compare_with_constant(IntCC::Equal, overflow, 0);
            this.emit_branch(is_complete, absent, slow_path);
            this.enter_block(absent);
            this.emit_i32_constant(-1i32 as u32)
        });
    }

    /// Returns the string itself unless its first byte can start a number's printed form.
    pub(super) fn lower_parse_numeric_key(&mut self) {
        let text = self.use_arg(0, Rep::Ref);
        self.lower_with_cold_call(RuntimeFunction::ParseNumericKey, &[text], |this, slow_path, _| {
            // In a rope this is a byte of a pointer, but either path is correct for a rope.
            let first_byte = this.emit_load(types::I8, text, string::BYTES);
            let exclusions =
                [(IntCC::UnsignedGreaterThan, b'9'), (IntCC::NotEqual, b'I'), (IntCC::NotEqual, b'N')];
            for (condition, byte) in exclusions {
                let is_text = this.compare_with_constant(condition, first_byte, byte.into());
                this.emit_guard(is_text, slow_path);
            }
            this.convert_rep(text, Rep::Ref, Rep::Boxed)
        });
    }

    /// Dispatches on the kind of the boxed `key`. Branches to `slow_path` for NaN and for a long string.
    fn emit_key_words(&mut self, key: ir::Value, kinds: KeyKinds, slow_path: ir::Block) -> HashedKey {
        let merge = self.clif.create_block();
        let [boxed, first, second] = [(); 3].map(|()| self.clif.append_block_param(merge, types::I64));
        let may_be_object = kinds.string || kinds.other_object;
        // `emit_test` is needed only if there are later cases.
        let mut emit_case = |is_possible: bool,
                             has_later_cases: bool,
                             emit_test: &dyn Fn(&mut Self) -> ir::Value,
                             emit_words: &dyn Fn(&mut Self) -> [ir::Value; 3]| {
            if !is_possible {
                return;
            }
            let next_case = has_later_cases.then(|| self.clif.create_block());
            if let Some(next_case) = next_case {
                let is_case = emit_test(self);
                self.emit_guard(is_case, next_case);
            }
            let words = emit_words(self);
            self.clif.ins().jump(merge, &words.map(Into::into));
            next_case.into_iter().for_each(|next_case| self.enter_block(next_case));
        };
        emit_case(
            kinds.number,
            kinds.immediate || may_be_object,
            &|this| this.compare_with_constant(IntCC::UnsignedLessThan, key, BOX_TAG),
            &|this| {
                let number = this.use_arg(2, Rep::Number);
                let is_ordered = this.clif.ins().fcmp(FloatCC::Ordered, number, number);
                this.emit_guard(is_ordered, slow_path);
                // Adding zero turns -0 into 0.
                let zero = this.clif.ins().f64const(0.0);
                let canonical = this.clif.ins().fadd(number, zero);
                let bits = this.convert_rep(canonical, Rep::Number, Rep::Boxed);
                [bits, bits, this.emit_i64_constant(0)]
            },
        );
        emit_case(
            kinds.immediate,
            may_be_object,
            &|this| this.compare_with_constant(IntCC::UnsignedLessThanOrEqual, key, BOX_TAG | MAX_IMMEDIATE),
            &|this| [key, key, this.emit_i64_constant(0)],
        );
        emit_case(
            kinds.string,
            kinds.other_object,
            &|this| {
                let object = this.use_arg(2, Rep::Ref);
                let kind = this.emit_load(types::I8, object, 0);
                this.compare_with_constant(IntCC::Equal, kind, ObjectKind::String as u64)
            },
            &|this| {
                let text = this.use_arg(2, Rep::Ref);
                let length = this.emit_load(types::I32, text, EXTRA_OFFSET);
                let is_short = this.compare_with_constant(
                    IntCC::UnsignedLessThanOrEqual,
                    length,
                    MAX_SHORT_KEY_LENGTH.into(),
                );
                this.emit_guard(is_short, slow_path);
                let [first, last] = this.load_short_string_words(text, length);
                [key, first, last]
            },
        );
        emit_case(kinds.other_object, false, &|_| unreachable!("the last case has no test"), &|this| {
            let object = this.use_arg(2, Rep::Ref);
            let header = this.emit_load(types::I64, object, 0);
            let identity = this.clif.ins().band_imm_u(header, HASHED_HEADER_MASK as i64);
            [key, identity, this.emit_i64_constant(0)]
        });
        self.enter_block(merge);
        HashedKey { boxed, words: [first, second] }
    }

    /// Returns the first and last word of a string of one or two words, without a branch.
    fn load_short_string_words(&mut self, text: ir::Value, length: ir::Value) -> [ir::Value; 2] {
        let has_two_words = self.compare_with_constant(IntCC::UnsignedGreaterThan, length, WORD.into());
        let last = self.emit_word_address(text, has_two_words);
        [text, last].map(|base| self.emit_load(types::I64, base, string::BYTES))
    }

    /// Emits [`hash_word_pair`](brolga_abi::layout::key_table::hash_word_pair).
    fn emit_hash(&mut self, words: [ir::Value; 2]) -> ir::Value {
        let [left, right] = [0, 1].map(|index| {
            let seed = self.load_context_field(offset_of!(Context, hash_seeds) + index * WORD as usize);
            self.clif.ins().bxor(words[index], seed)
        });
        let [low, high] = [self.clif.ins().imul(left, right), self.clif.ins().umulhi(left, right)];
        let folded = self.clif.ins().bxor(low, high);
        self.clif.ins().imul_imm_s(folded, HASH_MULTIPLIER as i64)
    }

    /// Returns the address of the first bucket for `hash`, less `array::ELEMENTS`.
    fn emit_bucket_address(&mut self, table: ir::Value, hash: ir::Value) -> ir::Value {
        let capacity = self.emit_load(types::I32, table, array::CAPACITY);
        let key_capacity = self.clif.ins().ushr_imm_u(capacity, 1);
        let mask = self.clif.ins().iadd_imm_s(key_capacity, -i64::from(BUCKET_WORDS));
        let position = self.clif.ins().ushr_imm_u(hash, i64::from(POSITION_SHIFT));
        let position = self.clif.ins().ireduce(types::I32, position);
        let position = self.clif.ins().band(position, mask);
        let element_index = self.clif.ins().iadd(key_capacity, position);
        self.emit_word_address(table, element_index)
    }

    /// Returns the key index in the first slot of `bucket` that has the tag of `hash`, or branches to `no_match`.
    fn emit_first_candidate(&mut self, bucket: ir::Value, hash: ir::Value, no_match: ir::Block) -> ir::Value {
        let fraction = self.clif.ins().ireduce(types::I32, hash);
        let fraction = self.clif.ins().ushr_imm_u(fraction, i64::from(TAG_SHIFT));
        let tag = self.clif.ins().imul_imm_s(fraction, i64::from(MAX_TAG));
        let tag = self.clif.ins().ushr_imm_u(tag, i64::from(u32::BITS - TAG_SHIFT));
        let tag = self.clif.ins().iadd_imm_s(tag, 1);
        let tag = self.clif.ins().ireduce(types::I8, tag);
        let tags = self.clif.ins().splat(types::I8X16, tag);
        let control = self.load_byte_vector(bucket, array::ELEMENTS);
        let matches = self.clif.ins().icmp(IntCC::Equal, control, tags);
        let matches = self.clif.ins().vhigh_bits(types::I32, matches);
        let matches = self.clif.ins().band_imm_u(matches, (1 << BUCKET_SLOTS) - 1);
        self.emit_guard(matches, no_match);
        let slot = self.clif.ins().ctz(matches);
        self.load_u32_element(bucket, slot, array::ELEMENTS + BUCKET_INDICES)
    }

    /// Branches to `mismatch` unless the boxed `candidate` equals `key`.
    fn emit_key_guard(&mut self, key: HashedKey, candidate: ir::Value, kinds: KeyKinds, mismatch: ir::Block) {
        if !kinds.string {
            return self.emit_equal_guard([candidate, key.boxed], mismatch);
        }
        let emit_object_guard = |this: &mut Self, boxed| {
            let is_object =
                this.compare_with_constant(IntCC::UnsignedGreaterThan, boxed, BOX_TAG | MAX_IMMEDIATE);
            this.emit_guard(is_object, mismatch);
        };
        let matched = self.clif.create_block();
        let are_distinct = self.clif.ins().icmp(IntCC::NotEqual, candidate, key.boxed);
        self.emit_guard(are_distinct, matched);
        if kinds.number || kinds.immediate {
            emit_object_guard(self, key.boxed);
        }
        emit_object_guard(self, candidate);
        let objects = [candidate, key.boxed].map(|boxed| self.convert_rep(boxed, Rep::Boxed, Rep::Ref));
        if kinds.other_object {
            let kind = self.emit_load(types::I8, objects[1], 0);
            let is_string = self.compare_with_constant(IntCC::Equal, kind, ObjectKind::String as u64);
            self.emit_guard(is_string, mismatch);
        }
        // Equal short strings have equal headers.
        let headers = objects.map(|object| self.emit_load(types::I64, object, 0));
        self.emit_equal_guard(headers, mismatch);
        let length = self.emit_load(types::I32, objects[1], EXTRA_OFFSET);
        let words = self.load_short_string_words(objects[0], length);
        (0..2).for_each(|index| self.emit_equal_guard([words[index], key.words[index]], mismatch));
        self.emit_jump(matched);
        self.enter_block(matched);
    }

    fn emit_equal_guard(&mut self, [left, right]: [ir::Value; 2], failure_block: ir::Block) {
        let are_equal = self.clif.ins().icmp(IntCC::Equal, left, right);
        self.emit_guard(are_equal, failure_block);
    }
}
