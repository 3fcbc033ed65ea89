//! Generic calls and property accesses, whose targets the optimiser could not resolve.

use std::mem::offset_of;

use brolga_abi::context::Context;
use brolga_abi::layout::{ABSENT, BOX_TAG, ObjectKind, Rep, Shape, WORD, closure, property_cache};
use brolga_abi::runtime_function::RuntimeFunction;
use brolga_mir::{IMPLICIT_PARAMETERS, Op, StringId, Type, TypeTest};
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{self, InstBuilder, types};

use super::calls::CallArguments;
use super::state::Lowering;
use crate::convention::CallingConvention;
use crate::data::Placement;
use crate::metadata::CallInfo;

impl Lowering<'_> {
    /// For `Call` and `Invoke`, whose arguments are the callee, the receiver, and then those of the call.
    pub(super) fn lower_generic_call(&mut self) {
        let operands = &self.body[self.inst].args;
        let count = (operands.len() - IMPLICIT_PARAMETERS) as u32;
        let [target, receiver] = self.resolve_callee(count);
        let mut args = CallArguments::from_slice(&[target, receiver]);
        args.extend((IMPLICIT_PARAMETERS..operands.len()).map(|index| self.use_arg(index, Rep::Boxed)));
        let code = self.emit_load(types::I64, target, closure::CODE);
        let call = CallInfo { roots: self.collect_call_roots(), message: None };
        let result =
            self.call_indirect(CallingConvention::for_closure(args.len()).to_signature(), code, &args, call);
        self.define_result(result.expect("a closure has a result"), Rep::Boxed);
    }

    /// Returns the closure to call and its receiver. The fast path handles a plain closure with arity `count`.
    fn resolve_callee(&mut self, count: u32) -> [ir::Value; 2] {
        let [is_closure, resolved] = [(); 2].map(|()| self.clif.create_block());
        let resolve = self.create_cold_block();
        let result = [(); 2].map(|()| self.clif.append_block_param(resolved, types::I64));

        let callee = self.body[self.inst].args[0];
        self.branch_on_test(
            callee,
            &TypeTest::new(Type::from_kind(ObjectKind::Closure)),
            is_closure,
            resolve,
        );
        self.enter_block(is_closure);
        let lookup_result = [self.use_arg(0, Rep::Ref), self.use_arg(1, Rep::Boxed)];
        let arity = self.emit_load(types::I8, lookup_result[0], closure::ARITY);
        let arity_matches = match count {
            ..closure::SATURATED_ARITY => self.compare_with_constant(IntCC::Equal, arity, count.into()),
            _ => self.clif.ins().iconst(types::I8, 0),
        };
        self.clif.ins().brif(arity_matches, resolved, &lookup_result.map(Into::into), resolve, &[]);

        self.enter_block(resolve);
        let args = [self.use_arg(0, Rep::Boxed), self.emit_i32_constant(count)];
        let lookup_result = self.with_saved_references(|this, roots| {
            this.call_runtime_function(RuntimeFunction::ResolveCall, &args, roots)
        });
        let lookup_result = [
            lookup_result.expect("the runtime function has a result"),
            self.load_context_field(offset_of!(Context, resolved_receiver)),
        ];
        self.clif.ins().jump(resolved, &lookup_result.map(Into::into));
        self.enter_block(resolved);
        result
    }

    /// For `GetProperty` and `Lookup`.
    pub(super) fn lower_get_property(&mut self, name: StringId) {
        let binds_method = matches!(self.body[self.inst].op, Op::GetProperty(_));
        if !self.is_hot_block {
            let lookup_result = self.call_runtime_get_property(name, binds_method);
            return self.define_result(lookup_result, Rep::Boxed);
        }
        let (miss, done) = (self.create_cold_block(), self.clif.create_block());
        let result = self.clif.append_block_param(done, types::I64);
        let method = if binds_method { miss } else { self.clif.create_block() };
        let (instance, offset) = self.probe_property_cache(name, miss, method);
        let address = self.clif.ins().iadd(instance, offset);
        let value = self.emit_load(types::I64, address, 0);
        let is_present = self.compare_with_constant(IntCC::NotEqual, value, BOX_TAG | ABSENT);
        self.clif.ins().brif(is_present, done, &[value.into()], miss, &[]);

        if !binds_method {
            self.enter_block(method);
            let context = self.emit_context_pointer();
            let closure = self.clif.ins().isub(context, offset);
            let closure = self.convert_rep(closure, Rep::Ref, Rep::Boxed);
            self.clif.ins().jump(done, &[closure.into()]);
        }

        self.enter_block(miss);
        let lookup_result = self.call_runtime_get_property(name, binds_method);
        self.clif.ins().jump(done, &[lookup_result.into()]);
        self.enter_block(done);
        self.define_result(result, Rep::Boxed);
    }

    fn call_runtime_get_property(&mut self, name: StringId, binds_method: bool) -> ir::Value {
        let args = self.build_property_args(name);
        let lookup_result = if binds_method {
            self.with_saved_references(|this, roots| {
                this.call_runtime_function(RuntimeFunction::GetProperty, &args, roots)
            })
        } else {
            self.call_runtime_function(RuntimeFunction::Lookup, &args, Vec::new())
        };
        lookup_result.expect("the runtime function has a result")
    }

    pub(super) fn lower_set_property(&mut self, name: StringId) {
        if !self.is_hot_block {
            return self.call_runtime_set_property(name);
        }
        let [target, value] = self.body[self.inst].args[..] else {
            unreachable!("a store has two arguments")
        };
        let (miss, done) = (self.create_cold_block(), self.clif.create_block());
        let (instance, offset) = self.probe_property_cache(name, miss, miss);
        let address = self.clif.ins().iadd(instance, offset);
        self.store_value(value, address, Placement { offset: 0, rep: Rep::Boxed });
        if self.needs_barrier(target, value) {
            self.emit_write_barrier(instance);
        }
        self.emit_jump(done);

        self.enter_block(miss);
        self.call_runtime_set_property(name);
        self.emit_jump(done);
        self.enter_block(done);
    }

    fn call_runtime_set_property(&mut self, name: StringId) {
        let mut args = self.build_property_args(name);
        args.push(self.use_arg(1, Rep::Boxed));
        self.with_saved_references(|this, roots| {
            this.call_runtime_function(RuntimeFunction::SetProperty, &args, roots)
        });
    }

    /// Looks up the receiver's shape in the property cache for `name`. Branches to `miss` or `method` unless the entry
    /// is a field. Returns the instance and the cached offset.
    fn probe_property_cache(
        &mut self,
        name: StringId,
        miss: ir::Block,
        method: ir::Block,
    ) -> (ir::Value, ir::Value) {
        let cache = self.data.statics.property_caches[&name];
        let instance = self.use_arg(0, Rep::Ref);
        let shape = self.emit_load(types::I32, instance, 0);
        let scaled = self.clif.ins().ushr_imm_u(shape, i64::from(Shape::INDEX_SHIFT - WORD.ilog2()));
        let entry_offset = self.clif.ins().band_imm_u(scaled, i64::from(property_cache::SIZE - WORD));
        let entry_offset = self.clif.ins().uextend(types::I64, entry_offset);
        let context = self.emit_context_pointer();
        let entry = self.clif.ins().iadd(context, entry_offset);

        let cached_shape = self.emit_load(types::I32, entry, cache);
        let is_hit = self.clif.ins().icmp(IntCC::Equal, shape, cached_shape);
        self.emit_guard(is_hit, miss);
        let offset = self.emit_load(types::I32, entry, cache + WORD / 2);
        let offset = self.clif.ins().sextend(types::I64, offset);
        let is_field = self.compare_with_constant(IntCC::SignedGreaterThan, offset, 0);
        self.emit_guard(is_field, method);
        (instance, offset)
    }

    fn build_property_args(&mut self, name: StringId) -> CallArguments {
        let cache = self.data.statics.property_caches[&name];
        CallArguments::from_slice(&[
            self.use_arg(0, Rep::Ref),
            self.emit_i32_constant(name.as_u32()),
            self.emit_i32_constant(cache),
        ])
    }
}
