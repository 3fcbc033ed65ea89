//! Property tests on generated programs: each sequence of resume commands stops where a model predicts, in the same
//! state as a linear run and as the reference interpreter.

use std::collections::BTreeMap;

use brolga_debugger::*;
use brolga_testsuite::reference::stops::{self, InspectionMode, Variables};
use brolga_testsuite::{Language, reference};
use fastrand::Rng;

use crate::open_session_with;

const SEED_COUNT: u64 = 8;
/// More seeds are used until the reference has recorded every stop of this many programs.
const MIN_INSPECTED_COUNT: usize = 3;
const MOVE_COUNT: usize = 40;
const NO_LIMITS: Limits = Limits { frames: usize::MAX, objects: 0, parts: 0, text: usize::MAX };

fn check_language(language: &str) {
    let language = Language::from_name(language).unwrap();
    let mut stops_compared = 0;
    let mut inspected_count = 0;
    for seed in 0.. {
        if seed >= SEED_COUNT && inspected_count >= MIN_INSPECTED_COUNT {
            break;
        }
        let source = language.generate_program(seed).to_source();
        let inspected_run =
            Some(language.interpret_with_inspection(
                &source,
                InspectionMode::Record { statements: None, assigns: false },
            ))
            .filter(|run| run.termination != reference::Termination::Aborted && !run.omits_stops);
        if seed >= SEED_COUNT && inspected_run.is_none() {
            continue;
        }
        inspected_count += usize::from(inspected_run.is_some());
        println!("seed {seed}");
        let open_session = || open_session_with(language.name, &source, language.input);
        let (mut linear_session, mut random) = (open_session(), Rng::with_seed(seed));
        let positions = collect_positions(&mut linear_session);
        assert_same_ending(&linear_session, &language.interpret(&source));

        let visited = move_randomly(&mut linear_session, &positions, &mut random);
        let stops = inspected_run.map_or(BTreeMap::new(), |run| index_stops_by_step(run.stops, &positions));
        let mut fresh_session = open_session();
        for (step, state) in visited {
            fresh_session.go_to(step).unwrap();
            assert_eq!(fresh_session.read_state(Limits::default()).unwrap(), state);
            if let Some(stop) = stops.get(&step) {
                assert_same_variables(&fresh_session, stop, language.name);
                stops_compared += 1;
            }
        }
    }
    assert!(stops_compared > SEED_COUNT);
}

/// Single-steps to the end of the run, and returns every position.
fn collect_positions(session: &mut Session) -> Vec<Position> {
    let mut positions = vec![session.position().clone()];
    while session.resume(ResumeMode::Step, Direction::Forward).unwrap() != Stop::Boundary {
        positions.push(session.position().clone());
    }
    positions
}

/// Executes random resume commands, and returns the state after each.
fn move_randomly(session: &mut Session, positions: &[Position], random: &mut Rng) -> BTreeMap<u64, State> {
    let mut visited = BTreeMap::new();
    let breakpoint_position = &positions[random.usize(..positions.len())];
    let is_on_line =
        |item: &&Position| item.kind == StepKind::Statement && item.line == breakpoint_position.line;
    // Other tests cover breakpoints on lines with several statements.
    let is_single_statement = breakpoint_position.kind == StepKind::Statement
        && positions.iter().filter(is_on_line).all(|item| item.span == breakpoint_position.span);
    let breakpoint_span = is_single_statement.then_some(breakpoint_position.span);
    if is_single_statement {
        session.add_breakpoint(crate::create_line_trigger(breakpoint_position.line), None).unwrap();
    }
    for _ in 0..MOVE_COUNT {
        let mode = random
            .choice([
                ResumeMode::Step,
                ResumeMode::Next,
                ResumeMode::Next,
                ResumeMode::Finish(0),
                ResumeMode::Continue,
            ])
            .unwrap();
        let direction = if random.bool() { Direction::Forward } else { Direction::Backward };
        if random.bool() {
            session.go_to(random.u64(1..=positions.len() as u64)).unwrap();
        }
        let from = session.position().clone();
        session.resume(mode, direction).unwrap();
        let is_goal = |to: &&Position| {
            to.kind == StepKind::Statement && Some(to.span) == breakpoint_span
                || match mode {
                    ResumeMode::Step => true,
                    ResumeMode::Next
                        if direction == Direction::Backward
                            && (from.kind == StepKind::Back || from.depth == 0) =>
                    {
                        true
                    }
                    ResumeMode::Next => {
                        to.depth < from.depth || to.depth == from.depth && to.kind != StepKind::Back
                    }
                    ResumeMode::Finish(_) => to.depth < from.depth,
                    ResumeMode::Continue => false,
                }
        };
        let expected = match direction {
            Direction::Forward => positions[from.step as usize..].iter().find(is_goal).or(positions.last()),
            Direction::Backward => {
                positions[..from.step as usize - 1].iter().rfind(is_goal).or(positions.first())
            }
        };
        assert_eq!(Some(session.position()), expected, "{mode:?} {direction:?} from {from:?}");
        visited.insert(session.position().step, session.read_state(Limits::default()).unwrap());
    }
    visited
}

