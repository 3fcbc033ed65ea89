//! State inspection and expression evaluation.

use brolga_debugger::*;

use crate::{evaluate_to_text, open_at_marker, open_session};

/// Formats each step as its line, kind and return value.
fn format_steps(mut session: Session) -> String {
    let mut steps = Vec::new();
    loop {
        let State { position, result, .. } = session.read_state(Limits::default()).unwrap();
        let result = result.map_or(String::new(), |result| result.text);
        steps.push(match position.kind {
            StepKind::Leave => format!("{}:leave={result}", position.line),
            StepKind::Back => format!("{}:back={result}", position.line),
            StepKind::End(_) => return steps.join(" "),
            _ => position.line.to_string(),
        });
        session.resume(ResumeMode::Step, Direction::Forward).unwrap();
    }
}

#[test]
fn steps_are_statements_loop_tests_and_returns() {
    let lox = "fun twice(n) {\nreturn 2 * n;\n}\nvar n = 1;\nwhile (n < 2)\nn = twice(n) + clock() * 0;";
    assert_eq!(format_steps(open_session("lox", lox)), "1 4 5 6 2 2:leave=2 6:back=2 5");
    let fun = "fun id(x) [\nreturn x\n]\nproc main() [\nys = map(id, [7])\n]";
    assert_eq!(
        format_steps(open_session("fun", fun)),
        "5 2 2:leave=7 5:back=7 6 6:leave=undefined 6:back=undefined"
    );
    let kaleidoscope = "def sign(x)\nif x < 0\nthen 0 - 1\nelse 1;\nsign(5);";
    assert_eq!(format_steps(open_session("kaleidoscope", kaleidoscope)), "5 2 4 4:leave=1 5:back=1");
}

#[test]
fn an_empty_program_has_only_its_end() {
    let session = open_session("lox", "");
    assert_eq!((session.total_steps(), session.position().ending()), (Some(1), Some(&Ending::Finished)));
}

#[test]
fn typed_variables_show_as_their_types() {
    let source = "program p:\ntype colour = (red, green);\nvar c: colour; letter: char; flag: boolean; n: integer;\n\
                  begin c := green; letter := 'x'; flag := true; n := -7;\noutput(n) # here\nend p.";
    let session = open_at_marker("winzig", source);
    let actual = ["c", "letter", "flag", "n / 2", "c = green and letter <> 'y'"]
        .map(|item| evaluate_to_text(&session, item));
    assert_eq!(actual, ["green", "'x'", "true", "-3", "true"]);
}

#[test]
fn expressions_evaluate_or_report_errors() {
    let session =
        open_at_marker("fun", "proc main() [\nd = {xs: [1, \"two\"], n: 5}\nd[7] = d\nprint(d) # here\n]");
    for (expression, expected) in [
        ("d", r#"dictionary#2 {"xs": list#1, "n": 5, "7": dictionary#2}"#),
        ("d.xs[1] + \"!\"", "\"two!\""),
        ("list#1[0] + #2[\"n\"] * -2", "-9"),
        ("d[7] == d and d[\"7\"] != d.xs", "true"),
        ("count(d.xs) % 2 == 0 or missing", "true"),
        ("d.xs[9] == undefined", "true"),
        ("d.xs[0.5]", "0.5 is not a valid index"),
        ("d + 1", "dictionary#2 is not a number"),
        ("d.n.x", "5 has no field 'x'"),
        ("e", "there is no variable 'e' here"),
        ("#9", "no variable leads to an object #9 at this step"),
        ("push(d, 1)", "calls could have side effects, so an expression can only call len() or count()"),
        ("(1 +", "expected a value at the end of the expression"),
        ("1 2", "expected an operator, not '2'"),
        (&"(".repeat(100_000), "the expression has more than 100 parts"),
    ] {
        assert_eq!(evaluate_to_text(&session, expression), expected);
    }
}

#[test]
fn an_oversized_string_is_truncated() {
    let session = open_at_marker(
        "lox",
        "var s = \"é\"; for (var i = 0; i < 26; i = i + 1) s = s + s;\nprint 1; // here",
    );
    let state = session.read_state(Limits { text: 5, ..Limits::default() }).unwrap();
    assert_eq!(state.globals[0].value.text, "\"éé\"...");
    assert_eq!(evaluate_to_text(&session, "s == s"), "an expression cannot use a string of more than 64 MiB");
}

#[test]
fn an_overflowed_stack_can_be_read_and_stepped_back_from() {
    let mut session = open_session("lox", "fun down(n) { down(n + 1); }\ndown(1);");
    session.go_to(u64::MAX).unwrap();
    assert_eq!(session.position().ending(), Some(&Ending::Failed("Stack overflow.".to_owned())));
    let depth = session.position().depth as usize;
    assert_eq!(evaluate_to_text(&session, "n"), (depth - 1).to_string());
    assert_eq!(
        session.read_frames(depth - 2..depth + 5).unwrap().iter().map(|item| item.line).collect::<Vec<_>>(),
        [1, 2]
    );
    session.resume(ResumeMode::Finish(0), Direction::Backward).unwrap();
    assert_eq!(evaluate_to_text(&session, "n"), (depth - 2).to_string());
}
