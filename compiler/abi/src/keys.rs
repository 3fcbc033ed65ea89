//! Rules for the keys and entries of dictionaries.

use crate::number::{MAX_NUMBER_LENGTH, canonicalize_nan, write_number};

/// A dictionary with fewer removed entries is never compacted.
const MIN_REMOVED_COUNT_TO_COMPACT: usize = 8;

/// Returns true if a dictionary of `length` entries, including the removed ones, should discard those. The cost of
/// that is amortised over the removals.
pub fn should_compact(length: usize, removed_count: usize) -> bool {
    removed_count >= MIN_REMOVED_COUNT_TO_COMPACT && 2 * removed_count > length
}

/// Returns the representative of the numeric dictionary keys that equal `number`, so that keys compare by bits.
#[inline]
pub fn canonicalize_numeric_key(number: f64) -> f64 {
    // Adding zero turns -0 into 0.
    canonicalize_nan(number + 0.0)
}

/// Returns the canonical numeric key whose printed form is exactly `text`.
#[inline]
pub fn parse_numeric_key(text: &[u8]) -> Option<f64> {
    if text.len() > MAX_NUMBER_LENGTH || !matches!(text.first(), Some(b'0'..=b'9' | b'-' | b'I' | b'N')) {
        return None;
    }
    let number = canonicalize_numeric_key(str::from_utf8(text).ok()?.parse().ok()?);
    let mut printed = Vec::with_capacity(MAX_NUMBER_LENGTH);
    write_number(number, &mut printed);
    (printed == text).then_some(number)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_printed_form_of_a_number_is_a_numeric_key() {
        for (text, expected) in
            [("1", Some(1.0)), ("-2.5", Some(-2.5)), ("1.0", None), ("-0", None), ("", None)]
        {
            assert_eq!(parse_numeric_key(text.as_bytes()), expected, "{text}");
        }
    }
}
