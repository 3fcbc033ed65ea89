//! `brolga test`: runs programs and compares their results with the expectations in their comments or sibling files.

#![deny(unsafe_code)]

mod arguments;
mod book_runner;
mod book_suite;
mod chapter;
mod checker;
mod comparison;
mod discovery;
mod error;
mod expectation;
mod generation;
mod implementation;
mod language_options;
mod mode;
mod process;
mod report;
mod selection;

use std::env;
use std::num::NonZeroUsize;
use std::path::Path;

use brolga_generator::Feature;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use rayon::prelude::*;

pub use arguments::{Arguments, HELP};
pub use chapter::{RECOVERY_VARIABLE, Stage};
use checker::Checker;
use discovery::discover_tests;
pub use error::Error;
use generation::Campaign;
use implementation::Implementation;
pub use language_options::{StandardArgument, create_language_parser};
use process::Launcher;
use report::Report;
use selection::{SelectedTest, omit_absent_limits, select_tests};

/// The results of all selected tests.
#[derive(Default)]
pub struct Summary {
    /// The report, in the requested format.
    pub text: String,
    pub failure_count: usize,
}

pub fn run_tests(arguments: &Arguments) -> Result<Summary, Error> {
    if arguments.supervisor {
        process::serve_requests().map_err(|error| Error::io("supervise the tests", &error))?;
        return Ok(Summary::default());
    }
    let brolga = env::current_exe().map_err(|error| Error::io("locate the brolga executable", &error))?;
    let mut report = Report::default();
    let tests = discover_tests(&arguments.paths, arguments.language, arguments.std.standard)?;
    let tests = select_tests(tests, arguments, &mut report);

    let implementation = arguments.create_implementation(&brolga);
    // Brolga's modes have only jlox's recovery.
    let chapter = arguments.chapter.filter(|_| matches!(implementation, Implementation::Commands { .. }));
    let recovery = chapter.map(|chapter| chapter.recovery());
    let launcher = Launcher::new(&brolga, recovery.map(|recovery| (RECOVERY_VARIABLE, recovery.name())))
        .map_err(|error| Error::io("set up the test processes", &error))?;
    let checker = Checker {
        implementation: &implementation,
        launcher: &launcher,
        timeout: arguments.timeout,
        max_memory_bytes: u64::from(arguments.max_memory.get()) << 20,
        recovery,
    };
    let pool = rayon::ThreadPoolBuilder::new().num_threads(arguments.jobs.map_or(0, NonZeroUsize::get));
    let pool = pool.build().map_err(|error| Error::io("start threads", &error))?;
    let outcome = pool.install(|| check_all(&tests, arguments, checker, &brolga, &mut report));
    launcher.received_signal().map_or(outcome, |signal| Err(Error::Signal(signal)))?;

    require_checks(&report, arguments)?;
    Ok(Summary {
        text: report.format(arguments.format, arguments.verbose),
        failure_count: report.count_failures(),
    })
}

fn check_all(
    tests: &[SelectedTest],
    arguments: &Arguments,
    checker: Checker,
    brolga: &Path,
    report: &mut Report,
) -> Result<(), Error> {
    let program_count = arguments.generation.program_count.map_or(0, |count| u64::from(count.get()));
    let style =
        ProgressStyle::with_template("{bar:30} {pos}/{len} {wide_msg}").expect("the template is valid");
    let progress = ProgressBar::new(tests.len() as u64 + program_count)
        .with_style(style)
        .with_finish(ProgressFinish::AndClear);
    let check_test = |(test, _): &SelectedTest| {
        progress.set_message(report::format_path(&test.path));
        checker.check_test(test).inspect(|_| progress.inc(1))
    };
    let results = tests.par_iter().with_max_len(1).map(check_test).collect::<Result<Vec<_>, Error>>()?;
    for ((test, _), results) in tests.iter().zip(results) {
        report.verdicts.extend(results.verdicts);
        results.omission_reason.inspect(|reason| report.add_omission(reason, &test.path));
    }
    if arguments.chapter.is_none() && !arguments.tests_brolga() {
        omit_absent_limits(tests, report);
    }
    let max_feature = arguments.chapter.map_or(Feature::Inheritance, |chapter| chapter.max_feature);
    let campaign =
        Campaign { arguments: &arguments.generation, checker, brolga, stage: arguments.stage(), max_feature };
    campaign.run(program_count, &progress, report)
}

/// Fails if `report` would pass although nothing was checked.
fn require_checks(report: &Report, arguments: &Arguments) -> Result<(), Error> {
    let is_vacuous = |verdict: &report::Verdict| verdict.is_passed() && !verdict.has_expectations;
    let message = if report.verdicts.is_empty() {
        "found no tests to run"
    } else if !arguments.tests_brolga() && report.verdicts.iter().all(is_vacuous) {
        "no test has an expectation, so a command that does nothing would pass"
    } else {
        return Ok(());
    };
    let lines: Vec<String> = [message.to_owned()].into_iter().chain(report.list_remarks()).collect();
    Err(Error::usage(&lines.join("\n")))
}
