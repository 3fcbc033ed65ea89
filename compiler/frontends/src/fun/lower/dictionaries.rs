//! Dictionaries. A number and its printed form are the same key, which is stored as the number.

use brolga_abi::keys::parse_numeric_key;
use brolga_abi::runtime_function::RuntimeFunction;
use brolga_mir::*;

use super::Lowering;
use crate::fun::ast::{Expression, Word};
use crate::library::*;

impl<'a> Lowering<'_, 'a> {
    pub fn declare_dictionary_literals(&mut self) {
        let resolved = self.resolved;
        let convert_keys =
            |keys: &Vec<&str>| keys.iter().map(|text| self.convert_constant_key(text)).collect();
        let literals = resolved.literal_keys.iter().map(convert_keys).collect();
        self.environment.key_tables.declare_literals(self.program, literals);
        if self.environment.is_interactive
            && !resolved.literal_keys.is_empty()
            && !self.has_external_removals()
        {
            self.program.literal_key_indices = self.environment.key_tables.list_indices();
        }
    }

    pub fn lower_dictionary(&mut self, entries: &[(Word<'a>, Expression<'a>)]) -> Value {
        let entries: Vec<_> =
            entries.iter().map(|(key, value)| (self.convert_constant_key(key.text), value)).collect();
        self.create_dictionary_literal(&entries, Self::lower_expression)
    }

    fn convert_constant_key(&mut self, text: &str) -> Constant {
        parse_numeric_key(text.as_bytes())
            .map_or_else(|| Constant::String(self.program.intern(text)), Constant::number)
    }

    /// Returns the stored form of `key`.
    pub fn convert_key(&mut self, key: Value) -> Value {
        if let Some(Constant::String(text)) = self.builder.body.constant(key) {
            let text = self.program.text(text).to_owned();
            let key = self.convert_constant_key(&text);
            return self.builder.constant(key);
        }
        let merge_point = self.create_merge_point();
        self.exit_if_type(key, Type::NUMBER, merge_point, |_| key);
        self.check_type(key, Type::STRING, "A dictionary's key must be a string or a number.");
        let parsed = self.call_runtime(RuntimeFunction::ParseNumericKey, &[key]);
        self.finish_merge(merge_point, parsed)
    }
}
