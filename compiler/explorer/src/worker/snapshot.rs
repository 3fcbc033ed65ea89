//! The state of a run at one step.

use brolga_mir::text::Printer;
use brolga_mir::{Value, VariableTable};
use brolga_syntax::Span;
use serde::Serialize;

use super::memory::{Memory, MemoryReader};
use super::outcome::{Outcome, Termination};
use super::stepper::{StepKind, Stepper};
use crate::protocol::StepGranularity;

/// A snapshot contains at most this much of the end of the output.
const MAX_DISPLAYED_OUTPUT_BYTES: usize = 8 << 10;

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct StepSnapshot {
    #[serde(flatten)]
    range: StepRange,
    /// The number of this step among those of instruction granularity.
    position: u64,
    /// The reason that the last step is not the end of the program, if it is not.
    #[serde(rename = "cut")]
    truncation_reason: Option<String>,
    span: Option<Span>,
    instruction: Option<ExecutedInstruction>,
    #[serde(flatten)]
    memory: Memory,
    output: String,
    ending: Option<Termination>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct StepRange {
    /// Starts at 1.
    pub step: u64,
    pub last: u64,
    /// The number of steps before the last that an export leaves out.
    #[serde(rename = "skipped")]
    pub skipped_count: u64,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
struct ExecutedInstruction {
    text: String,
    #[serde(rename = "made")]
    result: Option<String>,
}

impl StepSnapshot {
    pub fn new(
        stepper: &Stepper,
        variables: &VariableTable,
        granularity: StepGranularity,
        range: StepRange,
        outcome: Outcome,
    ) -> StepSnapshot {
        let reader = MemoryReader { stepper, variables };
        let ending = outcome.clone().ok().filter(|_| stepper.kind == StepKind::End);
        let span = stepper.inst.map(|inst| stepper.get_innermost_frame().body[inst].location.span);
        let inst = stepper.inst.filter(|_| granularity == StepGranularity::Instruction);
        StepSnapshot {
            range,
            position: stepper.get_step(StepGranularity::Instruction),
            truncation_reason: outcome.err(),
            span: span.or(ending.as_ref().and_then(|ending| ending.span)),
            instruction: inst.map(|inst| describe_instruction(&reader, inst)),
            memory: reader.read_memory(),
            output: stepper.host.read_output(MAX_DISPLAYED_OUTPUT_BYTES),
            ending,
        }
    }
}

fn describe_instruction(reader: &MemoryReader, inst: Value) -> ExecutedInstruction {
    let (interpreter, frame) = (&reader.stepper.interpreter, reader.stepper.get_innermost_frame());
    let result = frame.body[inst].op.has_result().then(|| interpreter.read_result(&frame, inst));
    ExecutedInstruction {
        text: Printer::new(interpreter.program()).format_instruction(frame.body, inst),
        result: result.map(|value| reader.format_result(value)),
    }
}
