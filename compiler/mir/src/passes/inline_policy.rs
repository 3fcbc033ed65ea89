//! The inlining heuristics.

use rustc_hash::{FxHashMap, FxHashSet};

use super::inline::{CallSite, choose_calls, estimate_size, inline_calls};
use crate::call_graph::{CallGraph, direct_callees};
use crate::ir::*;

/// No bigger than the call itself.
const MAX_TINY_SIZE: usize = 8;
const MAX_SMALL_SIZE: usize = 30;
/// For calls that are probably frequent, or that hide an allocation.
pub const MAX_MEDIUM_SIZE: usize = 140;
/// For a function's only call, and for initialisers.
const MAX_LARGE_SIZE: usize = 800;
const MAX_CALLER_SIZE: usize = 2500;
/// A recursive function is unrolled until it has this size.
const MAX_UNROLLED_SIZE: usize = 260;
const MAX_UNROLL_COUNT: usize = 3;
/// The growth allowed in addition to an eighth of the program's size. It bounds compile time.
const BASE_GROWTH_BUDGET: usize = 3000;

/// The limit that keeps a call from being inlined.
pub enum InlineObstacle {
    CalleeSize { limit: usize },
    CallerSize { limit: usize },
    GrowthBudget,
}

/// Returns the limit that applies first to a remaining call, given the sizes after inlining. Remarks report it.
pub fn find_inline_obstacle(size: usize, caller_size: usize, is_in_loop: bool) -> InlineObstacle {
    let limit = if is_in_loop || size > MAX_MEDIUM_SIZE { MAX_MEDIUM_SIZE } else { MAX_SMALL_SIZE };
    if size <= MAX_LARGE_SIZE && caller_size + size > MAX_CALLER_SIZE {
        InlineObstacle::CallerSize { limit: MAX_CALLER_SIZE }
    } else if size > limit {
        InlineObstacle::CalleeSize { limit }
    } else {
        InlineObstacle::GrowthBudget
    }
}

pub struct InlinePolicy<'a> {
    graph: &'a CallGraph,
    entry: Option<FuncId>,
    /// The functions that are reachable from a loop, a recursion or a generic call.
    repeated: FxHashSet<FuncId>,
    sizes: FxHashMap<FuncId, usize>,
    /// The functions whose own calls have been processed.
    finished: FxHashSet<FuncId>,
    /// Functions that have more calls than the graph says, because a caller has been copied.
    has_copied_calls: FxHashSet<FuncId>,
    growth_budget: usize,
}

impl<'a> InlinePolicy<'a> {
    pub fn new(program: &Program, graph: &'a CallGraph, entry: Option<FuncId>, budget_factor: usize) -> Self {
        let repeated = graph.find_hot_functions(program, entry);
        let functions = graph.sccs.iter().flatten();
        let sizes: FxHashMap<_, _> = functions
            .map(|&function| (function, estimate_size(program.functions[function].body())))
            .collect();
        let growth_budget = budget_factor * (BASE_GROWTH_BUDGET + sizes.values().sum::<usize>() / 8);
        InlinePolicy {
            graph,
            entry,
            repeated,
            sizes,
            finished: FxHashSet::default(),
            has_copied_calls: FxHashSet::default(),
            growth_budget,
        }
    }

    /// Inlines the methods that a constructor calls on its new instance, such as `init` and `super.init`. Returns true
    /// if there were any.
    pub fn inline_initializers(&mut self, body: &mut Body, program: &Program) -> bool {
        const MAX_DEPTH: usize = 6;
        let mut inline_once = || {
            let calls = choose_calls(body, |site| {
                let size = self.get_size(site.callee, program)?;
                (site.has_first_object_as_receiver && site.caller_size + size <= MAX_LARGE_SIZE)
                    .then_some(size)
            });
            (!calls.is_empty()).then(|| inline_calls(body, &calls, |callee| program.functions[callee].body()))
        };
        let has_inlined = (0..MAX_DEPTH).map_while(|_| inline_once()).count() > 0;
        self.has_copied_calls.extend(direct_callees(body).filter(|_| has_inlined));
        has_inlined
    }

    /// Returns the calls to inline into `caller`.
    pub fn choose_calls(&mut self, body: &Body, caller: FuncId, program: &Program) -> Vec<Value> {
        // A loop can keep an object in registers only if the allocation before the loop is inlined too.
        let has_local_loop = Some(caller) != self.entry && body.has_loop();
        choose_calls(body, |site| {
            let size = self.get_size(site.callee, program)?;
            let is_allocation = || {
                let insts = &program.functions[site.callee].body().insts;
                size <= MAX_TINY_SIZE && insts.values().any(|inst| matches!(inst.op, Op::New(_)))
            };
            let is_hot =
                site.loop_depth > 0 || self.repeated.contains(&caller) || has_local_loop && is_allocation();
            (is_hot && self.is_profitable(site, size, self.has_one_call(site.callee, program), caller))
                .then_some(size)
        })
    }

    pub fn has_one_call(&self, function: FuncId, program: &Program) -> bool {
        program.functions[function].linkage == Linkage::Internal
            && self.graph.call_count(function) == 1
            && !self.has_copied_calls.contains(&function)
    }

    fn get_size(&self, function: FuncId, program: &Program) -> Option<usize> {
        self.sizes.get(&function).copied().filter(|_| program.functions[function].has_body())
    }

    fn is_profitable(&mut self, site: &CallSite, size: usize, is_only_call: bool, caller: FuncId) -> bool {
        if !self.finished.contains(&site.callee) {
            return false;
        }
        if size <= MAX_TINY_SIZE {
            return true;
        }
        if site.caller_size + size > MAX_CALLER_SIZE {
            return false;
        }
        if is_only_call
            && size
                <= if self.graph.is_recursive(caller, site.callee) { MAX_MEDIUM_SIZE } else { MAX_LARGE_SIZE }
        {
            return true;
        }
        let limit =
            if site.loop_depth > 0 || site.passes_new_object { MAX_MEDIUM_SIZE } else { MAX_SMALL_SIZE };
        size <= limit && self.consume_growth_budget(size)
    }

    /// Inlines the self-recursive calls of `function`, while it stays small. Returns true if it inlined any.
    pub fn unroll(&mut self, body: &mut Body, function: FuncId) -> bool {
        if !self.graph.callees(function).any(|callee| self.graph.is_recursive(function, callee)) {
            return false;
        }
        let size = estimate_size(body);
        let mut original = None;
        for _ in 0..MAX_UNROLL_COUNT {
            let count = direct_callees(body).filter(|&callee| callee == function).count();
            if count == 0
                || estimate_size(body) + count * size > MAX_UNROLLED_SIZE
                || !self.consume_growth_budget(count * size)
            {
                break;
            }
            let original = &*original.get_or_insert_with(|| body.clone());
            let calls = choose_calls(body, |site| (site.callee == function).then_some(size));
            inline_calls(body, &calls, |_| original);
        }
        original.is_some()
    }

    pub fn mark_finished(&mut self, function: FuncId, body: &Body) {
        self.finished.insert(function);
        self.sizes.insert(function, estimate_size(body));
    }

    fn consume_growth_budget(&mut self, size: usize) -> bool {
        self.growth_budget.checked_sub(size).map(|left| self.growth_budget = left).is_some()
    }
}
