//! How rejected programs are reported.

use serde_json::{Value, json};

use crate::{TestDirectory, create_output};

const TWO_ERRORS: &str = "var = 1;\nprint (2";

#[test]
fn run_and_build_use_the_books_form_and_other_commands_name_the_file() {
    let directory = TestDirectory::new().with_file("a.lox", TWO_ERRORS);
    let book_format =
        "[line 1] Error at '=': Expect variable name.\n[line 2] Error at end: Expect ')' after expression.\n";
    let short = "a.lox:1:5: error: Expect variable name.\na.lox:2:9: error: Expect ')' after expression.\n";
    for (command, expected) in [
        ("run", book_format),
        ("build", book_format),
        ("check", short),
        ("emit ast", short),
        ("run --error-format short", short),
    ] {
        assert_eq!(
            directory.run(&format!("brolga {command} a.lox")),
            create_output(65, "", expected),
            "{command}"
        );
    }
}

#[test]
fn the_human_form_marks_the_source() {
    let expected = "\
error: Expect ';' after value.
 --> <stdin>:2:1
  |
1 | print 1
  |        - add ';' here
2 | print 2;
  | ^^^^^
";
    assert_eq!(
        TestDirectory::new().run_with_input("print 1\nprint 2;", "brolga --error-format human -"),
        create_output(65, "", expected)
    );
}

#[test]
fn the_json_form_has_one_object_a_line() {
    let (_, _, errors) =
        TestDirectory::new().run_with_input(TWO_ERRORS, "brolga check --error-format json -");
    let parse_start = |line| serde_json::from_str::<Value>(line).unwrap()["start"].take();
    let starts: Vec<Value> = errors.lines().map(parse_start).collect();
    assert_eq!(starts, [json!({"line": 1, "column": 5}), json!({"line": 2, "column": 9})]);
}

/// Each entry is a prefix, an opening delimiter, the innermost text, a closing delimiter, and a suffix.
const NESTINGS: [[&str; 5]; 7] = [
    ["print ", "(", "1", ")", ";"],
    ["print ", "- -", "1", "", ";"],
    ["var a; print ", "a = ", "1", "", ";"],
    ["fun f(x) { return x; } print ", "f(", "1", ")", ";"],
    ["", "{", "print 1;", "}", ""],
    ["", "if (true) ", "print 1;", "", ""],
    ["", "fun f() {", "print 1;", "} f();", ""],
];

const CHAINS: [[&str; 5]; 4] = [
    ["print 1", "", "", " * 1", ";"],
    ["print 1", "", "", " or 2", ";"],
    ["class A {} var a = A(); a.a = a; a.b = 1; print a", "", "", ".a", ".b;"],
    ["", "if (false) {} else ", "print 1;", "", ""],
];

fn generate_nested_program([prefix, open, middle, close, suffix]: [&str; 5], count: usize) -> String {
    [prefix, &open.repeat(count), middle, &close.repeat(count), suffix].concat()
}

#[test]
fn deep_programs_within_the_limits_compile() {
    let directory = TestDirectory::new();
    for shape in NESTINGS {
        assert_eq!(
            directory.run_with_input(generate_nested_program(shape, 900), "brolga -O0 -"),
            create_output(0, "1\n", ""),
            "{shape:?}"
        );
    }
    for shape in CHAINS {
        assert_eq!(
            directory.run_with_input(generate_nested_program(shape, 99_000), "brolga check -"),
            create_output(0, "", ""),
            "{shape:?}"
        );
    }
}

#[test]
fn deeper_programs_get_one_error() {
    let directory = TestDirectory::new();
    let chains_in_brackets = format!("print {}1{};", "(".repeat(10), ("+1".repeat(25_000) + ")").repeat(10));
    for program in NESTINGS
        .into_iter()
        .chain(CHAINS)
        .map(|shape| generate_nested_program(shape, 200_000))
        .chain([chains_in_brackets])
    {
        let (status, _, errors) = directory.run_with_input(&program, "brolga -");
        assert_eq!((status, errors.lines().count()), (65, 1), "{program:.50}");
        assert!(errors.ends_with("Too deeply nested.\n"), "{program:.50}: {errors}");
    }
}

#[test]
fn syntax_from_other_languages_gets_a_hint() {
    for (name, program, advice) in [
        ("a.k", "printd(1);", "declare it first, with 'extern printd(x);'"),
        ("a.k", "def f(x) x > 2;", "'def binary> 10 (a b) b < a;'"),
        ("a.fun", "proc main() [ print(1 != 2) ]", "Fun has no '!' or '!='."),
    ] {
        let (status, _, errors) = TestDirectory::new()
            .with_file(name, program)
            .run(&format!("brolga check --error-format human {name}"));
        assert!(status == 65 && errors.contains(advice), "{errors}");
    }
}

#[test]
fn an_unexpected_character_is_named_in_every_language_and_format() {
    for (character, description) in [
        ('\u{a0}', "U+00A0 (NO-BREAK SPACE)"),
        ('“', "'“' (U+201C LEFT DOUBLE QUOTATION MARK)"),
        ('\u{202e}', "U+202E (RIGHT-TO-LEFT OVERRIDE)"),
        ('🐦', "'🐦' (U+1F426 BIRD)"),
        ('\u{1b}', "U+001B"),
    ] {
        for (name, program) in [
            ("a.lox", "print ?1;"),
            ("a.k", "def f(x) ?x;"),
            ("a.wz", "program a: begin output(?1) end a."),
            ("a.fun", "proc main() [ print(?1) ]"),
        ] {
            let directory =
                TestDirectory::new().with_file(name, program.replace('?', &character.to_string()));
            for command in ["check", "emit tokens", "run --error-format human", "build --error-format json"] {
                let (status, _, errors) = directory.run(&format!("brolga {command} {name}"));
                let expected = format!("Unexpected character {description}.");
                assert!(status == 65 && errors.contains(&expected), "{command} {name}: {errors}");
            }
        }
    }
}

#[test]
fn the_books_form_does_not_name_an_unexpected_character() {
    let expected = create_output(65, "", "[line 1] Error: Unexpected character.\n");
    assert_eq!(TestDirectory::new().run_with_input("print\u{a0}1;", "brolga run -"), expected);
}

#[test]
fn an_unexpected_character_is_named_in_the_repl_signatures_and_debugger_expressions() {
    let directory =
        TestDirectory::new().with_file("a.lox", "var a = 1;").with_file("a.lox.sig", "var\u{200b}a: Number");
    for (input, line) in [
        ("print\u{200b}1;", "brolga repl"),
        ("", "brolga check a.lox"),
        ("print 1 +\u{200b}1", "brolga debug a.lox"),
    ] {
        let (_, _, errors) = directory.run_with_input(input, line);
        assert!(errors.contains("U+200B (ZERO WIDTH SPACE)"), "{line}: {errors}");
    }
}
