//! Rules for strings. Strings are UTF-8, so they compare as their bytes do.

/// The maximum length of a string in bytes, as lengths are `Int`s. A longer one is an out-of-memory error.
pub const MAX_STRING_LENGTH: usize = i32::MAX as usize;

/// Converts `code_point`, or returns U+FFFD if it is not a Unicode scalar value.
#[inline]
pub fn decode_code_point(code_point: u32) -> char {
    char::from_u32(code_point).unwrap_or(char::REPLACEMENT_CHARACTER)
}

/// Returns the byte offset at which the substring that starts at `start` ends, when `string` is split at
/// `separator`. An empty `separator` splits after each character. Returns `None` after the last substring.
#[inline]
pub fn find_substring_end(string: &str, separator: &str, start: usize) -> Option<usize> {
    let rest = string.get(start..)?;
    let length = match separator.as_bytes() {
        [] => Some(rest.chars().next()?.len_utf8()),
        &[separator] => find_byte(rest.as_bytes(), separator),
        _ => find_pattern(rest, separator),
    };
    Some(start + length.unwrap_or(rest.len()))
}

/// Searches a word at a time. Unlike the standard library's searches, it has no setup cost for a short `text`.
#[inline(always)]
fn find_byte(text: &[u8], byte: u8) -> Option<usize> {
    const LOW_BITS: u64 = u64::MAX / 0xFF;
    let (words, rest) = text.as_chunks::<8>();
    for (index, &word) in words.iter().enumerate() {
        let difference = u64::from_le_bytes(word) ^ (LOW_BITS * u64::from(byte));
        // The lowest set bit is the high bit of the first zero byte of `difference`.
        let matches = difference.wrapping_sub(LOW_BITS) & !difference & LOW_BITS << 7;
        if matches != 0 {
            return Some(8 * index + matches.trailing_zeros() as usize / 8);
        }
    }
    rest.iter().position(|&candidate| candidate == byte).map(|offset| 8 * words.len() + offset)
}

/// Returns the byte offset of the first occurrence of `pattern` in `string`.
#[inline]
fn find_pattern(string: &str, pattern: &str) -> Option<usize> {
    // The standard search takes linear time, but analyses `pattern` first.
    const MAX_FALSE_STARTS: usize = 8;
    let Some((&first, suffix)) = pattern.as_bytes().split_first() else { return Some(0) };
    let mut start = 0;
    for _ in 0..MAX_FALSE_STARTS {
        start += find_byte(&string.as_bytes()[start..], first)? + 1;
        if suffix.is_empty() || string.as_bytes()[start..].starts_with(suffix) {
            return Some(start - 1);
        }
    }
    string[start - 1..].find(pattern).map(|offset| start - 1 + offset)
}

/// Returns the index, in characters, of the first occurrence of `pattern` in `string`.
pub fn find_substring(string: &str, pattern: &str) -> Option<usize> {
    find_pattern(string, pattern).map(|offset| string[..offset].chars().count())
}

/// Returns `string` with every occurrence of `pattern` replaced, or `None` if that has over `max_length` bytes.
pub fn replace_substrings(
    string: &str,
    pattern: &str,
    replacement: &str,
    max_length: usize,
) -> Option<String> {
    let growth = replacement.len().saturating_sub(pattern.len());
    let added_length = if growth == 0 { 0 } else { string.matches(pattern).count().saturating_mul(growth) };
    (string.len().saturating_add(added_length) <= max_length).then(|| string.replace(pattern, replacement))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn searches_agree_with_the_standard_library() {
        for text in ["", "a", "aaaaaaaaaaaab, abc\u{1}\0", "ééééééééééè and é`a"] {
            for pattern in ["", "a", "ab", "abc", "b,", "è", "éè", "\0", "`", "x"] {
                for (start, _) in text.char_indices() {
                    assert_eq!(
                        find_pattern(&text[start..], pattern),
                        text[start..].find(pattern),
                        "{pattern} in {text}"
                    );
                }
            }
        }
    }

    #[test]
    fn a_trailing_separator_is_followed_by_an_empty_substring() {
        assert_eq!([0, 3, 4].map(|start| find_substring_end("é,", ",", start)), [Some(2), Some(3), None]);
        assert_eq!([0, 2, 3].map(|start| find_substring_end("é,", "", start)), [Some(2), Some(3), None]);
    }
}
