//! The commands that measure an input: `:time`, `:profile` and `:remarks`.

use std::mem;
use std::ops::ControlFlow::Continue;
use std::time::Duration;

use brolga_driver::{InputMode, InputReport};

use super::{Flow, Repl};
use crate::failure::{Failure, print_to_stdout};

/// The most functions, and the most lines, in a profile.
const MAX_PROFILE_ROW_COUNT: usize = 10;

/// All of `total_time` that is not running counts as compilation.
pub fn format_times(total_time: Duration, report: &InputReport) -> String {
    let [total, compile, run] = [total_time, total_time.saturating_sub(report.run_time), report.run_time]
        .map(|time| time.as_secs_f64() * 1e3);
    let tier = if report.is_optimized { "optimised" } else { "not optimised" };
    format!("time: {total:.3} ms (compile {compile:.3} ms, run {run:.3} ms, {tier})\n")
}

impl Repl {
    pub(super) fn time_code(&mut self, code: &str) -> Result<Flow, Failure> {
        if code.is_empty() {
            self.is_timing = !self.is_timing;
            print_to_stdout(if self.is_timing { "Timing is on.\n" } else { "Timing is off.\n" })?;
            return Ok(Continue(()));
        }
        let was_timing = mem::replace(&mut self.is_timing, true);
        let flow = self.evaluate_input(code.to_owned());
        self.is_timing = was_timing;
        Ok(flow)
    }

    pub(super) fn profile_code(&mut self, code: &str) -> Result<Flow, Failure> {
        let flow = self.evaluate_optimized("profile", InputMode::Profile, code)?;
        for profile in &self.session.latest_report().profiles {
            print_to_stdout(profile.format_report(self.session.sources(), MAX_PROFILE_ROW_COUNT))?;
        }
        Ok(flow)
    }

    pub(super) fn show_remarks(&mut self, code: &str) -> Result<Flow, Failure> {
        let flow = self.evaluate_optimized("remarks", InputMode::Remarks, code)?;
        let InputReport { remarks, is_optimized, .. } = self.session.latest_report();
        if *is_optimized {
            print_to_stdout(if remarks.is_empty() {
                "No remarks.\n".to_owned()
            } else {
                remarks.join("\n") + "\n"
            })?;
        }
        Ok(flow)
    }

    /// Runs `code`, and fails if it was not optimised although it ran.
    fn evaluate_optimized(&mut self, command: &str, mode: InputMode, code: &str) -> Result<Flow, Failure> {
        if code.is_empty() {
            return Err(Failure::usage(&format!(":{command} needs code to run")));
        } else if !self.session.can_optimize() {
            return Err(Failure::usage(&format!(
                ":{command} needs optimised code; start the REPL without -g"
            )));
        }
        self.session_mut().set_input_mode(mode);
        let flow = self.evaluate_input(code.to_owned());
        self.session_mut().set_input_mode(InputMode::Plain);
        let report = self.session.latest_report();
        if flow.is_continue() && !report.is_optimized && !report.run_time.is_zero() {
            let cause = "it may call a native, or the heap is too full";
            return Err(Failure::usage(&format!(
                ":{command} needs optimised code, and this ran without: {cause}"
            )));
        }
        Ok(flow)
    }
}
