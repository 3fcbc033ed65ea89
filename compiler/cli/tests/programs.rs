//! The programs in `testsuite/`, written and generated, in every mode of the real binary.

use std::path::Path;
use std::process::Command;

use brolga_testsuite::Language;
use brolga_testsuite::campaign::{Campaign, TRANSCRIPTS};

const BROLGA: &str = env!("CARGO_BIN_EXE_brolga");

fn create_test_command(arguments: &str) -> Command {
    let mut command = Command::new(BROLGA);
    command.current_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../../testsuite"));
    command.args(["test", "--timeout", "120"]).args(arguments.split(' '));
    command
}

fn assert_passes(command: &mut Command) {
    let result = command.output().unwrap();
    let [report, errors] = [&result.stdout, &result.stderr].map(|bytes| String::from_utf8_lossy(bytes));
    assert!(result.status.success(), "{report}{errors}");
}

#[test]
fn programs_pass_in_every_mode() {
    assert_passes(&mut create_test_command("programs"));
}

/// Programs in a directory named `large` allocate too much to collect at each allocation.
#[test]
fn programs_pass_when_every_allocation_collects() {
    assert_passes(create_test_command("--skip /large/ programs").env("BROLGA_GC", "stress"));
}

/// The interpreter is too slow for the programs in a directory named `large`.
#[test]
fn programs_pass_in_the_interpreter() {
    assert_passes(&mut create_test_command(
        "--skip /large/ --modes interpret-O0,interpret-Og,interpret programs",
    ));
}

#[test]
fn benchmarks_print_their_expected_output() {
    assert_passes(&mut create_test_command("--modes run bench"));
}

fn assert_agrees_with_reference(language: &str) {
    let (brolga, language) = (Path::new(BROLGA), Language::from_name(language).unwrap());
    let unstressed = Campaign {
        brolga,
        language,
        modes: &["run-O0", "run-Og", "run", "interpret", "repl"],
        stress: false,
    };
    let stressed = Campaign { modes: &["run-O0", "build-O"], stress: true, ..unstressed };
    for (campaign, seeds) in [(unstressed, 0..40), (stressed, 40..55)] {
        if let Some(failure) = campaign.run_seeds(seeds).unwrap().pop() {
            let stress = if campaign.stress { " --stress" } else { "" };
            let rerun = format!(
                "testsuite/differential --lang {} --seed {} --count 1{stress}",
                language.name, failure.seed
            );
            panic!("In {}:\n{}\nTo shrink it: {rerun}", failure.mode, failure.report_text);
        }
    }
}

#[test]
fn generated_lox_agrees_with_the_reference() {
    assert_agrees_with_reference("lox");
}

#[test]
fn generated_kaleidoscope_agrees_with_the_reference() {
    assert_agrees_with_reference("kaleidoscope");
}

#[test]
fn generated_winzig_agrees_with_the_reference() {
    assert_agrees_with_reference("winzig");
}

#[test]
fn generated_fun_agrees_with_the_reference() {
    assert_agrees_with_reference("fun");
}

#[test]
fn generated_repl_transcripts_agree_with_the_reference() {
    for language in ["lox", "fun", "kaleidoscope"].map(|name| Language::from_name(name).unwrap()) {
        for (stress, seeds) in [(false, 0..8), (true, 8..12)] {
            let campaign = Campaign { brolga: Path::new(BROLGA), language, modes: &[TRANSCRIPTS], stress };
            if let Some(failure) = campaign.run_seeds(seeds).unwrap().pop() {
                panic!(
                    "{} seed {}:\n{}\n{}",
                    language.name,
                    failure.seed,
                    failure.report_text,
                    failure.tree.to_source()
                );
            }
        }
    }
}
