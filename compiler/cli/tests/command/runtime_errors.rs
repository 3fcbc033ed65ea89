//! The reports of run-time errors: their formats, operands and help lines, in every engine.

use serde_json::{Value, json};

use crate::{TestDirectory, create_output};

const LINKED_LIST: &str = "fun second(node) {\n  return node.next;\n}\nprint 1;\nsecond(nil);\n";

const LINKED_LIST_REPORT: &str = "\
error: Only instances have properties.
 --> a.lox:2:15
  |
2 |   return node.next;
  |               ^^^^ nil has no property 'next'
  |
  = trace: a.lox:2:15 in second()
           a.lox:5:11 in script
";

const REPORT_WITHOUT_SOURCE: &str = "\
error: Only instances have properties.
 --> a.lox:2:15
  |
  = note: nil has no property 'next'
  = trace: a.lox:2:15 in second()
           a.lox:5:11 in script
";

/// Runs `source` at each level and in the interpreter. Returns the JSON error, which must be the same for all.
fn run_to_error(file_name: &str, options: &str, source: &str) -> Value {
    let directory = TestDirectory::new().with_file(file_name, source);
    let reports = ["-O", "-O0", "-Og", "--interpret", "--interpret -O0"].map(|mode| {
        let (status, _, errors) =
            directory.run(&format!("brolga run {mode} {options} --error-format json {file_name}"));
        assert_eq!(status, 70, "{mode}: {source}\n{errors}");
        errors
    });
    assert!(reports.iter().all(|report| *report == reports[0]), "{source}\n{reports:#?}");
    serde_json::from_str(&reports[0]).unwrap()
}

fn assert_labels(file_name: &str, cases: &[(&str, &str)]) {
    for (source, expected) in cases {
        assert_eq!(run_to_error(file_name, "", source)["labels"][0]["message"], *expected, "{source}");
    }
}

fn assert_help_lines(options: &str, cases: &[(&str, &str)]) {
    for (source, expected) in cases {
        assert_eq!(
            run_to_error("a.lox", options, source)["help"].as_str().unwrap_or(""),
            *expected,
            "{source}"
        );
    }
}

#[test]
fn every_engine_prints_the_same_report() {
    let directory = TestDirectory::new().with_file("a.lox", LINKED_LIST);
    for build in ["brolga build a.lox -o plain", "brolga build -O --strip a.lox -o stripped"] {
        assert_eq!(directory.run(build), create_output(0, "", ""));
    }
    for command in [
        "brolga --error-format human a.lox",
        "brolga --error-format human --interpret a.lox",
        "brolga record --error-format human a.lox",
        "brolga replay --error-format human a.trace",
        "BROLGA_ERROR_FORMAT=human ./plain",
        "BROLGA_ERROR_FORMAT=human ./stripped",
    ] {
        assert_eq!(directory.run(command), create_output(70, "1\n", LINKED_LIST_REPORT), "{command}");
    }
    assert_eq!(
        directory.run("./plain").2,
        "Only instances have properties.\n[line 2] in second()\n[line 5] in script\n"
    );
    assert_eq!(
        directory.run("BROLGA_ERROR_FORMAT=short ./plain").2,
        "a.lox:2:15: error: Only instances have properties.\n"
    );
    let (status, _, errors) = directory.run("BROLGA_ERROR_FORMAT=xml ./plain");
    assert!(status == 64 && errors.contains("human, short or json"), "{errors}");
}

#[test]
fn an_executable_has_no_source_text_and_shows_only_an_unchanged_file() {
    let directory = TestDirectory::new().with_file("a.lox", LINKED_LIST);
    assert_eq!(directory.run("brolga build a.lox").0, 0);
    let executable = std::fs::read(directory.0.path().join("a")).unwrap();
    assert!(!String::from_utf8_lossy(&executable).contains("return node.next"));

    let mut command = directory.create_command("BROLGA_ERROR_FORMAT=human ./a");
    command.current_dir("/");
    assert_eq!(crate::run_to_completion(command).2, LINKED_LIST_REPORT);
    let directory = directory.with_file("a.lox", LINKED_LIST.replace("next", "prev"));
    assert_eq!(directory.run("BROLGA_ERROR_FORMAT=human ./a").2, REPORT_WITHOUT_SOURCE);
    std::fs::remove_file(directory.0.path().join("a.lox")).unwrap();
    assert_eq!(directory.run("BROLGA_ERROR_FORMAT=human ./a").2, REPORT_WITHOUT_SOURCE);
}

