//! Identifies the keys of dictionaries across steps, and finds their entries.

use brolga_abi::keys::{canonicalize_numeric_key, parse_numeric_key};
use brolga_abi::layout::ObjectKind;
use brolga_runtime::observe::ValueRef;

use super::view::ProgramView;
use crate::protocol::EntryKey;

impl<'a> ProgramView<'a> {
    /// Returns the key that the string `text` is stored as.
    pub fn convert_string_key(&self, text: String) -> EntryKey {
        match parse_numeric_key(text.as_bytes()) {
            Some(number) if self.debuggee.program.dialect.has_string_keys() => {
                EntryKey::Number(number.to_bits())
            }
            _ => EntryKey::String(text),
        }
    }

    /// Returns the key that `value` is stored as. It must not be a string.
    pub fn convert_key(&self, value: ValueRef<'a>) -> EntryKey {
        match (value.as_number(), value.shape()) {
            (Some(number), _) => EntryKey::Number(canonicalize_numeric_key(number).to_bits()),
            (_, Some(shape)) => self.get_identity(value).map_or(
                EntryKey::Callable { shape: shape.0, identity_hash: value.identity_hash() },
                EntryKey::Object,
            ),
            _ => value.as_bool().map_or(EntryKey::Nil, EntryKey::Bool),
        }
    }

    pub fn matches_key(&self, candidate: ValueRef<'a>, key: &EntryKey) -> bool {
        match key {
            EntryKey::String(text) => {
                self.paused.string_bytes(candidate).is_some_and(|bytes| bytes.eq(text.bytes()))
            }
            &EntryKey::Callable { shape, identity_hash: None } => {
                candidate.shape().is_some_and(|found| found.0 == shape)
            }
            _ => candidate.kind() != Some(ObjectKind::String) && self.convert_key(candidate) == *key,
        }
    }

    /// Returns the value for `key`. This scans the entries if the key is neither a string nor a number.
    pub fn find_entry(&self, dictionary: ValueRef<'a>, key: &EntryKey) -> Option<ValueRef<'a>> {
        match key {
            EntryKey::String(text) => self.paused.find_string_entry(dictionary, text),
            &EntryKey::Number(bits) => {
                self.paused.find_entry(dictionary, ValueRef::from_number(f64::from_bits(bits)))
            }
            _ => self
                .paused
                .list_entries(dictionary)
                .find_map(|(candidate, value)| self.matches_key(candidate, key).then_some(value)),
        }
    }
}
