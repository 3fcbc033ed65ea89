//! Runs that are long enough for collections, checkpoints and interruptions.

use std::ops::ControlFlow;

use brolga_debugger::*;
use fastrand::Rng;

use crate::{evaluate_to_text, open_session};

/// Opens a program whose iteration `i` allocates the object with ID `i`. All objects stay reachable.
fn open_allocating_program() -> Session {
    let source = "class Node {}
        var kept; var old;
        for (var i = 1; i <= 1000000; i = i + 1) {
          var node = Node(); node.i = i; node.next = kept;
          kept = node;
          if (i == 5) old = node;
          if (i == 700000) old.i = 0;
        }";
    open_session("lox", source)
}

#[test]
fn random_seeks_match_a_linear_run() {
    let (mut session, mut random) = (open_allocating_program(), Rng::with_seed(1));
    session.go_to(u64::MAX).unwrap();
    let total = session.total_steps().unwrap();
    let mut states = Vec::new();
    for _ in 0..12 {
        session.go_to(random.u64(100..total)).unwrap();
        session.resume(ResumeMode::Step, Direction::Backward).unwrap();
        assert_eq!(
            session.evaluate("kept", 0).unwrap().text,
            format!("Node#{}", evaluate_to_text(&session, "kept.i"))
        );
        assert_eq!(session.evaluate("old", 0).unwrap().text, "Node#5");
        states.push(session.read_state(Limits::default()).unwrap());
    }
    states.sort_by_key(|state| state.position.step);
    let mut linear_session = open_allocating_program();
    for state in states {
        linear_session.go_to(state.position.step).unwrap();
        assert_eq!(linear_session.read_state(Limits::default()).unwrap(), state);
    }
}

#[test]
fn a_write_is_found_far_back_across_collections() {
    let mut session = open_allocating_program();
    session.go_to(u64::MAX).unwrap();
    let watch_target = session.locate_watch_target("old.i", 0).unwrap();
    session.add_breakpoint(Trigger::Write(watch_target), None).unwrap();
    for iteration in ["700000", "5"] {
        session.resume(ResumeMode::Continue, Direction::Backward).unwrap();
        assert_eq!(evaluate_to_text(&session, "i"), iteration);
    }
}

#[test]
fn an_endless_search_can_be_interrupted() {
    let mut session = open_session("lox", "fun never() {}\nvar n = 0;\nwhile (true) n = n + 1;");
    session.set_monitor(Some(Box::new(|progress| {
        if progress.step > 1_000_000 { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    })));
    assert!(session.find_calls("never", 1, 10).unwrap().next_step.is_some());
    assert_eq!(session.resume(ResumeMode::Continue, Direction::Forward).unwrap(), Stop::Interrupted);
    assert_eq!(evaluate_to_text(&session, "n"), ((session.position().step - 3) / 2).to_string());
    assert_eq!(session.total_steps(), None);
}
