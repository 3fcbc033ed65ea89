//! Rules for the text that a program receives from files and arguments, and their error messages.

use std::fmt::Display;

const BYTE_ORDER_MARK: char = '\u{feff}';

/// The cause of every failure to read, write or import a file where the host does not allow that.
pub const NO_FILE_ACCESS: &str = "this program runs without file access";

/// A standard stream that a program names as a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StandardStream {
    Input,
    Output,
    Error,
}

impl StandardStream {
    /// Recognises `path` by its spelling alone, so that a replay needs no file system to do the same.
    pub fn from_path(path: &str) -> Option<StandardStream> {
        match path {
            "/dev/stdin" | "/dev/fd/0" | "/proc/self/fd/0" => Some(StandardStream::Input),
            "/dev/stdout" | "/dev/fd/1" | "/proc/self/fd/1" => Some(StandardStream::Output),
            "/dev/stderr" | "/dev/fd/2" | "/proc/self/fd/2" => Some(StandardStream::Error),
            _ => None,
        }
    }
}

pub fn format_read_error(path: &str, cause: impl Display) -> String {
    format!("Cannot read '{path}': {cause}.")
}

pub fn format_write_error(path: &str, cause: impl Display) -> String {
    format!("Cannot write '{path}': {cause}.")
}

/// Returns the cause of a failure to read text that exceeds `max_length` bytes.
pub fn describe_excess_length(max_length: usize) -> String {
    format!("it is longer than the maximum string length, {max_length} bytes")
}

/// Decodes the contents of the file at `path` as UTF-8, without a leading byte-order mark. The error is a run-time
/// error message.
pub fn decode_file(path: &str, bytes: Vec<u8>, max_length: usize) -> Result<String, String> {
    if bytes.len() > max_length {
        return Err(format_read_error(path, describe_excess_length(max_length)));
    }
    String::from_utf8(bytes).map(remove_byte_order_mark).map_err(|error| {
        let valid_prefix = &error.as_bytes()[..error.utf8_error().valid_up_to()];
        let line = valid_prefix.iter().filter(|&&byte| byte == b'\n').count() + 1;
        format_read_error(path, format_args!("line {line} is not valid UTF-8"))
    })
}

/// As [`decode_file`] for a line of standard input, and removes its LF or CRLF.
pub fn decode_line(mut bytes: Vec<u8>, max_length: usize) -> Result<String, String> {
    let format_error = |cause: &str| format!("Cannot read a line of standard input: {cause}.");
    if bytes.len() > max_length {
        return Err(format_error(&describe_excess_length(max_length)));
    }
    if bytes.pop_if(|byte| *byte == b'\n').is_some() {
        bytes.pop_if(|byte| *byte == b'\r');
    }
    String::from_utf8(bytes).map(remove_byte_order_mark).map_err(|_| format_error("it is not valid UTF-8"))
}

/// Converts every line ending of source text to a line feed.
pub fn normalize_line_endings(text: &str) -> String {
    // A carriage return alone ends a line only in a file that has no other line ending.
    if text.contains('\n') { text.replace("\r\n", "\n") } else { text.replace('\r', "\n") }
}

fn remove_byte_order_mark(mut text: String) -> String {
    if text.starts_with(BYTE_ORDER_MARK) {
        text.remove(0);
    }
    text
}

/// Returns the program's argument at `index`. The error is a run-time error message.
pub fn decode_argument(arguments: &[Vec<u8>], index: usize) -> Result<&str, String> {
    let bytes = arguments.get(index).ok_or_else(|| format!("There is no argument at index {index}."))?;
    str::from_utf8(bytes).map_err(|_| format!("The argument '{}' is not valid UTF-8.", bytes.escape_ascii()))
}
