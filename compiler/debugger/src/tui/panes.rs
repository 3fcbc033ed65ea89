//! Renders the contents of each pane.

use std::ops::Range;

use ratatui::style::{Color, Modifier, Style, Stylize};
use ratatui::text::{Line, Span};

use super::Tui;
use crate::state::format_call;
use crate::{Object, SourceLine, Trigger, Value, ValueKind, Variable};

const CHANGED_STYLE: Style =
    Style::new().fg(Color::Yellow).add_modifier(Modifier::BOLD.union(Modifier::UNDERLINED));

/// Replaces the control characters in `text`, so that the terminal does not interpret them.
pub fn escape_control_characters(text: &str) -> String {
    text.replace('\t', "    ").replace(char::is_control, "\u{fffd}")
}

/// Returns true if `previous` is given and does not contain `variable` with the same value.
fn has_changed(variable: &Variable, previous: Option<&[Variable]>) -> bool {
    let is_unchanged = |old: &Variable| old.name == variable.name && old.value.text == variable.value.text;
    previous.is_some_and(|previous| !previous.iter().any(is_unchanged))
}

fn render_value(value: &Value, has_changed: bool) -> Span<'static> {
    let default_style = if value.object.is_some() { Style::new().cyan() } else { Style::new() };
    Span::styled(
        escape_control_characters(&value.text),
        if has_changed { CHANGED_STYLE } else { default_style },
    )
}

fn render_variables(variables: &[Variable], previous: Option<&[Variable]>) -> Vec<Line<'static>> {
    let line = |variable: &Variable| {
        let name = format!("  {} = ", escape_control_characters(&variable.name));
        Line::from(vec![name.into(), render_value(&variable.value, has_changed(variable, previous))])
    };
    variables.iter().map(line).collect()
}

impl Tui {
    /// Returns the line and span of the selected frame.
    pub(super) fn get_selected_location(&self) -> (SourceLine, brolga_syntax::Span) {
        let span =
            self.state.frames.get(self.console.frame).map_or(self.state.position.span, |frame| frame.span);
        (self.console.session.get_source_line(span), span)
    }

    /// Renders the source lines at the 0-based indices `rows`.
    pub(super) fn render_source(&self, rows: Range<usize>) -> Vec<Line<'static>> {
        let (session, (current, span)) = (&self.console.session, self.get_selected_location());
        let (file, width) = (session.get_file(current.file), rows.end.to_string().len().max(2));
        let line = |number: u32| {
            let has_breakpoint = session
                .breakpoints()
                .iter()
                .any(|item| item.trigger == Trigger::Line(SourceLine { number, ..current }));
            let gutter = format!("{number:width$}{} ", if number == current.number { '▶' } else { ' ' });
            let mut spans = vec![if has_breakpoint { "●".red() } else { " ".into() }];
            let text = file.line(number).trim_end();
            if number == current.number {
                let column = file.position(span.start).column as usize - 1;
                let start = text.char_indices().nth(column).map_or(text.len(), |(offset, _)| offset);
                let end = text.floor_char_boundary(start + (span.end - span.start) as usize);
                let [before, marked, after] =
                    [&text[..start], &text[start..end], &text[end..]].map(escape_control_characters);
                spans.extend([gutter.green().bold(), before.into(), marked.reversed(), after.into()]);
            } else {
                spans.extend([gutter.dim(), escape_control_characters(text).into()]);
            }
            Line::from(spans)
        };
        rows.map(|row| line(row as u32 + 1)).collect()
    }

    /// Returns the lines of the stack pane, and the row index of the selected frame.
    pub(super) fn render_stack(&self) -> (Vec<Line<'static>>, usize) {
        let (mut lines, mut selected_row, depth) = (Vec::new(), 0, self.state.position.depth as usize);
        for (index, frame) in self.state.frames.iter().enumerate() {
            let heading = escape_control_characters(&format_call(&frame.function, &frame.arguments));
            let heading = if index == self.console.frame {
                selected_row = lines.len();
                heading.green().bold()
            } else {
                heading.bold()
            };
            let session = &self.console.session;
            let line = escape_control_characters(&session.format_line(session.get_source_line(frame.span)));
            lines.push(Line::from(vec![heading, format!(" {line}").dim()]));
            // Match frames by depth, which calls and returns do not change.
            let previous = self.previous.as_ref().and_then(|previous| {
                let matching_frame =
                    previous.frames.get((previous.position.depth as usize + index).checked_sub(depth)?)?;
                (matching_frame.function == frame.function).then_some(&matching_frame.variables[..])
            });
            lines.extend(render_variables(&frame.variables, previous));
        }
        if depth > self.state.frames.len() {
            lines.push(format!("... {} more", depth - self.state.frames.len()).dim().into());
        }
        // Omit function and class declarations.
        let is_data = |global: &&Variable| {
            global.value.object.is_some()
                || !matches!(global.value.kind, ValueKind::Function | ValueKind::Class)
        };
        let globals: Vec<Variable> = self.state.globals.iter().filter(is_data).cloned().collect();
        if !globals.is_empty() {
            lines.push("globals".bold().into());
            lines.extend(render_variables(
                &globals,
                self.previous.as_ref().map(|previous| &previous.globals[..]),
            ));
        }
        (lines, selected_row)
    }

    pub(super) fn render_heap(&self) -> Vec<Line<'static>> {
        let line = |Object { value, parts }: &Object| {
            let previous = self
                .previous
                .as_ref()
                .and_then(|previous| previous.heap.iter().find(|item| item.value.text == value.text));
            let is_new =
                previous.is_none() && self.previous.as_ref().is_some_and(|previous| !previous.is_heap_cut);
            let is_list = value.kind == ValueKind::List;
            let mut spans = vec![render_value(value, is_new), if is_list { " [" } else { " {" }.into()];
            for (index, part) in parts.iter().enumerate() {
                spans.extend((index > 0).then(|| ", ".into()));
                spans.extend(
                    (!is_list).then(|| format!("{}: ", escape_control_characters(&part.name)).into()),
                );
                spans
                    .push(render_value(&part.value, has_changed(part, previous.map(|item| &item.parts[..]))));
            }
            spans.extend(
                value.object.as_ref().filter(|summary| summary.size > parts.len()).map(|_| ", ...".dim()),
            );
            spans.push(if is_list { "]" } else { "}" }.into());
            Line::from(spans)
        };
        self.state
            .heap
            .iter()
            .map(line)
            .chain(self.state.is_heap_cut.then(|| "... and more".dim().into()))
            .collect()
    }

    pub(super) fn render_output(&self) -> Vec<Line<'static>> {
        let (first, text) = &self.output;
        let line = |(number, text)| {
            Line::from(vec![format!("{number:3} ").dim(), escape_control_characters(text).into()])
        };
        (*first..).zip(text.lines()).map(line).collect()
    }

    pub(super) fn render_results(&self, rows: Range<usize>) -> Vec<Line<'static>> {
        let line = |row: usize| match Line::from(escape_control_characters(&self.results[row])) {
            line if self.is_error => line.red(),
            line if row == self.selected_result && self.get_selected_step().is_some() => line.reversed(),
            line => line,
        };
        rows.map(line).collect()
    }
}
