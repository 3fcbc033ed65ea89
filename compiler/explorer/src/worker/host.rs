//! The surroundings of a program in the explorer: its input and output are in memory, and it has no files.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::io;
use std::rc::Rc;

use brolga_abi::files::{NO_FILE_ACCESS, format_read_error, format_write_error};
use brolga_abi::input::{ByteSource, TokenSource};
use brolga_interpreter::{Host, Stop, Stream};

use crate::limits::MAX_OUTPUT_BYTES;

/// A clone continues from the same point of the input and output.
#[derive(Clone)]
pub struct SandboxHost {
    input: Rc<[u8]>,
    input_position: usize,
    skipped_whitespace: VecDeque<u8>,
    /// Standard output and standard error, as far as any clone has written them. They all write the same bytes.
    output: Rc<RefCell<Vec<u8>>>,
    output_length: usize,
    /// What the program's clocks read, in seconds.
    pub time: f64,
}

impl SandboxHost {
    pub fn new(input: &str) -> SandboxHost {
        SandboxHost {
            input: input.as_bytes().into(),
            input_position: 0,
            skipped_whitespace: VecDeque::new(),
            output: Rc::default(),
            output_length: 0,
            time: 0.0,
        }
    }

    /// Returns the output so far. If it has more than `max_bytes`, returns its end after an ellipsis.
    pub fn read_output(&self, max_bytes: usize) -> String {
        let (output, start) = (self.output.borrow(), self.output_length.saturating_sub(max_bytes));
        let text = String::from_utf8_lossy(&output[start..self.output_length]);
        if start == 0 {
            text.into_owned()
        } else {
            format!("…{}", text.trim_start_matches(char::REPLACEMENT_CHARACTER))
        }
    }
}

impl ByteSource for SandboxHost {
    type Error = io::Error;

    fn peek_byte(&mut self, should_consume: impl Fn(u8) -> bool) -> io::Result<Option<u8>> {
        let byte = self.input.get(self.input_position).copied();
        self.input_position += usize::from(byte.is_some_and(should_consume));
        Ok(byte)
    }
}

impl TokenSource for SandboxHost {
    fn skipped_whitespace(&mut self) -> &mut VecDeque<u8> {
        &mut self.skipped_whitespace
    }
}

impl Host for SandboxHost {
    /// Writes up to the limit, and fails if `bytes` exceed it.
    fn write_bytes(&mut self, _: Stream, bytes: &[u8]) -> io::Result<()> {
        let accepted = &bytes[..bytes.len().min(MAX_OUTPUT_BYTES - self.output_length)];
        let mut output = self.output.borrow_mut();
        if output.len() == self.output_length {
            output.extend_from_slice(accepted);
        }
        self.output_length += accepted.len();
        if accepted.len() < bytes.len() {
            return Err(io::Error::other(format!("the output has passed {} MiB", MAX_OUTPUT_BYTES >> 20)));
        }
        Ok(())
    }

    fn read_clock(&mut self) -> f64 {
        self.time
    }

    fn read_time(&mut self) -> f64 {
        self.time
    }

    fn arguments(&self) -> &[Vec<u8>] {
        &[]
    }

    fn read_file(&mut self, path: &str, _: usize) -> Result<String, Stop> {
        Err(Stop::Failed(format_read_error(path, NO_FILE_ACCESS)))
    }

    fn write_file(&mut self, path: &str, _: &str) -> Result<(), Stop> {
        Err(Stop::Failed(format_write_error(path, NO_FILE_ACCESS)))
    }
}
