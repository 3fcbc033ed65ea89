//! Reads commands from standard input, and writes their replies to standard output.

use std::io::{self, BufRead, IsTerminal, Write};
use std::ops::ControlFlow;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use brolga_runtime::stdio;
use signal_hook::consts::SIGINT;
use signal_hook::flag;

use super::{Console, Reply};
use crate::{Error, Progress, Result, Session};

/// The maximum program output echoed after one command.
const MAX_ECHO_BYTES: u64 = 4 << 10;
const PROGRESS_INTERVAL: Duration = Duration::from_millis(250);
const CLEAR_LINE: &str = "\r\x1b[K";

pub fn run_piped(mut session: Session) -> Result<()> {
    // Ctrl-C interrupts a command. Between commands it ends the process, as usual.
    let (is_idle, is_interrupted) = (Arc::new(AtomicBool::new(false)), Arc::new(AtomicBool::new(false)));
    flag::register_conditional_default(SIGINT, is_idle.clone())
        .and_then(|_| flag::register(SIGINT, is_interrupted.clone()))
        .map_err(Error::io("catch Ctrl-C"))?;
    let (shows_progress, interrupt, mut last_progress_time) =
        (io::stderr().is_terminal(), is_interrupted.clone(), Instant::now());
    session.set_monitor(Some(Box::new(move |progress: Progress| {
        if shows_progress && last_progress_time.elapsed() >= PROGRESS_INTERVAL {
            last_progress_time = Instant::now();
            _ = write!(stdio::stderr(), "{CLEAR_LINE}{progress}; Ctrl-C interrupts");
        }
        if interrupt.load(Ordering::Relaxed) { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    })));

    let mut console = Console::new(session, true);
    let mut lines = stdio::stdin().split(b'\n');
    let (mut reply, mut echoed_length) = (console.go_to_initial_step(), 0);
    loop {
        is_idle.store(true, Ordering::Relaxed);
        is_interrupted.store(false, Ordering::Relaxed);
        if shows_progress {
            _ = write!(stdio::stderr(), "{CLEAR_LINE}");
        }
        match print_reply(&console.session, echoed_length, reply) {
            Err(Error::Io { cause, .. }) if cause.kind() == io::ErrorKind::BrokenPipe => return Ok(()),
            result => result?,
        }
        let Some(line) = (!console.has_quit).then(|| lines.next()).flatten() else { return Ok(()) };
        let line = line.map_err(Error::io("read a command"))?;
        echoed_length = console.session.position().output_length;
        is_idle.store(false, Ordering::Relaxed);
        reply = console.execute_command(String::from_utf8_lossy(&line).trim_start_matches('\u{feff}'));
    }
}

/// Prints the program's output after offset `echoed_length`, followed by `reply`.
fn print_reply(session: &Session, echoed_length: u64, reply: Reply) -> Result<()> {
    let new_byte_count = session.position().output_length.saturating_sub(echoed_length);
    let output = session.read_recent_output(new_byte_count.min(MAX_ECHO_BYTES))?;
    let mut lines: Vec<String> = output.lines().map(|line| format!("| {line}")).collect();
    if new_byte_count > MAX_ECHO_BYTES {
        lines[0] = "| ...".to_owned();
    }
    match reply {
        Ok(reply) => lines.extend(reply),
        Err(error @ Error::ProcessLost(_)) => return Err(error),
        Err(error) => _ = writeln!(stdio::stderr(), "error: {error}"),
    }
    let text: String = lines.into_iter().map(|line| line + "\n").collect();
    stdio::stdout().write_all(text.as_bytes()).map_err(Error::io("write the output"))
}
