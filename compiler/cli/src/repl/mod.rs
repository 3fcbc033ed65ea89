//! The REPL: joins lines into inputs, and evaluates each as code or as a command.

mod commands;
mod completion;
mod editor_helper;
mod highlighting;
mod history;
mod lines;
mod measurement;

use std::io::{self, IsTerminal};
use std::ops::ControlFlow::{self, Break, Continue};
use std::path::Path;
use std::rc::Rc;
use std::time::Instant;

use brolga_driver::{Language, Libraries, Outcome, Session, with_deep_stack};
use lines::{Line, LineReader};

use crate::failure::{ErrorReporter, ExitStatus, Failure, SUCCESS, print_to_stdout};
use crate::{arguments, interrupts};

/// `Continue` to read the next input, or `Break` with the exit status.
type Flow = ControlFlow<ExitStatus>;

pub fn run_repl(arguments: &arguments::Repl) -> Result<ExitStatus, Failure> {
    with_deep_stack(|| create_repl(arguments)?.run_loop())
}

fn create_repl(arguments::Repl { debug_info, common: arguments }: &arguments::Repl) -> Result<Repl, Failure> {
    let language =
        arguments.language.unwrap_or(Language::default_language()).with_standard(arguments.std.standard);
    let mut session = Session::new(language, Libraries::load(&arguments.libraries)?, *debug_info)?;
    session.set_error_format(arguments.error_format);
    let lines = LineReader::open(language)?;
    if lines.is_terminal() {
        let (version, title) = (env!("CARGO_PKG_VERSION"), language.title);
        print_to_stdout(format!("Brolga {version}, {title}. Type :help for commands, Ctrl-D to leave.\n"))?;
        if io::stdout().is_terminal() {
            session.enable_result_inspection();
        }
    }
    let reporter = ErrorReporter { format: arguments.error_format, traditional_language: None };
    Ok(Repl { session: Rc::new(session), lines, reporter, input_count: 0, is_timing: false })
}

struct Repl {
    /// The line editor shares it while a line is edited.
    session: Rc<Session>,
    lines: LineReader,
    reporter: ErrorReporter,
    input_count: usize,
    is_timing: bool,
}

impl Repl {
    fn session_mut(&mut self) -> &mut Session {
        Rc::get_mut(&mut self.session).expect("no line is being edited")
    }

    fn run_loop(&mut self) -> Result<ExitStatus, Failure> {
        while let Some(input) = self.read_input()? {
            self.lines.add_to_history(&input);
            let flow = match commands::split_command(&input) {
                Some((command, argument)) => self.run_command(command, argument),
                None => Ok(self.evaluate_input(input)),
            };
            match flow {
                Ok(Break(status)) => return Ok(status),
                Ok(Continue(())) => {}
                Err(failure @ Failure::Output(_)) => return Err(failure),
                Err(failure) => _ = failure.report(),
            }
        }
        Ok(SUCCESS)
    }

    /// Reads lines until the input is complete. At end of file, returns an incomplete input so that its syntax error is
    /// reported.
    fn read_input(&mut self) -> Result<Option<String>, Failure> {
        let mut input = String::new();
        loop {
            match self.lines.read_line(&input, &self.session)? {
                Line::Text(line) if input.is_empty() && line.trim().is_empty() => {}
                Line::Text(line) => {
                    input.extend([&line, "\n"]);
                    if commands::extract_code(&input).is_none_or(|code| self.session.is_complete(code)) {
                        break;
                    }
                }
                Line::Cancelled => input.clear(),
                Line::End => break,
            }
        }
        Ok(input.pop().map(|_line_feed| input))
    }

    fn evaluate_input(&mut self, code: String) -> Flow {
        self.input_count += 1;
        self.submit_input(&format!("<input {}>", self.input_count), None, code)
    }

    fn submit_input(&mut self, name: &str, path: Option<&Path>, code: String) -> Flow {
        let (reporter, start) = (self.reporter, Instant::now());
        let outcome = interrupts::with_interrupt_handler(|| {
            self.session_mut().submit(name, path, code, &mut |error, sources| {
                _ = reporter.format_error(error, sources).report()
            })
        });
        if self.is_timing
            && let Err(failure) =
                print_to_stdout(measurement::format_times(start.elapsed(), self.session.latest_report()))
        {
            return Break(failure.report());
        }
        if let Outcome::Exited(status) = outcome { Break(status as ExitStatus) } else { Continue(()) }
    }
}
