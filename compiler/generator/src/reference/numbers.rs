//! Number parsing, for Lox's `num` and Fun's `parse_number`.

/// Returns the decimal number that `text` spells, with an optional sign, fraction, exponent and surrounding whitespace.
pub fn parse_number(text: &str) -> Option<f64> {
    let text = text.trim();
    // `str::parse` also accepts words such as "inf" and "NaN".
    text.parse().ok().filter(|_| text.contains(|character: char| character.is_ascii_digit()))
}
