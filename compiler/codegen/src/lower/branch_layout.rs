//! Chooses the fall-through target of each branch. Cranelift lays out the second target next, so the condition may be
//! negated.

use brolga_mir::Block;
use cranelift_codegen::ir::condcodes::{CondCode, IntCC};
use cranelift_codegen::ir::{self, InstBuilder, InstructionData};
use cranelift_entity::EntityRef;

use super::state::Lowering;

/// The kind of an edge that starts in a loop. Later variants are better fall-through targets, as an iteration then
/// takes fewer jumps.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum LoopEdgeKind {
    EmptyBackEdge,
    Exit,
    Forward,
}

impl Lowering<'_> {
    /// Terminates the current block with a conditional branch.
    pub(super) fn emit_branch(&mut self, condition: ir::Value, if_true: ir::Block, if_false: ir::Block) {
        if self.is_preferred_fallthrough(if_true, if_false) {
            let negated = self.negate_condition(condition);
            self.clif.ins().brif(negated, if_false, &[], if_true, &[]);
        } else {
            self.clif.ins().brif(condition, if_true, &[], if_false, &[]);
        }
    }

    fn is_preferred_fallthrough(&self, if_true: ir::Block, if_false: ir::Block) -> bool {
        // The CLIF blocks for MIR blocks were created first, in order.
        let to_mir_block =
            |block: ir::Block| (block.index() < self.blocks.len()).then(|| Block::new(block.index()));
        match (to_mir_block(if_true), to_mir_block(if_false)) {
            // gdb's `until` command compares addresses.
            (if_true, if_false) if self.debug_settings.preserves_source_order => if_true < if_false,
            (Some(if_true), Some(if_false)) => {
                self.classify_loop_edge(if_true) > self.classify_loop_edge(if_false)
            }
            _ => false,
        }
    }

    fn classify_loop_edge(&self, target: Block) -> Option<LoopEdgeKind> {
        let header = self.loops.enclosing_headers(self.cfg.dominator(target)).next()?;
        Some(if self.empty_back_edges.contains(target) {
            LoopEdgeKind::EmptyBackEdge
        } else if self.loops.contains(header, target) {
            LoopEdgeKind::Forward
        } else {
            LoopEdgeKind::Exit
        })
    }

    fn negate_condition(&mut self, condition: ir::Value) -> ir::Value {
        let dfg = &self.clif.func.dfg;
        match dfg.value_def(condition).inst().map(|inst| dfg.insts[inst]) {
            Some(InstructionData::IntCompare { cond, args: [a, b], .. }) => {
                self.clif.ins().icmp(cond.complement(), a, b)
            }
            Some(InstructionData::FloatCompare { cond, args: [a, b], .. }) => {
                self.clif.ins().fcmp(cond.complement(), a, b)
            }
            _ => self.clif.ins().icmp_imm_u(IntCC::Equal, condition, 0),
        }
    }
}
