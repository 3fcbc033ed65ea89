//! Detects instructions that gdb's displaced stepping executes incorrectly.
//!
//! To resume from a breakpoint, gdb executes a relocated copy of the instruction. In gdb 13, `amd64_get_insn_details`
//! decodes the opcode after a VEX prefix as a one-byte opcode. Most such copies therefore read their RIP-relative
//! operand from the wrong address, and a comparison is decoded as a return, which leaves the program counter at the
//! copy.

use cranelift_codegen::CompiledCode;
use iced_x86::{EncodingKind, Mnemonic};

use super::disassemble::disassemble;

pub fn breaks_displaced_stepping(code: &CompiledCode) -> bool {
    let instructions = disassemble(code);
    instructions.iter().filter(|instruction| instruction.encoding() == EncodingKind::VEX).any(|instruction| {
        match instruction.mnemonic() {
            Mnemonic::Vcmppd | Mnemonic::Vcmpps | Mnemonic::Vcmpsd | Mnemonic::Vcmpss => true,
            // gdb decodes these as one-byte opcodes that have the same operands.
            Mnemonic::Vmovupd | Mnemonic::Vmovups | Mnemonic::Vmovsd => false,
            _ => instruction.is_ip_rel_memory_operand(),
        }
    })
}
