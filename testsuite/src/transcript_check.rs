//! Pipes a generated transcript into the REPL, and compares the results with the reference interpreter's.

use std::io::{self, Seek, Write};
use std::process::Command;

use crate::Language;
use crate::program_tree::ProgramTree;
use crate::reference::session::SessionResult;
use brolga_generator::generate::transcripts::OPTIMIZED_INPUT_PREFIX;

/// Returns the inputs of `transcript` that the reference completes, and their results. Returns `None` unless one of those
/// inputs is to be optimised.
pub fn run_reference<'a>(
    language: &Language,
    transcript: &'a ProgramTree,
) -> Option<(Vec<&'a str>, SessionResult)> {
    let mut inputs: Vec<&str> = transcript.nodes.iter().map(|node| &*node.sections[0].line).collect();
    let code: Vec<&str> =
        inputs.iter().map(|input| input.trim_start_matches(OPTIMIZED_INPUT_PREFIX)).collect();
    let expected = stacker::grow(brolga_generator::STACK_BYTES, || SessionResult::compute(language, &code));
    inputs.truncate(expected.input_count);
    inputs.iter().any(|input| input.starts_with(OPTIMIZED_INPUT_PREFIX)).then_some((inputs, expected))
}

/// Runs the inputs of `transcript` in the REPL that `brolga` starts. Returns a report of the first difference, whose
/// first line names its kind.
pub fn check_transcript(
    mut brolga: Command,
    language: &Language,
    transcript: &ProgramTree,
) -> io::Result<Option<String>> {
    let Some((inputs, expected)) = run_reference(language, transcript) else {
        return Ok(Some("  the reference stops before the first optimised input".to_owned()));
    };
    let mut file = tempfile::tempfile()?;
    file.write_all((inputs.join("\n") + "\n").as_bytes())?;
    file.rewind()?;
    let result = brolga.args(["repl", "--lang", language.name]).stdin(file).output()?;
    let [output, errors, expected_output] =
        [&result.stdout, &result.stderr, &expected.output].map(|bytes| String::from_utf8_lossy(bytes));
    if !result.status.success() {
        return Ok(Some(format!("  the REPL crashed\n  {}\n{errors}", result.status)));
    }
    let (timings, output): (Vec<&str>, Vec<&str>) =
        output.lines().partition(|line| line.starts_with("time: "));
    // The other lines are stack traces.
    let errors: Vec<&str> = errors.lines().filter(|line| !line.starts_with('[')).collect();
    let tiers: Vec<&str> = timings.iter().filter_map(|line| line.rsplit(", ").next()).collect();
    let comparisons = [
        ("output", output, expected_output.lines().collect()),
        ("errors", errors, expected.errors.iter().map(String::as_str).collect()),
        ("optimisation", tiers, vec!["optimised)"; timings.len()]),
    ];
    Ok(comparisons.into_iter().find_map(|(kind, actual, expected): (_, _, Vec<&str>)| {
        let index = (0..actual.len().max(expected.len())).find(|&it| actual.get(it) != expected.get(it))?;
        let [actual, expected] =
            [actual, expected].map(|lines| lines.get(index).copied().unwrap_or("nothing"));
        Some(format!("  wrong {kind}\n  line {}: expected {expected}, but got {actual}", index + 1))
    }))
}
