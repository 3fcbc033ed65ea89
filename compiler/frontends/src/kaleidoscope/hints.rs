//! Help lines for operators and names from other languages, which Kaleidoscope tokenizes differently.

use brolga_syntax::{SourceFile, Span};

/// Operators of other languages, each with a replacement that needs no definition.
const TWO_CHARACTER_OPERATORS: [(&str, &str); 11] = [
    ("==", "if a < b then 0 else if b < a then 0 else 1"),
    ("!=", "if a < b then 1 else b < a"),
    ("<>", "if a < b then 1 else b < a"),
    ("<=", "1 - (b < a)"),
    (">=", "1 - (a < b)"),
    ("&&", "if a then b else 0"),
    ("||", "if a then a else b"),
    ("++", "a = a + 1"),
    ("--", "a = a - 1"),
    ("+=", "a = a + b"),
    ("-=", "a = a - b"),
];

/// Returns a help line for an error at the operator token `span`, if the surrounding text shows what was meant.
/// `is_infix` is true if the token is a built-in or user-defined infix operator.
pub fn explain_operator(file: &SourceFile, span: Span, is_infix: bool) -> Option<String> {
    let range = file.get_range(span);
    let (before, symbol, after) = (&file.text[..range.start], file.slice(span), &file.text[range.end..]);
    let is_in_pair = |pair: &str| {
        pair.strip_prefix(symbol).is_some_and(|second| after.starts_with(second))
            || pair.strip_suffix(symbol).is_some_and(|first| before.ends_with(first))
    };
    if let Some((pair, replacement)) = TWO_CHARACTER_OPERATORS.iter().find(|(pair, _)| is_in_pair(pair)) {
        return Some(format!("an operator is one character, so there is no '{pair}'; write '{replacement}'"));
    }
    match symbol {
        "/" if is_in_pair("//") => Some("a comment starts with '#'".into()),
        _ if is_infix => None,
        "_" => explain_underscore(before, after),
        ">" => {
            Some("'>' is not built in; write 'b < a', or first define 'def binary> 10 (a b) b < a;'".into())
        }
        _ => None,
    }
}

/// `before` and `after` are the source text on each side of an underscore. Returns `None` if neither is a name.
fn explain_underscore(before: &str, after: &str) -> Option<String> {
    let is_name_character = |character: char| character.is_ascii_alphanumeric() || character == '_';
    let prefix = &before[before.trim_end_matches(is_name_character).len()..];
    let suffix = &after[..after.len() - after.trim_start_matches(is_name_character).len()];
    let mut words = prefix.split('_').chain(suffix.split('_')).filter(|word| !word.is_empty());
    let first_word = words.next().filter(|word| word.starts_with(char::is_alphabetic))?;
    let other_words: String = words.map(|word| word[..1].to_uppercase() + &word[1..]).collect();
    Some(format!("a name has only letters and digits; write '{first_word}{other_words}'"))
}

/// Returns the help line for an operator `symbol` that has no definition.
pub fn suggest_definition(symbol: &str) -> String {
    format!("define it first, as 'def unary{symbol} (x) ...' or 'def binary{symbol} 10 (a b) ...'")
}
