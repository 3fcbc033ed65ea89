//! Runs the inputs that may run long as optimised [snapshots](brolga_mir::snapshot).

use std::time::{Duration, Instant};

use brolga_codegen::{CompiledFunction, should_compile_in_parallel};
use brolga_jit::{Jit, SnapshotLayout, SnapshotRun, SnapshotStrategy};
use brolga_mir::snapshot::{Definitions, Snapshot, SnapshotOptions};
use brolga_mir::{FuncId, OptLevel, PassOptions, PassRunner, Program, Unit, VariableStorage};
use brolga_profiler::{CodeTable, InterruptMode, Profile, record_profile};
use brolga_remarks::find_remarks;
use brolga_syntax::Sources;

use crate::{Error, Outcome};

/// The number of values that the search for an input's callees reads from the heap.
const PREDICTION_BUDGET: usize = 256;
/// The number of values that a census reads in about the time of compiling a trivial input.
const SMALL_CENSUS_BUDGET: usize = 10_000;
/// The number of values that are searched for closures before MIR is freed.
const COLLECTION_BUDGET: usize = 100_000;
/// A smaller heap is traversed whatever the debt.
const MIN_LARGE_HEAP_BYTES: usize = 16 << 20;
/// A shorter traversal of the heap is not counted as a debt.
const MAX_FREE_TRAVERSAL_TIME: Duration = Duration::from_millis(20);
/// The assumed ratio of unoptimised to optimised run time.
const EXPECTED_SPEEDUP: u32 = 5;

/// What to do with an input besides running it.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum InputMode {
    /// It is optimised only if it may run long.
    #[default]
    Plain,
    Profile,
    Remarks,
}

/// How an input ran. A Kaleidoscope input may have several runs.
#[derive(Default)]
pub struct InputReport {
    pub run_time: Duration,
    pub is_optimized: bool,
    pub profiles: Vec<Profile>,
    /// One line for each remark.
    pub remarks: Vec<String>,
}

/// A snapshot that has run, for listings.
pub(super) struct OptimizedCode {
    pub snapshot: Snapshot,
    pub layout: SnapshotLayout,
    /// Whether its function passes ran on copies of its bodies.
    pub has_deferred_passes: bool,
}

/// The session's parts that one run uses.
pub(super) struct RunContext<'a> {
    pub program: &'a mut Program,
    pub jit: &'a mut Jit,
    pub sources: &'a Sources,
    pub mode: InputMode,
    pub report: &'a mut InputReport,
}

pub(super) struct Optimizer {
    definitions: Definitions,
    passes: PassRunner,
    /// The number of globals when the last unit had run.
    earlier_global_count: usize,
    /// The time that traversing a large heap has cost beyond what it saved. Until unoptimised inputs have run for that
    /// long, no input traverses it again. So short queries of a large heap stay fast.
    traversal_debt: Duration,
}

/// Calls `operation` while `snapshot` holds the shared tables of `session`.
pub(super) fn with_shared_tables<T>(
    session: &mut Program,
    snapshot: &mut Snapshot,
    operation: impl FnOnce(&mut Snapshot) -> T,
) -> T {
    session.swap_shared_tables(&mut snapshot.program);
    let result = operation(snapshot);
    session.swap_shared_tables(&mut snapshot.program);
    result
}

impl Optimizer {
    pub fn new() -> Optimizer {
        Optimizer {
            definitions: Definitions::default(),
            passes: PassRunner::new(OptLevel::Full, PassOptions::default()),
            earlier_global_count: 0,
            traversal_debt: Duration::ZERO,
        }
    }

    /// Records the functions of `unit`, before any pass runs on it.
    pub fn add_unit(&mut self, program: &mut Program, unit: &Unit) {
        self.definitions.add_unit(program, unit);
    }

    /// Frees the MIR that no later input needs. `unit` has been loaded, and its entry will not run again.
    pub fn finish_unit(&mut self, program: &Program, jit: &Jit, unit: &Unit) {
        unit.entry.into_iter().for_each(|entry| self.definitions.remove_entry(entry));
        self.earlier_global_count = program.globals.len();
        if self.definitions.is_collection_due() {
            self.definitions.remove_unreachable_bodies(program, &mut jit.create_census(COLLECTION_BUDGET));
        }
    }

    pub fn record_unoptimized_run(&mut self, run_time: Duration) {
        self.traversal_debt = self.traversal_debt.saturating_sub(run_time);
    }

