//! The read-only commands, and the formatting of their replies.

use super::{Console, Reply, parse_number};
use crate::error::reject_request;
use crate::state::format_call;
use crate::{
    Breakpoint, Frame, Limits, QueryResults, Result, Session, SourceLine, StepKind, Stop, Trigger, Variable,
    Write,
};

/// The page size of a query. A truncated list ends with the command for the next page.
const MAX_QUERY_RESULTS: usize = 1000;
const MAX_FRAMES: usize = 50;
const MAX_OUTPUT_BYTES: u64 = 16 << 10;
const CONTEXT_LINE_COUNT: u32 = 5;

/// Returns text such as "step 7 of 120". The total is a lower bound until the last step has been reached.
pub fn format_step_counter(session: &Session) -> String {
    let qualifier = if session.total_steps().is_some() { "" } else { "at least " };
    format!("step {} of {qualifier}{}", session.position().step, session.furthest().step)
}

/// Returns the message for `stop`, or `None` if it needs none.
pub fn describe_stop(session: &Session, stop: &Stop) -> Option<String> {
    Some(match stop {
        Stop::Arrived => return None,
        Stop::Boundary if session.position().ending().is_some() => return None,
        Stop::Boundary => "This is the first step.".to_owned(),
        Stop::Interrupted => "Interrupted.".to_owned(),
        Stop::Breakpoint(id, None) => format!("Breakpoint {id}."),
        Stop::Breakpoint(id, Some(condition_error)) => {
            format!("Breakpoint {id}, whose condition cannot be tested: {condition_error}.")
        }
        Stop::ConditionError(condition_error) => {
            format!("The condition cannot be tested: {condition_error}.")
        }
        Stop::Watchpoint(id, value) => {
            match &session.breakpoints().iter().find(|breakpoint| breakpoint.id == *id)?.trigger {
                Trigger::Write(watch_target) => {
                    format!("Watchpoint {id}: {} is set to {value}", watch_target.name)
                }
                _ => return None,
            }
        }
    })
}

fn format_variables(variables: &[Variable]) -> Vec<String> {
    variables.iter().map(|Variable { name, value }| format!("{name} = {value}")).collect()
}

fn reply_or_default(lines: Vec<String>, default_line: &str) -> Reply {
    Ok(if lines.is_empty() { vec![default_line.to_owned()] } else { lines })
}

impl Console {
    pub(super) fn describe_breakpoint(
        &self,
        Breakpoint { id, trigger, condition, .. }: &Breakpoint,
    ) -> String {
        let condition = condition.as_ref().map_or(String::new(), |condition| format!(" if {condition}"));
        match trigger {
            Trigger::Line(line) => {
                format!("Breakpoint {id} at {}{condition}", self.session.format_line(*line))
            }
            Trigger::Function(name) => format!("Breakpoint {id} in {name}{condition}"),
            Trigger::Write(watch_target) => format!("Watchpoint {id} on {}", watch_target.name),
        }
    }

    fn describe_write(&self, name: &str, Write { step, function, line, value }: &Write) -> String {
        format!("step {step}, {} in {function}: {name} = {value}", self.session.format_line(*line))
    }

    fn describe_frame(&self, index: usize, frame: &Frame) -> String {
        let line = self.session.format_line(self.session.get_source_line(frame.span));
        format!("#{index} {} at {line}", format_call(&frame.function, &frame.arguments))
    }

    /// Returns the step number, the source line and the result of [`Console::describe_step`].
    pub(super) fn describe_position(&self) -> Reply {
        let position = self.session.position();
        let function =
            if position.function.is_empty() { String::new() } else { format!(" in {}", position.function) };
        let line = self.session.get_source_line(position.span);
        let mut lines = vec![format!(
            "{}, {}{function}",
            format_step_counter(&self.session),
            self.session.format_line(line)
        )];
        lines.extend(self.format_source(line, 0, line));
        lines.extend(self.describe_step()?);
        Ok(lines)
    }

    /// Describes a return or the end of the run. Returns `None` for a statement or an instruction.
    pub fn describe_step(&self) -> Result<Option<String>> {
        let verb = match &self.session.position().kind {
            StepKind::Statement => return Ok(None),
            StepKind::End(ending) => return Ok(Some(ending.to_string())),
            StepKind::Leave => "Returning",
            StepKind::Back => "The call returned",
        };
        let state = self.session.read_state(Limits { frames: 0, objects: 0, ..Limits::default() })?;
        Ok(state.result.map(|result| format!("{verb} {result}")))
    }

    /// Formats `center` and up to `radius` lines on each side, and marks `current_line`.
    fn format_source(&self, center: SourceLine, radius: u32, current_line: SourceLine) -> Vec<String> {
        let file = self.session.get_file(center.file);
        let count = file.text.lines().count().max(1) as u32;
        let format_line = |line| {
            format!(
                "{} {line:3}  {}",
                if current_line == (SourceLine { number: line, ..center }) { '>' } else { ' ' },
                file.line(line).trim_end()
            )
        };
        let last = count.min(center.number.saturating_add(radius));
        (center.number.saturating_sub(radius).max(1)..=last).map(format_line).collect()
    }

    /// Returns the line of the selected frame, or of the last step.
    pub(crate) fn get_selected_line(&self) -> SourceLine {
        let span = self.get_selected_frame().map_or(self.session.position().span, |frame| frame.span);
        self.session.get_source_line(span)
    }

    fn get_selected_frame(&self) -> Result<Frame> {
        self.session
            .read_frames(self.frame..self.frame + 1)?
            .pop()
            .map_or_else(|| reject_request("no function is active"), Ok)
    }

