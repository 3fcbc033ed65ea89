//! Allocation, fields, elements and the write barrier.

use std::mem::offset_of;

use brolga_abi::context::{Context, Stub};
use brolga_abi::layout::{BARRIER_FLAG_OFFSET, Rep, Shape, WORD, array, closure};
use brolga_abi::runtime_function::RuntimeFunction;
use brolga_mir::{Access, Constant, Linkage, Role, Value};
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{self, InstBuilder, types};

use super::liveness::{get_allocation_size, is_movable};
use super::state::Lowering;
use crate::data::Placement;
use crate::metadata::CallInfo;

const ELEMENT: Placement = Placement { offset: array::ELEMENTS, rep: Rep::Boxed };

impl Lowering<'_> {
    /// Allocates the current instruction's object. Returns a base address and the object's offset from it.
    fn allocate_object(&mut self) -> (ir::Value, u32) {
        if let Some(&bytes) = self.liveness.allocations.get(&self.inst) {
            self.reservation = Some((self.reserve_nursery_bytes(bytes), 0));
        }
        let (start, object_offset) =
            self.reservation.expect("the first allocation of a group reserves its memory");
        let bytes = get_allocation_size(self.body, self.inst, &self.data.layouts)
            .expect("the instruction allocates inline");
        self.reservation = Some((start, object_offset + bytes));
        (start, object_offset)
    }

    pub(super) fn lower_new(&mut self, shape: Shape) {
        let (start, object_offset) = self.allocate_object();
        let data = self.program.shape(shape);
        let mut extra = 0;
        if let Role::Closure { function, arity, .. } = data.role {
            extra = closure::encode_arity(arity);
            let declared = &self.program.functions[function];
            if declared.linkage == Linkage::Dynamic && declared.has_body() {
                let code = self.emit_function_address(function);
                self.emit_store(code, start, object_offset + closure::CODE);
            }
        }
        let header = self.emit_i64_constant(self.data.layouts.get_header_shape(shape).header(extra));
        self.emit_store(header, start, object_offset);
        for (&(field, _), &value) in data.fields.iter().zip(&self.body[self.inst].args) {
            let Placement { offset, rep } = self.data.layouts.get_field_placement(shape, field);
            self.store_value(value, start, Placement { offset: object_offset + offset, rep });
        }
        self.define_new_object(start, object_offset);
    }

    pub(super) fn lower_small_array(&mut self, shape: Shape, capacity: u32) {
        let (start, object_offset) = self.allocate_object();
        let [header, count, zero] = [self.data.layouts.get_header_shape(shape).header(0), capacity.into(), 0]
            .map(|word| self.emit_i64_constant(word));
        self.emit_store(header, start, object_offset);
        self.emit_store(count, start, object_offset + array::CAPACITY);
        for index in 0..capacity {
            self.emit_store(zero, start, object_offset + array::ELEMENTS + index * WORD);
        }
        self.define_new_object(start, object_offset);
    }

    /// Copies an array through a call that preserves registers, so that the loop around it spills nothing.
    pub(super) fn lower_unlikely_copy(&mut self) {
        let args = [self.use_arg(0, Rep::Ref), self.use_arg(1, Rep::Int), self.use_arg(2, Rep::Int)];
        let copy = self.call_preserving_registers(RuntimeFunction::CopyArray, &args);
        self.define_result(copy, Rep::Ref);
    }

    fn define_new_object(&mut self, start: ir::Value, object_offset: u32) {
        let object = if object_offset == 0 {
            start
        } else {
            self.clif.ins().iadd_imm_s(start, i64::from(object_offset))
        };
        self.nursery_objects.push(self.inst);
        self.define_result(object, Rep::Ref);
    }

    /// Allocates `bytes` in the nursery, with a slow path that refills it. Returns the start address.
    fn reserve_nursery_bytes(&mut self, bytes: u32) -> ir::Value {
        let (refill, ready) = (self.create_cold_block(), self.clif.create_block());
        let [start, end] = [(); 2].map(|()| self.clif.append_block_param(ready, types::I64));
        let (range, is_within_limit) = self.emit_bump_allocation(bytes);
        self.clif.ins().brif(is_within_limit, ready, &range.map(Into::into), refill, &[]);

        self.enter_block(refill);
        self.with_saved_references(|this, roots| {
            let size = this.emit_i32_constant(bytes);
            this.call_stub(Stub::Refill, &[size], CallInfo { roots, message: None });
        });
        let range = self.emit_allocation_range(bytes);
        self.clif.ins().jump(ready, &range.map(Into::into));

        self.enter_block(ready);
        self.store_context_field(end, offset_of!(Context, heap_top));
        start
    }

    /// Returns the start and end addresses of the next `bytes` of the nursery, and a condition that is true if they
    /// fit.
    pub(super) fn emit_bump_allocation(&mut self, bytes: u32) -> ([ir::Value; 2], ir::Value) {
        let range = self.emit_allocation_range(bytes);
        let limit = self.load_context_field(offset_of!(Context, heap_limit));
        (range, self.clif.ins().icmp(IntCC::UnsignedLessThanOrEqual, range[1], limit))
    }

    fn emit_allocation_range(&mut self, bytes: u32) -> [ir::Value; 2] {
        let start = self.load_context_field(offset_of!(Context, heap_top));
        [start, self.clif.ins().iadd_imm_s(start, i64::from(bytes))]
    }

    pub(super) fn lower_load(&mut self, access: &Access) {
        let object = self.use_arg(0, Rep::Ref);
        self.load_result(object, self.data.layouts.get_access_placement(access));
    }

    pub(super) fn lower_store(&mut self, access: &Access) {
        let [target, value] = self.body[self.inst].args[..] else {
            unreachable!("a store has two arguments")
        };
        let (object, placement) =
            (self.use_value(target, Rep::Ref), self.data.layouts.get_access_placement(access));
        self.store_value(value, object, placement);
        if matches!(placement.rep, Rep::Boxed | Rep::Ref) && self.needs_barrier(target, value) {
            self.emit_write_barrier(object);
        }
    }

    pub(super) fn lower_load_element(&mut self) {
        let (base, placement) = self.emit_element_address();
        self.load_result(base, placement);
    }

    pub(super) fn lower_store_element(&mut self) {
        let [array, index, value] = self.body[self.inst].args[..] else {
            unreachable!("the instruction has three operands")
        };
        let (base, placement) = self.emit_element_address();
        self.store_value(value, base, placement);
        if self.needs_barrier(array, value) {
            let array = self.use_value(array, Rep::Ref);
            self.emit_barrier_check(array, |this| {
                let index = this.use_value(index, Rep::Int);
                this.call_stub(Stub::RememberElement, &[array, index], CallInfo::default());
            });
        }
    }

    pub(super) fn lower_clear_element(&mut self) {
        let (base, placement) = self.emit_element_address();
        let zero = self.emit_i64_constant(0);
        self.emit_store(zero, base, placement.offset);
    }

    /// Returns the base address and placement of the current instruction's element. A constant index is folded into the
    /// offset, which Cranelift would not do.
    fn emit_element_address(&mut self) -> (ir::Value, Placement) {
        let array = self.use_arg(0, Rep::Ref);
        if let Some(index) = self.get_constant(self.body[self.inst].args[1]).and_then(Constant::as_integer)
            && let Ok(index) = u16::try_from(index)
        {
            return (array, Placement { offset: ELEMENT.offset + u32::from(index) * WORD, ..ELEMENT });
        }
        let index = self.use_arg(1, self.get_integer_rep());
        (self.emit_word_address(array, index), ELEMENT)
    }

    /// Returns true if the store may create a reference from the old generation to the nursery.
    pub(super) fn needs_barrier(&self, target: Value, stored: Value) -> bool {
        is_movable(self.body, stored) && !self.nursery_objects.contains(&target)
    }

    pub(super) fn emit_write_barrier(&mut self, object: ir::Value) {
        self.emit_barrier_check(object, |this| {
            let cleared = this.clif.ins().iconst(types::I8, 0);
            this.emit_store(cleared, object, BARRIER_FLAG_OFFSET);
            let top = this.load_context_field(offset_of!(Context, remembered_top));
            this.emit_store(object, top, 0);
            let next = this.clif.ins().iadd_imm_s(top, i64::from(WORD));
            this.store_context_field(next, offset_of!(Context, remembered_top));
        });
    }

    fn emit_barrier_check(&mut self, object: ir::Value, emit_slow_path: impl FnOnce(&mut Self)) {
        let (flagged, done) = (self.create_cold_block(), self.clif.create_block());
        let flag = self.emit_load(types::I8, object, BARRIER_FLAG_OFFSET);
        let is_clear = self.compare_with_constant(IntCC::Equal, flag, 0);
        self.emit_branch(is_clear, done, flagged);
        self.enter_block(flagged);
        emit_slow_path(self);
        self.emit_jump(done);
        self.enter_block(done);
    }
}
