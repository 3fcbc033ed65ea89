//! `brolga profile`.

use std::path::Path;

use brolga_driver::{Cpu, Libraries, OptLevel, Options, OutputFile, OutputKind};

use crate::arguments::Profile;
use crate::failure::{ExitStatus, Failure, print_to_stderr};
use crate::interrupts::{with_exit_on_interrupt, with_interrupt_handler};

/// Reports however the program ends, and returns the program's status.
pub fn profile_program(Profile { svg, rows, input, arguments }: &Profile) -> Result<ExitStatus, Failure> {
    let (compilation, output, program) = with_exit_on_interrupt(|| {
        let mut compilation = input.open(Libraries::load)?;
        compilation.arguments = arguments.to_bytes();
        // An argument may name a file that the program reads.
        let inputs = input.list_paths(&compilation).chain(arguments.values.iter().map(Path::new));
        let output = svg.as_ref().map(|path| OutputFile::new(path, OutputKind::Data, inputs)).transpose()?;
        let program = compilation
            .prepare_profiling(Options { level: OptLevel::Full, debug_info: false, cpu: Cpu::Native })
            .map_err(|error| input.format_traditional_error(error, &compilation))?;
        Ok::<_, Failure>((compilation, output, program))
    })?;
    let (outcome, profile) = with_interrupt_handler(|| program.run())?;
    // The program's last line, or the terminal's echo of Ctrl-C, may have no line feed.
    print_to_stderr(&format!("\n{}", profile.format_report(&compilation.sources, *rows)));
    if let Some(output) = output {
        output.write(&*profile.render_flame_graph(&compilation.sources))?;
    }
    Ok(outcome.status() as ExitStatus)
}
