//! How a run ended, or why it was cut.

use std::time::Duration;

use brolga_abi::report::{ErrorFormat, ReportStyle};
use brolga_interpreter::{Interpreter, Stop};
use brolga_syntax::{Sources, Span};
use serde::Serialize;

use crate::limits::RUN_TIMEOUT;

#[derive(Clone, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Termination {
    /// For a run-time error, the report that a terminal shows: its line and its stack trace.
    text: String,
    is_failure: bool,
    /// The source of a run-time error.
    pub span: Option<Span>,
}

/// An error is the reason that the run was cut before the program's end.
pub type Outcome = Result<Termination, String>;

pub fn describe_stop(stop: Stop, interpreter: &Interpreter, sources: &Sources) -> Outcome {
    let (text, is_failure, span) = match stop {
        Stop::Finished => ("The program has finished.".to_owned(), false, None),
        Stop::Exited(status) => (format!("The program exits with status {status}."), status != 0, None),
        Stop::Failed(message) => {
            let style = ReportStyle { format: Some(ErrorFormat::Human), use_color: false };
            let functions = &interpreter.program().functions;
            let innermost =
                interpreter.list_frames().find(|&(function, _)| functions[function].trace_name.is_some());
            let report = interpreter.format_error(&message, sources, style);
            (report.trim_end().to_owned(), true, innermost.map(|(_, location)| location.span))
        }
        Stop::InvalidMir(message) => return Err(format!("internal error: invalid MIR: {message}")),
        Stop::Io(cause) => return Err(cause.to_string()),
    };
    Ok(Termination { text, is_failure, span })
}

/// Returns the time since an arbitrary start. The standard library has no clock in WebAssembly.
pub type Clock = fn() -> Duration;

pub struct Deadline {
    clock: Clock,
    start_time: Duration,
}

impl Deadline {
    /// The instructions between two checks. Most take nanoseconds, but one may copy a whole list.
    pub const CHECK_INTERVAL: u64 = 1024;

    pub fn start(clock: Clock) -> Deadline {
        Deadline { clock, start_time: clock() }
    }

    /// Returns the elapsed time, or after [`RUN_TIMEOUT`] the reason to cut the run.
    pub fn check_elapsed(&self) -> Result<Duration, String> {
        let elapsed = (self.clock)().saturating_sub(self.start_time);
        if elapsed < RUN_TIMEOUT {
            Ok(elapsed)
        } else {
            Err(format!("the program was still running after {} seconds", RUN_TIMEOUT.as_secs()))
        }
    }
}
