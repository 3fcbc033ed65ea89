//! The pass runner. `schedule` lists the steps, and `executor` verifies, times and skips each pass.

mod executor;
mod function_pipeline;
mod inlining;
mod interactive;
mod log;
mod pass;
mod program_pipeline;
mod schedule;
mod simplify;

pub use executor::PassOptions;
use executor::{BodyContext, Executor};
pub use function_pipeline::FunctionPipeline;
pub use log::{PassExecution, PassLog, PassStatistics};
pub use pass::Pass;
use program_pipeline::ProgramPipeline;
pub use schedule::{OptLevel, Step};

use crate::ir::*;

pub struct PassRunner {
    level: OptLevel,
    part_size: Option<usize>,
    executor: Executor,
}

impl PassRunner {
    pub fn new(level: OptLevel, options: PassOptions) -> PassRunner {
        PassRunner { level, part_size: None, executor: Executor::new(options) }
    }

    /// Enables [`Pass::SplitEntry`], with parts of about `part_size` instructions.
    pub fn with_part_size(self, part_size: usize) -> PassRunner {
        PassRunner { part_size: Some(part_size), ..self }
    }

    /// Returns true if the options need every pass to run in a fixed order, so that none may be deferred.
    pub fn is_sequential(&self) -> bool {
        self.executor.is_sequential()
    }

    /// Returns the steps that run on `unit`, in order.
    pub fn list_steps(&self, unit: &Unit) -> Vec<&'static Step> {
        let mut steps: Vec<_> = Step::list(self.level, unit.mode).collect();
        let last = self
            .executor
            .options
            .stop_after
            .and_then(|last| steps.iter().position(|it| it.name == last.name));
        steps.truncate(last.map_or(steps.len(), |index| index + 1));
        steps
    }

    /// Runs every step. Code generation requires this at every level.
    pub fn run(&self, program: &mut Program, unit: &Unit) {
        self.run_interprocedural_passes(program, unit);
        self.run_function_passes(program, unit);
    }

    /// The first half of [`PassRunner::run`].
    pub fn run_interprocedural_passes(&self, program: &mut Program, unit: &Unit) {
        let mut pipeline = ProgramPipeline::new(&self.executor, unit, self.level, self.part_size);
        let steps = self.list_steps(unit).into_iter().filter(|step| step.is_interprocedural());
        steps.for_each(|step| pipeline.run_step(step, program));
    }

    /// The second half of [`PassRunner::run`].
    pub fn run_function_passes(&self, program: &mut Program, unit: &Unit) {
        let pipeline = self.create_function_pipeline(program, unit);
        let tasks = unit.get_defined_functions(program).into_iter().map(|function| (function, ()));
        self.executor.transform_bodies(program, tasks, |context, body, ()| {
            pipeline.run(body, context.function, context.program);
        });
    }

    /// Returns the second half of [`PassRunner::run`], to run on one function at a time.
    pub fn create_function_pipeline(&self, program: &Program, unit: &Unit) -> FunctionPipeline<'_> {
        let mut steps = self.list_steps(unit);
        steps.retain(|step| !step.is_interprocedural());
        FunctionPipeline::new(&self.executor, steps, program, unit, self.level)
    }

    /// Runs each of `steps` on the whole of `unit`, then calls `observe`. Interprocedural steps must come first.
    pub fn run_steps(
        &self,
        program: &mut Program,
        unit: &Unit,
        steps: &[&'static Step],
        mut observe: impl FnMut(&'static Step, &Program),
    ) {
        let (program_steps, function_steps) =
            steps.split_at(steps.partition_point(|it| it.is_interprocedural()));
        let mut pipeline = ProgramPipeline::new(&self.executor, unit, self.level, self.part_size);
        for step in program_steps {
            pipeline.run_step(step, program);
            observe(step, program);
        }
        let pipeline = self.create_function_pipeline(program, unit);
        let functions = unit.get_defined_functions(program);
        let mut histories: Vec<_> =
            functions.iter().map(|&it| pipeline.start_history(it, program.functions[it].body())).collect();
        for step in function_steps {
            let tasks = functions.iter().copied().zip(&mut histories);
            self.executor.transform_bodies(program, tasks, |context, body, history| {
                pipeline.run_step(step, context, body, history);
            });
            observe(step, program);
        }
    }

    /// Inlines small callees into `function`, which a REPL has just defined and not yet compiled.
    pub fn inline_leaf_calls(&self, program: &mut Program, function: FuncId) {
        self.executor.transform_bodies(program, [(function, ())], |context: BodyContext, body, ()| {
            interactive::inline_leaf_calls(context, body);
        });
    }
}
