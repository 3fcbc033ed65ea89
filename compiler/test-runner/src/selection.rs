//! Decides which of the discovered tests apply.

use std::path::Path;

use crate::arguments::Arguments;
use crate::book_suite::{SuiteFinder, SuitePath};
use crate::discovery::Test;
use crate::report::{Report, Verdict};

const BENCHMARKS: &str = "benchmarks, which have no expected output";
const EARLY_CHAPTERS: &str = "tests of the early chapters, which --chapter 4, 6 and 7 select";
const LIMITS: &str = "tests of clox's limits, which this interpreter does not have";

/// A test, with its path in the book's suite if the rules of that suite apply to it.
pub type SelectedTest = (Test, Option<SuitePath>);

/// Returns the tests to run. Adds the others to `report`, except those that `--filter` and `--skip` drop.
pub fn select_tests(tests: Vec<Test>, arguments: &Arguments, report: &mut Report) -> Vec<SelectedTest> {
    let (mut finder, mut selected) = (SuiteFinder::default(), Vec::new());
    for test in tests.into_iter().filter(|test| matches_filters(test, arguments)) {
        let found = test.is_lox_program().then(|| finder.find_relative_path(&test.path)).flatten();
        let suite_path = match arguments.chapter {
            Some(_) => test.is_lox_program().then(|| found.unwrap_or_else(|| test.relative_path.clone())),
            // A part of the suite that is named explicitly runs whole.
            None => found.filter(|path| test.relative_path.ends_with(path)),
        };
        let suite_path = suite_path.as_deref().map(SuitePath::new);
        match find_omission_reason(suite_path.as_ref(), arguments) {
            Some(reason) => report.add_omission(&reason, &test.path),
            None => selected.push((test, suite_path)),
        }
    }
    selected
}

fn matches_filters(test: &Test, arguments: &Arguments) -> bool {
    // With the leading slash, `/name/` matches a directory at any depth.
    let path = Path::new("/").join(&test.relative_path);
    let contains_any = |texts: &[String]| texts.iter().any(|text| path.to_string_lossy().contains(text));
    (arguments.filter.is_empty() || contains_any(&arguments.filter)) && !contains_any(&arguments.skip)
}

fn find_omission_reason(path: Option<&SuitePath>, arguments: &Arguments) -> Option<String> {
    match (path, arguments.chapter) {
        (Some(path), _) if path.is_benchmark() => Some(BENCHMARKS.to_owned()),
        (_, Some(chapter)) if path.is_none_or(|path| !path.applies_to(chapter)) => {
            Some(format!("tests that do not apply after chapter {}", chapter.number))
        }
        (Some(path), None) if path.is_for_early_chapter() => Some(EARLY_CHAPTERS.to_owned()),
        (Some(path), _) if path.is_bytecode_limit_test() && arguments.tests_brolga() => {
            Some(LIMITS.to_owned())
        }
        _ => None,
    }
}

/// Without a chapter, an interpreter has clox's limits only if it passes a test of one. Otherwise its failures among the
/// limit tests become omissions, unless it crashed or hung.
pub fn omit_absent_limits(tests: &[SelectedTest], report: &mut Report) {
    let is_test_of = |verdict: &Verdict, is_in_group: fn(&SuitePath) -> bool| {
        tests.iter().any(|(test, path)| path.as_ref().is_some_and(is_in_group) && test.path == verdict.path)
    };
    let shows_limit =
        |verdict: &Verdict| verdict.is_passed() && is_test_of(verdict, SuitePath::is_bytecode_limit_test);
    if !report.verdicts.iter().any(shows_limit) {
        let is_absent = |verdict: &mut Verdict| {
            !verdict.is_passed() && !verdict.is_killed && is_test_of(verdict, SuitePath::is_limit_test)
        };
        for verdict in Vec::from_iter(report.verdicts.extract_if(.., is_absent)) {
            report.add_omission(LIMITS, &verdict.path);
        }
    }
}
