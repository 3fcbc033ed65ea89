//! Live range splitting at the entry of hot loops.
//!
//! The register allocator splits a value that is live across calls into pieces that it reloads at every use, in loops
//! too. A copy that lives only in the loop is a separate value, so it keeps a register there.

use brolga_abi::layout::Rep;
use brolga_mir::{Block, Op, Value};
use cranelift_codegen::ir::{self, InstBuilder};
use rustc_hash::FxHashMap;

use super::liveness::is_movable;
use super::state::Lowering;

#[derive(Default)]
pub struct LoopCopies {
    /// For the header of each loop that has copies, the values to copy.
    invariants: FxHashMap<Block, Vec<Value>>,
    /// The copy of each value in each loop.
    pub copies: FxHashMap<(Block, Value), ir::Value>,
    /// The header of the innermost loop around the current block.
    pub current_header: Option<Block>,
}

impl LoopCopies {
    pub fn get(&self, value: Value) -> Option<ir::Value> {
        self.copies.get(&(self.current_header?, value)).copied()
    }
}

impl Lowering<'_> {
    /// Chooses the innermost loops that have one entry and no likely call.
    pub(super) fn plan_loop_copies(&mut self) {
        let (body, is_unlikely) = (self.body, self.is_unlikely);
        for blocks in self.loops.innermost(body) {
            let header = blocks[0];
            let entry_count = self.cfg.predecessors(header).iter().filter(|&&from| from < header).count();
            let list_insts = |block: &Block| body[*block].insts.iter().map(|&inst| (inst, &body[inst]));
            let likely_insts = || blocks.iter().filter(|&&block| !is_unlikely[block]).flat_map(list_insts);
            if is_unlikely[header]
                || entry_count > 1
                || likely_insts().any(|(_, inst)| inst.op.is_out_of_line())
            {
                continue;
            }
            let may_collect =
                blocks.iter().flat_map(list_insts).any(|(it, _)| self.liveness.live_after.contains_key(&it));
            let operands = likely_insts().flat_map(|(_, inst)| match inst.op {
                Op::Check(..) => &inst.args[..1],
                _ if inst.op.is_debug_marker() => &[],
                _ => &inst.args[..],
            });
            let mut invariants: Vec<Value> =
                operands.copied().filter(|&it| it < body.get_first_value(header)).collect();
            invariants.sort_unstable();
            invariants.dedup();
            invariants
                .retain(|&it| self.get_constant(it).is_none() && !(may_collect && is_movable(body, it)));
            self.loop_copies.invariants.insert(header, invariants);
        }
    }

    /// If a jump to `target` enters a loop that has copies, emits those, and replaces the non-constant `args` with copies too.
    pub(super) fn emit_loop_copies(&mut self, target: Block, args: &mut [ir::Value]) {
        let Some(invariants) = self.loop_copies.invariants.remove(&target) else { return };
        for value in invariants {
            let original = self.use_current_value(value);
            let copy = self.emit_opaque_copy(original, self.get_rep(value));
            self.loop_copies.copies.insert((target, value), copy);
        }
        for (arg, &param) in args.iter_mut().zip(&self.body[target].params) {
            if self
                .clif
                .func
                .dfg
                .value_def(*arg)
                .inst()
                .is_none_or(|inst| !self.clif.func.dfg.inst_args(inst).is_empty())
            {
                *arg = self.emit_opaque_copy(*arg, self.get_rep(param));
            }
        }
    }

    /// Cranelift has no copy instruction, and looks through an addition of zero. With AVX and BMI2, these operations
    /// have a separate destination, so the allocator does not coalesce them either.
    fn emit_opaque_copy(&mut self, original: ir::Value, rep: Rep) -> ir::Value {
        match rep {
            Rep::Bool => original,
            Rep::Number | Rep::Vector => self.clif.ins().bor(original, original),
            Rep::Boxed | Rep::Ref | Rep::Int | Rep::Int64 => self.clif.ins().rotr_imm_u(original, 0),
        }
    }
}
