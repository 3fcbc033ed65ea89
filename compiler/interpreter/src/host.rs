//! The interpreter's only access to the outside.

use std::collections::{BTreeMap, VecDeque};
use std::io;

use brolga_abi::files::{decode_file, format_read_error};
use brolga_abi::input::{ByteSource, MemoryInput, TokenSource};

use crate::stop::{Result, Stop};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stream {
    Output,
    Error,
}

/// As a [`TokenSource`], it is the program's standard input.
pub trait Host: TokenSource<Error = io::Error> {
    fn write_bytes(&mut self, stream: Stream, bytes: &[u8]) -> io::Result<()>;

    /// Returns the seconds since the program started.
    fn read_clock(&mut self) -> f64;

    /// Returns the seconds since the Unix epoch.
    fn read_time(&mut self) -> f64;

    /// The program's arguments, without its name.
    fn arguments(&self) -> &[Vec<u8>];

    /// Returns the text of the file at `path`. Fails if it has more than `max_length` bytes.
    fn read_file(&mut self, path: &str, max_length: usize) -> Result<String>;

    fn write_file(&mut self, path: &str, text: &str) -> Result<()>;
}

/// A deterministic host. Its streams and files are in memory, and its clock advances a millisecond at each reading.
#[derive(Clone, Debug, Default)]
pub struct MemoryHost {
    pub output: Vec<u8>,
    pub errors: Vec<u8>,
    pub arguments: Vec<Vec<u8>>,
    /// The contents of each file, by path.
    pub files: BTreeMap<String, Vec<u8>>,
    input: MemoryInput,
    clock_read_count: u32,
}

impl MemoryHost {
    pub fn new(input: Vec<u8>) -> MemoryHost {
        MemoryHost { input: MemoryInput::new(input), ..MemoryHost::default() }
    }
}

impl ByteSource for MemoryHost {
    type Error = io::Error;

    fn peek_byte(&mut self, should_consume: impl Fn(u8) -> bool) -> io::Result<Option<u8>> {
        let Ok(byte) = self.input.peek_byte(should_consume);
        Ok(byte)
    }
}

impl TokenSource for MemoryHost {
    fn skipped_whitespace(&mut self) -> &mut VecDeque<u8> {
        self.input.skipped_whitespace()
    }
}

impl Host for MemoryHost {
    fn write_bytes(&mut self, stream: Stream, bytes: &[u8]) -> io::Result<()> {
        if stream == Stream::Output { &mut self.output } else { &mut self.errors }.extend_from_slice(bytes);
        Ok(())
    }

    fn read_clock(&mut self) -> f64 {
        self.clock_read_count += 1;
        f64::from(self.clock_read_count) / 1000.0
    }

    fn read_time(&mut self) -> f64 {
        self.read_clock()
    }

    fn arguments(&self) -> &[Vec<u8>] {
        &self.arguments
    }

    fn read_file(&mut self, path: &str, max_length: usize) -> Result<String> {
        let bytes = self.files.get(path).ok_or_else(|| format_read_error(path, "No such file or directory"));
        bytes.and_then(|bytes| decode_file(path, bytes.clone(), max_length)).map_err(Stop::Failed)
    }

    fn write_file(&mut self, path: &str, text: &str) -> Result<()> {
        self.files.insert(path.to_owned(), text.into());
        Ok(())
    }
}
