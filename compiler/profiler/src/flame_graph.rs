//! A profile as an interactive SVG flame graph.

use brolga_abi::message::escape_controls;
use brolga_syntax::Sources;
use inferno::flamegraph::{Options, TextTruncateDirection, from_lines};

use crate::Profile;

impl Profile {
    pub fn render_flame_graph(&self, sources: &Sources) -> Vec<u8> {
        // The folded format separates frames with `;`, and has no escape for one in a name.
        let mut lines: Vec<String> = self
            .iter_stacks()
            .map(|(stack, time)| {
                let names = stack.map(|function| function.format_name(sources).replace(';', "\u{ff1b}"));
                format!("{} {}", names.collect::<Vec<_>>().join(";"), time.as_micros().max(1))
            })
            .collect();
        let mut options = Options::default();
        options.title = escape_controls(&sources.first().name);
        options.subtitle = Some(format!("{:.3} s of CPU time", self.cpu_time.as_secs_f64()));
        options.count_name = "µs".to_owned();
        options.deterministic = true;
        options.text_truncate_direction = TextTruncateDirection::Right;
        if lines.is_empty() {
            // The library rejects an empty profile.
            lines.push("[no samples] 1".to_owned());
        }
        let mut svg = Vec::new();
        from_lines(&mut options, lines.iter().map(String::as_str), &mut svg)
            .expect("every line is a folded stack, and writing to memory does not fail");
        svg
    }
}
