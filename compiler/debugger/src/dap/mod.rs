//! The Debug Adapter Protocol (DAP) server.

mod breakpoints;
mod inspect;
mod launch;
mod queue;
mod sources;
mod wire;

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use breakpoints::BreakpointRequest;
use inspect::Container;
use launch::Launch;
use queue::RequestQueue;
use wire::{MessageWriter, Request};

use crate::Direction::{Backward, Forward};
use crate::console::{Console, describe_stop};
use crate::error::reject_request;
use crate::{BreakpointId, Direction, Ending, Error, Result, ResumeMode, Stop, WatchTarget};

const THREAD_ID: i64 = 1;
/// The maximum program output sent for one stop.
const MAX_OUTPUT_BYTES: u64 = 16 << 20;

/// Serves one client on the standard streams, until it disconnects.
pub fn serve_dap() -> Result<()> {
    let mut adapter = Adapter::default();
    while !adapter.is_disconnected {
        if adapter.pending_resume.is_some() && !lock_queue(&adapter.queue).has_request() {
            adapter.run_pending_resume()?;
            adapter.writer.send_events()?;
            continue;
        }
        // A client may send a request before execution stops. The request stays queued during execution, so that it can
        // interrupt an infinite loop.
        let can_wait =
            matches!(lock_queue(&adapter.queue).wait_for_request(), Some(Ok(next)) if !next.is_urgent());
        if adapter.is_resume_unstarted && can_wait {
            adapter.run_pending_resume()?;
            adapter.writer.send_events()?;
        }
        let Some(request) = lock_queue(&adapter.queue).take_request() else { break };
        let request = request.map_err(Error::io("read the debugger's client"))?;
        let body = adapter.handle_request(&request);
        adapter.writer.send_response(&request, body)?;
    }
    Ok(())
}

fn lock_queue(queue: &Mutex<RequestQueue>) -> MutexGuard<'_, RequestQueue> {
    queue.lock().unwrap_or_else(PoisonError::into_inner)
}

#[derive(Clone, Copy)]
enum PendingResume {
    /// Continue from the first step, including a breakpoint at that step.
    Start,
    Resume(ResumeMode, Direction),
}

#[derive(Default)]
struct Adapter {
    writer: MessageWriter,
    queue: Arc<Mutex<RequestQueue>>,
    console: Option<Console>,
    launch: Option<Launch>,
    is_configured: bool,
    is_disconnected: bool,
    /// The offsets to subtract from 1-based line and column numbers to get the client's.
    index_bases: (u32, u32),
    /// The resume request that has not yet stopped.
    pending_resume: Option<PendingResume>,
    /// True if `pending_resume` has not started.
    is_resume_unstarted: bool,
    /// The number of output bytes sent. Re-executed steps do not send their output again.
    sent_output_length: u64,
    /// The target of each `variablesReference` at this stop. References start at 1.
    containers: Vec<Container>,
    /// The target of each `dataId`.
    watch_targets: Vec<WatchTarget>,
    /// The last request for each kind of breakpoint and each file, to set them again in a new session.
    breakpoint_requests: Vec<BreakpointRequest>,
    /// The highest breakpoint ID that any session has used.
    last_breakpoint_id: BreakpointId,
}

fn parse_arguments<T: DeserializeOwned>(arguments: &Value) -> Result<T> {
    T::deserialize(arguments).or_else(|error| reject_request(format!("bad arguments: {error}")))
}

impl Adapter {
    fn handle_request(&mut self, Request { command, arguments, .. }: &Request) -> Result<Value> {
        match command.as_str() {
            "initialize" => Ok(self.handle_initialize(arguments)),
            "launch" => self.handle_launch(parse_arguments(arguments)?),
            "configurationDone" => self.finish_configuration(),
            "setBreakpoints" | "setFunctionBreakpoints" | "setDataBreakpoints" => {
                self.set_breakpoints(command, arguments)
            }
            "setExceptionBreakpoints" => Ok(json!({"breakpoints": []})),
            "dataBreakpointInfo" => self.handle_data_breakpoint_info(parse_arguments(arguments)?),
            "continue" => self.request_resume(ResumeMode::Continue, Forward),
            "reverseContinue" => self.request_resume(ResumeMode::Continue, Backward),
            "next" => self.request_resume(ResumeMode::Next, Forward),
            "stepBack" => self.request_resume(ResumeMode::Next, Backward),
            "stepIn" => self.request_resume(ResumeMode::Step, Forward),
            "stepOut" => self.request_resume(ResumeMode::Finish(0), Forward),
            "pause" => self.handle_pause(),
            "threads" => Ok(json!({"threads": [{"id": THREAD_ID, "name": "main"}]})),
            "stackTrace" => self.handle_stack_trace(parse_arguments(arguments)?),
            "scopes" => self.handle_scopes(parse_arguments(arguments)?),
            "variables" => self.handle_variables(parse_arguments(arguments)?),
            "evaluate" => self.handle_evaluate(parse_arguments(arguments)?),
            "exceptionInfo" => self.handle_exception_info(),
            "source" => self.handle_source(arguments),
            "terminate" | "disconnect" => {
                (self.pending_resume, self.is_resume_unstarted, self.console) = (None, false, None);
                self.is_disconnected = command == "disconnect";
                if !self.is_disconnected {
                    self.writer.queue_event("terminated", json!({}));
                }
                Ok(json!({}))
            }
            _ => reject_request(format!("the adapter has no request '{command}'")),
        }
    }

