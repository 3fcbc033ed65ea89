//! Constant folding alone, in one scan, for code that runs too rarely to repay GVN.

use std::mem::discriminant;

use super::canonicalize::canonicalize;
use super::fold::fold_instruction;
use crate::ir::*;

/// Requires and preserves canonical form. Returns true if `body` changed.
pub fn fold_constants(body: &mut Body) -> bool {
    let mut has_changed = false;
    for value in body.insts.keys() {
        if has_changed {
            body.resolve_arguments(value);
        }
        let Inst { op, args, .. } = &body[value];
        if !args.is_empty() && args.iter().all(|&arg| body.constant(arg).is_some()) {
            let before = discriminant(op);
            fold_instruction(body, value);
            has_changed |= discriminant(&body[value].op) != before;
        }
    }
    if has_changed {
        canonicalize(body);
    }
    has_changed
}
