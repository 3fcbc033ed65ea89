//! `brolga lox`.

use std::time::{SystemTime, UNIX_EPOCH};

use crate::{ProcessOutput, TestDirectory, create_output};

fn run_stage(arguments: &str, source: &str) -> ProcessOutput {
    TestDirectory::new().run_with_input(source, &format!("brolga lox {arguments} -"))
}

#[test]
fn tokenize_prints_the_type_the_lexeme_and_the_literal() {
    let expected = "\
NUMBER 123 123.0
DOT . null
STRING \"a\" a
STRING \"\" \n\
NUMBER 1.50 1.5
NUMBER 12345678 1.2345678E7
NUMBER 0.0001 1.0E-4
BANG_EQUAL != null
LEFT_BRACE { null
PLUS + null
EQUAL = null
SLASH / null
STAR * null
WHILE while null
IDENTIFIER _while2 null
EOF  null
";
    let source = "123. \"a\"\"\" 1.50 12345678 0.0001 !={ += /* while _while2 // comment";
    assert_eq!(run_stage("tokenize", source), create_output(0, expected, ""));
    assert_eq!(run_stage("tokenize", ""), create_output(0, "EOF  null\n", ""));
}

#[test]
fn tokenize_continues_after_an_error() {
    let errors = "[line 1] Error: Unexpected character.\n[line 2] Error: Unexpected character.\n[line 3] Error: Unterminated string.\n";
    assert_eq!(
        run_stage("tokenize", ",$\n[. \"a\n"),
        create_output(65, "COMMA , null\nDOT . null\nEOF  null\n", errors)
    );
}

#[test]
fn parse_prints_one_expression() {
    for (source, expected) in [
        ("(5 - 3) + -1", "(+ (group (- 5.0 3.0)) (- 1.0))\n"),
        ("1 - 2 - 3 * 4.25 >= 10000000 == !true", "(== (>= (- (- 1.0 2.0) (* 3.0 4.25)) 1.0E7) (! true))\n"),
        ("\"a b\" != nil;", "(!= a b nil)\n"),
    ] {
        assert_eq!(run_stage("parse", source), create_output(0, expected, ""));
    }
    for (source, expected) in [
        ("(72 +)", "[line 1] Error at ')': Expect expression.\n"),
        ("(1\n", "[line 2] Error at end: Expect ')' after expression.\n"),
        ("name", "[line 1] Error at 'name': Expect expression.\n"),
        ("\"a", "[line 1] Error: Unterminated string.\n[line 1] Error at end: Expect expression.\n"),
    ] {
        assert_eq!(run_stage("parse", source), create_output(65, "", expected));
    }
    let (status, _, errors) = run_stage("parse --recovery clox", &"(".repeat(100_000));
    assert!(status == 65 && errors.contains("Too deeply nested."), "{errors}");
}

#[test]
fn evaluate_prints_values_as_jlox_does() {
    for (source, expected) in [
        ("(5 - (3 - 1)) + -1", "2"),
        ("\"a\" + \"b\"", "ab"),
        ("!nil == true", "true"),
        ("0.1 + 0.2", "0.30000000000000004"),
        ("9999999", "9999999"),
        ("10000000", "1.0E7"),
        ("-123456789.5", "-1.234567895E8"),
        ("0.001", "0.001"),
        ("0.00025", "2.5E-4"),
        ("-0", "-0"),
        ("-1 / 0", "-Infinity"),
        ("0 / 0", "NaN"),
    ] {
        assert_eq!(run_stage("evaluate", source), create_output(0, &format!("{expected}\n"), ""));
    }
    assert_eq!(
        run_stage("evaluate", "\n-\"a\""),
        create_output(70, "", "Operand must be a number.\n[line 2]\n")
    );
}

#[test]
fn run_has_the_books_language_and_jloxs_errors() {
    let source = "fun f() {\n  return len;\n}\nprint 1000 * 100000;\nf();";
    assert_eq!(
        run_stage("run", source),
        create_output(70, "1.0E8\n", "Undefined variable 'len'.\n[line 2]\n")
    );
}

#[test]
fn the_clock_is_unix_time() {
    let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap().as_secs();
    let source = format!("var f = clock; print clock() >= {now} and f() >= {now};");
    assert_eq!(run_stage("run", &source).1, "true\n");
}

#[test]
fn each_recovery_reports_its_interpreters_errors() {
    const UNCLOSED_BLOCK: &str = "[line 2] Error at end: Expect '}' after block.\n";
    const CHARACTER: &str = "[line 2] Error: Unexpected character.\n";
    const NO_EXPRESSION: &str = "[line 1] Error at ';': Expect expression.\n";
    const NO_BRACE: &str = "[line 1] Error at '1': Expect '{' before function body.\n";
    const OWN_SUPERCLASS: &str = "[line 1] Error at 'A': A class can't inherit from itself.\n";
    for (source, jlox, clox) in [
        ("fun f() 1;\n", &[NO_BRACE][..], &[NO_BRACE, UNCLOSED_BLOCK][..]),
        ("{ class A < A {} }\n", &[OWN_SUPERCLASS], &[OWN_SUPERCLASS, UNCLOSED_BLOCK]),
        ("{{\n", &[UNCLOSED_BLOCK, UNCLOSED_BLOCK], &[UNCLOSED_BLOCK, UNCLOSED_BLOCK]),
        (
            "print; print 1;\nf(1 # 2);",
            &[CHARACTER, NO_EXPRESSION, "[line 2] Error at '2': Expect ')' after arguments.\n"],
            &[NO_EXPRESSION, CHARACTER],
        ),
    ] {
        assert_eq!(run_stage("run", source), create_output(65, "", &jlox.concat()), "{source}");
        assert_eq!(
            run_stage("run --recovery clox", source),
            create_output(65, "", &clox.concat()),
            "{source}"
        );
    }
    let errors = "[line 1] Error at '2': Expect end of expression.\n";
    assert_eq!(run_stage("evaluate --recovery clox", "1 2"), create_output(65, "", errors));
    assert_eq!(TestDirectory::new().run("LOX_ERROR_RECOVERY=rlox brolga lox run -").0, 64);
}
