//! The requests that inspect a stopped program.

use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;
use serde::Deserialize;
use serde_json::{Value as Json, json};

use super::{Adapter, THREAD_ID};
use crate::error::reject_request;
use crate::{Limits, ObjectId, Result, Value, ValueKind, Variable};

/// The maximum page size of `stackTrace`.
const MAX_FRAMES: usize = 1000;
const MAX_CHILDREN: usize = 10_000;
/// The entries of a larger dictionary are reported as indexed variables, because clients page only those.
const MAX_NAMED_ENTRIES: usize = 100;
/// In the debug console, this starts one of `brolga debug`'s commands.
const COMMAND_PREFIX: char = ':';

/// The target of a `variablesReference`. Frame index 0 is the innermost.
#[derive(Clone, Copy)]
pub enum Container {
    Locals(usize),
    Arguments(usize),
    Globals,
    Object { id: ObjectId, kind: ValueKind, is_indexed: bool },
}

impl Container {
    /// Returns an expression for the child `name`, if there is one, and the index of the frame in which to evaluate it.
    pub fn get_expression(self, name: &str) -> Option<(String, usize)> {
        Some(match self {
            Container::Locals(frame) | Container::Arguments(frame) => (name.to_owned(), frame),
            // This frame index is out of range, so no local shadows the global.
            Container::Globals => (name.to_owned(), usize::MAX),
            Container::Object { id, kind: ValueKind::List, .. } => (format!("#{id}[{name}]"), 0),
            Container::Object { id, kind: ValueKind::Dictionary, .. } => {
                (format!("#{id}[{}]", get_key_expression(name)?), 0)
            }
            Container::Object { id, .. } => (format!("#{id}.{name}"), 0),
        })
    }
}

