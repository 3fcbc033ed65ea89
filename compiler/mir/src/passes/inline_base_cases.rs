//! Partial inlining: tests for a recursive function's base cases at the call, so that they need no frame.
//!
//! In a recursion that branches, most calls end in a base case. The callee repeats the tests for the others.

use cranelift_entity::{EntitySet, SecondaryMap};
use rustc_hash::FxHashMap;

use super::canonicalize::canonicalize;
use super::inline::{InlineSource, estimate_block_size, inline_sources};
use crate::call_graph::{CallGraph, get_callee};
use crate::ir::*;

/// The limit on the size of the tests and returns that replace one call.
const MAX_COPIED_SIZE: usize = 12;
/// With more recursive calls than this in one function, the growth would outweigh the gain.
const MAX_CALL_COUNT: usize = 32;

/// A function's base cases, with a call of the whole function in place of its other paths.
struct BaseCases {
    body: Body,
    /// The blocks that run whether or not a base case follows.
    shared_blocks: Vec<Block>,
}

/// `functions` must be all the reachable functions. Requires and preserves canonical form. Returns true if any changed.
pub fn inline_base_cases(program: &mut Program, functions: &[FuncId]) -> bool {
    let graph = CallGraph::compute(program, functions);
    let mut has_changed = false;
    for scc in &graph.sccs {
        let count_recursive_calls =
            |caller: FuncId| graph.callees(caller).filter(|&it| graph.is_recursive(caller, it)).count();
        let callers: Vec<FuncId> = scc
            .iter()
            .copied()
            .filter(|&it| (2..=MAX_CALL_COUNT).contains(&count_recursive_calls(it)))
            .collect();
        if callers.is_empty() {
            continue;
        }
        let base_cases: FxHashMap<FuncId, BaseCases> =
            scc.iter().filter_map(|&it| Some((it, BaseCases::extract(program, it)?))).collect();
        for caller in callers {
            let body = program.functions[caller].body_mut();
            let has_base_case =
                |&inst: &Value| get_callee(&body[inst]).is_some_and(|it| base_cases.contains_key(&it));
            let calls: Vec<Value> = body.attached_insts().filter(has_base_case).collect();
            if !calls.is_empty() {
                inline_sources(body, &calls, |callee| base_cases[&callee].as_source());
                has_changed = true;
            }
        }
    }
    has_changed
}

impl BaseCases {
    /// Returns None unless `function` may return after only a few tests without side effects.
    fn extract(program: &Program, function: FuncId) -> Option<BaseCases> {
        let original = program.functions[function].body();
        let (tests, returns) = find_base_cases(original)?;
        let mut body = original.clone();
        let (params, fallback) = (body.params().to_vec(), body.new_block());
        let location = body[body.terminator(body.entry())].location;
        let call = body.append(fallback, Op::CallDirect(function), &params, location);
        body[call].ty = program.functions[function].result.clone();
        body.append(fallback, Op::Return, &[call], location);

        // A debugger must not stop at a test twice, so its markers move into the base cases that follow it.
        let mut markers = SecondaryMap::<Block, Vec<Value>>::new();
        for &test in &tests {
            let Body { blocks, insts, .. } = &mut body;
            markers[test].extend(blocks[test].insts.extract_if(.., |it| insts[*it].op.is_debug_marker()));
            for target in body.successors(test).to_vec() {
                if tests.contains(&target) {
                    markers[target] = markers[test].clone();
                } else if returns.contains(target) {
                    let copies: Vec<Value> =
                        markers[test].iter().map(|&it| body.insts.push(body[it].clone())).collect();
                    body[target].insts.splice(0..0, copies);
                } else {
                    body[target].insts.clear();
                    body.append(target, Op::Jump(fallback), &[], location);
                }
            }
        }
        canonicalize(&mut body);
        body.locals.clear();
        let returning_blocks = find_returning_blocks(&body);
        let shared_blocks = body.blocks.keys().filter(|&block| !returning_blocks.contains(block)).collect();
        Some(BaseCases { body, shared_blocks })
    }

    fn as_source(&self) -> InlineSource<'_> {
        InlineSource { body: &self.body, caller_blocks: &self.shared_blocks }
    }
}

/// Returns the tests that lead from the entry to a base case, in order, and the blocks that return without a call.
fn find_base_cases(body: &Body) -> Option<(Vec<Block>, EntitySet<Block>)> {
    let returns = find_returning_blocks(body);
    let (mut tests, mut candidate, mut size) = (Vec::new(), Some(body.entry()), 0);
    let mut accepted_count = 0;
    // The tests form a chain, because a branch's targets have no other predecessor.
    while let Some(test) = candidate.filter(|&block| is_repeatable_test(body, block)) {
        let (base_cases, others): (Vec<Block>, Vec<Block>) =
            body.successors(test).iter().partition(|&&target| returns.contains(target));
        let returning_paths = base_cases.iter().flat_map(|&first| {
            std::iter::successors(Some(first), |&block| body.successors(block).first().copied())
        });
        size += returning_paths.chain([test]).map(|block| estimate_block_size(body, block)).sum::<usize>();
        if size > MAX_COPIED_SIZE {
            break;
        }
        tests.push(test);
        if !base_cases.is_empty() {
            accepted_count = tests.len();
        }
        candidate = others.into_iter().find(|&block| is_repeatable_test(body, block));
    }
    tests.truncate(accepted_count);
    (!tests.is_empty()).then_some((tests, returns))
}

/// Returns true if `block` ends in a branch, and running it twice is the same as running it once.
fn is_repeatable_test(body: &Body, block: Block) -> bool {
    body[block].insts.iter().map(|&inst| &body[inst].op).all(|op| match op {
        Op::Branch(_) | Op::Load(_) | Op::LoadGlobal(_) | Op::LoadElement => true,
        _ => op.is_pure() && !op.is_generic() || op.is_debug_marker(),
    })
}

/// Returns the blocks from which jumps alone lead to a return, with no call or local on the way.
fn find_returning_blocks(body: &Body) -> EntitySet<Block> {
    let mut returns = EntitySet::new();
    for (block, data) in body.blocks.iter().rev() {
        let is_returning = data.insts.iter().all(|&inst| match body[inst].op {
            Op::Return => true,
            Op::Jump(target) => returns.contains(target),
            Op::LoadLocal(_) | Op::StoreLocal(_) => false,
            ref op => !op.is_call() && !op.is_terminator(),
        });
        if is_returning {
            returns.insert(block);
        }
    }
    returns
}
