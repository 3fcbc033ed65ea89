//! Finds the numbers that are computed from fractions. A guard that such a number is whole would usually fail.

use cranelift_entity::SecondaryMap;

use crate::ir::*;
use crate::ranges::convert_to_exact_integer;

/// This is a heuristic, so it follows each back edge once instead of reaching a fixed point. Requires canonical form.
pub fn find_fractions(body: &Body) -> SecondaryMap<Value, bool> {
    let mut is_fraction = SecondaryMap::<Value, bool>::with_capacity(body.insts.len());
    for (value, Inst { op, args, .. }) in body.insts.iter().chain(&body.insts) {
        is_fraction[value] |= match *op {
            Op::Const(constant) => {
                constant.as_number().is_some_and(|it| convert_to_exact_integer(it).is_none())
            }
            Op::Number(NumberOp::Divide | NumberOp::Sqrt) | Op::CallForeign(_) => true,
            Op::Number(NumberOp::Floor | NumberOp::Ceil | NumberOp::FloorDivide) => false,
            Op::Number(_) | Op::Select => args.iter().any(|&arg| is_fraction[arg]),
            Op::Jump(target) => {
                body[target]
                    .params
                    .iter()
                    .zip(args)
                    .for_each(|(&param, &arg)| is_fraction[param] |= is_fraction[arg]);
                false
            }
            _ => false,
        };
    }
    is_fraction
}
