//! SSA repair for passes that clone loops.

use cranelift_entity::SecondaryMap;

use super::canonicalize::canonicalize;
use super::ssa::promote_locals;
use crate::ir::*;
use crate::uses::{Insertions, find_definition_blocks};

/// Moves the constants of `blocks` to the entry block. If they were cloned, their merges would not be constants.
pub fn move_constants_to_entry<'a>(body: &mut Body, blocks: impl IntoIterator<Item = &'a Block>) {
    let mut constants = Vec::new();
    for &block in blocks {
        let Body { blocks, insts, .. } = &mut *body;
        constants.extend(blocks[block].insts.extract_if(.., |inst| matches!(insts[*inst].op, Op::Const(_))));
    }
    let entry = body.entry();
    body[entry].insts.splice(0..0, constants);
}

/// The values that have a second definition, which paths out of a cloned loop may take.
#[derive(Default)]
pub struct Definitions(Vec<(Value, Value, Block)>);

impl Definitions {
    /// Records that `clone` replaces `original` from the end of `block` on. `block` must define `clone`.
    pub fn add(&mut self, original: Value, clone: Value, block: Block) {
        self.0.push((original, clone, block));
    }

    /// Makes each use of an original outside its own block read the most recent definition. Restores canonical form.
    pub fn repair_ssa(self, body: &mut Body) {
        let definition_blocks = find_definition_blocks(body);
        let mut is_cloned = SecondaryMap::<Value, bool>::new();
        self.0.iter().for_each(|&(original, ..)| is_cloned[original] = true);
        let (mut locals, mut insertions) =
            (SecondaryMap::<Value, Option<Local>>::new(), Insertions::default());
        for (user, &block) in definition_blocks.iter() {
            for value in body[user].args.clone() {
                if block.is_some() && is_cloned[value] && definition_blocks[value] != block {
                    let local =
                        *locals[value].get_or_insert_with(|| body.new_temporary(body[value].ty.clone()));
                    insertions.read_local(body, user, value, local);
                }
            }
        }
        let originals = locals.keys().filter_map(|value| Some((value, value, definition_blocks[value]?)));
        for (original, definition, block) in self.0.into_iter().chain(originals) {
            if let Some(local) = locals[original] {
                insertions.before(body, body.terminator(block), Op::StoreLocal(local), &[definition]);
            }
        }
        insertions.commit(body);
        canonicalize(body);
        promote_locals(body);
    }
}
