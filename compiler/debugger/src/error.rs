//! Errors of recording, replay and debugging.

use std::io;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Compile(#[from] brolga_driver::Error),
    #[error("the trace is damaged: {0}")]
    CorruptTrace(&'static str),
    #[error("this is not a Brolga trace")]
    NotATrace,
    #[error(
        "the trace has format version {found}, and this Brolga reads up to {max_supported}; use a newer release"
    )]
    UnsupportedVersion { found: u32, max_supported: u32 },
    #[error("the trace is of a program in '{0}', a language that this Brolga does not have")]
    UnknownLanguage(String),
    #[error("the replay diverged from the recording: {0}")]
    Diverged(String),
    /// A command or expression is invalid in the current state. The session remains usable.
    #[error("{0}")]
    InvalidRequest(String),
    #[error("lost the process that replays the program: {0}")]
    ProcessLost(io::Error),
    #[error("cannot {action}: {cause}")]
    Io { action: String, cause: io::Error },
}

impl Error {
    /// Returns a function for `map_err`. `action` is the operation that failed, such as "write the trace".
    pub(crate) fn io(action: &str) -> impl Fn(io::Error) -> Error {
        move |cause| Error::Io { action: action.to_owned(), cause }
    }
}

impl From<brolga_jit::JitError> for Error {
    fn from(error: brolga_jit::JitError) -> Error {
        Error::Compile(error.into())
    }
}

pub type Result<T> = std::result::Result<T, Error>;

pub(crate) fn reject_request<T>(reason: impl Into<String>) -> Result<T> {
    Err(Error::InvalidRequest(reason.into()))
}
