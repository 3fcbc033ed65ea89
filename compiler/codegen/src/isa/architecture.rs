//! The interface that each target architecture implements.

use std::ops::Range;

use cranelift_codegen::CompiledCode;
use cranelift_codegen::binemit::Reloc;
use cranelift_codegen::isa::{self, LookupError, TargetIsa};

use super::machine::MachineInst;

/// A set of instruction set extensions.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum IsaExtensions {
    /// Only the instructions that every processor has.
    Baseline,
    /// Those that the runtime tests for before it selects an executable's faster code version.
    Optional,
    /// Those for recompiling a function that would break gdb's displaced stepping.
    GdbSafe,
}

pub trait Architecture: Sync {
    /// Returns a Cranelift ISA builder with `extensions` enabled.
    fn create_isa_builder(&self, extensions: IsaExtensions) -> Result<isa::Builder, LookupError>;

    /// The architecture in an object file's header.
    fn object_architecture(&self) -> object::Architecture;

    /// The symbol suffix of the baseline code version of an executable that has two. No identifier may contain it.
    fn baseline_symbol_suffix(&self) -> &'static str;

    /// Returns true if code compiled by `isa` can contain instructions that break gdb's displaced stepping.
    fn may_break_displaced_stepping(&self, isa: &dyn TargetIsa) -> bool;

    /// Returns true if gdb would execute an instruction of `code` incorrectly when it resumes from a breakpoint.
    fn breaks_displaced_stepping(&self, code: &CompiledCode) -> bool;

    /// Returns the reachable instructions in address order. The first is the entry.
    fn decode_instructions(&self, code: &CompiledCode) -> Vec<MachineInst>;

    /// Returns the code range and the assembly text of each reachable instruction, in address order.
    fn format_instructions(&self, code: &CompiledCode) -> Vec<(Range<u32>, String)>;

    /// Returns the code range of each return instruction, in address order.
    fn find_returns(&self, code: &CompiledCode) -> Vec<Range<u32>>;

    /// Returns the name of the register with DWARF number `register`.
    fn get_register_name(&self, register: u16) -> String;

    /// Returns true if calls preserve the register with DWARF number `register`.
    fn is_callee_saved(&self, register: u16) -> bool;

    /// Returns the DWARF numbers of the registers for floating-point arguments, or else for the others, in order.
    fn list_argument_registers(&self, is_float: bool) -> &'static [u16];

    /// The offset of the frame pointer from the canonical frame address (CFA).
    fn frame_pointer_cfa_offset(&self) -> i32;

    /// The DWARF register number and the offset whose sum is the CFA at a return instruction.
    fn cfa_at_return(&self) -> (u16, i32);

    /// The size in bytes of every lazy compilation stub.
    fn lazy_stub_size(&self) -> usize;

    /// Encodes a stub that jumps to the address `trampoline`, with `index` and `resolver` in scratch registers.
    fn encode_lazy_stub(&self, index: u32, resolver: usize, trampoline: usize) -> Vec<u8>;

    /// Encodes a jump at `address` to `target`. It is no larger than a lazy compilation stub.
    fn encode_jump(&self, address: usize, target: usize) -> Vec<u8>;

    /// Returns the bytes to write at `address` so that the relocation there refers to the function at `target`.
    fn encode_relocation(&self, kind: Reloc, address: usize, addend: i64, target: usize) -> Vec<u8>;
}
