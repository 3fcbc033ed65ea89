//! The report in the Test Anything Protocol. Version 13 is the last that Perl 5.36's `prove` accepts.

use super::Report;

pub fn format_report(report: &Report) -> String {
    let mut lines = vec!["TAP version 13".to_owned(), format!("1..{}", report.verdicts.len())];
    for (number, verdict) in (1..).zip(&report.verdicts) {
        // An unescaped `#` would start a directive, such as `# TODO`, which hides a failure.
        let name = verdict.format_name().replace('\\', "\\\\").replace('#', "\\#");
        lines.push(format!("{} {number} - {name}", if verdict.is_passed() { "ok" } else { "not ok" }));
        lines.extend([
            "  ---".to_owned(),
            format!("  duration_ms: {:.3}", verdict.duration.as_secs_f64() * 1e3),
        ]);
        if let Some(mismatch) = &verdict.mismatch {
            lines.push("  diff: |".to_owned());
            lines.extend(mismatch.lines().map(|line| format!("    {line}")));
        }
        lines.push("  ...".to_owned());
    }
    let comments =
        report.list_scores().into_iter().chain(report.list_remarks()).chain([report.format_totals()]);
    lines.extend(comments.map(|comment| format!("# {comment}")));
    lines.join("\n") + "\n"
}
