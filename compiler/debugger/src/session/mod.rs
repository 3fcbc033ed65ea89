//! A debugging session, which every user interface uses.

mod breakpoints;
mod checkpoints;
#[allow(unsafe_code)]
mod child;
mod handle;
mod output;
mod queries;
mod resume;
mod sources;

use std::fmt;
use std::ops::{ControlFlow, Range};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use brolga_driver::Compilation;

pub use breakpoints::{Breakpoint, BreakpointId, Trigger, WatchTarget};
use checkpoints::{CHECKPOINT_OFFSETS, Checkpoints};
use handle::ProcessHandle;
use output::Output;
pub use queries::{Call, QueryResults, Write};
pub use resume::{Direction, ResumeMode, Stop};

use crate::debuggee::Debuggee;
use crate::expression::Expression;
use crate::protocol::Request;
use crate::trace::{FileSandbox, Playback};
use crate::{
    Error, Frame, Limits, ObjectId, Position, Result, State, Trace, Value, Variable, replay_process,
};

/// The progress of a long replay or search.
#[derive(Clone, Copy, Debug)]
pub struct Progress {
    /// The step that is being replayed.
    pub step: u64,
    pub total: Option<u64>,
}

impl fmt::Display for Progress {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "Replaying step {}", self.step)?;
        self.total.map_or(Ok(()), |total| write!(formatter, " of {total}"))
    }
}

/// A callback that runs after each time slice of a replay or search. `Break` interrupts the operation.
pub type Monitor = Box<dyn FnMut(Progress) -> ControlFlow<()> + Send>;

/// One run of a program, paused at a step, initially the first. Dropping it kills its child processes.
pub struct Session {
    /// The files that the session was opened from, which an export must not replace.
    pub input_paths: Vec<PathBuf>,
    debuggee: Arc<Debuggee>,
    current: ProcessHandle,
    timeline: Timeline,
    output: Output,
    is_recorded: bool,
    breakpoints: Vec<Breakpoint>,
    last_breakpoint_id: BreakpointId,
}

/// The checkpoints and the explored extent of the run.
struct Timeline {
    checkpoints: Checkpoints,
    /// The furthest position reached.
    furthest: Position,
    monitor: Option<Monitor>,
}

impl Timeline {
    fn total_steps(&self) -> Option<u64> {
        self.furthest.ending().map(|_| self.furthest.step)
    }

