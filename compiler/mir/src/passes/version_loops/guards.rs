//! Chooses the guards that let range analysis prove a loop's indices, divisions and bitwise operands whole.
//!
//! A *demand* that a value be a bounded integer propagates backwards through arithmetic. It ends in a guard on a
//! loop-invariant value, a loop variable or a loaded value. These are heuristics: no result depends on them.

use indexmap::IndexMap;
use rustc_hash::FxHashMap;

use super::Analyses;
use super::fast_path::FastPath;
use crate::ir::*;
use crate::ranges::{Integer, Interval, get_divisor_shift};

const EXACT_LIMIT: f64 = Interval::EXACT.max as f64;
/// A guard admits at most this many bits, which `RoundToInt64` converts exactly.
const MAX_BIT_COUNT: u8 = 50;
/// Entry guards are stricter than that, so that a counter's test against its limit implies the guard on its next value.
const MAX_INITIAL_BIT_COUNT: u8 = 48;
const MAX_INVARIANT_BIT_COUNT: u8 = 47;
/// A guard with fewer bits would fail too often.
const MIN_BIT_COUNT: u8 = 24;
/// In a loop of up to this cost, the latency of floating-point addition limits the speed.
const MAX_LATENCY_BOUND_COST: usize = 12;
const LOOP_VARIABLE_SAVINGS: usize = 4;
const DIVISION_SAVINGS: usize = 6;

/// The guards at one point.
#[derive(Default)]
pub struct GuardSet {
    /// Each number must be an integer, other than -0, that passes `FitsBits` with this operand.
    pub bit_counts: IndexMap<Value, u8>,
    /// Each number must be at least this. These guards follow the others.
    pub minimums: IndexMap<Value, u8>,
}

#[derive(Default)]
pub struct IntegerGuards {
    pub on_entry: GuardSet,
    pub before: FxHashMap<Value, GuardSet>,
    /// An estimate of the instructions that each iteration saves.
    pub savings: usize,
}

#[derive(Clone, Copy)]
struct Demand {
    /// The magnitude within which the user's result is exact.
    limit: f64,
    /// Whether the gain justifies a guard in each iteration.
    may_guard_loads: bool,
}

/// The strongest demand so far on a value.
#[derive(Clone, Copy)]
struct RecordedDemand {
    bit_count: u8,
    may_guard_loads: bool,
    is_met: bool,
}

struct Planner<'a> {
    analyses: &'a Analyses<'a>,
    body: &'a Body,
    path: &'a FastPath,
    guards: IntegerGuards,
    demands: FxHashMap<Value, RecordedDemand>,
}

impl IntegerGuards {
    pub(super) fn compute(analyses: &Analyses, path: &FastPath, loop_cost: usize) -> IntegerGuards {
        let (body, (guards, demands)) = (analyses.body, Default::default());
        let mut planner = Planner { analyses, body, path, guards, demands };
        let blocks = path.blocks.iter().filter(|&&block| !analyses.is_unlikely[block]);
        let insts: Vec<Value> =
            blocks.flat_map(|&it| &body[it].insts).copied().filter(|&it| !path.is_invariant(it)).collect();
        insts.iter().for_each(|&inst| planner.add_demands(inst));
        if loop_cost <= MAX_LATENCY_BOUND_COST {
            planner.demand_additive_variables(&insts);
        }
        insts.iter().for_each(|&inst| planner.guard_limit(inst));
        planner.guards
    }
}

impl GuardSet {
    fn add_bit_count(&mut self, value: Value, bit_count: u8) {
        let entry = self.bit_counts.entry(value).or_insert(bit_count);
        *entry = bit_count.min(*entry);
    }
}

