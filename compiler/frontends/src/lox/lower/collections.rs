//! Map literals, and `collection[key]` as a value and as the target of an assignment.
//!
//! The case of a map comes last. The others always fail for a string key, and a last case that fails is ordered after
//! all later code, which would keep a long script from being split into parts.

use brolga_abi::runtime_function::RuntimeFunction;
use brolga_mir::{Comparison, Constant, Op, Type, Value};
use brolga_syntax::Span;

use super::Lowering;
use crate::library::*;
use crate::lox::ast::{Expr, ExprKind};

impl Lowering<'_> {
    pub(super) fn declare_map_literals(&mut self) {
        let intern_keys =
            |keys: &Vec<&str>| keys.iter().map(|text| Constant::String(self.program.intern(text))).collect();
        let literals = self.resolution.literal_keys.iter().map(intern_keys).collect();
        self.globals.key_tables.declare_literals(self.program, literals);
    }

    pub(super) fn lower_map(&mut self, span: Span, entries: &[(Expr, Expr)]) -> Value {
        self.builder.at(span);
        let constant_entries: Option<Vec<_>> = (entries.iter())
            .map(|(key, value)| match key.kind {
                ExprKind::String(text) => Some((Constant::String(self.program.intern(text)), value)),
                ExprKind::Number(number) => Some((Constant::number(number), value)),
                _ => None,
            })
            .collect();
        if let Some(entries) = constant_entries {
            return self.create_dictionary_literal(&entries, Self::lower_expression);
        }
        let map = self.create_empty_dictionary();
        for (key, value) in entries {
            let operands = [map, self.lower_expression(key), self.lower_expression(value)];
            self.builder.at(key.span);
            self.store_map_entry(operands);
        }
        map
    }

    pub(super) fn load_indexed(&mut self, [collection, key]: [Value; 2]) -> Value {
        self.check_type(collection, get_sized_type(), "Only lists, maps and strings can be indexed.");
        let merge_point = self.create_merge_point();
        self.exit_if_type(collection, LIST, merge_point, |this| {
            let index = this.check_list_index(collection, key);
            this.load_item(collection, index)
        });
        self.exit_if_type(collection, Type::STRING, merge_point, |this| {
            let length = this.call_runtime(RuntimeFunction::CountCharacters, &[collection]);
            let index = this.check_index(key, [length, length], "string");
            let index = this.builder.emit(Op::TruncateInt, &[index]);
            this.call_runtime(RuntimeFunction::CharacterAt, &[collection, index])
        });
        let value = self.load_entry(collection, key);
        self.finish_merge(merge_point, value)
    }

    pub(super) fn store_indexed(&mut self, operands @ [collection, key, value]: [Value; 3]) {
        self.check_type(
            collection,
            &LIST | &DICTIONARY,
            "Only the elements of lists and maps can be assigned.",
        );
        let merge_point = self.create_merge_point();
        self.exit_if_type(collection, LIST, merge_point, |this| {
            let index = this.check_list_index(collection, key);
            this.store_item(collection, index, value);
            value
        });
        // Inference removes this test. It keeps the checker from storing to an invalid receiver after it has reported that.
        let is_map = self.builder.is(collection, DICTIONARY);
        self.emit_if(is_map, |this| this.store_map_entry(operands));
        self.finish_merge(merge_point, value);
    }

    fn store_map_entry(&mut self, operands @ [_, key, _]: [Value; 3]) {
        self.store_entry(operands, |this| {
            let is_number = this.builder.is(key, Type::NUMBER);
            this.emit_if(is_number, |this| {
                let is_valid = this.emit(Op::CompareNumbers(Comparison::Equal), &[key, key]);
                this.check_type(is_valid, Type::TRUE, "Can't use NaN as a key.");
            });
        });
    }

    pub(super) fn check_list_index(&mut self, list: Value, key: Value) -> Value {
        let length = self.load_length(list);
        self.check_index(key, [length, length], "list")
    }

    /// Returns `key` as an int64. Unless it is a whole number below `limit` and not negative, raises an error that names
    /// it, and the `length` of the collection that `noun` describes.
    pub(super) fn check_index(&mut self, key: Value, [limit, length]: [Value; 2], noun: &str) -> Value {
        let description = format!("Invalid index {{}} for a {noun} of length {{}}");
        self.check_labeled(key, Type::NUMBER, &format!("{description}: it is not a number."), &[key, length]);
        self.convert_to_index(key, limit, |this, is_valid| {
            this.check_labeled(is_valid, Type::TRUE, &format!("{description}."), &[key, length])
        })
    }
}