#[test]
fn an_executable_shows_a_source_file_with_any_line_endings() {
    for (prefix, line_ending) in [("", "\r\n"), ("\u{feff}", "\r\n"), ("", "\r")] {
        let source = prefix.to_owned() + &LINKED_LIST.replace('\n', line_ending);
        let directory = TestDirectory::new().with_file("a.lox", &source);
        assert_eq!(directory.run("brolga build a.lox").0, 0);
        assert_eq!(directory.run("BROLGA_ERROR_FORMAT=human ./a").2, LINKED_LIST_REPORT, "{source:?}");
    }
}

#[test]
fn kaleidoscope_reports_a_stack_overflow_with_its_source_line() {
    let directory = TestDirectory::new().with_file("a.k", "def f(x) f(x) + 1;\nf(1);\n");
    let expected_start = "\
error: Stack overflow.
 --> a.k:1:10
  |
1 | def f(x) f(x) + 1;
  |          ^
  |
  = trace: a.k:1:10 in f (32 times)
";
    assert_eq!(directory.run("brolga build a.k").0, 0);
    for command in [
        "brolga --error-format human a.k",
        "brolga --error-format human -O0 a.k",
        "brolga --error-format human --interpret a.k",
        "BROLGA_ERROR_FORMAT=human ./a",
    ] {
        // The number of omitted frames depends on the frame size.
        let (status, _, report) = directory.run(command);
        assert_eq!(status, 70, "{command}: {report}");
        assert!(report.starts_with(expected_start), "{command}: {report}");
        assert!(report.ends_with("           a.k:2:1 in script\n"), "{command}: {report}");
    }
}

#[test]
fn json_has_the_members_of_a_compile_error_and_the_trace() {
    let (start, end) = (json!({"line": 1, "column": 11}), json!({"line": 1, "column": 12}));
    let expected = json!({
        "severity": "error",
        "message": "Operands must be two numbers or two strings.",
        "file": "a.lox", "start": start, "end": end,
        "labels": [{"message": "the operands are \"é\" and 1", "file": "a.lox", "start": start, "end": end}],
        "help": "'+' does not convert to a string; write a template string such as `n = ${n}`, or call 'str(value)'",
        "trace": [{"function": "script", "file": "a.lox", "start": start, "end": end}],
        "omitted_frames": 0,
    });
    assert_eq!(run_to_error("a.lox", "", "print \"é\" + 1;"), expected);
    assert_eq!(run_to_error("a.lox", "", "error(`{}\\n\"\\\\\\u{1b}`);")["message"], "{}\n\"\\\u{1b}");
}

#[test]
fn a_program_of_several_files_names_them() {
    let directory = TestDirectory::new()
        .with_file("a.lox", "import \"lib.lox\";\nnegate(true);\n")
        .with_file("lib.lox", "\n\nfun negate(n) { return -n; }\n");
    for command in directory.prepare_engines("a.lox") {
        let expected =
            "Operand must be a number.\n[line 3 of lib.lox] in negate()\n[line 2 of a.lox] in script\n";
        assert_eq!(directory.run(&command).2, expected, "{command}");
    }
    let report = directory.run("BROLGA_ERROR_FORMAT=human ./built").2;
    assert!(
        report.contains("3 | fun negate(n) { return -n; }\n") && report.contains("a.lox:2:12 in script"),
        "{report}"
    );
}

#[test]
fn the_repl_shows_the_input_that_defined_the_failing_function() {
    let input = "fun half(n) { return n / 2; }\nhalf(\"x\");\n";
    let report = TestDirectory::new().run_with_input(input, "brolga repl --error-format human").2;
    assert!(report.contains("1 | fun half(n) { return n / 2; }\n"), "{report}");
    assert!(report.contains("<input 1>:1:24 in half()\n           <input 2>:1:9 in script\n"), "{report}");
}

#[test]
fn repeated_frames_take_one_line() {
    let directory =
        TestDirectory::new().with_file("a.lox", "fun f(n) { if (n > 0) f(n - 1); else -nil; }\nf(99);");
    let expected = "\
  = trace: a.lox:1:38 in f()
           a.lox:1:30 in f() (31 times)
           ... 37 more calls ...
           a.lox:1:30 in f() (31 times)
           a.lox:2:5 in script
";
    let report = directory.run("brolga --error-format human a.lox").2;
    assert!(report.ends_with(expected), "{report}");
}

