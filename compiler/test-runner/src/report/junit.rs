//! The report as JUnit XML, with a test suite for each directory.

use quick_junit::{NonSuccessKind, TestCase, TestCaseStatus, TestSuite};

use super::{Report, Verdict};

pub fn format_report(report: &Report) -> String {
    let mut document = quick_junit::Report::new("brolga test");
    document.set_time(report.verdicts.iter().map(|verdict| verdict.duration).sum());
    let mut remarks = report.list_remarks();
    for (directory, verdicts) in report.group_by_directory() {
        let mut suite = TestSuite::new(&*directory);
        suite.set_time(verdicts.iter().map(|verdict| verdict.duration).sum());
        // Only a suite can have properties, so the first has those of the run.
        suite.add_properties(remarks.by_ref().map(|remark| ("note".to_owned(), remark)));
        suite.add_test_cases(verdicts.into_iter().map(|verdict| create_test_case(verdict, &directory)));
        document.add_test_suite(suite);
    }
    document.to_string().expect("writing to a string succeeds")
}

fn create_test_case(verdict: &Verdict, directory: &str) -> TestCase {
    let status = verdict.mismatch.as_deref().map_or_else(TestCaseStatus::success, |mismatch| {
        let mut status = TestCaseStatus::non_success(NonSuccessKind::Failure);
        status.set_message(mismatch.lines().next().unwrap_or_default()).set_description(mismatch);
        status
    });
    let mut case = TestCase::new(verdict.format_name(), status);
    case.set_classname(directory).set_time(verdict.duration);
    case
}
