//! Measures how often each optional pass changes a generated program.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use brolga_driver::{
    Compilation, CompilationMode, Cpu, Libraries, OptLevel, Options, Pass, PassLog, PassOptions,
};
use rayon::prelude::*;

use crate::Language;

/// Returns, for each optional pass, the number of programs from `seeds` that it changes at `-O`.
pub fn count_changed_programs(language: &Language, seeds: Range<u64>) -> BTreeMap<Pass, usize> {
    let changing_passes: Vec<Pass> =
        seeds.into_par_iter().flat_map_iter(|seed| list_changing_passes(language, seed)).collect();
    let optional_passes = Pass::ALL.iter().copied().filter(|pass| pass.is_optional());
    optional_passes
        .map(|pass| (pass, changing_passes.iter().filter(|&&other| other == pass).count()))
        .collect()
}

/// Returns a Markdown table of percentages, with a row for each optional pass and a column for each language.
pub fn format_coverage_table(languages: &[&Language], seeds: Range<u64>) -> String {
    let program_count = (seeds.end - seeds.start).max(1) as f64;
    let mut rows = BTreeMap::<Pass, String>::new();
    for language in languages {
        for (pass, count) in count_changed_programs(language, seeds.clone()) {
            *rows.entry(pass).or_default() += &format!(" {:.0}% |", 100.0 * count as f64 / program_count);
        }
    }
    let names: String = languages.iter().map(|language| format!(" {} |", language.name)).collect();
    let rows: String = rows.iter().map(|(pass, cells)| format!("| `{pass}` |{cells}\n")).collect();
    format!("| Pass |{names}\n|---|{}\n{rows}", "--:|".repeat(languages.len()))
}

fn list_changing_passes(language: &Language, seed: u64) -> Vec<Pass> {
    let source = language.generate_program(seed).to_source();
    let frontend =
        brolga_driver::Language::from_name(language.name).expect("the compiler has every generated language");
    let log = Arc::new(PassLog::default());
    let optimize = || {
        let mut compilation = Compilation::new(frontend, "program", source, Libraries::default())?;
        compilation.pass_options =
            PassOptions { verifies: false, log: Some(log.clone()), ..PassOptions::default() };
        compilation.optimize_with_options(
            CompilationMode::Program,
            Options { level: OptLevel::Full, debug_info: false, cpu: Cpu::Baseline },
        )
    };
    if let Err(error) = optimize() {
        panic!("the {} program of seed {seed} does not compile: {error}", language.name);
    }
    let statistics = log.compute_statistics().into_iter();
    statistics.filter(|(_, totals)| totals.change_count > 0).map(|(pass, _)| pass).collect()
}
