//! Traces: the file format, recording one, and playing it back. `docs/time-travel.md` describes the format.

mod file_result;
mod playback;
mod program;
mod record;
mod replay;
mod sandbox;

use std::fs::File;
use std::io::Read;
use std::path::Path;

use brolga_driver::Compilation;

pub use playback::Playback;
use program::{TracedProgram, encode_program};
pub use record::Recording;
pub use replay::replay;
pub use sandbox::FileSandbox;

use crate::{Error, Result};

/// As in PNG, these bytes detect corruption by a text-mode transfer.
const MAGIC: &[u8; 12] = b"\x89BROLGA\r\n\x1a\n\0";
const VERSION: u32 = 2;
const SUMMARY_OFFSET: usize = MAGIC.len() + size_of::<u32>();

const STACK_OVERFLOW: &str = "Stack overflow.";
const OUT_OF_MEMORY: &str = "Out of memory.";

/// The source and inputs needed to reproduce a run.
pub struct Trace {
    program: TracedProgram,
    /// The standard input bytes, clock readings and results of file operations, in the order in which the program read them.
    input_log: Vec<u8>,
    summary: TraceSummary,
}

/// The progress of a run. The recorder rewrites it periodically, so that the trace stays valid after SIGKILL.
#[derive(Clone, Copy, Debug, Default)]
struct TraceSummary {
    /// `None` if the run terminated deterministically.
    truncation: Option<Truncation>,
    status: i32,
    /// The last step reached, if the run was truncated.
    steps: u64,
    input_log: Checksum,
    /// The number of bytes in the input log that are standard input.
    input_length: u64,
    has_input_ended: bool,
    output: Checksum,
}

/// A termination cause that the program and its inputs do not determine.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Truncation {
    /// The recorder never finished.
    Killed = 1,
    Interrupted,
    StackOverflow,
    OutOfMemory,
}

/// The length and CRC-32 of some bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
struct Checksum {
    length: u64,
    crc: u32,
}

impl Checksum {
    fn add(&mut self, bytes: &[u8]) {
        let mut hasher = crc32fast::Hasher::new_with_initial(self.crc);
        hasher.update(bytes);
        *self = Checksum { length: self.length + bytes.len() as u64, crc: hasher.finalize() };
    }
}

impl Truncation {
    const ALL: [Truncation; 4] =
        [Truncation::Killed, Truncation::Interrupted, Truncation::StackOverflow, Truncation::OutOfMemory];

    fn is_interruption(self) -> bool {
        self.message().is_none()
    }

    /// Returns the run-time error message, or `None` for an interruption.
    fn message(self) -> Option<&'static str> {
        match self {
            Truncation::Killed | Truncation::Interrupted => None,
            Truncation::StackOverflow => Some(STACK_OVERFLOW),
            Truncation::OutOfMemory => Some(OUT_OF_MEMORY),
        }
    }
}

impl Trace {
    /// Returns true if the file at `path` starts with the trace magic number.
    pub fn is_trace_file(path: &Path) -> bool {
        let mut start = [0; 7];
        // Reading from a pipe would consume its data.
        path.is_file()
            && File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok()
            && MAGIC.starts_with(&start)
    }

    pub fn read(path: &Path) -> Result<Trace> {
        let action = format!("read {}", path.display());
        let mut file = File::open(path).map_err(Error::io(&action))?;
        let mut bytes = Vec::new();
        (&mut file).take(MAGIC.len() as u64).read_to_end(&mut bytes).map_err(Error::io(&action))?;
        if bytes != MAGIC {
            let is_corrupted = bytes.starts_with(&MAGIC[..7]);
            return Err(if is_corrupted {
                Error::CorruptTrace("invalid magic number")
            } else {
                Error::NotATrace
            });
        }
        file.read_to_end(&mut bytes).map_err(Error::io(&action))?;
        Trace::decode(TraceReader(&bytes[MAGIC.len()..]))
    }

    pub fn create_compilation(&self) -> Result<Compilation> {
        self.program.create_compilation()
    }

    /// Returns true if the recorder was killed, in which case the trace may omit the last steps.
    pub fn was_killed(&self) -> bool {
        self.summary.truncation == Some(Truncation::Killed)
    }

