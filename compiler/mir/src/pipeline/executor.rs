//! Executes single passes: every pass is skipped, verified, timed and logged here.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Instant;

use super::log::{PassExecution, PassLog};
use super::pass::Pass;
use super::schedule::Step;
use crate::ir::*;
use crate::parallel::map_in_parallel;
use crate::text::Printer;
use crate::verify::{verify_body, verify_for_codegen};

/// With fewer instructions, waking threads costs more than it saves.
const MIN_PARALLEL_INSTRUCTIONS: usize = 400;

#[derive(Clone, Debug)]
pub struct PassOptions {
    /// Ends the pipeline after this step. The result can be printed or interpreted, but not compiled.
    pub stop_after: Option<&'static Step>,
    /// The optional passes to skip.
    pub disabled: Vec<Pass>,
    /// Skips every execution of an optional pass after this many.
    pub bisect_limit: Option<usize>,
    /// Whether to verify the code after each pass that changes it. An error is a panic that names the pass.
    pub verifies: bool,
    pub log: Option<Arc<PassLog>>,
}

impl Default for PassOptions {
    fn default() -> PassOptions {
        let verifies = cfg!(debug_assertions);
        PassOptions { stop_after: None, disabled: Vec::new(), bisect_limit: None, verifies, log: None }
    }
}

#[derive(Debug)]
pub(super) struct Executor {
    pub options: PassOptions,
    optional_count: AtomicUsize,
}

/// What a pass reads while it transforms the detached body of `function`.
#[derive(Clone, Copy)]
pub(super) struct BodyContext<'a> {
    pub executor: &'a Executor,
    pub program: &'a Program,
    pub function: FuncId,
}

impl Executor {
    pub fn new(options: PassOptions) -> Executor {
        Executor { options, optional_count: AtomicUsize::new(0) }
    }

    /// Returns true if passes must run on one thread, so that their order and times are reproducible.
    pub fn is_sequential(&self) -> bool {
        self.options.bisect_limit.is_some() || self.options.log.is_some()
    }

    /// Runs `transform` as `pass` on the whole of `unit`. Both return true if the program changed.
    pub fn run_on_program(
        &self,
        pass: Pass,
        program: &mut Program,
        unit: &Unit,
        transform: impl FnOnce(&mut Program) -> bool,
    ) -> bool {
        self.execute(pass, None, program, transform, |program| {
            for function in unit.get_defined_functions(program) {
                BodyContext { executor: self, program, function }
                    .verify(pass, program.functions[function].body());
            }
        })
    }

    /// Calls `transform` with the body of each function in `tasks`, in parallel if there is enough code. The bodies
    /// are detached meanwhile.
    pub fn transform_bodies<T: Send>(
        &self,
        program: &mut Program,
        tasks: impl IntoIterator<Item = (FuncId, T)>,
        transform: impl Fn(BodyContext, &mut Body, T) + Sync,
    ) {
        let detach = |(function, task)| ((function, program.functions[function].detach_body()), task);
        let (mut bodies, tasks): (Vec<(FuncId, Body)>, Vec<T>) = tasks.into_iter().map(detach).unzip();
        let size: usize = bodies.iter().map(|(_, body)| body.insts.len()).sum();
        let run_task = |((function, body), task): (&mut (FuncId, Body), T)| {
            transform(BodyContext { executor: self, program, function: *function }, body, task);
        };
        if size < MIN_PARALLEL_INSTRUCTIONS || self.is_sequential() {
            bodies.iter_mut().zip(tasks).for_each(run_task);
        } else {
            map_in_parallel(bodies.iter_mut().zip(tasks), |_: &mut (), task| run_task(task));
        }
        bodies.into_iter().for_each(|(function, body)| program.functions[function].set_body(body));
    }

    fn execute<T>(
        &self,
        pass: Pass,
        function_name: Option<&str>,
        code: &mut T,
        transform: impl FnOnce(&mut T) -> bool,
        verify: impl FnOnce(&T),
    ) -> bool {
        let PassOptions { disabled, bisect_limit, verifies, log, .. } = &self.options;
        if pass.is_optional() && disabled.contains(&pass) {
            return false;
        }
        let is_counted = pass.is_optional() && self.is_sequential();
        let bisect_index = is_counted.then(|| self.optional_count.fetch_add(1, Ordering::Relaxed) + 1);
        if bisect_index.zip(*bisect_limit).is_some_and(|(index, limit)| index > limit) {
            return false;
        }
        let timer = log.as_ref().map(|log| (log, Instant::now(), log.accounted_time()));
        let has_changed = transform(code);
        let timer = timer.map(|(log, start, accounted)| {
            (log, start.elapsed().saturating_sub(log.accounted_time() - accounted), Instant::now())
        });
        if has_changed && *verifies {
            verify(code);
        }
        if let Some((log, duration, end)) = timer {
            let function = function_name.map(str::to_owned);
            log.add(PassExecution { pass, function, bisect_index, has_changed, duration }, end.elapsed());
        }
        has_changed
    }
}

impl BodyContext<'_> {
    /// Runs `transform` as `pass` on `body`. Both return true if `body` changed.
    pub fn run(self, pass: Pass, body: &mut Body, transform: impl FnOnce(&mut Body) -> bool) -> bool {
        let name = &self.program.functions[self.function].name;
        self.executor.execute(pass, Some(name), body, transform, |body| self.verify(pass, body))
    }

    /// Checks that `body` is ready for code generation, if verification is on and the pipeline was not stopped.
    pub fn verify_final(self, body: &Body) {
        let PassOptions { verifies, stop_after, .. } = self.executor.options;
        if verifies && stop_after.is_none() {
            verify_for_codegen(self.program, body)
                .unwrap_or_else(|error| self.report("all passes", body, &error));
        }
    }

    fn verify(self, pass: Pass, body: &Body) {
        verify_body(self.program, self.function, body)
            .unwrap_or_else(|error| self.report(pass.name(), body, &error));
    }

    fn report(self, stage: &str, body: &Body, error: &str) -> ! {
        let listing = Printer::new(self.program).print_body(self.function, body);
        panic!("invalid MIR after {stage}: {error}\n{listing}")
    }
}
