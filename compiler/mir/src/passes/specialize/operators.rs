//! Specialises equality and addition.

use brolga_abi::runtime_function::RuntimeFunction;

use super::{Helper, Round, Specializer};
use crate::builder::Builder;
use crate::ir::*;

impl Specializer<'_> {
    pub(super) fn specialize_operator(
        &mut self,
        builder: &mut Builder,
        op: Op,
        args: [Value; 2],
        types: [&Type; 2],
    ) -> Option<Value> {
        let emit_operator = |builder: &mut Builder, args, types: [&Type; 2], takes_mixed| match op {
            Op::Add(joining, message) => emit_addition(builder, args, types, joining, message, takes_mixed),
            _ => emit_equality(builder, args, types, takes_mixed),
        };
        if !self.shares_operators {
            return emit_operator(builder, args, types, matches!(self.round, Round::Last | Round::Only));
        }
        emit_operator(builder, args, types, false).or_else(|| {
            let write = |_: &mut Self, builder: &mut Builder, params: &[Value]| {
                emit_operator(builder, [params[0], params[1]], [&Type::ANY; 2], true)
                    .expect("it takes mixed types")
            };
            Some(self.call_helper(builder, Helper::Operator(op.clone()), Type::ANY, &args, write))
        })
    }
}

fn emit_equality(
    builder: &mut Builder,
    [a, b]: [Value; 2],
    [left, right]: [&Type; 2],
    takes_mixed: bool,
) -> Option<Value> {
    for (single, other) in [(left, b), (right, a)] {
        if Constant::from_singleton_type(single).is_some() {
            return Some(builder.is(other, single.clone()));
        }
    }
    // Every other boxed value is a NaN, which equals no number.
    if *left == Type::NUMBER || *right == Type::NUMBER {
        return Some(builder.emit(Op::CompareNumbers(Comparison::Equal), &[a, b]));
    }
    if *left == Type::STRING && *right == Type::STRING {
        return Some(builder.emit(Op::EqualStrings, &[a, b]));
    }
    let shared = left & right;
    let (numbers, strings) = (shared.overlaps(&Type::NUMBER), shared.overlaps(&Type::STRING));
    if (numbers || strings) && !takes_mixed {
        return None;
    }
    let emit_identical = |builder: &mut Builder| builder.emit(Op::Identical, &[a, b]);
    let not_numbers = |builder: &mut Builder| {
        if !strings {
            return emit_identical(builder);
        }
        let equal_strings = |builder: &mut Builder| builder.emit(Op::EqualStrings, &[a, b]);
        dispatch_on_type(
            builder,
            a,
            left,
            Type::STRING,
            |builder| {
                dispatch_on_type(builder, b, right, Type::STRING, equal_strings, |builder| {
                    builder.bool(false)
                })
            },
            |builder| if *right == Type::STRING { builder.bool(false) } else { emit_identical(builder) },
        )
    };
    let equal_numbers = |builder: &mut Builder| builder.emit(Op::CompareNumbers(Comparison::Equal), &[a, b]);
    Some(if numbers {
        dispatch_on_type(builder, a, left, Type::NUMBER, equal_numbers, not_numbers)
    } else {
        not_numbers(builder)
    })
}

fn emit_addition(
    builder: &mut Builder,
    [a, b]: [Value; 2],
    [left, right]: [&Type; 2],
    joining: ConcatRule,
    message: StringId,
    takes_mixed: bool,
) -> Option<Value> {
    let emit_type_check = |builder: &mut Builder, value, known: &Type, expected| {
        if !known.is_subtype_of(&expected) {
            builder.check_with_operands(value, expected, message, &[a, b]);
        }
    };
    let sum = |builder: &mut Builder| {
        emit_type_check(builder, b, right, Type::NUMBER);
        builder.emit(Op::Number(NumberOp::Add), &[a, b])
    };
    if !joining.may_concatenate(left, right) {
        emit_type_check(builder, a, left, Type::NUMBER);
        return Some(sum(builder));
    }
    let may_sum = left.overlaps(&Type::NUMBER) && right.overlaps(&Type::NUMBER);
    if may_sum && !takes_mixed {
        return None;
    }
    let join = |builder: &mut Builder| match joining {
        ConcatRule::BothStrings => {
            emit_type_check(builder, a, left, Type::STRING);
            emit_type_check(builder, b, right, Type::STRING);
            builder.emit(Op::Concat, &[a, b])
        }
        ConcatRule::EitherString => emit_text_concat(builder, [a, b], [left, right], message),
    };
    Some(match joining {
        _ if !may_sum => join(builder),
        ConcatRule::BothStrings => dispatch_on_type(builder, a, left, Type::NUMBER, sum, join),
        ConcatRule::EitherString => {
            let tests = [builder.is(a, Type::NUMBER), builder.is(b, Type::NUMBER)];
            let both = builder.emit(Op::And, &tests);
            builder.if_else(both, |builder| builder.emit(Op::Number(NumberOp::Add), &[a, b]), join)
        }
    })
}

fn emit_text_concat(
    builder: &mut Builder,
    [a, b]: [Value; 2],
    [left, right]: [&Type; 2],
    message: StringId,
) -> Value {
    if *left != Type::STRING && *right != Type::STRING {
        let tests = [builder.is(a, Type::STRING), builder.is(b, Type::STRING)];
        let either = builder.emit(Op::Or, &tests);
        builder.check_with_operands(either, Type::TRUE, message, &[a, b]);
    }
    let texts = [(a, left), (b, right)].map(|(value, ty)| {
        if *ty == Type::STRING { value } else { builder.emit(Op::Runtime(RuntimeFunction::ToText), &[value]) }
    });
    builder.emit(Op::Concat, &texts)
}

fn dispatch_on_type(
    builder: &mut Builder,
    value: Value,
    known: &Type,
    expected: Type,
    if_so: impl FnOnce(&mut Builder) -> Value,
    if_not: impl FnOnce(&mut Builder) -> Value,
) -> Value {
    if known.is_subtype_of(&expected) {
        return if_so(builder);
    }
    let passes = builder.is(value, expected);
    builder.if_else(passes, if_so, if_not)
}
