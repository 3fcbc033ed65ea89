//! Loop versioning: adds a *fast version* of a loop, which assumes that its indices are integers, that its invariant
//! checks pass and that its unlikely paths are not taken.
//!
//! ```text
//! entry guards, hoisted code <--------------.
//!     | pass                | fail          |
//!     v                     v               |
//! fast loop --side exits--> original body --'
//! ```
//!
//! A side exit continues the iteration at the same point of the original body, which raises any error. Both versions
//! compute the same values, so a guard cannot change the result. It only gives range analysis a fact to use.

mod emit;
mod fast_path;
mod fractions;
mod guards;

use std::cell::OnceCell;
use std::mem;

use cranelift_entity::SecondaryMap;

use super::loop_cloning::{Definitions, move_constants_to_entry};
use crate::cfg::{Cfg, Loops, find_unlikely_blocks};
use crate::effects::Effects;
use crate::ir::*;
use crate::ranges::{RangeContext, Ranges};
use fast_path::FastPath;
use guards::IntegerGuards;

/// An innermost loop has height 1. Each versioned loop that encloses an instruction adds a copy of it.
const MAX_HEIGHT: usize = 4;
const MAX_LOOP_COST: usize = 500;
/// A loop is versioned if that saves at least one in this many of its instructions.
const MAX_COST_PER_SAVING: usize = 12;
const CALL_COST: usize = 10;

/// The analyses of a body that planning reads.
struct Analyses<'a> {
    body: &'a Body,
    effects: &'a Effects,
    cfg: Cfg,
    loops: Loops,
    is_unlikely: SecondaryMap<Block, bool>,
    /// The height of each loop header that is not unlikely.
    heights: SecondaryMap<Block, usize>,
    context: RangeContext<'a>,
    /// These two are computed only if a loop is small enough to be versioned.
    ranges: OnceCell<Ranges>,
    is_fraction: OnceCell<SecondaryMap<Value, bool>>,
}

/// Requires and preserves canonical form. Returns true if `body` changed.
pub fn version_loops(body: &mut Body, effects: &Effects, context: RangeContext) -> bool {
    let mut has_changed = false;
    // Outer loops come first, so that inner ones inherit their facts.
    let mut max_height = MAX_HEIGHT;
    while max_height > 0 {
        let analyses = Analyses::compute(body, effects, context);
        let mut plans = Vec::new();
        while plans.is_empty() && max_height > 0 {
            plans = analyses.list_loops(max_height).iter().filter_map(|it| analyses.plan_loop(it)).collect();
            max_height -= 1;
        }
        if plans.is_empty() {
            break;
        }
        move_constants_to_entry(body, plans.iter().flat_map(|(path, _)| &path.loop_blocks));
        let mut definitions = Definitions::default();
        plans.iter().for_each(|(path, guards)| emit::emit_fast_version(body, path, guards, &mut definitions));
        definitions.repair_ssa(body);
        has_changed = true;
    }
    has_changed
}

impl<'a> Analyses<'a> {
    fn compute(body: &'a Body, effects: &'a Effects, context: RangeContext<'a>) -> Analyses<'a> {
        let cfg = Cfg::compute(body);
        let (loops, is_unlikely) = (Loops::compute(body, &cfg), find_unlikely_blocks(body, &cfg));
        let mut heights = SecondaryMap::<Block, usize>::new();
        for header in body.blocks.keys().rev().filter(|&it| cfg.is_loop_header(it) && !is_unlikely[it]) {
            heights[header] = heights[header].max(1);
            if let Some(outer) = loops.enclosing_headers(header).nth(1) {
                heights[outer] = heights[outer].max(heights[header] + 1);
            }
        }
        Analyses {
            body,
            effects,
            cfg,
            loops,
            is_unlikely,
            heights,
            context,
            ranges: OnceCell::new(),
            is_fraction: OnceCell::new(),
        }
    }

    fn get_ranges(&self) -> &Ranges {
        self.ranges.get_or_init(|| Ranges::compute(self.body, &self.cfg, self.context))
    }

    fn is_fraction(&self, value: Value) -> bool {
        self.is_fraction.get_or_init(|| fractions::find_fractions(self.body))[value]
    }

    /// Returns the blocks of each loop of `height`, in order.
    fn list_loops(&self, height: usize) -> Vec<Vec<Block>> {
        let mut members = SecondaryMap::<Block, Vec<Block>>::new();
        for block in self.body.blocks.keys() {
            let header = self.loops.enclosing_headers(block).find(|&header| self.heights[header] >= height);
            if let Some(header) = header.filter(|&header| self.heights[header] == height) {
                members[header].push(block);
            }
        }
        members.values_mut().map(mem::take).filter(|blocks| !blocks.is_empty()).collect()
    }

    fn plan_loop(&self, blocks: &[Block]) -> Option<(FastPath, IntegerGuards)> {
        let cost = self.estimate_cost(blocks);
        if cost > MAX_LOOP_COST {
            return None;
        }
        let path = FastPath::compute(self, blocks);
        let guards = IntegerGuards::compute(self, &path, cost);
        ((path.savings + guards.savings) * MAX_COST_PER_SAVING >= cost).then_some((path, guards))
    }

    /// Estimates the number of machine instructions in the likely blocks among `blocks`.
    fn estimate_cost(&self, blocks: &[Block]) -> usize {
        let insts = blocks
            .iter()
            .filter(|&&block| !self.is_unlikely[block])
            .flat_map(|&block| &self.body[block].insts);
        let get_cost = |op: &Op| match op {
            Op::Const(_) | Op::Jump(_) | Op::Branch(_) | Op::Check(..) => 0,
            _ if op.is_debug_marker() => 0,
            _ if op.is_out_of_line() => CALL_COST,
            _ => 1,
        };
        1 + insts.map(|&inst| get_cost(&self.body[inst].op)).sum::<usize>()
    }
}
