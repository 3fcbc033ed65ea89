//! `--std`, and the warnings of `check`.

use serde_json::Value;

use crate::{TestDirectory, create_output};

const COMPOUND_ASSIGNMENT: &str = "var a = 1;\na += 1;\nprint a; // expect: 2\n";

#[test]
fn every_command_accepts_extensions_unless_the_standard_is_book() {
    let directory = TestDirectory::new().with_file("a.lox", COMPOUND_ASSIGNMENT);
    for command in ["", "run", "build", "check", "emit ast", "emit mir", "record", "debug"] {
        for option in ["", "--std extended"] {
            assert_eq!(directory.run(&format!("brolga {command} {option} a.lox")).0, 0, "{command}");
        }
        let (status, _, errors) = directory.run(&format!("brolga {command} --std book a.lox"));
        assert!(status == 65 && errors.contains("Expect expression."), "{command}: {errors}");
    }
    assert_eq!(directory.run("brolga test --modes run,build a.lox").1, "2 passed, 0 failed\n");
    assert!(
        directory.run("brolga test --std book --modes run,build a.lox").1.ends_with("0 passed, 2 failed\n")
    );
    assert_eq!(directory.run_with_input(COMPOUND_ASSIGNMENT, "brolga repl").1, "2\n");
    assert_eq!(directory.run_with_input(COMPOUND_ASSIGNMENT, "brolga --std book").1, "1\n");
}

#[test]
fn break_is_a_variable_in_the_book_standard() {
    assert_eq!(
        TestDirectory::new().run_with_input("while (true) break;", "brolga --std book -"),
        create_output(70, "", "Undefined variable 'break'.\n[line 1] in script\n")
    );
}

#[test]
fn warnings_do_not_change_the_exit_status_of_check() {
    let directory = TestDirectory::new().with_file("a.lox", "var a = 1;\n--a;").with_file("b.lox", "--b;");
    let warning = "a.lox:2:1: warning: '--' negates twice and does not decrement; write 'a -= 1'.\n";
    assert_eq!(directory.run("brolga check a.lox"), create_output(0, "", warning));
    assert_eq!(directory.run("brolga run a.lox"), create_output(0, "", ""));
    assert!(directory.run("brolga check --error-format human a.lox").2.starts_with("warning: '--'"));

    let (status, _, errors) = directory.run("brolga check --error-format json b.lox");
    let parse_severity = |line| serde_json::from_str::<Value>(line).unwrap()["severity"].take();
    assert_eq!(status, 65);
    assert_eq!(errors.lines().map(parse_severity).collect::<Vec<_>>(), ["error", "warning"]);
}
