//! Recognises element-wise loops, and finds the conditions under which their iterations may run in pairs.

use rustc_hash::FxHashSet;

use crate::cfg::Cfg;
use crate::effects::Effects;
use crate::ir::*;

/// This limits the code growth, and the number of pairs of accesses to compare.
const MAX_VECTORIZED_INSTRUCTIONS: usize = 32;

/// The loop continues while `counter` is less than `limit` plus `slack`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Bound {
    pub counter: Value,
    pub limit: Value,
    pub slack: i64,
    /// Whether `counter` must not be negative either.
    pub is_index: bool,
}

pub struct Plan {
    /// A path from the header to the back edge.
    pub blocks: Vec<Block>,
    pub preheader: Block,
    varying: FxHashSet<Value>,
    /// The integers that grow by one in each iteration. They include all of the header's parameters.
    counters: FxHashSet<Value>,
    pub bounds: Vec<Bound>,
    /// The loads, arithmetic and stores to vectorise, in order.
    pub insts: Vec<Value>,
    /// Each pair must be two arrays, or an iteration could depend on the preceding one.
    pub distinct_arrays: Vec<[Value; 2]>,
}

impl Plan {
    pub fn compute(body: &Body, cfg: &Cfg, effects: &Effects, blocks: &[Block]) -> Option<Plan> {
        let (header, latch) = (blocks[0], blocks[blocks.len() - 1]);
        let &[preheader, _] = cfg.predecessors(header) else { return None };
        let params = &body[header].params;
        let [varying, counters] = [(); 2].map(|()| params.iter().copied().collect());
        let (bounds, insts, distinct_arrays) = Default::default();
        let mut plan =
            Plan { blocks: blocks.to_vec(), preheader, varying, counters, bounds, insts, distinct_arrays };
        if !params.iter().all(|&param| body[param].ty.is_subtype_of(&Type::INTEGER))
            || !blocks.windows(2).all(|pair| cfg.predecessors(pair[1]) == [pair[0]])
        {
            return None;
        }
        for (position, &block) in blocks.iter().enumerate() {
            let next_block = blocks.get(position + 1).unwrap_or(&header);
            for &inst in body[block].insts.iter().filter(|&&inst| !body[inst].op.is_debug_marker()) {
                plan.add_instruction(body, inst, *next_block)?;
            }
        }
        let mut updates = params.iter().zip(&body[body.terminator(latch)].args);
        let has_store = plan.insts.iter().any(|&inst| body[inst].op == Op::StoreElement);
        if !has_store
            || plan.bounds.is_empty()
            || !updates.all(|(&param, &next)| split_offset(body, next) == (param, 1))
        {
            return None;
        }
        plan.check_dependences(body, effects)?;
        Some(plan)
    }

    pub fn is_invariant(&self, value: Value) -> bool {
        !self.varying.contains(&value)
    }

    /// Returns None if the loop cannot be vectorised.
    fn add_instruction(&mut self, body: &Body, value: Value, next_block: Block) -> Option<()> {
        let Inst { op, args, ty, .. } = &body[value];
        let is_counter = |index: usize| self.counters.contains(&args[index]);
        let is_invariant = |index: usize| self.is_invariant(args[index]);
        let has_lanes = |index: usize| is_invariant(index) || self.insts.contains(&args[index]);
        let is_next_element = || is_invariant(0) && is_counter(1);
        match op {
            Op::Const(_) | Op::Jump(_) => return Some(()),
            Op::Int(op) | Op::Int64(op)
                if matches!(op, IntOp::Add | IntOp::Subtract) && is_counter(0) && is_invariant(1)
                    || *op == IntOp::Add && is_invariant(0) && is_counter(1) =>
            {
                self.counters.insert(value);
            }
            Op::ExtendInt if is_counter(0) => _ = self.counters.insert(value),
            Op::Check(test, _) if test.passes == Type::TRUE => self.add_bound(&body[args[0]], true)?,
            Op::Branch([if_true, _]) => self.add_bound(&body[args[0]], *if_true == next_block)?,
            // A vector holds no object, so its store needs no write barrier.
            Op::LoadElement if is_next_element() && !ty.may_be_object() => self.insts.push(value),
            Op::StoreElement if is_next_element() && has_lanes(2) && !body[args[2]].ty.may_be_object() => {
                self.insts.push(value)
            }
            Op::Number(op) if op.has_vector_form() && (0..args.len()).all(has_lanes) => {
                self.insts.push(value)
            }
            // No store uses the result, so the vector loop omits it.
            _ if op.is_removable() => {}
            _ => return None,
        }
        self.varying.insert(value);
        (self.insts.len() <= MAX_VECTORIZED_INSTRUCTIONS).then_some(())
    }

    /// Records that the loop continues if `condition` has the value `holds`.
    fn add_bound(&mut self, condition: &Inst, holds: bool) -> Option<()> {
        let &[a, b] = &condition.args[..] else { return None };
        let (comparison, is_index) = match condition.op {
            Op::InBounds if holds => (Comparison::Less, true),
            Op::CompareInts(comparison) => (if holds { comparison } else { comparison.negate() }, false),
            _ => return None,
        };
        let (counter, limit, slack) = match comparison {
            Comparison::Less | Comparison::NotEqual => (a, b, 0),
            Comparison::LessOrEqual => (a, b, 1),
            Comparison::Greater => (b, a, 0),
            Comparison::GreaterOrEqual => (b, a, 1),
            Comparison::Equal => return None,
        };
        (self.counters.contains(&counter) && self.is_invariant(limit))
            .then(|| self.bounds.push(Bound { counter, limit, slack, is_index }))
    }

    /// Only adjacent iterations change their order, so a store conflicts only with an access of an adjacent element.
    fn check_dependences(&mut self, body: &Body, effects: &Effects) -> Option<()> {
        let accesses =
            self.insts.iter().map(|&inst| &body[inst]).filter(|inst| !matches!(inst.op, Op::Number(_)));
        for store in accesses.clone().filter(|inst| inst.op == Op::StoreElement) {
            for other in accesses.clone() {
                let [(base, offset), (other_base, other_offset)] =
                    [store, other].map(|it| split_offset(body, it.args[1]));
                let arrays = [store.args[0].min(other.args[0]), store.args[0].max(other.args[0])];
                if base == other_base && offset.abs_diff(other_offset) != 1
                    || !effects.get_accessed(body, store).overlaps(effects.get_accessed(body, other))
                    || self.distinct_arrays.contains(&arrays)
                {
                    continue;
                } else if arrays[0] == arrays[1] {
                    return None;
                }
                self.distinct_arrays.push(arrays);
            }
        }
        Some(())
    }
}

/// Returns `integer` as the sum of a value and a small constant.
pub fn split_offset(body: &Body, integer: Value) -> (Value, i32) {
    let Inst { op: Op::Int(op) | Op::Int64(op), args, .. } = &body[integer] else { return (integer, 0) };
    let constant =
        body.constant(args[1]).and_then(Constant::as_integer).and_then(|it| i16::try_from(it).ok());
    match (op, constant.map(i32::from)) {
        (IntOp::Add, Some(offset)) => (args[0], offset),
        (IntOp::Subtract, Some(offset)) => (args[0], -offset),
        _ => (integer, 0),
    }
}
