//! Output, input and the clock.

#![forbid(unsafe_code)]

use std::collections::VecDeque;
use std::io;

use brolga_abi::errors::{READ_INPUT, WRITE_OUTPUT};
use brolga_abi::formatting::CollectionFormatter;
use brolga_abi::input::{self, ByteSource, TokenSource};
use brolga_abi::number::format_fixed;

use crate::errors::{Fallible, Unwind};
use crate::objects::{Collection, StringObject};
use crate::observe::Stream;
use crate::state::RuntimeState;
use crate::stdio;
use crate::streams::{Input, Output, write_until_interrupted};
use crate::value::Value;

impl RuntimeState {
    pub fn write_value(&mut self, value: Value) -> Fallible<()> {
        // The printed form of a rope or a collection can be far larger than the heap, so it is written in chunks.
        if let Some(string) = StringObject::from_value(value) {
            return string.chunks().try_for_each(|chunk| self.write_bytes(chunk));
        }
        if Collection::from_value(value).is_some() {
            return self.write_collection(value);
        }
        let mut pending = std::mem::take(&mut self.output.pending);
        let start = pending.len();
        self.append_value(value, &mut pending);
        self.output.pending = pending;
        self.flush_if_needed(start)
    }

    fn write_collection(&mut self, collection: Value) -> Fallible<()> {
        let (mut formatter, mut chunk) = (CollectionFormatter::new(collection), Vec::new());
        while formatter.append_next_chunk(&self.as_reader(), &mut chunk) {
            self.write_bytes(&chunk)?;
            chunk.clear();
        }
        Ok(())
    }

    pub fn write_line(&mut self, value: Value) -> Fallible<()> {
        self.write_value(value)?;
        self.write_bytes(b"\n")
    }

    pub fn write_result(&mut self, value: Value) -> Fallible<()> {
        let Some(format_result) = self.result_formatter else { return self.write_line(value) };
        let program = self.as_paused();
        let text = format_result(program, program.wrap_value(value)) + "\n";
        self.write_bytes(text.as_bytes())
    }

    pub fn write_byte(&mut self, byte: i32) -> Fallible<()> {
        self.write_bytes(&[byte as u8])
    }

    pub fn write_int(&mut self, int: i32) -> Fallible<()> {
        self.write_value(Value::from_number(int.into()))
    }

    pub fn write_fixed(&mut self, number: f64, decimals: u32) -> Fallible<()> {
        self.write_bytes(format_fixed(number, decimals).as_bytes())
    }

    #[inline]
    fn write_bytes(&mut self, bytes: &[u8]) -> Fallible<()> {
        let start = self.output.pending.len();
        self.output.pending.extend_from_slice(bytes);
        self.flush_if_needed(start)
    }

    /// `start` is the offset of the bytes that were just appended to the output buffer.
    #[inline]
    fn flush_if_needed(&mut self, start: usize) -> Fallible<()> {
        if self.output.needs_flush(start) { self.write_output(Output::write_pending) } else { Ok(()) }
    }

    pub fn flush_output(&mut self) -> Fallible<()> {
        self.write_output(Output::flush)
    }

    fn write_output(&mut self, write: fn(&mut Output) -> io::Result<()>) -> Fallible<()> {
        write(&mut self.output).map_err(|error| self.report_io_error(WRITE_OUTPUT, &error))
    }

    pub fn write_error_line(&mut self, value: Value) -> Fallible<()> {
        let mut line = self.format_value(value);
        line.push(b'\n');
        self.write_error_bytes(&line)
    }

    pub fn write_error_bytes(&mut self, bytes: &[u8]) -> Fallible<()> {
        self.flush_output()?;
        let result = match &self.observer {
            Some(observer) => observer.borrow_mut().write_output(Stream::Error, bytes),
            None => write_until_interrupted(stdio::stderr(), bytes).map(drop),
        };
        result.map_err(|error| self.report_io_error("write to standard error", &error))
    }

    pub fn read_code_point(&mut self) -> Fallible<i32> {
        Ok(self.read_input(input::read_char)?.map_or(-1, |character| character as i32))
    }

    pub fn read_byte(&mut self) -> Fallible<i32> {
        Ok(input::read_byte(self)?.map_or(-1, i32::from))
    }

    pub fn read_integer(&mut self) -> Fallible<f64> {
        input::read_integer(self)
    }

    pub fn is_remaining_input_blank(&mut self) -> Fallible<bool> {
        input::is_remaining_input_blank(self)
    }

    /// Calls `read`, and retries after `EINTR` unless an interrupt is pending. Flushes the output first if the read
    /// may block, so that a prompt is visible.
    #[inline]
    fn read_input<T>(&mut self, mut read: impl FnMut(&mut Input) -> io::Result<T>) -> Fallible<T> {
        if self.input.may_block() {
            self.flush_output()?;
        }
        loop {
            match read(&mut self.input) {
                Ok(result) => return Ok(result),
                Err(_) if self.stack.is_interrupted() => return Err(self.raise_interrupt()),
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => match error.downcast() {
                    Ok(halt) => return Err(self.raise_halt(halt)),
                    Err(error) => return Err(self.report_io_error(READ_INPUT, &error)),
                },
            }
        }
    }

    pub fn read_clock(&mut self) -> Fallible<f64> {
        let elapsed = self.start_time.elapsed().as_secs_f64();
        let result =
            self.observer.as_ref().map_or(Ok(elapsed), |observer| observer.borrow_mut().read_clock(elapsed));
        result.map_err(|halt| self.raise_halt(halt))
    }
}

/// Standard input, with a sticky end of input.
impl ByteSource for RuntimeState {
    type Error = Unwind;

    fn peek_byte(&mut self, should_consume: impl Fn(u8) -> bool) -> Fallible<Option<u8>> {
        self.read_input(|input| {
            let next = if input.is_at_end { None } else { input.peek_byte(&should_consume)? };
            input.is_at_end = next.is_none();
            Ok(next)
        })
    }

    fn append_line_chunk(&mut self, line: &mut Vec<u8>) -> Fallible<bool> {
        self.read_input(|input| {
            input.is_at_end = input.is_at_end || !input.append_line_chunk(line)?;
            Ok(!input.is_at_end)
        })
    }
}

impl TokenSource for RuntimeState {
    fn skipped_whitespace(&mut self) -> &mut VecDeque<u8> {
        &mut self.input.skipped_whitespace
    }
}
