//! The command line of the debugging oracle, which `testsuite/oracle` builds and starts.

#![forbid(unsafe_code)]

use std::ops::Range;
use std::path::PathBuf;
use std::process::ExitCode;
use std::{fs, io};

use brolga_testsuite::Language;
use brolga_testsuite::oracle::{Oracle, OracleStatistics, Ratio};
use clap::Parser;
use rayon::prelude::*;

const BATCH_SIZE: u64 = 8;

/// Stop gdb at the statements of generated programs, and compare each variable with the reference's
#[derive(Parser)]
#[command(name = "testsuite/oracle")]
struct Arguments {
    /// The compiler to test
    #[arg(long, default_value = "target/release/brolga")]
    brolga: PathBuf,
    /// The languages to generate
    #[arg(long = "lang", value_delimiter = ',', value_parser = ["lox", "winzig"], default_value = "lox,winzig")]
    languages: Vec<String>,
    /// The levels to build at
    #[arg(long, value_delimiter = ',', allow_hyphen_values = true, default_value = "-O0,-Og,-O")]
    levels: Vec<String>,
    /// The first seed
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// How many reads of parameters and locals to make, for each language and level
    #[arg(long, default_value_t = 100_000)]
    reads: usize,
    /// Instead, how many seeds to try for each language and level
    #[arg(long, conflicts_with_all = ["reads", "clang"])]
    count: Option<u64>,
    /// Set breakpoints on a random sample of the statements of a program that has more stops than this
    #[arg(long, default_value_t = 1_000, value_parser = clap::value_parser!(u16).range(1..=1_000))]
    max_stops: u16,
    /// Run under BROLGA_GC=stress
    #[arg(long)]
    stress: bool,
    /// Check this program instead of generated ones
    #[arg(long)]
    file: Option<PathBuf>,
    /// Instead, compare -O with `clang -O2 -g` on WinZigC programs translated to C
    #[arg(long, conflicts_with_all = ["languages", "levels", "stress"])]
    clang: bool,
}

fn main() -> io::Result<ExitCode> {
    let arguments = Arguments::parse();
    let oracle = |name: &str, level| {
        let language = Language::from_name(name).expect("clap validated the name");
        Oracle {
            brolga: &arguments.brolga,
            language,
            level,
            stress: arguments.stress,
            max_stops: arguments.max_stops.into(),
        }
    };
    if arguments.clang {
        compare_with_clang(oracle("winzig", "-O"), &arguments)?;
        return Ok(ExitCode::SUCCESS);
    }
    let mut error_count = 0;
    if let Some(file) = &arguments.file {
        let (name, source) = (
            if file.extension() == Some("wz".as_ref()) { "winzig" } else { "lox" },
            fs::read_to_string(file)?,
        );
        for level in &arguments.levels {
            let result = oracle(name, level).check_source(&source)?;
            error_count += usize::from(result.is_err());
            println!(
                "{level}: {}",
                result.map_or_else(|error| error, |statistics| format_statistics(&statistics))
            );
        }
    }
    for name in arguments.languages.iter().filter(|_| arguments.file.is_none()) {
        for level in &arguments.levels {
            error_count += check_seeds(oracle(name, level), &arguments)?;
        }
    }
    Ok(if error_count == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn run_batch<T: Send>(
    seeds: Range<u64>,
    run: impl Fn(u64) -> io::Result<T> + Sync,
) -> io::Result<Vec<(u64, T)>> {
    seeds.into_par_iter().map(|seed| Ok((seed, run(seed)?))).collect()
}

/// Returns the number of programs with an incorrect value or stop.
fn check_seeds(oracle: Oracle, arguments: &Arguments) -> io::Result<usize> {
    const MAX_ERRORS: usize = 10;
    let title = format!("{} {}", oracle.language.name, oracle.level);
    let (mut statistics, mut error_count, mut seed) = (OracleStatistics::default(), 0, arguments.seed);
    let (end, min_reads) =
        arguments.count.map_or((u64::MAX, arguments.reads), |count| (seed + count, usize::MAX));
    while seed < end && statistics.locals.total < min_reads && error_count < MAX_ERRORS {
        for (seed, result) in run_batch(seed..end.min(seed + BATCH_SIZE), |seed| oracle.check_seed(seed))? {
            match result {
                Ok(reads) => statistics += reads,
                Err(error) => {
                    println!("{title}, seed {seed}: {error}");
                    error_count += 1;
                }
            }
        }
        seed += BATCH_SIZE;
    }
    let OracleStatistics { programs, assignments, refused_assignments, queries, .. } = statistics;
    println!(
        "{title}: {programs} programs passed, {error_count} failed; {assignments} assignments, {refused_assignments} refused, {queries} expressions"
    );
    println!("  {}", format_statistics(&statistics));
    Ok(error_count)
}

fn format_statistics(&OracleStatistics { stops, locals, globals, .. }: &OracleStatistics) -> String {
    format!(
        "stops {}, locals {}, globals {}",
        format_ratio(stops),
        format_ratio(locals),
        format_ratio(globals)
    )
}

fn compare_with_clang(oracle: Oracle, arguments: &Arguments) -> io::Result<()> {
    let (mut totals, mut seed) = ([OracleStatistics::default(); 2], arguments.seed);
    while totals[0].locals.total < arguments.reads {
        for (_, [brolga_result, clang_result]) in
            run_batch(seed..seed + BATCH_SIZE, |seed| oracle.compare_with_clang(seed))?
        {
            totals[0] += brolga_result;
            totals[1] += clang_result;
        }
        seed += BATCH_SIZE;
    }
    for (title, OracleStatistics { programs, stops, locals, .. }) in
        ["brolga -O", "clang -O2 -g"].into_iter().zip(totals)
    {
        println!("{title}: {programs} programs, {} stops, locals {}", stops.found, format_ratio(locals));
    }
    Ok(())
}

fn format_ratio(ratio: Ratio) -> String {
    format!("{:.1}% of {}", ratio.to_percent(), ratio.total)
}