    pub(super) fn list_source(&mut self, line: &str) -> Reply {
        let current_line = self.get_selected_line();
        let center = match self.parse_source_line(line)? {
            Some(center) => center,
            None if line.is_empty() => current_line,
            None => return reject_request(format!("'{line}' is neither LINE nor FILE:LINE")),
        };
        let lines = self.format_source(center, CONTEXT_LINE_COUNT, current_line);
        reply_or_default(lines, "The file is shorter than that.")
    }

    pub(super) fn select_frame(&mut self, index: usize) -> Reply {
        if index >= self.session.position().depth as usize {
            return reject_request(format!("there is no frame {index}"));
        }
        self.frame = index;
        let frame = self.get_selected_frame()?;
        let line = self.session.get_source_line(frame.span);
        let lines = [self.describe_frame(index, &frame)].into_iter().chain(self.format_source(line, 0, line));
        Ok(lines.filter(|_| self.is_verbose).collect())
    }

    pub(super) fn show_backtrace(&mut self, count: &str) -> Reply {
        let frames = self
            .session
            .read_frames(0..if count.is_empty() { MAX_FRAMES } else { parse_number(count)? as usize })?;
        let mut lines: Vec<String> =
            frames.iter().enumerate().map(|(index, frame)| self.describe_frame(index, frame)).collect();
        let remainder = self.session.position().depth as usize - frames.len();
        lines.extend((remainder > 0).then(|| format!("... {remainder} more")));
        reply_or_default(lines, "No function is active.")
    }

    pub(super) fn print_expression(&mut self, expression: &str) -> Reply {
        Ok(vec![format!("{expression} = {}", self.session.evaluate(expression, self.frame)?)])
    }

    pub(super) fn show_info(&mut self, topic: &str) -> Reply {
        let lines = match topic {
            "step" | "line" => self.describe_position()?,
            "args" => format_variables(&self.get_selected_frame()?.arguments),
            "locals" => format_variables(&self.get_selected_frame()?.variables),
            "globals" => format_variables(
                &self.session.read_state(Limits { frames: 0, objects: 0, ..Limits::default() })?.globals,
            ),
            "breakpoints" | "break" | "b" | "watchpoints" => self
                .session
                .breakpoints()
                .iter()
                .map(|breakpoint| self.describe_breakpoint(breakpoint))
                .collect(),
            "bookmarks" => self.bookmarks.iter().map(|(name, step)| format!("{name}: step {step}")).collect(),
            _ => {
                return reject_request(
                    "the topics are step, args, locals, globals, breakpoints and bookmarks",
                );
            }
        };
        reply_or_default(lines, "None.")
    }

    pub(super) fn show_heap(&self) -> Reply {
        let state = self.session.read_state(Limits::default())?;
        let objects = state.heap.iter().map(|object| object.value.to_string());
        reply_or_default(
            objects.chain(state.is_heap_cut.then(|| "... and more".to_owned())).collect(),
            "None.",
        )
    }

    pub(super) fn show_output(&mut self) -> Reply {
        let start = self.session.position().output_length.saturating_sub(MAX_OUTPUT_BYTES);
        let (first, text) =
            (self.session.find_output_line(start)?, self.session.read_recent_output(MAX_OUTPUT_BYTES)?);
        reply_or_default(
            (first..).zip(text.lines()).map(|(number, line)| format!("{number:5}  {line}")).collect(),
            "None.",
        )
    }

    pub(super) fn show_last_write(&mut self, expression: &str) -> Reply {
        let watch_target = self.session.locate_watch_target(expression, self.frame)?;
        let write =
            self.session.find_last_write(&watch_target)?.map(|write| self.describe_write(expression, &write));
        reply_or_default(write.into_iter().collect(), &format!("Nothing has written {expression}."))
    }

    pub(super) fn show_writes(&mut self, text: &str) -> Reply {
        let (expression, from) = self.split_start_step(text)?;
        let watch_target = self.session.locate_watch_target(expression, self.frame)?;
        let results = self.session.find_writes(&watch_target, from, MAX_QUERY_RESULTS)?;
        reply_or_default(
            format_results(&results, &format!("history {expression}"), |write| {
                self.describe_write(expression, write)
            }),
            "No writes.",
        )
    }

    pub(super) fn show_calls(&mut self, text: &str) -> Reply {
        let (function, from) = self.split_start_step(text)?;
        let results = self.session.find_calls(function, from, MAX_QUERY_RESULTS)?;
        let lines = format_results(&results, &format!("calls {function}"), |call| {
            let result = call
                .result
                .as_ref()
                .map_or("has not returned".to_owned(), |result| format!("returns {result}"));
            format!(
                "step {}, from {}: {} {result}",
                call.step,
                self.session.format_line(call.line),
                format_call(&call.function, &call.arguments)
            )
        });
        reply_or_default(lines, "No calls.")
    }

    pub(super) fn show_output_step(&mut self, line: &str) -> Reply {
        let step = self.session.find_output_step(parse_number(line)?)?;
        Ok(vec![format!("step {step} prints line {line} of the output")])
    }

    /// Splits an optional `from STEP` suffix from `text`. The default step is 1.
    fn split_start_step<'t>(&self, text: &'t str) -> Result<(&'t str, u64)> {
        match text.rsplit_once(" from ") {
            Some((argument, step)) if !step.contains('"') => {
                Ok((argument.trim(), self.resolve_step(step.trim())?))
            }
            _ => Ok((text, 1)),
        }
    }
}

fn format_results<T>(
    results: &QueryResults<T>,
    command: &str,
    describe: impl Fn(&T) -> String,
) -> Vec<String> {
    let remainder = results.next_step.map(|step| format!("... for more: {command} from {step}"));
    results.found.iter().map(describe).chain(remainder).collect()
}
