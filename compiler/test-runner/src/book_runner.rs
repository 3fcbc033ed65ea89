//! The variations in an interpreter's output that the test runner of *Crafting Interpreters* accepts.

use crate::expectation::{Expectation, ExpectedError};
use crate::process::Ending;

/// Rewrites the output in `ending` without those variations.
pub fn normalize_ending(expected: &Expectation, ending: &mut Ending) {
    let Ending::Finished { output, errors, .. } = ending else { return };
    // The last line need not end, and an empty line may follow it.
    *output = output.lines().flat_map(|line| [line, "\n"]).collect();
    if output.strip_suffix('\n') == Some(&expected.output) {
        output.pop();
    }
    if !expected.error_output.is_empty() {
        return;
    }
    let is_run_time = matches!(expected.error, Some(ExpectedError::RunTime { .. }));
    let normalize_line = |(index, line): (usize, &str)| match split_at_line_number(line) {
        Some((prefix, number, _)) if is_run_time && index > 0 && prefix.ends_with('[') => {
            Some(format!("[line {number}]\n"))
        }
        Some((prefix, number, rest))
            if !is_run_time && prefix.contains('[') && rest.starts_with(" Error") =>
        {
            Some(format!("[line {number}]{rest}\n"))
        }
        _ => (is_run_time || !line.is_empty()).then(|| format!("{line}\n")),
    };
    *errors = errors.lines().enumerate().filter_map(normalize_line).collect();
}

/// Returns the text before the first `line N]`, the number, and the text after it.
fn split_at_line_number(text: &str) -> Option<(&str, usize, &str)> {
    text.match_indices("line ").find_map(|(start, word)| {
        let (number, rest) = text[start + word.len()..].split_once(']')?;
        Some((&text[..start], number.parse().ok()?, rest))
    })
}
