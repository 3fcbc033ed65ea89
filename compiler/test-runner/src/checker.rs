//! Runs one test on each engine that applies to it.

use std::time::Duration;

use brolga_driver::Recovery;

use crate::book_runner::normalize_ending;
use crate::comparison::describe_mismatch;
use crate::discovery::Test;
use crate::error::Error;
use crate::expectation::Expectation;
use crate::implementation::{Engine, Implementation};
use crate::process::{Ending, Launcher, Limits};
use crate::report::{Verdict, escape_line};

#[derive(Clone, Copy)]
pub struct Checker<'a> {
    pub implementation: &'a Implementation,
    pub launcher: &'a Launcher,
    pub timeout: Duration,
    pub max_memory_bytes: u64,
    /// The interpreter whose compile errors are expected. `None` accepts those of either.
    pub recovery: Option<Recovery>,
}

#[derive(Default)]
pub struct TestResults {
    pub verdicts: Vec<Verdict>,
    /// Why the test, or its tree, was not checked.
    pub omission_reason: Option<&'static str>,
}

impl Checker<'_> {
    pub fn check_test(&self, test: &Test) -> Result<TestResults, Error> {
        let mut results = TestResults::default();
        let expectation = match Expectation::load(test, self.recovery) {
            Ok(Some(expectation)) => expectation,
            Ok(None) => return Ok(results),
            Err(error) => {
                results.verdicts.push(Verdict {
                    path: test.path.clone(),
                    mode: "expectations".to_owned(),
                    duration: Duration::ZERO,
                    mismatch: Some(escape_line(&error) + "\n"),
                    is_killed: false,
                    has_expectations: true,
                });
                return Ok(results);
            }
        };
        let is_run = expectation.is_explicit || expectation.tree.is_none();
        for engine in self.implementation.list_engines(test).into_iter().filter(|_| is_run) {
            results.verdicts.push(self.check_engine(engine, test, &expectation)?);
        }
        match (expectation.tree, self.implementation.find_tree_engine(is_run)) {
            (Some(tree), Some(engine)) => {
                results.verdicts.push(self.check_engine(engine, test, &Expectation::from_output(tree))?);
            }
            (Some(_), None) => {
                results.omission_reason = Some("trees of programs that were run, which --parser checks")
            }
            (None, _) if test.is_transcript && results.verdicts.is_empty() => {
                results.omission_reason = Some("REPL transcripts, which apply only to Brolga");
            }
            (None, _) if results.verdicts.is_empty() => {
                results.omission_reason = Some("programs that have no tree")
            }
            (None, _) => {}
        }
        Ok(results)
    }

    fn check_engine(&self, engine: Engine, test: &Test, expectation: &Expectation) -> Result<Verdict, Error> {
        // A stream that is longer than this cannot match, even with CRLF line endings, unless the rest of it is ignored.
        let max_captured_bytes =
            2 * (expectation.output.len() + expectation.error_output.len()) as u64 + (4 << 20);
        let limits =
            Limits { timeout: self.timeout, max_memory_bytes: self.max_memory_bytes, max_captured_bytes };
        let mut result = (engine.run_test(test, &expectation.input, self.launcher, limits))
            .map_err(|error| Error::io(&format!("run {}", test.path.display()), &error))?;
        if expectation.has_book_format && matches!(engine, Engine::Command(_)) {
            normalize_ending(expectation, &mut result.ending);
        }
        Ok(Verdict {
            path: test.path.clone(),
            mode: escape_line(&engine.to_string()),
            duration: result.duration,
            mismatch: describe_mismatch(&test.path, expectation, &result.ending),
            is_killed: !matches!(result.ending, Ending::Finished { wait_status, .. } if libc::WIFEXITED(wait_status)),
            has_expectations: expectation.is_explicit,
        })
    }
}
