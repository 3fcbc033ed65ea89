//! The results as Markdown tables and as a chart.

use std::fmt::Write;

use crate::results::BenchmarkResult;

pub fn format_header(title: &str, first: &BenchmarkResult) -> String {
    let names: String = first
        .measurements
        .iter()
        .map(|measurement| format!(" {:>16} |", format!("`{}`", measurement.engine)))
        .collect();
    let rules = "-----------------:|".repeat(first.measurements.len() + 1);
    format!("| {title:19} |{names}  Best peer / run |\n|---------------------|{rules}")
}

pub fn format_row(result: &BenchmarkResult) -> String {
    let cell = |seconds: f64, bytes: u64| format!(" {seconds:.3} s {:4} MiB |", bytes.div_ceil(1 << 20));
    let cells: String = result
        .measurements
        .iter()
        .map(|measurement| cell(measurement.seconds, measurement.peak_bytes))
        .collect();
    format!("| {:19} |{cells} {:16.2} |", result.program, result.compute_speedup())
}

pub fn format_summary(results: &[BenchmarkResult]) -> String {
    let mean = (results.iter().map(|result| result.compute_speedup().ln()).sum::<f64>()
        / results.len() as f64)
        .exp();
    let worst = results.iter().map(BenchmarkResult::compute_speedup).fold(f64::INFINITY, f64::min);
    format!("Geometric mean {mean:.2}, worst {worst:.2}. Above 1, Brolga is the faster.")
}

/// Returns an SVG chart with a bar for each program, and a vertical line at a speedup of 1.
pub fn render_chart(languages: &[(&str, Vec<BenchmarkResult>)]) -> String {
    const WIDTH: f64 = 720.0;
    const LABEL_WIDTH: f64 = 160.0;
    const MAX_BAR_WIDTH: f64 = 500.0;
    const ROW_HEIGHT: usize = 20;
    let ratios = languages.iter().flat_map(|(_, results)| results).map(BenchmarkResult::compute_speedup);
    let unit = MAX_BAR_WIDTH / ratios.fold(1.0, f64::max);
    let (mut shapes, mut y) = (String::new(), ROW_HEIGHT);
    _ = writeln!(
        shapes,
        r#"<text x="{LABEL_WIDTH}" y="{y}">Speed of brolga run, as a multiple of the best peer's</text>"#
    );
    for (title, results) in languages {
        y += ROW_HEIGHT;
        _ = writeln!(shapes, r#"<text x="8" y="{y}" font-weight="bold">{title}</text>"#);
        for result in results {
            y += ROW_HEIGHT;
            let (name, ratio) =
                (result.program.replace('&', "&amp;").replace('<', "&lt;"), result.compute_speedup());
            let (length, colour) = (ratio * unit, if ratio < 1.0 { "#c8553d" } else { "#4a7c9b" });
            let (top, end) = (y - 12, LABEL_WIDTH + length + 6.0);
            _ = writeln!(
                shapes,
                r#"<text x="20" y="{y}">{name}</text><text x="{end:.1}" y="{y}">{ratio:.2}</text>"#
            );
            _ = writeln!(
                shapes,
                r#"<rect x="{LABEL_WIDTH}" y="{top}" width="{length:.1}" height="15" fill="{colour}"/>"#
            );
        }
    }
    let (height, baseline_x, top) = (y + ROW_HEIGHT, LABEL_WIDTH + unit, 2 * ROW_HEIGHT);
    format!(
        r#"<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}" font-family="sans-serif" font-size="13">
<rect width="100%" height="100%" fill="white"/>
{shapes}<path d="M{baseline_x:.1} {top}V{height}" stroke="black" stroke-opacity="0.4" stroke-dasharray="3"/>
</svg>
"#
    )
}
