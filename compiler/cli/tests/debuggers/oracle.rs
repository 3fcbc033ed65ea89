//! A short run of the oracle. `testsuite/oracle` makes the long one.

use std::ops::Range;
use std::path::Path;

use brolga_testsuite::Language;
use brolga_testsuite::oracle::{Oracle, OracleStatistics};

use crate::{BROLGA, LEVELS};

fn assert_values_match_reference(language: &str, seeds: Range<u64>) {
    let (brolga, language) = (Path::new(BROLGA), Language::from_name(language).unwrap());
    for level in LEVELS {
        let mut statistics = OracleStatistics::default();
        for seed in seeds.clone() {
            let oracle = Oracle { brolga, language, level, stress: seed % 2 == 1, max_stops: 600 };
            statistics += oracle
                .check_seed(seed)
                .unwrap()
                .unwrap_or_else(|mismatch| panic!("{level}, seed {seed}: {mismatch}"));
        }
        assert!(language.name != "lox" || statistics.queries > 100, "{level}: {statistics:?}");
        // At -O any variable may be optimised out. The minimum ensures that some values are still compared.
        let min_percent = if level == "-O" { 10.0 } else { 100.0 };
        assert!(
            statistics.locals.total > 1_000 && statistics.locals.to_percent() >= min_percent,
            "{level}: {statistics:?}"
        );
    }
}

#[test]
fn gdb_shows_no_wrong_value_in_generated_lox() {
    assert_values_match_reference("lox", 8..11);
}

#[test]
fn gdb_shows_no_wrong_value_in_generated_winzig() {
    assert_values_match_reference("winzig", 0..4);
}
