//! Runs generated programs through `brolga test`.

use std::io::{self, Write};
use std::ops::Range;
use std::path::Path;
use std::process::{Command, Stdio};
use std::{fs, iter};

use fastrand::Rng;
use rayon::prelude::*;

use crate::Language;
use crate::batch::Batch;
use crate::bisect::find_first_wrong_pass;
use crate::program_tree::ProgramTree;
use crate::reference::Termination;
use crate::test_files::{format_transcript, move_into_imports, write_program_test};
use crate::transcript_check::{check_transcript, run_reference};
use brolga_generator::generate::transcripts::generate_transcript;
use brolga_generator::shrink::{remove_nodes, shrink_program};

const REPL: &str = "repl";
/// Verifies and interprets the MIR after every pass. It is slow, so it only explains a failure of `batch-check`.
const PASSES: &str = "passes";
/// Generates REPL transcripts instead of programs.
pub const TRANSCRIPTS: &str = "transcripts";
/// The Lox program of each seed that is a multiple of this is split into imported files.
const IMPORT_SEED_INTERVAL: u64 = 8;

#[derive(Clone, Copy)]
pub struct Campaign<'a> {
    pub brolga: &'a Path,
    pub language: &'static Language,
    /// Values of `brolga test --modes`, and optionally `repl`; or only `passes` or `transcripts`.
    pub modes: &'a [&'a str],
    /// Whether to collect garbage at every allocation.
    pub stress: bool,
}

pub struct Mismatch {
    pub seed: u64,
    pub mode: String,
    /// The failure report of `brolga test`.
    pub report_text: String,
    pub tree: ProgramTree,
}

