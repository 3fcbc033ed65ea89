//! `collection[key]`, as a value and as the target of an assignment.

use brolga_abi::message::attach_label;
use brolga_abi::runtime_function::RuntimeFunction;
use brolga_mir::{Comparison, Op, Type, Value};

use super::Lowering;
use crate::library::*;

const NON_NUMERIC_INDEX: &str = "The index of a list or string must be a number.";
const OUT_OF_RANGE: &str = "An index to assign must be a whole number from 0 to the list's length.";

impl Lowering<'_, '_> {
    pub fn load_indexed(&mut self, collection: Value, key: Value) -> Value {
        let merge_point = self.create_merge_point();
        self.exit_if_type(collection, LIST, merge_point, |this| {
            let length = this.load_length(collection);
            this.load_if_in_bounds(key, length, |this, index| this.load_item(collection, index))
        });
        self.exit_if_type(collection, DICTIONARY, merge_point, |this| {
            let key = this.convert_key(key);
            this.load_entry(collection, key)
        });
        self.check_type(collection, Type::STRING, "Only lists, dictionaries and strings can be indexed.");
        let length = self.call_runtime(RuntimeFunction::CountCharacters, &[collection]);
        let character = self.load_if_in_bounds(key, length, |this, index| {
            let index = this.builder.emit(Op::TruncateInt, &[index]);
            this.call_runtime(RuntimeFunction::CharacterAt, &[collection, index])
        });
        self.finish_merge(merge_point, character)
    }

    pub fn store_indexed(&mut self, collection: Value, key: Value, value: Value) {
        let merge_point = self.create_merge_point();
        self.exit_if_type(collection, DICTIONARY, merge_point, |this| {
            let key = this.convert_key(key);
            this.store_entry([collection, key, value], |_| {});
            value
        });
        self.check_type(collection, LIST, "Only the elements of lists and dictionaries can be assigned.");
        self.check_type(key, Type::NUMBER, NON_NUMERIC_INDEX);
        let index = self.builder.emit(Op::RoundToInt64, &[key]);
        let is_whole = self.builder.compare_with_integer(key, index);
        let length = self.load_length(collection);
        let template = attach_label(OUT_OF_RANGE, "the index is {} and the length is {}");
        self.check_labeled(is_whole, Type::TRUE, &template, &[key, length]);
        let exists = self.builder.emit(Op::InBounds, &[index, length]);
        self.exit_unless(exists, merge_point, |this| {
            this.builder.emit(Op::Unlikely, &[]);
            let is_next = this.builder.emit(Op::CompareInts(Comparison::Equal), &[index, length]);
            this.check_labeled(is_next, Type::TRUE, &template, &[key, length]);
            this.emit_append(collection, value);
            value
        });
        self.store_item(collection, index, value);
        self.finish_merge(merge_point, value);
    }

    /// Returns the result of `load_element` if `key` is an integer below `length` and not negative. Otherwise returns
    /// undefined.
    fn load_if_in_bounds(
        &mut self,
        key: Value,
        length: Value,
        load_element: impl FnOnce(&mut Self, Value) -> Value,
    ) -> Value {
        self.check_type(key, Type::NUMBER, NON_NUMERIC_INDEX);
        let (merge_point, out_of_range) = (self.create_merge_point(), self.builder.new_block());
        let index = self.convert_to_index(key, length, |this, is_valid| {
            this.builder.branch_if_false(is_valid, out_of_range)
        });
        self.jump_to_merge(merge_point, |this| load_element(this, index));
        self.builder.switch_to(out_of_range);
        self.builder.emit(Op::Unlikely, &[]);
        let undefined = self.builder.missing();
        self.finish_merge(merge_point, undefined)
    }
}
