//! Chooses the locals that SSA construction promotes, and the blocks at which each needs a phi.
//!
//! With n locals live across n merges or calls, SSA form, stack maps and register allocation all have size n². So
//! promotion has a budget that is linear in the size of the function, and the locals beyond it stay in stack slots.

use std::cmp::Reverse;

use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;

use crate::cfg::{Cfg, Loops};
use crate::ir::*;

/// A local costs one unit for each instruction at which it is live, so this bounds the mean number of live locals.
const BUDGET_PER_INSTRUCTION: usize = 48;
const BASE_BUDGET: usize = 100_000;
/// A local may cost this much for each of its loads and stores without drawing on the budget.
const FREE_COST_PER_ACCESS: usize = 32;
const PHI_ARGUMENT_COST: usize = 8;

/// For each block, the locals that need a phi there, in order.
pub type Phis = SecondaryMap<Block, Vec<Local>>;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Promotion {
    Unlimited,
    WithinBudget,
}

#[derive(Clone, Default)]
struct Usage {
    stores: SmallVec<[Block; 2]>,
    /// The blocks in which a load precedes any store.
    exposed_loads: SmallVec<[Block; 2]>,
    /// The block of the first access, if that is a store which dominates all the others. Only blocks that it dominates
    /// need a phi.
    declaration: Option<Block>,
    /// A block, and a position in it.
    last_access: Option<(Block, usize)>,
    access_count: usize,
    /// The number of instructions between consecutive accesses in the same block.
    distance_in_blocks: usize,
    /// Whether there is a store other than a first one of a constant.
    varies: bool,
}

/// Returns the phis of the promoted locals, and sets `stays_in_memory` for the others. Requires canonical form.
pub fn place_phis(body: &mut Body, cfg: &Cfg, promotion: Promotion) -> Phis {
    let usages = find_usage(body, cfg);
    let mut locals: Vec<Local> = body.locals.keys().filter(|&it| !body.locals[it].stays_in_memory).collect();
    let mut budget = BASE_BUDGET + BUDGET_PER_INSTRUCTION * body.insts.len();
    let is_limited = promotion == Promotion::WithinBudget && locals.len() * body.insts.len() > budget;
    if is_limited {
        let frequencies = estimate_access_frequencies(body, cfg);
        locals.sort_by_key(|&local| Reverse(frequencies[local]));
    }
    let mut placer = PhiPlacer::new(body, cfg);
    let mut phis = Phis::new();
    let mut unpromoted = Vec::new();
    for local in locals.into_iter().filter(|&local| usages[local].varies) {
        let usage = &usages[local];
        let free_cost = FREE_COST_PER_ACCESS * usage.access_count;
        placer.remaining_cost = if is_limited { budget + free_cost } else { usize::MAX };
        match placer.find_joins(local, usage, is_limited) {
            Some(()) => placer.joins.iter().for_each(|&join| phis[join].push(local)),
            None => unpromoted.push(local),
        }
        budget = budget.min(placer.remaining_cost);
    }
    unpromoted.into_iter().for_each(|local| body.locals[local].stays_in_memory = true);
    phis.values_mut().for_each(|locals| locals.sort_unstable());
    phis
}

fn find_usage(body: &Body, cfg: &Cfg) -> SecondaryMap<Local, Usage> {
    let mut usages = SecondaryMap::<Local, Usage>::with_capacity(body.locals.len());
    for (block, data) in &body.blocks {
        for (position, &inst) in data.insts.iter().enumerate() {
            let (local, is_store) = match body[inst].op {
                Op::LoadLocal(local) => (local, false),
                Op::StoreLocal(local) => (local, true),
                _ => continue,
            };
            let usage = &mut usages[local];
            let is_first = usage.last_access.is_none();
            match usage.last_access.replace((block, position)) {
                Some((last_block, last)) if last_block == block => {
                    usage.distance_in_blocks += position - last
                }
                _ if !is_store => usage.exposed_loads.push(block),
                _ => {}
            }
            usage.access_count += 1;
            if is_first && is_store {
                usage.declaration = Some(block);
            }
            usage.declaration = usage.declaration.filter(|&first| cfg.dominates(first, block));
            usage.varies |= usage.declaration.is_none()
                || is_store && !(is_first && body.constant(body[inst].args[0]).is_some());
            if is_store && usage.stores.last() != Some(&block) {
                usage.stores.push(block);
            }
        }
    }
    usages
}

