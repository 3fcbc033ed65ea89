//! Decides whether an inner loop can run ahead of its outer loop, and how many lookaheads pay.

use std::collections::BTreeSet;

use cranelift_entity::{EntityRef, SecondaryMap};
use rustc_hash::FxHashMap;

use crate::cfg::{Cfg, Loops};
use crate::ir::*;
use crate::passes::hoisting::can_speculate;

const MAX_LOOKAHEAD_COUNT: usize = 2;
/// The operations that a current processor completes in a cycle.
const OPERATIONS_PER_CYCLE: usize = 3;
/// In cycles. A recurrence of one operation is usually a counter or a sum of integers.
const MIN_LATENCY: usize = 8;
/// The processor overlaps the iterations of a longer loop by itself.
const MAX_LOOP_COST: usize = 32;
/// The limit on the instructions that each lookahead repeats before the inner loop.
const MAX_INPUT_COUNT: usize = 32;
/// The lookaheads are live throughout the outer loop, so its size bounds their cost in register allocation.
const MAX_OUTER_BLOCK_COUNT: usize = 64;

pub struct Plan {
    /// The blocks of the inner loop, in order.
    pub blocks: Vec<Block>,
    /// The blocks that jump into the inner loop and into the outer one.
    pub preheader: Block,
    pub outer_preheader: Block,
    /// The inner loop's arguments in `preheader`.
    pub initial_state: Args,
    /// The instructions of the outer loop that the inner loop or `counters` depend on, in order.
    pub inputs: Vec<Value>,
    pub counters: Vec<Counter>,
    pub lookahead_count: usize,
}

/// A parameter of the outer loop on which the inner loop depends.
pub struct Counter {
    pub param: Value,
    pub initial: Value,
    pub next: Value,
}

pub struct Planner<'a> {
    pub body: &'a Body,
    pub cfg: &'a Cfg,
    pub loops: &'a Loops,
    pub definition_blocks: &'a SecondaryMap<Value, Option<Block>>,
}