    /// Optimises and runs the loaded `entry`. Returns `None` if it has not run, because that is not possible or not
    /// worthwhile.
    pub fn try_run(
        &mut self,
        entry: FuncId,
        context: RunContext,
    ) -> Result<Option<(Outcome, OptimizedCode)>, Error> {
        let RunContext { program, jit, sources, mode, report } = context;
        let is_optional = mode == InputMode::Plain;
        if is_optional
            && !self.definitions.may_run_long(program, entry, &mut jit.create_census(PREDICTION_BUDGET))
        {
            return Ok(None);
        }
        let avoids_traversal =
            is_optional && !self.traversal_debt.is_zero() && jit.old_space_size() >= MIN_LARGE_HEAP_BYTES;
        let budget = if avoids_traversal { SMALL_CENSUS_BUDGET } else { usize::MAX };
        let keeps_markers = mode == InputMode::Remarks;
        let options =
            SnapshotOptions { entry, earlier_global_count: self.earlier_global_count, keeps_markers };
        let (snapshot, census_time) = measure_time(|| {
            self.definitions.create_snapshot(program, options, &mut jit.create_census(budget))
        });
        let Some(mut snapshot) = snapshot else {
            self.add_traversal_debt(census_time, Duration::ZERO);
            return Ok(None);
        };
        let (run, layout, is_lazy) = with_shared_tables(program, &mut snapshot, |snapshot| {
            if mode == InputMode::Remarks {
                report.remarks.extend(self.list_remarks(snapshot, sources));
            }
            self.passes.run_interprocedural_passes(&mut snapshot.program, &snapshot.unit);
            let mut layout = jit.lay_out_snapshot(snapshot);
            let Snapshot { program, unit, .. } = snapshot;
            let is_lazy = mode != InputMode::Profile
                && should_compile_in_parallel(program, &unit.get_defined_functions(program));
            let mut run_directly =
                |_: &[CompiledFunction], _: &[usize], run: &mut dyn FnMut() -> Outcome| run();
            let strategy = if is_lazy {
                SnapshotStrategy::Lazy(Box::new(self.passes.create_function_pipeline(program, unit)))
            } else {
                self.passes.run_function_passes(program, unit);
                SnapshotStrategy::Eager(&mut run_directly)
            };
            let run = if mode == InputMode::Profile {
                profile_snapshot(jit, snapshot, &mut layout, sources, &mut report.profiles)
            } else {
                jit.run_snapshot(snapshot, &mut layout, sources, strategy, !avoids_traversal)
                    .map_err(Error::from)
            };
            (run, layout, is_lazy)
        });
        let Some(SnapshotRun { outcome, run_time, traversal_time }) = run? else { return Ok(None) };
        self.add_traversal_debt(census_time + traversal_time, run_time);
        report.run_time += run_time;
        report.is_optimized = true;
        Ok(Some((outcome, OptimizedCode { snapshot, layout, has_deferred_passes: is_lazy })))
    }

    fn add_traversal_debt(&mut self, traversal_time: Duration, run_time: Duration) {
        if traversal_time > MAX_FREE_TRAVERSAL_TIME {
            self.traversal_debt = traversal_time.saturating_sub(run_time * (EXPECTED_SPEEDUP - 1));
        }
    }

    fn list_remarks(&self, snapshot: &Snapshot, sources: &Sources) -> Vec<String> {
        let mut program = snapshot.program.clone();
        let find_copy = |origin| {
            snapshot
                .program
                .shapes()
                .iter()
                .map(|it| it.shape)
                .find(|&it| snapshot.live_state().get_origin(it) == origin)
        };
        // The variables have the session's shapes.
        for variable in program.variables.values_mut() {
            if let VariableStorage::Cell(origin) = variable.storage {
                variable.storage = find_copy(origin).map_or(VariableStorage::Local, VariableStorage::Cell);
            }
        }
        let remarks = find_remarks(program, &snapshot.unit, &self.passes, sources, |_| true);
        remarks.iter().map(|remark| remark.format_line(sources)).collect()
    }
}

pub(super) fn measure_time<T>(operation: impl FnOnce() -> T) -> (T, Duration) {
    let start = Instant::now();
    (operation(), start.elapsed())
}

/// Runs `snapshot`, whose function passes have run, and appends its profile to `profiles`.
#[allow(unsafe_code)]
fn profile_snapshot(
    jit: &mut Jit,
    snapshot: &Snapshot,
    layout: &mut SnapshotLayout,
    sources: &Sources,
    profiles: &mut Vec<Profile>,
) -> Result<Option<SnapshotRun>, Error> {
    let (mut access, mut error) = (Some(jit.create_signal_access()), None);
    let mut record =
        |functions: &[CompiledFunction], addresses: &[usize], run: &mut dyn FnMut() -> Outcome| {
            let mut table = CodeTable::default();
            for (function, &address) in functions.iter().zip(addresses) {
                table.add_function(&snapshot.program, sources, function, address);
            }
            let access = access.take().expect("a snapshot runs once");
            // SAFETY: The runtime and the code in `table` outlive this closure's call.
            match unsafe { record_profile(&table, access, InterruptMode::Cooperative, run) } {
                Ok((outcome, profile)) => {
                    profiles.push(profile);
                    outcome
                }
                Err(cause) => {
                    error = Some(Error::Profiler(cause));
                    Outcome::Failed
                }
            }
        };
    let run = jit.run_snapshot(snapshot, layout, sources, SnapshotStrategy::Eager(&mut record), true)?;
    error.map_or(Ok(run), Err)
}
