//! Blocks, jumps, branches, returns and failures.

use std::mem::offset_of;

use brolga_abi::context::{Context, Stub};
use brolga_abi::layout::{Rep, WORD};
use brolga_abi::message::{MAX_OPERANDS, count_operands};
use brolga_mir::{Block, Cases, Op, StringId, Switch, Type, TypeTest, Value, get_reported_operands};
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{self, BlockArg, InstBuilder, TrapCode, types};
use smallvec::SmallVec;

use super::state::Lowering;
use super::switch::{KeyRange, fill_gaps, merge_adjacent_ranges};
use crate::metadata::CallInfo;

impl Lowering<'_> {
    /// Switches to `block` and seals it. All jumps to it must have been emitted.
    pub(super) fn enter_block(&mut self, block: ir::Block) {
        if self.is_unlikely_block {
            self.clif.set_cold_block(block);
        }
        self.clif.switch_to_block(block);
        self.clif.seal_block(block);
    }

    pub(super) fn create_cold_block(&mut self) -> ir::Block {
        let block = self.clif.create_block();
        self.clif.set_cold_block(block);
        block
    }

    pub(super) fn emit_jump(&mut self, target: ir::Block) {
        self.clif.ins().jump(target, &[]);
    }

    /// Branches to `failure_block` if `condition` is false, and continues in a new block.
    pub(super) fn emit_guard(&mut self, condition: ir::Value, failure_block: ir::Block) {
        let next = self.clif.create_block();
        self.emit_branch(condition, next, failure_block);
        self.enter_block(next);
    }

    pub(super) fn emit_trap(&mut self) {
        self.clif.ins().trap(TrapCode::unwrap_user(1));
    }

    pub(super) fn lower_jump(&mut self, target: Block) {
        let params = self.body[target].params.iter().enumerate();
        let mut args: SmallVec<[ir::Value; 8]> =
            params.map(|(index, &param)| self.use_arg(index, self.get_rep(param))).collect();
        self.emit_loop_copies(target, &mut args);
        let args: SmallVec<[BlockArg; 8]> = args.into_iter().map(Into::into).collect();
        self.clif.ins().jump(self.blocks[target], &args);
    }

    /// Terminates the current block. A fused test branches directly to the targets.
    pub(super) fn branch_on_value(&mut self, condition: Value, if_true: ir::Block, if_false: ir::Block) {
        if self.fused_test.take_if(|test| *test == condition).is_some() {
            return self.branch_on_instruction(condition, if_true, if_false);
        }
        let condition_value = self.use_value(condition, Rep::Bool);
        self.emit_branch(condition_value, if_true, if_false);
    }

    pub(super) fn branch_on_instruction(&mut self, test: Value, if_true: ir::Block, if_false: ir::Block) {
        let inst = &self.body[test];
        match &inst.op {
            Op::Is(test) => self.branch_on_test(inst.args[0], test, if_true, if_false),
            _ => self.branch_on_equal_strings([inst.args[0], inst.args[1]], if_true, if_false),
        }
    }

    pub(super) fn lower_switch(&mut self, Switch { cases, targets }: &Switch) {
        let default = self.blocks[targets[targets.len() - 1]];
        match cases {
            Cases::Ints(cases) => {
                // Subtracting the minimum case makes the keys unsigned and preserves their order.
                let min_case = cases.iter().flatten().map(|&(low, _)| low).min().unwrap_or(0);
                let to_key = |n: i32| u64::from(n.abs_diff(min_case));
                let mut ranges = Vec::new();
                for (case_ranges, &target) in cases.iter().zip(targets) {
                    let target = self.blocks[target];
                    ranges.extend(case_ranges.iter().map(|&(low, high)| KeyRange {
                        low: to_key(low),
                        high: to_key(high),
                        target,
                    }));
                }
                fill_gaps(&mut ranges, default);
                let value = self.use_arg(0, Rep::Int);
                let key = self.subtract_constant(value, u64::from(min_case as u32));
                self.branch_on_ranges(key, &merge_adjacent_ranges(ranges), 0);
            }
            Cases::Shapes(cases) => {
                let default_type = &self.body[self.body[self.inst].args[0]].ty & &Type::OBJECT;
                let listed = cases.iter().cloned().zip(targets.iter().map(|&target| self.blocks[target]));
                let cases: Vec<_> = listed.chain([(default_type, default)]).collect();
                let object = self.use_arg(0, Rep::Ref);
                self.branch_on_header(object, &cases);
            }
        }
    }

    pub(super) fn lower_return(&mut self) {
        let result = self.convention.result.map(|rep| self.use_arg(0, rep));
        self.clif.ins().return_(result.as_slice());
    }

    pub(super) fn lower_check(&mut self, test: &TypeTest, message: StringId) {
        let (passed, failed) = (self.clif.create_block(), self.create_cold_block());
        self.branch_on_test(self.body[self.inst].args[0], test, passed, failed);
        self.enter_block(failed);
        // A reference that is reloaded for the error is not available on the path that passes.
        let loaded_count = self.loaded_roots.len();
        self.emit_failure(message, get_reported_operands(&self.body[self.inst].args));
        self.loaded_roots.truncate(loaded_count);
        self.enter_block(passed);
    }

    pub(super) fn lower_fail(&mut self, message: StringId) {
        self.emit_failure(message, &self.body[self.inst].args);
    }

    pub(super) fn lower_check_stack(&mut self) {
        let pointer = self.clif.ins().get_stack_pointer(types::I64);
        let limit = self.load_context_field(offset_of!(Context, stack_limit));
        let is_within_limit = self.clif.ins().icmp(IntCC::UnsignedGreaterThanOrEqual, pointer, limit);
        let (passed, exhausted) = (self.clif.create_block(), self.create_cold_block());
        self.emit_branch(is_within_limit, passed, exhausted);
        self.enter_block(exhausted);
        self.call_stub(Stub::StackExhausted, &[], CallInfo::default());
        self.emit_jump(passed);
        self.enter_block(passed);
    }

    fn emit_failure(&mut self, template: StringId, operands: &[Value]) {
        let operand_count = count_operands(self.program.text(template)).min(operands.len()).min(MAX_OPERANDS);
        for (index, &operand) in operands[..operand_count].iter().enumerate() {
            // A number has the same bits boxed and unboxed.
            let word = match self.get_rep(operand) {
                Rep::Number => self.use_value(operand, Rep::Number),
                rep @ (Rep::Int | Rep::Int64) => {
                    let int = self.use_value(operand, rep);
                    self.clif.ins().fcvt_from_sint(types::F64, int)
                }
                _ => self.use_value(operand, Rep::Boxed),
            };
            self.store_context_field(word, offset_of!(Context, failure_operands) + index * WORD as usize);
        }
        let message = Some((template, operand_count as u32));
        self.call_stub(Stub::Fail, &[], CallInfo { roots: Vec::new(), message });
        self.emit_trap();
    }
}
