//! The text of a run-time error: its message, a label that describes its operands, and a help line.
//!
//! A *template* is a message, optionally followed by a line feed and a label. The operands fill the `{}` of the message
//! in their printed form, and those of the label in a quoted and truncated form.

use crate::formatting::{CollectionFormatter, ValueReader, ValueView};
use crate::image::Dialect;

/// The maximum number of operands that an error reports.
pub const MAX_OPERANDS: usize = 2;

/// A label shows this many characters of an operand.
const MAX_OPERAND_CHARACTERS: usize = 40;
/// A longer text has more than `MAX_OPERAND_CHARACTERS` characters.
const MAX_OPERAND_BYTES: usize = 4 * (MAX_OPERAND_CHARACTERS + 1);

/// Returns the template that has `message` and `label`.
pub fn attach_label(message: &str, label: &str) -> String {
    [message, "\n", label].concat()
}

/// Returns the message and the label of `template`.
pub fn split_template(template: &str) -> (&str, Option<&str>) {
    template.split_once('\n').map_or((template, None), |(message, label)| (message, Some(label)))
}

/// Returns the number of operands that `template` shows.
pub fn count_operands(template: &str) -> usize {
    let (message, label) = split_template(template);
    count_placeholders(message).max(label.map_or(0, count_placeholders))
}

fn count_placeholders(template: &str) -> usize {
    template.matches("{}").count()
}

/// Replaces the placeholders in `template` with `values`, in order. Surplus placeholders are left unchanged.
pub fn fill_template(template: &str, values: &[impl AsRef<str>]) -> String {
    let mut segments = template.splitn(values.len() + 1, "{}");
    let first = segments.next().unwrap_or_default();
    values
        .iter()
        .zip(segments)
        .fold(first.to_owned(), |text, (value, segment)| text + value.as_ref() + segment)
}

/// Returns the template of `message` for an operand that lacks the property `name`.
pub fn attach_property_label(message: &str, name: &str) -> String {
    attach_label(message, &format!("{{}} has no property '{name}'"))
}

/// Fills the label of `template` at compile time, for an operand that is an object whose shape prints as `shape_text`.
pub fn fill_static_operand(template: &str, shape_text: &str) -> String {
    fill_template(template, &[abbreviate_operand(shape_text)])
}

/// The templates of the errors that generic operations raise. Each has one operand.
impl Dialect {
    pub fn format_not_callable(&self) -> String {
        attach_label(&self.not_callable, "the callee is {}")
    }

    pub fn format_wrong_argument_count(&self, expected: u32, actual: u32) -> String {
        let message = fill_template(&self.wrong_argument_count, &[expected.to_string(), actual.to_string()]);
        attach_label(&message, "the callee is {}")
    }

    pub fn format_undefined_property(&self, name: &str) -> String {
        attach_property_label(&fill_template(&self.undefined_property, &[name]), name)
    }
}

/// A help line for the errors that have `template`, and an operand that matches `operand`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Hint {
    pub template: String,
    pub operand: OperandPattern,
    pub help: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum OperandPattern {
    /// Matches even if the error has no operand.
    Any,
    String,
    List,
    Dict,
    /// An object whose shape prints as this text.
    Object(String),
}

impl OperandPattern {
    fn is_match(&self, operand: ValueView) -> bool {
        match (self, operand) {
            (OperandPattern::String, ValueView::String)
            | (OperandPattern::List, ValueView::List)
            | (OperandPattern::Dict, ValueView::Dict) => true,
            (OperandPattern::Object(expected), ValueView::Opaque(text)) => expected == text,
            _ => false,
        }
    }
}

/// Returns the help line of the last of `hints` that applies to `template` and `operands`.
pub fn find_help<'a>(
    hints: impl IntoIterator<Item = &'a Hint, IntoIter: DoubleEndedIterator>,
    template: &str,
    operands: &[ValueView],
) -> Option<&'a str> {
    let has_operand = |pattern: &OperandPattern| {
        *pattern == OperandPattern::Any || operands.iter().any(|&operand| pattern.is_match(operand))
    };
    let hint = hints.into_iter().rfind(|hint| hint.template == template && has_operand(&hint.operand))?;
    Some(&hint.help)
}

/// The parts of an error that the traditional format omits.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Explanation {
    pub label: Option<String>,
    pub help: Option<String>,
}

impl Explanation {
    pub fn compute<'a, R: ValueReader>(
        reader: &R,
        template: &str,
        operands: &[R::Value],
        hints: impl IntoIterator<Item = &'a Hint, IntoIter: DoubleEndedIterator>,
    ) -> Explanation {
        let label = split_template(template).1.map(|label| {
            let descriptions = operands.iter().map(|&operand| describe_operand(reader, operand));
            fill_template(label, &descriptions.collect::<Vec<_>>())
        });
        let views: Vec<_> = operands.iter().map(|&operand| reader.view_value(operand)).collect();
        Explanation { label, help: find_help(hints, template, &views).map(str::to_owned) }
    }
}

/// Returns the message of `template`. `print_operand` is called only for the operands that the message shows.
pub fn format_message<Value: Copy, Error>(
    template: &str,
    operands: &[Value],
    print_operand: impl Fn(Value) -> Result<String, Error>,
) -> Result<String, Error> {
    let message = split_template(template).0;
    let texts = operands.iter().take(count_placeholders(message)).map(|&operand| print_operand(operand));
    Ok(fill_template(message, &texts.collect::<Result<Vec<_>, _>>()?))
}

/// Returns the start of the form that `operand` has as an element of a list.
fn describe_operand<R: ValueReader>(reader: &R, operand: R::Value) -> String {
    let mut text = Vec::new();
    let mut formatter = CollectionFormatter::new(operand).with_max_string_bytes(MAX_OPERAND_BYTES);
    while text.len() <= MAX_OPERAND_BYTES && formatter.append_next_chunk(reader, &mut text) {}
    abbreviate_operand(&String::from_utf8_lossy(&text))
}

fn abbreviate_operand(text: &str) -> String {
    match text.char_indices().nth(MAX_OPERAND_CHARACTERS) {
        Some((end, _)) => escape_controls(&text[..end]) + "...",
        None => escape_controls(text),
    }
}

/// Returns true if a terminal would interpret `character`, or reorder the text around it.
pub fn is_terminal_control(character: char) -> bool {
    character.is_control() || matches!(character, '\u{202A}'..='\u{202E}' | '\u{2066}'..='\u{2069}')
}

/// Replaces each control character in `text` with an escape sequence such as `\n` or `\u{1b}`.
pub fn escape_controls(text: &str) -> String {
    let mut escaped = String::new();
    for character in text.chars() {
        if is_terminal_control(character) {
            escaped.extend(character.escape_default());
        } else {
            escaped.push(character);
        }
    }
    escaped
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn substituted_values_are_not_scanned_for_placeholders() {
        assert_eq!(fill_template("Expected {} but got {}.", &["{}", "2"]), "Expected {} but got 2.");
        assert_eq!(fill_template("Only {}.", &["one", "two"]), "Only one.");
        assert_eq!(fill_template("{} and {}.", &["one"]), "one and {}.");
    }
}
