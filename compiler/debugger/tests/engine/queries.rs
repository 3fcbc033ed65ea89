//! Breakpoints, watchpoints and queries.

use brolga_debugger::Direction::{Backward, Forward};
use brolga_debugger::*;

use crate::{evaluate_to_text, open_at_marker, open_session};

/// Formats each write to `expression` as its line and value.
pub fn format_writes(session: &mut Session, expression: &str) -> String {
    let watch_target = session.locate_watch_target(expression, 0).unwrap();
    let found = session.find_writes(&watch_target, 1, 100).unwrap().found;
    found
        .iter()
        .map(|write| format!("{}:{}", write.line.number, write.value.text))
        .collect::<Vec<_>>()
        .join(" ")
}

#[test]
fn a_local_belongs_to_one_call() {
    let source = "fun f(n) {\nvar x = n;\nif (n == 2) f(3);\nx = x * 10;\nif (n == 2)\nprint x; // here\n}\nf(1); f(2); f(4);";
    assert_eq!(format_writes(&mut open_at_marker("lox", source), "x"), "2:2 4:20");
}

#[test]
fn a_captured_variable_is_followed_into_its_closures() {
    let source = "fun counter(n) {\nfun next() { n = n + 1; }\nreturn next;\n}\n\
                  var a = counter(10); var b = counter(20);\na(); b(); a();\nprint 1; // here";
    assert_eq!(format_writes(&mut open_at_marker("lox", source), "a.n"), "1:10 2:11 2:12");
}

#[test]
fn a_field_belongs_to_one_object_and_can_be_watched_before_it_exists() {
    let source = "class P {}\nvar p = P(); var q = P();\nprint 1; // here\nq.x = 1;\np.x = 2;\nvar r = p; r.x = 3; r.y = 4;";
    assert_eq!(format_writes(&mut open_at_marker("lox", source), "p.x"), "5:2 6:3");
}

#[test]
fn pop_writes_the_element_that_it_removes() {
    let source =
        "proc main() [\nxs = [1, 2]\nprint(xs) # here\npop(xs)\npush(xs, 3)\npop(xs)\npop(xs)\npop(xs)\n]";
    let mut session = open_at_marker("fun", source);
    let found = ["xs[0]", "xs[1]", "xs[2]"].map(|element| format_writes(&mut session, element));
    assert_eq!(found, ["2:1 7:undefined", "2:2 4:undefined 5:3 6:undefined", ""]);
}

#[test]
fn elements_and_entries_are_followed_as_their_collections_grow() {
    let source = "proc main() [\nxs = [1]\nd = {a: 1}\nprint(xs) # here\n\
                  for i in range(40) [\npush(xs, i)\nd[i] = 0 - i\n]\nxs[0] = 2\nxs[30] = 3\nd[\"a\"] = 4\nd[\"30\"] = 5\n]";
    let mut session = open_at_marker("fun", source);
    let found = ["xs[0]", "xs[30]", "d.a", "d[30]"].map(|expression| format_writes(&mut session, expression));
    assert_eq!(found, ["2:1 9:2", "6:29 10:3", "3:1 11:4", "7:-30 12:5"]);
}

#[test]
fn a_watchpoint_stops_after_a_write_going_forward_and_before_it_going_back() {
    let mut session = open_at_marker("lox", "var x = 1;\nx = 2; // here\nprint x;\nx = 3;\nprint x;");
    let watch_target = session.locate_watch_target("x", 0).unwrap();
    session.add_breakpoint(Trigger::Write(watch_target.clone()), None).unwrap();
    for (direction, line, x) in [(Forward, 3, "2"), (Forward, 5, "3"), (Backward, 4, "2"), (Backward, 2, "1")]
    {
        assert!(matches!(session.resume(ResumeMode::Continue, direction).unwrap(), Stop::Watchpoint(..)));
        assert_eq!((session.position().line, evaluate_to_text(&session, "x").as_str()), (line, x));
    }
    assert_eq!(session.find_last_write(&watch_target).unwrap().map(|write| write.step), Some(1));
}

#[test]
fn calls_are_listed_with_their_results_a_page_at_a_time() {
    let mut session =
        open_session("kaleidoscope", "def fib(n) if n < 2 then n else fib(n - 1) + fib(n - 2);\nfib(3);");
    let format_call = |call: &Call| format!("{}->{}", call.arguments[0].value, call.result.as_ref().unwrap());
    let first = session.find_calls("fib", 1, 3).unwrap();
    let rest = session.find_calls("fib", first.next_step.unwrap(), 3).unwrap();
    assert_eq!(
        first.found.iter().chain(&rest.found).map(format_call).collect::<Vec<_>>(),
        ["3->2", "2->1", "1->1", "0->0", "1->1"]
    );
    assert_eq!(rest.next_step, None);
    session.go_to(rest.found[0].step).unwrap();
    assert_eq!((session.position().depth, evaluate_to_text(&session, "n").as_str()), (4, "0"));
}

#[test]
fn each_output_line_maps_to_the_step_that_printed_it() {
    let mut session = open_session("lox", "for (var i = 1; i <= 30000; i = i + 1)\nprint i;");
    for line in [12775, 1, 30000, 12774, 12773, 2] {
        let step = session.find_output_step(line).unwrap();
        session.go_to(step).unwrap();
        assert_eq!((session.position().line, evaluate_to_text(&session, "i")), (2, line.to_string()));
        assert_eq!(session.find_output_line(session.position().output_length).unwrap(), line);
    }
    assert_eq!(session.find_output_step(30001).unwrap_err().to_string(), "the output has no line 30001");
}

#[test]
fn breakpoints_resolve_locations_and_evaluate_conditions() {
    let mut session = open_session(
        "lox",
        "class A { m(n) { print n; } }\n\n// Nothing.\nfor (var i = 0; i < 5; i = i + 1) A().m(i);",
    );
    assert_eq!(
        session.add_breakpoint(crate::create_line_trigger(2), Some("nothing")).unwrap().trigger,
        crate::create_line_trigger(4)
    );
    session.add_breakpoint(Trigger::Function("m".to_owned()), Some("n % 2 == 1")).unwrap();
    let condition_error = Some("there is no variable 'nothing' here".to_owned());
    assert_eq!(session.resume(ResumeMode::Continue, Forward).unwrap(), Stop::Breakpoint(1, condition_error));
    for (direction, n) in [(Forward, "1"), (Forward, "3"), (Backward, "1")] {
        assert_eq!(session.resume(ResumeMode::Continue, direction).unwrap(), Stop::Breakpoint(2, None));
        assert_eq!(evaluate_to_text(&session, "n"), n);
    }
    assert!(session.add_breakpoint(crate::create_line_trigger(5), None).is_err());
    assert!(session.add_breakpoint(Trigger::Function("clock".to_owned()), None).is_err());
}
