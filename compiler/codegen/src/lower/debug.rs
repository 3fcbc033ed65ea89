//! Debugger support: statement anchors and value labels.

use brolga_mir::{Block, DebugExpression, Op, Value};
use cranelift_codegen::ir::{InstBuilder, StackSlotData, StackSlotKind, ValueLabel, types};
use rustc_hash::FxHashSet;

use super::state::Lowering;

impl Lowering<'_> {
    /// Emits a dummy store to provide a breakpoint address, at a statement that might have no code, and at the entry of
    /// a function that begins with a loop.
    pub(super) fn emit_statement_anchor(&mut self, block: Block, position: usize) {
        if !self.debug_settings.preserves_source_order {
            return;
        }
        let body = self.body;
        let (earlier, rest) = body[block].insts.split_at(position);
        let is_statement = |inst: &Value| body[*inst].op == Op::Statement;
        let is_needed = match body[rest[0]].op {
            Op::Statement => {
                let mut statement_insts = rest[1..].iter().take_while(|inst| !is_statement(inst));
                !statement_insts.any(|&inst| always_emits_code(&body[inst].op))
            }
            Op::Jump(_) => block == body.entry() && !earlier.iter().any(is_statement),
            _ => false,
        };
        if is_needed {
            self.inst = rest[0];
            self.set_marker(None);
            let new_slot =
                || self.clif.create_sized_stack_slot(StackSlotData::new(StackSlotKind::ExplicitSlot, 1, 0));
            let anchor_slot = *self.debug_settings.anchor_slot.get_or_insert_with(new_slot);
            let zero = self.clif.ins().iconst(types::I8, 0);
            self.clif.ins().stack_store(types::I64, zero, anchor_slot, 0);
        }
    }

    /// Adds a Cranelift value label to each value that a debugger may read: the operands of debug markers and of direct
    /// calls, the block parameters, which a jump may bind to a variable, and the values from which it can compute those.
    /// The label is the MIR value's index.
    pub(super) fn label_values(&mut self) {
        if !self.debug_settings.labels_values {
            return;
        }
        self.clif.func.dfg.collect_debug_info();
        let is_reader =
            |op: &Op| op.is_debug_marker() || self.is_fully_optimized && matches!(op, Op::CallDirect(_));
        let readers = self.body.insts.values().filter(|inst| is_reader(&inst.op));
        let params = self.body.blocks.values().flat_map(|block| &block.params);
        let mut bound_values: FxHashSet<Value> =
            readers.flat_map(|reader| &reader.args).chain(params).copied().collect();
        let recomputable = bound_values.iter().map(|&value| &self.body[value]);
        let recomputable = recomputable.filter(|inst| DebugExpression::from_inst(inst).is_some());
        bound_values.extend(recomputable.flat_map(|inst| &inst.args).collect::<Vec<_>>());
        let originals = bound_values.iter().filter_map(|&value| Some((value, self.values[value].expand()?)));
        let copies = self.loop_copies.copies.iter().map(|(&(_, value), &copy)| (value, copy));
        for (value, clif_value) in originals.chain(copies.filter(|(value, _)| bound_values.contains(value))) {
            let clif_value = self.clif.func.dfg.resolve_aliases(clif_value);
            self.clif.set_val_label(clif_value, ValueLabel::from_u32(value.as_u32()));
        }
    }
}

fn always_emits_code(op: &Op) -> bool {
    !op.is_removable() && !op.is_debug_marker() && !matches!(op, Op::Jump(_))
}
