//! Duplicates a return into its predecessors, because a value that is merged only to be returned is often spilled.

use super::canonicalize::canonicalize;
use crate::ir::*;

/// Requires and preserves canonical form. Returns true if `body` changed.
pub fn duplicate_returns(body: &mut Body) -> bool {
    let mut has_changed = false;
    // In reverse order, a merge block that only jumps to another has become a return before its own predecessors are
    // visited.
    for block in body.blocks.keys().rev() {
        let jump = body.terminator(block);
        if let Op::Jump(target) = body[jump].op
            && let (&[param], &[only]) = (&body[target].params[..], &body[target].insts[..])
            && body[only].op == Op::Return
            && body[only].args[..] == [param]
        {
            let result = body[jump].args[0];
            body.rewrite(jump, Op::Return, &[result]);
            has_changed = true;
        }
    }
    if has_changed {
        canonicalize(body);
    }
    has_changed
}
