//! Parses a test's expected results from its comments and sibling files.

use std::collections::BTreeSet;
use std::path::Path;
use std::{fs, io};

use brolga_driver::Recovery;

use super::discovery::Test;

const COMPILE_ERROR_STATUS: i32 = 65;
const RUNTIME_ERROR_STATUS: i32 = 70;

#[derive(Default)]
pub struct Expectation {
    pub input: Vec<u8>,
    pub output: String,
    pub status: i32,
    /// The expected standard error. It is not compared if it is empty and `error` is set.
    pub error_output: String,
    /// True if `error_output` only has to be a prefix of standard error.
    pub allows_more_errors: bool,
    pub error: Option<ExpectedError>,
    pub tree: Option<String>,
    /// True if a comment or a file states a result of running the program.
    pub is_explicit: bool,
    /// True if the test is Lox with all its expectations in comments, as the book's tests are.
    pub has_book_format: bool,
}

pub enum ExpectedError {
    /// Lox's compile errors. clox and jlox differ in error recovery, and either set is accepted.
    Messages {
        clox: BTreeSet<String>,
        jlox: BTreeSet<String>,
    },
    /// Compile errors on these lines, in any wording.
    Lines(Vec<usize>),
    RunTime {
        message: String,
        line: usize,
    },
}

impl Expectation {
    pub fn from_output(output: String) -> Expectation {
        Expectation { output, is_explicit: true, ..Expectation::default() }
    }

    /// Returns `None` for a file that is marked `nontest`, or that needs expectations and has none. `recovery` selects
    /// the compile errors of one of the book's interpreters.
    pub fn load(test: &Test, recovery: Option<Recovery>) -> Result<Option<Expectation>, String> {
        let source = read_optional_text(&test.path)?.unwrap_or_default();
        if test.is_transcript {
            return Ok(Some(Expectation::from_transcript(&source)));
        }
        let marker = if test.language.name == "lox" { "// " } else { "# " };
        let Some(mut expectation) = Expectation::from_comments(&source, marker, recovery)? else {
            return Ok(None);
        };

        let sibling_path = |extension| test.path.with_extension(extension);
        expectation.input = read_optional_file(&sibling_path("in"))?.unwrap_or_default();
        expectation.tree = read_optional_text(&sibling_path("tree"))?;
        let (output, errors) =
            (read_optional_text(&sibling_path("out"))?, read_optional_text(&sibling_path("err"))?);
        let has_files = output.is_some() || errors.is_some();
        expectation.is_explicit |= has_files;
        expectation.has_book_format = test.is_lox_program() && !has_files;
        expectation.output = output.unwrap_or(expectation.output);
        if let Some(errors) = errors {
            expectation.error = Some(ExpectedError::Lines(parse_error_lines(&errors)?));
            expectation.status = COMPILE_ERROR_STATUS;
        }
        let is_test = !test.needs_expectations || expectation.is_explicit || expectation.tree.is_some();
        Ok(is_test.then_some(expectation))
    }

    fn from_transcript(transcript: &str) -> Expectation {
        let mut expectation = Expectation::from_output(String::new());
        for line in transcript.lines() {
            let (prefix, rest) = line.split_once(' ').unwrap_or((line, ""));
            match prefix {
                ">" | "." => expectation.input.extend(rest.bytes().chain(*b"\n")),
                "!" if rest == "..." => expectation.allows_more_errors = true,
                "!" => expectation.error_output.extend([rest, "\n"]),
                "<" => expectation.output.extend([rest, "\n"]),
                _ => expectation.output.extend([line, "\n"]),
            }
        }
        expectation
    }

