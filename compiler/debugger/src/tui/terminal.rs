//! Initialises and restores the terminal, and polls for input during long operations.

use std::collections::VecDeque;
use std::io::{self, Stdout};
use std::ops::ControlFlow;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use ratatui::Terminal;
use ratatui::buffer::Buffer;
use ratatui::crossterm::event::{self, Event, KeyCode, KeyModifiers};
use ratatui::prelude::CrosstermBackend;
use signal_hook::consts::{SIGINT, SIGQUIT, SIGTERM};

use super::{Tui, draw};
use crate::{Error, Monitor, Progress, Result};

const PROGRESS_INTERVAL: Duration = Duration::from_millis(100);
/// The maximum delay before a signal is handled.
const POLL_TIMEOUT: Duration = Duration::from_millis(100);

pub struct Display(Arc<Mutex<DisplayState>>);

struct DisplayState {
    terminal: Terminal<CrosstermBackend<Stdout>>,
    /// The last rendered frame, over which progress is drawn.
    last_buffer: Buffer,
    last_draw_time: Instant,
    /// Events received while the debuggee was running.
    pending_events: VecDeque<Event>,
    is_interrupted: bool,
    is_signalled: Arc<AtomicBool>,
}

fn lock_display(shared: &Mutex<DisplayState>) -> MutexGuard<'_, DisplayState> {
    shared.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Display {
    pub fn open() -> io::Result<Display> {
        let is_signalled = Arc::new(AtomicBool::new(false));
        // SIGHUP keeps its default action, because reading a key from a closed terminal never returns.
        for signal in [SIGINT, SIGQUIT, SIGTERM] {
            signal_hook::flag::register(signal, is_signalled.clone())?;
        }
        // This also installs a panic hook that restores the terminal.
        let terminal = ratatui::try_init()?;
        let (last_buffer, last_draw_time, pending_events) =
            (Buffer::default(), Instant::now(), VecDeque::new());
        Ok(Display(Arc::new(Mutex::new(DisplayState {
            terminal,
            last_buffer,
            last_draw_time,
            pending_events,
            is_interrupted: false,
            is_signalled,
        }))))
    }

    pub fn draw(&mut self, tui: &mut Tui) -> Result<()> {
        let mut shared = lock_display(&self.0);
        let drawn =
            shared.terminal.draw(|frame| tui.draw(frame)).map_err(Error::io("draw on the terminal"))?;
        shared.last_buffer = drawn.buffer.clone();
        Ok(())
    }

    /// Blocks until the next event. Returns `None` after a termination signal.
    pub fn next_event(&mut self) -> io::Result<Option<Event>> {
        let mut shared = lock_display(&self.0);
        while !shared.is_signalled.load(Ordering::Relaxed) {
            if let Some(event) = shared.pending_events.pop_front() {
                (shared.is_interrupted, shared.last_draw_time) = (false, Instant::now());
                return Ok(Some(event));
            }
            if event::poll(POLL_TIMEOUT)? {
                shared.pending_events.push_back(event::read()?);
            }
        }
        Ok(None)
    }

    pub fn create_monitor(&self) -> Monitor {
        let shared = self.0.clone();
        Box::new(move |progress| match lock_display(&shared).update_progress(progress) {
            Ok(false) => ControlFlow::Continue(()),
            Ok(true) | Err(_) => ControlFlow::Break(()),
        })
    }
}

impl DisplayState {
    /// Draws `progress` and polls for input. Returns true if the operation must be interrupted.
    fn update_progress(&mut self, progress: Progress) -> io::Result<bool> {
        if self.last_draw_time.elapsed() >= PROGRESS_INTERVAL {
            self.last_draw_time = Instant::now();
            self.terminal.draw(|frame| draw::draw_progress(frame, &self.last_buffer, progress))?;
            while event::poll(Duration::ZERO)? {
                let event = event::read()?;
                match event.as_key_press_event().map(|key| (key.code, key.modifiers)) {
                    Some((KeyCode::Esc, _) | (KeyCode::Char('c'), KeyModifiers::CONTROL)) => {
                        self.is_interrupted = true
                    }
                    key => {
                        self.is_interrupted |= matches!(key, Some((KeyCode::Char('q'), _)));
                        self.pending_events.push_back(event);
                    }
                }
            }
        }
        Ok(self.is_interrupted || self.is_signalled.load(Ordering::Relaxed))
    }
}

impl Drop for Display {
    fn drop(&mut self) {
        // Errors are ignored, because the terminal may be closed.
        _ = lock_display(&self.0).terminal.show_cursor();
        _ = ratatui::try_restore();
    }
}
