//! Def-use chains, and batched insertion of instructions.

use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;

use crate::ir::*;

/// For each value, its users in order, with their blocks. A user is listed once, however many operands match.
pub type Uses = SecondaryMap<Value, SmallVec<[(Block, Value); 2]>>;

/// Finds the uses of the values for which `is_tracked` returns true.
pub fn find_uses(body: &Body, is_tracked: impl Fn(Value) -> bool) -> Uses {
    let mut uses = Uses::new();
    for (block, data) in &body.blocks {
        for &inst in &data.insts {
            for &arg in body[inst].args.iter().filter(|&&arg| is_tracked(arg)) {
                if uses[arg].last() != Some(&(block, inst)) {
                    uses[arg].push((block, inst));
                }
            }
        }
    }
    uses
}

/// Returns the block of each parameter and attached instruction.
pub fn find_definition_blocks(body: &Body) -> SecondaryMap<Value, Option<Block>> {
    let mut blocks = SecondaryMap::with_capacity(body.insts.len());
    for (block, data) in &body.blocks {
        data.params.iter().chain(&data.insts).for_each(|&value| blocks[value] = Some(block));
    }
    blocks
}

/// Pending insertions, so that a pass can add many instructions and rebuild each block once.
#[derive(Default)]
pub struct Insertions {
    before: SecondaryMap<Value, Vec<Value>>,
}

impl Insertions {
    /// Creates an instruction to insert immediately before `anchor`, after any created earlier.
    pub fn before(&mut self, body: &mut Body, anchor: Value, op: Op, args: &[Value]) -> Value {
        let inst = body.create(op, args, body[anchor].location);
        self.attach_before(anchor, inst);
        inst
    }

    /// As [`Insertions::before`], for an instruction that exists but is in no block.
    pub fn attach_before(&mut self, anchor: Value, inst: Value) {
        self.before[anchor].push(inst);
    }

    /// Replaces the uses of `value` in `user` with a load of `local`.
    pub fn read_local(&mut self, body: &mut Body, user: Value, value: Value, local: Local) {
        let loaded = self.before(body, user, Op::LoadLocal(local), &[]);
        body[user].args.iter_mut().filter(|arg| **arg == value).for_each(|arg| *arg = loaded);
    }

    pub fn commit(self, body: &mut Body) {
        for block in body.blocks.values_mut() {
            if block.insts.iter().any(|&inst| !self.before[inst].is_empty()) {
                block.insts = block
                    .insts
                    .iter()
                    .flat_map(|&inst| self.before[inst].iter().copied().chain([inst]))
                    .collect();
            }
        }
    }
}
