//! A run that stays open between snapshot requests.

use brolga_driver::{CompilationMode, OptLevel};
use brolga_mir::{Program, VariableTable};
use self_cell::self_cell;

use super::outcome::Clock;
use super::snapshot::{StepRange, StepSnapshot};
use super::stepper::Stepper;
use super::timeline::Timeline;
use crate::limits::MAX_PLAYBACK_INSTRUCTIONS;
use crate::protocol::{RunConfig, StepGranularity, StepTarget, to_json};

self_cell!(
    struct OwnedTimeline {
        owner: Program,
        #[covariant]
        dependent: Timeline,
    }
);

pub struct Playback {
    pub run: RunConfig,
    variables: VariableTable,
    timeline: OwnedTimeline,
}

impl Playback {
    /// Runs the program until it ends or exceeds a limit, to count its steps.
    pub fn open(run: RunConfig, clock: Clock) -> Result<Playback, String> {
        let compilation = run.program.create_compilation()?;
        // The instructions are those that the MIR pane lists at -O0.
        let (program, unit) = compilation
            .optimize(CompilationMode::Program, OptLevel::None)
            .map_err(|error| error.to_string())?;
        let entry = unit.entry.expect("a whole program has an entry function");
        let variables = VariableTable::compute(&program);
        let max_instructions = if run.max_steps.is_some() { u64::MAX } else { MAX_PLAYBACK_INSTRUCTIONS };
        let timeline = OwnedTimeline::new(program, |program| {
            Timeline::record(
                Stepper::new(program, entry, &run.input),
                &compilation.sources,
                max_instructions,
                clock,
            )
        });
        Ok(Playback { run, variables, timeline })
    }

    pub fn get_snapshot(&mut self, granularity: StepGranularity, target: StepTarget) -> String {
        self.timeline.with_dependent_mut(|_, timeline| {
            let step = match target {
                StepTarget::Step(step) => step,
                StepTarget::Position(step) => {
                    timeline.seek_step(StepGranularity::Instruction, step).get_step(granularity)
                }
            };
            let step_count = timeline.last.get_step(granularity).max(1);
            let last = self.run.max_steps.map_or(step_count, |max_steps| step_count.min(max_steps + 1));
            let (step, outcome) = (step.clamp(1, last), timeline.outcome.clone());
            let range = StepRange { step, last, skipped_count: step_count - last };
            let stepper = timeline.seek_step(granularity, if step == last { step_count } else { step });
            to_json(&StepSnapshot::new(stepper, &self.variables, granularity, range, outcome))
        })
    }
}
