//! x86-64, with the System V calling convention.

mod decode;
mod disassemble;
mod displaced_stepping;
mod flags;
mod registers;
mod stubs;

use std::ops::Range;

use brolga_abi::layout::WORD;
use cranelift_codegen::CompiledCode;
use cranelift_codegen::binemit::Reloc;
use cranelift_codegen::isa::{self, LookupError, TargetIsa};

use super::architecture::{Architecture, IsaExtensions};
use super::machine::MachineInst;

pub struct X86_64;

impl Architecture for X86_64 {
    fn create_isa_builder(&self, extensions: IsaExtensions) -> Result<isa::Builder, LookupError> {
        flags::create_isa_builder(extensions)
    }

    fn object_architecture(&self) -> object::Architecture {
        object::Architecture::X86_64
    }

    fn baseline_symbol_suffix(&self) -> &'static str {
        ".x86-64"
    }

    fn may_break_displaced_stepping(&self, isa: &dyn TargetIsa) -> bool {
        // Every processor with VEX instructions has SSE4.1, which `has_round` tests.
        isa.has_round()
    }

    fn breaks_displaced_stepping(&self, code: &CompiledCode) -> bool {
        displaced_stepping::breaks_displaced_stepping(code)
    }

    fn decode_instructions(&self, code: &CompiledCode) -> Vec<MachineInst> {
        decode::decode_instructions(code)
    }

    fn format_instructions(&self, code: &CompiledCode) -> Vec<(Range<u32>, String)> {
        disassemble::format_instructions(code)
    }

    fn find_returns(&self, code: &CompiledCode) -> Vec<Range<u32>> {
        disassemble::find_returns(code)
    }

    fn get_register_name(&self, register: u16) -> String {
        registers::get_register_name(register)
    }

    fn is_callee_saved(&self, register: u16) -> bool {
        registers::is_callee_saved(register)
    }

    fn list_argument_registers(&self, is_float: bool) -> &'static [u16] {
        if is_float { &registers::FLOAT_ARGUMENT_REGISTERS } else { &registers::INTEGER_ARGUMENT_REGISTERS }
    }

    fn frame_pointer_cfa_offset(&self) -> i32 {
        registers::FRAME_POINTER_CFA_OFFSET
    }

    fn cfa_at_return(&self) -> (u16, i32) {
        (registers::STACK_POINTER, WORD as i32)
    }

    fn lazy_stub_size(&self) -> usize {
        stubs::STUB_SIZE
    }

    fn encode_lazy_stub(&self, index: u32, resolver: usize, trampoline: usize) -> Vec<u8> {
        stubs::encode_lazy_stub(index, resolver, trampoline).into()
    }

    fn encode_jump(&self, address: usize, target: usize) -> Vec<u8> {
        stubs::encode_jump(address, target)
    }

    fn encode_relocation(&self, kind: Reloc, address: usize, addend: i64, target: usize) -> Vec<u8> {
        debug_assert!(
            matches!(kind, Reloc::X86CallPCRel4 | Reloc::X86PCRel4),
            "unexpected relocation {kind}"
        );
        stubs::encode_displacement(address, addend, target).into()
    }
}
