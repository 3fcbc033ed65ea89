//! The commands that take one program, and those that describe `brolga` itself.

use std::path::{Path, PathBuf};

use brolga_driver::{
    Cpu, Form, Libraries, OptLevel, Options, OutputFile, OutputKind, Phase, is_built_executable,
    is_built_object,
};
use clap::CommandFactory;
use clap_complete::Shell;
use clap_mangen::Man;

use crate::arguments::{Arguments, Build, Code, Emit, Run, TargetCpu};
use crate::failure::{ExitStatus, Failure, SUCCESS, TESTS_FAILED, print_to_stdout};
use crate::passes::format_step_list;

pub fn run_program(run: &Run) -> Result<ExitStatus, Failure> {
    let Run { level, debug_info, ref stop_after, ref input, ref passes, .. } = *run;
    let level = level.unwrap_or(if debug_info { OptLevel::None } else { OptLevel::Full });
    let mut compilation = input.open(Libraries::load)?;
    compilation.arguments = run.arguments.to_bytes();
    compilation.pass_options =
        passes.create_options(stop_after.as_deref(), level).map_err(|error| Failure::usage(&error))?;
    let options = Options { level, debug_info, cpu: Cpu::Native };
    let outcome = if run.interpret { compilation.interpret(options) } else { compilation.run(options) };
    passes.print_reports(&compilation.pass_options);
    let outcome = outcome.map_err(|error| input.format_traditional_error(error, &compilation))?;
    Ok(outcome.status() as ExitStatus)
}

pub fn build_program(build: &Build) -> Result<ExitStatus, Failure> {
    let input = &build.input;
    let options = build.code.to_options(OptLevel::None, !build.strip);
    let mut compilation = input.open(Libraries::for_linker)?;
    compilation.pass_options =
        build.passes.create_options(None, options.level).map_err(|error| Failure::usage(&error))?;
    let path = build.output.clone().unwrap_or_else(|| get_default_output(build));
    let kind = if build.object_only { OutputKind::Data } else { OutputKind::Executable };
    // `brolga` contains the runtime, so `is_built_executable` accepts it.
    let inputs = input.list_paths(&compilation).chain([Path::new("/proc/self/exe")]);
    let output = OutputFile::new(&path, kind, inputs)?;
    let is_earlier_build = if build.object_only { is_built_object } else { is_built_executable };
    if build.output.is_none() && path.exists() && !is_earlier_build(&path) {
        return Err(Failure::usage(&format!(
            "{} exists and is not the output of an earlier build; name the output with -o",
            path.display()
        )));
    }
    let contents = if build.object_only {
        compilation.compile_object(options)
    } else {
        compilation.compile_executable(options)
    };
    output.write(&*contents.map_err(|error| input.format_traditional_error(error, &compilation))?)?;
    build.passes.print_reports(&compilation.pass_options);
    Ok(SUCCESS)
}

fn get_default_output(build: &Build) -> PathBuf {
    let stem = build.input.file.file_stem().filter(|_| !build.input.is_standard_input());
    match (stem, build.object_only) {
        (Some(stem), true) => Path::new(stem).with_added_extension("o"),
        (Some(stem), false) => stem.into(),
        (None, true) => "a.o".into(),
        (None, false) => "a.out".into(),
    }
}

pub fn emit_phase(emit: &Emit) -> Result<ExitStatus, Failure> {
    let Emit { phase, function, stop_after, input, passes, .. } = emit;
    let selects_passes = emit.list_passes || stop_after.is_some();
    if (selects_passes || emit.module) && *phase != Phase::Mir {
        return Err(Failure::usage("--list-passes, --stop-after and --module apply only to `emit mir`"));
    } else if function.is_some() && !matches!(phase, Phase::Mir | Phase::Clif | Phase::Asm | Phase::Remarks) {
        return Err(Failure::usage(
            "--function applies only to `emit mir`, `emit clif`, `emit asm` and `emit remarks`",
        ));
    }
    let default_level =
        if selects_passes || *phase == Phase::Remarks { OptLevel::Full } else { OptLevel::None };
    let options = emit.code.to_options(default_level, !emit.strip);
    if emit.list_passes {
        return print_to_stdout(format_step_list(options.level));
    }
    let pass_options = passes.create_options(stop_after.as_deref(), options.level);
    let pass_options = pass_options.map_err(|error| Failure::usage(&error))?;
    let mut compilation = input.open(Libraries::for_linker)?;
    compilation.pass_options = pass_options;
    let text = if emit.module {
        compilation.emit_module(options)
    } else {
        compilation.emit_function(
            *phase,
            if emit.json { Form::Json } else { Form::Text },
            function.as_deref(),
            options,
        )
    };
    let text = text.map_err(|error| input.format_error(error, &compilation))?;
    passes.print_reports(&compilation.pass_options);
    print_to_stdout(text)
}

pub fn run_tests(arguments: &brolga_test_runner::Arguments) -> Result<ExitStatus, Failure> {
    let summary = brolga_test_runner::run_tests(arguments)?;
    print_to_stdout(summary.text)?;
    Ok(if summary.failure_count == 0 { SUCCESS } else { TESTS_FAILED })
}

pub fn print_header() -> Result<ExitStatus, Failure> {
    print_to_stdout(brolga_driver::HEADER)
}

pub fn print_completions(shell: Shell) -> Result<ExitStatus, Failure> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Arguments::command(), "brolga", &mut script);
    print_to_stdout(script)
}

/// Prints the manual page, with a section for each subcommand.
pub fn print_manual() -> Result<ExitStatus, Failure> {
    let mut command = Arguments::command().disable_help_subcommand(true);
    command.build();
    let mut page = Vec::new();
    let rendered = Man::new(command.clone()).render(&mut page).and_then(|()| {
        command.get_subcommands().try_for_each(|subcommand| {
            let help = subcommand.clone().render_long_help().to_string();
            clap_mangen::roff::Roff::new()
                .control("SH", [format!("BROLGA {}", subcommand.get_name().to_uppercase()).as_str()])
                .control("nf", [])
                .text([clap_mangen::roff::roman(help)])
                .control("fi", [])
                .to_writer(&mut page)
        })
    });
    rendered.map_err(|cause| Failure::io("write the manual", &cause))?;
    print_to_stdout(page)
}

impl Code {
    fn to_options(&self, default_level: OptLevel, debug_info: bool) -> Options {
        let cpu = match self.target_cpu {
            TargetCpu::Any => Cpu::Any,
            TargetCpu::Baseline => Cpu::Baseline,
            TargetCpu::Native => Cpu::Native,
        };
        Options { level: self.level.unwrap_or(default_level), debug_info, cpu }
    }
}
