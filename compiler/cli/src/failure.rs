//! Error reporting and exit statuses.

use std::io::{self, Write};

use anstream::{AutoStream, ColorChoice};
use brolga_driver::{Error, ErrorFormat, Language, select_report_style, stdio};
use brolga_syntax::{Diagnostic, Sources};

pub type ExitStatus = u8;

pub const SUCCESS: ExitStatus = 0;
pub const TESTS_FAILED: ExitStatus = 1;
const USAGE: ExitStatus = 64;
pub const COMPILE_ERROR: ExitStatus = 65;
const RUNTIME_ERROR: ExitStatus = 70;
const IO_ERROR: ExitStatus = 74;
/// A shell reports termination by a signal as this plus the signal's number.
const SIGNAL_STATUS_BASE: ExitStatus = 128;

/// The maximum number of diagnostics printed with source excerpts.
const MAX_HUMAN_DIAGNOSTICS: usize = 20;

/// An error that terminates a command.
pub enum Failure {
    /// Wrong usage, or a request for help or the version.
    Arguments(clap::Error),
    /// Standard output cannot be written.
    Output(io::Error),
    Message(ExitStatus, String),
}

impl Failure {
    pub fn usage(message: &str) -> Failure {
        Failure::Message(USAGE, format!("error: {message}\n"))
    }

    /// `action` is the operation that failed, such as "write a.o".
    pub fn io(action: &str, cause: &dyn std::error::Error) -> Failure {
        Failure::Message(IO_ERROR, format!("error: cannot {action}: {cause}\n"))
    }

    /// Prints the error and returns its exit status. A failure to write to standard error is ignored.
    pub fn report(self) -> ExitStatus {
        match self {
            Failure::Arguments(error) => {
                let render = |choice| match choice {
                    ColorChoice::Never => error.render().to_string(),
                    _ => error.render().ansi().to_string(),
                };
                if error.use_stderr() {
                    Failure::Message(USAGE, render(AutoStream::choice(&io::stderr()))).report()
                } else {
                    print_to_stdout(render(AutoStream::choice(&io::stdout()))).unwrap_or_else(Failure::report)
                }
            }
            Failure::Output(cause) => Failure::io("write the output", &cause).report(),
            Failure::Message(status, text) => {
                print_to_stderr(&text);
                status
            }
        }
    }
}

impl From<clap::Error> for Failure {
    fn from(error: clap::Error) -> Failure {
        Failure::Arguments(error)
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Failure {
        let status = match error {
            Error::Unsupported(_) | Error::OutputIsInput(_) | Error::OutputIsStandardStream(_) => USAGE,
            Error::InvalidMir(_) => RUNTIME_ERROR,
            Error::Unwritable { .. } => IO_ERROR,
            Error::Jit(ref cause) if cause.is_invalid_setting() => USAGE,
            Error::Rejected(_) | Error::Undecodable { .. } | Error::TooLarge(_) => COMPILE_ERROR,
            Error::Unreadable { .. }
            | Error::Library(_)
            | Error::InsufficientAddressSpace { .. }
            | Error::Profiler(_)
            | Error::Codegen(_)
            | Error::Jit(_)
            | Error::Object(_) => IO_ERROR,
        };
        Failure::Message(status, format!("error: {error}\n"))
    }
}

impl From<brolga_test_runner::Error> for Failure {
    fn from(error: brolga_test_runner::Error) -> Failure {
        use brolga_test_runner::Error::*;
        let status = match error {
            Usage(_) => USAGE,
            Io { .. } => IO_ERROR,
            Signal(number) => {
                return Failure::Message(SIGNAL_STATUS_BASE + number as ExitStatus, String::new());
            }
        };
        Failure::Message(status, format!("error: {error}\n"))
    }
}

impl From<brolga_explorer::Error> for Failure {
    fn from(error: brolga_explorer::Error) -> Failure {
        let status = if matches!(error, brolga_explorer::Error::TooLarge) { COMPILE_ERROR } else { IO_ERROR };
        Failure::Message(status, format!("error: {error}\n"))
    }
}

impl From<brolga_debugger::Error> for Failure {
    fn from(error: brolga_debugger::Error) -> Failure {
        use brolga_debugger::Error::*;
        let status = match error {
            Compile(error) => return error.into(),
            InvalidRequest(_) => USAGE,
            CorruptTrace(_) | NotATrace | UnsupportedVersion { .. } | UnknownLanguage(_) => COMPILE_ERROR,
            Diverged(_) => RUNTIME_ERROR,
            ProcessLost(_) | Io { .. } => IO_ERROR,
        };
        Failure::Message(status, format!("error: {error}\n"))
    }
}

/// Formats compile errors.
#[derive(Clone, Copy)]
pub struct ErrorReporter {
    pub format: Option<ErrorFormat>,
    /// The language whose traditional error format is the default when standard error is not a terminal.
    pub traditional_language: Option<&'static Language>,
}

impl ErrorReporter {
    pub fn format_error(self, error: Error, sources: &Sources) -> Failure {
        let Error::Rejected(diagnostics) = error else { return error.into() };
        Failure::Message(COMPILE_ERROR, self.format_diagnostics(&diagnostics, sources))
    }

    pub fn format_diagnostics(self, diagnostics: &[Diagnostic], sources: &Sources) -> String {
        let format_each = |line: &dyn Fn(&Diagnostic) -> String| {
            diagnostics.iter().map(|diagnostic| line(diagnostic) + "\n").collect()
        };
        let format_traditional = |diagnostic: &Diagnostic| {
            self.traditional_language?.frontend.format_traditional_error(diagnostic, sources)
        };
        let style = select_report_style(self.format);
        match style.format {
            Some(ErrorFormat::Human) => format_human_diagnostics(diagnostics, sources, style.use_color),
            Some(ErrorFormat::Short) => format_each(&|diagnostic| diagnostic.format_short(sources)),
            Some(ErrorFormat::Json) => format_each(&|diagnostic| diagnostic.format_json(sources)),
            None => format_each(&|diagnostic| {
                format_traditional(diagnostic).unwrap_or_else(|| diagnostic.format_short(sources))
            }),
        }
    }
}

fn format_human_diagnostics(diagnostics: &[Diagnostic], sources: &Sources, use_color: bool) -> String {
    let (shown, omitted) = diagnostics.split_at(diagnostics.len().min(MAX_HUMAN_DIAGNOSTICS));
    let mut paragraphs: Vec<String> =
        shown.iter().map(|shown| shown.format_human(sources, use_color)).collect();
    if !omitted.is_empty() {
        paragraphs.push(format!("... and {} more; `--error-format short` lists them all", omitted.len()));
    }
    paragraphs.join("\n\n") + "\n"
}

/// Writes `text` to standard output. `BrokenPipe` is not an error.
pub fn print_to_stdout(text: impl AsRef<[u8]>) -> Result<ExitStatus, Failure> {
    match stdio::stdout().write_all(text.as_ref()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(Failure::Output(error)),
        _ => Ok(SUCCESS),
    }
}

/// Writes to standard error. Unlike `eprint!`, it ignores a write error instead of panicking.
pub fn print_to_stderr(text: &str) {
    _ = stdio::stderr().write_all(text.as_bytes());
}
