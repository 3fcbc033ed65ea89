//! Standard output and standard input.

#![forbid(unsafe_code)]

use std::collections::VecDeque;
use std::io::{self, BufRead, IsTerminal, Write};

use brolga_abi::input::ByteSource;

use crate::c_stdout;
use crate::observe::{SharedObserver, Stream};
use crate::stack::is_interrupt_pending;
use crate::stdio;

/// The default capacity of a Linux pipe.
const BUFFER_SIZE: usize = 64 << 10;

/// As [`Write::write_all`], but stops if an [`interrupt`](crate::interrupt) arrives while a write is blocked.
/// Returns the number of bytes written.
pub fn write_until_interrupted(mut stream: impl Write, bytes: &[u8]) -> io::Result<usize> {
    let mut written = 0;
    while written < bytes.len() {
        match stream.write(&bytes[written..]) {
            Ok(0) => return Err(io::ErrorKind::WriteZero.into()),
            Ok(count) => written += count,
            Err(error) if error.kind() != io::ErrorKind::Interrupted => return Err(error),
            Err(_) if is_interrupt_pending() => break,
            Err(_) => {}
        }
    }
    Ok(written)
}

pub struct Output {
    pub pending: Vec<u8>,
    is_terminal: bool,
    uses_c_stdout: bool,
    /// The number of pending bytes that triggers a flush.
    capacity: usize,
    observer: Option<SharedObserver>,
}

impl Output {
    pub fn new() -> Output {
        Output {
            pending: Vec::new(),
            is_terminal: io::stdout().is_terminal(),
            uses_c_stdout: false,
            capacity: BUFFER_SIZE,
            observer: None,
        }
    }

    pub fn redirect_to_observer(&mut self, observer: SharedObserver, is_unbuffered: bool) {
        self.observer = Some(observer);
        self.capacity = if is_unbuffered { 1 } else { BUFFER_SIZE };
    }

    /// Sends all later output through C's `stdout` as soon as it is added.
    pub fn share_c_stdout(&mut self) {
        (self.uses_c_stdout, self.capacity) = (true, 1);
        // C's `stdout` discards its buffer on `EAGAIN`, so a write cannot be retried.
        stdio::clear_nonblocking(io::stdout());
    }

    /// Returns true if a flush is due. `start` is the offset of the bytes that were just appended.
    pub fn needs_flush(&self, start: usize) -> bool {
        self.pending.len() >= self.capacity || self.is_terminal && self.pending[start..].contains(&b'\n')
    }

    pub fn flush(&mut self) -> io::Result<()> {
        self.write_pending()?;
        if self.uses_c_stdout { c_stdout::flush() } else { Ok(()) }
    }

    /// As [`Output::flush`], but bytes may stay in C's buffer. Bytes that cannot be written are discarded, so that a
    /// failure is reported once.
    pub fn write_pending(&mut self) -> io::Result<()> {
        let result = match &self.observer {
            Some(observer) => observer.borrow_mut().write_output(Stream::Output, &self.pending),
            None if self.uses_c_stdout => c_stdout::write_all(&self.pending),
            None => write_until_interrupted(stdio::stdout(), &self.pending).map(drop),
        };
        self.pending.clear();
        self.pending.shrink_to(2 * BUFFER_SIZE);
        result
    }
}

/// Reads through the buffer of [`io::Stdin`], which a REPL shares.
#[derive(Default)]
pub struct Input {
    /// The number of bytes known to be in that buffer.
    buffered: usize,
    /// If set, it replaces standard input.
    observer: Option<SharedObserver>,
    /// A byte that was read from the observer, but not consumed.
    lookahead: Option<u8>,
    /// Whitespace that lookahead consumed, and that byte reads have yet to return.
    pub skipped_whitespace: VecDeque<u8>,
    /// Whether a byte read has reached end of input. On a terminal, another read would block.
    pub is_at_end: bool,
}

impl Input {
    pub fn new(observer: Option<SharedObserver>) -> Input {
        Input { observer, ..Input::default() }
    }

    pub fn may_block(&self) -> bool {
        match &self.observer {
            Some(observer) => observer.borrow().may_block(),
            None => self.buffered < char::MAX.len_utf8(),
        }
    }
}

impl ByteSource for Input {
    type Error = io::Error;

    #[inline]
    fn peek_byte(&mut self, should_consume: impl Fn(u8) -> bool) -> io::Result<Option<u8>> {
        if let Some(observer) = &self.observer {
            let next = if self.lookahead.is_some() {
                self.lookahead
            } else {
                observer.borrow_mut().read_input_byte()?
            };
            self.lookahead = next.filter(|&byte| !should_consume(byte));
            return Ok(next);
        }
        let mut stdin = stdio::stdin();
        let (next, buffer_length) = stdin.peek_buffer()?;
        let consumed_count = usize::from(next.is_some_and(should_consume));
        self.buffered = buffer_length - consumed_count;
        stdin.consume(consumed_count);
        Ok(next)
    }

    fn append_line_chunk(&mut self, line: &mut Vec<u8>) -> io::Result<bool> {
        let start = line.len();
        if self.observer.is_some() {
            line.extend(self.peek_byte(|_| true)?);
        } else {
            let mut stdin = stdio::stdin();
            let mut buffer = stdin.fill_buf()?;
            line.try_reserve(buffer.iter().position(|&byte| byte == b'\n').unwrap_or(buffer.len()) + 1)?;
            let consumed_count = buffer.read_until(b'\n', line)?;
            self.buffered = buffer.len();
            stdin.consume(consumed_count);
        }
        Ok(line.len() > start)
    }
}
