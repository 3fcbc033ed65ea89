//! Constant folding and algebraic simplification of single instructions.

use brolga_abi::number::wrap_to_int;
use brolga_abi::runtime_function::RuntimeFunction;

use crate::ir::*;

/// Simplifies `value` in place. Its operands must not be copies.
pub fn fold_instruction(body: &mut Body, value: Value) {
    if let Some(constant) = evaluate_constant(body, value, &|arg| body.constant(arg)) {
        body[value].ty = match constant {
            Constant::Bool(holds) => Type::from_bool(holds),
            Constant::Number(_) => Type::NUMBER,
            Constant::String(_) => Type::STRING,
            Constant::Int64(_) => Type::INT64,
            _ => Type::INT,
        };
        return body.rewrite(value, Op::Const(constant), &[]);
    }
    let inst = &body[value];
    let Some(&first) = inst.args.first() else { return };
    let known = &body[first].ty;
    // Not every int64 converts exactly.
    let converts_int =
        |number: Value| body[number].op == Op::IntToNumber && body[body[number].args[0]].ty == Type::INT;
    match (&inst.op, &body[first].op) {
        (Op::Check(test, _), _) if known.is_subtype_of(&test.passes) => body.erase(value),
        (Op::Is(test), _) if *known == Type::BOOL && test.passes.overlaps(&Type::TRUE) => {
            body.replace(value, first)
        }
        (Op::Runtime(RuntimeFunction::ToText), _) if *known == Type::STRING => body.replace(value, first),
        (Op::Is(_), _) if *known == Type::BOOL => body.rewrite(value, Op::Not, &[first]),
        (Op::Not, Op::Not)
        | (Op::TruncateInt, Op::ExtendInt)
        | (Op::AddBias, Op::RemoveBias)
        | (Op::RemoveBias, Op::AddBias) => body.replace(value, body[first].args[0]),
        (Op::AddBias | Op::RemoveBias, _) if !known.overlaps(&Type::NUMBER) => body.replace(value, first),
        (Op::NumberToInt | Op::NumberToWrappedInt, Op::IntToNumber) if converts_int(first) => {
            body.replace(value, body[first].args[0])
        }
        (Op::RoundToInt64, Op::IntToNumber) if converts_int(first) => {
            body.rewrite(value, Op::ExtendInt, &[body[first].args[0]])
        }
        (Op::IntToNumber, Op::ExtendInt) => body.rewrite(value, Op::IntToNumber, &[body[first].args[0]]),
        (Op::Select, &Op::Const(Constant::Bool(holds))) => {
            body.replace(value, inst.args[if holds { 1 } else { 2 }])
        }
        (&Op::Branch([yes, no]), &Op::Const(Constant::Bool(holds))) => {
            body.rewrite(value, Op::Jump(if holds { yes } else { no }), &[]);
        }
        (&Op::Branch([yes, no]), Op::Not) => {
            body.rewrite(value, Op::Branch([no, yes]), &[body[first].args[0]])
        }
        (Op::Switch(switch), definition) => {
            let case = match (&switch.cases, definition) {
                (Cases::Ints(cases), Op::Const(Constant::Int(n))) => {
                    cases.iter().position(|ranges| ranges.iter().any(|(low, high)| (low..=high).contains(&n)))
                }
                (Cases::Shapes(cases), _) if known.single_shape().is_some() => {
                    cases.iter().position(|case| known.is_subtype_of(case))
                }
                _ => return,
            };
            body.rewrite(value, Op::Jump(switch.targets[case.unwrap_or(switch.targets.len() - 1)]), &[]);
        }
        (&Op::CompareNumbers(comparison), _) if inst.args.iter().all(|&arg| converts_int(arg)) => {
            let ints = [first, inst.args[1]].map(|number| body[number].args[0]);
            body.rewrite(value, Op::CompareInts(comparison), &ints);
            fold_instruction(body, value);
        }
        (Op::CompareNumbers(_), _) => _ = recover_condition(body, value),
        (Op::Number(NumberOp::Divide), _) => _ = invert_constant(body, value, value, NumberOp::Multiply),
        // An addition has a lower latency.
        (Op::Number(NumberOp::Multiply), _)
            if let Some(index) =
                inst.args.iter().position(|&it| body.constant(it) == Some(Constant::number(2.0))) =>
        {
            body.rewrite(value, Op::Number(NumberOp::Add), &[inst.args[1 - index]; 2])
        }
        (Op::Number(NumberOp::Floor), Op::Number(NumberOp::Divide)) => {
            body.rewrite(value, Op::Number(NumberOp::FloorDivide), &body[first].args.clone())
        }
        (Op::Number(NumberOp::Floor), Op::Number(NumberOp::Multiply))
            if body
                .constant(body[first].args[1])
                .and_then(Constant::as_number)
                .is_some_and(|factor| factor < 1.0) =>
        {
            _ = invert_constant(body, value, first, NumberOp::FloorDivide)
        }
        _ => {}
    }
}

