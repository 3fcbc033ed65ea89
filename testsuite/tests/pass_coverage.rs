//! Checks that the generators exercise the whole optimiser.

#![forbid(unsafe_code)]

use brolga_testsuite::Language;
use brolga_testsuite::pass_coverage::count_changed_programs;

#[test]
fn every_optional_pass_changes_a_generated_lox_program() {
    let counts = count_changed_programs(Language::from_name("lox").unwrap(), 0..30);
    assert!(!counts.is_empty() && counts.values().all(|&count| count > 0), "{counts:?}");
}
