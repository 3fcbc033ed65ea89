//! Lays the panes out for the terminal's size, and draws them.

use std::ops::Range;

use ratatui::Frame;
use ratatui::buffer::Buffer;
use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Rect};
use ratatui::style::{Style, Stylize};
use ratatui::text::{Line, Span};
use ratatui::widgets::{Block, BorderType, Clear, Paragraph, Widget};

use super::keys::KEYS;
use super::panes::escape_control_characters;
use super::{Pane, Tui};
use crate::console::format_step_counter;
use crate::{Ending, Progress};

/// The minimum width and height for showing all panes. A smaller terminal shows only the focused pane.
const MIN_MULTI_PANE_SIZE: (u16, u16) = (60, 16);
const HINTS: &str = "↓↑ step  n next  f finish  c continue  N F C back  : command  ? keys  q quit";

impl Tui {
    pub(super) fn draw(&mut self, frame: &mut Frame) {
        let [main, timeline, last] = Layout::vertical([Fill(1), Length(1), Length(1)]).areas(frame.area());
        let results_height = if self.results.is_empty() {
            0
        } else {
            self.results.len().min(usize::from(main.height) * 2 / 5) as u16 + 2
        };
        let [panes, results] = Layout::vertical([Fill(1), Length(results_height)]).areas(main);
        if self.focus == Pane::Results && self.results.is_empty() {
            self.focus = Pane::Source;
        }
        if frame.area().width < MIN_MULTI_PANE_SIZE.0 || frame.area().height < MIN_MULTI_PANE_SIZE.1 {
            self.draw_pane(frame, if self.focus == Pane::Results { Pane::Source } else { self.focus }, panes);
        } else {
            let [left, right] = Layout::horizontal([Fill(11), Fill(9)]).areas(panes);
            let [source, output] = Layout::vertical([Fill(3), Fill(1)]).areas(left);
            let [stack, heap] = Layout::vertical([Fill(3), Fill(2)]).areas(right);
            for (pane, area) in Pane::ALL.into_iter().zip([source, stack, heap, output]) {
                self.draw_pane(frame, pane, area);
            }
        }
        self.draw_pane(frame, Pane::Results, results);
        frame.render_widget(self.render_timeline(timeline.width), timeline);
        self.draw_status_line(frame, last);
        if self.shows_keys {
            draw_keys(frame);
        }
    }

    fn draw_pane(&mut self, frame: &mut Frame, pane: Pane, area: Rect) {
        let height = usize::from(area.height.saturating_sub(2));
        let (selected_line, _) = self.get_selected_location();
        let file = self.console.session.get_file(selected_line.file);
        let (title, lines) = match pane {
            Pane::Source => {
                let (title, count) =
                    (escape_control_characters(&file.name), file.text.lines().count().max(1));
                let rows = self.compute_visible_rows(
                    pane,
                    count,
                    (selected_line.number as usize).saturating_sub(height / 2 + 1),
                    height,
                );
                (title, self.render_source(rows))
            }
            Pane::Stack => {
                let (lines, selected) = self.render_stack();
                ("Stack".to_owned(), self.crop_lines(pane, lines, selected, height))
            }
            Pane::Heap => ("Heap".to_owned(), self.crop_lines(pane, self.render_heap(), 0, height)),
            Pane::Output => {
                ("Output".to_owned(), self.crop_lines(pane, self.render_output(), usize::MAX, height))
            }
            Pane::Results => {
                let rows = self.compute_visible_rows(
                    pane,
                    self.results.len(),
                    self.selected_result.saturating_sub(height / 2),
                    height,
                );
                let title =
                    if self.get_selected_step().is_some() { "j k choose, Enter goes there" } else { "" };
                (title.to_owned(), self.render_results(rows))
            }
        };
        let border = if pane == self.focus { Style::new().cyan() } else { Style::new().dim() };
        let title = if title.is_empty() { title } else { format!(" {title} ") };
        let block =
            Block::bordered().border_type(BorderType::Rounded).border_style(border).title(title.not_dim());
        frame.render_widget(Paragraph::new(lines).block(block), area);
    }

