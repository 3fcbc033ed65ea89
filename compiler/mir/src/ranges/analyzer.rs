//! The fixed-point iteration of range analysis, and the facts that hold in the current block.

use std::mem;

use cranelift_entity::SecondaryMap;

use super::{Integer, Interval, PLACEHOLDER, Ranges, get_asserted_condition};
use crate::cfg::Cfg;
use crate::ir::*;

/// After this many iterations, nothing is assumed of the parameters of loop headers. This keeps the analysis linear.
const MAX_ITERATIONS: usize = 20;

/// States that a value equals `source`. For a number, this holds only while the interval of `source` is exact.
#[derive(Clone, Copy)]
pub(super) struct Equality {
    pub source: Value,
    pub is_number: bool,
    pub may_be_negative_zero: bool,
    /// Whether the equality holds only when the value is a number.
    pub may_be_non_number: bool,
}

/// The storage that the analysed function reads and writes.
pub(super) trait Memory {
    /// Returns the interval of `value`, if it is read from storage in which every number is whole and not -0.
    fn read(&self, body: &Body, value: Value) -> Option<Interval>;

    /// Records what `inst` writes, if anything, with the current facts of `analyzer`.
    fn write(&mut self, analyzer: &RangeAnalyzer, inst: Value);
}

/// The result of `read` for each value, after the interprocedural analysis.
impl Memory for SecondaryMap<Value, Option<Interval>> {
    fn read(&self, _: &Body, value: Value) -> Option<Interval> {
        self[value]
    }

    fn write(&mut self, _: &RangeAnalyzer, _: Value) {}
}

enum Undo {
    Equality(Value, Option<Equality>),
    Interval(Value, Interval),
    Ordering,
}

pub(super) struct RangeAnalyzer<'a> {
    pub body: &'a Body,
    cfg: &'a Cfg,
    pub ranges: Ranges,
    equalities: SecondaryMap<Value, Option<Equality>>,
    /// The interval of each source.
    intervals: SecondaryMap<Value, Interval>,
    /// Pairs of sources of which the first is less than the second.
    pub orderings: Vec<[Value; 2]>,
    undo_log: Vec<Undo>,
    /// For each parameter of a loop header that has grown, a bound on what its back edges pass.
    loop_carried: SecondaryMap<Value, Option<Option<Integer>>>,
    /// The intervals that widening tries, from the narrowest.
    thresholds: Vec<Interval>,
    /// The writes that nothing can have read yet. A failed check ends the program, so the checks that follow a write
    /// also bound the value that it writes.
    pending_writes: Vec<Value>,
    has_grown: bool,
    iteration_count: usize,
}

