//! Runs a program in the MIR interpreter, on this process's standard streams.

use std::collections::VecDeque;
use std::io::{self, BufRead, BufWriter, IsTerminal, Write};
use std::time::Instant;

use brolga_abi::errors::{EXIT_IO_ERROR, READ_INPUT, WRITE_OUTPUT, format_stream_error};
use brolga_abi::input::{ByteSource, TokenSource};
use brolga_interpreter::{Host, Interpreter, Stop, Stream};
use brolga_mir::CompilationMode;
use brolga_runtime::files;
use brolga_runtime::stdio::{self, Blocking, RawStdout};

use crate::{Compilation, Error, Options, Outcome, select_report_style};

impl Compilation {
    /// Interprets the MIR of the chosen level, or the MIR after [`PassOptions::stop_after`](crate::PassOptions).
    pub fn interpret(&self, options: Options) -> Result<Outcome, Error> {
        let max_heap_bytes =
            brolga_runtime::read_heap_limit().map_err(|error| Error::Unsupported(error.to_string()))?;
        let (program, unit) = self.optimize_with_options(CompilationMode::Program, options)?;
        let entry = unit.entry.expect("a whole program has an entry function");
        let mut interpreter = Interpreter::new(&program, entry, max_heap_bytes);
        let mut host = StandardStreams::new(self.arguments.clone());
        let outcome = match interpreter.run(&mut host) {
            Stop::Finished => Ok(Outcome::Finished),
            Stop::Exited(status) => Ok(Outcome::Exited(status)),
            Stop::Failed(message) => {
                let report =
                    interpreter.format_error(&message, &self.sources, select_report_style(self.error_format));
                // The run-time error takes precedence over an I/O error, as in compiled code.
                _ = host.output.flush();
                _ = stdio::stderr().write_all(report.as_bytes());
                return Ok(Outcome::Failed);
            }
            Stop::InvalidMir(message) => return Err(Error::InvalidMir(message)),
            Stop::Io(error) => Err(error),
        };
        Ok(outcome.and_then(|outcome| host.output.flush().map(|()| outcome)).unwrap_or_else(|error| {
            if let Some(line) = format_stream_error(host.failing_action, &error) {
                _ = stdio::stderr().write_all(line.as_bytes());
            }
            Outcome::Exited(EXIT_IO_ERROR)
        }))
    }
}

struct StandardStreams {
    arguments: Vec<Vec<u8>>,
    output: BufWriter<Blocking<RawStdout>>,
    is_line_buffered: bool,
    is_input_at_end: bool,
    skipped_whitespace: VecDeque<u8>,
    start_time: Instant,
    /// The I/O operation to name in an error message.
    failing_action: &'static str,
}

impl StandardStreams {
    fn new(arguments: Vec<Vec<u8>>) -> StandardStreams {
        StandardStreams {
            arguments,
            output: BufWriter::new(stdio::stdout()),
            is_line_buffered: io::stdout().is_terminal(),
            is_input_at_end: false,
            skipped_whitespace: VecDeque::new(),
            start_time: Instant::now(),
            failing_action: WRITE_OUTPUT,
        }
    }
}

impl ByteSource for StandardStreams {
    type Error = io::Error;

    fn peek_byte(&mut self, should_consume: impl Fn(u8) -> bool) -> io::Result<Option<u8>> {
        // A prompt must be visible before the read blocks.
        self.output.flush()?;
        self.failing_action = READ_INPUT;
        let mut input = stdio::stdin();
        let byte = if self.is_input_at_end { None } else { input.fill_buf()?.first().copied() };
        self.failing_action = WRITE_OUTPUT;
        self.is_input_at_end = byte.is_none();
        input.consume(usize::from(byte.is_some_and(should_consume)));
        Ok(byte)
    }
}

impl TokenSource for StandardStreams {
    fn skipped_whitespace(&mut self) -> &mut VecDeque<u8> {
        &mut self.skipped_whitespace
    }
}

impl Host for StandardStreams {
    fn write_bytes(&mut self, stream: Stream, bytes: &[u8]) -> io::Result<()> {
        if stream == Stream::Error {
            return self.output.flush().and_then(|()| stdio::stderr().write_all(bytes));
        }
        self.output.write_all(bytes)?;
        if self.is_line_buffered && bytes.contains(&b'\n') { self.output.flush() } else { Ok(()) }
    }

    fn read_clock(&mut self) -> f64 {
        self.start_time.elapsed().as_secs_f64()
    }

    fn read_time(&mut self) -> f64 {
        brolga_runtime::read_unix_time()
    }

    fn arguments(&self) -> &[Vec<u8>] {
        &self.arguments
    }

    fn read_file(&mut self, path: &str, max_length: usize) -> Result<String, Stop> {
        self.output.flush()?;
        files::read_file(path, max_length).map_err(|halt| Stop::Failed(halt.to_string()))
    }

    fn write_file(&mut self, path: &str, text: &str) -> Result<(), Stop> {
        self.output.flush()?;
        files::write_file(path, text).map_err(|halt| Stop::Failed(halt.to_string()))
    }
}
