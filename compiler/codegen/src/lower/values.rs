//! Constants, representation conversions, loads and stores.

use brolga_abi::layout::{ABSENT, BOX_TAG, FALSE, NIL, Rep, TRUE, WORD};
use brolga_mir::{Constant, Value};
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::immediates::Ieee64;
use cranelift_codegen::ir::{self, InstBuilder, MemFlagsData, types};

use super::state::Lowering;
use crate::context::Hotness;
use crate::convention::get_clif_type;
use crate::data::Placement;

impl Lowering<'_> {
    pub(super) fn get_rep(&self, value: Value) -> Rep {
        if self.is_biased(value) { Rep::Boxed } else { self.body[value].ty.rep() }
    }

    pub(super) fn get_constant(&self, value: Value) -> Option<Constant> {
        self.body.constant(value).or_else(|| Constant::from_singleton_type(&self.body[value].ty))
    }

    /// Returns `value` converted to `rep`. Constants are rematerialised at each use, so they become immediates and
    /// occupy no register.
    pub(super) fn use_value(&mut self, value: Value, rep: Rep) -> ir::Value {
        if let Some(constant) = self.get_constant(value) {
            return self.emit_constant(constant, rep);
        }
        let clif_value = self.use_current_value(value);
        self.convert_rep(clif_value, self.get_rep(value), rep)
    }

    /// Returns operand `index` of the current instruction, converted to `rep`.
    pub(super) fn use_arg(&mut self, index: usize, rep: Rep) -> ir::Value {
        self.use_value(self.body[self.inst].args[index], rep)
    }

    /// Defines the result of the current instruction as `clif_value`, whose representation is `rep`.
    pub(super) fn define_result(&mut self, clif_value: ir::Value, rep: Rep) {
        let converted = self.convert_rep(clif_value, rep, self.get_rep(self.inst));
        self.define_value(self.inst, converted);
    }

    pub(super) fn emit_constant(&mut self, constant: Constant, rep: Rep) -> ir::Value {
        let (clif_value, constant_rep) = match (constant, rep) {
            (Constant::Number(bits), Rep::Boxed) => (self.emit_i64_constant(bits), Rep::Boxed),
            (Constant::Number(bits), _) => (self.emit_f64_constant(bits), Rep::Number),
            (Constant::Int(n), Rep::Int64) => (self.emit_i64_constant(i64::from(n) as u64), rep),
            (Constant::Int64(n), _) => (self.emit_i64_constant(n as u64), Rep::Int64),
            (Constant::Int(n), _) => (self.emit_i32_constant(n as u32), Rep::Int),
            (Constant::Bool(condition_value), Rep::Bool) => {
                (self.clif.ins().iconst(types::I8, i64::from(condition_value)), Rep::Bool)
            }
            (Constant::Bool(condition_value), _) => {
                self.emit_immediate(if condition_value { TRUE } else { FALSE }, rep)
            }
            (Constant::Nil, _) => self.emit_immediate(NIL, rep),
            (Constant::Absent, _) => self.emit_immediate(ABSENT, rep),
            (Constant::String(text), _) => self.emit_static_address(self.data.statics.literals[&text], rep),
            (Constant::Closure(function), _) => {
                self.emit_static_address(self.data.statics.closures[&function], rep)
            }
        };
        self.convert_rep(clif_value, constant_rep, rep)
    }

    fn emit_immediate(&mut self, reference: u64, rep: Rep) -> (ir::Value, Rep) {
        if rep == Rep::Boxed {
            (self.emit_i64_constant(BOX_TAG | reference), Rep::Boxed)
        } else {
            (self.emit_i64_constant(reference), Rep::Ref)
        }
    }

    /// Loads a vector constant, because Cranelift would build most `f64` constants in an integer register, which is
    /// slower.
    fn emit_f64_constant(&mut self, bits: u64) -> ir::Value {
        if bits == 0 && !self.debug_settings.loads_constants_first {
            return self.clif.ins().f64const(0.0);
        }
        let lanes = self.emit_splat_constant(bits);
        self.clif.ins().extractlane(lanes, 0)
    }

    /// Emits an `f64x2` constant with `bits` in both lanes.
    pub(super) fn emit_splat_constant(&mut self, bits: u64) -> ir::Value {
        let lanes = self.clif.func.dfg.constants.insert([bits.to_le_bytes(); 2].as_flattened().into());
        self.clif.ins().vconst(types::F64X2, lanes)
    }

    /// Returns `value` as an `f64` that Cranelift can fold into a memory operand if it is a constant.
    pub(super) fn use_as_memory_operand(&mut self, value: Value) -> ir::Value {
        match self.get_constant(value).and_then(Constant::as_number) {
            Some(number) => self.emit_memory_operand(number),
            None => self.use_value(value, Rep::Number),
        }
    }

    /// Emits a constant that Cranelift can fold into a memory operand.
    pub(super) fn emit_memory_operand(&mut self, number: f64) -> ir::Value {
        if self.debug_settings.loads_constants_first {
            return self.emit_f64_constant(number.to_bits());
        }
        self.clif.ins().f64const(Ieee64::with_bits(number.to_bits()))
    }

    pub(super) fn emit_i64_constant(&mut self, bits: u64) -> ir::Value {
        self.clif.ins().iconst(types::I64, bits as i64)
    }

    pub(super) fn emit_i32_constant(&mut self, bits: u32) -> ir::Value {
        self.clif.ins().iconst(types::I32, i64::from(bits))
    }

    /// Narrowing is unchecked. A reference converted to `Rep::Number` is a NaN, so it compares unequal to every number.
    pub(super) fn convert_rep(&mut self, clif_value: ir::Value, from: Rep, to: Rep) -> ir::Value {
        let ins = self.clif.ins();
        let (converted, converted_rep) = match (from, to) {
            _ if from == to => return clif_value,
            (Rep::Vector, _) | (_, Rep::Vector) => unreachable!("a vector has only one representation"),
            (Rep::Int, Rep::Int64) => (ins.sextend(types::I64, clif_value), to),
            (Rep::Int64, _) => (ins.ireduce(types::I32, clif_value), Rep::Int),
            // Only unreachable code converts another value to an int64.
            (Rep::Boxed | Rep::Ref, Rep::Int64) => (clif_value, to),
            (Rep::Number, _) => (ins.bitcast(types::I64, MemFlagsData::new(), clif_value), Rep::Boxed),
            (Rep::Boxed, Rep::Number) => (ins.bitcast(types::F64, MemFlagsData::new(), clif_value), to),
            (Rep::Boxed | Rep::Ref, Rep::Bool) => {
                let low = ins.ireduce(types::I8, clif_value);
                (self.clif.ins().icmp_imm_u(IntCC::Equal, low, TRUE as i64), to)
            }
            (Rep::Boxed | Rep::Ref, Rep::Int) => (ins.ireduce(types::I32, clif_value), to),
            (Rep::Boxed, _) => (ins.bxor_imm_s(clif_value, BOX_TAG as i64), Rep::Ref),
            (Rep::Ref, _) => (ins.bxor_imm_s(clif_value, BOX_TAG as i64), Rep::Boxed),
            (Rep::Int, _) => (ins.uextend(types::I64, clif_value), Rep::Ref),
            (Rep::Bool, _) => {
                let wide = ins.uextend(types::I64, clif_value);
                (self.clif.ins().iadd_imm_s(wide, FALSE as i64), Rep::Ref)
            }
        };
        self.convert_rep(converted, converted_rep, to)
    }

    pub(super) fn emit_context_pointer(&mut self) -> ir::Value {
        self.uses_context = true;
        let block = self.clif.current_block();
        match self.context_pointer {
            // In hot code, a shared copy would occupy a register. Elsewhere each copy costs compile time.
            Some((pointer, defining_block)) if defining_block == block && self.hotness == Hotness::Cold => {
                pointer
            }
            _ => self.context_pointer.insert((self.clif.ins().get_pinned_reg(types::I64), block)).0,
        }
    }

    /// No address overlaps `BOX_TAG`, so one addition both computes and boxes the address.
    fn emit_static_address(&mut self, offset: u32, rep: Rep) -> (ir::Value, Rep) {
        let (tag, rep) = if rep == Rep::Boxed { (BOX_TAG, rep) } else { (0, Rep::Ref) };
        let context = self.emit_context_pointer();
        (self.clif.ins().iadd_imm_s(context, (tag | u64::from(offset)) as i64), rep)
    }

    pub(super) fn emit_load(&mut self, ty: ir::Type, base: ir::Value, offset: u32) -> ir::Value {
        self.clif.ins().load(ty, MemFlagsData::trusted(), base, offset as i32)
    }

    /// Loads 16 bytes, which need not be aligned.
    pub(super) fn load_byte_vector(&mut self, base: ir::Value, offset: u32) -> ir::Value {
        self.clif.ins().load(types::I8X16, MemFlagsData::new().with_notrap(), base, offset as i32)
    }

    /// Loads the element at `index` of the array of `u32` that starts at `base + offset`.
    pub(super) fn load_u32_element(&mut self, base: ir::Value, index: ir::Value, offset: u32) -> ir::Value {
        let index = self.clif.ins().uextend(types::I64, index);
        let distance = self.clif.ins().ishl_imm_u(index, i64::from(size_of::<u32>().ilog2()));
        let address = self.clif.ins().iadd(base, distance);
        self.emit_load(types::I32, address, offset)
    }

    pub(super) fn emit_store(&mut self, clif_value: ir::Value, base: ir::Value, offset: u32) {
        self.clif.ins().store(MemFlagsData::trusted(), clif_value, base, offset as i32);
    }

    pub(super) fn load_context_field(&mut self, offset: usize) -> ir::Value {
        let context = self.emit_context_pointer();
        self.emit_load(types::I64, context, offset as u32)
    }

    pub(super) fn store_context_field(&mut self, clif_value: ir::Value, offset: usize) {
        let context = self.emit_context_pointer();
        self.emit_store(clif_value, context, offset as u32);
    }

    pub(super) fn lower_table_lookup(&mut self, constants: &[Constant]) {
        let (context, index) = (self.emit_context_pointer(), self.use_arg(0, Rep::Int));
        let (entry, offset) = (self.emit_word_address(context, index), self.data.statics.tables[constants]);
        if let Constant::Number(_) = constants[0] {
            return self.load_result(entry, Placement { offset, rep: Rep::Number });
        }
        let string_offset = self.emit_load(types::I64, entry, offset);
        let string = self.clif.ins().iadd(context, string_offset);
        self.define_result(string, Rep::Ref);
    }

    /// Emits `base + index * WORD`.
    pub(super) fn emit_word_address(&mut self, base: ir::Value, index: ir::Value) -> ir::Value {
        let is_wide = self.clif.func.dfg.value_type(index) == types::I64;
        let index = if is_wide { index } else { self.clif.ins().uextend(types::I64, index) };
        let offset = self.clif.ins().ishl_imm_u(index, i64::from(WORD.ilog2()));
        self.clif.ins().iadd(base, offset)
    }

    /// Defines the result of the current instruction as a load from `base` plus the offset of `placement`.
    pub(super) fn load_result(&mut self, base: ir::Value, placement: Placement) {
        let rep = choose_transfer_rep(placement.rep, self.get_rep(self.inst));
        let clif_value = self.emit_load(get_clif_type(rep), base, placement.offset);
        self.define_result(clif_value, rep);
    }

    pub(super) fn store_value(&mut self, value: Value, base: ir::Value, placement: Placement) {
        let is_constant = self.get_constant(value).is_some();
        let rep = match placement.rep {
            Rep::Number if is_constant => Rep::Boxed,
            stored if is_constant => stored,
            stored => choose_transfer_rep(stored, self.get_rep(value)),
        };
        let clif_value = self.use_value(value, rep);
        self.emit_store(clif_value, base, placement.offset);
    }
}

/// Returns the representation in which to load or store. A number has the same bits boxed and unboxed, so it needs no
/// move between register classes.
fn choose_transfer_rep(in_memory: Rep, in_register: Rep) -> Rep {
    match (in_memory, in_register) {
        (Rep::Boxed | Rep::Number, Rep::Boxed | Rep::Number) => in_register,
        _ => in_memory,
    }
}
