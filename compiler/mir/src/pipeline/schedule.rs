//! The order of the passes, and the levels and modes in which each runs.

use super::pass::Pass;
use crate::ir::CompilationMode;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OptLevel {
    /// `-O0`: every variable has a stack slot, and nothing is assumed of other functions.
    None,
    /// `-Og`: inference and unboxing, with statements and variables preserved.
    Debug,
    /// `-O`
    Full,
}

/// One position of a pass in the pipeline.
#[derive(Debug)]
pub struct Step {
    /// The name of the pass, with a numeric suffix from its second step on. Inference that precedes the final one is "early".
    pub name: &'static str,
    pub pass: Pass,
    pub(super) scope: StepScope,
    is_enabled: fn(OptLevel, CompilationMode) -> bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum StepScope {
    /// It may change declarations, or precedes a step that does. The number counts the earlier steps of its pass.
    Program(usize),
    /// It changes only one body at a time, so a JIT can defer it until it compiles that function.
    Function(Precondition),
}

/// Selects the functions on which a step runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Precondition {
    Always,
    /// The function may be called often, or has a loop.
    IsHot,
    IsNotHot,
    HasLoop,
    /// An earlier function step of one of these passes changed the function.
    ChangedBy(&'static [Pass]),
}

#[rustfmt::skip]
static STEPS: &[Step] = {
    use {Pass::*, Precondition::*, StepScope::*};
    const fn step(name: &'static str, pass: Pass, scope: StepScope, is_enabled: fn(OptLevel, CompilationMode) -> bool) -> Step {
        Step { name, pass, scope, is_enabled }
    }
    &[
        step("canonicalize", Canonicalize, Program(0), |_, _| true),
        step("promote-locals", PromoteLocals, Program(0), |level, _| level != OptLevel::None),
        step("specialize", Specialize, Program(0), |_, _| true),
        step("monomorphize", Monomorphize, Program(0), is_fully_optimized),
        step("if-to-switch", IfToSwitch, Program(0), |level, mode| level == OptLevel::Full && mode == CompilationMode::Program),
        step("simplify-globals", SimplifyGlobals, Program(0), is_fully_optimized),
        step("inline", Inline, Program(0), is_fully_optimized),
        step("specialize-2", Specialize, Program(1), is_closed_world),
        step("simplify-globals-2", SimplifyGlobals, Program(1), is_fully_optimized),
        step("inline-2", Inline, Program(1), is_fully_optimized),
        step("specialize-3", Specialize, Program(2), is_fully_optimized),
        step("simplify-globals-3", SimplifyGlobals, Program(2), is_fully_optimized),
        step("inline-base-cases", InlineBaseCases, Program(0), is_fully_optimized),
        step("split-entry", SplitEntry, Program(0), |_, mode| mode == CompilationMode::Program),
        step("bias-elements", BiasElements, Program(0), is_fully_optimized),
        step("fold-constants", FoldConstants, Function(IsNotHot), |level, _| level == OptLevel::Full),
        step("gvn", Gvn, Function(IsHot), is_fully_optimized),
        step("sink-allocations", SinkAllocations, Function(IsHot), is_fully_optimized),
        step("sroa", Sroa, Function(IsHot), is_fully_optimized),
        step("thread-jumps", ThreadJumps, Function(IsHot), is_fully_optimized),
        step("simplify", Simplify, Function(ChangedBy(&[SinkAllocations, Sroa, ThreadJumps])), is_fully_optimized),
        step("infer-types-early", InferTypes, Function(HasLoop), is_fully_optimized),
        step("interleave-loops", InterleaveLoops, Function(HasLoop), is_fully_optimized),
        step("version-loops", VersionLoops, Function(HasLoop), is_fully_optimized),
        step("gvn-2", Gvn, Function(ChangedBy(&[VersionLoops])), is_fully_optimized),
        step("select-integers", SelectIntegers, Function(IsHot), is_fully_optimized),
        step("gvn-3", Gvn, Function(ChangedBy(&[SelectIntegers])), is_fully_optimized),
        step("if-conversion", IfConversion, Function(IsHot), is_fully_optimized),
        step("rotate-loops", RotateLoops, Function(HasLoop), is_fully_optimized),
        step("gvn-4", Gvn, Function(HasLoop), is_fully_optimized),
        step("licm", Licm, Function(HasLoop), is_fully_optimized),
        step("vectorize-loops", VectorizeLoops, Function(HasLoop), is_fully_optimized),
        step("sink-tests", SinkTests, Function(IsHot), is_fully_optimized),
        step("duplicate-returns", DuplicateReturns, Function(Always), is_fully_optimized),
        step("infer-types", InferTypes, Function(Always), |_, _| true),
        step("stack-checks", StackChecks, Function(Always), |_, mode| mode != CompilationMode::Library),
    ]
};

/// Returns true if inference analyses the unit as a whole.
pub(super) fn is_closed_world(level: OptLevel, mode: CompilationMode) -> bool {
    level != OptLevel::None && mode != CompilationMode::Interactive
}

pub(super) fn is_fully_optimized(level: OptLevel, mode: CompilationMode) -> bool {
    level == OptLevel::Full && mode != CompilationMode::Interactive
}

impl Step {
    pub fn from_name(name: &str) -> Option<&'static Step> {
        STEPS.iter().find(|step| step.name == name)
    }

    /// Returns the steps that run at `level` in `mode`, in order.
    pub fn list(level: OptLevel, mode: CompilationMode) -> impl Iterator<Item = &'static Step> {
        STEPS.iter().filter(move |step| (step.is_enabled)(level, mode))
    }

    pub(super) fn is_interprocedural(&self) -> bool {
        matches!(self.scope, StepScope::Program(_))
    }
}