    fn decode(mut reader: TraceReader) -> Result<Trace> {
        let decode_program = match u32::from_le_bytes(reader.read_array()?) {
            1 => TracedProgram::decode_version_1,
            VERSION => TracedProgram::decode,
            0 => return Err(Error::CorruptTrace("the format version is 0")),
            found => return Err(Error::UnsupportedVersion { found, max_supported: VERSION }),
        };
        let summary = reader.read_checked("checksum mismatch in the summary", TraceSummary::decode)?;
        let program = reader.read_checked("checksum mismatch in the source", decode_program)?;
        // After SIGKILL, the file may have trailing input that the summary does not cover.
        let input_log = reader.read_bytes(summary.input_log.length)?.to_vec();
        if crc32fast::hash(&input_log) != summary.input_log.crc {
            return Err(Error::CorruptTrace("checksum mismatch in the input log"));
        }
        Ok(Trace { program, input_log, summary })
    }
}

/// Encodes the sections that precede the input log.
fn encode_header(compilation: &Compilation, summary: &TraceSummary) -> Vec<u8> {
    [&MAGIC[..], &VERSION.to_le_bytes(), &summary.encode(), &append_crc(encode_program(compilation))].concat()
}

/// Appends the length of `bytes`, and then `bytes`.
fn append_bytes(encoded: &mut Vec<u8>, bytes: &[u8]) {
    encoded.extend((bytes.len() as u32).to_le_bytes());
    encoded.extend(bytes);
}

fn append_crc(mut bytes: Vec<u8>) -> Vec<u8> {
    bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
    bytes
}

impl TraceSummary {
    fn encode(&self) -> Vec<u8> {
        let fields: [&[u8]; 8] = [
            &[self.truncation.map_or(0, |truncation| truncation as u8), self.has_input_ended.into()],
            &self.status.to_le_bytes(),
            &self.steps.to_le_bytes(),
            &self.input_length.to_le_bytes(),
            &self.input_log.length.to_le_bytes(),
            &self.input_log.crc.to_le_bytes(),
            &self.output.length.to_le_bytes(),
            &self.output.crc.to_le_bytes(),
        ];
        append_crc(fields.concat())
    }

    fn decode(reader: &mut TraceReader) -> Result<TraceSummary> {
        let read_checksum = |reader: &mut TraceReader| -> Result<Checksum> {
            Ok(Checksum {
                length: u64::from_le_bytes(reader.read_array()?),
                crc: u32::from_le_bytes(reader.read_array()?),
            })
        };
        let [truncation, has_input_ended] = reader.read_array()?;
        Ok(TraceSummary {
            truncation: Truncation::ALL.into_iter().find(|&known| known as u8 == truncation),
            has_input_ended: has_input_ended != 0,
            status: i32::from_le_bytes(reader.read_array()?),
            steps: u64::from_le_bytes(reader.read_array()?),
            input_length: u64::from_le_bytes(reader.read_array()?),
            input_log: read_checksum(reader)?,
            output: read_checksum(reader)?,
        })
    }
}

/// The bytes that are still to be decoded.
struct TraceReader<'a>(&'a [u8]);

impl<'a> TraceReader<'a> {
    fn read_bytes(&mut self, count: u64) -> Result<&'a [u8]> {
        self.0.split_off(..count as usize).ok_or(Error::CorruptTrace("unexpected end of file"))
    }

    fn read_array<const N: usize>(&mut self) -> Result<[u8; N]> {
        Ok(self.read_bytes(N as u64)?.try_into().expect("the slice has N bytes"))
    }

    fn read_number(&mut self) -> Result<usize> {
        Ok(u32::from_le_bytes(self.read_array()?) as usize)
    }

    fn read_text(&mut self) -> Result<&'a [u8]> {
        let length = self.read_number()?;
        self.read_bytes(length as u64)
    }

    fn read_string(&mut self) -> Result<String> {
        String::from_utf8(self.read_text()?.to_vec())
            .or(Err(Error::CorruptTrace("a name or source is not valid UTF-8")))
    }

    /// Decodes a section with `decode`, and verifies the CRC-32 that follows it.
    fn read_checked<T>(
        &mut self,
        error_message: &'static str,
        decode: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        let start = self.0;
        let part = decode(self)?;
        let crc = crc32fast::hash(&start[..start.len() - self.0.len()]);
        if self.read_array()? == crc.to_le_bytes() {
            Ok(part)
        } else {
            Err(Error::CorruptTrace(error_message))
        }
    }
}
