//! Finds the first pass after which a program misbehaves, by interpreting its MIR at each stage.

use std::fs::{self, File};
use std::path::Path;
use std::process::Command;
use std::{io, iter};

use brolga_mir::{CompilationMode, OptLevel, Step};

use crate::Language;
use crate::batch::ProcessOutput;

/// Miscompiled code may not terminate.
const TIMEOUT_SECONDS: &str = "20";
const MAX_BISECT_LIMIT: usize = 1 << 20;
const BISECT_PREFIX: &str = "bisect: ";

struct Bisector<'a> {
    brolga: &'a Path,
    directory: &'a Path,
    file_name: String,
    expected: ProcessOutput,
}

/// The result of one run that differs from the reference.
struct WrongRun {
    symptom: String,
    /// With a bisection limit, the last pass that ran and its function.
    last_execution: Option<String>,
}

/// Returns a description of the first wrong pass, or None if the MIR of `source` is right at every stage.
pub fn find_first_wrong_pass(brolga: &Path, language: &Language, source: &str) -> io::Result<Option<String>> {
    let directory = tempfile::tempdir()?;
    let file_name = format!("program.{}", language.extension);
    fs::write(directory.path().join(&file_name), source)?;
    fs::write(directory.path().join("input"), language.input)?;
    let (brolga, expected) =
        (&std::path::absolute(brolga)?, ProcessOutput::compute_expected(language, source));
    let bisector = Bisector { brolga, directory: directory.path(), file_name, expected };

    for (level, flag) in [(OptLevel::Full, "-O"), (OptLevel::Debug, "-Og"), (OptLevel::None, "-O0")] {
        for step in Step::list(level, CompilationMode::Program) {
            let stage = [flag, "--stop-after", step.name];
            if let Some(WrongRun { symptom, .. }) = bisector.interpret_stage(&stage, None)? {
                let execution =
                    step.pass.is_optional().then(|| bisector.bisect_executions(&stage)).transpose()?;
                let detail = execution.flatten().map(|it| format!(" ({it})")).unwrap_or_default();
                return Ok(Some(format!(
                    "  the first wrong pass at {flag} is {}\n  {symptom}{detail}",
                    step.name
                )));
            }
        }
    }
    Ok(None)
}

impl Bisector<'_> {
    /// A step may run other passes, on many functions. Returns the first such execution that makes `stage` wrong.
    fn bisect_executions(&self, stage: &[&str]) -> io::Result<Option<String>> {
        let (mut right_limit, mut wrong) = (0, None);
        for limit in
            iter::successors(Some(1), |limit| Some(limit * 2)).take_while(|&it| it <= MAX_BISECT_LIMIT)
        {
            wrong = self.interpret_stage(stage, Some(limit))?.map(|run| (limit, run));
            if wrong.is_some() {
                break;
            }
            right_limit = limit;
        }
        let Some((mut wrong_limit, mut wrong_run)) = wrong else { return Ok(None) };
        while right_limit + 1 < wrong_limit {
            let limit = usize::midpoint(right_limit, wrong_limit);
            match self.interpret_stage(stage, Some(limit))? {
                Some(run) => (wrong_limit, wrong_run) = (limit, run),
                None => right_limit = limit,
            }
        }
        Ok(wrong_run.last_execution)
    }

    fn interpret_stage(&self, stage: &[&str], bisect_limit: Option<usize>) -> io::Result<Option<WrongRun>> {
        let mut command = Command::new("timeout");
        command
            .arg(TIMEOUT_SECONDS)
            .arg(self.brolga)
            .args(["run", "--interpret", "--verify-mir"])
            .args(stage);
        command.args(bisect_limit.map(|limit| format!("--bisect-limit={limit}"))).arg(&self.file_name);
        let result =
            command.current_dir(self.directory).stdin(File::open(self.directory.join("input"))?).output()?;

        let errors = String::from_utf8_lossy(&result.stderr);
        let (reports, errors): (Vec<&str>, Vec<&str>) =
            errors.split_inclusive('\n').partition(|line| line.starts_with(BISECT_PREFIX));
        let status = result.status.code().unwrap_or(-1);
        if (ProcessOutput { status, output: result.stdout, errors: errors.concat().into() }) == self.expected
        {
            return Ok(None);
        }
        // The verifier's report is the line after that of the panic.
        let after_panic = errors.iter().skip_while(|line| !line.contains("panicked")).nth(1);
        let internal_error = after_panic.or(errors.iter().find(|line| line.contains("invalid MIR")));
        Ok(Some(WrongRun {
            symptom: internal_error
                .map_or("the output or exit status differs", |line| line.trim())
                .to_owned(),
            last_execution: reports.first().map(|line| line[BISECT_PREFIX.len()..].trim().to_owned()),
        }))
    }
}
