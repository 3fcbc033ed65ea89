//! Exit statuses, and the messages that do not depend on the language.

use std::io;

pub const EXIT_USAGE_ERROR: i32 = 64;
pub const EXIT_RUNTIME_ERROR: i32 = 70;
pub const EXIT_IO_ERROR: i32 = 74;
pub const EXIT_INTERRUPTED: i32 = 130;

pub const STACK_OVERFLOW_MESSAGE: &str = "Stack overflow.";
pub const OUT_OF_MEMORY_MESSAGE: &str = "Out of memory.";
pub const INTERRUPTED_MESSAGE: &str = "Interrupted.";

/// The number of active calls that never overflows the stack: the documented 200,000, and a margin.
pub const GUARANTEED_CALL_DEPTH: usize = 210_000;

/// How a run ended. Any error has been printed, and all output flushed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    Finished,
    Failed,
    /// The program called `exit` with this status, or a standard stream failed.
    Exited(i32),
    Interrupted,
}

impl Outcome {
    /// The process's exit status.
    pub fn status(self) -> i32 {
        match self {
            Outcome::Finished => 0,
            Outcome::Failed => EXIT_RUNTIME_ERROR,
            Outcome::Exited(status) => status,
            Outcome::Interrupted => EXIT_INTERRUPTED,
        }
    }
}

/// The actions of [`format_stream_error`].
pub const READ_INPUT: &str = "read standard input";
pub const WRITE_OUTPUT: &str = "write to standard output";

/// Returns the line to print before exiting with [`EXIT_IO_ERROR`], or `None` if the kind of `error` is `BrokenPipe`.
pub fn format_stream_error(action: &str, error: &io::Error) -> Option<String> {
    (error.kind() != io::ErrorKind::BrokenPipe).then(|| format!("Cannot {action}: {error}\n"))
}
