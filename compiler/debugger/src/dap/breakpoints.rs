//! The requests that set breakpoints. Each replaces all those of its kind, or for lines, those of its file.

use serde::Deserialize;
use serde_json::{Value, json};

use super::launch::Launch;
use super::{Adapter, parse_arguments};
use crate::error::reject_request;
use crate::{BreakpointId, Result, SourceLine, Trigger};

/// A request that sets breakpoints. They keep their IDs when a new session applies it again.
#[derive(Clone)]
pub struct BreakpointRequest {
    command: String,
    source: Value,
    requested: Vec<RequestedBreakpoint>,
    first_id: BreakpointId,
}

impl BreakpointRequest {
    fn has_same_scope(&self, other: &BreakpointRequest) -> bool {
        let key = if self.source["path"].is_null() { "sourceReference" } else { "path" };
        self.command == other.command && self.source[key] == other.source[key]
    }
}

#[derive(Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
struct RequestedBreakpoint {
    line: Option<u32>,
    name: Option<String>,
    data_id: Option<String>,
    condition: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct DataQuery {
    variables_reference: Option<usize>,
    name: String,
    frame_id: Option<usize>,
}

/// Returns the name of the DAP request that sets breakpoints of `trigger`'s kind.
fn get_request_name(trigger: &Trigger) -> &'static str {
    match trigger {
        Trigger::Line(_) => "setBreakpoints",
        Trigger::Function(_) => "setFunctionBreakpoints",
        Trigger::Write(_) => "setDataBreakpoints",
    }
}

impl Adapter {
    pub(super) fn set_breakpoints(&mut self, command: &str, arguments: &Value) -> Result<Value> {
        let requested: Vec<RequestedBreakpoint> =
            parse_arguments::<Option<_>>(&arguments["breakpoints"])?.unwrap_or_default();
        // The debug console also adds breakpoints.
        let last_session_id = self.console.as_ref().map_or(0, |console| console.session.last_breakpoint_id());
        let first_id = self.last_breakpoint_id.max(last_session_id) + 1;
        self.last_breakpoint_id = first_id - 1 + requested.len() as BreakpointId;
        let source = arguments["source"].clone();
        let request = BreakpointRequest { command: command.to_owned(), source, requested, first_id };
        self.breakpoint_requests.retain(|previous| !previous.has_same_scope(&request));
        self.breakpoint_requests.push(request.clone());
        // Before `launch`, compile the file to verify the breakpoint lines.
        if let Some(path) = request.source["path"].as_str().filter(|_| self.launch.is_none()) {
            _ = self.open_session(&Launch::for_program(path.into()));
        }
        Ok(self.apply_breakpoint_request(&request))
    }

    /// Replaces the session's breakpoints of the request's kind and file, and returns the response's body.
    pub(super) fn apply_breakpoint_request(&mut self, request: &BreakpointRequest) -> Value {
        let file = self.find_source_index(&request.source);
        if let (Some(console), &Ok(file)) = (&mut self.console, &file) {
            console.session.remove_breakpoints(|breakpoint| match &breakpoint.trigger {
                Trigger::Line(line) if line.file != file => false,
                trigger => get_request_name(trigger) == request.command,
            });
        }
        let responses = request.requested.iter().zip(request.first_id..).map(|(requested, id)| {
            let added = match &file {
                Ok(file) => self.add_breakpoint(requested.clone(), *file, id),
                Err(error) => reject_request(error.to_string()),
            };
            added.unwrap_or_else(|error| json!({"verified": false, "message": error.to_string()}))
        });
        json!({"breakpoints": responses.collect::<Vec<_>>()})
    }

    fn add_breakpoint(
        &mut self,
        RequestedBreakpoint { line, name, data_id, condition }: RequestedBreakpoint,
        file: usize,
        id: BreakpointId,
    ) -> Result<Value> {
        let line_origin = self.index_bases.0;
        let watch_target = data_id.and_then(|id| self.watch_targets.get(id.parse::<usize>().ok()?).cloned());
        let line =
            line.map(|line| Trigger::Line(SourceLine { file, number: line.saturating_add(line_origin) }));
        let Some(trigger) = line.or(name.map(Trigger::Function)).or(watch_target.map(Trigger::Write)) else {
            return reject_request("the breakpoint names no line, function or data of this run");
        };
        let condition = condition.filter(|condition| !condition.trim().is_empty());
        let added = self.console()?.session.add_breakpoint_with_id(id, trigger, condition.as_deref())?;
        let mut response = json!({"id": id, "verified": true});
        if let Trigger::Line(line) = added.trigger {
            response["line"] = (line.number - line_origin).into();
        }
        Ok(response)
    }

    pub(super) fn is_function_breakpoint(&self, id: BreakpointId) -> bool {
        let mut breakpoints = self.console.iter().flat_map(|console| console.session.breakpoints());
        breakpoints
            .any(|breakpoint| breakpoint.id == id && matches!(breakpoint.trigger, Trigger::Function(_)))
    }

    pub(super) fn handle_data_breakpoint_info(&mut self, query: DataQuery) -> Result<Value> {
        let target = match query.variables_reference.filter(|&reference| reference != 0) {
            Some(reference) => self.get_container(reference)?.get_expression(&query.name),
            None => Some((query.name, super::inspect::to_frame_index(query.frame_id))),
        };
        let Some((expression, frame)) = target else {
            return Ok(
                json!({"dataId": null, "description": "this key can be watched only through a variable that holds it"}),
            );
        };
        Ok(match self.console()?.session.locate_watch_target(&expression, frame) {
            Ok(watch_target) => {
                self.watch_targets.push(watch_target);
                let id = (self.watch_targets.len() - 1).to_string();
                json!({"dataId": id, "description": expression, "accessTypes": ["write"], "canPersist": false})
            }
            Err(error) => json!({"dataId": null, "description": error.to_string()}),
        })
    }
}
