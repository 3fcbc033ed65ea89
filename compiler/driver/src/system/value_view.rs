//! The parts of a value's display form that the REPL and the time-travel debugger share.

use brolga_abi::image::StringIndex;
use brolga_abi::layout::ObjectKind;
use brolga_abi::message::escape_controls;
use brolga_runtime::observe::{PausedProgram, ValueRef};

/// The name of an object's child.
pub enum ChildName<'a> {
    Index(usize),
    Key(ValueRef<'a>),
    Field(StringIndex),
}

/// Returns the elements, entries or fields of `object`, after the first `start`.
pub fn list_children<'a>(
    paused: PausedProgram<'a>,
    object: ValueRef<'a>,
    start: usize,
) -> Box<dyn Iterator<Item = (ChildName<'a>, ValueRef<'a>)> + 'a> {
    match object.kind() {
        Some(ObjectKind::List) => Box::new(
            (start..)
                .map_while(move |index| Some((ChildName::Index(index), paused.get_element(object, index)?))),
        ),
        Some(ObjectKind::Dict) => {
            Box::new(paused.list_entries(object).skip(start).map(|(key, value)| (ChildName::Key(key), value)))
        }
        _ => Box::new(
            paused
                .list_fields(object)
                .into_iter()
                .skip(start)
                .map(|(name, value)| (ChildName::Field(name), value)),
        ),
    }
}

/// Formats `name`. A key is formatted as a value is, by `format_key`, so that 1 differs from "1".
pub fn format_child_name<'a>(
    paused: PausedProgram<'a>,
    name: ChildName<'a>,
    format_key: impl FnOnce(ValueRef<'a>) -> String,
) -> String {
    match name {
        ChildName::Index(index) => index.to_string(),
        ChildName::Field(name) => escape_controls(paused.get_name(name)).to_string(),
        ChildName::Key(key) => {
            let quote = if key.as_number().is_some() { &paused.dialect().numeric_key_quote } else { "" };
            format!("{quote}{}{quote}", format_key(key))
        }
    }
}

/// Returns the brackets around the children of `object`.
pub fn get_brackets(object: ValueRef) -> [&'static str; 2] {
    if object.kind() == Some(ObjectKind::List) { ["[", "]"] } else { ["{", "}"] }
}

/// Returns the text that stands for the children that are left out, if there are any.
pub fn format_omitted_children(child_count: usize, shown_count: usize) -> Option<String> {
    (child_count > shown_count).then(|| format!("... {} more", child_count - shown_count))
}
