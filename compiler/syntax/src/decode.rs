//! Decodes source files, and re-encodes edited text.

use brolga_abi::files::normalize_line_endings;
use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum DecodeError {
    #[error("line {line} is not valid {encoding}; save the file as UTF-8")]
    Malformed { line: usize, encoding: &'static str },
    #[error("it is not text in UTF-8 or UTF-16")]
    Binary,
}

/// Reads UTF-8 or UTF-16, with or without a byte-order mark. Every line ending becomes a line feed.
pub fn decode(bytes: &[u8]) -> Result<String, DecodeError> {
    let (encoding, bom_length) = detect_encoding(bytes);
    let (text, is_malformed) = encoding.decode_without_bom_handling(&bytes[bom_length..]);
    // A string may hold a zero byte, but no program starts with one.
    if text.starts_with('\0') || is_malformed && text.contains('\0') {
        return Err(DecodeError::Binary);
    }
    if is_malformed {
        let valid = text.chars().take_while(|&character| character != char::REPLACEMENT_CHARACTER);
        let line = valid.filter(|&character| character == '\n').count() + 1;
        return Err(DecodeError::Malformed { line, encoding: encoding.name() });
    }
    Ok(normalize_line_endings(&text))
}

/// Encodes `text` with the encoding, byte-order mark and line endings of `original`.
pub fn encode_like(original: &[u8], text: &str) -> Vec<u8> {
    let (encoding, bom_length) = detect_encoding(original);
    let (original_text, _) = encoding.decode_without_bom_handling(&original[bom_length..]);
    let ending = ["\r\n", "\n", "\r"].into_iter().find(|ending| original_text.contains(ending));
    let text = text.replace('\n', ending.unwrap_or("\n"));
    let mut bytes = original[..bom_length].to_vec();
    if encoding == UTF_8 {
        bytes.extend(text.bytes());
    } else {
        bytes.extend(text.encode_utf16().flat_map(if encoding == UTF_16LE {
            u16::to_le_bytes
        } else {
            u16::to_be_bytes
        }));
    }
    bytes
}

/// Returns the encoding of `bytes` and the length of its byte-order mark.
fn detect_encoding(bytes: &[u8]) -> (&'static Encoding, usize) {
    // Programs start with an ASCII character, which identifies UTF-16 without a byte-order mark.
    Encoding::for_bom(bytes).unwrap_or(match bytes {
        [1..=127, 0, ..] => (UTF_16LE, 0),
        [0, 1..=127, ..] => (UTF_16BE, 0),
        _ => (UTF_8, 0),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_encoding_and_line_ending_decodes_to_the_same_text() {
        for original_text in ["a\né\n", "a\r\né\r\n", "a\ré\r", "\u{feff}a\r\né\n"] {
            let utf16 =
                |order: fn(u16) -> [u8; 2]| original_text.encode_utf16().flat_map(order).collect::<Vec<_>>();
            for bytes in [original_text.as_bytes().to_vec(), utf16(u16::to_le_bytes), utf16(u16::to_be_bytes)]
            {
                assert_eq!(decode(&bytes).as_deref(), Ok("a\né\n"), "{bytes:?}");
            }
        }
    }

    #[test]
    fn malformed_text_is_rejected_with_its_line() {
        assert_eq!(decode(b"a\nb\xff\n"), Err(DecodeError::Malformed { line: 2, encoding: "UTF-8" }));
    }
}