#[test]
fn labels_show_the_operands() {
    const CLASSES: &str =
        "class A { init() { if (clock() < 0) this.x = 1; } } class B < A { f() { super.g(); } }";
    assert_labels(
        "a.lox",
        &[
            ("fun f(a, b) { return a * b; } f(1, 2); f(2.5, nil);", "the operands are 2.5 and nil"),
            (
                "fun f(a, b) { return a < b; } f(1, 2); f(\"a\", \"b\"); f(\"a\", 1);",
                "the operands are \"a\" and 1",
            ),
            (
                "var x = [0, 0, true]; for (var i = 0; i < 3; i += 1) if (i < x[i]) print i;",
                "the operands are 2 and true",
            ),
            (
                "fun g() { return [1, {2: \"b\"}]; } print g() - g;",
                "the operands are [1, {2: \"b\"}] and <fn g>",
            ),
            ("var f = 3; f();", "the callee is 3"),
            ("fun f(a) {} f();", "the callee is <fn f>"),
            ("class A { init(a) {} } A();", "the callee is A"),
            ("class A { m(a) {} } A().m();", "the callee is <fn m>"),
            (&format!("{CLASSES} A().x;"), "A instance has no property 'x'"),
            (&format!("{CLASSES} for (var o in [B(), A()]) o.x;"), "B instance has no property 'x'"),
            (&format!("{CLASSES} B().f();"), "A has no property 'g'"),
            ("len(false);", "found false"),
            ("chr(1.5);", "found 1.5"),
            ("chr(-1);", "found -1"),
        ],
    );
    assert_labels(
        "a.fun",
        &[
            ("proc main() [ print([1] - \"a\") ]", "the operands are [1] and \"a\""),
            ("proc main() [ print(true + 1) ]", "the operands are true and 1"),
        ],
    );
    let division = "program p: var n: integer; begin n := 0; output(7 / n) end p.";
    assert_labels("a.wz", &[(division, "the operands are 7 and 0")]);
}

#[test]
fn operands_are_truncated_and_escaped() {
    let long_string = "var s = \"é\"; for (var i = 0; i < 20; i += 1) s += s; -s;";
    assert_labels(
        "a.lox",
        &[
            (long_string, &format!("found \"{}...", "é".repeat(39))),
            (
                "var a = []; for (var i = 0; i < 99; i += 1) a = [a, a]; -a;",
                &format!("found {}...", "[".repeat(40)),
            ),
            ("var a = []; a.append(a); -a;", "found [[...]]"),
            ("-`\\u{1b}[2J\\n\\u{9b}`;", "found \"\\u{1b}[2J\\n\\u{9b}\""),
        ],
    );
}

#[test]
fn help_lines_name_the_spelling_that_works() {
    assert_help_lines(
        "",
        &[
            ("[].push(1);", "write 'list.append(value)'"),
            ("\"a\".length;", "write 'len(string)'"),
            ("var m = {}; m.set(1, 2);", "write 'map[key] = value'"),
            ("var m = {}; m.name;", "to read an entry, write 'map[\"name\"]'"),
            ("var m = {}; m.name = 1;", "to set an entry, write 'map[\"key\"] = value'"),
            ("[].apend(1);", "did you mean 'append'?"),
            ("nil.push(1);", ""),
            ("math.PI;", "write 'math.pi'"),
            ("math.flor(1);", "did you mean 'floor'?"),
            ("bit.xor(1, 2);", "write 'bit.bxor(a, b)'"),
            ("class A {} A().PI;", ""),
            ("class A { area() {} } A().aera();", "did you mean 'area'?"),
            ("Math.floor(1);", "write 'math'"),
            ("sqrt(2);", "write 'math.sqrt'"),
            ("print null;", "write 'nil'"),
            ("var counter = 1; print countr;", "did you mean 'counter'?"),
            ("fun f(total) { return totl; } f(1);", "did you mean 'total'?"),
            ("print floor; var floor;", ""),
            ("break;", "'break;' needs an enclosing loop in the same function"),
            (
                "while (true) { fun f() { continue; } f(); }",
                "'continue;' needs an enclosing loop in the same function",
            ),
        ],
    );
    assert_help_lines(
        "--std book",
        &[
            ("len(\"a\");", "'len' is an extension, which '--std book' turns off"),
            ("\"a\".upper();", "the method 'upper' is an extension, which '--std book' turns off"),
            ("while (true) break;", "'break;' is an extension, which '--std book' turns off"),
            ("for (;;) continue;", "'continue;' is an extension, which '--std book' turns off"),
            ("floor(1);", "'math.floor' is an extension, which '--std book' turns off"),
        ],
    );
}

#[test]
fn check_has_the_same_help_lines() {
    for source in ["[].push(1);", "print \"a\" + 1;", "math.PI;", "print null;", "[].apend(1);"] {
        let errors =
            TestDirectory::new().with_file("a.lox", source).run("brolga check --error-format json a.lox").2;
        let error: Value = serde_json::from_str(&errors).unwrap();
        assert!(error["help"].is_string(), "{errors}");
        assert_eq!(error["help"], run_to_error("a.lox", "", source)["help"], "{source}");
    }
}
