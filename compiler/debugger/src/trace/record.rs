//! Runs a program and writes its trace incrementally.

use std::cell::RefCell;
use std::fs::{self, File, Metadata};
use std::io::{self, BufRead, BufReader, Read, Seek, Stdin, Write};
use std::os::unix::fs::{FileExt, MetadataExt};
use std::rc::Rc;
use std::time::{Duration, Instant};

use brolga_abi::files::format_write_error;
use brolga_driver::{Compilation, OptLevel, Outcome, OutputFile};
use brolga_mir::GlobalId;
use brolga_runtime::observe::{EarlyExit, Halt, Observer, ObserverOptions, PausedProgram, Stream, ValueRef};
use brolga_runtime::stdio::{self, Blocking};
use brolga_runtime::{files, write_until_interrupted};

use super::file_result::append_file_result;
use super::{SUMMARY_OFFSET, TraceSummary, Truncation, encode_header};
use crate::counter::{Counter, StepCounter};
use crate::debuggee::{LoadedCode, load_instrumented};
use crate::instrument::add_step_counting;
use crate::{Error, Result};

/// The number of steps between observer calls, which bounds the interrupt latency.
const PROBE_INTERVAL_STEPS: u64 = 1 << 12;
/// The flush interval, which bounds the part of the run that SIGKILL loses.
const SAVE_INTERVAL: Duration = Duration::from_millis(10);
const INPUT_BUFFER_BYTES: usize = 64 << 10;

/// A compiled program that is ready to be recorded.
pub struct Recording {
    loaded: LoadedCode,
    countdown: GlobalId,
    /// The encoded sections that precede the input log.
    header: Vec<u8>,
    trace: OutputFile,
    /// The trace's destination, if that is not a regular file.
    stream: Option<File>,
    keeps_backup: bool,
}

impl Recording {
    /// Compiles the program, and leaves an existing `trace` unchanged. If `keeps_backup`, [`Recording::run`] renames
    /// that file instead of replacing it.
    pub fn new(compilation: &Compilation, trace: OutputFile, keeps_backup: bool) -> Result<Recording> {
        let (loaded, _, countdown) = load_instrumented(compilation, OptLevel::Debug, |program, unit| {
            add_step_counting(program, unit, false)
        })?;
        let header = encode_header(compilation, &create_initial_summary());
        Ok(Recording { loaded, countdown, header, stream: trace.open_stream()?, trace, keeps_backup })
    }

    /// Runs the program on this process's standard streams, and writes its trace.
    #[allow(unsafe_code)]
    pub fn run(self) -> Result<Outcome> {
        let action = format!("write {}", self.trace.path().display());
        let file = self.create_file()?;
        let LoadedCode { mut jit, entry, map } = self.loaded;
        let recorder = Rc::new(RefCell::new(Recorder {
            file,
            summary: create_initial_summary(),
            // SAFETY: The countdown is an int, and `jit` outlasts the last use of the recorder.
            step_counter: StepCounter::new(unsafe { Counter::new(&map, self.countdown) }),
            input: BufReader::with_capacity(INPUT_BUFFER_BYTES, Blocking(io::stdin())),
            is_output_truncated: false,
            pending_inputs: Vec::new(),
            last_save_time: Instant::now(),
            truncation: None,
            write_error: None,
        }));
        jit.set_observer(recorder.clone(), ObserverOptions::default());
        let mut outcome = jit.run_entry(entry);

        let mut recorder = recorder.borrow_mut();
        if recorder.is_output_truncated {
            (recorder.truncation, outcome) = (Some(Truncation::Interrupted), Outcome::Interrupted);
        }
        (recorder.summary.truncation, recorder.summary.status) = (recorder.truncation, outcome.status());
        recorder.flush_trace();
        recorder.write_error.take().map_or(Ok(()), Err).map_err(Error::io(&action))?;
        if let Some(stream) = self.stream {
            copy_to_stream(&recorder.file, stream).map_err(Error::io(&action))?;
        }
        Ok(outcome)
    }

    /// Returns a file that holds the header. The recorder rewrites the summary, so a stream needs a temporary file.
    fn create_file(&self) -> Result<File> {
        if self.stream.is_some() {
            let created =
                tempfile::tempfile().and_then(|mut file| file.write_all(&self.header).map(|()| file));
            return created.map_err(Error::io("write a temporary file"));
        }
        if !self.keeps_backup {
            return Ok(self.trace.write(&*self.header)?);
        }
        let (file, backup) = self.trace.write_with_backup(&*self.header)?;
        if let Some(backup) = backup {
            let (trace, backup) = (self.trace.path().display(), backup.display());
            _ = writeln!(stdio::stderr(), "note: renamed the previous {trace} to {backup}");
        }
        Ok(file)
    }
}

fn create_initial_summary() -> TraceSummary {
    TraceSummary { truncation: Some(Truncation::Killed), ..TraceSummary::default() }
}

