//! `brolga record`, `replay`, `debug` and `dap`.

use std::fs;
use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};

use brolga_debugger::{Error, Recording, Session, Trace};
use brolga_driver::{Compilation, ErrorFormat, Libraries, OutputFile, OutputKind};

use crate::arguments::{Debug, Input, ProgramArguments, Record};
use crate::failure::{ErrorReporter, ExitStatus, Failure, SUCCESS, print_to_stderr};
use crate::interrupts::{with_exit_on_interrupt, with_interrupt_handler};

pub fn record_program(arguments: &Record) -> Result<ExitStatus, Failure> {
    let recording = with_exit_on_interrupt(|| prepare_recording(arguments))?;
    Ok(with_interrupt_handler(|| recording.run())?.status() as ExitStatus)
}

fn prepare_recording(Record { output, program, arguments }: &Record) -> Result<Recording, Failure> {
    let compilation = open_program(program, arguments)?;
    let stem = program.file.file_stem().filter(|&stem| stem != "-").unwrap_or("a".as_ref());
    let path = output.clone().unwrap_or_else(|| Path::new(stem).with_added_extension("trace"));
    // An argument may name a file that the program reads.
    let inputs = program.list_paths(&compilation).chain(arguments.values.iter().map(Path::new));
    let trace = OutputFile::new(&path, OutputKind::Private, inputs)?;
    let reporter = ErrorReporter {
        format: program.common.error_format,
        traditional_language: Some(compilation.language),
    };
    Recording::new(&compilation, trace, output.is_none())
        .map_err(|error| convert_error(error, reporter, &compilation))
}

pub fn replay_trace(path: &Path, error_format: Option<ErrorFormat>) -> Result<ExitStatus, Failure> {
    let trace = Trace::read(path)?;
    let outcome = brolga_debugger::replay(&trace, error_format)?;
    if trace.was_killed() {
        print_to_stderr("note: the recording was killed, and its trace ends here\n");
    }
    Ok(outcome.status() as ExitStatus)
}

pub fn debug_program(Debug { input, program, arguments }: &Debug) -> Result<ExitStatus, Failure> {
    let is_trace = Trace::is_trace_file(&program.file)
        || program.file.extension().is_some_and(|extension| extension == "trace");
    let mut session = if !is_trace {
        let compilation = open_program(program, arguments)?;
        let read = |path: &PathBuf| {
            fs::read(path).map_err(|cause| Failure::io(&format!("read {}", path.display()), &cause))
        };
        let reporter = ErrorReporter { format: program.common.error_format, traditional_language: None };
        Session::from_program(&compilation, input.as_ref().map_or(Ok(Vec::new()), read)?, Path::new("."))
            .map_err(|error| convert_error(error, reporter, &compilation))?
    } else if input.is_some() || !arguments.values.is_empty() || !program.common.libraries.is_empty() {
        return Err(Failure::usage(
            "a trace holds all that its run used, so it takes no --input, --link or arguments",
        ));
    } else {
        Session::from_trace(&Trace::read(&program.file)?)?
    };
    session.input_paths = input.iter().chain([&program.file]).cloned().collect();
    session.input_paths.extend(arguments.values.iter().map(PathBuf::from));
    let has_terminal = io::stdin().is_terminal() && io::stdout().is_terminal();
    if has_terminal {
        crate::streams::make_terminal_blocking();
    }
    let run = if has_terminal { brolga_debugger::run_tui } else { brolga_debugger::run_piped };
    Ok(run(session).map(|()| SUCCESS)?)
}

pub fn serve_dap() -> Result<ExitStatus, Failure> {
    Ok(brolga_debugger::serve_dap().map(|()| SUCCESS)?)
}

fn open_program(program: &Input, arguments: &ProgramArguments) -> Result<Compilation, Failure> {
    if !program.common.libraries.is_empty() {
        return Err(Failure::usage(
            "a program that uses --link cannot be replayed, because C code can do things that no trace holds; \
             use `brolga gdb` for it",
        ));
    }
    let mut compilation = program.open(Libraries::load)?;
    compilation.arguments = arguments.to_bytes();
    Ok(compilation)
}

fn convert_error(error: Error, reporter: ErrorReporter, compilation: &Compilation) -> Failure {
    match error {
        Error::Compile(error) => reporter.format_error(error, &compilation.sources),
        other => other.into(),
    }
}