    fn console(&mut self) -> Result<&mut Console> {
        self.console.as_mut().map_or_else(|| reject_request("no program has been launched"), Ok)
    }

    fn request_resume(&mut self, mode: ResumeMode, direction: Direction) -> Result<Value> {
        self.console()?;
        (self.pending_resume, self.is_resume_unstarted) =
            (Some(PendingResume::Resume(mode, direction)), true);
        Ok(json!({"allThreadsContinued": true}))
    }

    fn handle_pause(&mut self) -> Result<Value> {
        if self.pending_resume.is_some() {
            self.report_stop("pause", None, json!({}))?;
        }
        Ok(json!({}))
    }

    /// Runs `pending_resume` until it stops or a request interrupts it.
    fn run_pending_resume(&mut self) -> Result<()> {
        let Some(pending_resume) = self.pending_resume else { return Ok(()) };
        let (mode, direction) = if let PendingResume::Resume(mode, direction) = pending_resume {
            (mode, direction)
        } else {
            (ResumeMode::Continue, Forward)
        };
        (self.is_resume_unstarted, self.pending_resume) =
            (false, Some(PendingResume::Resume(mode, direction)));
        let (queue, stops_at_end) =
            (self.queue.clone(), self.launch.as_ref().is_some_and(|launch| launch.stop_at_end));
        let session = &mut self.console()?.session;
        let was_at_end =
            session.position().ending().is_some() && !matches!(pending_resume, PendingResume::Start);
        lock_queue(&queue).is_resumable = mode == ResumeMode::Continue;
        let stop = if let PendingResume::Start = pending_resume {
            session.run_to_breakpoint()
        } else {
            session.resume(mode, direction)
        };
        lock_queue(&queue).is_resumable = false;
        let stop = stop?;
        let text = describe_stop(session, &stop);
        match (stop, session.position().ending().cloned()) {
            (Stop::Interrupted, _) => {
                self.is_disconnected = lock_queue(&queue).is_finished();
                self.send_output()
            }
            (Stop::Breakpoint(id, _), _) => {
                let is_function_breakpoint = self.is_function_breakpoint(id);
                self.report_stop(
                    if is_function_breakpoint { "function breakpoint" } else { "breakpoint" },
                    text,
                    json!({"hitBreakpointIds": [id]}),
                )
            }
            (Stop::Watchpoint(id, _), _) => {
                self.report_stop("data breakpoint", text, json!({"hitBreakpointIds": [id]}))
            }
            (_, Some(ending))
                if was_at_end || !ending.is_failure() && mode == ResumeMode::Continue && !stops_at_end =>
            {
                self.report_exit(&ending)
            }
            (_, Some(ending)) => {
                self.report_stop(if ending.is_failure() { "exception" } else { "step" }, None, json!({}))
            }
            (Stop::Boundary, None) => self.report_stop("entry", text, json!({})),
            (Stop::Arrived | Stop::ConditionError(_), None) => self.report_stop("step", text, json!({})),
        }
    }

    fn send_output(&mut self) -> Result<()> {
        let sent_length = self.sent_output_length;
        let session = &self.console()?.session;
        let new_byte_count = session.position().output_length.saturating_sub(sent_length);
        let text = session.read_recent_output(new_byte_count.min(MAX_OUTPUT_BYTES))?;
        if new_byte_count > MAX_OUTPUT_BYTES {
            let note = format!("[{} bytes of output are left out]\n", new_byte_count - MAX_OUTPUT_BYTES);
            self.writer.queue_event("output", json!({"category": "console", "output": note}));
        }
        if new_byte_count > 0 {
            self.writer.queue_event("output", json!({"category": "stdout", "output": text}));
        }
        self.sent_output_length += new_byte_count;
        self.containers.clear();
        Ok(())
    }

    fn report_stop(&mut self, reason: &str, text: Option<String>, mut body: Value) -> Result<()> {
        (self.pending_resume, self.is_resume_unstarted) = (None, false);
        self.send_output()?;
        let console = self.console()?;
        body["description"] =
            format!("Paused at {}", crate::console::format_step_counter(&console.session)).into();
        if let Some(text) = text.or(console.describe_step()?) {
            body["text"] = text.into();
        }
        (body["reason"], body["threadId"], body["allThreadsStopped"]) =
            (reason.into(), THREAD_ID.into(), true.into());
        self.writer.queue_event("stopped", body);
        Ok(())
    }

    fn report_exit(&mut self, ending: &Ending) -> Result<()> {
        self.pending_resume = None;
        self.send_output()?;
        if ending.is_failure() {
            self.writer.queue_event("output", json!({"category": "stderr", "output": format!("{ending}\n")}));
        }
        self.writer.queue_event("exited", json!({"exitCode": ending.status()}));
        self.writer.queue_event("terminated", json!({}));
        Ok(())
    }

    fn handle_exception_info(&mut self) -> Result<Value> {
        match self.console()?.session.position().ending() {
            Some(Ending::Failed(message) | Ending::Diverged(message)) => {
                Ok(json!({"exceptionId": "Run-time error", "description": message, "breakMode": "unhandled"}))
            }
            _ => reject_request("there is no error at this step"),
        }
    }
}
