//! Real `perf`, and the map from which it reads the names of functions compiled in memory.

use std::fs;
use std::path::PathBuf;

use crate::{BROLGA, TestDirectory};

const FIBONACCI: &str = "fun fib(n) { if (n < 2) return n; return fib(n - 1) + fib(n - 2); } fib(35);";
/// A software event, because a virtual machine may have no hardware counters.
const PERF_RECORD: &str = "perf record --quiet -e cpu-clock -g";

/// The path of a process's map, which is removed on drop.
struct PerfMap(PathBuf);

impl Drop for PerfMap {
    fn drop(&mut self) {
        _ = fs::remove_file(&self.0);
    }
}

/// Runs `brolga` under the command `prefix`. The shell command `setup` runs first, with the map's path in `$map`.
fn run_with_map(directory: &TestDirectory, prefix: &str, setup: &str) -> PerfMap {
    let script =
        format!("map=/tmp/perf-$$.map; printf $map > path; rm -f $map; {setup}\nexec '{BROLGA}' run fib.lox");
    fs::write(directory.0.path().join("fib.lox"), FIBONACCI).unwrap();
    let words: Vec<&str> =
        ["env"].into_iter().chain(prefix.split(' ')).chain(["sh", "-c", &script]).collect();
    assert_eq!(directory.run_command(&words), "");
    PerfMap(fs::read_to_string(directory.0.path().join("path")).unwrap().into())
}

#[test]
fn perf_report_names_functions() {
    let directory = TestDirectory::new();
    let _map = run_with_map(&directory, &format!("BROLGA_PERF_MAP=1 {PERF_RECORD}"), "");
    let report = directory.run_command(&[
        "perf",
        "report",
        "--stdio",
        "--no-children",
        "--sort",
        "symbol",
        "-g",
        "none",
    ]);
    assert!(
        report.lines().any(|line| line.split_whitespace().any(|word| word == "fib"))
            && !report.contains(".Lfn"),
        "{report}"
    );
}

#[test]
fn no_map_is_written_unless_requested() {
    for variable in ["BROLGA_PERF_MAP=0", "BROLGA_PERF_MAP=", "-u BROLGA_PERF_MAP"] {
        let map = run_with_map(&TestDirectory::new(), &format!("{variable} {PERF_RECORD}"), "");
        assert!(!map.0.exists(), "{variable}");
    }
}

#[test]
fn the_map_replaces_a_stale_file_or_a_symbolic_link() {
    for setup in ["cp other $map", "ln -s $PWD/other $map"] {
        let directory = TestDirectory::new();
        let other = directory.0.path().join("other");
        fs::write(&other, "0 1 stale\n").unwrap();
        let map = run_with_map(&directory, &format!("BROLGA_PERF_MAP=1 {PERF_RECORD}"), setup);
        let contents = fs::read_to_string(&map.0).unwrap();
        assert!(contents.contains(" fib\n") && !contents.contains("stale"), "{setup}: {contents}");
        assert_eq!(fs::read_to_string(other).unwrap(), "0 1 stale\n", "{setup}");
    }
}
