//! `--generate`: checks generated Lox programs, and shrinks each that fails to a small test file.

use std::cell::RefCell;
use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use brolga_driver::{Recovery, jlox};
use brolga_generator::program_tree::ProgramTree;
use brolga_generator::reference::Termination;
use brolga_generator::shrink::shrink_program;
use brolga_generator::{Feature, book};
use brolga_syntax::SourceFile;
use indicatif::ProgressBar;
use rayon::prelude::*;

use crate::arguments::GenerationArguments;
use crate::chapter::Stage;
use crate::checker::Checker;
use crate::comparison::format_excerpt;
use crate::discovery::Test;
use crate::error::Error;
use crate::implementation::{CommandLine, Implementation};
use crate::report::{Report, Verdict};

/// After this long, the shrinker keeps the smallest program so far.
const MAX_SHRINK_DURATION: Duration = Duration::from_secs(120);
const MIN_SHRINK_TIMEOUT: Duration = Duration::from_millis(500);

pub struct Campaign<'a> {
    pub arguments: &'a GenerationArguments,
    pub checker: Checker<'a>,
    pub brolga: &'a Path,
    pub stage: Stage,
    pub max_feature: Feature,
}

/// A program with its expected results in comments.
struct GeneratedTest {
    source: String,
    ends_in_error: bool,
}