/// Returns the operand that `comparison` compares with a constant, looking through `Abs`.
pub fn get_compared_value(body: &Body, comparison: Value) -> Option<Value> {
    let &[left, right] = &body[comparison].args[..] else { return None };
    body.constant(right)?;
    Some(if body[left].op == Op::Number(NumberOp::Abs) { body[left].args[0] } else { left })
}

/// Returns the condition and both results, if `value` is a select between constants.
pub fn match_constant_select(body: &Body, value: Value) -> Option<(Value, [Constant; 2])> {
    let (Op::Select, &[condition, yes, no]) = (&body[value].op, &body[value].args[..]) else { return None };
    Some((condition, [body.constant(yes)?, body.constant(no)?]))
}

/// Replaces a comparison of a select between constants with the select's condition.
fn recover_condition(body: &mut Body, comparison: Value) -> Option<()> {
    let choice = get_compared_value(body, comparison)?;
    let (condition, results) = match_constant_select(body, choice)?;
    let [yes, no] = results.map(|result| {
        let known = |arg| if arg == choice { Some(result) } else { body.constant(arg) };
        evaluate_constant(body, comparison, &|arg| {
            known(arg).or_else(|| evaluate_constant(body, arg, &known))
        })
    });
    match (yes?, no?) {
        (Constant::Bool(true), Constant::Bool(false)) => body.replace(comparison, condition),
        (Constant::Bool(false), Constant::Bool(true)) => body.rewrite(comparison, Op::Not, &[condition]),
        _ => {}
    }
    Some(())
}

fn evaluate_constant(
    body: &Body,
    value: Value,
    known: &dyn Fn(Value) -> Option<Constant>,
) -> Option<Constant> {
    let inst = &body[value];
    let constant = |index: usize| known(*inst.args.get(index)?);
    let number = |index| constant(index)?.as_number();
    let integer = |index| constant(index)?.as_integer();
    let int = |index| if let Constant::Int(n) = constant(index)? { Some(n) } else { None };
    let bool = |index| if let Constant::Bool(holds) = constant(index)? { Some(holds) } else { None };
    Some(match &inst.op {
        Op::Number(op) => Constant::number(op.evaluate(number(0)?, number(inst.args.len() - 1)?)),
        Op::Int(op) => Constant::Int(op.evaluate(int(0)?, int(1)?)?),
        Op::Int64(op) => Constant::Int64(op.evaluate_int64(integer(0)?, integer(1)?)?),
        Op::CompareNumbers(comparison) => Constant::Bool(comparison.evaluate(number(0)?, number(1)?)),
        Op::CompareInts(comparison) if inst.args[0] == inst.args[1] => {
            Constant::Bool(comparison.evaluate(0, 0))
        }
        Op::CompareInts(comparison) => Constant::Bool(comparison.evaluate(integer(0)?, integer(1)?)),
        Op::TableLookup(constants) => *constants.get(int(0)? as usize)?,
        Op::InBounds => Constant::Bool((0..integer(1)?).contains(&integer(0)?)),
        Op::FitsBits(bit_count) => Constant::Bool(fits_bits(integer(0)?, *bit_count)),
        Op::IntToNumber => Constant::number(integer(0)? as f64),
        Op::ExtendInt => Constant::Int64(integer(0)?),
        Op::TruncateInt => Constant::Int(integer(0)? as i32),
        Op::AddBias => Constant::number(number(0)? + ROUNDING_BIAS),
        Op::RemoveBias => Constant::number(number(0)? - ROUNDING_BIAS),
        Op::RoundToInt64 => Constant::Int64(round_to_int64(number(0)?)),
        Op::NumberToInt => Constant::Int(number(0)? as i32),
        Op::NumberToWrappedInt => Constant::Int(wrap_to_int(number(0)?)),
        Op::BoolToInt => Constant::Int(bool(0)?.into()),
        Op::Not => Constant::Bool(!bool(0)?),
        Op::And => Constant::Bool(bool(0)? & bool(1)?),
        Op::Or => Constant::Bool(bool(0)? | bool(1)?),
        Op::EqualStrings => Constant::Bool(constant(0)? == constant(1)?),
        Op::Identical if inst.args[0] == inst.args[1] => Constant::Bool(true),
        Op::Identical => Constant::Bool(number(0)?.to_bits() == number(1)?.to_bits()),
        Op::Is(test) => Constant::Bool(test.evaluate_for_type(&body[inst.args[0]].ty)?),
        _ => return None,
    })
}

/// Rewrites `value` to apply `op` to the first operand of `source` and the reciprocal of its second, if that is a
/// constant with an exact reciprocal.
fn invert_constant(body: &mut Body, value: Value, source: Value, op: NumberOp) -> Option<()> {
    let Inst { ref args, location, .. } = body[source];
    let (operand, reciprocal) = (args[0], get_exact_reciprocal(body.constant(args[1])?.as_number()?)?);
    let constant = body.create(Op::Const(Constant::number(reciprocal)), &[], location);
    body[constant].ty = Type::NUMBER;
    let entry = body.entry();
    body[entry].insts.insert(0, constant);
    body.rewrite(value, Op::Number(op), &[operand, constant]);
    Some(())
}
