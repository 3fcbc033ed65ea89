//! The debug information itself, as other tools read it.

use std::path::Path;

use rayon::prelude::*;
use serde_json::Value;
use walkdir::WalkDir;

use crate::{LEVELS, TESTSUITE, TestDirectory};

#[test]
fn llvm_dwarfdump_verifies_every_test_program() {
    let entries = WalkDir::new(Path::new(TESTSUITE).join("programs")).into_iter().map(Result::unwrap);
    let is_source = |path: &Path| {
        ["lox", "k", "wz", "fun"].iter().any(|extension| path.extension() == Some(extension.as_ref()))
    };
    let sources: Vec<_> = entries.map(|entry| entry.into_path()).filter(|path| is_source(path)).collect();
    let verified = sources.par_iter().flat_map_iter(|source| {
        LEVELS.into_iter().filter(|level| {
            let directory = TestDirectory::new();
            // Some programs are there to be rejected.
            directory.run_command(&[
                "brolga",
                "build",
                "-c",
                level,
                source.to_str().unwrap(),
                "-o",
                "program.o",
            ]);
            let is_built = directory.0.path().join("program.o").exists();
            if is_built {
                let report = directory.run_command(&["llvm-dwarfdump", "--verify", "program.o"]);
                assert!(report.ends_with("No errors.\n"), "{} at {level}:\n{report}", source.display());
            }
            is_built
        })
    });
    assert!(verified.count() > sources.len() * 2);
}

#[test]
fn a_stripped_executable_keeps_only_names_and_unwind_tables() {
    let directory = TestDirectory::new();
    assert_eq!(directory.run_command(&["brolga", "build", "--strip", "shapes.lox", "-o", "program"]), "");
    assert!(!directory.run_command(&["readelf", "--sections", "program"]).contains(".debug_"));
    directory.assert_gdb_transcript(
        "gdb",
        "program",
        "> break Point.init\n> run\n> backtrace\n#0 … in Point.init ()\n#1 … in script ()",
    );
}

#[test]
fn emit_dwarf_lists_lines_and_locations() {
    let directory = TestDirectory::new();
    let text = directory.run_command(&["brolga", "emit", "dwarf", "lights.wz"]);
    assert!(
        text.contains("global light: colour at [context+") && text.contains("parameter mark: char\n"),
        "{text}"
    );

    let report: Value = serde_json::from_str(&directory.run_command(&[
        "brolga",
        "emit",
        "dwarf",
        "-O",
        "--json",
        "shapes.lox",
    ]))
    .unwrap();
    let fib =
        report["functions"].as_array().unwrap().iter().find(|function| function["name"] == "fib").unwrap();
    let body = fib["lines"].as_array().unwrap().iter().find(|row| row["prologue_end"] == true).unwrap();
    assert_eq!([&body["span"]["line"], &body["span"]["column"]], [13, 3]);
    let n = &fib["scopes"][0]["variables"][0];
    assert_eq!(
        [&n["name"], &n["locations"][0]["kind"], &n["locations"][0]["text"]],
        ["n", "register", "xmm0"]
    );
    assert_eq!(n["locations"][0]["start"], body["offset"]);
}

#[test]
fn the_command_is_position_independent() {
    let header = TestDirectory::new().run_command(&["readelf", "--file-header", "brolga"]);
    assert!(header.contains("DYN (Position-Independent Executable file)"), "{header}");
}

#[test]
fn a_stripped_command_can_debug_code_in_memory() {
    let directory = TestDirectory::new();
    assert_eq!(directory.run_command(&["strip", "brolga", "-o", "stripped"]), "");
    let transcript = "> set breakpoint pending on\n> break Point.plus\n> run
        …Breakpoint 1, Point.plus (this=Point instance {x = 1, y = 2}, …) at shapes.lox:7";
    directory.assert_gdb_transcript("brolga gdb", "--args ./stripped run -g shapes.lox", transcript);
}
