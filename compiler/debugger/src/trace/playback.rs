//! Supplies a run's inputs, and compares the run with its recording, if any.

use brolga_runtime::observe::{EarlyExit, Halt};
use brolga_runtime::read_unix_time;

use super::file_result::decode_file_result;
use super::{Checksum, FileSandbox, Trace, TraceSummary, Truncation};
use crate::Ending;

/// Without a recording, the clock is derived from the step count, so that it is deterministic.
const SECONDS_PER_STEP: f64 = 1e-8;

pub struct Playback {
    input_log: Vec<u8>,
    position: usize,
    remaining_input: u64,
    recorded: Option<TraceSummary>,
    /// The file system of an unrecorded run that has file access.
    pub files: Option<FileSandbox>,
    /// The Unix time at which an unrecorded run starts.
    start_time: f64,
    /// The checksum of standard output, up to the recorded length.
    output: Checksum,
    has_extra_output: bool,
    is_input_exhausted: bool,
}

impl Playback {
    pub fn from_trace(trace: &Trace) -> Playback {
        let remaining_input = trace.summary.input_length;
        Playback {
            remaining_input,
            recorded: Some(trace.summary),
            ..Playback::from_input(trace.input_log.clone(), None)
        }
    }

    pub fn from_input(input: Vec<u8>, files: Option<FileSandbox>) -> Playback {
        Playback {
            remaining_input: input.len() as u64,
            input_log: input,
            position: 0,
            recorded: None,
            files,
            start_time: read_unix_time(),
            output: Checksum::default(),
            has_extra_output: false,
            is_input_exhausted: false,
        }
    }

    pub fn is_recorded(&self) -> bool {
        self.recorded.is_some()
    }

    fn truncation(&self) -> Option<Truncation> {
        self.recorded?.truncation
    }

    /// Returns the first step that a truncated recording did not reach, or `u64::MAX`.
    pub fn step_limit(&self) -> u64 {
        self.recorded
            .filter(|recorded| recorded.truncation.is_some())
            .map_or(u64::MAX, |recorded| recorded.steps.saturating_add(1))
    }

    /// Returns the halt that terminates the run at its step limit.
    pub fn create_halt(&self) -> Halt {
        self.truncation()
            .and_then(Truncation::message)
            .map_or(Halt::Interrupt, |message| Halt::Fail(message.to_owned()))
    }

    pub fn read_input_byte(&mut self) -> Result<Option<u8>, Halt> {
        if self.remaining_input == 0 {
            let has_ended = self.recorded.is_none_or(|recorded| recorded.has_input_ended);
            return if has_ended { Ok(None) } else { Err(self.mark_input_exhausted()) };
        }
        self.remaining_input -= 1;
        self.take_bytes().map(|[byte]| Some(byte))
    }

    pub fn read_clock(&mut self, steps: u64) -> Result<f64, Halt> {
        if self.recorded.is_none() {
            return Ok(steps as f64 * SECONDS_PER_STEP);
        }
        // With NaN boxing, an untrusted NaN could be interpreted as a reference.
        let reading = f64::from_le_bytes(self.take_bytes()?);
        if reading.is_nan() { Err(self.mark_input_exhausted()) } else { Ok(reading) }
    }

    pub fn read_time(&mut self, steps: u64) -> Result<f64, Halt> {
        Ok(self.read_clock(steps)? + if self.is_recorded() { 0.0 } else { self.start_time })
    }

    pub fn read_file(&mut self, path: &str, max_length: usize) -> Result<String, Halt> {
        match &mut self.files {
            Some(files) => files.read_file(path, max_length).map_err(Halt::Fail),
            None => self.take_file_result(),
        }
    }

    /// Never writes to the real file system.
    pub fn write_file(&mut self, path: &str, text: &str) -> Result<(), Halt> {
        match &mut self.files {
            Some(files) => files.write_file(path, text).map_err(Halt::Fail),
            None => self.take_file_result().map(drop),
        }
    }

    fn take_file_result(&mut self) -> Result<String, Halt> {
        let entry = decode_file_result(&self.input_log[self.position..]);
        let (result, size) = entry.ok_or_else(|| self.mark_input_exhausted())?;
        self.position += size;
        result.map_err(Halt::Fail)
    }

    fn take_bytes<const N: usize>(&mut self) -> Result<[u8; N], Halt> {
        let Some(&bytes) = self.input_log[self.position..].first_chunk() else {
            return Err(self.mark_input_exhausted());
        };
        self.position += N;
        Ok(bytes)
    }

    fn mark_input_exhausted(&mut self) -> Halt {
        self.is_input_exhausted = true;
        self.create_halt()
    }

    /// Adds `bytes` to the output checksum. Returns them, without any that are past the end of a truncated recording.
    pub fn check_output<'a>(&mut self, bytes: &'a [u8]) -> &'a [u8] {
        let Some(recorded) = self.recorded else { return bytes };
        let expected = &bytes[..bytes.len().min((recorded.output.length - self.output.length) as usize)];
        self.output.add(expected);
        self.has_extra_output |= expected.len() < bytes.len();
        if recorded.truncation.is_some() { expected } else { bytes }
    }

    /// Describes how a run that exited with `status` differs from its recording, or returns `None`.
    pub fn find_divergence(&self, status: i32) -> Option<String> {
        let recorded = self.recorded?;
        let is_complete = recorded.truncation.is_none();
        // A recording can be interrupted after its last step, while it writes the last of its output.
        let (expected, is_interrupted) =
            (recorded.status, recorded.truncation.is_some_and(Truncation::is_interruption));
        if is_complete && self.is_input_exhausted {
            Some("it asked for more input".to_owned())
        } else if self.output != recorded.output || is_complete && self.has_extra_output {
            Some("its output is different".to_owned())
        } else if is_complete && self.position < self.input_log.len() {
            Some("it used less input".to_owned())
        } else {
            (status != expected && !is_interrupted)
                .then(|| format!("it ended with status {status}, not {expected}"))
        }
    }

    /// Returns the [`Ending`] for the early exit `end`, or for a normal return if it is `None`.
    pub fn classify_ending(&self, end: Option<EarlyExit>) -> Ending {
        let ending = match end {
            None => Ending::Finished,
            Some(EarlyExit::Exit(status)) => Ending::Exited(status),
            Some(EarlyExit::Failure(message)) => Ending::Failed(message.to_owned()),
            Some(EarlyExit::Interrupt) => Ending::Stopped,
        };
        self.find_divergence(ending.status()).map_or(ending, Ending::Diverged)
    }
}
