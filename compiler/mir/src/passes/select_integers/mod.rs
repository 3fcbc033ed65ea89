//! Representation selection: computes whole numbers as 64-bit integers, and removes the checks that ranges decide.
//!
//! A whole number gains an *integer version* if an index, a bitwise operation, a division or a comparison can use one.
//! Its floating-point uses then read a conversion of that, unless it may be -0, which no integer represents.

mod comparisons;
mod conversions;
mod versions;

use super::canonicalize::canonicalize;
use crate::cfg::Cfg;
use crate::ir::*;
use crate::ranges::{Interval, RangeContext, Ranges, prefers_integers};
use versions::IntegerVersions;

/// Requires and preserves canonical form. Returns true if `body` changed.
pub fn select_integers(body: &mut Body, context: RangeContext) -> bool {
    let converts = |inst: &Inst| prefers_integers(&inst.op) || inst.op == Op::IntToNumber;
    if !body.has_loop() && !body.insts.values().any(converts) {
        return false;
    }
    let cfg = Cfg::compute(body);
    let ranges = Ranges::compute(body, &cfg, context);
    let mut versions = IntegerVersions::new(body, &cfg, &ranges);
    let (mut has_changed, mut comparisons) = (false, Vec::new());
    for value in body.insts.keys() {
        has_changed |= rewrite_instruction(body, value, &mut versions).is_some();
        comparisons.extend(matches!(body[value].op, Op::CompareNumbers(_)).then_some(value));
    }
    versions.define_requested(body);
    has_changed |= comparisons::rewrite_comparisons(body, &comparisons, &mut versions);
    if has_changed {
        versions.define_requested(body);
        conversions::convert_uses(body, versions);
        canonicalize(body);
    }
    has_changed
}

/// Returns None if `value` is unchanged.
fn rewrite_instruction(body: &mut Body, value: Value, versions: &mut IntegerVersions) -> Option<()> {
    let ranges = versions.ranges;
    let get_operand = |index: usize| ranges.get_operand(value, index);
    match body[value].op {
        Op::Check(..) if ranges.get_outcome(value)? => body.erase(value),
        Op::Branch([if_true, if_false]) => {
            body.rewrite(value, Op::Jump(if ranges.get_outcome(value)? { if_true } else { if_false }), &[])
        }
        Op::RoundToInt64 => {
            let integer = versions.request(body, get_operand(0)?.source);
            body.replace(value, integer);
        }
        Op::NumberToInt if !Interval::INT.contains(get_operand(0)?.interval) => return None,
        Op::NumberToInt | Op::NumberToWrappedInt => {
            let integer = versions.request(body, get_operand(0)?.source);
            body.rewrite(value, Op::TruncateInt, &[integer]);
        }
        Op::AddBias if body[body[value].args[0]].op != Op::IntToNumber => {
            let integer = versions.request(body, get_operand(0)?.source);
            let number = versions.insertions.before(body, value, Op::IntToNumber, &[integer]);
            (body[number].ty, body[value].args[0]) = (Type::NUMBER, number);
        }
        Op::Number(NumberOp::Floor | NumberOp::Ceil) => {
            get_operand(0)?;
            body.replace(value, body[value].args[0]);
        }
        Op::Number(NumberOp::Remainder | NumberOp::FloorDivide) => {
            ranges.get_result(value)?;
            versions.request(body, value);
        }
        // A value that can pass only one of the bounds needs one comparison.
        Op::FitsBits(bit_count) => {
            let (bounds, interval) = (Interval::from_bit_count(bit_count), get_operand(0)?.interval);
            let (comparison, bound) = match (interval.min >= bounds.min, interval.max <= bounds.max) {
                (true, _) => (Comparison::LessOrEqual, bounds.max),
                (_, true) => (Comparison::GreaterOrEqual, bounds.min),
                _ => return None,
            };
            let bound = versions.insertions.before(body, value, Op::Const(Constant::Int64(bound)), &[]);
            body[bound].ty = Type::INT64;
            body.rewrite(value, Op::CompareInts(comparison), &[body[value].args[0], bound]);
        }
        // An explicit extension can be hoisted out of a loop.
        Op::InBounds if body[body[value].args[0]].ty == Type::INT64 => {
            let length = body[value].args[1];
            get_operand(1).filter(|operand| operand.source == length && body[length].ty == Type::INT)?;
            body[value].args[1] = versions.request(body, length);
        }
        _ => return None,
    }
    Some(())
}