/// Counts the accesses of each local, as if each loop had eight iterations.
fn estimate_access_frequencies(body: &Body, cfg: &Cfg) -> SecondaryMap<Local, u64> {
    const MAX_LOOP_DEPTH: usize = 8;
    let loops = Loops::compute(body, cfg);
    let mut frequencies = SecondaryMap::new();
    for (block, data) in &body.blocks {
        let frequency = 1 << (3 * loops.enclosing_headers(block).take(MAX_LOOP_DEPTH).count());
        for &inst in &data.insts {
            if let Op::LoadLocal(local) | Op::StoreLocal(local) = body[inst].op {
                frequencies[local] += frequency;
            }
        }
    }
    frequencies
}

/// The last local for which each property was true of a block, so that nothing is cleared between locals.
#[derive(Clone, Default)]
struct BlockMarks {
    has_store: Option<Local>,
    is_live_in: Option<Local>,
    has_phi: Option<Local>,
}

struct PhiPlacer<'a> {
    body: &'a Body,
    cfg: &'a Cfg,
    frontiers: SecondaryMap<Block, SmallVec<[Block; 2]>>,
    marks: SecondaryMap<Block, BlockMarks>,
    worklist: Vec<Block>,
    /// The result of `find_joins`.
    joins: Vec<Block>,
    remaining_cost: usize,
}

impl<'a> PhiPlacer<'a> {
    fn new(body: &'a Body, cfg: &'a Cfg) -> Self {
        let mut frontiers = SecondaryMap::<Block, SmallVec<[Block; 2]>>::new();
        for block in body.blocks.keys() {
            for &predecessor in cfg.predecessors(block) {
                let mut runner = predecessor;
                while runner != cfg.dominator(block) && frontiers[runner].last() != Some(&block) {
                    frontiers[runner].push(block);
                    runner = cfg.dominator(runner);
                }
            }
        }
        let (marks, worklist, joins) = Default::default();
        PhiPlacer { body, cfg, frontiers, marks, worklist, joins, remaining_cost: 0 }
    }

    /// Returns None, and leaves `remaining_cost` at zero, if `cost` exceeds it.
    fn charge_cost(&mut self, cost: usize) -> Option<()> {
        let remaining = self.remaining_cost.checked_sub(cost);
        self.remaining_cost = remaining.unwrap_or(0);
        remaining.map(drop)
    }

    /// Sets `joins` to the iterated dominance frontier of the stores of `local`. Returns None if it costs too much.
    ///
    /// A temporary gets a phi only where it is live. A variable's dead phis remain, as their `DebugValue`s mark it as
    /// optimised out.
    fn find_joins(&mut self, local: Local, usage: &Usage, is_limited: bool) -> Option<()> {
        self.joins.clear();
        let is_pruned = self.body.locals[local].variable.is_none()
            && (usage.stores.len() > 1 || usage.declaration.is_none());
        self.charge_cost(usage.distance_in_blocks)?;
        if is_pruned || is_limited {
            self.mark_live_blocks(local, usage)?;
        }
        self.worklist.clear();
        self.worklist.extend(&usage.stores);
        while let Some(block) = self.worklist.pop() {
            for index in 0..self.frontiers[block].len() {
                let join = self.frontiers[block][index];
                let is_in_scope =
                    usage.declaration.is_none_or(|first| first != join && self.cfg.dominates(first, join));
                let marks = &mut self.marks[join];
                if is_in_scope
                    && (!is_pruned || marks.is_live_in == Some(local))
                    && marks.has_phi.replace(local) != Some(local)
                {
                    self.joins.push(join);
                    self.worklist.push(join);
                    self.charge_cost(PHI_ARGUMENT_COST * self.cfg.predecessors(join).len())?;
                }
            }
        }
        Some(())
    }

    fn mark_live_blocks(&mut self, local: Local, usage: &Usage) -> Option<()> {
        usage.stores.iter().for_each(|&block| self.marks[block].has_store = Some(local));
        self.worklist.clear();
        self.worklist.extend(&usage.exposed_loads);
        while let Some(block) = self.worklist.pop() {
            if self.marks[block].is_live_in.replace(local) != Some(local) {
                self.charge_cost(self.body[block].insts.len())?;
                let predecessors = self.cfg.predecessors(block).iter();
                self.worklist.extend(predecessors.filter(|&&from| self.marks[from].has_store != Some(local)));
            }
        }
        Some(())
    }
}
