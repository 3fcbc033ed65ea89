//! Spills and reloads GC roots, so that the collector can find and update them.

use brolga_abi::layout::WORD;
use brolga_mir::{Block, Value};
use cranelift_codegen::ir::{self, InstBuilder, types};
use cranelift_frontend::Variable;

use super::liveness::is_movable;
use super::state::Lowering;
use crate::metadata::RootSlot;

impl Lowering<'_> {
    /// Records the CLIF value of an instruction or parameter, and stores it to its root slot if it has one.
    pub(super) fn define_value(&mut self, value: Value, clif_value: ir::Value) {
        self.values[value] = clif_value.into();
        if let Some(variable) = self.get_variable(value) {
            self.clif.def_var(variable, clif_value);
        }
        if let Some(slot) = self.liveness.slots[value] {
            self.store_root(slot, clif_value);
            self.loaded_roots.push(value);
        }
    }

    /// Returns the CLIF value of `value`, reloaded if a safepoint has invalidated it.
    pub(super) fn use_current_value(&mut self, value: Value) -> ir::Value {
        if let Some(copy) = self.loop_copies.get(value) {
            return copy;
        }
        self.ensure_loaded(value);
        match self.get_variable(value) {
            Some(variable) => self.clif.use_var(variable),
            None => self.values[value].expect("a value is defined before it is used"),
        }
    }

    /// Reloads `value` from its root slot if needed. An instruction that expands to control flow must first call this
    /// for its operands, so that `loaded_roots` is valid on all its paths.
    pub(super) fn ensure_loaded(&mut self, value: Value) {
        if let Some(slot) = self.liveness.slots[value]
            && !self.loaded_roots.contains(&value)
        {
            self.reload_root(value, slot);
            self.loaded_roots.push(value);
        }
    }

    /// Returns the roots of a call that the current instruction makes unconditionally, and invalidates all loaded
    /// references.
    pub(super) fn collect_call_roots(&mut self) -> Vec<RootSlot> {
        let Some(live) = self.liveness.live_after.get(&self.inst) else { return Vec::new() };
        self.loaded_roots.clear();
        self.nursery_objects.clear();
        let slot = |value| {
            self.liveness.slots[value].expect("a reference that is live across a call has a root slot")
        };
        live.iter().map(|&value| (slot(value), self.get_rep(value))).collect()
    }

    /// Emits a slow-path call. Spills the instruction's reference operands and all live references before it, and
    /// reloads them afterwards.
    pub(super) fn with_saved_references<T>(&mut self, call: impl FnOnce(&mut Self, Vec<RootSlot>) -> T) -> T {
        let mut live = self.liveness.live_after[&self.inst].clone();
        live.extend(self.body[self.inst].args.iter().filter(|&&arg| is_movable(self.body, arg)));
        live.sort_unstable();
        live.dedup();

        let mut next_temporary_slot = self.liveness.slot_count;
        let mut roots = Vec::with_capacity(live.len());
        for &value in &live {
            let slot = self.liveness.slots[value].unwrap_or_else(|| {
                let clif_value = self.use_current_value(value);
                self.store_root(next_temporary_slot, clif_value);
                next_temporary_slot += 1;
                next_temporary_slot - 1
            });
            roots.push((slot, self.get_rep(value)));
        }
        self.root_slot_count = self.root_slot_count.max(next_temporary_slot);

        let result = call(self, roots.clone());
        for (value, (slot, _)) in live.into_iter().zip(roots) {
            if self.liveness.slots[value].is_none() || self.loaded_roots.contains(&value) {
                self.reload_root(value, slot);
            }
        }
        self.nursery_objects.clear();
        result
    }

    /// Sets `loaded_roots` to its intersection over the forward predecessors of `block`.
    pub(super) fn merge_loaded_roots(&mut self, block: Block) {
        let mut predecessors =
            self.cfg.predecessors(block).iter().filter(|&&predecessor| predecessor < block);
        self.loaded_roots.clear();
        if let Some(&first) = predecessors.next().filter(|_| !self.liveness.loop_collects[block]) {
            self.loaded_roots.clone_from(&self.loaded_roots_at_exit[first]);
        }
        for &predecessor in predecessors {
            self.loaded_roots.retain(|value| self.loaded_roots_at_exit[predecessor].contains(value));
        }
    }

    pub(super) fn record_loaded_roots(&mut self, block: Block) {
        let live_out = &self.liveness.live_out[block];
        let live = self.loaded_roots.iter().copied().filter(|value| live_out.binary_search(value).is_ok());
        self.loaded_roots_at_exit[block] = live.collect();
    }

    fn get_variable(&self, value: Value) -> Option<Variable> {
        self.liveness.variables[value].map(|index| self.variables[index as usize])
    }

    fn store_root(&mut self, slot: u32, clif_value: ir::Value) {
        self.clif.ins().stack_store(types::I64, clif_value, self.root_slot_area, (slot * WORD) as i32);
    }

    fn reload_root(&mut self, value: Value, slot: u32) {
        let clif_value =
            self.clif.ins().stack_load(types::I64, types::I64, self.root_slot_area, (slot * WORD) as i32);
        self.clif.def_var(self.get_variable(value).expect("a root has a variable"), clif_value);
    }
}
