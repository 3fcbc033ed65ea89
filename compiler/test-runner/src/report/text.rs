//! The report for people: a paragraph for each failure, the scores and the totals.

use super::{Report, Verdict, format_path};

pub fn format_report(report: &Report, lists_passes: bool) -> String {
    let mut text = String::new();
    for verdicts in report.verdicts.chunk_by(|first, second| first.path == second.path) {
        for (index, Verdict { path, mismatch, .. }) in verdicts.iter().enumerate() {
            // The modes that have the same result share one entry.
            let has_same_result = |other: &&Verdict| other.mismatch == *mismatch;
            if verdicts[..index].iter().any(|other| has_same_result(&other)) {
                continue;
            }
            let modes: Vec<&str> =
                verdicts.iter().filter(has_same_result).map(|other| &*other.mode).collect();
            let name = format!("{} ({})", format_path(path), modes.join(", "));
            match mismatch {
                Some(mismatch) => {
                    let indented: String = mismatch.lines().map(|line| format!("  {line}\n")).collect();
                    text += &format!("FAIL {name}\n{indented}\n");
                }
                None if lists_passes => text += &format!("PASS {name}\n"),
                None => {}
            }
        }
    }
    let lines = report.list_scores().into_iter().chain(report.list_remarks()).chain([report.format_totals()]);
    text + &lines.map(|line| line + "\n").collect::<String>()
}
