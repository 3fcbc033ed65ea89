//! `brolga test` on a directory with the layout of the test suite of *Crafting Interpreters*.

use serde_json::Value;

use crate::TestDirectory;
use crate::test_runner::assert_fails;

const RECOVERY_TEST: &str = "\
fun f() 1; // Error at '1': Expect '{' before function body.
// [c line 3] Error at end: Expect '}' after block.
";

const SUITE: &[(&str, &str)] = &[
    ("benchmark/zoo", "print clock();"),
    ("block/scope", "{ var a = 1; print a; } // expect: 1"),
    ("class/empty", "class A {} print A; // expect: A"),
    ("class/inherited_method", "class A { m() { print 1; } } class B < A {} B().m(); // expect: 1"),
    ("expressions/evaluate", "1 + 2\n// expect: 3"),
    ("expressions/parse", "1 + 2\n// expect: (+ 1.0 2.0)"),
    ("function/body_must_be_block", RECOVERY_TEST),
    ("function/local_recursion", "{ fun f() { print f; } f(); } // expect: <fn f>"),
    ("limit/stack_overflow", "fun f() { f(); } f(); // expect runtime error: Stack overflow."),
    ("limit/too_many_locals", "var a; // Error at 'a': Too many local variables in function."),
    ("precedence", "print 1 + 2 * 3; // expect: 7"),
    ("scanning/punctuators", "(\n// expect: LEFT_PAREN ( null\n// expect: EOF  null"),
];

impl TestDirectory {
    pub fn with_book_suite(self, root: &str) -> TestDirectory {
        SUITE.iter().fold(self, |directory, (name, source)| {
            directory.with_file(&format!("{root}/{name}.lox"), source)
        })
    }

    /// Returns the file stems of the tests that pass, and of those that fail.
    fn list_verdicts(&self, arguments: &str) -> [String; 2] {
        let (_, report, errors) = self.run(&format!("brolga test --format json {arguments}"));
        let report: Value = serde_json::from_str(&report).expect(&errors);
        ["passed", "failed"].map(|verdict| {
            let tests = report["tests"].as_array().unwrap().iter().filter(|test| test["verdict"] == verdict);
            let stems = tests.map(|test| test["path"].as_str().unwrap().rsplit(['/', '.']).nth(1).unwrap());
            stems.collect::<Vec<_>>().join(" ")
        })
    }
}

fn create_suite() -> TestDirectory {
    let brolga = env!("CARGO_BIN_EXE_brolga");
    let limit_error = "echo \"[line 1] Error at 'a': Too many local variables in function.\" >&2; exit 65";
    TestDirectory::new()
        .with_book_suite("book/test")
        .with_script(
            "jlox",
            &format!("case $1 in *overflow*) exit 1;; esac; exec {brolga} lox run --recovery jlox $1"),
        )
        .with_script(
            "clox",
            &format!("case $1 in *locals*) {limit_error};; esac; exec {brolga} lox run --recovery clox $1"),
        )
}

#[test]
fn each_chapter_selects_its_tests_and_brolga_passes_them() {
    let directory = create_suite();
    for (chapters, expected) in [
        (&[4][..], "punctuators"),
        (&[6], "parse"),
        (&[7, 17, 18, 19, 20], "evaluate"),
        (&[8, 9, 22, 23], "scope precedence"),
        (&[10, 11], "scope body_must_be_block local_recursion precedence"),
        (&[12], "scope empty body_must_be_block local_recursion precedence"),
        (&[13], "scope empty inherited_method body_must_be_block local_recursion precedence"),
        (&[21], "precedence"),
        (&[24], "scope body_must_be_block stack_overflow precedence"),
        (&[25, 26], "scope body_must_be_block local_recursion stack_overflow precedence"),
        (&[27, 28], "scope empty body_must_be_block local_recursion stack_overflow precedence"),
        (
            &[29, 30],
            "scope empty inherited_method body_must_be_block local_recursion stack_overflow precedence",
        ),
    ] {
        for chapter in chapters {
            assert_eq!(
                directory.list_verdicts(&format!("--chapter {chapter} book/test")),
                [expected, ""],
                "{chapter}"
            );
        }
    }
    for chapter in ["3", "5", "15", "31", "ten"] {
        assert_eq!(directory.run(&format!("brolga test --chapter {chapter} book/test")).0, 64);
    }
}

