//! The messages between the runner and a supervisor. Each is one line of JSON.

use std::ffi::OsString;
use std::io::{self, BufRead, Write};
use std::time::Duration;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

/// The limit on each output stream. Files have none, because .NET and some Java collectors map huge sparse ones.
pub const MAX_OUTPUT_BYTES: u64 = 256 << 20;
pub const MAX_PROCESS_COUNT: usize = 256;

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Limits {
    pub timeout: Duration,
    /// The limit on the resident memory of all the program's processes.
    pub max_memory_bytes: u64,
    /// How much of each output stream to return.
    pub max_captured_bytes: u64,
}

#[derive(Serialize, Deserialize)]
pub struct Request {
    pub words: Vec<OsString>,
    pub input: Vec<u8>,
    pub limits: Limits,
    pub temporary_root: OsString,
}

/// The error says why the program could not be run.
pub type Response = Result<ProcessResult, String>;

#[derive(Serialize, Deserialize)]
pub struct ProcessResult {
    pub ending: Ending,
    pub duration: Duration,
}

#[derive(Serialize, Deserialize)]
pub enum Ending {
    Finished {
        wait_status: i32,
        output: String,
        errors: String,
    },
    TimedOut(Duration),
    OutputLimitExceeded,
    MemoryLimitExceeded(u64),
    ProcessLimitExceeded,
    /// The program exited, and its descendants did not.
    LeftProcesses,
    SupervisorKilled,
}

pub fn write_message(writer: &mut impl Write, message: &impl Serialize) -> io::Result<()> {
    let mut line = serde_json::to_vec(message)?;
    line.push(b'\n');
    writer.write_all(&line)
}

/// Returns `None` if the writer has closed the stream.
pub fn read_message<T: DeserializeOwned>(reader: &mut impl BufRead) -> io::Result<Option<T>> {
    let mut line = String::new();
    reader.read_line(&mut line)?;
    Ok(line.ends_with('\n').then(|| serde_json::from_str(&line)).transpose()?)
}
