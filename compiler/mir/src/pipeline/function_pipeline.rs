//! The steps that transform one function and change no declaration. A JIT runs them as it compiles each function.

use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::executor::{BodyContext, Executor};
use super::pass::Pass;
use super::schedule::{OptLevel, Precondition, Step, StepScope, is_fully_optimized};
use super::simplify::{MAX_ITERATIONS, simplify};
use crate::call_graph::CallGraph;
use crate::effects::Effects;
use crate::infer::FunctionTypes;
use crate::ir::*;
use crate::passes::apply_inferred_types::apply_inferred_types;
use crate::passes::canonicalize::canonicalize;
use crate::passes::duplicate_returns::duplicate_returns;
use crate::passes::fold_constants::fold_constants;
use crate::passes::gvn::number_values;
use crate::passes::if_conversion::convert_branches_to_selects;
use crate::passes::interleave_loops::interleave_loops;
use crate::passes::licm::hoist_loop_invariants;
use crate::passes::rotate_loops::rotate_loops;
use crate::passes::select_integers::select_integers;
use crate::passes::sink_allocations::sink_allocations;
use crate::passes::sink_tests::sink_tests;
use crate::passes::sroa_block_params::sroa_block_params;
use crate::passes::ssa::remove_unused_locals;
use crate::passes::stack_checks::insert_stack_checks;
use crate::passes::thread_jumps::thread_jumps;
use crate::passes::vectorize_loops::vectorize_loops;
use crate::passes::version_loops::version_loops;
use crate::ranges::{LocationRanges, RangeContext};

pub struct FunctionPipeline<'a> {
    executor: &'a Executor,
    steps: Vec<&'static Step>,
    entry: Option<FuncId>,
    /// None in a REPL, where later code may call any function.
    call_graph: Option<CallGraph>,
    /// None unless the unit is fully optimised.
    effects: Option<Effects>,
    hot_functions: FxHashSet<FuncId>,
    location_ranges: LocationRanges,
}

/// What the preconditions of later steps need to know about one function.
pub(super) struct FunctionHistory {
    is_hot: bool,
    changed_by: SmallVec<[Pass; 16]>,
}

impl<'a> FunctionPipeline<'a> {
    pub(super) fn new(
        executor: &'a Executor,
        steps: Vec<&'static Step>,
        program: &Program,
        unit: &Unit,
        level: OptLevel,
    ) -> Self {
        let call_graph = (unit.mode != CompilationMode::Interactive)
            .then(|| CallGraph::compute(program, &unit.get_defined_functions(program)));
        let optimized = call_graph.as_ref().filter(|_| is_fully_optimized(level, unit.mode));
        let effects = optimized.map(|graph| Effects::compute(program, graph));
        let hot_functions =
            optimized.map(|graph| graph.find_hot_functions(program, unit.entry)).unwrap_or_default();
        let location_ranges = optimized
            .map(|graph| LocationRanges::compute(program, unit, graph, &hot_functions))
            .unwrap_or_default();
        FunctionPipeline {
            executor,
            steps,
            entry: unit.entry,
            call_graph,
            effects,
            hot_functions,
            location_ranges,
        }
    }

    /// Takes `body`, which is the body of `function` or a copy of it, to the form that code generation requires.
    pub fn run(&self, body: &mut Body, function: FuncId, program: &Program) {
        let context = BodyContext { executor: self.executor, program, function };
        let mut history = self.start_history(function, body);
        self.steps.iter().for_each(|step| self.run_step(step, context, body, &mut history));
        context.verify_final(body);
    }

    pub(super) fn start_history(&self, function: FuncId, body: &Body) -> FunctionHistory {
        let is_hot = self.effects.is_some() && (self.hot_functions.contains(&function) || body.has_loop());
        FunctionHistory { is_hot, changed_by: SmallVec::new() }
    }

    pub(super) fn run_step(
        &self,
        step: &Step,
        context: BodyContext,
        body: &mut Body,
        history: &mut FunctionHistory,
    ) {
        let StepScope::Function(precondition) = step.scope else {
            unreachable!("{} is interprocedural", step.name)
        };
        let applies = match precondition {
            Precondition::Always => true,
            Precondition::IsHot => history.is_hot,
            Precondition::IsNotHot => !history.is_hot,
            Precondition::HasLoop => history.is_hot && body.has_loop(),
            Precondition::ChangedBy(passes) => passes.iter().any(|pass| history.changed_by.contains(pass)),
        };
        if applies && context.run(step.pass, body, |body| self.transform(step.pass, context, body)) {
            history.changed_by.push(step.pass);
        }
    }

    fn transform(&self, pass: Pass, context: BodyContext, body: &mut Body) -> bool {
        let BodyContext { program, function, .. } = context;
        let effects = || self.effects.as_ref().expect("the pass runs only in a fully optimised unit");
        let range_context = RangeContext { program, function, locations: &self.location_ranges };
        match pass {
            Pass::FoldConstants => fold_constants(body),
            Pass::Gvn => number_values(body, program, effects()),
            Pass::SinkAllocations => sink_allocations(body, program),
            Pass::Sroa => sroa_block_params(body, program, effects()),
            Pass::ThreadJumps => thread_jumps(body),
            // The preceding steps were the first iteration.
            Pass::Simplify => simplify(context, body, effects(), MAX_ITERATIONS - 1),
            Pass::InterleaveLoops => interleave_loops(body),
            Pass::VersionLoops => version_loops(body, effects(), range_context),
            Pass::SelectIntegers => select_integers(body, range_context),
            Pass::IfConversion => convert_branches_to_selects(body),
            Pass::RotateLoops => rotate_loops(body),
            Pass::Licm => hoist_loop_invariants(body, effects()),
            Pass::VectorizeLoops => vectorize_loops(body, effects()),
            Pass::SinkTests => sink_tests(body),
            Pass::DuplicateReturns => duplicate_returns(body),
            Pass::InferTypes => {
                apply_inferred_types(body, &FunctionTypes::compute(program, function, body));
                canonicalize(body);
                if self.effects.is_some() {
                    remove_unused_locals(body);
                }
                true
            }
            Pass::StackChecks => {
                let may_recurse = |call: &Op| match (call, &self.call_graph) {
                    (Op::CallDirect(callee), Some(graph)) => graph.is_recursive(function, *callee),
                    // A REPL's input starts on an empty stack, and nothing calls it.
                    (_, None) => Some(function) != self.entry,
                    _ => true,
                };
                let polls_interrupts = self.call_graph.is_none() || program.live_state.is_some();
                insert_stack_checks(body, polls_interrupts, may_recurse)
            }
            _ => unreachable!("{pass} is not a function step"),
        }
    }
}
