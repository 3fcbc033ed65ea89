//! The `brolga` command.

#![deny(unsafe_code)]

#[allow(unsafe_code)]
mod allocator;
mod arguments;
mod check;
mod command_line;
mod commands;
mod debuggers;
mod explore;
mod failure;
mod input;
#[allow(unsafe_code)]
mod interrupts;
mod lox;
mod passes;
mod profile;
mod repl;
#[allow(unsafe_code)]
mod streams;
mod time_travel;

use std::process::ExitCode;

use arguments::{Arguments, Command};
use brolga_driver::{Debugger, generate_printer_script, require_address_space};
use failure::{ExitStatus, Failure};

#[allow(unsafe_code)]
fn main() -> ExitCode {
    // SAFETY: No other thread exists yet.
    unsafe { brolga_driver::disable_cranelift_perf_map() };
    let status = Arguments::from_command_line().and_then(dispatch_command).unwrap_or_else(Failure::report);
    ExitCode::from(status)
}

fn dispatch_command(command: Command) -> Result<ExitStatus, Failure> {
    let only_prints = matches!(
        command,
        Command::Printers { .. } | Command::Completions { .. } | Command::Header | Command::Man
    );
    if !only_prints {
        require_address_space()?;
    }
    match command {
        Command::Run(arguments) => commands::run_program(&arguments),
        Command::Repl(arguments) => repl::run_repl(&arguments),
        Command::Build(arguments) => commands::build_program(&arguments),
        Command::Gdb { arguments } => debuggers::exec_debugger(Debugger::Gdb, &arguments),
        Command::Lldb { arguments } => debuggers::exec_debugger(Debugger::Lldb, &arguments),
        Command::Printers { debugger } => failure::print_to_stdout(generate_printer_script(debugger)),
        Command::Check(arguments) => check::check_program(&arguments),
        Command::Emit(arguments) => commands::emit_phase(&arguments),
        Command::Profile(arguments) => profile::profile_program(&arguments),
        Command::Test(arguments) => commands::run_tests(&arguments),
        Command::Lox(arguments) => lox::run_stage(&arguments),
        Command::Record(arguments) => time_travel::record_program(&arguments),
        Command::Replay { trace, error_format } => time_travel::replay_trace(&trace, error_format),
        Command::Debug(arguments) => time_travel::debug_program(&arguments),
        Command::Dap => time_travel::serve_dap(),
        Command::Explore(arguments) => explore::run_explorer(&arguments),
        Command::Completions { shell } => commands::print_completions(shell),
        Command::Header => commands::print_header(),
        Command::Man => commands::print_manual(),
    }
}
