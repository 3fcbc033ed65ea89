//! Key bindings.

use ratatui::crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

use super::{Pane, Tui};
use crate::{Result, Trigger};

pub const KEYS: [(&str, &str); 14] = [
    ("↓ ↑", "Step forward, back"),
    ("n N", "Next: forward, back over calls"),
    ("f F", "Finish: out of the call, forward or back"),
    ("c C", "Continue to a breakpoint, forward or back"),
    ("→ ←", "Jump a fiftieth of the run"),
    ("Home End", "First step, last step"),
    ("b m", "Toggle a breakpoint, set a bookmark"),
    ("[ ]", "Select the caller's, the callee's frame"),
    ("Tab", "Choose the pane that scrolls"),
    ("j k PgDn PgUp", "Scroll it, or choose an answer"),
    ("Enter", "Go to the chosen answer's step"),
    (":", "Type a command; `help` lists them"),
    ("Esc Ctrl-C", "Interrupt a long move or search"),
    ("q", "Quit"),
];

const JUMPS_PER_RUN: u64 = 50;
const PAGE_LINES: isize = 8;

impl Tui {
    pub(super) fn handle_key(&mut self, key: KeyEvent) -> Result<()> {
        let is_control = key.modifiers.contains(KeyModifiers::CONTROL);
        if self.command_line.is_some() {
            return self.edit_command_line(key.code, is_control);
        }
        if std::mem::take(&mut self.shows_keys) && key.code != KeyCode::Char('q') {
            return Ok(());
        }
        let jump = self.console.session.furthest().step.div_ceil(JUMPS_PER_RUN);
        let command = match key.code {
            KeyCode::Char('c' | 'd') if is_control => "quit",
            _ if is_control => return Ok(()),
            KeyCode::Down | KeyCode::Char('s') => "step",
            KeyCode::Up | KeyCode::Char('S') => "reverse-step",
            KeyCode::Right => &format!("step {jump}"),
            KeyCode::Left => &format!("reverse-step {jump}"),
            KeyCode::Char('n') => "next",
            KeyCode::Char('N') => "reverse-next",
            KeyCode::Char('f') => "finish",
            KeyCode::Char('F') => "reverse-finish",
            KeyCode::Char('c') => "continue",
            KeyCode::Char('C') => "reverse-continue",
            KeyCode::Home | KeyCode::Char('g') => "start",
            KeyCode::End | KeyCode::Char('G') => "end",
            KeyCode::Char('b') => &self.format_toggle_command(),
            KeyCode::Char('m') => "bookmark",
            KeyCode::Char('[') => "up",
            KeyCode::Char(']') => "down",
            KeyCode::Char('q') => "quit",
            KeyCode::Enter if let Some(step) = self.get_selected_step() => &format!("goto {step}"),
            other => {
                self.handle_view_key(other);
                return Ok(());
            }
        };
        self.run_action(|console| console.execute_command(command))
    }

    fn format_toggle_command(&self) -> String {
        let (line, _) = self.get_selected_location();
        match self
            .console
            .session
            .breakpoints()
            .iter()
            .find(|breakpoint| breakpoint.trigger == Trigger::Line(line))
        {
            Some(breakpoint) => format!("delete {}", breakpoint.id),
            None => format!("break {}", line.number),
        }
    }

    /// Handles the keys that do not change the session.
    fn handle_view_key(&mut self, key: KeyCode) {
        let count = Pane::ALL.len();
        match key {
            KeyCode::Char('?') => self.shows_keys = true,
            KeyCode::Char(':') => (self.command_line, self.history_offset) = (Some(String::new()), 0),
            KeyCode::Tab => self.focus = Pane::ALL[(self.focus as usize + 1) % count],
            KeyCode::BackTab => self.focus = Pane::ALL[(self.focus as usize + count - 1) % count],
            KeyCode::Char('j') => self.scroll_pane(1),
            KeyCode::Char('k') => self.scroll_pane(-1),
            KeyCode::PageDown => self.scroll_pane(PAGE_LINES),
            KeyCode::PageUp => self.scroll_pane(-PAGE_LINES),
            KeyCode::Esc => (self.results, self.focus) = (Vec::new(), Pane::Source),
            _ => {}
        }
    }

    fn scroll_pane(&mut self, lines: isize) {
        if self.focus == Pane::Results {
            self.selected_result =
                self.selected_result.saturating_add_signed(lines).min(self.results.len().saturating_sub(1));
        } else {
            self.scroll_offsets[self.focus as usize] += lines;
        }
    }

    fn edit_command_line(&mut self, key: KeyCode, is_control: bool) -> Result<()> {
        let Some(mut command_line) = self.command_line.take() else { return Ok(()) };
        match key {
            KeyCode::Enter => return self.submit_command(command_line),
            KeyCode::Esc => return Ok(()),
            KeyCode::Char('c') if is_control => return Ok(()),
            KeyCode::Backspace if command_line.pop().is_none() => return Ok(()),
            KeyCode::Char('u') if is_control => command_line.clear(),
            KeyCode::Char(character) if !is_control => command_line.push(character),
            KeyCode::Up | KeyCode::Down => {
                let change = if key == KeyCode::Up { 1 } else { -1 };
                self.history_offset =
                    self.history_offset.saturating_add_signed(change).min(self.command_history.len());
                command_line = self
                    .command_history
                    .get(self.command_history.len() - self.history_offset)
                    .cloned()
                    .unwrap_or_default();
            }
            _ => {}
        }
        self.command_line = Some(command_line);
        Ok(())
    }

    /// An empty line repeats the last command, as in gdb.
    fn submit_command(&mut self, command_line: String) -> Result<()> {
        if !command_line.trim().is_empty() {
            self.command_history.push(command_line);
        }
        let command = self.command_history.last().cloned().unwrap_or_default();
        self.results.clear();
        self.run_action(|console| console.execute_command(&command))?;
        if self.results.len() > 1 {
            self.focus = Pane::Results;
        }
        Ok(())
    }
}
