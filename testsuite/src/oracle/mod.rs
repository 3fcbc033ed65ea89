//! The debugging oracle. Real gdb stops a generated program at its statements, and every variable of every frame is
//! compared with the reference interpreter's.

mod compare;
mod debugger;
mod winzig_to_c;

use std::collections::BTreeSet;
use std::path::{self, Path};
use std::process::Command;
use std::{fs, io};

use brolga_syntax::Position;
pub use compare::{OracleStatistics, Ratio};
use debugger::{
    DebuggerPlan, EXECUTABLE, ObservedStop, StopActions, observe_stops, read_statement_addresses, run_command,
};

use crate::Language;
use crate::reference::stops::{InspectionMode, Stop};
use crate::reference::{Execution, Termination};

#[derive(Clone, Copy)]
pub struct Oracle<'a> {
    pub brolga: &'a Path,
    pub language: &'static Language,
    /// `-O0`, `-Og` or `-O`. At `-O0` gdb also assigns to variables, as the reference does. At the others it
    /// must refuse to assign references.
    pub level: &'a str,
    /// Whether to collect garbage at every allocation.
    pub stress: bool,
    /// A program with more stops has breakpoints on a random sample of its statements.
    pub max_stops: usize,
}

impl Oracle<'_> {
    /// The inner error describes an incorrect value or stop. A program that exceeds the reference's limits is not
    /// counted.
    pub fn check_seed(&self, seed: u64) -> io::Result<Result<OracleStatistics, String>> {
        self.check_source(&self.language.generate_program(seed).to_source())
    }

    pub fn check_source(&self, source: &str) -> io::Result<Result<OracleStatistics, String>> {
        let sample = self.sample_statements(source);
        let mode = InspectionMode::Record { statements: sample.clone(), assigns: self.level == "-O0" };
        let Some(Execution { stops: expected, omits_stops, .. }) = self.compute_expected_stops(source, mode)
        else {
            return Ok(Ok(OracleStatistics::default()));
        };
        let directory = tempfile::tempdir()?;
        let name = self.build_executable(directory.path(), source)?;

        let is_statement = |position| expected.iter().any(|stop| stop.statement == Some(position));
        let mut statements = read_statement_addresses(directory.path(), is_statement)?;
        // A comparator of `sort` gets no breakpoint.
        statements.retain(|_, &mut position| !omits_stops || is_statement(position));
        statements.retain(|_, position| sample.as_ref().is_none_or(|sample| sample.contains(position)));
        let stops_by_statement =
            compare::group_by_statement(expected.iter().map(|stop| (stop.statement, stop)));
        let get_actions = |stop: &&Stop| StopActions {
            query: stop.query.as_ref().map(|query| query.source.clone()),
            assignment: stop.assignment.clone(),
        };
        let positions: Vec<Position> = stops_by_statement.keys().copied().collect();
        let plan = DebuggerPlan {
            source: name,
            addresses: statements.keys().copied().collect(),
            actions: stops_by_statement
                .values()
                .map(|stops| stops.iter().map(get_actions).collect())
                .collect(),
            action_indices: (statements.iter())
                .filter_map(|(&address, position)| Some((address, positions.binary_search(position).ok()?)))
                .collect(),
            max_stops: expected.len(),
            ..DebuggerPlan::default()
        };
        let observed = self.observe_stops(directory.path(), &plan)?;
        Ok(compare::compare_stops(&expected, &observed, &statements, self.level == "-O"))
    }

    /// Counts the reads of parameters and locals that return a value in a WinZigC program, compiled by Brolga and, as
    /// C, by `clang -O2 -g`. gdb has a breakpoint on each line that has a statement.
    pub fn compare_with_clang(&self, seed: u64) -> io::Result<[OracleStatistics; 2]> {
        const C_FILE: &str = "program.c";
        let source = self.language.generate_program(seed).to_source();
        let Some(Execution { stops: expected, .. }) =
            self.compute_expected_stops(&source, InspectionMode::Record { statements: None, assigns: false })
        else {
            return Ok(Default::default());
        };
        let directory = tempfile::tempdir()?;
        let mut lines: Vec<u32> = expected.iter().filter_map(|stop| Some(stop.statement?.line)).collect();
        lines.sort_unstable();
        lines.dedup();
        let plan = DebuggerPlan {
            source: self.build_executable(directory.path(), &source)?,
            lines,
            max_stops: expected.len(),
            ..DebuggerPlan::default()
        };
        let brolga_result = self.observe_stops(directory.path(), &plan)?;

        fs::write(directory.path().join(C_FILE), winzig_to_c::translate_to_c(&source, &plan.source))?;
        let options = ["-O2", "-g", "-fwrapv", "-w", C_FILE, "-o", EXECUTABLE];
        run_command(Command::new("clang").args(options).current_dir(&directory))?;
        let clang_result = self.observe_stops(directory.path(), &plan)?;
        let printed = fs::read(directory.path().join("output"))?;
        if clang_result.len() <= plan.max_stops
            && !printed.starts_with(&self.language.interpret(&source).output)
        {
            return Err(io::Error::other(format!(
                "the output of the C translation of seed {seed} differs from the reference"
            )));
        }
        Ok([brolga_result, clang_result].map(|observed| count_readable_variables(&observed, expected.len())))
    }

    /// Returns statements whose stops total at most `max_stops`, or `None` if those of all statements do.
    fn sample_statements(&self, source: &str) -> Option<BTreeSet<Position>> {
        let stop_counts = self.language.interpret_with_inspection(source, InspectionMode::Count).stop_counts;
        if stop_counts.values().sum::<usize>() <= self.max_stops {
            return None;
        }
        let mut stop_counts: Vec<_> = stop_counts.into_iter().collect();
        fastrand::Rng::with_seed(source.len() as u64).shuffle(&mut stop_counts);
        let mut remaining_stops = self.max_stops;
        stop_counts.retain(|&(_, count)| {
            remaining_stops.checked_sub(count).map(|rest| remaining_stops = rest).is_some()
        });
        Some(stop_counts.into_iter().map(|(position, _)| position).collect())
    }

    fn compute_expected_stops(&self, source: &str, mode: InspectionMode) -> Option<Execution> {
        let execution = self.language.interpret_with_inspection(source, mode);
        (execution.termination != Termination::Aborted).then_some(execution)
    }

    /// Returns the name of the source file.
    fn build_executable(&self, directory: &Path, source: &str) -> io::Result<String> {
        let name = format!("{EXECUTABLE}.{}", self.language.extension);
        fs::write(directory.join(&name), source)?;
        run_command(
            Command::new(path::absolute(self.brolga)?)
                .args(["build", self.level, &name])
                .current_dir(directory),
        )?;
        Ok(name)
    }

    fn observe_stops(&self, directory: &Path, plan: &DebuggerPlan) -> io::Result<Vec<ObservedStop>> {
        observe_stops(&path::absolute(self.brolga)?, directory, plan, self.language.input, self.stress)
    }
}

/// Excludes the outermost frame, whose variables are the program's globals.
fn count_readable_variables(observed: &[ObservedStop], statements: usize) -> OracleStatistics {
    let mut statistics = OracleStatistics {
        programs: 1,
        stops: Ratio { found: observed.len(), total: statements },
        ..OracleStatistics::default()
    };
    let frames = observed.iter().flat_map(|stop| stop.frames.iter().rev().skip(1));
    frames
        .flat_map(|frame| frame.variables.values())
        .for_each(|text| statistics.locals.add_sample(text.is_some()));
    statistics
}
