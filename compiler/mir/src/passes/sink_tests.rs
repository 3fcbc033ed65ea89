//! Repeats a type test before each branch on it. Such a test expands to branches, so its shared result would cost more
//! than the test.

use super::canonicalize::canonicalize;
use crate::ir::*;
use crate::uses::{Insertions, find_uses};

/// Requires and preserves canonical form. Returns true if `body` changed.
pub fn sink_tests(body: &mut Body) -> bool {
    let uses = find_uses(body, |value| matches!(body[value].op, Op::Is(_)));
    let (mut insertions, original_count) = (Insertions::default(), body.insts.len());
    for (test, users) in uses.iter() {
        for &(block, branch) in users {
            let is_shared = users.len() > 1 || test < body.get_first_value(block);
            if is_shared && matches!(body[branch].op, Op::Branch(_)) {
                let copy = body.insts.push(Inst { location: body[branch].location, ..body[test].clone() });
                insertions.attach_before(branch, copy);
                body[branch].args[0] = copy;
            }
        }
    }
    let has_changed = body.insts.len() > original_count;
    if has_changed {
        insertions.commit(body);
        canonicalize(body);
    }
    has_changed
}
