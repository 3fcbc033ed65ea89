//! The differential tester, which `testsuite/differential` builds and starts.

#![forbid(unsafe_code)]

use std::ops::Range;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::{Duration, Instant};
use std::{fs, io};

use brolga_testsuite::bisect::find_first_wrong_pass;
use brolga_testsuite::campaign::{Campaign, Mismatch, TRANSCRIPTS};
use brolga_testsuite::pass_coverage::format_coverage_table;
use brolga_testsuite::{LANGUAGES, Language};
use clap::Parser;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use rayon::prelude::*;

const BATCH_SIZE: u64 = 50;

/// Compare Brolga with the reference interpreters on generated programs
#[derive(Parser)]
#[command(name = "testsuite/differential")]
struct Arguments {
    /// The compiler to test. `--modes all` needs `batch-check` from the same build in the same directory
    #[arg(long, default_value = "target/release/brolga")]
    brolga: PathBuf,
    /// The languages to generate [default: all]
    #[arg(long = "lang", value_delimiter = ',', value_parser = create_language_parser())]
    languages: Vec<&'static Language>,
    /// The first seed
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// How many programs to try in each language
    #[arg(long, default_value_t = 25_000)]
    count: u64,
    /// Start no more programs after this many seconds
    #[arg(long)]
    seconds: Option<u64>,
    /// As for `brolga test`, and `repl`; or only `passes`, which interprets the MIR after every pass; or only
    /// `transcripts`, which generates REPL sessions
    #[arg(long, value_delimiter = ',', default_value = "all,interpret-O0,interpret-Og,interpret,repl")]
    modes: Vec<String>,
    /// Run under BROLGA_GC=stress
    #[arg(long)]
    stress: bool,
    /// Stop after shrinking this many mismatching programs
    #[arg(long, default_value_t = 3)]
    faults: usize,
    /// The directory for shrunk programs, which are written as tests
    #[arg(long, default_value = "target/faults")]
    keep: PathBuf,
    /// Only print the first seed's programs
    #[arg(long)]
    show: bool,
    /// Only print the percentage of programs that each optional pass changes at -O
    #[arg(long, conflicts_with_all = ["show", "seconds", "modes", "stress"])]
    pass_coverage: bool,
}

fn create_language_parser() -> impl TypedValueParser<Value = &'static Language> {
    let names = PossibleValuesParser::new(LANGUAGES.iter().map(|language| language.name));
    names.map(|name| Language::from_name(&name).expect("clap validated the name"))
}

fn main() -> io::Result<ExitCode> {
    let mut arguments = Arguments::parse();
    if arguments.languages.is_empty() {
        arguments.languages.extend(LANGUAGES);
    }
    if arguments.modes == [TRANSCRIPTS] {
        arguments.languages.retain(|language| language.repl.is_some());
    }

    if arguments.pass_coverage {
        print!(
            "{}",
            format_coverage_table(&arguments.languages, arguments.seed..arguments.seed + arguments.count)
        );
        return Ok(ExitCode::SUCCESS);
    }

    let modes: Vec<&str> = arguments.modes.iter().map(String::as_str).collect();
    let campaign =
        |&language| Campaign { brolga: &arguments.brolga, language, modes: &modes, stress: arguments.stress };
    let campaigns: Vec<Campaign> = arguments.languages.iter().map(campaign).collect();
    if arguments.show {
        campaigns
            .iter()
            .for_each(|campaign| print!("{}", campaign.generate_program(arguments.seed).to_source()));
        return Ok(ExitCode::SUCCESS);
    }
    let batch_checker = modes.contains(&"all").then(|| arguments.brolga.with_file_name("batch-check"));
    let deadline = arguments.seconds.map(|seconds| Instant::now() + Duration::from_secs(seconds));
    let (mut next, end) = (arguments.seed, arguments.seed + arguments.count);
    let (mut program_count, mut mismatch_count) = (0, 0);
    while next < end
        && mismatch_count < arguments.faults
        && deadline.is_none_or(|deadline| Instant::now() < deadline)
    {
        let batch_starts = (next..end).step_by(BATCH_SIZE as usize).take(rayon::current_num_threads());
        let seeds: Vec<Range<u64>> = batch_starts.map(|first| first..end.min(first + BATCH_SIZE)).collect();
        next = seeds[seeds.len() - 1].end;
        let batches = campaigns.iter().flat_map(|campaign| seeds.iter().map(move |seeds| (campaign, seeds)));
        let run = |(campaign, seeds): (&Campaign, &Range<u64>)| match &batch_checker {
            Some(batch_checker) => campaign.run_batched(seeds.clone(), batch_checker),
            None => campaign.run_seeds(seeds.clone()),
        };
        let batches: Vec<_> = batches.collect();
        let found = batches.par_iter().with_max_len(1).copied().map(run).collect::<io::Result<Vec<_>>>()?;
        for ((campaign, seeds), mismatches) in batches.into_iter().zip(found) {
            program_count += seeds.end - seeds.start;
            for mismatch in mismatches {
                let Mismatch { seed, mode, report_text, .. } = &mismatch;
                println!("{} seed {seed} disagrees in {mode}:\n{report_text}", campaign.language.name);
                mismatch_count += 1;
                if mismatch_count <= arguments.faults {
                    save_test(campaign, campaign.shrink_mismatch(mismatch)?, &arguments)?;
                }
            }
        }
        eprint!("seed {next}\r");
    }
    println!("{program_count} programs, {mismatch_count} disagreed; the next seed is {next}");
    Ok(if mismatch_count == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn save_test(campaign: &Campaign, mismatch: Mismatch, arguments: &Arguments) -> io::Result<()> {
    let stem = arguments.keep.join(format!("{}_{}", campaign.language.name, mismatch.seed));
    fs::create_dir_all(&arguments.keep)?;
    let is_transcript = mismatch.mode == TRANSCRIPTS;
    if is_transcript {
        fs::write(stem.with_extension("txt"), mismatch.tree.to_source())?;
    } else {
        Campaign { modes: &[&mismatch.mode], ..*campaign }.write_tests(
            mismatch.seed,
            &mismatch.tree,
            &stem,
        )?;
    }
    println!(
        "\nShrunk, and kept as {}.*:\n{}{}\n",
        stem.display(),
        mismatch.tree.to_source(),
        mismatch.report_text
    );
    if is_transcript {
        return Ok(());
    }
    let wrong_pass = find_first_wrong_pass(campaign.brolga, campaign.language, &mismatch.tree.to_source())?;
    println!("{}\n", wrong_pass.as_deref().unwrap_or("  the MIR is right after every pass"));
    Ok(())
}
