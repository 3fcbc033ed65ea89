//! Results, completion, highlighting and `:globals` in the REPL, through a real pseudo-terminal.

use crate::TestDirectory;
use crate::terminal::{LINE_ACCEPTED, Terminal};

const CLASSES: &str = "class Named { getName() { return this.name; } } \
    class Job < Named { init(name, next) { this.name = name; this.next = next; } explode() { exit(9); } }";

/// Enters each input in one session, and compares the lines of its response.
fn check_session(language: &str, steps: &[(&str, &[&str])]) {
    let directory = TestDirectory::new();
    let mut terminal = Terminal::start_language(&directory, "", language);
    for (input, expected) in steps {
        assert_eq!(terminal.enter_line(input), *expected, "{input}");
    }
}

#[test]
fn a_result_shows_fields_elements_strings_and_cycles() {
    check_session(
        "lox",
        &[
            (CLASSES, &[]),
            ("var job = Job(\"a\", Job(\"b\", nil));", &[]),
            ("job", &[r#"Job {name: "a", next: Job {name: "b", next: nil}}"#]),
            (
                "job.next.next = job; job.extra = [-0, Job]; job",
                &[r#"Job {name: "a", next: Job {name: "b", next: <cycle>}, extra: [-0, Job]}"#],
            ),
            (
                "var empty = Named(); [empty, empty, {1: true, \"1\": job.getName}]",
                &[r#"[Named {}, Named {}, {1: true, "1": <fn getName>}]"#],
            ),
            ("\"a\" + chr(10) + chr(27) + chr(155)", &[r#""a\n\u001b\u009b""#]),
            ("print \"plain\"; print job;", &["plain", "Job instance"]),
        ],
    );
    check_session(
        "fun",
        &[
            ("\"a\"", &["\"a\""]),
            ("d = {a: [1, \"x\"]}", &[]),
            ("d[2] = d", &[]),
            ("d", &[r#"{"a": [1, "x"], "2": <cycle>}"#]),
        ],
    );
}

#[test]
fn a_result_has_a_bounded_size() {
    let directory = TestDirectory::new();
    let mut terminal = Terminal::start_language(&directory, "", "lox");
    terminal.enter_line("var text = \"ab\"; var shared = []; var chain = [1];");
    terminal.enter_line(
        "for (var i = 0; i < 24; i += 1) { text += text; shared = List(30, shared); chain = [chain]; }",
    );
    assert_eq!(terminal.enter_line("chain"), ["[[[[[[[...]]]]]]]"]);
    assert_eq!(terminal.enter_line("text"), [format!("\"{}\"...", "ab".repeat(1000))]);
    let lines = terminal.enter_line("List(100000, 7)");
    assert_eq!((lines.len(), lines.concat().matches('7').count()), (7, 100), "{lines:?}");
    assert!(lines[5].ends_with("... 99900 more") && lines.iter().all(|line| line.len() <= 80), "{lines:?}");
    assert_eq!(terminal.enter_line("shared").concat().matches("[...]").count(), 30);
}

#[test]
fn underscore_is_the_last_result_unless_it_is_defined() {
    check_session(
        "lox",
        &[
            ("[6]", &["[6]"]),
            ("print 1; _[0] * 7", &["1", "42"]),
            ("_ + 1;", &[]),
            (":type _ + 1", &["Number"]),
            ("_", &["42"]),
            ("var _ = _ + 1;", &[]),
            ("1", &["1"]),
            ("_", &["43"]),
        ],
    );
    check_session(
        "fun",
        &[
            ("6", &["6"]),
            ("print(1)", &["1"]),
            ("_ * 7", &["42"]),
            ("_ = _ + 1", &[]),
            ("1", &["1"]),
            ("_", &["43"]),
        ],
    );
    check_session(
        "fun",
        &[("6", &["6"]), ("fun _(x) [ return x + 1 ]", &[]), ("1", &["1"]), ("map(_, [1])", &["[2]"])],
    );
    check_session(
        "kaleidoscope",
        &[
            ("6;", &["Evaluated to 6.000000"]),
            ("_ * 7; _ + 1;", &["Evaluated to 42.000000", "Evaluated to 43.000000"]),
            ("def unary_(x) 0 - x; _ 2;", &["Evaluated to -2.000000"]),
        ],
    );
}

#[test]
fn tab_completes_members_without_running_code() {
    check_session(
        "lox",
        &[
            (CLASSES, &[]),
            ("var job = Job(\"a\", Job(\"b\", nil)); var index = {\"first\": [job]}; job.late = 3;", &[]),
            ("job.ne\t.getN\t()", &["\"b\""]),
            ("job.l\t", &["3"]),
            ("index[\"first\"][0].ne\t", &["Job {name: \"b\", next: nil}"]),
            ("_.na\t.up\t()", &["\"B\""]),
            ("\"x\".u\t()", &["\"X\""]),
        ],
    );
    let directory = TestDirectory::new();
    let mut terminal = Terminal::start_language(&directory, "", "lox");
    terminal.enter_line(&format!("{CLASSES} var job = Job(1, 2);"));
    terminal.send_keys("job.explode().\tx\x15job.\t\t");
    terminal.read_until("explode ");
    let listed = terminal.read_until("lox> ");
    assert_eq!(listed.split_whitespace().take(4).collect::<Vec<_>>(), ["getName", "init", "name", "next"]);
}

#[test]
fn globals_are_listed_with_their_types() {
    let expected = [
        "A: Class<A>",
        "_: Bool",
        "a: A",
        "half: (Any) -> Number",
        "n: Nil",
        "s: String",
        "xs: List<Number>",
    ];
    check_session(
        "lox",
        &[
            (":globals", &[]),
            (
                "class A {} var a = A(); var n; var s = 1; s = \"s\"; var xs = [1]; fun half(x) { return x / 2; } true",
                &["true"],
            ),
            (":globals", &expected),
        ],
    );
    check_session(
        "fun",
        &[
            ("fun half(x) [ return x / 2 ]", &[]),
            ("d = {a: 1}", &[]),
            (":g", &["d: Dict<Number>", "half: (Any) -> Number"]),
        ],
    );
    check_session(
        "kaleidoscope",
        &[("def add(a b) a + b;", &[]), (":globals", &["add: (Number, Number) -> Number"])],
    );
}

#[test]
fn input_is_highlighted_unless_colour_is_turned_off() {
    let paint = |code: u8, text: &str| format!("\x1b[{code}m{text}\x1b[0m");
    let directory = TestDirectory::new();
    for (language, line, expected) in [
        (
            "lox",
            "var iffy = \"if\"; // 1",
            format!("{} iffy = {};{}", paint(35, "var"), paint(32, "\"if\""), paint(2, " // 1")),
        ),
        ("lox", ":type `a${1}b", format!(":type {}{}{}", paint(32, "`a${"), paint(36, "1"), paint(32, "}b"))),
        (
            "fun",
            "true or 1 # x",
            format!("{} {} {}{}", paint(35, "true"), paint(35, "or"), paint(36, "1"), paint(2, " # x")),
        ),
        ("kaleidoscope", "def f() .5;", format!("{} f() {};", paint(35, "def"), paint(36, ".5"))),
    ] {
        let read_echo = |variables| {
            let mut terminal = Terminal::start_language(&directory, variables, language);
            terminal.send_keys(&format!("{line}\r"));
            terminal.read_until(LINE_ACCEPTED)
        };
        assert!(read_echo("").contains(&expected), "{line}");
        assert!(!read_echo("NO_COLOR=1").contains("\x1b[0m"), "{line}");
    }
    let mut terminal = Terminal::start_language(&directory, "", "lox");
    terminal.enter_incomplete_line("\"first");
    terminal.send_keys("if\" or 1");
    terminal.read_until(&format!("{} {} {}", paint(32, "if\""), paint(35, "or"), paint(36, "1")));
}

#[test]
fn an_else_on_the_next_line_continues_the_if() {
    check_session(
        "lox",
        &[("if (nil) { print 1; }", &[]), ("else if (2) { print 2; }", &["2"]), ("else { print 3; }", &[])],
    );
}

#[test]
fn a_trace_names_the_input_and_the_loaded_file() {
    let directory = TestDirectory::new().with_file("library.lox", "fun negate(x) {\n  return -x;\n}");
    let mut terminal = Terminal::start_language(&directory, "NO_COLOR=1", "lox");
    terminal.enter_line(":load library.lox");
    let report = terminal.enter_line("negate(nil)").join("\n");
    assert!(report.contains("library.lox:2:10 in negate") && report.contains("<input 1>:1:"), "{report}");
}
