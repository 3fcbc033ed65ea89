//! Stack slots for the locals that are not promoted to SSA values.

use brolga_abi::layout::{Rep, WORD};
use brolga_mir::{Body, Local};
use cranelift_codegen::ir::{InstBuilder, StackSlot, types};

use super::state::Lowering;
use crate::data::Placement;
use crate::metadata::LocalSlots;

impl LocalSlots {
    pub(super) fn compute(body: &Body, create_area: impl FnOnce(u32) -> StackSlot) -> LocalSlots {
        let reps = || {
            body.locals
                .values()
                .map(|local| if local.ty.rep() == Rep::Ref { Rep::Boxed } else { local.ty.rep() })
        };
        let boxed_count = reps().filter(|&rep| rep == Rep::Boxed).count() as u32;
        let mut next = [0, boxed_count];
        let placements = reps().map(|rep| {
            let word = &mut next[usize::from(rep != Rep::Boxed)];
            *word += 1;
            Placement { offset: (*word - 1) * WORD, rep }
        });
        LocalSlots {
            placements: placements.collect(),
            area: create_area(body.locals.len() as u32),
            boxed_count,
        }
    }
}

impl Lowering<'_> {
    /// Zero is valid in every representation, and prevents the collector from reading stale pointers.
    pub(super) fn clear_local_slots(&mut self) {
        for word in 0..self.local_slots.placements.len() as u32 {
            let zero = self.emit_i64_constant(0);
            self.clif.ins().stack_store(types::I64, zero, self.local_slots.area, (word * WORD) as i32);
        }
    }

    pub(super) fn lower_load_local(&mut self, local: Local) {
        let area = self.clif.ins().stack_addr(types::I64, self.local_slots.area, 0);
        self.load_result(area, self.local_slots.placements[local]);
    }

    pub(super) fn lower_store_local(&mut self, local: Local) {
        let area = self.clif.ins().stack_addr(types::I64, self.local_slots.area, 0);
        self.store_value(self.body[self.inst].args[0], area, self.local_slots.placements[local]);
    }
}
