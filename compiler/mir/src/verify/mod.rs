//! The MIR verifier. `structure` and `types` list the rules that it checks.

mod structure;
mod types;

use crate::ir::*;

/// Checks `body`, which is the definition of `function` but may be detached. Returns the first error.
pub fn verify_body(program: &Program, function: FuncId, body: &Body) -> Result<(), String> {
    structure::verify_structure(program, function, body)?;
    types::verify_types(program, function, body)
}

/// Checks what code generation requires in addition to [`verify_body`]: each value has a machine representation,
/// each callee is defined, and no generic operator remains.
pub fn verify_for_codegen(program: &Program, body: &Body) -> Result<(), String> {
    for (value, Inst { op, ty, .. }) in &body.insts {
        if op.has_result() && ty.overlaps(&Type::INTEGER) && ![Type::INT, Type::INT64].contains(ty) {
            return Err(format!("{value} may be an int or another type, which has no representation"));
        }
        if matches!(op, Op::Equal | Op::Add(..)) || matches!(op, Op::Note(_)) && !program.marks_writes {
            return Err(format!("{value} has an operation that cannot be compiled"));
        }
        if let &Op::CallDirect(callee) = op
            && let Function { name, definition: Definition::Declared, .. } = &program.functions[callee]
        {
            return Err(format!("{value} calls {name}, which is declared but not defined"));
        }
    }
    Ok(())
}
