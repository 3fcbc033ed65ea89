//! What a condition implies about ranges, and what ranges imply about a condition.

use super::analyzer::{Equality, RangeAnalyzer};
use super::{Integer, Interval};
use crate::ir::*;

/// Only this many of the most recent orderings are searched.
const MAX_SEARCHED_ORDERINGS: usize = 32;

impl RangeAnalyzer<'_> {
    fn get_operands(&self, condition: Value) -> Option<[Integer; 2]> {
        let Inst { op, args, .. } = &self.body[condition];
        let &[a, b] = &args[..] else { return None };
        let get_operand = |value| self.get_operand_of(op, value).filter(|it| !it.may_be_non_number);
        Some([get_operand(a)?, get_operand(b)?])
    }

    /// Adds the facts that follow if `condition` has the value `holds`.
    pub(super) fn assume(&mut self, condition: Value, holds: bool) {
        let Inst { op, args, .. } = &self.body[condition];
        match (op, self.get_operands(condition)) {
            (&(Op::CompareNumbers(comparison) | Op::CompareInts(comparison)), Some(operands)) => {
                self.assume_comparison(if holds { comparison } else { comparison.negate() }, operands)
            }
            (Op::CompareNumbers(Comparison::Equal) | Op::Identical, _) if holds => {
                self.assume_converted([args[0], args[1]], *op != Op::Identical)
            }
            (Op::InBounds, Some([index, length])) if holds => {
                self.assume_comparison(Comparison::Less, [index, length]);
                self.assume_within(index.source, Interval { min: 0, ..Interval::INT64 });
            }
            (&Op::FitsBits(bit_count), _) if holds && let Some(integer) = self.get_integer(args[0]) => {
                self.assume_within(integer.source, Interval::from_bit_count(bit_count))
            }
            (Op::Is(test), _) if holds => self.assume_type(args[0], &test.passes),
            (Op::Is(test), _) => self.assume_type(args[0], &(&Type::ANY_OR_ABSENT - &test.passes)),
            _ => {}
        }
    }

    /// Records that `number` is whole, if it equals the conversion of an integer.
    fn assume_converted(&mut self, [converted, number]: [Value; 2], may_be_negative_zero: bool) {
        if let Inst { op: Op::IntToNumber, args, .. } = &self.body[converted]
            && let Some(Integer { source, .. }) = self.get_integer(args[0])
        {
            if let Some(Integer { interval, .. }) = self.get_integer_if_number(number) {
                self.assume_within(source, interval);
            }
            let equality =
                Equality { source, is_number: true, may_be_negative_zero, may_be_non_number: false };
            self.assume_equal(number, equality);
        }
    }

    fn assume_comparison(&mut self, comparison: Comparison, [a, b]: [Integer; 2]) {
        match comparison {
            Comparison::Greater => self.assume_comparison(Comparison::Less, [b, a]),
            Comparison::GreaterOrEqual => self.assume_comparison(Comparison::LessOrEqual, [b, a]),
            Comparison::Less | Comparison::LessOrEqual => {
                let gap = i64::from(comparison == Comparison::Less);
                self.assume_within(
                    a.source,
                    Interval { max: b.interval.max.saturating_sub(gap), ..Interval::INT64 },
                );
                self.assume_within(
                    b.source,
                    Interval { min: a.interval.min.saturating_add(gap), ..Interval::INT64 },
                );
                if comparison == Comparison::Less {
                    self.assume_less([a.source, b.source]);
                }
            }
            Comparison::Equal => {
                self.assume_within(a.source, b.interval);
                self.assume_within(b.source, a.interval);
            }
            Comparison::NotEqual if a.interval.min >= b.interval.max => {
                self.assume_comparison(Comparison::Less, [b, a])
            }
            Comparison::NotEqual if a.interval.max <= b.interval.min => {
                self.assume_comparison(Comparison::Less, [a, b])
            }
            Comparison::NotEqual => {}
        }
    }

    /// Returns the value of `condition`, if the facts in the current block determine it.
    pub(super) fn evaluate_condition(&self, condition: Value) -> Option<bool> {
        let Inst { op, args, .. } = &self.body[condition];
        if let Op::FitsBits(bit_count) = *op {
            return Interval::from_bit_count(bit_count)
                .contains(self.get_integer(args[0])?.interval)
                .then_some(true);
        }
        let [a, b] = self.get_operands(condition)?;
        match *op {
            Op::CompareNumbers(comparison) | Op::CompareInts(comparison) => [true, false]
                .into_iter()
                .zip([comparison, comparison.negate()])
                .find_map(|(outcome, comparison)| self.is_proved(comparison, [a, b]).then_some(outcome)),
            Op::InBounds => (a.interval.min >= 0 && self.is_proved(Comparison::Less, [a, b])).then_some(true),
            Op::Identical => {
                (a.source == b.source && !a.may_be_negative_zero && !b.may_be_negative_zero).then_some(true)
            }
            _ => None,
        }
    }

    fn is_proved(&self, comparison: Comparison, [a, b]: [Integer; 2]) -> bool {
        let mut orderings = self.orderings.iter().rev().take(MAX_SEARCHED_ORDERINGS);
        match comparison {
            Comparison::Less => {
                a.interval.max < b.interval.min || orderings.any(|it| *it == [a.source, b.source])
            }
            Comparison::LessOrEqual => {
                a.source == b.source
                    || a.interval.max <= b.interval.min
                    || self.is_proved(Comparison::Less, [a, b])
            }
            Comparison::Greater => self.is_proved(Comparison::Less, [b, a]),
            Comparison::GreaterOrEqual => self.is_proved(Comparison::LessOrEqual, [b, a]),
            Comparison::Equal => a.source == b.source,
            Comparison::NotEqual => {
                [[a, b], [b, a]].into_iter().any(|pair| self.is_proved(Comparison::Less, pair))
            }
        }
    }
}