/// Returns an expression for the key that is displayed as `name`. A class or function without an ID has none.
fn get_key_expression(name: &str) -> Option<&str> {
    let is_literal = name.starts_with(|first: char| first.is_ascii_digit() || first == '-' || first == '"')
        || matches!(name, "nil" | "true" | "false" | "Infinity");
    if is_literal { Some(name) } else { name.rfind('#').map(|start| &name[start..]) }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct StackQuery {
    #[serde(default)]
    start_frame: usize,
    #[serde(default)]
    levels: usize,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ScopesQuery {
    frame_id: usize,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct VariablesQuery {
    variables_reference: usize,
    filter: Option<String>,
    #[serde(default)]
    start: usize,
    #[serde(default)]
    count: usize,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct EvaluateQuery {
    expression: String,
    frame_id: Option<usize>,
    context: Option<String>,
}

/// Converts a DAP frame ID to an index. IDs start at 1, because some clients treat 0 as absent.
pub fn to_frame_index(id: Option<usize>) -> usize {
    id.unwrap_or(1).saturating_sub(1)
}

impl Adapter {
    pub(super) fn get_container(&self, reference: usize) -> Result<Container> {
        let found = reference.checked_sub(1).and_then(|index| self.containers.get(index));
        found.copied().map_or_else(|| reject_request("that reference is from another step"), Ok)
    }

    fn create_reference(&mut self, container: Container) -> usize {
        self.containers.push(container);
        self.containers.len()
    }

    pub(super) fn handle_stack_trace(
        &mut self,
        StackQuery { start_frame, levels }: StackQuery,
    ) -> Result<Json> {
        let (line_origin, column_origin) = self.index_bases;
        let session = &self.console()?.session;
        let describe = |index: usize, name: &str, span: brolga_syntax::Span| {
            let file_index = session.sources().find_file_index(span);
            let [start, end] =
                [span.start, span.end].map(|offset| session.get_file(file_index).position(offset));
            let mut frame = json!({"id": index + 1, "name": name});
            (frame["line"], frame["column"]) =
                ((start.line - line_origin).into(), (start.column - column_origin).into());
            if end.line == start.line {
                (frame["endLine"], frame["endColumn"]) =
                    (frame["line"].clone(), (end.column - column_origin).into());
            }
            (file_index, frame)
        };
        let count = if levels == 0 { MAX_FRAMES } else { levels.min(MAX_FRAMES) };
        let frames = session.read_frames(start_frame..start_frame.saturating_add(count))?;
        let mut frames: Vec<(usize, Json)> = frames
            .iter()
            .zip(start_frame..)
            .map(|(frame, index)| describe(index, &frame.function, frame.span))
            .collect();
        let position = session.position();
        // The client needs a frame to display the stop location.
        if position.depth == 0 && start_frame == 0 {
            frames.push(describe(0, "(end)", position.span));
        }
        let total_count = position.depth.max(1);
        // Describing a source reads its file, so do that once for each.
        let mut sources = FxHashMap::default();
        for (file_index, frame) in &mut frames {
            frame["source"] = match sources.entry(*file_index) {
                Entry::Occupied(entry) => Json::clone(entry.get()),
                Entry::Vacant(entry) => entry.insert(self.describe_source(*file_index)?).clone(),
            };
        }
        let frames: Vec<Json> = frames.into_iter().map(|(_, frame)| frame).collect();
        Ok(json!({"stackFrames": frames, "totalFrames": total_count}))
    }

    pub(super) fn handle_scopes(&mut self, query: ScopesQuery) -> Result<Json> {
        self.console()?;
        let frame = to_frame_index(Some(query.frame_id));
        let scopes = [
            ("Locals", Container::Locals(frame)),
            ("Arguments as given", Container::Arguments(frame)),
            ("Globals", Container::Globals),
        ];
        let scopes = scopes.map(|(name, container)| json!({"name": name, "variablesReference": self.create_reference(container), "expensive": false}));
        Ok(json!({"scopes": scopes}))
    }

    pub(super) fn handle_variables(&mut self, query: VariablesQuery) -> Result<Json> {
        let container = self.get_container(query.variables_reference)?;
        let session = &self.console()?.session;
        let count = if query.count == 0 { MAX_CHILDREN } else { query.count.min(MAX_CHILDREN) };
        let paginate =
            |variables: Vec<Variable>| variables.into_iter().skip(query.start).take(count).collect();
        let frame =
            |index: usize| session.read_frames(index..index.saturating_add(1)).map(|mut frames| frames.pop());
        let get_shallow_state = || session.read_state(Limits { frames: 0, objects: 0, ..Limits::default() });
        let is_indexed_container = matches!(container, Container::Object { is_indexed: true, .. });
        let variables: Vec<Variable> = match container {
            _ if query
                .filter
                .as_deref()
                .is_some_and(|filter| (filter == "indexed") != is_indexed_container) =>
            {
                Vec::new()
            }
            Container::Object { id, .. } => {
                session.list_children(id, query.start..query.start.saturating_add(count))?
            }
            Container::Globals => paginate(get_shallow_state()?.globals),
            Container::Arguments(index) => {
                paginate(frame(index)?.map_or(Vec::new(), |frame| frame.arguments))
            }
            Container::Locals(index) => {
                let result = get_shallow_state()?
                    .result
                    .filter(|_| index == 0)
                    .map(|value| Variable { name: "(result)".to_owned(), value });
                paginate(frame(index)?.into_iter().flat_map(|frame| frame.variables).chain(result).collect())
            }
        };
        let describe = |Variable { name, value }: Variable| {
            let mut variable = self.describe_value(&value, "value");
            if let Some((expression, _)) = container.get_expression(&name) {
                variable["evaluateName"] = expression.into();
            }
            variable["name"] = name.into();
            variable
        };
        Ok(json!({"variables": variables.into_iter().map(describe).collect::<Vec<_>>()}))
    }

    /// Converts `value` to JSON. `text_field` is "value" for a variable and "result" for an evaluation.
    fn describe_value(&mut self, value: &Value, text_field: &str) -> Json {
        let mut json = json!({text_field: value.to_string(), "type": value.kind, "variablesReference": 0});
        if let Some(summary) = &value.object {
            let (id, kind) = (summary.id, value.kind);
            let is_indexed =
                kind == ValueKind::List || kind == ValueKind::Dictionary && summary.size > MAX_NAMED_ENTRIES;
            json["variablesReference"] =
                self.create_reference(Container::Object { id, kind, is_indexed }).into();
            json[if is_indexed { "indexedVariables" } else { "namedVariables" }] = summary.size.into();
        }
        json
    }

    pub(super) fn handle_evaluate(
        &mut self,
        EvaluateQuery { expression, frame_id, context }: EvaluateQuery,
    ) -> Result<Json> {
        let (console, frame) = (self.console()?, to_frame_index(frame_id));
        let Some(command) =
            expression.strip_prefix(COMMAND_PREFIX).filter(|_| context.as_deref() == Some("repl"))
        else {
            let value = console.session.evaluate(&expression, frame)?;
            return Ok(self.describe_value(&value, "result"));
        };
        console.frame = frame.min(console.session.position().depth as usize);
        let previous_step = console.session.position().step;
        let lines = console.execute_command(command);
        if console.session.position().step != previous_step {
            // VS Code updates the stop description only after a `continued` event.
            self.writer
                .send_event("continued", json!({"threadId": THREAD_ID, "allThreadsContinued": true}))?;
            self.report_stop("goto", None, json!({}))?;
        }
        Ok(json!({"result": lines?.join("\n"), "variablesReference": 0}))
    }
}
