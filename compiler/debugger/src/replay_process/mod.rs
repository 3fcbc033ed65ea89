//! The replay process: a single-threaded child that runs the debuggee and serves the session's requests.

mod describe;
mod entries;
mod evaluate;
#[allow(unsafe_code)]
mod process;
mod search;
mod serve;
mod view;

use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;
use std::os::unix::net::UnixStream;
use std::time::{Duration, Instant};

use brolga_abi::image::StringIndex;
use brolga_jit::MemoryMap;
use brolga_runtime::observe::{EarlyExit, Halt, Observer, PausedProgram, Stream, ValueRef};

pub use process::spawn;
use search::Searcher;
use view::ProgramView;

use crate::StepKind;
use crate::counter::{Counter, StepCounter};
use crate::debuggee::Debuggee;
use crate::instrument::SiteKind;
use crate::trace::Playback;

/// The interval at which a running process halts, so that the session can take a checkpoint or interrupt it.
const TIME_SLICE: Duration = Duration::from_millis(10);
const CLOCK_CHECK_INTERVAL_STEPS: u64 = 512;
const OUTPUT_BUFFER_BYTES: usize = 64 << 10;

/// The loaded program, and its hidden globals.
struct LoadedProgram {
    debuggee: &'static Debuggee,
    map: MemoryMap,
    depth: Counter<i32>,
    objects: Counter<f64>,
    /// The arming threshold of each site.
    thresholds: Vec<Counter<i32>>,
}

struct ReplayProcess {
    target: &'static LoadedProgram,
    socket: UnixStream,
    playback: Playback,
    step_counter: StepCounter,
    output: OutputLog,
    searcher: Searcher,
    /// The step at which to halt.
    until: u64,
    /// The next step at which to check whether the time slice has expired.
    next_clock_check: u64,
    started: Instant,
}

/// The debuggee's output. All replay processes write the same bytes at the same offsets of one file.
struct OutputLog {
    file: File,
    length: u64,
    unwritten: Vec<u8>,
}

impl OutputLog {
    fn flush(&mut self) -> io::Result<()> {
        let written = self.file.write_all_at(&self.unwritten, self.length - self.unwritten.len() as u64);
        self.unwritten.clear();
        written
    }
}

/// The step that the debuggee has reached.
struct StepEvent<'a> {
    step: u64,
    kind: StepKind,
    /// `None` at an early exit.
    site: Option<usize>,
    /// The first value that the site passed to the observer.
    value: ValueRef<'a>,
}

impl ReplayProcess {
    fn handle_step<'a>(&mut self, paused: PausedProgram<'a>, mut event: StepEvent<'a>) {
        if event.step >= self.playback.step_limit() && event.site.is_some() {
            let halt = self.playback.create_halt();
            let end = if let Halt::Fail(message) = &halt {
                EarlyExit::Failure(message)
            } else {
                EarlyExit::Interrupt
            };
            event.kind = StepKind::End(self.playback.classify_ending(Some(end)));
        }
        let view = ProgramView::new(self.target, paused, event.kind == StepKind::Back);
        self.searcher.on_step(&view, &event);
        let mut should_halt = event.step >= self.until || self.searcher.is_satisfied();
        if event.step >= self.next_clock_check {
            self.next_clock_check = event.step + CLOCK_CHECK_INTERVAL_STEPS;
            should_halt |= self.started.elapsed() >= TIME_SLICE;
        }
        if should_halt || matches!(event.kind, StepKind::End(_)) {
            self.serve_requests(&view, &event);
        }
    }

    /// Sets the countdown to the next step at which the observer must run.
    fn schedule_next_probe(&mut self) {
        let needs_next_step = self.searcher.needs_next_step();
        self.step_counter.schedule_probe(if needs_next_step {
            0
        } else {
            self.until.min(self.next_clock_check).min(self.playback.step_limit())
        });
    }
}

impl Observer for ReplayProcess {
    fn on_probe<'a>(
        &mut self,
        paused: PausedProgram<'a>,
        site: u32,
        values: [ValueRef<'a>; 3],
    ) -> Result<(), Halt> {
        let site = site as usize;
        let step = self.step_counter.step_count();
        let event = |step, kind| StepEvent { step, kind, site: Some(site), value: values[0] };
        match self.target.debuggee.instrumentation.sites[site].kind {
            SiteKind::End => {
                self.handle_step(paused, event(step, StepKind::End(self.playback.classify_ending(None))))
            }
            SiteKind::Statement => self.handle_step(paused, event(step, StepKind::Statement)),
            SiteKind::Return => {
                self.handle_step(paused, event(step - 1, StepKind::Leave));
                self.handle_step(paused, event(step, StepKind::Back));
            }
            SiteKind::Enter | SiteKind::Write(_) => {
                self.searcher.on_call_or_write(
                    &ProgramView::new(self.target, paused, false),
                    step,
                    site,
                    values,
                );
            }
        }
        self.schedule_next_probe();
        Ok(())
    }

    fn on_early_exit(&mut self, paused: PausedProgram, end: EarlyExit) {
        let kind = StepKind::End(self.playback.classify_ending(Some(end)));
        self.handle_step(
            paused,
            StepEvent { step: self.step_counter.step_count() + 1, kind, site: None, value: ValueRef::NIL },
        );
    }

    fn write_output(&mut self, stream: Stream, bytes: &[u8]) -> io::Result<()> {
        if stream == Stream::Output {
            self.playback.check_output(bytes);
        }
        let start = self.output.length;
        self.output.length += bytes.len() as u64;
        self.output.unwritten.extend_from_slice(bytes);
        if self.output.unwritten.len() >= OUTPUT_BUFFER_BYTES {
            process::exit_on_error(self.output.flush());
        }
        self.searcher.on_output(self.step_counter.step_count(), start..self.output.length);
        self.schedule_next_probe();
        Ok(())
    }

    fn read_input_byte(&mut self) -> io::Result<Option<u8>> {
        self.playback.read_input_byte().map_err(io::Error::other)
    }

    fn read_clock(&mut self, _: f64) -> Result<f64, Halt> {
        self.playback.read_clock(self.step_counter.step_count())
    }

    fn read_time(&mut self, _: f64) -> Result<f64, Halt> {
        self.playback.read_time(self.step_counter.step_count())
    }

    fn read_file(&mut self, path: &str, max_length: usize) -> Result<String, Halt> {
        self.playback.read_file(path, max_length)
    }

    fn write_file(&mut self, path: &str, text: &str) -> Result<(), Halt> {
        self.playback.write_file(path, text)
    }

    fn next_instance_tag(&mut self) -> Option<(StringIndex, f64)> {
        let objects = self.target.objects;
        objects.set(objects.get() + 1.0);
        Some((self.target.debuggee.instrumentation.object_ids.name.as_u32(), objects.get()))
    }
}
