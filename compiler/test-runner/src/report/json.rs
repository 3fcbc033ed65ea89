//! The report as one JSON object.

use serde_json::{Value, json};

use super::{Report, Verdict, count_passes};

pub fn format_report(report: &Report) -> String {
    let convert_verdict = |verdict: &Verdict| {
        json!({
            "path": verdict.path.to_string_lossy(),
            "mode": verdict.mode,
            "verdict": if verdict.is_passed() { "passed" } else { "failed" },
            "seconds": verdict.duration.as_secs_f64(),
            "diff": verdict.mismatch,
        })
    };
    let directories = report.group_by_directory().into_iter().map(|(directory, verdicts)| {
        let passed_count = count_passes(verdicts.iter().copied());
        json!({ "path": directory, "passed": passed_count, "failed": verdicts.len() - passed_count })
    });
    let omissions = report.omissions.iter().flat_map(|(reason, paths)| {
        paths.iter().map(move |path| json!({ "path": path.to_string_lossy(), "reason": reason }))
    });
    let object = json!({
        "passed": count_passes(&report.verdicts),
        "failed": report.count_failures(),
        "directories": Value::from_iter(directories),
        "tests": Value::from_iter(report.verdicts.iter().map(convert_verdict)),
        "left_out": Value::from_iter(omissions),
        "notes": report.notes,
    });
    format!("{object:#}\n")
}
