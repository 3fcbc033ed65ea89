//! Expressions that use the extensions. `patterns.rs` defines the placeholders.

use super::{Generator, MemberType, Signature, ValueType};
use crate::generate::RandomChoice;

#[rustfmt::skip]
const NUMBER_PATTERNS: &[&str] = &[
    "(@N % @N)", "(@N % 3)", "(@N % 4)", "(@N % 0.75)", "len(@S)", "@S.indexOf(@S)", "(num(@S) or @N)",
    "ord((@S + \"é\")[0])", "math.floor(@N)", "math.floor(@N / 2)", "math.ceil(@N)", "math.round(@N)", "math.abs(@N)",
    "math.sqrt(@N)", "math.pow(@N, @N)", "math.min(@N, @N)", "math.max(@N, @N)", "math.sin(@N)", "math.cos(@N)",
    "math.tan(@N)", "math.atan2(@N, @N)", "math.exp(@N)", "math.log(@N)", "math.pi", "math.inf", "bit.band(@N, @N)",
    "bit.bor(@N, @N)", "bit.bxor(@N, @N)", "bit.bnot(@N)", "bit.lshift(@N, @N)", "bit.rshift(@N, @N)",
    "bit.arshift(@N, @N)", "(@B ? math.floor : math.abs)(@N)",
];
#[rustfmt::skip]
const STRING_PATTERNS: &[&str] = &[
    "`${@A}`", "`${@S}${@N}`", r"`<${@N}\u{e9}\${}\\ ${@A}\`>`", "str(@A)", "type(@A)", "@S[@K]", "(@S + \"a鶴b\")[@K]",
    "@S.slice(@I, @I)", "@S.trim()", "@S.upper()", "@S.lower()", "@S.replace(@S, @S)", "chr(955 + @K)",
    "identity(@S.slice)(@I, @I)", "identity(str)(@A)",
];
const BOOL_PATTERNS: &[&str] =
    &["(@S @< @S)", "(@S @< @S)", "@S.startsWith(@S)", "@S.endsWith(@S)", "(type(@A) == \"number\")"];
#[rustfmt::skip]
const LIST_PATTERNS: &[&str] = &[
    "List(3, @E)", "List(@K, @E)", "@T.slice(@I, @I)", "@T.map(@F)", "@T.filter(@P)", "identity(@T.map)(@F)",
    "@T.map(identity)",
];
const STRING_LIST_PATTERNS: &[&str] =
    &["@S.split(@S)", "@S.split(\",\")", r"`${@S}\r\n\n${@S}\n`.lines()", "[@A, @A, @A].map(str)"];

impl Generator<'_> {
    pub(super) fn generate_extended_operation(&mut self, ty: ValueType, depth: usize) -> String {
        let found = match self.random.u32(..20) {
            0 | 1 => {
                Some(self.expand_any_pattern(&["(@B ? @T : @T)", "(@A ? @T : @B ? @T : @T)"], ty, depth))
            }
            2 => Some(self.generate_lambda(&[], ty, depth) + "()"),
            3 | 4 => self.generate_compound_assignment(ty, depth).map(|assignment| format!("({assignment})")),
            5..=11 => self.generate_collection_query(ty, depth),
            _ => None,
        };
        found.unwrap_or_else(|| self.generate_library_operation(ty, depth))
    }

    fn generate_library_operation(&mut self, ty: ValueType, depth: usize) -> String {
        let patterns = match ty {
            ValueType::Number => NUMBER_PATTERNS,
            ValueType::String => STRING_PATTERNS,
            ValueType::Bool => BOOL_PATTERNS,
            ValueType::List(MemberType::String) if self.random.bool() => STRING_LIST_PATTERNS,
            ValueType::List(_) if self.random.flip_percent(60) => LIST_PATTERNS,
            ValueType::List(_) | ValueType::Map(..) => {
                return self.generate_collection_literal(ty, |generator, member| {
                    generator.generate_operand(member, depth.min(1))
                });
            }
            ValueType::Function(signature) => {
                let Signature { parameters, result } = self.signatures[signature].clone();
                return self.generate_lambda(&parameters, result, depth);
            }
            ValueType::Any => &["num(@S)", "@S.trim", "len", "math", "bit.bor"],
            _ => return self.generate_leaf(ty),
        };
        self.expand_any_pattern(patterns, ty, depth)
    }

    /// Returns an operation on a collection whose result has type `ty`.
    fn generate_collection_query(&mut self, ty: ValueType, depth: usize) -> Option<String> {
        let collection = self.random.choose_from(&self.collection_types);
        let (key, element) = collection.get_member_types();
        let is_list_of = |member| matches!(ty, ValueType::List(own) if own.to_value_type() == member);
        let is_map = matches!(collection, ValueType::Map(..));
        let patterns: &[&str] = match (ty, is_map) {
            (_, false) if ty.accepts(element) && self.random.flip_percent(80) => {
                &["@T[@K]", "@T[@K]", "@T[@K]", "@T.pop()", "@T.removeAt(@K)", "(@T[@K] = @E)"]
            }
            (_, true) if ty.accepts(element) && self.random.flip_percent(80) => {
                &["@T[@K]", "(@T[@K] or @E)", "(@T.remove(@K) or @E)", "(@T[@K] = @E)"]
            }
            (ValueType::Number, false) => &["len(@T)", "@T.indexOf(@E)"],
            (ValueType::Number, true) => &["len(@T)"],
            (ValueType::String, false) => &["@T.join(@S)"],
            (ValueType::Bool, true) => &["@T.has(@K)", "identity(@T.has)(@K)"],
            (_, true) if is_list_of(key) && self.random.bool() => &["@T.keys()"],
            (_, true) if is_list_of(element) => &["@T.values()"],
            _ => return None,
        };
        Some(self.expand_any_pattern(patterns, collection, depth))
    }

    /// Returns a compound assignment to a variable, a field or an element of type `ty`.
    pub(super) fn generate_compound_assignment(&mut self, ty: ValueType, depth: usize) -> Option<String> {
        let operation = match ty {
            ValueType::Number => " @= @T",
            ValueType::String => " += @T",
            _ => return None,
        };
        let collection = self.random.choose_from(&self.collection_types);
        let target = match self.random.u32(..3) {
            0 if collection.get_member_types().1 == ty => {
                self.expand_any_pattern(&["@T[@K]"], collection, depth)
            }
            1 => {
                let field = self.choose_field(ty)?;
                format!("{}.x{field}", self.generate_receiver(depth))
            }
            _ => self.find_variable(|variable| variable.is_assignable && variable.ty == ty)?.name,
        };
        Some(target + &self.expand_any_pattern(&[operation], ty, depth))
    }
}
