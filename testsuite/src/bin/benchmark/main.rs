//! Times Brolga and its peers side by side. `testsuite/benchmark` builds and starts it.

#![forbid(unsafe_code)]

mod engines;
mod repl;
mod report;
mod results;
mod transpiler;

use std::fs;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, Stdio};
use std::time::Instant;

use brolga_frontends::{LANGUAGES, Language};
use clap::Parser;
use wait4::Wait4;

use engines::{Engine, prepare_engines, read_peer_versions};
use results::{BenchmarkResult, Measurement};

/// Time Brolga beside node, Bun, LuaJIT and clang, and print a table for each language
///
/// Each figure is the minimum wall time of a whole process, over interleaved runs. For `brolga run`, node, Bun and
/// LuaJIT it includes compilation. The output of every run must match the program's .out file.
#[derive(Parser)]
#[command(name = "testsuite/benchmark")]
struct Arguments {
    /// Time only the programs whose path contains one of these
    filters: Vec<String>,
    /// The compiler to time
    #[arg(long, default_value = "target/release/brolga")]
    brolga: PathBuf,
    /// A directory with subdirectories of programs
    #[arg(long, default_value = "testsuite/bench")]
    programs: PathBuf,
    /// How many times to run each program on each engine
    #[arg(long, default_value_t = 3, value_parser = clap::value_parser!(u32).range(1..))]
    runs: u32,
    /// Compare `run -O0` with the interpreters of node, Bun and LuaJIT, and with `clang -O0`, instead
    #[arg(long)]
    unoptimised: bool,
    /// Compare the REPL with `run` instead: with the program piped in, with its definitions and then one call, and with
    /// both again in the same session
    #[arg(long, conflicts_with_all = ["unoptimised", "chart"])]
    repl: bool,
    /// Also draw the ratios, as an SVG file
    #[arg(long, value_name = "FILE")]
    chart: Option<PathBuf>,
}

fn main() -> ExitCode {
    let arguments = Arguments::parse();
    let run = if arguments.repl { run_repl_benchmarks } else { run_benchmarks };
    let outcome = run(&arguments).inspect_err(|error| eprintln!("error: {error}"));
    if outcome.is_ok() { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

fn run_benchmarks(arguments: &Arguments) -> io::Result<()> {
    println!("Peers: {}.\n", read_peer_versions()?);
    let mut charted = Vec::new();
    for language in LANGUAGES {
        let mut results = Vec::new();
        for program in find_programs(language, arguments)? {
            let result = run_benchmark(&program, arguments)?;
            if results.is_empty() {
                println!("{}", report::format_header(language.title, &result));
            }
            println!("{}", report::format_row(&result));
            results.push(result);
        }
        if !results.is_empty() {
            println!("\n{}\n", report::format_summary(&results));
            charted.push((language.title, results));
        }
    }
    if charted.is_empty() {
        return Err(io::Error::other("no program matches the filters"));
    }
    arguments.chart.as_ref().map_or(Ok(()), |path| fs::write(path, report::render_chart(&charted)))
}

fn run_repl_benchmarks(arguments: &Arguments) -> io::Result<()> {
    println!("{}", repl::format_header());
    let mut results = Vec::new();
    for language in LANGUAGES.iter().filter(|language| language.frontend.create_repl().is_some()) {
        for program in find_programs(language, arguments)? {
            let result = repl::measure_program(language, &program, &arguments.brolga, arguments.runs)
                .map_err(|error| io::Error::other(format!("{}: {error}", program.display())))?;
            println!("{}", repl::format_row(&program, &result));
            results.push(result);
        }
    }
    if results.is_empty() {
        return Err(io::Error::other("no program matches the filters"));
    }
    print!("\n{}", repl::format_summary(&results));
    Ok(())
}

fn find_programs(language: &Language, arguments: &Arguments) -> io::Result<Vec<PathBuf>> {
    let list_entries = |directory: &Path| -> io::Result<Vec<PathBuf>> {
        fs::read_dir(directory)?.map(|entry| Ok(entry?.path())).collect()
    };
    let mut paths = Vec::new();
    for directory in list_entries(&arguments.programs)?.into_iter().filter(|path| path.is_dir()) {
        paths.extend(list_entries(&directory)?);
    }
    paths.retain(|path| {
        let is_named = arguments.filters.iter().any(|filter| path.to_string_lossy().contains(filter));
        Language::from_path(path).is_some_and(|found| found.name == language.name)
            && path.with_extension("out").exists()
            && (is_named || arguments.filters.is_empty())
    });
    paths.sort();
    Ok(paths)
}

fn run_benchmark(program: &Path, arguments: &Arguments) -> io::Result<BenchmarkResult> {
    let temporary_directory = tempfile::tempdir()?;
    let expected = fs::read(program.with_extension("out"))?;
    let mut engines =
        prepare_engines(program, &arguments.brolga, !arguments.unoptimised, temporary_directory.path())?;
    let create_measurement = |Engine { name, is_peer, .. }: &Engine| Measurement {
        engine: name.clone(),
        is_peer: *is_peer,
        seconds: f64::INFINITY,
        peak_bytes: 0,
    };
    let mut measurements: Vec<Measurement> = engines.iter().map(create_measurement).collect();
    for _ in 0..arguments.runs {
        for (engine, measurement) in engines.iter_mut().zip(&mut measurements) {
            measure_command(&mut engine.command, &expected, measurement).map_err(|error| {
                io::Error::other(format!("{} on {}: {error}", measurement.engine, program.display()))
            })?;
        }
    }
    Ok(BenchmarkResult {
        program: program.file_stem().unwrap_or_default().to_string_lossy().into_owned(),
        measurements,
    })
}

fn measure_command(command: &mut Command, expected: &[u8], measurement: &mut Measurement) -> io::Result<()> {
    let start = Instant::now();
    let mut child = command.stdin(Stdio::null()).stdout(Stdio::piped()).spawn()?;
    let mut output = Vec::new();
    child.stdout.take().expect("stdout is piped").read_to_end(&mut output)?;
    let usage = child.wait4()?;
    measurement.seconds = measurement.seconds.min(start.elapsed().as_secs_f64());
    measurement.peak_bytes = measurement.peak_bytes.max(usage.rusage.maxrss);
    if !usage.status.success() {
        return Err(io::Error::other(usage.status.to_string()));
    }
    if output == expected { Ok(()) } else { Err(io::Error::other("the output differs from the .out file")) }
}
