//! Runs a trace again from start to end.

use std::cell::RefCell;
use std::io::{self, Write};
use std::rc::Rc;

use brolga_driver::{ErrorFormat, OptLevel, Outcome};
use brolga_runtime::observe::{EarlyExit, Halt, Observer, ObserverOptions, PausedProgram, Stream, ValueRef};
use brolga_runtime::stdio;

use super::{Playback, Trace, Truncation};
use crate::counter::{Counter, StepCounter};
use crate::debuggee::{LoadedCode, load_instrumented};
use crate::instrument::add_step_counting;
use crate::{Error, Result};

/// Replays `trace` to standard output and standard error, without reading standard input. Fails if the run diverges
/// from the recording.
#[allow(unsafe_code)]
pub fn replay(trace: &Trace, error_format: Option<ErrorFormat>) -> Result<Outcome> {
    let is_truncated = trace.summary.truncation.is_some();
    let (LoadedCode { mut jit, entry, map }, _, countdown) =
        load_instrumented(&trace.create_compilation()?, OptLevel::Debug, |program, unit| {
            add_step_counting(program, unit, is_truncated)
        })?;
    let replayer = Rc::new(RefCell::new(Replayer {
        playback: Playback::from_trace(trace),
        // SAFETY: The countdown is an int, and `jit` outlasts the last use of the replayer.
        step_counter: StepCounter::new(unsafe { Counter::new(&map, countdown) }),
        has_output_error: false,
    }));
    jit.set_observer(
        replayer.clone(),
        ObserverOptions { has_deep_stack: true, ..ObserverOptions::default() },
    );
    jit.set_error_format(error_format);
    let outcome = jit.run_entry(entry);

    let replayer = replayer.borrow();
    let divergence =
        replayer.playback.find_divergence(outcome.status()).filter(|_| !replayer.has_output_error);
    let is_interrupted =
        trace.summary.truncation.is_some_and(Truncation::is_interruption) && !replayer.has_output_error;
    divergence.map_or(Ok(if is_interrupted { Outcome::Interrupted } else { outcome }), |reason| {
        Err(Error::Diverged(reason))
    })
}

struct Replayer {
    playback: Playback,
    step_counter: StepCounter,
    /// True if an output write failed, in which case an early exit is not a divergence.
    has_output_error: bool,
}

impl Observer for Replayer {
    fn on_probe<'a>(
        &mut self,
        _: PausedProgram<'a>,
        _: u32,
        _: [ValueRef<'a>; 3],
    ) -> std::result::Result<(), Halt> {
        let limit = self.playback.step_limit();
        self.step_counter.schedule_probe(limit);
        if self.step_counter.step_count() < limit { Ok(()) } else { Err(self.playback.create_halt()) }
    }

    fn on_early_exit(&mut self, _: PausedProgram, _: EarlyExit) {}

    fn write_output(&mut self, stream: Stream, bytes: &[u8]) -> io::Result<()> {
        let written = match stream {
            Stream::Output => stdio::stdout().write_all(self.playback.check_output(bytes)),
            Stream::Error => stdio::stderr().write_all(bytes),
        };
        written.inspect_err(|_| self.has_output_error = true)
    }

    fn read_input_byte(&mut self) -> io::Result<Option<u8>> {
        self.playback.read_input_byte().map_err(io::Error::other)
    }

    fn read_clock(&mut self, _: f64) -> std::result::Result<f64, Halt> {
        self.playback.read_clock(self.step_counter.step_count())
    }

    fn read_time(&mut self, _: f64) -> std::result::Result<f64, Halt> {
        self.playback.read_time(self.step_counter.step_count())
    }

    fn read_file(&mut self, path: &str, max_length: usize) -> std::result::Result<String, Halt> {
        self.playback.read_file(path, max_length)
    }

    fn write_file(&mut self, path: &str, text: &str) -> std::result::Result<(), Halt> {
        self.playback.write_file(path, text)
    }
}
