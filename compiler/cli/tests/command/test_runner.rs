//! `brolga test`, including its detection of each kind of mismatch.

use super::{TestDirectory, create_output};

const RUN: &str = "brolga test --modes run .";

pub fn assert_fails(directory: &TestDirectory, line: &str, expected: &str) {
    let (status, report, _) = directory.run(line);
    assert!(status == 1 && report.contains(expected), "status {status}:\n{report}");
}

#[test]
fn counts_each_program_in_each_mode() {
    let directory = TestDirectory::new()
        .with_file("prints.lox", "print \"// not a comment\"; // expect: // not a comment")
        .with_file("fails.lox", "\n-nil; // expect runtime error: Operand must be a number.")
        .with_file("rejected.lox", "print; // Error at ';': Expect expression.")
        .with_file("exits.lox", "print_error(\"bye\"); // expect stderr: bye\nexit(3); // expect status: 3")
        .with_file("library.lox", "// nontest\nprint 1;");
    assert_eq!(directory.run("brolga test ."), create_output(0, "24 passed, 0 failed\n", ""));
}

#[test]
fn shows_one_diff_for_all_the_modes_that_share_it() {
    let directory =
        TestDirectory::new().with_file("sum.lox", "print 1; // expect: 1\nprint 1 + 1; // expect: 3\n");
    let report = "\
FAIL sum.lox (run, build)
  standard output (- expected, + found):
    @@ -1,2 +1,2 @@
     1
    -3
    +2

0 passed, 2 failed
";
    assert_eq!(directory.run("brolga test --modes run,build sum.lox"), create_output(1, report, ""));
}

#[test]
fn detects_mismatched_errors() {
    for (program, expected) in [
        ("-nil;", "expected exit status 0, found 70"),
        ("-nil;\n// expect runtime error: Operand must be a number.", "on line 2"),
        ("-nil; // expect runtime error: No.", "expected `No.`"),
        ("print; // [line 2] Error at ';': Expect expression.", "+[line 1] Error"),
        ("print_error(\"noise\");", "+noise"),
        ("print; // Error: A.\n// expect runtime error: B.", "cannot expect both"),
        ("// expect status: many", "`many` is not an exit status"),
    ] {
        assert_fails(&TestDirectory::new().with_file("a.lox", program), RUN, expected);
    }
}

#[test]
fn reads_the_files_beside_a_program() {
    let directory = TestDirectory::new()
        .with_file("echo.lox", "print chr(getc());")
        .with_file("echo.in", "é")
        .with_file("echo.out", "\u{feff}é\r\n")
        .with_file("unknown.k", "\nx;")
        .with_file("unknown.err", "2: there is no x\n");
    assert_eq!(directory.run(RUN), create_output(0, "2 passed, 0 failed\n", ""));
    let directory =
        directory.with_file("unknown.err", "1: there is no x\n").with_file("echo.tree", "a tree\n");
    assert_fails(&directory, RUN, "expected errors on lines [1], found [2]");
    assert_fails(&directory, RUN, "echo.lox (emit ast)");
}

#[test]
fn runs_repl_transcripts() {
    let transcript = "> fun f() {\n. return 2; }\n> f()\n2\n> -f\n! Operand must be a number.\n! ...\n";
    assert_eq!(
        TestDirectory::new().with_file("a.lox.repl", transcript).run(RUN),
        create_output(0, "1 passed, 0 failed\n", "")
    );
    assert_fails(&TestDirectory::new().with_file("a.lox.repl", "> 1\n2\n"), RUN, "a.lox.repl (repl)");
    assert_fails(&TestDirectory::new().with_file("a.lox.repl", "> -nil\n! No.\n! ...\n"), RUN, "-No.");
}

#[test]
fn selects_by_path() {
    let directory = TestDirectory::new()
        .with_file("good_a.lox", "")
        .with_file("good_b.lox", "-nil;")
        .with_file("bad.lox", "-nil;");
    assert_eq!(
        directory.run(&format!("{RUN} --filter good --skip _b")),
        create_output(0, "1 passed, 0 failed\n", "")
    );
    assert_eq!(
        directory.run(&format!("{RUN} --filter absent")),
        create_output(64, "", "error: found no tests to run\n")
    );
    assert_eq!(directory.run("brolga test absent").0, 74);
}