    fn from_comments(
        source: &str,
        marker: &str,
        recovery: Option<Recovery>,
    ) -> Result<Option<Expectation>, String> {
        let mut expectation = Expectation::default();
        let (mut status, mut runtime_error) = (None, None);
        for (line, text) in (1..).zip(source.lines()) {
            // The marker may also occur earlier on the line, in a string or in commented-out code.
            for (start, _) in text.match_indices(marker) {
                let comment = &text[start + marker.len()..];
                let strip_label =
                    |label| comment.strip_prefix(label).map(|rest| rest.strip_prefix(' ').unwrap_or(rest));
                if comment.split(|next: char| !next.is_alphanumeric()).next() == Some("nontest") {
                    return Ok(None);
                } else if let Some(text) = strip_label("expect:") {
                    expectation.output.extend([text, "\n"]);
                } else if let Some(text) = strip_label("expect stderr:") {
                    expectation.error_output.extend([text, "\n"]);
                } else if let Some(message) = strip_label("expect runtime error:") {
                    runtime_error = Some(ExpectedError::RunTime { message: message.to_owned(), line });
                } else if let Some(number) = strip_label("expect status:") {
                    let to_error = |_| format!("line {line}: `{number}` is not an exit status");
                    status = Some(number.trim().parse().map_err(to_error)?);
                } else if marker != "// " || expectation.add_compile_error(comment, line, recovery).is_none()
                {
                    continue;
                }
                expectation.is_explicit = true;
                break;
            }
        }
        if let Some(error) = runtime_error {
            if expectation.error.replace(error).is_some() {
                return Err("a test cannot expect both a compile error and a run-time error".to_owned());
            }
            expectation.status = RUNTIME_ERROR_STATUS;
        }
        expectation.status = status.unwrap_or(expectation.status);
        Ok(Some(expectation))
    }

    /// Parses `Error...` with an optional prefix of `[line N]`, `[c line N]` or `[java line N]`. Returns `None` if
    /// `comment` does not match, or is for the interpreter that `recovery` does not select.
    fn add_compile_error(
        &mut self,
        comment: &str,
        mut line: usize,
        recovery: Option<Recovery>,
    ) -> Option<()> {
        let (mut only_interpreter, mut message) = ("", comment);
        if let Some((location, rest)) = comment.strip_prefix('[').and_then(|rest| rest.split_once("] ")) {
            let (interpreter, number) = location.split_once("line ")?;
            (only_interpreter, line, message) = (interpreter.trim_end(), number.parse().ok()?, rest);
        }
        let only_recovery = match only_interpreter {
            "" => None,
            "c" => Some(Recovery::Clox),
            "java" => Some(Recovery::Jlox),
            _ => return None,
        };
        let applies_to = |candidate| only_recovery.is_none_or(|only| only == recovery.unwrap_or(candidate));
        // In a chapter, the book's rule applies. Elsewhere, a comment such as `Error handling` is not an expectation.
        let prefixes: &[&str] = if recovery.is_some() { &["Error"] } else { &["Error at ", "Error:"] };
        if !prefixes.iter().any(|prefix| message.starts_with(prefix))
            || !Recovery::ALL.into_iter().any(applies_to)
        {
            return None;
        }
        self.status = COMPILE_ERROR_STATUS;
        let empty_messages = ExpectedError::Messages { clox: BTreeSet::new(), jlox: BTreeSet::new() };
        let ExpectedError::Messages { clox, jlox } = self.error.get_or_insert(empty_messages) else {
            return None;
        };
        for (candidate, messages) in [(Recovery::Clox, clox), (Recovery::Jlox, jlox)] {
            if applies_to(candidate) {
                messages.insert(format!("[line {line}] {message}"));
            }
        }
        Some(())
    }
}

fn parse_error_lines(errors: &str) -> Result<Vec<usize>, String> {
    let number = |entry: &str| {
        let number = entry.split_once(':').and_then(|(number, _)| number.trim().parse().ok());
        number.ok_or_else(|| format!("`{entry}` in the .err file does not start with `LINE:`"))
    };
    errors.lines().filter(|entry| !entry.trim().is_empty()).map(number).collect()
}

fn read_optional_file(path: &Path) -> Result<Option<Vec<u8>>, String> {
    match fs::read(path) {
        Ok(bytes) => Ok(Some(bytes)),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        Err(error) => Err(format!("cannot read {}: {error}", path.display())),
    }
}

fn read_optional_text(path: &Path) -> Result<Option<String>, String> {
    Ok(read_optional_file(path)?.map(|bytes| encoding_rs::UTF_8.decode(&bytes).0.into_owned()))
}
