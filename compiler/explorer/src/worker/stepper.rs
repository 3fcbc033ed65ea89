//! Runs unoptimised MIR from one step to the next. Only the functions that the user wrote have steps.

use brolga_interpreter::{Frame, Interpreter, Stop};
use brolga_mir::{FuncId, Op, Program, Value};

use super::host::SandboxHost;
use crate::limits::MAX_HEAP_BYTES;
use crate::protocol::StepGranularity;

/// The program's clocks count instructions, so that every replay is the same.
const SECONDS_PER_INSTRUCTION: f64 = 1e-7;

/// Every kind is a step of [`StepGranularity::Instruction`], and all but one are steps of the other size.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum StepKind {
    /// An instruction has run, or is about to if it ends its block.
    Instruction,
    /// A statement or a loop's test is about to run.
    Statement,
    /// A function is about to return.
    Return,
    /// A call has just returned.
    CallReturned,
    End,
}

/// A run that is paused at a step. A clone is a checkpoint.
#[derive(Clone)]
pub struct Stepper<'a> {
    pub interpreter: Interpreter<'a>,
    pub host: SandboxHost,
    pub kind: StepKind,
    /// The step's instruction, in the innermost frame. None before the first step and at the end.
    pub inst: Option<Value>,
    statement_count: u64,
    instruction_count: u64,
    /// Whether a visible function has returned since the last step.
    has_returned: bool,
}

pub fn is_visible(program: &Program, frame: &Frame) -> bool {
    program.functions[frame.function].trace_name.is_some()
}

impl<'a> Stepper<'a> {
    pub fn new(program: &'a Program, entry: FuncId, input: &str) -> Stepper<'a> {
        Stepper {
            interpreter: Interpreter::new(program, entry, MAX_HEAP_BYTES).without_type_checks(),
            host: SandboxHost::new(input),
            kind: StepKind::Instruction,
            inst: None,
            statement_count: 0,
            instruction_count: 0,
            has_returned: false,
        }
    }

    /// Returns the number of the last step of `granularity` so far. The first is 1.
    pub fn get_step(&self, granularity: StepGranularity) -> u64 {
        match granularity {
            StepGranularity::Statement => self.statement_count,
            StepGranularity::Instruction => self.instruction_count,
        }
    }

    pub fn get_innermost_frame(&self) -> Frame<'a> {
        *self.interpreter.frames().last().expect("the script's frame stays")
    }

    /// Executes at most one instruction, which may reach a step. An error is the last step, and says why.
    pub fn advance(&mut self) -> Result<(), Stop> {
        self.execute_instruction().inspect_err(|_| self.reach_step(StepKind::End, None))
    }

    fn execute_instruction(&mut self) -> Result<(), Stop> {
        let (program, depth) = (self.interpreter.program(), self.interpreter.frames().len());
        let frame = self.get_innermost_frame();
        let (inst, is_frame_visible) = (frame.current_inst(), is_visible(program, &frame));
        let op = &frame.body[inst].op;
        // The script's frame stays for the last step.
        if matches!(op, Op::Return) && depth == 1 {
            return Err(Stop::Finished);
        }
        if is_frame_visible && op.is_terminator() && self.inst != Some(inst) {
            let kind = if matches!(op, Op::Return) { StepKind::Return } else { StepKind::Instruction };
            self.reach_step(kind, Some(inst));
            return Ok(());
        }
        self.inst = None;
        self.host.time = self.interpreter.step_count() as f64 * SECONDS_PER_INSTRUCTION;
        self.interpreter.step(&mut self.host)?;
        if matches!(op, Op::Return) {
            self.has_returned |= is_frame_visible;
            let caller = self.get_innermost_frame();
            if is_visible(program, &caller) {
                let kind = if self.has_returned { StepKind::CallReturned } else { StepKind::Instruction };
                self.reach_step(kind, Some(caller.body[caller.block].insts[caller.position - 1]));
            }
        } else if is_frame_visible && !op.is_terminator() && self.interpreter.frames().len() == depth {
            let kind = if matches!(op, Op::Statement) { StepKind::Statement } else { StepKind::Instruction };
            self.reach_step(kind, Some(inst));
        }
        Ok(())
    }

    fn reach_step(&mut self, kind: StepKind, inst: Option<Value>) {
        (self.kind, self.inst, self.has_returned) = (kind, inst, false);
        self.instruction_count += 1;
        self.statement_count += u64::from(kind != StepKind::Instruction);
    }
}
