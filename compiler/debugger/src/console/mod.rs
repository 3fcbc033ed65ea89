//! The gdb-style command interpreter, shared by the TUI, piped input and the DAP debug console.

mod commands;
mod piped;
mod report;

use std::collections::BTreeMap;
use std::time::Duration;

use commands::COMMANDS;
pub use piped::run_piped;
pub use report::{describe_stop, format_step_counter};

use crate::error::reject_request;
use crate::{Direction, Ending, Result, ResumeMode, Session, Stop};

/// The timeout for finding the last step of an unrecorded program, which may not terminate.
const END_SEARCH_TIMEOUT: Duration = Duration::from_secs(4);

pub struct Console {
    pub session: Session,
    /// The frame that expressions are evaluated in, counting from the innermost.
    pub frame: usize,
    pub bookmarks: BTreeMap<String, u64>,
    pub has_quit: bool,
    /// True if a stop reports its step and source line. The TUI displays those itself.
    is_verbose: bool,
}

/// The output lines of a command.
pub type Reply = Result<Vec<String>>;

impl Console {
    pub fn new(session: Session, is_verbose: bool) -> Console {
        Console { session, frame: 0, bookmarks: BTreeMap::new(), has_quit: false, is_verbose }
    }

    /// Runs ahead to the end of the run. Moves to the last step if the run fails, and to the first otherwise.
    pub fn go_to_initial_step(&mut self) -> Reply {
        self.session.run_ahead(
            u64::MAX,
            if self.session.is_recorded() { Duration::MAX } else { END_SEARCH_TIMEOUT },
        )?;
        let has_failed = self.session.furthest().ending().is_some_and(Ending::is_failure);
        self.go_to(if has_failed { u64::MAX } else { 1 })
    }

    pub fn execute_command(&mut self, line: &str) -> Reply {
        let line = line.trim();
        if line.is_empty() || line.starts_with('#') {
            return Ok(Vec::new());
        }
        let (word, rest) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
        match COMMANDS.iter().find(|command| command.names.contains(&word)) {
            Some(command) if command.arguments.is_empty() && !rest.is_empty() => {
                reject_request(format!("'{word}' takes no argument"))
            }
            Some(command) if rest.is_empty() && command.arguments.starts_with(char::is_alphabetic) => {
                reject_request(format!("usage: {word} {}", command.arguments))
            }
            Some(command) => (command.run)(self, rest.trim()),
            None => reject_request(format!("there is no command '{word}'; 'help' lists them")),
        }
    }

    pub fn go_to(&mut self, step: u64) -> Reply {
        let has_arrived = self.session.go_to(step)?;
        self.report_stop(&if has_arrived { Stop::Arrived } else { Stop::Interrupted })
    }

    /// Resumes `count` times, or until a stop other than [`Stop::Arrived`].
    pub fn resume(&mut self, mode: ResumeMode, direction: Direction, count: u64) -> Reply {
        if mode == ResumeMode::Step && count > 1 {
            let current_step = self.session.position().step;
            return self.go_to(if direction == Direction::Forward {
                current_step.saturating_add(count)
            } else {
                current_step.saturating_sub(count)
            });
        }
        let mut stop = Stop::Arrived;
        for _ in 0..count {
            stop = if self.session.is_interrupted() {
                Stop::Interrupted
            } else {
                self.session.resume(mode, direction)?
            };
            if stop != Stop::Arrived {
                break;
            }
        }
        self.report_stop(&stop)
    }

    fn report_stop(&mut self, stop: &Stop) -> Reply {
        self.frame = 0;
        let mut lines: Vec<String> = describe_stop(&self.session, stop).into_iter().collect();
        if self.is_verbose {
            lines.extend(self.describe_position()?);
        }
        Ok(lines)
    }
}

/// Parses an unsigned integer. Accepts digit separators, as in `1,000` or `1_000`.
fn parse_number(text: &str) -> Result<u64> {
    text.replace([',', '_'], "")
        .parse()
        .or_else(|_| reject_request(format!("'{text}' is not a whole number")))
}
