//! Parsing of standard input, for any source of bytes.

use std::collections::VecDeque;

pub trait ByteSource {
    type Error;

    /// Returns the next byte, or `None` at end of input. Consumes the byte only if `should_consume` accepts it.
    fn peek_byte(&mut self, should_consume: impl Fn(u8) -> bool) -> Result<Option<u8>, Self::Error>;

    /// Moves one or more bytes to `line`, and stops after a line feed. Returns false at end of input.
    fn append_line_chunk(&mut self, line: &mut Vec<u8>) -> Result<bool, Self::Error> {
        let byte = self.peek_byte(|_| true)?;
        line.extend(byte);
        Ok(byte.is_some())
    }
}

/// A source with unbounded lookahead over whitespace.
pub trait TokenSource: ByteSource {
    /// Whitespace that [`is_remaining_input_blank`] consumed from the source, and [`read_byte`] has yet to return.
    fn skipped_whitespace(&mut self) -> &mut VecDeque<u8>;
}

/// Decodes one UTF-8 character. An invalid sequence reads as U+FFFD.
#[inline]
pub fn read_char<S: ByteSource>(source: &mut S) -> Result<Option<char>, S::Error> {
    let mut bytes = [0; 4];
    for index in 0..bytes.len() {
        let is_valid_continuation = move |byte| {
            let mut prefix = bytes;
            prefix[index] = byte;
            str::from_utf8(&prefix[..=index]).err().is_none_or(|error| error.error_len().is_none())
        };
        // A byte that cannot continue this character may start the next, so it is not consumed.
        let Some(byte) = source.peek_byte(|byte| index == 0 || is_valid_continuation(byte))? else {
            return Ok((index > 0).then_some(char::REPLACEMENT_CHARACTER));
        };
        bytes[index] = byte;
        match str::from_utf8(&bytes[..=index]) {
            Ok(text) => return Ok(text.chars().next()),
            Err(error) if error.error_len().is_some() => break,
            Err(_) => {}
        }
    }
    Ok(Some(char::REPLACEMENT_CHARACTER))
}

#[inline]
pub fn read_byte<S: TokenSource>(source: &mut S) -> Result<Option<u8>, S::Error> {
    match source.skipped_whitespace().pop_front() {
        None => source.peek_byte(|_| true),
        whitespace => Ok(whitespace),
    }
}

/// Appends the next line and its line feed to `bytes`, but stops once `bytes` is longer than `max_length`. Returns false
/// if it appended nothing.
pub fn append_line<S: TokenSource>(
    source: &mut S,
    bytes: &mut Vec<u8>,
    max_length: usize,
) -> Result<bool, S::Error> {
    let start = bytes.len();
    while bytes.len() <= max_length && !bytes[start..].ends_with(b"\n") {
        if let Some(whitespace) = source.skipped_whitespace().pop_front() {
            bytes.push(whitespace);
        } else if !source.append_line_chunk(bytes)? {
            break;
        }
    }
    Ok(bytes.len() > start)
}

/// Returns the rest of the input, but stops once that is longer than `max_length`.
pub fn read_to_end<S: TokenSource>(source: &mut S, max_length: usize) -> Result<Vec<u8>, S::Error> {
    let mut bytes = Vec::new();
    while append_line(source, &mut bytes, max_length)? {}
    Ok(bytes)
}

/// Returns true if only whitespace remains. [`read_byte`] still returns that whitespace.
#[inline]
pub fn is_remaining_input_blank<S: TokenSource>(source: &mut S) -> Result<bool, S::Error> {
    let is_whitespace = |byte| matches!(byte, b' ' | b'\t'..=b'\r');
    loop {
        match source.peek_byte(is_whitespace)? {
            Some(byte) if is_whitespace(byte) => source.skipped_whitespace().push_back(byte),
            next => return Ok(next.is_none()),
        }
    }
}

/// Reads whitespace, an optional sign and decimal digits. Returns NaN if there are no digits.
#[inline]
pub fn read_integer<S: TokenSource>(source: &mut S) -> Result<f64, S::Error> {
    is_remaining_input_blank(source)?;
    source.skipped_whitespace().clear();
    let sign = consume_byte_if(source, |byte| matches!(byte, b'+' | b'-'))?;
    let mut magnitude = None;
    while let Some(digit) = consume_byte_if(source, |byte| byte.is_ascii_digit())? {
        magnitude = Some(magnitude.unwrap_or(0.0) * 10.0 + f64::from(digit - b'0'));
    }
    Ok(magnitude.map_or(f64::NAN, |magnitude| if sign == Some(b'-') { -magnitude } else { magnitude }))
}

#[inline]
fn consume_byte_if<S: ByteSource>(
    source: &mut S,
    predicate: impl Fn(u8) -> bool,
) -> Result<Option<u8>, S::Error> {
    Ok(source.peek_byte(&predicate)?.filter(|&byte| predicate(byte)))
}

/// Input that is entirely in memory.
#[derive(Clone, Debug, Default)]
pub struct MemoryInput {
    remaining: VecDeque<u8>,
    skipped_whitespace: VecDeque<u8>,
}

impl MemoryInput {
    pub fn new(bytes: Vec<u8>) -> MemoryInput {
        MemoryInput { remaining: bytes.into(), skipped_whitespace: VecDeque::new() }
    }
}

impl ByteSource for MemoryInput {
    type Error = std::convert::Infallible;

    fn peek_byte(&mut self, should_consume: impl Fn(u8) -> bool) -> Result<Option<u8>, Self::Error> {
        Ok(self.remaining.pop_front_if(|byte| should_consume(*byte)).or(self.remaining.front().copied()))
    }
}

impl TokenSource for MemoryInput {
    fn skipped_whitespace(&mut self) -> &mut VecDeque<u8> {
        &mut self.skipped_whitespace
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn invalid_utf8_decodes_as_in_the_standard_library() {
        let bytes = b"a\xC3\xA9\xE2\x82b\xFF\xF0\x9F\x90\xA6\xF0\x9F";
        let mut input = MemoryInput::new(bytes.into());
        let decoded: String = std::iter::from_fn(|| read_char(&mut input).unwrap()).collect();
        assert_eq!(decoded, String::from_utf8_lossy(bytes));
    }

    #[test]
    fn lookahead_preserves_whitespace_for_byte_reads() {
        let mut input = MemoryInput::new(b" -12\t+7 x\n".into());
        assert_eq!([read_integer(&mut input), read_integer(&mut input)], [Ok(-12.0), Ok(7.0)]);
        assert_eq!(is_remaining_input_blank(&mut input), Ok(false));
        assert_eq!(read_byte(&mut input), Ok(Some(b' ')));
        assert!(read_integer(&mut input).unwrap().is_nan());
        assert_eq!(read_byte(&mut input), Ok(Some(b'x')));
        assert_eq!(is_remaining_input_blank(&mut input), Ok(true));
        assert_eq!([read_byte(&mut input), read_byte(&mut input)], [Ok(Some(b'\n')), Ok(None)]);
    }
}
