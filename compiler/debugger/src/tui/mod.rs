//! The terminal user interface (TUI).

mod draw;
mod keys;
mod panes;
mod terminal;

use ratatui::crossterm::event::{Event, KeyEventKind};

use terminal::Display;

use crate::console::{Console, Reply};
use crate::{Error, Limits, Result, Session, State};

const MAX_OUTPUT_BYTES: u64 = 32 << 10;

/// Runs the TUI until the user quits.
pub fn run_tui(session: Session) -> Result<()> {
    let mut display = Display::open().map_err(Error::io("use the terminal"))?;
    let mut tui = Tui::new(session)?;
    tui.console.session.set_monitor(Some(display.create_monitor()));
    display.draw(&mut tui)?;
    tui.run_action(Console::go_to_initial_step)?;
    tui.previous = None;
    while !tui.console.has_quit {
        display.draw(&mut tui)?;
        match display.next_event().map_err(Error::io("read the keyboard"))? {
            Some(Event::Key(key)) if key.kind != KeyEventKind::Release => tui.handle_key(key)?,
            Some(_) => {}
            None => break,
        }
    }
    Ok(())
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Pane {
    Source,
    Stack,
    Heap,
    Output,
    Results,
}

impl Pane {
    const ALL: [Pane; 5] = [Pane::Source, Pane::Stack, Pane::Heap, Pane::Output, Pane::Results];
}

struct Tui {
    console: Console,
    state: State,
    /// The state at the previous stop, for highlighting changes.
    previous: Option<State>,
    step_description: Option<String>,
    /// The first line number and the text of the most recent output.
    output: (u64, String),
    results: Vec<String>,
    is_error: bool,
    /// The index of the selected line in `results`.
    selected_result: usize,
    focus: Pane,
    /// Each pane's scroll offset in lines, relative to its default position.
    scroll_offsets: [isize; Pane::ALL.len()],
    /// The command being edited, or `None` if the prompt is closed.
    command_line: Option<String>,
    command_history: Vec<String>,
    /// The offset of the recalled command from the end of `command_history`.
    history_offset: usize,
    shows_keys: bool,
}

impl Tui {
    fn new(session: Session) -> Result<Tui> {
        Ok(Tui {
            state: session.read_state(Limits::default())?,
            console: Console::new(session, false),
            previous: None,
            step_description: None,
            output: (1, String::new()),
            results: Vec::new(),
            is_error: false,
            selected_result: 0,
            focus: Pane::Source,
            scroll_offsets: Default::default(),
            command_line: None,
            command_history: Vec::new(),
            history_offset: 0,
            shows_keys: false,
        })
    }

    /// Runs `action` on the console, and refreshes the displayed state.
    fn run_action(&mut self, action: impl FnOnce(&mut Console) -> Reply) -> Result<()> {
        let frame = self.console.frame;
        match action(&mut self.console) {
            Err(error @ Error::ProcessLost(_)) => return Err(error),
            Err(error) => {
                (self.results, self.is_error, self.selected_result) = (vec![error.to_string()], true, 0)
            }
            // Keep a list of query results, so that the user can go to each in turn.
            Ok(lines) if lines.is_empty() && self.get_selected_step().is_some() => {}
            Ok(lines) => (self.results, self.is_error, self.selected_result) = (lines, false, 0),
        }
        let session = &mut self.console.session;
        let has_moved = session.position().step != self.state.position.step;
        if has_moved || frame != self.console.frame {
            let limits =
                Limits { frames: Limits::default().frames + self.console.frame, ..Limits::default() };
            let old_state = std::mem::replace(&mut self.state, session.read_state(limits)?);
            self.previous = if has_moved { Some(old_state) } else { self.previous.take() };
            self.scroll_offsets = Default::default();
        }
        let start = session.position().output_length.saturating_sub(MAX_OUTPUT_BYTES);
        self.output = (session.find_output_line(start)?, session.read_recent_output(MAX_OUTPUT_BYTES)?);
        self.step_description = self.console.describe_step()?;
        Ok(())
    }

    /// Returns the step number in the selected result, if it has one.
    fn get_selected_step(&self) -> Option<u64> {
        let (_, rest) =
            self.results.get(self.selected_result).filter(|_| !self.is_error)?.split_once("step ")?;
        rest.split(|character: char| !character.is_ascii_digit()).next()?.parse().ok()
    }
}
