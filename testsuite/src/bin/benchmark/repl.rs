//! Times the REPL beside `run`.

use std::collections::HashSet;
use std::io::{self, Seek, Write};
use std::path::Path;
use std::process::Command;
use std::time::Instant;
use std::{fs, iter};

use brolga_frontends::lox::ast::StmtKind;
use brolga_frontends::{Language, Standard, lox};
use brolga_syntax::SourceFile;

const ARRANGEMENTS: [&str; 3] = ["Piped", "One call", "Redefined"];
const MAIN: &str = "benchmark_main";

/// The minimum seconds of `run`, and of each of [`ARRANGEMENTS`].
pub struct ReplResult {
    run: f64,
    repl: [f64; ARRANGEMENTS.len()],
}

/// Returns the inputs of `source` as it is, and with its work in one call that follows its definitions.
fn arrange_inputs(language: &Language, source: String) -> io::Result<[String; 2]> {
    Ok(match language.name {
        "lox" => [format!("{source}\n"), move_into_function(source)?],
        "fun" => [(); 2].map(|()| format!("{source}\nmain()\n")),
        _ => [(); 2].map(|()| format!("{source}\n")),
    })
}

/// Moves into a function the statements after the last function, class, or variable that one of those names.
fn move_into_function(source: String) -> io::Result<String> {
    let file = SourceFile::new("", source);
    let script =
        lox::parse(&file, Standard::Extended).map_err(|_| io::Error::other("the program is invalid"))?;
    let is_definition = |kind: &StmtKind| matches!(kind, StmtKind::Function(_) | StmtKind::Class(_));
    let definitions = script.iter().filter(|statement| is_definition(&statement.kind));
    let words: HashSet<&str> = definitions
        .map(|statement| &file.text[statement.span.start as usize..statement.span.end as usize])
        .flat_map(|text| text.split(|character: char| !character.is_alphanumeric() && character != '_'))
        .collect();
    let last_global = script.iter().rfind(|statement| match &statement.kind {
        StmtKind::Var { name, .. } => words.contains(name.text),
        kind => is_definition(kind),
    });
    let (prefix, work) = file.text.split_at(last_global.map_or(0, |statement| statement.span.end as usize));
    Ok(format!("{prefix}\nfun {MAIN}() {{\n{work}\n}}\n{MAIN}();\n"))
}

/// Returns the wall time of `command`, and the sum of the times that `:time` printed, in seconds.
fn measure_session(command: &mut Command, input: &str, expected: &str) -> io::Result<[f64; 2]> {
    let mut file = tempfile::tempfile()?;
    file.write_all(input.as_bytes())?;
    file.rewind()?;
    let start = Instant::now();
    let result = command.stdin(file).output()?;
    let wall_time = start.elapsed().as_secs_f64();
    let output = String::from_utf8_lossy(&result.stdout);
    if !result.status.success()
        || !result.stderr.is_empty()
        || remove_repl_output(&output) != remove_repl_output(expected)
    {
        let errors = String::from_utf8_lossy(&result.stderr);
        return Err(io::Error::other(format!(
            "{command:?} failed, or its output differs from the .out file\n{errors}"
        )));
    }
    let parse_milliseconds = |line: &str| line.strip_prefix("time: ")?.split(' ').next()?.parse::<f64>().ok();
    Ok([wall_time, output.lines().filter_map(parse_milliseconds).sum::<f64>() / 1e3])
}

fn remove_repl_output(output: &str) -> String {
    let is_timing = |line: &&str| line.starts_with("time: ") || line.starts_with("Timing is on.");
    let lines = output.split_inclusive('\n').filter(|line| !is_timing(line));
    lines.flat_map(|line| line.split("Evaluated to ").next()).collect()
}

pub fn measure_program(
    language: &Language,
    program: &Path,
    brolga: &Path,
    run_count: u32,
) -> io::Result<ReplResult> {
    let expected = fs::read_to_string(program.with_extension("out"))?;
    let [piped, one_call] = arrange_inputs(language, fs::read_to_string(program)?)?;
    let redefined = format!("{one_call}:time\n{one_call}");
    let (mut run, mut repl) = (Command::new(brolga), Command::new(brolga));
    run.arg("run").arg(program);
    repl.args(["repl", "--lang", language.name]);
    let mut result = ReplResult { run: f64::INFINITY, repl: [f64::INFINITY; _] };
    for _ in 0..run_count {
        result.run = result.run.min(measure_session(&mut run, "", &expected)?[0]);
        let seconds = [
            measure_session(&mut repl, &piped, &expected)?[0],
            measure_session(&mut repl, &one_call, &expected)?[0],
            measure_session(&mut repl, &redefined, &expected.repeat(2))?[1],
        ];
        iter::zip(&mut result.repl, seconds).for_each(|(minimum, seconds)| *minimum = minimum.min(seconds));
    }
    Ok(result)
}

pub fn format_header() -> String {
    let names: String = ARRANGEMENTS.iter().map(|name| format!(" {name:>14} |")).collect();
    let rules = "---------------:|".repeat(ARRANGEMENTS.len());
    format!("| Program                  |   `run` |{names}\n|--------------------------|--------:|{rules}")
}

pub fn format_row(program: &Path, ReplResult { run, repl }: &ReplResult) -> String {
    let cells: String =
        repl.iter().map(|seconds| format!(" {seconds:.3} s {:5.2}x |", seconds / run)).collect();
    format!("| {:24} | {run:.3} s |{cells}", program.file_name().unwrap_or_default().to_string_lossy())
}

pub fn format_summary(results: &[ReplResult]) -> String {
    let format_line = |(index, name): (usize, &&str)| {
        let ratios = || results.iter().map(|result| result.repl[index] / result.run);
        let mean = (ratios().map(f64::ln).sum::<f64>() / results.len() as f64).exp();
        format!(
            "{name}: geometric mean {mean:.2}, worst {:.2} times the time of `run`.\n",
            ratios().fold(0.0, f64::max)
        )
    };
    ARRANGEMENTS.iter().enumerate().map(format_line).collect()
}
