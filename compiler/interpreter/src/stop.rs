//! The ways in which a run ends.

use std::{fmt, io};

#[derive(Debug)]
pub enum Stop {
    /// The entry function returned.
    Finished,
    /// The program called `exit` with this status.
    Exited(i32),
    /// A run-time error with this message. The interpreter's stack is that of the error.
    Failed(String),
    /// The MIR broke one of its own rules, which is a bug in the compiler.
    InvalidMir(String),
    /// The host could not read or write a stream.
    Io(io::Error),
}

pub type Result<T> = std::result::Result<T, Stop>;

impl From<io::Error> for Stop {
    fn from(error: io::Error) -> Stop {
        Stop::Io(error)
    }
}

#[cold]
pub fn report_invalid_mir<T>(message: impl fmt::Display) -> Result<T> {
    Err(Stop::InvalidMir(message.to_string()))
}
