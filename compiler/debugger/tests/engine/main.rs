//! The engine, through its public interface.

mod collections;
mod generated;
mod inspection;
mod long_runs;
mod queries;

use brolga_debugger::{Session, SourceLine, Trigger};
use brolga_driver::{Compilation, Language, Libraries};

fn open_session_with(language: &str, source: &str, input: &str) -> Session {
    let language = Language::from_name(language).unwrap();
    let compilation = Compilation::new(language, "test", source.to_owned(), Libraries::default()).unwrap();
    Session::from_program(&compilation, input.into(), ".".as_ref()).unwrap()
}

fn open_session(language: &str, source: &str) -> Session {
    open_session_with(language, source, "")
}

/// Returns a session at the first step on the line that ends with `here`.
fn open_at_marker(language: &str, source: &str) -> Session {
    let mut session = open_session(language, source);
    let line = source.lines().position(|line| line.ends_with(" here")).unwrap() as u32 + 1;
    session.add_breakpoint(create_line_trigger(line), None).unwrap();
    session.run_to_breakpoint().unwrap();
    session.remove_breakpoints(|_| true);
    assert_eq!(session.position().line, line);
    session
}

/// Returns the value of `expression` as text, or the error message.
fn evaluate_to_text(session: &Session, expression: &str) -> String {
    session.evaluate(expression, 0).map_or_else(|error| error.to_string(), |value| value.to_string())
}

fn create_line_trigger(number: u32) -> Trigger {
    Trigger::Line(SourceLine { file: 0, number })
}
