//! Compares a test's actual results with its expectation.

use std::collections::BTreeSet;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::ExitStatus;
use std::time::Duration;

use similar::TextDiff;

use super::expectation::{Expectation, ExpectedError};
use super::process::{Ending, MAX_OUTPUT_BYTES, MAX_PROCESS_COUNT};
use super::report::escape_line;

const MAX_DIFF_LINES: usize = 30;
const MAX_LINE_CHARACTERS: usize = 200;

/// Returns a newline-terminated description of every mismatch, or `None` if the test passed.
pub fn describe_mismatch(test_path: &Path, expected: &Expectation, ending: &Ending) -> Option<String> {
    let description = match ending {
        Ending::Finished { wait_status, output, errors } => {
            return compare_output(test_path, expected, ExitStatus::from_raw(*wait_status), output, errors);
        }
        Ending::TimedOut(limit) => format!("still running after {} s", limit.as_secs_f64()),
        Ending::OutputLimitExceeded => format!("wrote more than {} MiB", MAX_OUTPUT_BYTES >> 20),
        Ending::MemoryLimitExceeded(bytes) => format!("used more than {} MiB of memory", bytes >> 20),
        Ending::ProcessLimitExceeded => format!("had more than {MAX_PROCESS_COUNT} processes"),
        Ending::LeftProcesses => "exited, and left processes running".to_owned(),
        Ending::SupervisorKilled => "its supervisor process was killed".to_owned(),
    };
    Some(description + "\n")
}

fn compare_output(
    test_path: &Path,
    expected: &Expectation,
    status: ExitStatus,
    output: &str,
    errors: &str,
) -> Option<String> {
    let allows_suffix =
        expected.allows_more_errors || expected.error.is_some() && expected.error_output.is_empty();
    let compares_all_errors = !(allows_suffix && errors.starts_with(&expected.error_output));
    let mismatches = [
        compare_status(expected.status, status),
        diff_text("standard output", &expected.output, output),
        compares_all_errors.then(|| diff_text("standard error", &expected.error_output, errors)).flatten(),
        expected.error.as_ref().and_then(|error| compare_error(error, &remove_file_name(errors, test_path))),
    ];
    mismatches.into_iter().flatten().reduce(|all, one| all + &one)
}

/// In a program of several files, `[line N]` names its file. Expectations refer to the test's own lines without that.
fn remove_file_name(errors: &str, test_path: &Path) -> String {
    errors.replace(&format!(" of {}]", test_path.display()), "]")
}

fn compare_status(expected: i32, actual: ExitStatus) -> Option<String> {
    match actual.code() {
        Some(code) if code == expected => None,
        Some(code) => Some(format!("expected exit status {expected}, found {code}\n")),
        None => Some(format!("killed by {actual}\n")),
    }
}

fn compare_error(expected: &ExpectedError, errors: &str) -> Option<String> {
    let format_stderr = || format_excerpt(errors.lines());
    match expected {
        ExpectedError::Messages { clox, jlox } => {
            let actual: BTreeSet<String> = errors.lines().map(str::to_owned).collect();
            let text = |messages: &BTreeSet<String>| {
                messages.iter().flat_map(|line| [line, "\n"]).collect::<String>()
            };
            (actual != *jlox).then(|| diff_text("compile errors", &text(clox), &text(&actual))).flatten()
        }
        ExpectedError::Lines(lines) => {
            let (mut lines, mut actual) =
                (lines.clone(), Vec::from_iter(errors.lines().filter_map(parse_error_line)));
            lines.sort_unstable();
            actual.sort_unstable();
            (actual != lines).then(|| {
                format!("expected errors on lines {lines:?}, found {actual:?}:\n{}", format_stderr())
            })
        }
        ExpectedError::RunTime { message, line } => {
            let mut lines = errors.lines();
            let is_match = lines.next() == Some(message) && lines.find_map(parse_error_line) == Some(*line);
            (!is_match).then(|| {
                format!(
                    "expected `{}` on line {line}; standard error held:\n{}",
                    escape_line(message),
                    format_stderr()
                )
            })
        }
    }
}

/// Returns the N of `[line N]` or of `FILE:N:COLUMN: error`.
fn parse_error_line(text: &str) -> Option<usize> {
    let number = match text.trim_start().strip_prefix("[line ") {
        Some(rest) => rest.split_once(']')?.0,
        None => text.split_once(": error")?.0.rsplit(':').nth(1)?,
    };
    number.parse().ok()
}

/// Returns a unified diff, or `None` if the texts are equal. CRLF equals LF, because a checkout on Windows converts
/// line endings.
fn diff_text(title: &str, expected: &str, actual: &str) -> Option<String> {
    let [expected, actual] = [expected, actual].map(|text| text.replace("\r\n", "\n"));
    if expected == actual {
        return None;
    }
    // The diff would split lines at a carriage return.
    let [expected, actual] = [expected, actual].map(|text| text.replace('\r', "\\r"));
    let diff = TextDiff::configure().timeout(Duration::from_secs(1)).diff_lines(&expected, &actual);
    let hunks = diff.unified_diff().context_radius(2).to_string();
    let lines = format_excerpt(hunks.lines());
    Some(format!("{title} (- expected, + found):\n{lines}"))
}

/// Returns the first of `lines`, indented, truncated and escaped.
pub fn format_excerpt<'a>(mut lines: impl Iterator<Item = &'a str>) -> String {
    let truncate_line = |line: &str| match line.char_indices().nth(MAX_LINE_CHARACTERS) {
        Some((end, _)) => format!("  {}...\n", escape_line(&line[..end])),
        None => format!("  {}\n", escape_line(line)),
    };
    let excerpt: String = lines.by_ref().take(MAX_DIFF_LINES).map(truncate_line).collect();
    match lines.count() {
        0 if excerpt.is_empty() => "  (nothing)\n".to_owned(),
        0 => excerpt,
        omitted_count => format!("{excerpt}  ... and {omitted_count} more lines\n"),
    }
}