fn assert_same_ending(session: &Session, reference: &reference::Execution) {
    let expected = match &reference.termination {
        reference::Termination::Failed(message) => Ending::Failed(message.clone()),
        _ => Ending::Finished,
    };
    assert_eq!(session.position().ending(), Some(&expected));
    assert_eq!(session.output(0..u64::MAX).unwrap(), reference.output);
    if expected.is_failure() {
        let lines =
            session.read_state(NO_LIMITS).unwrap().frames.into_iter().map(|frame| frame.line as usize);
        assert_eq!(
            lines.collect::<Vec<_>>(),
            reference.trace.iter().map(|frame| frame.line).collect::<Vec<_>>()
        );
    }
}

/// Maps step numbers to the reference's stops, which occur at statements and at a failure, but not at returns.
fn index_stops_by_step(stops: Vec<stops::Stop>, positions: &[Position]) -> BTreeMap<u64, stops::Stop> {
    let is_stop =
        |item: &&Position| item.kind == StepKind::Statement || item.ending().is_some_and(Ending::is_failure);
    let actual: Vec<&Position> = positions.iter().filter(is_stop).collect();
    assert_eq!(
        actual.iter().map(|position| (position.line, position.depth as usize)).collect::<Vec<_>>(),
        stops.iter().map(|stop| (stop.frames[0].line, stop.frames.len())).collect::<Vec<_>>()
    );
    actual.into_iter().map(|position| position.step).zip(stops).collect()
}

fn assert_same_variables(session: &Session, stop: &stops::Stop, language: &str) {
    let state = session.read_state(NO_LIMITS).unwrap();
    let format_variables = |variables: &[Variable], frame: usize| -> Variables {
        let text = |item: &Variable| {
            if language == "winzig" {
                format_ordinal(session, item, frame)
            } else {
                format_with_fields(session, &item.value)
            }
        };
        variables.iter().map(|variable| (variable.name.clone(), text(variable))).collect()
    };
    let globals = format_variables(&state.globals, usize::MAX);
    assert!(
        stop.globals.iter().all(|(name, text)| globals.get(name) == Some(text)),
        "{globals:?} {:?}",
        stop.globals
    );
    for (index, (actual, expected)) in state.frames.iter().zip(&stop.frames).enumerate() {
        assert_eq!(actual.line, expected.line);
        let mut visible = format_variables(&actual.variables, index);
        // A function has only those of the variables around it that it uses.
        visible.retain(|name, text| {
            expected.own.contains_key(name) || expected.enclosing.get(name) != Some(text)
        });
        assert_eq!(visible, expected.own, "frame {index} at step {}", state.position.step);
    }
}

fn format_ordinal(session: &Session, Variable { name, value }: &Variable, frame: usize) -> String {
    match value.kind {
        ValueKind::Boolean => u8::from(value.text == "true").to_string(),
        _ => session.evaluate(&format!("{name} + 0"), frame).unwrap().text,
    }
}

fn format_with_fields(session: &Session, value: &Value) -> String {
    let object =
        value.object.as_ref().filter(|_| !matches!(value.kind, ValueKind::Function | ValueKind::Class));
    let mut fields =
        object.map_or(Vec::new(), |object| session.list_children(object.id, 0..object.size).unwrap());
    if value.kind == ValueKind::Dictionary {
        fields.iter_mut().for_each(|field| field.name = normalize_key(&field.name));
    }
    fields.sort_by(|a, b| a.name.cmp(&b.name));
    fields.iter().fold(format_brief(value), |text, field| {
        format!("{text} {}={}", field.name, format_brief(&field.value))
    })
}

/// Converts the debugger's text for a key to the reference's, which has no object numbers.
fn normalize_key(text: &str) -> String {
    if let Ok(string) = serde_json::from_str::<String>(text) {
        return stops::format_string_key(&string);
    }
    match text.split_once('#') {
        Some(("list", _)) => "list".to_owned(),
        Some(("map", _)) => "dictionary".to_owned(),
        Some((class, _)) => format!("{class} instance"),
        None => text.to_owned(),
    }
}

fn format_brief(Value { kind, text, .. }: &Value) -> String {
    let unnumbered = text.split('#').next().unwrap();
    match kind {
        ValueKind::Number => stops::format_exact_number(text.parse().unwrap()),
        ValueKind::String => format!("'{}'", serde_json::from_str::<String>(text).unwrap()),
        ValueKind::Instance => format!("{unnumbered} instance"),
        ValueKind::List => "list".to_owned(),
        ValueKind::Dictionary => "dictionary".to_owned(),
        _ => unnumbered.to_owned(),
    }
}

#[test]
fn generated_lox_matches_the_model() {
    check_language("lox");
}

#[test]
fn generated_kaleidoscope_matches_the_model() {
    check_language("kaleidoscope");
}

#[test]
fn generated_winzig_matches_the_model() {
    check_language("winzig");
}

#[test]
fn generated_fun_matches_the_model() {
    check_language("fun");
}
