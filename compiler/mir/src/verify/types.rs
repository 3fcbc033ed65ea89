//! Checks the number and types of operands, and the type of each result, against the table of operation properties
//! and the declarations of blocks, functions, locals, globals and fields.
//!
//! A use may rely on a dominating type test, or on a fact that inference has since discarded, so an operand's type
//! need not be a subtype of the required one. The two must overlap wherever the instruction is reachable. In
//! particular, an int never converts implicitly. The interpreter checks the exact rule on each executed value.

use std::cell::LazyCell;
use std::iter;

use crate::infer::FunctionTypes;
use crate::ir::*;
use crate::text::Printer;

pub fn verify_types(program: &Program, function: FuncId, body: &Body) -> Result<(), String> {
    let mut mismatches = Vec::new();
    for (value, inst) in &body.insts {
        let expected = program.get_operand_types(function, body, inst);
        if expected.len() != inst.args.len() {
            return Err(format!("{value} has {} operands, expected {}", inst.args.len(), expected.len()));
        }
        let operands = iter::zip(&inst.args, expected).map(|(&arg, expected)| (arg, expected));
        let result = program.get_result_type(body, inst).map(|bound| (value, bound));
        let is_disjoint = |(checked, expected): &(Value, Type)| !body[*checked].ty.overlaps(expected);
        mismatches.extend(operands.chain(result).filter(is_disjoint).map(|mismatch| (value, mismatch)));
    }
    // A front end may emit ill-typed code after a check that always fails.
    let function_types = LazyCell::new(|| FunctionTypes::compute(program, function, body));
    for (value, (checked, expected)) in mismatches {
        let mut narrowed_operands = function_types.operands[value].iter().take(body[value].args.len());
        let is_reachable = !narrowed_operands.any(Type::is_never);
        // A declared type of never records that inference has proved every such use unreachable.
        if is_reachable && !body[checked].ty.is_never() && !expected.is_never() {
            let printer = Printer::new(program);
            let [found, expected] = [&body[checked].ty, &expected].map(|ty| printer.format_type(ty));
            let role = if checked == value { "result".to_owned() } else { format!("operand {checked}") };
            return Err(format!("the {role} of {value} has type {found}, expected {expected}"));
        }
    }
    Ok(())
}
