//! One round of inlining, from the callees up, so that each function is simplified before its callers copy it.

use std::sync::atomic::{AtomicBool, Ordering};

use rustc_hash::{FxHashMap, FxHashSet};

use super::executor::{BodyContext, Executor};
use super::pass::Pass;
use super::simplify::{MAX_ITERATIONS, simplify};
use crate::call_graph::{CallGraph, direct_callees, get_callee};
use crate::effects::Effects;
use crate::ir::*;
use crate::passes::inline::{estimate_size, inline_calls};
use crate::passes::inline_policy::{InlinePolicy, MAX_MEDIUM_SIZE};

pub struct InliningRound<'a> {
    pub executor: &'a Executor,
    pub functions: &'a [FuncId],
    pub entry: Option<FuncId>,
    /// The constructors whose initialisers have not been inlined.
    pub constructors: &'a FxHashSet<FuncId>,
    /// Whether to inline recursive functions into themselves too.
    pub unrolls: bool,
    /// Scales the growth budget. If it is zero, only initialisers are inlined.
    pub budget_factor: usize,
}

impl InliningRound<'_> {
    /// Returns true if any function changed.
    pub fn run(&self, program: &mut Program) -> bool {
        let graph = CallGraph::compute(program, self.functions);
        let effects = Effects::compute(program, &graph);
        let mut policy = InlinePolicy::new(program, &graph, self.entry, self.budget_factor);
        let mut inlined_once = FxHashSet::default();
        let has_changed = AtomicBool::new(false);
        let run_simplify = |context: BodyContext, body: &mut Body| {
            context.run(Pass::Simplify, body, |body| simplify(context, body, &effects, MAX_ITERATIONS));
        };
        for level in group_by_call_graph_height(&graph) {
            let mut tasks = Vec::new();
            for &function in &level {
                let has_initializer = self.constructors.contains(&function)
                    && self.with_body(program, function, |context, body| {
                        context.run(Pass::InlineInitializers, body, |body| {
                            policy.inline_initializers(body, context.program)
                        })
                    });
                let body = program.functions[function].body();
                let calls = if self.budget_factor > 0 {
                    policy.choose_calls(body, function, program)
                } else {
                    Vec::new()
                };
                let callees = calls.iter().filter_map(|&call| get_callee(&body[call]));
                inlined_once.extend(callees.filter(|&callee| policy.has_one_call(callee, program)));
                if has_initializer || !calls.is_empty() {
                    tasks.push((function, calls));
                }
            }
            self.executor.transform_bodies(program, tasks, |context, body, calls| {
                has_changed.store(true, Ordering::Relaxed);
                context.run(Pass::Inline, body, |body| {
                    inline_calls(body, &calls, |callee| context.program.functions[callee].body());
                    true
                });
                // Simplifying a larger function is deferred to the per-function passes, as its callers and the next
                // analysis gain little.
                if self.constructors.contains(&context.function)
                    || estimate_size(body) <= 2 * MAX_MEDIUM_SIZE
                    || !self.unrolls && body.has_loop()
                {
                    run_simplify(context, body);
                }
            });
            for function in level {
                self.with_body(program, function, |context, body| {
                    if self.unrolls
                        && context.run(Pass::UnrollRecursion, body, |it| policy.unroll(it, function))
                    {
                        has_changed.store(true, Ordering::Relaxed);
                        run_simplify(context, body);
                    }
                    policy.mark_finished(function, body);
                });
            }
        }
        self.eliminate_uncalled(program, inlined_once);
        has_changed.into_inner()
    }

    fn with_body<R>(
        &self,
        program: &mut Program,
        function: FuncId,
        transform: impl FnOnce(BodyContext, &mut Body) -> R,
    ) -> R {
        let mut body = program.functions[function].detach_body();
        let result = transform(BodyContext { executor: self.executor, program, function }, &mut body);
        program.functions[function].set_body(body);
        result
    }

    /// Eliminates each of `candidates` that no remaining function calls. The call graph's counts are stale, as
    /// inlining copies calls.
    fn eliminate_uncalled(&self, program: &mut Program, mut candidates: FxHashSet<FuncId>) {
        let mut worklist: Vec<FuncId> =
            self.functions.iter().copied().filter(|function| !candidates.contains(function)).collect();
        while let Some(caller) = worklist.pop().filter(|_| !candidates.is_empty()) {
            let callees = direct_callees(program.functions[caller].body());
            worklist.extend(callees.filter(|callee| candidates.remove(callee)));
        }
        candidates
            .into_iter()
            .for_each(|function| program.functions[function].definition = Definition::Eliminated);
    }
}

/// Returns sets of functions that can be processed in parallel, because each follows the callees that it may copy.
fn group_by_call_graph_height(graph: &CallGraph) -> Vec<Vec<FuncId>> {
    let mut levels: Vec<Vec<FuncId>> = Vec::new();
    let mut heights = FxHashMap::default();
    for &function in graph.sccs.iter().flatten() {
        let callee_heights = graph.callees(function).filter_map(|callee| heights.get(&callee));
        let height = callee_heights.max().map_or(0, |highest| highest + 1);
        heights.insert(function, height);
        levels.resize_with(levels.len().max(height + 1), Vec::new);
        levels[height].push(function);
    }
    levels
}