#[test]
fn a_chapter_finds_the_root_of_the_suite() {
    let directory = create_suite();
    assert_eq!(directory.list_verdicts("--chapter 8 book"), ["scope precedence", ""]);
    assert_eq!(directory.list_verdicts("--chapter 12 book/test/class"), ["empty", ""]);
    assert_eq!(
        directory.list_verdicts("--chapter 12 --modes run,build book/test/class"),
        ["empty empty", ""]
    );
    assert_eq!(directory.run("brolga test --chapter 11 book/test/class/empty.lox").0, 64);
}

#[test]
fn a_chapter_expects_only_its_interpreters_compile_errors() {
    let directory = create_suite();
    for (arguments, failures) in [
        ("./jlox --chapter 13", ""),
        ("./clox --chapter 30", ""),
        ("./clox --chapter 13", "body_must_be_block"),
        ("./jlox --chapter 30", "body_must_be_block stack_overflow too_many_locals"),
    ] {
        assert_eq!(directory.list_verdicts(&format!("--interpreter {arguments} book/test"))[1], failures);
    }
}

#[test]
fn without_a_chapter_the_tests_that_cannot_apply_are_left_out() {
    let directory = create_suite();
    for (options, limit_count, passed_count) in
        [("--modes run", 1, 7), ("--interpreter ./jlox", 2, 6), ("--interpreter ./clox", 0, 8)]
    {
        let (status, report, _) = directory.run(&format!("brolga test {options} book/test"));
        let limits =
            format!("Left out {limit_count}: tests of clox's limits, which this interpreter does not have\n");
        let expected = format!(
            "Left out 1: benchmarks, which have no expected output\n{}\
             Left out 3: tests of the early chapters, which --chapter 4, 6 and 7 select\n{passed_count} passed, 0 failed\n",
            if limit_count > 0 { &limits } else { "" }
        );
        assert!(status == 0 && report.ends_with(&expected), "{report}");
    }
}

#[test]
fn nothing_is_left_out_of_another_suite_or_of_a_directory_that_is_named() {
    let directory =
        create_suite().with_file("own/expressions/a.lox", "").with_file("own/benchmark/b.lox", "");
    assert_eq!(directory.list_verdicts("--modes run own"), ["b a", ""]);
    assert_eq!(directory.list_verdicts("--modes run book/test/scanning"), ["", "punctuators"]);
}

#[test]
fn an_interpreter_may_vary_its_output_as_the_books_runner_allows() {
    const COMPILE_ERROR: &str = "// [line 2] Error at 'a': No.";
    const RUNTIME_ERROR: &str = "// // expect runtime error: No.";
    for (test, commands, mismatch) in [
        ("// expect: 1", "printf 1", None),
        ("// expect: 1", r"printf '1\r\n\n'", None),
        ("// expect: 1", r"printf '1\n\n\n'", Some("standard output")),
        ("// expect: 1", "echo 1; echo >&2", None),
        ("// expect: 1", "echo 1; echo noise >&2", Some("+noise")),
        (COMPILE_ERROR, "echo \"\nlox: [a.lox line 2] Error at 'a': No.\" >&2; exit 65", None),
        (COMPILE_ERROR, "echo \"[line 2] Error at 'a': No.\nnoise\" >&2; exit 65", Some("+noise")),
        (RUNTIME_ERROR, "echo 'No.\n  in f() [line 1]\n[line 9]' >&2; exit 70", None),
        (RUNTIME_ERROR, "echo 'No.\n[line 9]\n[line 1]' >&2; exit 70", Some("on line 1")),
        ("// [c line 1] Error: No.\n// expect: 1", "echo 1", None),
    ] {
        let directory = TestDirectory::new().with_file("a.lox", test).with_script("lox", commands);
        let line = "brolga test --chapter 13 --interpreter ./lox a.lox";
        match mismatch {
            Some(expected) => assert_fails(&directory, line, expected),
            None => assert_eq!(directory.run(line).1, "1 passed, 0 failed\n", "{commands}"),
        }
    }
}

#[test]
fn a_crash_in_a_limit_test_is_a_failure() {
    let directory =
        create_suite().with_script("crash", "case $1 in *overflow*) kill -SEGV $$;; esac; exec ./jlox $1");
    assert_eq!(directory.list_verdicts("--interpreter ./crash book/test")[1], "stack_overflow");
}

#[test]
fn a_path_that_leaves_the_suite_is_not_part_of_it() {
    let directory = create_suite().with_file("book/mine/class/own.lox", "print 1; // expect: 1");
    let [passed, _] = directory.list_verdicts("--chapter 12 --modes run book/test/../mine");
    assert_eq!(passed, "own");
    let (_, report, _) =
        directory.run("brolga test --chapter 10 --modes run book/test/../mine book/test/precedence.lox");
    assert!(report.ends_with("1 passed, 0 failed\n"), "{report}");
}
