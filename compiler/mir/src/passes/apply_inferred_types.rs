//! Applies the inferred types to a function: narrows types and tests, and removes unreachable code.

use crate::get_reported_operands;
use crate::infer::FunctionTypes;
use crate::ir::*;

/// Does not canonicalise or renumber `body`, so that `function_types` remains valid for it.
pub fn apply_inferred_types(body: &mut Body, function_types: &FunctionTypes) {
    for block in body.blocks.keys().filter(|&block| function_types.reached[block]) {
        for index in 0..body[block].params.len() {
            let param = body[block].params[index];
            body[param].ty = function_types.types[param].clone();
        }
        for position in 0..body[block].insts.len() {
            let value = body[block].insts[position];
            if !apply_to_instruction(body, value, function_types) {
                body[block].insts.truncate(position + 1);
                if !body[value].op.is_terminator() {
                    body.append(block, Op::Unreachable, &[], body[value].location);
                }
                break;
            }
        }
    }
}

/// Returns true if control can continue past `value`.
fn apply_to_instruction(body: &mut Body, value: Value, function_types: &FunctionTypes) -> bool {
    let operand = &function_types.operands[value][0];
    let inst = &mut body[value];
    match &mut inst.op {
        Op::Check(test, message) => {
            refine_test(test, operand);
            if test.passes.is_never() {
                let (fail, operands) =
                    (Op::Fail(*message), Args::from_slice(get_reported_operands(&inst.args)));
                body.rewrite(value, fail, &operands);
                return false;
            }
            if test.fails.is_never() {
                body.erase(value);
            }
            return true;
        }
        Op::Is(test) => refine_test(test, operand),
        Op::Load(access) | Op::Store(access) => {
            access.objects = &access.objects & operand;
            if access.objects.is_never() {
                body.rewrite(value, Op::Unreachable, &[]);
                return false;
            }
        }
        Op::Branch(_) | Op::Switch(_) => {
            remove_unreachable_targets(body, value, function_types);
            return true;
        }
        _ => {}
    }
    if !inst.op.has_result() {
        return true;
    }
    inst.ty = function_types.types[value].clone();
    if inst.ty.is_never() {
        return false;
    }
    if let Some(constant) = Constant::from_singleton_type(&inst.ty).filter(|_| inst.op.is_removable()) {
        body.rewrite(value, Op::Const(constant), &[]);
    }
    true
}

fn refine_test(test: &mut TypeTest, operand: &Type) {
    test.fails = &(operand & &test.fails) - &test.passes;
    test.passes = operand & &test.passes;
}

fn remove_unreachable_targets(body: &mut Body, last: Value, function_types: &FunctionTypes) {
    let op = &mut body[last].op;
    let reached: Vec<Block> =
        op.successors().iter().copied().filter(|&target| function_types.reached[target]).collect();
    match (&reached[..], op) {
        ([], _) => body.rewrite(last, Op::Unreachable, &[]),
        (&[only], _) => body.rewrite(last, Op::Jump(only), &[]),
        (_, Op::Switch(switch)) => {
            if let Cases::Shapes(cases) = &mut switch.cases {
                let operand = &function_types.operands[last][0];
                let kept =
                    cases.iter().zip(&switch.targets).filter(|(_, target)| function_types.reached[**target]);
                // If the default is unreachable, the last reachable case becomes the default.
                *cases = kept.map(|(case, _)| case & operand).take(reached.len() - 1).collect();
                switch.targets = reached;
            }
        }
        _ => {}
    }
}
