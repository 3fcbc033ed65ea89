//! Calls to compiled functions, C functions, runtime functions and runtime stubs.

use std::mem::offset_of;

use brolga_abi::context::{Context, Stub};
use brolga_abi::layout::{Rep, WORD};
use brolga_abi::runtime_function::RuntimeFunction;
use brolga_mir::{Constant, FuncId, StringId};
use cranelift_codegen::ir::{
    self, AbiParam, ExtFuncData, ExternalName, InstBuilder, MemFlagsData, Signature,
};
use cranelift_codegen::ir::{StackSlotData, StackSlotKind, types};
use cranelift_codegen::isa::CallConv;
use smallvec::SmallVec;

use super::state::Lowering;
use crate::convention::create_signature;
use crate::metadata::{CallInfo, RootSlot};
use crate::symbol::Symbol;

pub type CallArguments = SmallVec<[ir::Value; 8]>;

impl Lowering<'_> {
    pub(super) fn lower_direct_call(&mut self, callee: FuncId) {
        let convention = self.conventions.get(self.program, callee);
        let passed = convention.parameters.iter().enumerate();
        let args: CallArguments =
            passed.filter_map(|(index, rep)| Some(self.use_arg(index, (*rep)?))).collect();
        let function = self.import_function(Symbol::Function(callee), || convention.to_signature());
        let call = CallInfo { roots: self.collect_call_roots(), message: None };
        let result = self.emit_marked_call(call, |this| this.clif.ins().call(function, &args));
        match result.zip(convention.result) {
            Some((result, rep)) => self.define_result(result, rep),
            None => {
                let unused = self.emit_constant(Constant::Nil, Rep::Ref);
                self.define_result(unused, Rep::Ref);
            }
        }
    }

    pub(super) fn lower_foreign_call(&mut self, name: StringId) {
        let args: CallArguments =
            (0..self.body[self.inst].args.len()).map(|index| self.use_arg(index, Rep::Number)).collect();
        let create_f64_signature =
            || create_signature(CallConv::SystemV, args.iter().map(|_| Rep::Number), Some(Rep::Number));
        let function = self.import_function(Symbol::Foreign(name), create_f64_signature);
        let call = self.clif.ins().call(function, &args);
        self.define_result(self.clif.inst_results(call)[0], Rep::Number);
    }

    pub(super) fn lower_native_call(&mut self, symbol: StringId) {
        let count = self.body[self.inst].args.len() as u32;
        let slot = StackSlotData::new(StackSlotKind::ExplicitSlot, count * WORD, WORD.ilog2() as u8);
        let slot = self.clif.create_sized_stack_slot(slot);
        let arguments_address = self.clif.ins().stack_addr(types::I64, slot, 0);
        for index in 0..count {
            let argument = self.use_arg(index as usize, Rep::Boxed);
            self.clif.ins().store(
                MemFlagsData::trusted(),
                argument,
                arguments_address,
                (index * WORD) as i32,
            );
        }
        let function = self.import_function(Symbol::Foreign(symbol), || Signature::new(CallConv::SystemV));
        let function = self.clif.ins().func_addr(types::I64, function);
        let args = [
            function,
            self.emit_i32_constant(symbol.as_u32()),
            arguments_address,
            self.emit_i32_constant(count),
        ];
        let roots = self.collect_call_roots();
        let result = self
            .call_runtime_function(RuntimeFunction::CallNative, &args, roots)
            .expect("the runtime function has a result");
        self.define_result(result, Rep::Boxed);
    }

    pub(super) fn emit_function_address(&mut self, function: FuncId) -> ir::Value {
        let convention = self.conventions.get(self.program, function);
        let function = self.import_function(Symbol::Function(function), || convention.to_signature());
        self.clif.ins().func_addr(types::I64, function)
    }

    fn import_function(&mut self, symbol: Symbol, signature: impl FnOnce() -> Signature) -> ir::FuncRef {
        let signature = self.import_signature(signature());
        *self.imports.entry((symbol, signature)).or_insert_with(|| {
            let name = ExternalName::user(self.clif.func.declare_imported_user_function(symbol.into()));
            let colocated = matches!(symbol, Symbol::Function(_));
            self.clif.import_function(ExtFuncData { name, signature, colocated, patchable: false })
        })
    }

    pub(super) fn import_signature(&mut self, signature: Signature) -> ir::SigRef {
        *self
            .signatures
            .entry(signature)
            .or_insert_with_key(|signature| self.clif.import_signature(signature.clone()))
    }

    /// Lowers the current instruction to a call of `runtime_function`. `extra_argument` is the position and value of a
    /// constant to insert among its operands.
    pub(super) fn lower_runtime_call(
        &mut self,
        runtime_function: RuntimeFunction,
        extra_argument: Option<(usize, u32)>,
    ) {
        let mut args = CallArguments::new();
        let mut operand_indices = 0..;
        for (position, operand) in runtime_function.signature().parameters.iter().enumerate() {
            args.push(match extra_argument {
                Some((extra_position, bits)) if extra_position == position => self.emit_i32_constant(bits),
                _ => self.use_arg(operand_indices.next().unwrap_or_default(), operand.rep()),
            });
        }
        let roots = self.collect_call_roots();
        if let Some((result, operand)) = self
            .call_runtime_function(runtime_function, &args, roots)
            .zip(runtime_function.signature().result)
        {
            self.define_result(result, operand.rep());
        }
    }

    /// Stubs preserve all registers, so a rarely executed probe causes no spills in the surrounding code.
    pub(super) fn lower_probe(&mut self) {
        let observed_values = &self.body[self.inst].args[1..];
        if observed_values.iter().all(|&value| self.body.constant(value) == Some(Constant::Nil)) {
            let site = self.use_arg(0, Rep::Int);
            self.call_stub(Stub::Probe, &[site], CallInfo::default());
        } else {
            self.lower_runtime_call(RuntimeFunction::Probe, None);
        }
    }

    pub(super) fn call_runtime_function(
        &mut self,
        runtime_function: RuntimeFunction,
        args: &[ir::Value],
        roots: Vec<RootSlot>,
    ) -> Option<ir::Value> {
        let declared = runtime_function.signature();
        let parameters =
            [Rep::Ref].into_iter().chain(declared.parameters.iter().map(|operand| operand.rep()));
        let signature =
            create_signature(CallConv::SystemV, parameters, declared.result.map(|operand| operand.rep()));
        let args: CallArguments =
            [self.emit_context_pointer()].into_iter().chain(args.iter().copied()).collect();
        let code = self.load_context_field(
            offset_of!(Context, runtime_functions) + runtime_function as usize * WORD as usize,
        );
        self.call_indirect(signature, code, &args, CallInfo { roots, message: None })
    }

    pub(super) fn call_stub(&mut self, stub: Stub, args: &[ir::Value], call: CallInfo) {
        let mut signature = Signature::new(CallConv::PreserveAll);
        signature.params.extend(args.iter().map(|&arg| AbiParam::new(self.clif.func.dfg.value_type(arg))));
        let code = self.load_context_field(offset_of!(Context, stubs) + stub as usize * WORD as usize);
        self.call_indirect(signature, code, args, call);
    }

    pub(super) fn call_indirect(
        &mut self,
        signature: Signature,
        code: ir::Value,
        args: &[ir::Value],
        call: CallInfo,
    ) -> Option<ir::Value> {
        let signature = self.import_signature(signature);
        self.emit_marked_call(call, |this| this.clif.ins().call_indirect(signature, code, args))
    }

    /// Emits a call with its own marker, which identifies its return address after compilation. Returns the call's
    /// result.
    fn emit_marked_call(
        &mut self,
        call: CallInfo,
        emit: impl FnOnce(&mut Self) -> ir::Inst,
    ) -> Option<ir::Value> {
        self.set_marker(Some(call));
        let inst = emit(self);
        self.context_pointer = None;
        self.set_marker(None);
        self.clif.inst_results(inst).first().copied()
    }
}
