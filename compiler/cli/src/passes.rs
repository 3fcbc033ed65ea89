//! The options that control the optimiser's passes, and the reports that they print.

use std::fmt::Write;
use std::sync::Arc;

use brolga_driver::{CompilationMode, OptLevel, Pass, PassLog, PassOptions, Step};
use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};

#[derive(Args)]
#[command(next_help_heading = "Passes")]
pub struct PassArguments {
    /// Skip an optional pass wherever it would run; may be repeated
    #[arg(long = "disable-pass", value_name = "PASS", value_delimiter = ',', value_parser = create_pass_parser(), hide_possible_values = true)]
    disabled: Vec<Pass>,
    /// Run only the first N executions of optional passes, and name the last on standard error
    #[arg(long, value_name = "N")]
    bisect_limit: Option<usize>,
    /// Print each pass's time and number of changes on standard error
    #[arg(long)]
    time_passes: bool,
    /// Verify the MIR after each pass, as a debug build always does
    #[arg(long)]
    verify_mir: bool,
}

impl PassArguments {
    /// `stop_after` names a step of the pipeline at `level`. An error is a message for the user.
    pub fn create_options(&self, stop_after: Option<&str>, level: OptLevel) -> Result<PassOptions, String> {
        let defaults = PassOptions::default();
        Ok(PassOptions {
            stop_after: stop_after.map(|name| find_step(name, level)).transpose()?,
            disabled: self.disabled.clone(),
            bisect_limit: self.bisect_limit,
            verifies: defaults.verifies || self.verify_mir,
            log: (self.time_passes || self.bisect_limit.is_some()).then(Arc::default),
        })
    }

    /// Prints the reports that were requested, once the passes have run with `options`.
    pub fn print_reports(&self, options: &PassOptions) {
        let Some(log) = &options.log else { return };
        let timings = self.time_passes.then(|| format_timings(log));
        let bisection = self.bisect_limit.map(|limit| format_bisection(log, limit));
        let report: String = timings.into_iter().chain(bisection).collect();
        _ = std::io::Write::write_all(&mut std::io::stderr(), report.as_bytes());
    }
}

/// Returns a line for each step at `level`: its name, and what its pass does.
pub fn format_step_list(level: OptLevel) -> String {
    let steps = Step::list(level, CompilationMode::Program);
    steps.map(|step| format!("{:<20}{}\n", step.name, step.pass.description())).collect()
}

fn find_step(name: &str, level: OptLevel) -> Result<&'static Step, String> {
    Step::list(level, CompilationMode::Program).find(|step| step.name == name).ok_or_else(|| {
        match Step::from_name(name) {
            Some(_) => format!("the pass '{name}' does not run at this level; use -O"),
            None => format!("there is no pass named '{name}'; `brolga emit mir --list-passes` lists them"),
        }
    })
}

fn create_pass_parser() -> impl TypedValueParser<Value = Pass> {
    let names = Pass::ALL.iter().filter(|pass| pass.is_optional()).map(|pass| pass.name());
    PossibleValuesParser::new(names).map(|name| Pass::from_name(&name).expect("it is one of the names"))
}

fn format_timings(log: &PassLog) -> String {
    let mut table = format!("{:<20}{:>10}{:>8}{:>9}\n", "pass", "time (ms)", "runs", "changes");
    for (pass, total) in log.compute_statistics() {
        let milliseconds = total.duration.as_secs_f64() * 1000.0;
        _ = writeln!(table, "{pass:<20}{milliseconds:>10.3}{:>8}{:>9}", total.run_count, total.change_count);
    }
    table
}

fn format_bisection(log: &PassLog, limit: usize) -> String {
    let executions = log.executions().into_iter();
    let Some((index, last)) = executions
        .filter_map(|execution| Some((execution.bisect_index?, execution)))
        .max_by_key(|execution| execution.0)
    else {
        return "bisect: no optional pass ran\n".to_owned();
    };
    let target = last.function.unwrap_or("the program".to_owned());
    let remainder = if index < limit { ", the last of all" } else { "" };
    format!("bisect: execution {index} is {} on {target}{remainder}\n", last.pass)
}
