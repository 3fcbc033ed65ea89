//! The input of `batch-check`.

use serde::{Deserialize, Serialize};

use crate::Language;
use crate::reference::Termination;
use crate::test_files::RUNTIME_ERROR_STATUS;

/// Source programs, each with its expected output.
#[derive(Serialize, Deserialize)]
pub struct Batch {
    pub language: String,
    pub input: String,
    pub programs: Vec<(String, ProcessOutput)>,
}

#[derive(PartialEq, Serialize, Deserialize)]
pub struct ProcessOutput {
    pub status: i32,
    pub output: Vec<u8>,
    pub errors: Vec<u8>,
}

impl ProcessOutput {
    /// Runs `source` in the reference interpreter.
    pub fn compute_expected(language: &Language, source: &str) -> ProcessOutput {
        let execution = language.interpret(source);
        let status = if execution.termination == Termination::Finished { 0 } else { RUNTIME_ERROR_STATUS };
        ProcessOutput { status, errors: execution.format_stderr().into(), output: execution.output }
    }
}

impl Batch {
    /// Computes the expected output of each of `sources` with the reference interpreter.
    pub fn new(language: &Language, sources: impl Iterator<Item = String>) -> Batch {
        let programs = sources.map(|source| {
            let expected = ProcessOutput::compute_expected(language, &source);
            (source, expected)
        });
        Batch {
            language: language.name.to_owned(),
            input: language.input.to_owned(),
            programs: programs.collect(),
        }
    }
}
