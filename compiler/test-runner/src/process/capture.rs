//! Captures an output stream through a pipe. Reopening a file instead, as `>/dev/stdout` does, would truncate it.

use std::io::{self, PipeReader, PipeWriter, Read};

use rustix::io::ioctl_fionbio;

use super::protocol::MAX_OUTPUT_BYTES;

/// The most that one call reads, so that a flood does not delay the other limits.
const MAX_READ_BYTES: u64 = 4 << 20;

pub struct Capture {
    /// None once every writer has closed the pipe.
    pub reader: Option<PipeReader>,
    /// The start of the stream.
    bytes: Vec<u8>,
    max_captured_bytes: usize,
    total_bytes: u64,
}

impl Capture {
    pub fn open(max_captured_bytes: u64) -> io::Result<(Capture, PipeWriter)> {
        let (reader, writer) = io::pipe()?;
        ioctl_fionbio(&reader, true)?;
        let max_captured_bytes = max_captured_bytes as usize;
        Ok((Capture { reader: Some(reader), bytes: Vec::new(), max_captured_bytes, total_bytes: 0 }, writer))
    }

    /// Reads what the pipe holds, without blocking.
    pub fn read_available(&mut self) -> io::Result<()> {
        let Some(reader) = &self.reader else { return Ok(()) };
        let captured_length = self.bytes.len();
        let result = reader.take(MAX_READ_BYTES).read_to_end(&mut self.bytes);
        self.total_bytes += (self.bytes.len() - captured_length) as u64;
        self.bytes.truncate(self.max_captured_bytes);
        match result {
            Ok(0) => self.reader = None,
            Err(error) if error.kind() != io::ErrorKind::WouldBlock => return Err(error),
            _ => {}
        }
        Ok(())
    }

    pub fn is_over_limit(&self) -> bool {
        self.total_bytes >= MAX_OUTPUT_BYTES
    }

    pub fn to_text(&self) -> String {
        String::from_utf8_lossy(&self.bytes).into_owned()
    }
}
