//! `brolga test --generate`, on an independent interpreter whose bugs can be switched on.

use std::fs;

use crate::{ProcessOutput, TestDirectory, create_output};

const MAX_SHRUNK_LINES: usize = 20;

impl TestDirectory {
    pub fn with_student_interpreter(self) -> TestDirectory {
        let directory = self.with_file("student.c", include_str!("student_lox.c"));
        assert_eq!(directory.run_in_shell("cc student.c -o student", ""), (0, String::new()));
        directory
    }

    fn test_student(&self, arguments: &str, student_options: &str) -> ProcessOutput {
        self.run_with_argument(
            &format!("brolga test {arguments} --interpreter"),
            &format!("./student {student_options}"),
        )
    }
}

#[test]
fn each_bug_is_found_and_shrunk_to_a_test_that_shows_it() {
    let directory = TestDirectory::new().with_student_interpreter();
    for bug in [
        "shared-loop-variable",
        "fresh-loop-variable",
        "dynamic-super",
        "copied-upvalue",
        "unclosed-upvalue",
        "no-resolver",
        "method-before-field",
        "init-returns-nil",
        "right-associative-sum",
    ] {
        let (status, report, _) =
            directory.test_student(&format!("--generate 500 --max-failures 1 --output {bug}"), bug);
        assert!(
            status == 1 && report.contains("which `brolga lox` passes") && report.ends_with(" 1 failed\n"),
            "{bug}: {report}"
        );
        let path = fs::read_dir(directory.0.path().join(bug)).unwrap().next().unwrap().unwrap().path();
        let test = fs::read_to_string(path).unwrap();
        assert!(test.lines().filter(|line| !line.starts_with("//")).count() <= MAX_SHRUNK_LINES, "{test}");
        assert_eq!(directory.test_student(bug, bug).0, 1, "{test}");
        assert_eq!(directory.test_student(bug, "clox").0, 0, "{test}");
    }
}

#[test]
fn a_correct_interpreter_has_no_failures() {
    let directory = TestDirectory::new().with_student_interpreter();
    for (interpreter, seed) in [("clox", 0), ("jlox", 100)] {
        let output = directory.test_student(&format!("--generate 100 --seed {seed}"), interpreter);
        assert_eq!(output, create_output(0, "100 passed, 0 failed\n", ""));
    }
    assert!(!directory.0.path().join("generated").exists());
}

#[test]
fn programs_keep_to_the_features_of_their_chapter() {
    let directory = TestDirectory::new().with_student_interpreter();
    // Each has a pattern for the syntax that comes next, which the following chapter must use.
    for (chapter, next_chapter, student_options, later_syntax) in [
        (17, 18, "clox expression", "true|false|nil|[=<>!]"),
        (18, 19, "clox expression", "\""),
        (21, 22, "clox", "[{]"),
        (8, 9, "jlox", r"\b(if|while|for|and|or)\b"),
        (23, 24, "clox", r"\bfun\b"),
        (24, 25, "clox no-closures", "^ +fun "),
        (10, 12, "jlox no-resolver", r"\bclass\b"),
        (27, 28, "clox", r"\bthis\b"),
        (12, 13, "jlox", r"\bsuper\b|class .* <"),
    ] {
        let script = format!("cat $1 >> programs; exec ./student {student_options} $1");
        fs::write(directory.0.path().join("record"), script).unwrap();
        let count_uses = |chapter| {
            let line = format!(
                "rm -f programs; brolga test --chapter {chapter} --generate 25 --max-failures 1 --interpreter 'sh record'"
            );
            let report = directory.run_in_shell(&line, "").1;
            (
                report,
                directory.run_in_shell(&format!("sed 's,//.*,,' programs | grep -cE '{later_syntax}'"), "").1,
            )
        };
        assert_eq!(count_uses(chapter), ("25 passed, 0 failed\n".to_owned(), "0\n".to_owned()), "{chapter}");
        assert_ne!(count_uses(next_chapter).1, "0\n", "{next_chapter}");
    }
}

#[test]
fn brolga_passes_at_every_stage() {
    for chapter in [4, 6, 7, 13] {
        let output = TestDirectory::new().run(&format!("brolga test --chapter {chapter} --generate 10"));
        assert_eq!(output, create_output(0, "10 passed, 0 failed\n", ""));
    }
}

#[test]
fn a_saved_test_never_replaces_a_file() {
    let directory = TestDirectory::new().with_file("generated/seed-0.lox", "edited");
    for _ in 0..2 {
        let (status, report, _) = directory.run("brolga test --chapter 8 --generate 1 --interpreter true");
        assert!(status == 1 && report.starts_with("FAIL generated/seed-0-2.lox (true)\n"), "{report}");
    }
    assert_eq!(directory.try_read_text("generated/seed-0.lox").unwrap(), "edited");
}