    /// Returns the visible range of `count` rows. It starts at `top` plus the pane's scroll offset, which is clamped.
    fn compute_visible_rows(&mut self, pane: Pane, count: usize, top: usize, height: usize) -> Range<usize> {
        let (last_top, scroll) = (count.saturating_sub(height), &mut self.scroll_offsets[pane as usize]);
        let top = top.min(last_top);
        let scrolled = top.saturating_add_signed(*scroll).min(last_top);
        *scroll = scrolled as isize - top as isize;
        scrolled..count.min(scrolled + height)
    }

    fn crop_lines<'l>(
        &mut self,
        pane: Pane,
        mut lines: Vec<Line<'l>>,
        top: usize,
        height: usize,
    ) -> Vec<Line<'l>> {
        let rows = self.compute_visible_rows(pane, lines.len(), top, height);
        lines.drain(rows).collect()
    }

    fn render_timeline(&self, width: u16) -> Line<'static> {
        let session = &self.console.session;
        let last = session.furthest().step;
        // Pad the label to a fixed width, so that the bar does not move as the step number grows.
        let padding = last.to_string().len() - session.position().step.to_string().len();
        let label = format!(" {}{:padding$} ", format_step_counter(session), "");
        let cells = usize::from(width).saturating_sub(label.len() + 1);
        let step_to_cell = |step: u64| {
            (u128::from(step - 1) * cells.saturating_sub(1) as u128 / u128::from(last - 1).max(1)) as usize
        };
        let current_cell = step_to_cell(session.position().step);
        let bar = (0..cells).map(|cell| match cell {
            _ if cell == current_cell => "●".green().bold(),
            _ if self.console.bookmarks.values().any(|&step| step_to_cell(step) == cell) => "◆".yellow(),
            _ if cell < current_cell => "━".green(),
            _ => "─".dim(),
        });
        [label.bold()].into_iter().chain(bar).collect()
    }

    fn draw_status_line(&self, frame: &mut Frame, area: Rect) {
        let has_failed = self.state.position.ending().is_some_and(Ending::is_failure);
        let line = match (&self.command_line, &self.step_description) {
            (Some(command_line), _) => {
                let line = Line::from(format!(":{}", escape_control_characters(command_line)));
                let scroll_offset = (line.width() + 1).saturating_sub(area.width.into());
                frame.set_cursor_position((area.x + (line.width() - scroll_offset) as u16, area.y));
                return frame.render_widget(Paragraph::new(line).scroll((0, scroll_offset as u16)), area);
            }
            (None, Some(step_description)) if has_failed => {
                format!(" {}", escape_control_characters(step_description)).red().bold()
            }
            (None, Some(step_description)) => {
                format!(" {}", escape_control_characters(step_description)).bold()
            }
            (None, None) if usize::from(area.width) > HINTS.chars().count() => format!(" {HINTS}").dim(),
            (None, None) => " ? keys  q quit".dim(),
        };
        frame.render_widget(line, area);
    }
}

fn draw_keys(frame: &mut Frame) {
    let lines: Vec<Line> = KEYS
        .iter()
        .map(|(keys, action)| Line::from(vec![format!(" {keys:15}").bold(), Span::raw(*action)]))
        .collect();
    let width = lines.iter().map(Line::width).max().unwrap_or(0) as u16 + 3;
    let area = frame.area().centered(Length(width), Length(lines.len() as u16 + 2));
    frame.render_widget(Clear, area);
    frame.render_widget(
        Paragraph::new(lines).block(Block::bordered().border_type(BorderType::Rounded).title(" Keys ")),
        area,
    );
}

/// Redraws `last_buffer` with `progress` on the status line.
pub fn draw_progress(frame: &mut Frame, last_buffer: &Buffer, progress: Progress) {
    if last_buffer.area == frame.area() {
        frame.buffer_mut().clone_from(last_buffer);
    }
    let [_, last] = Layout::vertical([Fill(1), Length(1)]).areas(frame.area());
    Clear.render(last, frame.buffer_mut());
    frame.render_widget(format!(" {progress}; Esc interrupts").yellow(), last);
}
