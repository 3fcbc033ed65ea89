//! The encoding of a file operation's result, in a trace's input log and in a sandbox's log.

use brolga_runtime::observe::Halt;

use super::{TraceReader, append_bytes};

/// The text that an operation returned, or its run-time error message.
pub type FileResult = Result<String, String>;

/// Appends `result` to `log`. An interrupt ends the run, and has no entry.
pub fn append_file_result(log: &mut Vec<u8>, result: Result<&str, &Halt>) {
    let (is_failure, text) = match result {
        Ok(text) => (false, text),
        Err(Halt::Fail(message)) => (true, message.as_str()),
        Err(Halt::Interrupt) => return,
    };
    log.push(is_failure.into());
    append_bytes(log, text.as_bytes());
}

/// Returns the first entry of `log` and its size in bytes, or `None` if `log` does not start with a valid entry.
pub fn decode_file_result(log: &[u8]) -> Option<(FileResult, usize)> {
    let mut reader = TraceReader(log);
    let ([is_failure], text) = (reader.read_array().ok()?, reader.read_string().ok()?);
    Some((if is_failure == 0 { Ok(text) } else { Err(text) }, log.len() - reader.0.len()))
}