impl<'a> RangeAnalyzer<'a> {
    pub fn new(body: &'a Body, cfg: &'a Cfg) -> RangeAnalyzer<'a> {
        let (mut ranges, mut operand_count) = (Ranges::default(), 0);
        let mut thresholds =
            vec![Interval::default(), Interval::INT, Interval::from_bit_count(33), Interval::EXACT];
        for (value, inst) in &body.insts {
            ranges.operand_starts[value] = operand_count;
            operand_count += inst.args.len() as u32;
            if let Op::FitsBits(bit_count) = inst.op {
                thresholds.push(Interval::from_bit_count(bit_count));
            }
        }
        ranges.operands.resize(operand_count as usize, None);
        thresholds.sort_unstable_by_key(|threshold| threshold.max);
        thresholds.dedup();
        RangeAnalyzer {
            body,
            cfg,
            ranges,
            equalities: SecondaryMap::with_capacity(body.insts.len()),
            intervals: SecondaryMap::with_capacity(body.insts.len()),
            orderings: Vec::new(),
            undo_log: Vec::new(),
            loop_carried: SecondaryMap::new(),
            thresholds,
            pending_writes: Vec::new(),
            has_grown: false,
            iteration_count: 0,
        }
    }

    /// Updates `ranges`. A later call, after `memory` has grown, continues from this one's fixed point.
    pub fn analyze(&mut self, memory: &mut dyn Memory) {
        (self.has_grown, self.iteration_count) = (true, 0);
        while mem::take(&mut self.has_grown) {
            self.iteration_count += 1;
            // The length of `undo_log` at the start of each dominator of the current block.
            let mut marks = Vec::new();
            for &block in &self.cfg.preorder {
                if let Some(&mark) = marks.get(self.cfg.depth(block)) {
                    self.restore(mark);
                    marks.truncate(self.cfg.depth(block));
                }
                marks.push(self.undo_log.len());
                self.analyze_block(block, memory);
            }
            self.restore(0);
        }
    }

    fn analyze_block(&mut self, block: Block, memory: &mut dyn Memory) {
        let body = self.body;
        if let &[from] = self.cfg.predecessors(block)
            && let Inst { op: Op::Branch([if_true, _]), args, .. } = &body[body.terminator(from)]
        {
            self.assume(args[0], *if_true == block);
        }
        for (index, &param) in body[block].params.iter().enumerate() {
            if block == body.entry() {
                self.define_read(param, memory);
            } else {
                self.define_merged(param, self.merge_arguments(block, index));
            }
        }
        for &value in body[block].insts.iter().filter(|&&value| !body[value].op.is_debug_marker()) {
            let (inst, start) = (&body[value], self.ranges.operand_starts[value] as usize);
            for (index, &arg) in inst.args.iter().enumerate() {
                self.ranges.operands[start + index] = self.get_operand_of(&inst.op, arg);
            }
            self.record_writes(value, memory);
            match inst.op {
                Op::Load(Access { field: Field::Length | Field::Capacity, .. }) => self.transfer(value),
                Op::Load(_) | Op::LoadElement | Op::RemoveBias | Op::LoadGlobal(_) | Op::CallDirect(_) => {
                    self.define_read(value, memory)
                }
                Op::Branch(_) => self.ranges.outcomes[value] = self.evaluate_condition(inst.args[0]),
                Op::Jump(header) if header <= block => self.widen_params(value, header),
                _ if let Some(condition) = get_asserted_condition(inst) => {
                    self.ranges.outcomes[value] = self.evaluate_condition(condition);
                    self.assume(condition, true);
                }
                Op::Check(ref test, _) => self.assume_type(inst.args[0], &test.passes),
                _ => self.transfer(value),
            }
        }
    }

    /// Adds `value` to the pending writes if it may be one, and passes those to `memory` if it may observe them.
    fn record_writes(&mut self, value: Value, memory: &mut dyn Memory) {
        let Inst { op, ty, .. } = &self.body[value];
        let OpProperties { effect, writes, .. } = op.properties();
        let is_load = matches!(op, Op::Load(_) | Op::LoadElement | Op::LoadGlobal(_));
        if effect != Effect::Pure && !is_load && !matches!(op, Op::Check(..)) {
            self.pending_writes.push(value);
        }
        // An element may be biased, which is exact only within its bounds, and a list that is printed shows it.
        if effect == Effect::Terminator
            || *op == Op::StoreElement
            || matches!(writes, Writes::AsCallee(_) | Writes::Everything)
            || is_load && ty.overlaps(&Type::NUMBER)
        {
            self.pending_writes.iter().for_each(|&write| memory.write(self, write));
            self.pending_writes.clear();
        }
    }

    fn define_read(&mut self, value: Value, memory: &dyn Memory) {
        let create_integer = |interval| Integer {
            source: value,
            interval,
            may_be_negative_zero: false,
            may_be_non_number: true,
        };
        self.define_merged(value, memory.read(self.body, value).map(create_integer));
    }

    fn merge_arguments(&self, block: Block, index: usize) -> Option<Integer> {
        if self.iteration_count > MAX_ITERATIONS && self.cfg.is_loop_header(block) {
            return None;
        }
        let forward_edges = self.cfg.predecessors(block).iter().filter(|&&from| from < block);
        let arguments =
            forward_edges.map(|&from| self.ranges.get_operand_if_number(self.body.terminator(from), index));
        arguments.chain(self.loop_carried[self.body[block].params[index]]).reduce(join_integers)?
    }

    /// The first growth of a parameter is exact. Later ones move each growing bound to the next threshold.
    fn widen_params(&mut self, jump: Value, header: Block) {
        for (index, &param) in self.body[header].params.iter().enumerate() {
            let Some(current) = self.ranges.results[param] else { continue };
            let mut joined = join_integers(Some(current), self.ranges.get_operand_if_number(jump, index));
            if let Some(joined) = &mut joined {
                joined.may_be_non_number &= self.body[param].ty != Type::NUMBER;
            }
            if joined == Some(current) || self.iteration_count > MAX_ITERATIONS {
                continue;
            }
            let earlier = self.loop_carried[param];
            let widen = |joined: Integer| match earlier {
                Some(_) => Some(Integer {
                    interval: joined.interval.widen(current.interval, &self.thresholds)?,
                    ..joined
                }),
                None => Some(joined),
            };
            let widened = joined.and_then(widen);
            self.loop_carried[param] =
                Some(earlier.map_or(widened, |earlier| join_integers(earlier, widened)));
            self.has_grown = true;
        }
    }

    /// Returns what is known of `value` in the current block.
    pub fn get_integer(&self, value: Value) -> Option<Integer> {
        self.get_integer_if_number(value).filter(|integer| !integer.may_be_non_number)
    }

    pub fn get_integer_if_number(&self, value: Value) -> Option<Integer> {
        let Equality { source, is_number, may_be_negative_zero, may_be_non_number } = self.equalities[value]?;
        let interval = self.intervals[source];
        let may_be_negative_zero = may_be_negative_zero && interval.contains_zero();
        let integer = Integer { source, interval, may_be_negative_zero, may_be_non_number };
        (!is_number || Interval::EXACT.contains(interval)).then_some(integer)
    }

    /// Returns what is known of `value` as an operand of `op`, which may imply that it is a number.
    pub fn get_operand_of(&self, op: &Op, value: Value) -> Option<Integer> {
        let integer = self.get_integer_if_number(value);
        match op {
            Op::CompareNumbers(Comparison::Equal) => integer,
            // `Op::Number` does not, as loop versioning may have hoisted it above a type test.
            Op::CompareNumbers(_) | Op::NumberToWrappedInt => {
                integer.map(|integer| Integer { may_be_non_number: false, ..integer })
            }
            Op::Jump(_) | Op::Select if !may_be_numeric(&self.body[value].ty) => Some(Integer {
                source: value,
                interval: PLACEHOLDER,
                may_be_negative_zero: false,
                may_be_non_number: true,
            }),
            _ => integer,
        }
    }

    /// Defines `value` as equal to another. None means that it is not known to be whole.
    pub fn define_equal(&mut self, value: Value, equality: Option<Equality>) {
        self.equalities[value] = equality;
        self.ranges.results[value] = self.get_integer_if_number(value);
    }

    /// Defines the integer `value`, whose type has the interval `bounds`. It wraps if `interval` exceeds those.
    pub fn define_integer(&mut self, value: Value, interval: Option<Interval>, bounds: Interval) {
        self.intervals[value] = interval.filter(|&interval| bounds.contains(interval)).unwrap_or(bounds);
        self.define_equal(
            value,
            Some(Equality {
                source: value,
                is_number: false,
                may_be_negative_zero: false,
                may_be_non_number: false,
            }),
        );
    }

    /// Defines the number `value`, which is whole if `interval` is exact.
    pub fn define_number(&mut self, value: Value, interval: Option<Interval>, may_be_negative_zero: bool) {
        let create_integer =
            |interval| Integer { source: value, interval, may_be_negative_zero, may_be_non_number: false };
        self.define_source(value, interval.map(create_integer));
    }

    fn define_source(&mut self, value: Value, integer: Option<Integer>) {
        let integer = integer.filter(|integer| Interval::EXACT.contains(integer.interval));
        self.intervals[value] = integer.map(|integer| integer.interval).unwrap_or_default();
        let create_equality = |Integer { may_be_negative_zero, may_be_non_number, .. }| Equality {
            source: value,
            is_number: true,
            may_be_negative_zero,
            may_be_non_number: may_be_non_number && self.body[value].ty != Type::NUMBER,
        };
        self.define_equal(value, integer.map(create_equality));
    }

    /// Defines `value`, which may have any type, as one of the values that `merged` describes.
    pub fn define_merged(&mut self, value: Value, merged: Option<Integer>) {
        let (ty, interval) = (&self.body[value].ty, merged.map(|merged| merged.interval));
        match *ty {
            _ if *ty == Type::INT => self.define_integer(value, interval, Interval::INT),
            _ if *ty == Type::INT64 => self.define_integer(value, interval, Interval::INT64),
            _ if ty.overlaps(&Type::INTEGER) || !ty.overlaps(&Type::NUMBER) => self.define_equal(value, None),
            _ => self.define_source(value, merged),
        }
    }

    /// The `assume_` methods add a fact that holds in the rest of the current block, and in those that it dominates.
    pub fn assume_equal(&mut self, value: Value, equality: Equality) {
        let earlier = self.equalities[value].replace(equality);
        self.undo_log.push(Undo::Equality(value, earlier));
    }

    pub fn assume_type(&mut self, value: Value, ty: &Type) {
        if let Some(equality @ Equality { may_be_non_number: true, .. }) = self.equalities[value]
            && &self.body[value].ty & ty == Type::NUMBER
        {
            self.assume_equal(value, Equality { may_be_non_number: false, ..equality });
        }
    }

    pub fn assume_within(&mut self, source: Value, bounds: Interval) {
        let earlier = self.intervals[source];
        self.intervals[source] = earlier.clamp(bounds);
        self.undo_log.push(Undo::Interval(source, earlier));
    }

    pub fn assume_less(&mut self, sources: [Value; 2]) {
        self.orderings.push(sources);
        self.undo_log.push(Undo::Ordering);
    }

    fn restore(&mut self, mark: usize) {
        for undo in self.undo_log.drain(mark..).rev() {
            match undo {
                Undo::Equality(value, equality) => self.equalities[value] = equality,
                Undo::Interval(source, interval) => self.intervals[source] = interval,
                Undo::Ordering => _ = self.orderings.pop(),
            }
        }
    }
}

/// Returns true if a value of type `ty` may be a number or an integer.
pub fn may_be_numeric(ty: &Type) -> bool {
    ty.overlaps(&Type::NUMBER) || ty.overlaps(&Type::INTEGER)
}

/// The result has the source of `a`.
pub(super) fn join_integers(a: Option<Integer>, b: Option<Integer>) -> Option<Integer> {
    let (a, b) = a.zip(b)?;
    Some(Integer {
        source: a.source,
        interval: a.interval.join(b.interval),
        may_be_negative_zero: a.may_be_negative_zero || b.may_be_negative_zero,
        may_be_non_number: a.may_be_non_number || b.may_be_non_number,
    })
}
