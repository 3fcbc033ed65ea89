//! The interface through which a recorder or debugger intercepts a program's I/O and probes. Ordinary runs have no
//! observer.

#![forbid(unsafe_code)]

use std::cell::RefCell;
use std::error::Error;
use std::rc::Rc;
use std::{fmt, io};

use brolga_abi::image::StringIndex;

pub use crate::inspect::{PausedProgram, StackFrame, ValueRef};

pub type SharedObserver = Rc<RefCell<dyn Observer>>;

/// Formats a result in the REPL.
pub type ResultFormatter = for<'a> fn(PausedProgram<'a>, ValueRef<'a>) -> String;

pub trait Observer {
    /// Called for each [`Probe`](brolga_abi::runtime_function::RuntimeFunction::Probe).
    fn on_probe<'a>(
        &mut self,
        program: PausedProgram<'a>,
        site: u32,
        values: [ValueRef<'a>; 3],
    ) -> Result<(), Halt>;

    /// Called before an error, interrupt or exit unwinds the stack.
    fn on_early_exit(&mut self, program: PausedProgram, exit: EarlyExit);

    /// Replaces a write to `stream`.
    fn write_output(&mut self, stream: Stream, bytes: &[u8]) -> io::Result<()>;

    /// Replaces a read of one byte from standard input. An error may wrap a [`Halt`].
    fn read_input_byte(&mut self) -> io::Result<Option<u8>>;

    /// Returns true if [`Observer::read_input_byte`] could block, so that the output must be flushed first.
    fn may_block(&self) -> bool {
        false
    }

    /// Replaces the clock, whose real reading is `elapsed` seconds.
    fn read_clock(&mut self, elapsed: f64) -> Result<f64, Halt>;

    /// Replaces the time of day, which is really `now` seconds since the Unix epoch.
    fn read_time(&mut self, now: f64) -> Result<f64, Halt>;

    /// Replaces [`read_file`](crate::files::read_file).
    fn read_file(&mut self, path: &str, max_length: usize) -> Result<String, Halt>;

    /// Replaces [`write_file`](crate::files::write_file).
    fn write_file(&mut self, path: &str, text: &str) -> Result<(), Halt>;

    /// Returns the name of a field and the number to store in it, for an instance that the runtime has just allocated.
    fn next_instance_tag(&mut self) -> Option<(StringIndex, f64)> {
        None
    }
}

/// The settings of an observed run.
#[derive(Clone, Copy, Debug, Default)]
pub struct ObserverOptions {
    /// Every write is passed to the observer immediately.
    pub is_unbuffered: bool,
    /// The stack may use its entire reservation, because the observer determines when it overflows.
    pub has_deep_stack: bool,
    /// The limit on the nursery's growth, except for growth that is due to a deep stack.
    pub max_nursery_size: Option<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stream {
    Output,
    Error,
}

#[derive(Clone, Copy, Debug)]
pub enum EarlyExit<'a> {
    Failure(&'a str),
    Interrupt,
    Exit(i32),
}

/// An observer's request to terminate the run.
#[derive(Clone, Debug)]
pub enum Halt {
    /// Raises a run-time error with this message.
    Fail(String),
    Interrupt,
}

impl fmt::Display for Halt {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(if let Halt::Fail(message) = self { message } else { "interrupted" })
    }
}

impl Error for Halt {}