#[test]
fn tests_another_interpreter() {
    let directory = TestDirectory::new().with_file("a.lox", "print 1;\n").with_file("a.out", "print 1;\n");
    assert_eq!(
        directory.run("brolga test --interpreter cat ."),
        create_output(0, "1 passed, 0 failed\n", "")
    );
    assert_fails(&directory, "brolga test --interpreter false .", "FAIL ./a.lox (false)");
    let (status, _, errors) = directory.run("brolga test --interpreter ./absent .");
    assert!(status == 74 && errors.contains("./absent: No such file"), "{errors}");
}

#[test]
fn filters_ignore_the_given_directory_and_its_parents() {
    let directory =
        TestDirectory::new().with_file("slow/suite/a.lox", "").with_file("slow/suite/slow/b.lox", "");
    for (arguments, expected) in [
        ("--skip slow slow/suite", "slow/suite/a.lox"),
        ("--skip slow slow/suite/a.lox", "slow/suite/a.lox"),
        ("--filter /slow/ ./slow/suite/", "./slow/suite/slow/b.lox"),
    ] {
        let report = format!("PASS {expected} (run)\n1 passed, 0 failed\n");
        assert_eq!(
            directory.run(&format!("brolga test -v --modes run {arguments}")),
            create_output(0, &report, "")
        );
    }
    assert_eq!(directory.run("brolga test --filter suite slow/suite").0, 64);
}

#[test]
fn a_run_that_checks_nothing_does_not_pass() {
    let directory = TestDirectory::new().with_file("a.lox", "").with_file("b.lox.repl", "> 1\n1\n");
    for format in ["text", "json", "junit", "tap"] {
        for (arguments, cause) in [
            ("--interpreter true a.lox", "no test has an expectation"),
            ("--interpreter true b.lox.repl", "Left out 1: REPL transcripts"),
            ("--parser true a.lox", "Left out 1: programs that have no tree"),
        ] {
            let (status, report, errors) =
                directory.run(&format!("brolga test --format {format} {arguments}"));
            assert!(status == 64 && report.is_empty() && errors.contains(cause), "{arguments}: {errors}");
        }
    }
    let directory = directory.with_file("a.lox", "// expect status: 0");
    assert_eq!(directory.run("brolga test --interpreter true a.lox").0, 0);
}

/// The program has no extension. Running it would fail, because it reads input.
fn create_winzig_course() -> TestDirectory {
    let directory = TestDirectory::new()
        .with_file("course/winzig_01", "program p: var n : integer; begin read(n); output(n) end p.")
        .with_file("course/README", "Not a program.")
        .with_script("parser", &format!("exec {} emit ast --lang winzig $1", env!("CARGO_BIN_EXE_brolga")));
    let tree = directory.run("parser course/winzig_01").1;
    assert!(tree.starts_with("program(7)\n. <identifier>(1)\n"));
    directory.with_file("course/winzig_01.tree", tree)
}

#[test]
fn a_program_with_only_a_tree_is_parsed_and_not_run() {
    let directory = create_winzig_course();
    for options in ["", "--interpreter ./parser", "--parser ./parser"] {
        let line = format!("brolga test --lang winzig {options} course");
        assert_eq!(directory.run(&line), create_output(0, "1 passed, 0 failed\n", ""));
    }
    assert_fails(&directory, "brolga test --lang winzig --interpreter true course", "-program(7)");
    let (status, _, errors) = directory.run("brolga test course/winzig_01");
    assert!(status == 64 && errors.contains("--lang"), "{errors}");
}

#[test]
fn a_program_with_a_tree_and_output_has_both_checked() {
    let directory = create_winzig_course()
        .with_file("course/winzig_01.in", "7")
        .with_file("course/winzig_01.out", "7\n")
        .with_script("interpreter", "echo 7");
    for (options, expected) in [
        ("--modes run,build", "3 passed, 0 failed\n"),
        ("--interpreter ./interpreter --parser ./parser", "2 passed, 0 failed\n"),
        (
            "--interpreter ./interpreter",
            "Left out 1: trees of programs that were run, which --parser checks\n1 passed, 0 failed\n",
        ),
    ] {
        assert_eq!(
            directory.run(&format!("brolga test --lang winzig {options} course")),
            create_output(0, expected, "")
        );
    }
    assert_fails(
        &directory,
        "brolga test --lang winzig --interpreter ./interpreter --parser true course",
        "(true)",
    );
}
