//! Errors that prevent the tests from running.

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{0}")]
    Usage(String),
    #[error("cannot {action}: {cause}")]
    Io { action: String, cause: String },
    #[error("stopped by signal {0}")]
    Signal(i32),
}

impl Error {
    pub(crate) fn usage(message: &str) -> Error {
        Error::Usage(message.to_owned())
    }

    /// `action` is the operation that failed, such as "read a.lox".
    pub(crate) fn io(action: &str, cause: &dyn std::error::Error) -> Error {
        Error::Io { action: action.to_owned(), cause: cause.to_string() }
    }
}
