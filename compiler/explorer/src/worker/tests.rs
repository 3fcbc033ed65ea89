//! Compares Run and playback with the time-travel debugger, which runs compiled code, on generated programs.

use std::time::Duration;

use brolga_debugger::{Direction, Limits, ResumeMode, Session, StepKind};
use brolga_driver::{Compilation, Libraries};
use brolga_testsuite::Language;
use serde_json::{Value, json};

use super::RequestHandler;

const SEED_COUNT: u64 = 6;
const MAX_STATEMENT_COUNT: usize = 150;

/// A statement's source offset, and the innermost frame's variables.
type Statement = (u64, Vec<String>);

/// Objects are numbered differently, so this leaves their numbers out.
fn format_variable(name: &str, text: &str) -> String {
    format!("{name} = {}", text.split('#').next().unwrap())
}

fn list_debugger_statements(session: &mut Session) -> Vec<Statement> {
    let mut statements = Vec::new();
    while session.position().ending().is_none() && statements.len() < MAX_STATEMENT_COUNT {
        if session.position().kind == StepKind::Statement {
            let state = session.read_state(Limits { frames: 1, objects: 0, parts: 0, text: 40 }).unwrap();
            let variables =
                state.frames[0].variables.iter().take(64).map(|it| format_variable(&it.name, &it.value.text));
            statements.push((state.position.span.start.into(), variables.collect()));
        }
        session.resume(ResumeMode::Step, Direction::Forward).unwrap();
    }
    statements
}

fn extract_statement(snapshot: &Value) -> Option<Statement> {
    let slots = snapshot["stack"].as_array()?.last()?["slots"].as_array()?;
    let is_return = slots.iter().any(|slot| slot["name"] == "returns" || slot["name"] == "call returned");
    let variables =
        slots.iter().map(|it| format_variable(it["name"].as_str().unwrap(), it["text"].as_str().unwrap()));
    (!is_return && snapshot["ending"].is_null())
        .then(|| (snapshot["span"]["start"].as_u64().unwrap(), variables.collect()))
}

fn check_language(name: &str) {
    let language = Language::from_name(name).unwrap();
    let mut handler = RequestHandler::new(|| Duration::ZERO);
    let mut send_request = |request: Value| {
        serde_json::from_str::<Value>(&handler.handle_request(request.to_string().as_bytes())).unwrap()
    };
    for seed in 0..SEED_COUNT {
        let text = language.generate_program(seed).to_source();
        let compiler_language = brolga_driver::Language::from_name(name).unwrap();
        let compilation =
            Compilation::new(compiler_language, "test", text.clone(), Libraries::default()).unwrap();
        let mut session = Session::from_program(&compilation, language.input.into(), ".".as_ref()).unwrap();
        let expected = list_debugger_statements(&mut session);

        let (program, input) = (json!({ "language": name, "text": text }), language.input);
        let mut get_snapshot = |grain: &str, step: u64| {
            let run = json!({ "program": program, "input": input });
            send_request(json!({ "ask": "moment", "run": run, "grain": grain, "target": { "step": step } }))
        };
        let end = get_snapshot("statement", u64::MAX);
        let steps = 1..=end["last"].as_u64().unwrap();
        let statements = steps.filter_map(|step| extract_statement(&get_snapshot("statement", step)));
        assert_eq!(statements.take(MAX_STATEMENT_COUNT).collect::<Vec<_>>(), expected, "seed {seed}");
        for step in (1..end["position"].as_u64().unwrap()).rev().step_by(97).take(40) {
            assert!(get_snapshot("instruction", step)["instruction"].is_object(), "seed {seed}, step {step}");
        }

        let run = send_request(json!({ "ask": "run", "program": program, "input": input }));
        let output = run["output"].as_str().unwrap();
        assert!(output.ends_with(end["output"].as_str().unwrap().trim_start_matches('…')), "seed {seed}");
        assert_eq!(run["ending"], end["ending"], "seed {seed}");
        session.go_to(u64::MAX).unwrap();
        assert_eq!(session.read_recent_output(u64::MAX).unwrap(), output, "seed {seed}");
    }
}

#[test]
fn lox_agrees_with_the_debugger() {
    check_language("lox");
}

#[test]
fn fun_agrees_with_the_debugger() {
    check_language("fun");
}

#[test]
fn kaleidoscope_agrees_with_the_debugger() {
    check_language("kaleidoscope");
}

#[test]
fn winzig_agrees_with_the_debugger() {
    check_language("winzig");
}
