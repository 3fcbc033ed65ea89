//! Lowers each block in order, and dispatches each instruction by its operation.

use brolga_abi::layout::Rep;
use brolga_abi::runtime_function::RuntimeFunction;
use brolga_mir::{Block, Op, Value};
use cranelift_codegen::ir::SourceLoc;

use super::liveness;
use super::state::Lowering;
use crate::context::Hotness;
use crate::convention::get_clif_type;
use crate::metadata::{CallInfo, InstMarker};

impl Lowering<'_> {
    pub(super) fn lower_body(&mut self) {
        let body = self.body;
        self.clif.append_block_params_for_function_params(self.blocks[body.entry()]);
        if self.hotness != Hotness::Cold && self.is_fully_optimized {
            self.plan_loop_copies();
        }
        for (block, data) in body.blocks.iter().skip(1) {
            for &param in &data.params {
                self.clif.append_block_param(self.blocks[block], get_clif_type(self.get_rep(param)));
            }
            let is_cold = |&inst: &Value| {
                matches!(body[inst].op, Op::Fail(_) | Op::Unreachable | Op::Runtime(RuntimeFunction::Probe))
            };
            if self.is_unlikely[block]
                || self.empty_back_edges.contains(block)
                || data.insts.iter().any(is_cold)
            {
                self.clif.set_cold_block(self.blocks[block]);
            }
        }
        for (block, data) in &body.blocks {
            self.start_block(block);
            self.fused_test = self.find_fusable_test(block);
            for (position, &inst) in data.insts.iter().enumerate() {
                self.emit_statement_anchor(block, position);
                if self.fused_test != Some(inst) {
                    self.lower_instruction(inst);
                }
            }
            self.record_loaded_roots(block);
        }
    }

    fn start_block(&mut self, block: Block) {
        let body = self.body;
        self.clif.switch_to_block(self.blocks[block]);
        if !self.cfg.is_loop_header(block) {
            self.clif.seal_block(self.blocks[block]);
        }
        self.is_hot_block = self.hotness.is_hot_block(self.loops, block);
        self.is_unlikely_block = self.is_unlikely[block];
        self.loop_copies.current_header = self.loops.enclosing_headers(block).next();
        self.merge_loaded_roots(block);
        self.nursery_objects.clear();
        self.biased_sums.clear();
        let mut clif_params = self.clif.block_params(self.blocks[block]).to_vec().into_iter();
        for (index, &param) in body[block].params.iter().enumerate() {
            let rep = if block == body.entry() {
                self.convention.parameters[index]
            } else {
                Some(self.get_rep(param))
            };
            self.inst = param;
            if let Some(rep) = rep {
                self.set_marker(None);
                self.define_result(clif_params.next().expect("each passed parameter has a CLIF value"), rep);
            }
        }
        if block == body.entry() {
            self.clear_local_slots();
        }
    }

    /// Returns the test that can be fused into the branch of `block`: it expands to control flow, and the branch is its
    /// only use.
    fn find_fusable_test(&self, block: Block) -> Option<Value> {
        let body = self.body;
        let mut insts =
            body[block].insts.iter().rev().filter(|&&inst| !matches!(body[inst].op, Op::Const(_)));
        let (last, test) = (&body[*insts.next()?], *insts.find(|&&inst| !body[inst].op.is_debug_marker())?);
        let is_tested =
            matches!(last.op, Op::Branch(_)) && last.args[0] == test && self.use_counts[test] == 1;
        (is_tested && matches!(body[test].op, Op::Is(_) | Op::EqualStrings)).then_some(test)
    }

    /// Attributes the code emitted next to the current instruction.
    pub(super) fn set_marker(&mut self, call: Option<CallInfo>) {
        self.clif.set_srcloc(SourceLoc::new(self.markers.len() as u32));
        let returns = call.as_ref().is_some_and(|call| call.message.is_none());
        let is_safepoint = returns && self.liveness.live_after.contains_key(&self.inst);
        self.markers.push(InstMarker { inst: self.inst, call, is_safepoint });
    }

    fn lower_instruction(&mut self, inst: Value) {
        let brolga_mir::Inst { op, args, .. } = &self.body[inst];
        // A debugger may jump to a statement.
        self.context_pointer.take_if(|_| *op == Op::Statement);
        if matches!(op, Op::Const(_)) || op.is_debug_marker() {
            return;
        }
        self.inst = inst;
        self.set_marker(None);
        if !matches!(op, Op::CallDirect(_) | Op::New(_) | Op::Check(..)) {
            args.iter().for_each(|&arg| self.ensure_loaded(arg));
        }
        match op {
            Op::LoadLocal(local) => self.lower_load_local(*local),
            Op::StoreLocal(local) => self.lower_store_local(*local),
            Op::LoadGlobal(global) => {
                let context = self.emit_context_pointer();
                self.load_result(context, self.data.statics.globals[*global]);
            }
            Op::StoreGlobal(global) | Op::DefineGlobal(global) => {
                let context = self.emit_context_pointer();
                self.store_value(args[0], context, self.data.statics.globals[*global]);
            }

            Op::Is(_) | Op::EqualStrings => {
                let condition_value = self.materialize_bool(|this, if_true, if_false| {
                    this.branch_on_instruction(inst, if_true, if_false)
                });
                self.define_result(condition_value, Rep::Bool);
            }
            Op::Check(test, message) => self.lower_check(test, *message),
            Op::Concat => self.lower_concat(),
            Op::TableLookup(constants) => self.lower_table_lookup(constants),

            Op::New(shape) => self.lower_new(*shape),
            Op::Load(access) => self.lower_load(access),
            Op::Store(access) => self.lower_store(access),
            Op::NewArray(shape)
                if let Some(capacity) = liveness::get_inline_capacity(self.body, self.inst) =>
            {
                self.lower_small_array(*shape, capacity);
            }
            Op::NewArray(shape) => self.lower_runtime_call(
                RuntimeFunction::NewArray,
                Some((0, self.data.layouts.get_header_shape(*shape).0)),
            ),
            Op::CopyArray if self.inlined_calls.contains(&inst) => self.lower_unlikely_copy(),
            Op::CopyArray => self.lower_runtime_call(RuntimeFunction::CopyArray, None),
            Op::LoadElement => self.lower_load_element(),
            Op::StoreElement => self.lower_store_element(),
            Op::ClearElement => self.lower_clear_element(),
            Op::Splat => self.lower_splat(),
            Op::Vector(op) => self.lower_vector_op(*op),
            Op::LoadVector(offset) => self.lower_load_vector(*offset),
            Op::StoreVector(offset) => self.lower_store_vector(*offset),
            Op::AddKey => self.lower_runtime_call(RuntimeFunction::AddKey, None),

            Op::GetProperty(name) | Op::Lookup(name) => self.lower_get_property(*name),
            Op::SetProperty(name) => self.lower_set_property(*name),
            Op::LookupInClass(name) => {
                self.lower_runtime_call(RuntimeFunction::LookupInClass, Some((1, name.as_u32())))
            }
            Op::BindMethod => self.lower_runtime_call(RuntimeFunction::BindMethod, None),
            Op::Call | Op::Invoke(_) => self.lower_generic_call(),
            Op::CallDirect(callee) => self.lower_direct_call(*callee),
            Op::CallNative(symbol) => self.lower_native_call(*symbol),
            Op::CallForeign(name) => self.lower_foreign_call(*name),
            Op::Runtime(RuntimeFunction::Probe) => self.lower_probe(),
            &Op::Runtime(function) => match Self::get_inline_lowering(function) {
                Some(lower_inline) if self.inlined_calls.contains(&inst) => lower_inline(self),
                _ => self.lower_runtime_call(function, None),
            },
            Op::CheckStack => self.lower_check_stack(),

            Op::Jump(target) => self.lower_jump(*target),
            &Op::Branch([if_true, if_false]) => {
                self.branch_on_value(args[0], self.blocks[if_true], self.blocks[if_false])
            }
            Op::Switch(switch) => self.lower_switch(switch),
            Op::Return => self.lower_return(),
            Op::Fail(message) => self.lower_fail(*message),
            Op::Unreachable => self.emit_trap(),
            _ => self.lower_arithmetic(op),
        }
    }
}
