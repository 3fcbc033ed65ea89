//! Loop rotation: moves the exit test to the bottom of the loop, so that each iteration takes one branch, not two.

use std::cell::LazyCell;

use super::duplicate_tails::{duplicate_tails, is_small};
use crate::cfg::{Cfg, Loops};
use crate::ir::*;

/// Requires and preserves canonical form. Returns true if `body` changed.
pub fn rotate_loops(body: &mut Body) -> bool {
    let cfg = Cfg::compute(body);
    let entries =
        list_rotation_edges(body, &cfg, body.blocks.keys().filter(|&block| cfg.is_loop_header(block)));
    duplicate_tails(body, &entries)
}

/// Returns the entry edges of those of `headers` that are small and end in an exit test.
pub fn list_rotation_edges(
    body: &Body,
    cfg: &Cfg,
    headers: impl Iterator<Item = Block>,
) -> Vec<(Block, Block)> {
    let loops = LazyCell::new(|| Loops::compute(body, cfg));
    let mut entries = Vec::new();
    for header in headers.filter(|&header| is_small(body, header)) {
        let Op::Branch(targets) = body[body.terminator(header)].op else { continue };
        if targets.iter().any(|&target| !loops.contains(header, target)) {
            entries.extend(
                cfg.predecessors(header).iter().filter(|&&from| from < header).map(|&from| (from, header)),
            );
        }
    }
    entries
}
