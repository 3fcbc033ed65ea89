//! Replaces the floating-point uses of a number with conversions of its integer version.

use cranelift_entity::SecondaryMap;

use super::versions::IntegerVersions;
use crate::cfg::Loops;
use crate::ir::*;

/// Converts at each use, so that a use on a cold path costs nothing on a hot one. Uses in inner loops share one
/// conversion outside them. Also commits `versions`.
pub fn convert_uses(body: &mut Body, mut versions: IntegerVersions) {
    let loops = Loops::compute(body, versions.cfg);
    // The integers that equal numbers exactly, and whether each number is cheaper to convert than to compute.
    let mut integers = SecondaryMap::<Value, Option<(Value, bool)>>::new();
    let mut shared_conversions = SecondaryMap::<Value, Option<Value>>::new();
    let originals: Vec<(Value, Block)> =
        versions.blocks.iter().filter_map(|(it, block)| Some((it, (*block)?))).collect();
    for (user, block) in originals {
        let mut has_converted_operand = false;
        for index in 0..body[user].args.len() {
            let number = body.resolve(body[user].args[index]);
            // An error that reports an int's extension does not keep the int alive as well.
            if matches!((&body[user].op, index), (Op::Check(..), 1..)) && body[number].ty == Type::INT {
                body[user].args[index] = versions.get(number).unwrap_or(number);
            }
            let Some((integer, is_converted)) = integers[number] else { continue };
            // Debuggers and error messages show an integer as they show the equal number.
            if body[user].op.is_debug_marker()
                || matches!((&body[user].op, index), (Op::Fail(_), _) | (Op::Check(..), 1..))
            {
                body[user].args[index] = integer;
            } else if is_converted {
                has_converted_operand = true;
                let is_in_inner_loop =
                    versions.blocks[number].is_some_and(|it| loops.depth(it) < loops.depth(block));
                let anchor =
                    if is_in_inner_loop { versions.get_next_instruction(body, number) } else { user };
                let conversion = shared_conversions[number]
                    .filter(|_| is_in_inner_loop)
                    .unwrap_or_else(|| versions.insertions.before(body, anchor, Op::IntToNumber, &[integer]));
                body[conversion].ty = Type::NUMBER;
                body[user].args[index] = conversion;
                if is_in_inner_loop {
                    shared_conversions[number] = Some(conversion);
                }
            }
        }
        if versions.ranges.get_result(user).is_some_and(|result| !result.may_be_negative_zero) {
            let version = versions.get(user);
            integers[user] = match body[user].op {
                Op::IntToNumber => Some((body[user].args[0], true)),
                Op::RemoveBias => version.map(|it| (it, false)),
                _ if versions.is_read_from_storage(body, user) => None,
                Op::Param | Op::Select if body[user].ty.overlaps(&Type::INTEGER) => None,
                Op::Param | Op::Number(NumberOp::Remainder | NumberOp::FloorDivide) => {
                    version.map(|it| (it, true))
                }
                Op::Select | Op::Number(_) => version.map(|it| (it, has_converted_operand)),
                _ => None,
            };
        }
    }
    versions.commit(body);
}