fn copy_to_stream(mut file: &File, stream: File) -> io::Result<()> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.read_to_end(&mut bytes)?;
    let is_complete = write_until_interrupted(stream, &bytes)? == bytes.len();
    if is_complete { Ok(()) } else { Err(io::ErrorKind::Interrupted.into()) }
}

struct Recorder {
    file: File,
    summary: TraceSummary,
    step_counter: StepCounter,
    input: BufReader<Blocking<Stdin>>,
    /// True once an interrupt has ended a blocked write. Later output is discarded.
    is_output_truncated: bool,
    /// The suffix of the input log that has not been written.
    pending_inputs: Vec<u8>,
    last_save_time: Instant,
    /// The cause of truncation, if any.
    truncation: Option<Truncation>,
    /// The first error in writing the trace. The program continues after it.
    write_error: Option<io::Error>,
}

impl Recorder {
    /// Writes the pending inputs and then the summary, so that the summary never describes unwritten data.
    fn flush_trace(&mut self) {
        self.summary.input_log.add(&self.pending_inputs);
        self.summary.steps =
            if self.summary.truncation.is_some() { self.step_counter.step_count() } else { 0 };
        if self.write_error.is_none() {
            let written = self.file.write_all(&self.pending_inputs);
            self.write_error = written
                .and_then(|()| self.file.write_all_at(&self.summary.encode(), SUMMARY_OFFSET as u64))
                .err();
        }
        self.pending_inputs.clear();
        self.last_save_time = Instant::now();
    }
}

impl Observer for Recorder {
    fn on_probe<'a>(
        &mut self,
        _: PausedProgram<'a>,
        _: u32,
        _: [ValueRef<'a>; 3],
    ) -> std::result::Result<(), Halt> {
        self.step_counter.schedule_probe(self.step_counter.step_count() + PROBE_INTERVAL_STEPS);
        if self.last_save_time.elapsed() >= SAVE_INTERVAL {
            self.flush_trace();
        }
        Ok(())
    }

    fn on_early_exit(&mut self, _: PausedProgram, end: EarlyExit) {
        self.truncation = match end {
            EarlyExit::Failure(message) => {
                Truncation::ALL.into_iter().find(|truncation| truncation.message() == Some(message))
            }
            EarlyExit::Interrupt => Some(Truncation::Interrupted),
            EarlyExit::Exit(_) => None,
        };
    }

    fn write_output(&mut self, stream: Stream, bytes: &[u8]) -> io::Result<()> {
        if bytes.is_empty() || self.is_output_truncated {
            return Ok(());
        }
        let previous_output = self.summary.output;
        let result = if stream == Stream::Error {
            write_until_interrupted(stdio::stderr(), bytes)
        } else {
            // Flush the trace first, so that it covers all visible output.
            self.summary.output.add(bytes);
            self.flush_trace();
            write_until_interrupted(stdio::stdout(), bytes)
        };
        let written = result.inspect_err(|_| self.truncation = Some(Truncation::Interrupted))?;
        self.is_output_truncated = written < bytes.len();
        if self.is_output_truncated && stream == Stream::Output {
            self.summary.output = previous_output;
            self.summary.output.add(&bytes[..written]);
        }
        Ok(())
    }

    fn read_input_byte(&mut self) -> io::Result<Option<u8>> {
        if self.summary.has_input_ended {
            return Ok(None);
        }
        if self.may_block() {
            self.flush_trace();
        }
        let buffer = self.input.fill_buf().inspect_err(|error| {
            if error.kind() != io::ErrorKind::Interrupted {
                self.truncation = Some(Truncation::Interrupted);
            }
        });
        let byte = buffer?.first().copied();
        self.input.consume(byte.is_some().into());
        self.pending_inputs.extend(byte);
        self.summary.input_length += u64::from(byte.is_some());
        self.summary.has_input_ended = byte.is_none();
        Ok(byte)
    }

    fn may_block(&self) -> bool {
        self.input.buffer().is_empty() && !self.summary.has_input_ended
    }

    fn read_clock(&mut self, real_time: f64) -> std::result::Result<f64, Halt> {
        self.pending_inputs.extend(real_time.to_le_bytes());
        Ok(real_time)
    }

    fn read_time(&mut self, now: f64) -> std::result::Result<f64, Halt> {
        self.read_clock(now)
    }

    fn read_file(&mut self, path: &str, max_length: usize) -> std::result::Result<String, Halt> {
        // The operation may block.
        self.flush_trace();
        let result = files::read_file(path, max_length);
        append_file_result(&mut self.pending_inputs, result.as_deref());
        result
    }

    fn write_file(&mut self, path: &str, text: &str) -> std::result::Result<(), Halt> {
        self.flush_trace();
        let get_inode = |file: io::Result<Metadata>| file.ok().map(|file| (file.dev(), file.ino()));
        let result = if get_inode(fs::metadata(path)) == get_inode(self.file.metadata()) {
            Err(Halt::Fail(format_write_error(path, "it is the trace that is being recorded")))
        } else {
            files::write_file(path, text)
        };
        append_file_result(&mut self.pending_inputs, result.as_ref().map(|()| ""));
        result
    }
}
