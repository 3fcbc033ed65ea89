//! Run-time errors, interrupts and exits.
//!
//! An error is reported where it is raised, while the frames for its stack trace exist. [`Unwind`] then propagates
//! by ordinary returns to the runtime function's entry point, which has no pending destructor and so can jump over
//! the compiled frames to the entry stub.

#![forbid(unsafe_code)]

use std::ffi::CString;
use std::io::{self, Write};

use brolga_abi::errors::{
    EXIT_IO_ERROR, INTERRUPTED_MESSAGE, OUT_OF_MEMORY_MESSAGE, Outcome, STACK_OVERFLOW_MESSAGE,
    format_stream_error,
};
use brolga_abi::message::Explanation;

use crate::error_hook::brolga_runtime_error;
use crate::observe::{EarlyExit, Halt};
use crate::settings::is_core_dump_requested;
use crate::state::RuntimeState;
use crate::stdio;

/// A token that shows that the run's outcome is set and reported, so that only unwinding remains.
#[must_use]
#[derive(Debug)]
pub struct Unwind(());

pub type Fallible<T> = Result<T, Unwind>;

impl RuntimeState {
    /// Fails if compiled code returned to its entry stub by unwinding.
    pub fn check_running(&self) -> Fallible<()> {
        if self.outcome == Outcome::Finished { Ok(()) } else { Err(Unwind(())) }
    }

    /// Handles a failed stack check: raises a pending interrupt, grows the stack, or raises a stack overflow.
    pub fn grow_stack(&mut self) -> Fallible<()> {
        if self.stack.is_interrupted() {
            return Err(self.raise_interrupt());
        }
        if self.stack.try_grow(&self.code) { Ok(()) } else { Err(self.raise_error(STACK_OVERFLOW_MESSAGE)) }
    }

    pub fn exit_program(&mut self, status: i32) -> Fallible<()> {
        self.notify_early_exit(EarlyExit::Exit(status));
        Err(self.begin_unwind(Outcome::Exited(status)))
    }

    #[cold]
    pub fn raise_error(&mut self, message: &str) -> Unwind {
        self.raise_explained_error(message, &Explanation::default())
    }

    #[cold]
    pub fn raise_explained_error(&mut self, message: &str, explanation: &Explanation) -> Unwind {
        if self.debugger.is_serving {
            self.debugger.buffer = message.into();
            return self.begin_unwind(Outcome::Failed);
        }
        self.notify_early_exit(EarlyExit::Failure(message));
        self.print_error(message, explanation);
        let should_dump_core = is_core_dump_requested() && self.observer.is_none();
        if should_dump_core {
            self.stack.exclude_unused_from_core_dump();
        }
        brolga_runtime_error(CString::new(message).unwrap_or_default().as_ptr(), should_dump_core);
        self.begin_unwind(Outcome::Failed)
    }

    #[cold]
    pub fn raise_out_of_memory(&mut self) -> Unwind {
        self.raise_error(OUT_OF_MEMORY_MESSAGE)
    }

    #[cold]
    pub fn raise_interrupt(&mut self) -> Unwind {
        self.notify_early_exit(EarlyExit::Interrupt);
        self.print_error(INTERRUPTED_MESSAGE, &Explanation::default());
        self.begin_unwind(Outcome::Interrupted)
    }

    pub fn raise_halt(&mut self, halt: Halt) -> Unwind {
        match halt {
            Halt::Fail(message) => self.raise_error(&message),
            Halt::Interrupt => self.raise_interrupt(),
        }
    }

    /// Exits with `EXIT_IO_ERROR`. Prints `error` to standard error unless its kind is `BrokenPipe`.
    #[cold]
    pub fn report_io_error(&mut self, action: &str, error: &io::Error) -> Unwind {
        if let Some(line) = format_stream_error(action, error) {
            _ = stdio::stderr().write_all(line.as_bytes());
        }
        self.begin_unwind(Outcome::Exited(EXIT_IO_ERROR))
    }

    fn begin_unwind(&mut self, outcome: Outcome) -> Unwind {
        self.outcome = outcome;
        Unwind(())
    }

    fn notify_early_exit(&self, exit: EarlyExit) {
        if let Some(observer) = &self.observer {
            observer.borrow_mut().on_early_exit(self.as_paused(), exit);
        }
    }
}
