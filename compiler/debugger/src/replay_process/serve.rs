//! Serves a session's requests while the debuggee is halted.

use std::io;
use std::os::fd::OwnedFd;
use std::time::Instant;

use serde::Serialize;

use super::describe::Describer;
use super::evaluate::Evaluator;
use super::view::{ProgramView, TypedValue};
use super::{ReplayProcess, StepEvent, process};
use crate::debuggee::Debuggee;
use crate::instrument::SiteKind;
use crate::protocol::{HaltReport, Request, Search, receive_message, send_message};
use crate::{Error, Limits, Position, Result, State, StepKind};

impl ReplayProcess {
    /// Reports the halt, and serves requests until [`Request::Run`].
    pub(super) fn serve_requests<'a>(&mut self, view: &ProgramView<'a>, event: &StepEvent<'a>) {
        process::exit_on_error(self.output.flush());
        let halt_report = HaltReport {
            position: self.compute_position(view, event),
            is_satisfied: self.searcher.is_satisfied(),
            resident_bytes: view.paused.resident_size(),
            elapsed: self.started.elapsed(),
        };
        self.send_response(Ok(&halt_report));
        let (describer, max_text_bytes) = (Describer::new(view), Limits::default().text);
        while let Ok((request, descriptor)) = receive_message(&self.socket) {
            match request {
                Request::Run(_) if halt_report.position.ending().is_some() => {
                    self.send_response(Ok(&halt_report))
                }
                Request::Run(until) => {
                    (self.until, self.started) = (until, Instant::now());
                    return;
                }
                Request::Fork => {
                    view.paused.decommit_free_pages();
                    self.fork(descriptor);
                }
                Request::Search(search) => {
                    let skips_current_step = search.skips_current_step;
                    self.searcher.start_search(search, self.target);
                    if !skips_current_step {
                        self.searcher.on_step(view, event);
                    }
                    self.send_response(Ok(self.searcher.is_satisfied()));
                }
                Request::Hits => self.send_response(Ok(&self.searcher.hits)),
                Request::State(limits) => {
                    self.send_response(Ok(describe_state(&describer, event, &halt_report.position, &limits)))
                }
                Request::Frames(range) => {
                    let frames = view.frames().take(range.end).skip(range.start);
                    self.send_response(Ok(frames
                        .map(|frame| describer.describe_frame(&frame, max_text_bytes))
                        .collect::<Vec<_>>()));
                }
                Request::Parts(id, range) => {
                    self.send_response(
                        describer
                            .find_object(id)
                            .map(|object| describer.describe_children(object, range, max_text_bytes)),
                    );
                }
                Request::Evaluate(expression, frame) => {
                    self.send_response(Evaluator::new(&describer, &expression, frame).evaluate_value())
                }
                Request::Locate(expression, frame) => {
                    self.send_response(Evaluator::new(&describer, &expression, frame).evaluate_location())
                }
            }
        }
        process::exit()
    }

    /// Sends `response`. Exits if the session has closed the socket.
    fn send_response(&self, response: Result<impl Serialize>) {
        if send_message(&self.socket, &response.map_err(|error| error.to_string()), None).is_err() {
            process::exit();
        }
    }

    fn fork(&mut self, socket: Option<OwnedFd>) {
        let socket = socket.ok_or_else(|| io::Error::from_raw_os_error(libc::EMFILE));
        match socket.and_then(|socket| Ok((process::fork()?, socket))) {
            Ok((None, socket)) => {
                self.socket = socket.into();
                self.searcher.start_search(Search::default(), self.target);
            }
            Ok((Some(child), _)) => self.send_response(Ok(child)),
            Err(cause) => self.send_response(Err::<(), _>(Error::io("fork the replay process")(cause))),
        }
    }

    fn compute_position(&self, view: &ProgramView, event: &StepEvent) -> Position {
        let (debuggee, frame) = (view.debuggee, view.frames().next());
        let main_file = debuggee.sources.first();
        let end_of_text = main_file.text.trim_end().len();
        let span = frame.map_or(main_file.get_span(end_of_text..end_of_text), |frame| frame.location.span);
        Position {
            step: event.step,
            kind: event.kind.clone(),
            span,
            line: debuggee.get_line(span),
            function: frame.map(|frame| view.get_function_name(&frame)).unwrap_or_default(),
            depth: frame.map_or(0, |frame| frame.depth),
            output_length: self.output.length,
        }
    }
}

impl<'a> StepEvent<'a> {
    /// Returns the function's return value if this step is part of a return.
    pub(super) fn get_return_value(&self, debuggee: &Debuggee) -> Option<TypedValue<'a>> {
        let site = &debuggee.instrumentation.sites[self.site?];
        let debug_type = debuggee.program.functions[site.function].result_debug_type;
        let is_returning = site.kind == SiteKind::Return && !matches!(self.kind, StepKind::End(_));
        is_returning.then(|| TypedValue { debug_type, ..self.value.into() })
    }
}

fn describe_state<'a>(
    describer: &Describer<'_, 'a>,
    event: &StepEvent<'a>,
    position: &Position,
    limits: &Limits,
) -> State {
    let view = describer.view;
    let frames: Vec<_> = view
        .frames()
        .take(limits.frames)
        .map(|frame| describer.describe_frame(&frame, limits.text))
        .collect();
    let globals = describer.describe_variables(view.list_globals(), limits.text);
    let result =
        event.get_return_value(view.debuggee).map(|result| describer.describe_value(&result, limits.text));
    let variables =
        frames.iter().flat_map(|frame| frame.variables.iter().chain(&frame.arguments)).chain(&globals);
    let (heap, is_heap_cut) =
        describer.describe_heap(variables.map(|variable| &variable.value).chain(&result), limits);
    State { position: position.clone(), frames, globals, heap, is_heap_cut, result }
}