impl Planner<'_> {
    /// Returns the jumps of the fast version or into it that pass a value to `param` of `block`, with its index.
    fn list_incoming(&self, param: Value, block: Block) -> impl Iterator<Item = (Value, usize)> {
        let index = self.body.get_param_index(block, param);
        let predecessors = self.analyses.cfg.predecessors(block).iter();
        let included = predecessors.filter(|&&from| from < self.path.blocks[0] || self.path.contains(from));
        included.map(move |&from| (self.body.terminator(from), index))
    }

    fn add_demands(&mut self, inst: Value) {
        let Inst { op, args, .. } = &self.body[inst];
        let demand = Demand { limit: EXACT_LIMIT, may_guard_loads: true };
        match op {
            Op::RoundToInt64 | Op::NumberToWrappedInt if self.get_known_integer(inst, 0).is_none() => {
                let operand = &self.body[self.path.resolve(args[0])];
                // Converting a loaded value here is as fast as guarding it, even after adding a constant.
                let may_guard_loads = matches!(operand.op, Op::Param | Op::Select | Op::Number(_))
                    && operand.args.iter().all(|&arg| self.body.constant(arg).is_none());
                let is_whole = self.demand_operand(inst, 0, Demand { may_guard_loads, ..demand });
                self.guards.savings += usize::from(is_whole);
            }
            Op::Number(NumberOp::Remainder) if self.can_guard_before(inst) => {
                _ = self.demand_value(inst, demand)
            }
            _ => {}
        }
    }

    /// Demands the variables of a loop that only adds and subtracts.
    fn demand_additive_variables(&mut self, insts: &[Value]) {
        let is_additive = |&inst: &Value| {
            let Inst { op, ty, .. } = &self.body[inst];
            !self.analyses.is_fraction(inst)
                && (*ty != Type::NUMBER
                    || matches!(op, Op::Select | Op::Number(NumberOp::Add | NumberOp::Subtract)))
        };
        if insts.iter().all(is_additive) {
            for &param in
                self.body[self.path.blocks[0]].params.iter().filter(|&&it| self.body[it].ty == Type::NUMBER)
            {
                if self.analyses.get_ranges().get_result(param).is_none() && !self.analyses.is_fraction(param)
                {
                    self.demand_value(param, Demand { limit: EXACT_LIMIT, may_guard_loads: false });
                }
            }
        }
    }

    /// Guards an invariant that `inst` compares with a whole number, so that the comparison bounds that number.
    fn guard_limit(&mut self, inst: Value) {
        let Op::CompareNumbers(_) = self.body[inst].op else { return };
        for (index, other_index) in [(0, 1), (1, 0)] {
            let [limit, other] = [index, other_index].map(|it| self.path.resolve(self.body[inst].args[it]));
            let other_bit_count = match self.demands.get(&other) {
                Some(&RecordedDemand { bit_count, is_met: true, .. }) => bit_count,
                _ if self.get_known_integer(inst, other_index).is_some()
                    && self.body.constant(other).is_none() =>
                {
                    MAX_BIT_COUNT
                }
                _ => continue,
            };
            if self.path.is_invariant(limit)
                && self.get_known_integer(inst, index).is_none()
                && !self.analyses.is_fraction(limit)
            {
                self.guards.savings += usize::from(self.guard_invariant(limit, other_bit_count - 1));
            }
        }
    }

    fn get_known_integer(&self, user: Value, index: usize) -> Option<Integer> {
        let ranges = self.analyses.get_ranges();
        ranges
            .get_operand(user, index)
            .or_else(|| ranges.get_result(self.path.resolve(self.body[user].args[index])))
    }

    /// A side exit cannot leave from an inner loop.
    fn can_guard_before(&self, inst: Value) -> bool {
        let block = self.path.varying.get(&inst);
        block.is_some_and(|&it| self.analyses.loops.enclosing_headers(it).next() == Some(self.path.blocks[0]))
    }

    fn guard_invariant(&mut self, value: Value, bit_count: u8) -> bool {
        let is_number = self.path.get_type(self.body, value) == Type::NUMBER;
        if is_number {
            self.guards.on_entry.add_bit_count(value, bit_count.min(MAX_INVARIANT_BIT_COUNT));
        }
        is_number
    }

    /// Returns true if operand `index` of `user` is expected to be whole in the fast version.
    fn demand_operand(&mut self, user: Value, index: usize, demand: Demand) -> bool {
        let (value, bit_count) = (self.path.resolve(self.body[user].args[index]), count_bits(demand.limit));
        if self
            .get_known_integer(user, index)
            .is_some_and(|it| it.interval.get_magnitude() as f64 <= demand.limit)
        {
            return true;
        } else if bit_count < MIN_BIT_COUNT
            || self.analyses.is_fraction(value)
            || self.body.constant(value).is_some()
        {
            return false;
        } else if self.path.is_invariant(value) && self.guard_invariant(value, bit_count) {
            return true;
        } else if let Some(is_whole) = self.demand_value(value, demand) {
            return is_whole;
        }
        let can_guard = demand.may_guard_loads && self.can_guard_before(user) && self.is_guardable(value);
        if can_guard {
            self.guards.before.entry(user).or_default().add_bit_count(value, bit_count);
        }
        can_guard
    }

    fn is_guardable(&self, value: Value) -> bool {
        let ty = self.path.get_type(self.body, value);
        ty.overlaps(&Type::NUMBER) && ty.is_subtype_of(&Type::ANY)
    }

    /// Passes `demand` on to the operands of `value`. Returns None if only a guard on `value` itself can meet it.
    fn demand_value(&mut self, value: Value, demand: Demand) -> Option<bool> {
        let (block, bit_count) = (*self.path.varying.get(&value)?, count_bits(demand.limit));
        let earlier = self.demands.get(&value).copied();
        if let Some(earlier) = earlier
            && earlier.bit_count <= bit_count
            && earlier.may_guard_loads >= demand.may_guard_loads
        {
            return Some(earlier.is_met);
        }
        let record = |is_met| RecordedDemand {
            bit_count: earlier.map_or(bit_count, |earlier| earlier.bit_count.min(bit_count)),
            may_guard_loads: demand.may_guard_loads,
            is_met,
        };
        let is_whole = match self.body[value].op {
            Op::Param if self.is_guardable(value) => {
                self.demands.insert(value, record(true));
                self.demand_param(value, block, demand)
            }
            Op::Select => self.demand_operand(value, 1, demand) & self.demand_operand(value, 2, demand),
            Op::Number(op) => self.demand_arithmetic(value, op, demand)?,
            _ => return None,
        };
        let recorded = self.demands.entry(value).or_insert(record(is_whole));
        recorded.bit_count = recorded.bit_count.min(bit_count);
        recorded.may_guard_loads |= demand.may_guard_loads;
        recorded.is_met = is_whole;
        Some(is_whole)
    }

    fn demand_param(&mut self, param: Value, block: Block, demand: Demand) -> bool {
        let incoming: Vec<_> = self.list_incoming(param, block).collect();
        if !self.analyses.cfg.is_loop_header(block) {
            return incoming
                .into_iter()
                .fold(true, |all, (jump, index)| self.demand_operand(jump, index, demand) & all);
        }
        let (is_own_variable, bit_count) = (block == self.path.blocks[0], count_bits(demand.limit));
        if is_own_variable {
            let is_new = !self.guards.on_entry.bit_counts.contains_key(&param);
            self.guards.savings += LOOP_VARIABLE_SAVINGS * usize::from(is_new);
            self.guards.on_entry.add_bit_count(param, bit_count.min(MAX_INITIAL_BIT_COUNT));
        }
        for (jump, index) in incoming.into_iter().filter(|(jump, _)| self.path.varying.contains_key(jump)) {
            self.demand_operand(jump, index, Demand { limit: EXACT_LIMIT, may_guard_loads: true });
            if is_own_variable {
                let next = self.path.resolve(self.body[jump].args[index]);
                self.guards.before.entry(jump).or_default().add_bit_count(next, bit_count);
            }
        }
        true
    }

    fn demand_arithmetic(&mut self, value: Value, op: NumberOp, demand: Demand) -> Option<bool> {
        let get_operands = || [0, 1].map(|index| self.get_known_integer(value, index));
        let limits = match op {
            NumberOp::Add | NumberOp::Subtract => {
                split_limit(get_operands(), demand.limit / 2.0, |other| demand.limit - other)
            }
            NumberOp::Multiply => {
                split_limit(get_operands(), demand.limit.sqrt(), |other| demand.limit / other.max(1.0))
            }
            NumberOp::Negate | NumberOp::Abs => return Some(self.demand_operand(value, 0, demand)),
            NumberOp::Remainder | NumberOp::FloorDivide => {
                return self.demand_division(value, op, demand).then_some(true);
            }
            NumberOp::Divide | NumberOp::Sqrt | NumberOp::Floor | NumberOp::Ceil => return None,
        };
        let [first, second] = limits.map(|limit| Demand { limit, ..demand });
        Some(self.demand_operand(value, 0, first) && self.demand_operand(value, 1, second))
    }

    fn demand_division(&mut self, value: Value, op: NumberOp, demand: Demand) -> bool {
        let (is_remainder, divisor) = (op == NumberOp::Remainder, self.get_known_integer(value, 1));
        // `x % 1` takes a fractional part, and `floor(x / size)` often has a real `x`.
        if divisor.is_some_and(|it| it.interval.max <= 1) || self.analyses.is_fraction(value) {
            return false;
        }
        let limits = if is_remainder { [EXACT_LIMIT, demand.limit] } else { [demand.limit, EXACT_LIMIT] };
        let [dividend_demand, divisor_demand] =
            limits.map(|limit| Demand { limit, may_guard_loads: is_remainder });
        if !self.demand_operand(value, 0, dividend_demand) || !self.demand_operand(value, 1, divisor_demand) {
            return false;
        } else if !self.can_guard_before(value) {
            return true;
        }
        let is_new =
            !self.demands.contains_key(&value) && self.analyses.get_ranges().get_result(value).is_none();
        self.guards.savings += DIVISION_SAVINGS * usize::from(is_new);
        let is_shift = !is_remainder && divisor.and_then(get_divisor_shift).is_some();
        for (index, minimum) in [(0, 0), (1, 1)].into_iter().filter(|_| !is_shift) {
            if self.get_known_integer(value, index).is_none_or(|it| it.interval.min < minimum.into()) {
                let operand = self.path.resolve(self.body[value].args[index]);
                let is_hoisted = self.guards.on_entry.bit_counts.contains_key(&operand)
                    && self.path.is_invariant(operand)
                    && self.path.unconditional_blocks.contains(&self.path.varying[&value]);
                let guards = if is_hoisted {
                    &mut self.guards.on_entry
                } else {
                    self.guards.before.entry(value).or_default()
                };
                guards.minimums.entry(operand).and_modify(|it| *it = minimum.max(*it)).or_insert(minimum);
            }
        }
        true
    }
}

fn count_bits(limit: f64) -> u8 {
    (limit.log2() as u8).min(MAX_BIT_COUNT)
}

/// Returns the limit of each of two operands: an equal `share`, or what `compute_rest` leaves after the magnitude of
/// one that is a constant or known to be smaller.
fn split_limit(operands: [Option<Integer>; 2], share: f64, compute_rest: impl Fn(f64) -> f64) -> [f64; 2] {
    let fixed_magnitudes = operands.map(|operand| {
        let magnitude = operand?.interval.get_magnitude() as f64;
        (magnitude < share || operand?.interval.as_constant().is_some()).then_some(magnitude)
    });
    match fixed_magnitudes {
        [Some(first), _] => [first, compute_rest(first)],
        [_, Some(second)] => [compute_rest(second), second],
        _ => [share; 2],
    }
}