impl Planner<'_> {
    pub fn plan_loop(&self, blocks: Vec<Block>) -> Option<Plan> {
        let Planner { body, cfg, loops, .. } = *self;
        let (header, outer_header) = (blocks[0], loops.enclosing_headers(blocks[0]).nth(1)?);
        let ([preheader, latch], [outer_preheader, outer_latch]) =
            (self.get_entry_and_latch(header)?, self.get_entry_and_latch(outer_header)?);
        // Each iteration of the outer loop that has a next one must consume one lookahead.
        if !cfg.dominates(header, outer_latch)
            || outer_latch.index() - outer_header.index() > MAX_OUTER_BLOCK_COUNT
            || self.has_exit_between(header, outer_header, outer_latch)
        {
            return None;
        }
        let insts = || blocks.iter().flat_map(|&block| &body[block].insts).map(|&inst| &body[inst]);
        let executed = || insts().filter(|inst| !inst.op.is_debug_marker());
        if !executed().all(|inst| matches!(inst.op, Op::Jump(_) | Op::Branch(_)) || self.can_run_early(inst))
        {
            return None;
        }
        let cost = executed().map(|inst| get_timing(&inst.op).cost).sum::<usize>();
        let latency = (cost <= MAX_LOOP_COST).then(|| self.compute_recurrence_latency(&blocks, latch))?;
        let lookahead_count =
            (latency * OPERATIONS_PER_CYCLE / cost.max(1)).saturating_sub(1).min(MAX_LOOKAHEAD_COUNT);
        if latency < MIN_LATENCY || lookahead_count == 0 {
            return None;
        }

        let get_args = |block: Block| &body[body.terminator(block)].args;
        let is_defined_in = |value: Value, header: Block| {
            self.definition_blocks[value].is_some_and(|block| loops.contains(header, block))
        };
        let operands = executed().flat_map(|inst| &inst.args).filter(|&&it| !is_defined_in(it, header));
        let mut pending: Vec<Value> = operands.chain(get_args(preheader)).copied().collect();
        let (mut inputs, mut counters) = (BTreeSet::new(), Vec::new());
        while let Some(value) = pending.pop() {
            // The type of any other value may depend on a test that the lookaheads precede.
            if body.constant(value).is_none() && !is_numeric(&body[value].ty) {
                return None;
            }
            if !is_defined_in(value, outer_header) || !inputs.insert(value) {
                continue;
            }
            if inputs.len() > MAX_INPUT_COUNT {
                return None;
            } else if let Some(index) = body[outer_header].params.iter().position(|&param| param == value) {
                let [initial, next] = [outer_preheader, outer_latch].map(|block| get_args(block)[index]);
                if [initial, next].iter().any(|&it| body[it].ty != body[value].ty) {
                    return None;
                }
                counters.push(Counter { param: value, initial, next });
                pending.push(next);
            } else if self.can_run_early(&body[value]) {
                pending.extend(&body[value].args);
            } else {
                return None;
            }
        }
        let inputs = inputs.into_iter().filter(|&value| body[value].op != Op::Param).collect();
        let initial_state = get_args(preheader).clone();
        Some(Plan { blocks, preheader, outer_preheader, initial_state, inputs, counters, lookahead_count })
    }

    /// Returns true if the outer loop may end after its inner loop, as a search does. That would waste the lookaheads.
    fn has_exit_between(&self, header: Block, outer_header: Block, outer_latch: Block) -> bool {
        let is_in_loop = |block: &Block| self.loops.contains(outer_header, *block);
        let blocks = (header.index()..outer_latch.index()).map(Block::new).filter(is_in_loop);
        blocks.flat_map(|block| self.body.successors(block)).any(|target| {
            !is_in_loop(target) && !matches!(self.body[self.body.terminator(*target)].op, Op::Fail(_))
        })
    }

    /// Returns None unless the loop has one of each.
    fn get_entry_and_latch(&self, header: Block) -> Option<[Block; 2]> {
        <[Block; 2]>::try_from(self.cfg.predecessors(header)).ok().filter(|&[_, latch]| latch >= header)
    }

    /// Returns true if `inst` has the same result wherever its operands are available, and cannot fail.
    fn can_run_early(&self, inst: &Inst) -> bool {
        let is_scalar = |value: &Value| {
            let ty = &self.body[*value].ty;
            is_numeric(ty) || ty.is_subtype_of(&Type::BOOL)
        };
        match inst.op {
            _ if !inst.op.is_pure() || !inst.args.iter().all(is_scalar) => false,
            // These call the runtime for some operands.
            Op::Number(NumberOp::Remainder | NumberOp::FloorDivide) | Op::NumberToWrappedInt => false,
            Op::Not | Op::And | Op::Or | Op::BoolToInt | Op::Select => true,
            _ => can_speculate(inst, |arg| self.body[arg].ty.clone()),
        }
    }

    /// Returns the longest chain, in cycles, from a parameter of the loop to its value in the next iteration.
    fn compute_recurrence_latency(&self, blocks: &[Block], latch: Block) -> usize {
        let body = self.body;
        let compute_latency = |(&param, next): (&Value, &Value)| {
            let mut latencies = FxHashMap::from_iter([(param, 0)]);
            for &value in blocks.iter().flat_map(|&block| &body[block].insts) {
                let Inst { op, args, .. } = &body[value];
                if let Some(&latency) = args.iter().filter_map(|arg| latencies.get(arg)).max() {
                    latencies.insert(value, latency + get_timing(op).latency);
                }
            }
            latencies.get(next).copied()
        };
        let recurrences = body[blocks[0]].params.iter().zip(&body[body.terminator(latch)].args);
        recurrences.filter_map(compute_latency).max().unwrap_or(0)
    }
}

fn is_numeric(ty: &Type) -> bool {
    [Type::NUMBER, Type::INT, Type::INT64].contains(ty)
}

struct Timing {
    /// In cycles.
    latency: usize,
    /// The number of simple operations that it displaces.
    cost: usize,
}

fn get_timing(op: &Op) -> Timing {
    let (latency, cost) = match op {
        Op::Const(_) | Op::Jump(_) | Op::Branch(_) | Op::Is(_) => (0, 0),
        Op::Number(NumberOp::Divide | NumberOp::Sqrt) => (14, 4 * OPERATIONS_PER_CYCLE),
        Op::Number(_) => (4, 1),
        _ => (1, 1),
    };
    Timing { latency, cost }
}
