//! Source patterns with typed placeholders, from which the extensions are generated.

use super::{Generator, MemberType, ValueType};
use crate::generate::RandomChoice;

impl ValueType {
    /// Returns the type of the indices and of the elements. A value that is not a collection is indexed as a string.
    pub(super) fn get_member_types(self) -> (ValueType, ValueType) {
        match self {
            ValueType::List(element) => (ValueType::Number, element.to_value_type()),
            ValueType::Map(key, value) => (key.to_value_type(), value.to_value_type()),
            _ => (ValueType::Number, ValueType::String),
        }
    }
}

impl Generator<'_> {
    /// Chooses one of `patterns`, and replaces each `@` and the letter after it. Some letters depend on `subject`.
    pub(super) fn expand_any_pattern(
        &mut self,
        patterns: &[&str],
        subject: ValueType,
        depth: usize,
    ) -> String {
        let mut pieces = self.random.choose_from(patterns).split('@');
        let mut text = pieces.next().unwrap_or_default().to_owned();
        for piece in pieces {
            let (letter, rest) = piece.split_at(1);
            text += &self.expand_placeholder(letter, subject, depth);
            text += rest;
        }
        text
    }

    fn expand_placeholder(&mut self, letter: &str, subject: ValueType, depth: usize) -> String {
        let (key, element) = subject.get_member_types();
        let is_map = matches!(subject, ValueType::Map(..));
        let ty = match letter {
            "N" => ValueType::Number,
            "S" => ValueType::String,
            "B" => ValueType::Bool,
            "A" => ValueType::Any,
            "T" => subject,
            "E" => element,
            "K" if is_map => key,
            // An index that is usually valid.
            "K" if self.random.flip_percent(70) => return self.random.u32(..3).to_string(),
            "K" => return self.generate_leaf(key),
            // A bound of a slice.
            "I" if self.random.flip_percent(80) => {
                return self
                    .random
                    .choose_from(&["0", "1", "2", "3", "40", "(-1)", "(1 / 0)", "(-1 / 0)"])
                    .to_owned();
            }
            "I" => return self.generate_leaf(ValueType::Number),
            "=" => return self.random.choose_from(&["+=", "+=", "-=", "*=", "/=", "%="]).to_owned(),
            "<" => return self.random.choose_from(&["<", "<=", ">", ">="]).to_owned(),
            // A predicate on the elements, and a function between them.
            "P" => return self.generate_lambda(&[element], ValueType::Bool, depth + 1),
            "F" => return self.generate_lambda(&[element], element, depth + 1),
            "C" => return self.choose_comparator(subject).to_owned(),
            _ => unreachable!("no placeholder is named '{letter}'"),
        };
        self.generate_operand(ty, depth)
    }

    /// Returns a comparator without side effects. Most have ties, which exposes an unstable sort.
    fn choose_comparator(&mut self, list: ValueType) -> &'static str {
        let comparators: &[&str] = match list {
            ValueType::List(MemberType::Number) => &[
                "fun (a, b) { return a > b; }",
                "fun (a, b) { return a % 3 < b % 3; }",
                "fun (a, b) { return a < 2 and b >= 2 or nil; }",
            ],
            ValueType::List(MemberType::String) => {
                &["fun (a, b) { return a > b; }", "fun (a, b) { return a.upper() < b.upper(); }"]
            }
            ValueType::List(MemberType::Object) => &["fun (a, b) { return a.x0 < b.x0; }"],
            _ => &["fun (a, b) { return `${a}` < `${b}`; }", "fun (a, b) { return a == nil and b != nil; }"],
        };
        self.random.choose_from(comparators)
    }

    pub(super) fn generate_lambda(
        &mut self,
        parameters: &[ValueType],
        result: ValueType,
        depth: usize,
    ) -> String {
        self.with_scope(|generator| {
            let names = generator.declare_parameters(parameters);
            format!("(fun ({names}) {{ return {}; }})", generator.generate_operand(result, depth))
        })
    }

    /// A map is parenthesised, because it may start a statement.
    pub(super) fn generate_collection_literal(
        &mut self,
        ty: ValueType,
        generate_member: impl Fn(&mut Self, ValueType) -> String,
    ) -> String {
        let ((key, element), is_map) = (ty.get_member_types(), matches!(ty, ValueType::Map(..)));
        let count = self.random.choose_from(&[0, 1, 3, 3, 3, 4, 4, 10]);
        let trailing_comma = if count > 0 && self.random.flip_percent(10) { "," } else { "" };
        let generate_item = |_| {
            let prefix = if is_map { generate_member(self, key) + ": " } else { String::new() };
            prefix + &generate_member(self, element)
        };
        let items = (0..count).map(generate_item).collect::<Vec<_>>().join(", ") + trailing_comma;
        if is_map { format!("({{{items}}})") } else { format!("[{items}]") }
    }
}
