//! Runs a program to its end, for its whole output.

use brolga_driver::{CompilationMode, Cpu, OptLevel, Options};
use brolga_interpreter::Interpreter;
use serde::Serialize;

use super::host::SandboxHost;
use super::outcome::{Clock, Deadline, Termination, describe_stop};
use crate::limits::MAX_HEAP_BYTES;
use crate::protocol::{Program, to_json};

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct RunResponse {
    output: String,
    ending: Option<Termination>,
    /// Without an `ending`, the reason that the run was cut.
    #[serde(rename = "cut")]
    truncation_reason: Option<String>,
}

pub fn run_program(program: &Program, input: &str, clock: Clock) -> Result<String, String> {
    let compilation = program.create_compilation()?;
    let options = Options { level: OptLevel::Full, debug_info: false, cpu: Cpu::Baseline };
    let (program, unit) = compilation
        .optimize_with_options(CompilationMode::Program, options)
        .map_err(|error| error.to_string())?;
    let entry = unit.entry.expect("a whole program has an entry function");
    let mut interpreter = Interpreter::new(&program, entry, MAX_HEAP_BYTES).without_type_checks();
    let (mut host, deadline) = (SandboxHost::new(input), Deadline::start(clock));
    let outcome = loop {
        match deadline.check_elapsed() {
            Ok(elapsed) => host.time = elapsed.as_secs_f64(),
            Err(reason) => break Err(reason),
        }
        if let Err(stop) = (0..Deadline::CHECK_INTERVAL).try_for_each(|_| interpreter.step(&mut host)) {
            break describe_stop(stop, &interpreter, &compilation.sources);
        }
    };
    let output = host.read_output(usize::MAX);
    Ok(to_json(&RunResponse { output, ending: outcome.clone().ok(), truncation_reason: outcome.err() }))
}
