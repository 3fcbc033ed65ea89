//! The results of a run, and their formats.

mod json;
mod junit;
mod tap;
mod text;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::ValueEnum;

#[derive(Clone, Copy, ValueEnum)]
pub enum Format {
    Text,
    Json,
    /// JUnit XML
    Junit,
    /// The Test Anything Protocol, version 13
    Tap,
}

/// The result of one test in one mode.
pub struct Verdict {
    pub path: PathBuf,
    /// A value of `--modes`, or the name of another command.
    pub mode: String,
    pub duration: Duration,
    /// The differences from the expectation, as lines without control characters. `None` if the test passed.
    pub mismatch: Option<String>,
    /// True if the program was killed by a signal or at a limit.
    pub is_killed: bool,
    /// False if the test only has to succeed and print nothing.
    pub has_expectations: bool,
}

impl Verdict {
    pub fn is_passed(&self) -> bool {
        self.mismatch.is_none()
    }

    fn format_name(&self) -> String {
        format!("{} ({})", format_path(&self.path), self.mode)
    }
}

#[derive(Default)]
pub struct Report {
    /// Those of one test are adjacent.
    pub verdicts: Vec<Verdict>,
    /// The paths of the tests that were left out, by reason.
    omissions: BTreeMap<String, Vec<PathBuf>>,
    /// Sentences about the run as a whole.
    pub notes: Vec<String>,
}

impl Report {
    pub fn add_omission(&mut self, reason: &str, path: &Path) {
        self.omissions.entry(reason.to_owned()).or_default().push(path.to_owned());
    }

    pub fn count_failures(&self) -> usize {
        self.verdicts.len() - count_passes(&self.verdicts)
    }

    /// Returns a line for each reason that tests were left out, and each note.
    pub fn list_remarks(&self) -> impl Iterator<Item = String> {
        let format_omission = |(reason, paths): (_, &Vec<_>)| format!("Left out {}: {reason}", paths.len());
        self.omissions.iter().map(format_omission).chain(self.notes.iter().cloned())
    }

    /// `lists_passes` affects only the text format. The others always list every test.
    pub fn format(&self, format: Format, lists_passes: bool) -> String {
        match format {
            Format::Text => text::format_report(self, lists_passes),
            Format::Json => json::format_report(self),
            Format::Junit => junit::format_report(self),
            Format::Tap => tap::format_report(self),
        }
    }

    fn group_by_directory(&self) -> BTreeMap<String, Vec<&Verdict>> {
        let mut groups = BTreeMap::<_, Vec<_>>::new();
        for verdict in &self.verdicts {
            let directory = verdict.path.parent().filter(|parent| *parent != Path::new(""));
            groups.entry(format_path(directory.unwrap_or(Path::new(".")))).or_default().push(verdict);
        }
        groups
    }

    /// Returns a line for each directory, or none if there is only one.
    fn list_scores(&self) -> Vec<String> {
        let groups = self.group_by_directory();
        let format_score = |(directory, verdicts): (_, &Vec<&Verdict>)| {
            format!("{:>5}/{:<5} {directory}", count_passes(verdicts.iter().copied()), verdicts.len())
        };
        groups.iter().filter(|_| groups.len() > 1).map(format_score).collect()
    }

    fn format_totals(&self) -> String {
        format!("{} passed, {} failed", count_passes(&self.verdicts), self.count_failures())
    }
}

fn count_passes<'a>(verdicts: impl IntoIterator<Item = &'a Verdict>) -> usize {
    verdicts.into_iter().filter(|verdict| verdict.is_passed()).count()
}

pub fn format_path(path: &Path) -> String {
    escape_line(&path.to_string_lossy())
}

/// Replaces each character that a terminal interprets, that XML forbids or that ends a line in YAML with an escape
/// sequence such as `\u{1b}`.
pub fn escape_line(text: &str) -> String {
    let escaped = brolga_abi::message::escape_controls(text);
    ['\u{2028}', '\u{2029}', '\u{FEFF}', '\u{FFFE}', '\u{FFFF}']
        .into_iter()
        .fold(escaped, |text, character| text.replace(character, &character.escape_default().to_string()))
}
