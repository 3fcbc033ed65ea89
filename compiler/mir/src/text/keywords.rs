//! The spellings that the printer and the parser share.

use std::fmt::Debug;

use brolga_abi::image::Dialect;
use brolga_abi::layout::ObjectKind;

use crate::ir::*;

/// The named types other than object kinds. A type precedes its subtypes.
pub const NAMED_TYPES: [(&str, Type); 15] = [
    ("unknown", Type::UNKNOWN),
    ("any", Type::ANY),
    ("number", Type::NUMBER),
    ("int", Type::INT),
    ("int64", Type::INT64),
    ("vector", Type::VECTOR),
    ("object", Type::OBJECT),
    ("bool", Type::BOOL),
    ("true", Type::TRUE),
    ("false", Type::FALSE),
    ("nil", Type::NIL),
    ("missing", Type::MISSING),
    ("explicit_nil", Type::EXPLICIT_NIL),
    ("absent", Type::ABSENT),
    ("never", Type::NEVER),
];

/// Returns every type that has a keyword, with that keyword.
pub fn list_named_types() -> impl Iterator<Item = (String, Type)> {
    let kinds = ObjectKind::ALL.into_iter().map(|kind| (format_variant(&kind), Type::from_kind(kind)));
    NAMED_TYPES.into_iter().map(|(name, ty)| (name.to_owned(), ty)).chain(kinds)
}

/// Returns the name of an enum's variant in snake case, without its fields.
pub fn format_variant(variant: &impl Debug) -> String {
    let mut name = String::new();
    for letter in format!("{variant:?}").chars().take_while(char::is_ascii_alphanumeric) {
        if letter.is_ascii_uppercase() && !name.is_empty() {
            name.push('_');
        }
        name.push(letter.to_ascii_lowercase());
    }
    name
}

pub fn is_name_character(character: char) -> bool {
    character.is_ascii_alphanumeric() || matches!(character, '_' | '.')
}

/// Returns `text` as a JSON string literal.
pub fn quote(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

/// Returns `name`, quoted unless it is an identifier.
pub fn format_name(name: &str) -> String {
    let starts_with_letter = name.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_');
    if starts_with_letter && name.chars().all(is_name_character) { name.to_owned() } else { quote(name) }
}

/// Returns the fields of `dialect`, in the order in which the text has them.
pub fn list_dialect_fields(dialect: &mut Dialect) -> [&mut String; 7] {
    let Dialect {
        nil_text,
        negative_zero_text,
        numeric_key_quote,
        trace_line,
        not_callable,
        wrong_argument_count,
        undefined_property,
        is_jlox: _,
    } = dialect;
    [
        nil_text,
        negative_zero_text,
        numeric_key_quote,
        trace_line,
        not_callable,
        wrong_argument_count,
        undefined_property,
    ]
}
