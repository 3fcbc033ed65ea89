//! Call frame information, from which debuggers and profilers unwind the stack.

use brolga_codegen::{CodegenTarget, CompiledFunction};
use cranelift_codegen::isa::unwind::UnwindInfo;
use gimli::write::{Address, CallFrameInstruction, EhFrame, EndianVec, FrameTable, Writer};
use gimli::{DwEhPe, LittleEndian, Register};

use crate::error::Result;

/// `pointer_encoding` is the encoding of code addresses in the table.
pub fn build_frame_table(
    target: &CodegenTarget,
    functions: &[CompiledFunction],
    addresses: &[Address],
    pointer_encoding: DwEhPe,
) -> FrameTable {
    let isa = &*target.backtracking_isa;
    let (cfa_register, cfa_offset) = target.architecture.cfa_at_return();
    let mut table = FrameTable::default();
    let mut cie = isa.create_systemv_cie().expect("the target follows System V");
    cie.fde_address_encoding = pointer_encoding;
    let cie = table.add_cie(cie);
    for (compiled, &address) in functions.iter().zip(addresses) {
        let Ok(Some(UnwindInfo::SystemV(prologue))) = compiled.code.create_unwind_info(isa) else { continue };
        let mut fde = prologue.to_fde(address);
        // Cranelift emits no unwind information for epilogues. At a return instruction, the caller's frame pointer is
        // already restored.
        for return_inst in target.architecture.find_returns(&compiled.code) {
            fde.add_instruction(return_inst.start, CallFrameInstruction::RememberState);
            fde.add_instruction(
                return_inst.start,
                CallFrameInstruction::Cfa(Register(cfa_register), cfa_offset),
            );
            fde.add_instruction(return_inst.end, CallFrameInstruction::RestoreState);
        }
        table.add_fde(cie, fde);
    }
    table
}

/// Returns a terminated `.eh_frame` section for `functions`, which are in memory at `addresses`.
pub fn encode_eh_frame(
    target: &CodegenTarget,
    functions: &[CompiledFunction],
    addresses: &[usize],
) -> Result<Vec<u8>> {
    let addresses: Vec<_> = addresses.iter().map(|&address| Address::Constant(address as u64)).collect();
    let mut section = EhFrame(EndianVec::new(LittleEndian));
    build_frame_table(target, functions, &addresses, gimli::DW_EH_PE_absptr).write_eh_frame(&mut section)?;
    section.0.write_u32(0)?;
    Ok(section.0.into_vec())
}
