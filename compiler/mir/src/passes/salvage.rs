//! Describes a variable in terms of other values, when the instruction that computed it is about to be removed.

use brolga_abi::layout::ObjectKind;
use cranelift_entity::EntityRef;

use crate::ir::*;

/// Updates the debug marker `binding` if it has an operand that is not in `live`. Adds to `live` only operands that cost
/// nothing: constants, and loads that are about to be promoted.
pub fn salvage_binding(body: &mut Body, binding: Value, live: &mut [bool]) {
    // A string has an offset in the static data, so keeping one for an expression would change the code.
    let is_available = |operand: &Value| match body[*operand].op {
        Op::Const(Constant::String(_)) => live[operand.index()],
        Op::Const(_) | Op::LoadLocal(_) => true,
        _ => live[operand.index()],
    };
    match (&body[binding].op, &body[binding].args[..]) {
        (_, operands) if operands.iter().all(is_available) => {}
        (Op::DebugValue(_), &[value]) if body.constant(value).is_some() => {}
        (&Op::DebugValue(variable), &[value])
            if body.salvages_variables
                && let Some((expression, operands)) = describe_instruction(body, value)
                && operands.iter().all(is_available) =>
        {
            body.rewrite(binding, Op::DebugExpression(variable, Box::new(expression)), &operands)
        }
        _ => body.hide_variable(binding),
    }
    body[binding].args.iter().for_each(|operand| live[operand.index()] = true);
}

/// Returns an expression for the result of `value`, and its operands.
fn describe_instruction(body: &Body, value: Value) -> Option<(DebugExpression, Args)> {
    let Inst { op, args, ty, .. } = &body[value];
    let shape = if let Op::New(shape) = *op { Some(shape) } else { ty.single_shape() };
    let expression = match (op, shape) {
        (_, Some(shape)) if shape.kind().is_callable() => {
            return Some((DebugExpression::Object(shape, Vec::new()), Args::new()));
        }
        (Op::New(_), Some(shape)) if shape.kind() == ObjectKind::Cell => {
            DebugExpression::Object(shape, vec![Field::Contents])
        }
        _ => DebugExpression::from_inst(&body[value])?,
    };
    Some((expression, args.iter().map(|&arg| body.resolve(arg)).collect()))
}