impl Campaign<'_> {
    pub fn run(&self, program_count: u64, progress: &ProgressBar, report: &mut Report) -> Result<(), Error> {
        let results = self.check_seeds(program_count, progress)?;
        if (results.len() as u64) < program_count {
            let (count, max_failures) = (results.len(), self.arguments.max_failures);
            report.notes.push(format!(
                "Stopped after {count} of {program_count} programs, at --max-failures {max_failures}"
            ));
        }
        // A candidate that hangs must not take the whole timeout.
        let slowest_pass = results
            .iter()
            .filter(|(_, verdict)| verdict.is_passed())
            .map(|(_, verdict)| verdict.duration)
            .max();
        let timeout =
            self.checker.timeout.min(MIN_SHRINK_TIMEOUT + 4 * slowest_pass.unwrap_or(MIN_SHRINK_TIMEOUT));
        progress.set_message("shrinking");
        let finish_verdict = |(seed, verdict): (u64, Verdict)| {
            if verdict.is_passed() {
                return Ok(Verdict { path: format!("seed-{seed}").into(), ..verdict });
            }
            self.explain_failure(seed, verdict, timeout)
        };
        let verdicts =
            results.into_par_iter().with_max_len(1).map(finish_verdict).collect::<Result<Vec<_>, _>>()?;
        report.verdicts.extend(verdicts);
        Ok(())
    }

    /// Returns the verdicts in order of their seeds, up to the last failure that `--max-failures` allows.
    fn check_seeds(&self, program_count: u64, progress: &ProgressBar) -> Result<Vec<(u64, Verdict)>, Error> {
        let (max_failures, failure_count) = (self.arguments.max_failures.get(), AtomicUsize::new(0));
        let check_seed = |seed| {
            progress.set_message(format!("seed {seed}"));
            let verdict = self.check_source(self.checker, &self.generate_test(seed).1.source)?;
            failure_count.fetch_add(usize::from(!verdict.is_passed()), Ordering::Relaxed);
            progress.inc(1);
            Ok((seed, verdict))
        };
        let seeds = (0..program_count).map(|index| u64::from(self.arguments.seed) + index);
        let seeds = seeds.take_while(|_| failure_count.load(Ordering::Relaxed) < max_failures);
        let mut results = seeds.par_bridge().map(check_seed).collect::<Result<Vec<_>, Error>>()?;
        results.sort_by_key(|&(seed, _)| seed);
        let last_failure =
            (0..results.len()).filter(|&index| !results[index].1.is_passed()).nth(max_failures - 1);
        results.truncate(last_failure.map_or(usize::MAX, |index| index + 1));
        Ok(results)
    }

    fn generate_test(&self, seed: u64) -> (ProgramTree, GeneratedTest) {
        let tree = book::generate_program(seed, self.max_feature);
        let test = self.create_test(&tree).expect("a generated program is valid");
        (tree, test)
    }

    /// Returns `None` if `tree` is invalid in the chapter, or if jlox and clox would differ on it.
    fn create_test(&self, tree: &ProgramTree) -> Option<GeneratedTest> {
        let program = tree.to_source();
        let execution = book::interpret(&program, self.max_feature);
        let mut lines: Vec<String> = match self.stage {
            Stage::Tokenize | Stage::Run => program.lines().map(str::to_owned).collect(),
            Stage::Parse | Stage::Evaluate => {
                vec![program.strip_prefix("print ")?.strip_suffix(";\n")?.to_owned()]
            }
        };
        let file = SourceFile::new("", lines.join("\n"));
        let output = match (self.stage, &execution.termination) {
            (_, Termination::Aborted) => return None,
            (Stage::Tokenize, _) => jlox::format_tokens(&file).0,
            (Stage::Parse, _) => jlox::format_expression(&file, Recovery::Jlox).ok()?,
            (_, termination) => {
                if let Termination::Failed(message) = termination {
                    lines[execution.trace[0].line - 1] += &format!(" // expect runtime error: {message}");
                }
                String::from_utf8_lossy(&execution.output).into_owned()
            }
        };
        let ends_in_error = execution.termination != Termination::Finished;
        lines.extend((output.is_empty() && !ends_in_error).then(|| "// expect status: 0".to_owned()));
        lines.extend(output.lines().map(|line| format!("// expect: {line}")));
        Some(GeneratedTest { source: lines.join("\n") + "\n", ends_in_error })
    }

    fn check_source(&self, checker: Checker, source: &str) -> Result<Verdict, Error> {
        let to_error = |error| Error::io("write a generated program", &error);
        let directory = checker.launcher.create_temporary_directory().map_err(to_error)?;
        let path = directory.path().join("generated.lox");
        fs::write(&path, source).map_err(to_error)?;
        let test = Test::from_path(&path, 0, None).expect("the extension is Lox's");
        Ok(checker.check_test(&test)?.verdicts.pop().expect("one command runs each program"))
    }

    /// Shrinks the program for `seed`, saves it, and returns the verdict of the saved test.
    fn explain_failure(
        &self,
        seed: u64,
        verdict: Verdict,
        shrink_timeout: Duration,
    ) -> Result<Verdict, Error> {
        let (tree, original) = self.generate_test(seed);
        let shrunk = self.shrink_test(tree, &original, Checker { timeout: shrink_timeout, ..self.checker });
        // The shrunk program passes if the failure is intermittent, or was due to the shorter timeout.
        let (source, verdict) = match self.check_source(self.checker, &shrunk.source)? {
            shrunk_verdict if shrunk_verdict.is_passed() => (original.source, verdict),
            shrunk_verdict => (shrunk.source, shrunk_verdict),
        };
        let interpreter = Some(CommandLine::for_stage(self.brolga, self.stage));
        let brolga = Checker {
            implementation: &Implementation::Commands { interpreter, parser: None },
            ..self.checker
        };
        let title = if self.check_source(brolga, &source)?.is_passed() {
            "the program, which `brolga lox` passes"
        } else {
            "the program, which `brolga lox` also fails, so the bug may be Brolga's"
        };
        let listing = format_excerpt(source.lines().filter(|line| !line.starts_with("//")));
        let mismatch = verdict.mismatch.map(|mismatch| format!("{mismatch}{title}:\n{listing}"));
        let path = self.save_test(seed, &source).map_err(|error| {
            Error::io(&format!("write a test in {}", self.arguments.output_directory.display()), &error)
        })?;
        Ok(Verdict { path, mismatch, ..verdict })
    }

    fn shrink_test(&self, tree: ProgramTree, original: &GeneratedTest, checker: Checker) -> GeneratedTest {
        let (start, tried_programs) = (Instant::now(), RefCell::new(HashSet::new()));
        let reproduces_failure = |tree: &ProgramTree| {
            start.elapsed() < MAX_SHRINK_DURATION
                && checker.launcher.received_signal().is_none()
                && tried_programs.borrow_mut().insert(tree.to_source())
                // A new run-time error would distract from the failure.
                && (self.create_test(tree).filter(|test| original.ends_in_error || !test.ends_in_error))
                    .is_some_and(|test| self.check_source(checker, &test.source).is_ok_and(|verdict| !verdict.is_passed()))
        };
        self.create_test(&shrink_program(tree, reproduces_failure))
            .expect("the shrinker keeps only valid programs")
    }

    fn get_output_path(&self, seed: u64, copy_number: usize) -> PathBuf {
        let suffix = if copy_number > 1 { format!("-{copy_number}") } else { String::new() };
        self.arguments.output_directory.join(format!("seed-{seed}{suffix}.lox"))
    }

    /// Returns the path of a file that contains `source`. It never replaces a file.
    fn save_test(&self, seed: u64, source: &str) -> io::Result<PathBuf> {
        fs::create_dir_all(&self.arguments.output_directory)?;
        for path in (1..).map(|copy_number| self.get_output_path(seed, copy_number)) {
            match File::create_new(&path) {
                Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {
                    if fs::read(&path).is_ok_and(|existing| existing == source.as_bytes()) {
                        return Ok(path);
                    }
                }
                file => return file?.write_all(source.as_bytes()).map(|()| path),
            }
        }
        unreachable!("the range has no end")
    }
}
