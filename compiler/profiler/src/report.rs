//! A profile as text.

use std::fmt::Write;
use std::time::Duration;

use brolga_abi::message::escape_controls;
use brolga_syntax::Sources;

use crate::{FunctionKind, Profile, ProfiledFunction, SourceLine, Timing};

/// With fewer samples, the standard error of a share of one half is over five percentage points.
const MIN_RELIABLE_SAMPLE_COUNT: usize = 100;
const MAX_EXCERPT_LENGTH: usize = 72;

impl Profile {
    /// Returns a summary, and tables of at most `max_row_count` functions and lines.
    pub fn format_report(&self, sources: &Sources, max_row_count: usize) -> String {
        if self.sample_count == 0 {
            return "Profile: no samples. The program ended within a few milliseconds of CPU time.\n"
                .to_owned();
        }
        let (functions, lines) = (self.list_functions(), self.list_lines());
        let kinds = [
            (FunctionKind::Compiled, "compiled code"),
            (FunctionKind::Runtime, "runtime"),
            (FunctionKind::Collector, "garbage collector"),
            (FunctionKind::C, "C code"),
        ];
        let shares = kinds.into_iter().filter_map(|(kind, name)| {
            let of_kind = functions.iter().filter(|(function, _)| function.kind == kind);
            let time: Duration = of_kind.map(|(_, timing)| timing.self_time).sum();
            (!time.is_zero()).then(|| format!("{name} {}", self.format_share(time)))
        });
        let mut report = format!(
            "Profile: {:.3} s of CPU time in {} sample{}: {}\n",
            self.cpu_time.as_secs_f64(),
            self.sample_count,
            if self.sample_count == 1 { "" } else { "s" },
            shares.collect::<Vec<_>>().join(", ")
        );
        if self.sample_count < MIN_RELIABLE_SAMPLE_COUNT {
            report += "There are few samples, so the shares are rough. A longer run gives more.\n";
        }
        report += &self
            .format_table("Function", &functions, max_row_count, |function| function.format_name(sources));

        let location_lengths =
            lines.iter().take(max_row_count).map(|(line, _)| line.format_location(sources).chars().count());
        let width = location_lengths.max().unwrap_or(0);
        let format_line = |line: &SourceLine| {
            format!("{:width$}  {}", line.format_location(sources), line.format_excerpt(sources))
        };
        report + &self.format_table("Line", &lines, max_row_count, format_line)
    }

    fn format_table<K>(
        &self,
        heading: &str,
        rows: &[(K, Timing)],
        max_row_count: usize,
        format_key: impl Fn(&K) -> String,
    ) -> String {
        let mut table = format!("\n     Time    Self   Total  {heading}\n");
        let mut add_row = |self_time: Duration, total_share: &str, description: &str| {
            let (seconds, self_share) = (self_time.as_secs_f64(), self.format_share(self_time));
            _ = writeln!(
                table,
                "{seconds:7.3} s  {self_share:>6}  {total_share:>6}  {}",
                description.trim_end()
            );
        };
        let (shown, omitted) = rows.split_at(rows.len().min(max_row_count));
        for (key, timing) in shown {
            add_row(timing.self_time, &self.format_share(timing.total_time), &format_key(key));
        }
        if !omitted.is_empty() {
            let self_time = omitted.iter().map(|(_, timing)| timing.self_time).sum();
            add_row(self_time, "", &format!("({} more)", omitted.len()));
        }
        table
    }

    fn format_share(&self, time: Duration) -> String {
        format!("{:.1}%", 100.0 * time.div_duration_f64(self.cpu_time))
    }
}

impl ProfiledFunction {
    /// Returns `NAME (FILE:LINE)`, or the name alone outside the source. It has no control characters.
    pub fn format_name(&self, sources: &Sources) -> String {
        let location = self.definition.map(|line| format!(" ({})", line.format_location(sources)));
        escape_controls(&self.name) + &location.unwrap_or_default()
    }
}

impl SourceLine {
    fn format_location(self, sources: &Sources) -> String {
        format!("{}:{}", escape_controls(&sources.files()[self.file_index].name), self.line)
    }

    fn format_excerpt(self, sources: &Sources) -> String {
        let mut characters = sources.files()[self.file_index].line(self.line).trim().chars();
        let excerpt: String = characters.by_ref().take(MAX_EXCERPT_LENGTH).collect();
        escape_controls(&excerpt.replace('\t', " ")) + if characters.next().is_some() { "..." } else { "" }
    }
}
