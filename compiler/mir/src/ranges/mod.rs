//! Range analysis: which numbers are whole, and the bounds of those and of integers.
//!
//! It walks down the dominator tree, narrows on each comparison, and repeats with widening until the parameters of
//! loop headers are stable. [`LocationRanges`] extends it to the numbers that functions store and pass to each other.

mod analyzer;
mod conditions;
mod demand;
mod interprocedural;
mod interval;
mod locations;
mod transfer;

pub use analyzer::may_be_numeric;
use cranelift_entity::SecondaryMap;
pub use interprocedural::LocationRanges;
pub use interval::Interval;
pub use transfer::get_divisor_shift;

use crate::cfg::Cfg;
use crate::ir::*;

/// Stands for the empty interval. Any other would be as sound, but 1 cannot cause a -0 or a division by zero.
const PLACEHOLDER: Interval = Interval { min: 1, max: 1 };

/// What is known at one point about an integer, or about a number that is whole and in [`Interval::EXACT`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Integer {
    /// The representative of the values that are equal to this one: an integer, or a number that is read from
    /// storage or computed from whole numbers. Its definition dominates this point.
    pub source: Value,
    pub interval: Interval,
    pub may_be_negative_zero: bool,
    /// Whether the value may instead be of another type, such as nil.
    may_be_non_number: bool,
}

/// What the analysis of one function needs to know about the rest of the program.
#[derive(Clone, Copy)]
pub struct RangeContext<'a> {
    pub program: &'a Program,
    pub function: FuncId,
    pub locations: &'a LocationRanges,
}

#[derive(Default)]
pub struct Ranges {
    results: SecondaryMap<Value, Option<Integer>>,
    /// The index in `operands` of each instruction's first operand.
    operand_starts: SecondaryMap<Value, u32>,
    operands: Vec<Option<Integer>>,
    outcomes: SecondaryMap<Value, Option<bool>>,
}

impl Ranges {
    /// Requires canonical form.
    pub fn compute(body: &Body, cfg: &Cfg, context: RangeContext) -> Ranges {
        let mut analyzer = analyzer::RangeAnalyzer::new(body, cfg);
        analyzer.analyze(&mut context.locations.get_read_intervals(context.program, context.function, body));
        analyzer.ranges
    }

    /// Returns what is known of `value` at its definition.
    pub fn get_result(&self, value: Value) -> Option<Integer> {
        self.results[value].filter(|result| !result.may_be_non_number)
    }

    /// Returns what is known of operand `index` at `inst`, which is not a debug marker.
    pub fn get_operand(&self, inst: Value, index: usize) -> Option<Integer> {
        self.get_operand_if_number(inst, index).filter(|operand| !operand.may_be_non_number)
    }

    /// As [`Ranges::get_operand`], but the result holds only when the operand is a number.
    pub fn get_operand_if_number(&self, inst: Value, index: usize) -> Option<Integer> {
        self.operands[self.operand_starts[inst] as usize + index]
    }

    /// Returns the value of the condition that `inst` branches on or asserts, if ranges determine it.
    pub fn get_outcome(&self, inst: Value) -> Option<bool> {
        self.outcomes[inst]
    }
}

/// Returns true if `op` is faster when its operands are known to be whole.
pub fn prefers_integers(op: &Op) -> bool {
    matches!(
        op,
        Op::RoundToInt64 | Op::NumberToWrappedInt | Op::Number(NumberOp::Remainder | NumberOp::FloorDivide)
    )
}

/// Returns the condition that `inst` asserts to be true.
pub fn get_asserted_condition(inst: &Inst) -> Option<Value> {
    matches!(&inst.op, Op::Check(test, _) if test.passes == Type::TRUE).then(|| inst.args[0])
}

/// Returns `number` as an integer, if it is whole, in [`Interval::EXACT`] and not -0.
pub fn convert_to_exact_integer(number: f64) -> Option<i64> {
    let integer = number as i64;
    let is_exact = (integer as f64).to_bits() == number.to_bits();
    (is_exact && Interval::EXACT.contains(Interval::from_constant(integer))).then_some(integer)
}