impl Campaign<'_> {
    /// Returns one mismatch for each seed whose program behaves differently from the reference.
    pub fn run_seeds(&self, seeds: Range<u64>) -> io::Result<Vec<Mismatch>> {
        self.check_programs(&self.generate_programs(seeds))
    }

    /// Like [`Campaign::run_seeds`], but runs `batch_checker` first. If that passes, only the REPL mode and the
    /// programs with imports remain.
    pub fn run_batched(&self, seeds: Range<u64>, batch_checker: &Path) -> io::Result<Vec<Mismatch>> {
        let trees = self.generate_programs(seeds);
        let mut child = self.create_command(batch_checker).stdin(Stdio::piped()).spawn()?;
        let batch =
            serde_json::to_vec(&Batch::new(self.language, trees.iter().map(|(_, tree)| tree.to_source())))?;
        child.stdin.take().expect("the input is piped").write_all(&batch)?;
        if child.wait()?.success() {
            let remaining_modes: Vec<&str> =
                self.modes.iter().copied().filter(|&mode| mode == REPL).collect();
            let (with_imports, others): (Vec<_>, _) =
                trees.into_iter().partition(|&(seed, _)| self.uses_imports(seed));
            let mut mismatches = Campaign { modes: &remaining_modes, ..*self }.check_programs(&others)?;
            mismatches.extend(self.check_programs(&with_imports)?);
            return Ok(mismatches);
        }
        let mut mismatches = self.check_programs(&trees)?;
        if mismatches.is_empty() {
            mismatches = Campaign { modes: &[PASSES], ..*self }.check_programs(&trees)?;
        }
        if mismatches.is_empty() {
            let (name, seed) = (self.language.name, trees[0].0);
            return Err(io::Error::other(format!(
                "only batch-check fails on the {name} batch from seed {seed}"
            )));
        }
        Ok(mismatches)
    }

    fn uses_imports(&self, seed: u64) -> bool {
        self.language.name == "lox" && seed.is_multiple_of(IMPORT_SEED_INTERVAL)
    }

    fn generate_programs(&self, seeds: Range<u64>) -> Vec<(u64, ProgramTree)> {
        seeds.into_par_iter().map(|seed| (seed, self.generate_program(seed))).collect()
    }

    pub fn generate_program(&self, seed: u64) -> ProgramTree {
        if self.modes == [TRANSCRIPTS] {
            let mut random = Rng::with_seed(seed);
            // An input of a draft may loop forever, which ends the reference's session.
            iter::repeat_with(|| {
                generate_transcript(self.language.name, &mut random).expect("the language has a REPL")
            })
            .find(|transcript| run_reference(self.language, transcript).is_some())
            .expect("the drafts never end")
        } else {
            self.language.generate_program(seed)
        }
    }

    fn create_command(&self, program: &Path) -> Command {
        let mut command = Command::new(program);
        command.envs(self.stress.then_some(("BROLGA_GC", "stress")));
        command
    }

    /// Returns the smallest program found that fails in the same mode with the same symptom.
    pub fn shrink_mismatch(&self, mismatch: Mismatch) -> io::Result<Mismatch> {
        let campaign = Campaign { modes: &[&mismatch.mode], ..*self };
        let get_symptom = |mismatch: &Mismatch| mismatch.report_text.lines().next().map(str::to_owned);
        let check_tree = |tree: &ProgramTree| {
            campaign.check_programs(&[(mismatch.seed, tree.clone())]).map(|mut mismatches| mismatches.pop())
        };
        let reproduces_failure = |tree: &ProgramTree| matches!(check_tree(tree), Ok(Some(found)) if get_symptom(&found) == get_symptom(&mismatch));
        let shrink = if mismatch.mode == TRANSCRIPTS { remove_nodes } else { shrink_program };
        let shrunk = check_tree(&shrink(mismatch.tree.clone(), reproduces_failure))?;
        Ok(shrunk.unwrap_or(mismatch))
    }

    fn check_programs(&self, trees: &[(u64, ProgramTree)]) -> io::Result<Vec<Mismatch>> {
        if let [mode @ (PASSES | TRANSCRIPTS)] = *self.modes {
            let check_tree = |(seed, tree): &(u64, ProgramTree)| {
                let report = match mode {
                    PASSES => find_first_wrong_pass(self.brolga, self.language, &tree.to_source()),
                    _ => check_transcript(self.create_command(self.brolga), self.language, tree),
                };
                Some(report.transpose()?.map(|report_text| Mismatch {
                    seed: *seed,
                    mode: mode.into(),
                    report_text,
                    tree: tree.clone(),
                }))
            };
            return trees.par_iter().filter_map(check_tree).collect();
        }
        let directory = tempfile::tempdir()?;
        let mut has_tests = false;
        for (seed, tree) in trees {
            has_tests |= self.write_tests(*seed, tree, &directory.path().join(seed.to_string()))?;
        }
        if !has_tests {
            return Ok(Vec::new());
        }

        let mut command = self.create_command(&std::path::absolute(self.brolga)?);
        command.current_dir(&directory).args(["test", "--timeout", "20", "."]);
        command.args(self.compiler_modes().flat_map(|mode| ["--modes", mode]));
        let result = command.output()?;
        let report = String::from_utf8_lossy(&result.stdout);
        let mut mismatches: Vec<Mismatch> =
            report.split("FAIL ./").filter_map(|entry| parse_mismatch(entry, trees)).collect();
        if mismatches.is_empty() && !result.status.success() {
            return Err(io::Error::other(format!(
                "brolga test: {}",
                String::from_utf8_lossy(&result.stderr)
            )));
        }
        mismatches.dedup_by_key(|mismatch| mismatch.seed);
        Ok(mismatches)
    }

    fn compiler_modes(&self) -> impl Iterator<Item = &str> {
        self.modes.iter().copied().filter(|&mode| mode != REPL)
    }

    /// Writes `tree` as tests for `brolga test`, at `stem` plus extensions. Returns true if it wrote any.
    pub fn write_tests(&self, seed: u64, tree: &ProgramTree, stem: &Path) -> io::Result<bool> {
        let execution = self.language.interpret(&tree.to_source());
        if execution.termination == Termination::Aborted {
            return Ok(false);
        }
        let has_compiler_modes = self.compiler_modes().next().is_some();
        // The reference's stack trace has the lines of the single file.
        if has_compiler_modes && self.uses_imports(seed) && execution.termination == Termination::Finished {
            write_program_test(self.language, &move_into_imports(tree, stem)?, &execution, stem)?;
        } else if has_compiler_modes {
            write_program_test(self.language, tree, &execution, stem)?;
        }
        let repl = self.language.repl.filter(|_| self.modes.contains(&REPL));
        if let Some(repl) = repl {
            let path = stem.with_extension(format!("{}.repl", self.language.extension));
            fs::write(path, format_transcript(tree, &execution, repl))?;
        }
        Ok(has_compiler_modes || repl.is_some())
    }
}

/// Parses `SEED.EXTENSION (MODE, ...)` and the indented lines after it.
fn parse_mismatch(entry: &str, trees: &[(u64, ProgramTree)]) -> Option<Mismatch> {
    let (header, rest) = entry.split_once('\n')?;
    let seed = header.split_once('.')?.0.parse().ok()?;
    let mode = header.split(['(', ',', ')']).nth(1)?.to_owned();
    let report_text = rest.split_once("\n\n")?.0.to_owned();
    let (_, tree) = trees.iter().find(|(candidate, _)| *candidate == seed)?;
    Some(Mismatch { seed, mode, report_text, tree: tree.clone() })
}