    /// Runs `replay_process` until it reaches `until` or its search is satisfied. Returns false if interrupted.
    fn run_until(&mut self, replay_process: &mut ProcessHandle, until: u64, current: u64) -> Result<bool> {
        while !replay_process.has_reached(until) {
            if !self.run_slice(replay_process, until, current)? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn run_slice(&mut self, replay_process: &mut ProcessHandle, until: u64, current: u64) -> Result<bool> {
        replay_process.run_slice(until)?;
        if replay_process.step() > self.furthest.step {
            self.furthest = replay_process.halt_report.position.clone();
        }
        if replay_process.has_reached(until) {
            return Ok(true);
        }
        self.checkpoints.maybe_save_checkpoint(replay_process, self.furthest.step, current)?;
        Ok(!self.is_interrupted(replay_process.step()))
    }

    fn is_interrupted(&mut self, step: u64) -> bool {
        let progress = Progress { step, total: self.total_steps() };
        self.monitor.as_mut().is_some_and(|monitor| monitor(progress).is_break())
    }
}

impl Session {
    /// Opens a run with `input` as its standard input. Its clock is derived from the step count. It can read files, with
    /// relative paths starting at `working_directory`, and its writes stay in memory.
    pub fn from_program(
        compilation: &Compilation,
        input: Vec<u8>,
        working_directory: &Path,
    ) -> Result<Session> {
        let files = FileSandbox::new(working_directory).map_err(Error::io("make a temporary file"))?;
        Session::open(compilation, Playback::from_input(input, Some(files)))
    }

    pub fn from_trace(trace: &Trace) -> Result<Session> {
        Session::open(&trace.create_compilation()?, Playback::from_trace(trace))
    }

    fn open(compilation: &Compilation, playback: Playback) -> Result<Session> {
        let (debuggee, loaded) = Debuggee::compile(compilation)?;
        let (debuggee, is_recorded) = (Arc::new(debuggee), playback.is_recorded());
        let output = tempfile::tempfile().map_err(Error::io("make a temporary file"))?;
        let (id, socket) = replay_process::spawn(&debuggee, loaded, playback, &output)
            .map_err(Error::io("start a process"))?;
        let first = ProcessHandle::from_first_process(id, socket)?;
        let (current, furthest) = (first.fork()?, first.halt_report.position.clone());
        let timeline = Timeline { checkpoints: Checkpoints::new(first), furthest, monitor: None };
        Ok(Session {
            input_paths: Vec::new(),
            debuggee,
            current,
            timeline,
            output: Output::new(output),
            is_recorded,
            breakpoints: Vec::new(),
            last_breakpoint_id: 0,
        })
    }

    pub fn set_monitor(&mut self, monitor: Option<Monitor>) {
        self.timeline.monitor = monitor;
    }

    /// Polls the monitor. For operations that consist of many short replays.
    pub fn is_interrupted(&mut self) -> bool {
        self.timeline.is_interrupted(self.current.step())
    }

    /// Returns true if the run comes from a trace, and therefore terminates.
    pub fn is_recorded(&self) -> bool {
        self.is_recorded
    }

    pub fn position(&self) -> &Position {
        &self.current.halt_report.position
    }

    /// Returns the furthest position that any replay has reached.
    pub fn furthest(&self) -> &Position {
        &self.timeline.furthest
    }

    /// Returns the total step count, or `None` until the end has been reached.
    pub fn total_steps(&self) -> Option<u64> {
        self.timeline.total_steps()
    }

    /// Searches for the end of the run without changing the position. Stops at `max_steps` or after about `timeout`.
    pub fn run_ahead(&mut self, max_steps: u64, timeout: Duration) -> Result<()> {
        let started = Instant::now();
        self.run_ahead_until(max_steps, |_| started.elapsed() >= timeout).map(drop)
    }

    /// As [`Session::run_ahead`], until `should_stop` accepts the furthest position. Returns false if interrupted.
    fn run_ahead_until(&mut self, max_steps: u64, should_stop: impl Fn(&Position) -> bool) -> Result<bool> {
        let mut search_process = self.timeline.checkpoints.find_before(u64::MAX).fork()?;
        while self.total_steps().is_none()
            && self.furthest().step < max_steps
            && !should_stop(self.furthest())
        {
            if !self.timeline.run_slice(&mut search_process, max_steps, self.current.step())? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Moves to `step`, clamped to the steps of the run. Returns false if interrupted.
    pub fn go_to(&mut self, step: u64) -> Result<bool> {
        let step = step.clamp(1, self.total_steps().unwrap_or(u64::MAX));
        let checkpoint = self.timeline.checkpoints.find_before(step);
        if !(checkpoint.step()..=step).contains(&self.current.step()) {
            self.current = checkpoint.fork()?;
        }
        if !self.advance_with_checkpoints(step)? {
            return Ok(false);
        }
        // The run ended before `step`, so replay its end to save the checkpoints that precede it.
        let end = self.current.step();
        if end < step && end > CHECKPOINT_OFFSETS[0] {
            self.current = self.timeline.checkpoints.find_before(end).fork()?;
            return self.advance_with_checkpoints(end);
        }
        Ok(true)
    }

    fn advance_with_checkpoints(&mut self, step: u64) -> Result<bool> {
        for offset in CHECKPOINT_OFFSETS.into_iter().chain([0]) {
            if !self.timeline.run_until(&mut self.current, step.saturating_sub(offset), step)? {
                return Ok(false);
            }
            self.timeline.checkpoints.save_checkpoint(&mut self.current, step)?;
        }
        Ok(true)
    }

    pub fn read_state(&self, limits: Limits) -> Result<State> {
        self.current.send_request(&Request::State(limits))
    }

    /// Returns the frames in `range`, where 0 is the innermost.
    pub fn read_frames(&self, range: Range<usize>) -> Result<Vec<Frame>> {
        self.current.send_request(&Request::Frames(range))
    }

    /// Returns the elements, entries, fields or captured variables of `object` in `range`.
    pub fn list_children(&self, object: ObjectId, range: Range<usize>) -> Result<Vec<Variable>> {
        self.current.send_request(&Request::Parts(object, range))
    }

    /// Evaluates `expression` in the frame at index `frame`, where 0 is the innermost.
    pub fn evaluate(&self, expression: &str, frame: usize) -> Result<Value> {
        self.current.send_request(&Request::Evaluate(Expression::parse(expression)?, frame))
    }

    /// Returns `range` of the combined standard output and error, clamped to the furthest position.
    pub fn output(&self, range: Range<u64>) -> Result<Vec<u8>> {
        self.output.read(range.start..range.end.min(self.furthest().output_length))
    }

    /// Returns the 1-based number of the output line that contains the byte at `offset`.
    pub fn find_output_line(&mut self, offset: u64) -> Result<u64> {
        self.output.find_line_number(offset.min(self.furthest().output_length))
    }

    /// Returns the last `max_bytes` bytes of output before the current step.
    pub fn read_recent_output(&self, max_bytes: u64) -> Result<String> {
        let end = self.position().output_length;
        Ok(String::from_utf8_lossy(&self.output(end.saturating_sub(max_bytes)..end)?).into_owned())
    }
}
