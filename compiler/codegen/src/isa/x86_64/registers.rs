//! DWARF register numbers and the System V frame layout.

use brolga_abi::layout::WORD;
use iced_x86::Register;

use crate::isa::machine::MachineLocation;

/// Indexed by DWARF register number.
const GENERAL_PURPOSE_REGISTERS: [Register; 16] = {
    use Register::*;
    [RAX, RDX, RCX, RBX, RSI, RDI, RBP, RSP, R8, R9, R10, R11, R12, R13, R14, R15]
};
const FIRST_VECTOR_REGISTER: u16 = 17;
pub const STACK_POINTER: u16 = 7;
/// `rdi`, `rsi`, `rdx`, `rcx`, `r8` and `r9`.
pub const INTEGER_ARGUMENT_REGISTERS: [u16; 6] = [5, 4, 1, 2, 8, 9];
/// `xmm0` to `xmm7`.
pub const FLOAT_ARGUMENT_REGISTERS: [u16; 8] = [17, 18, 19, 20, 21, 22, 23, 24];
/// The return address and the saved frame pointer lie between the frame pointer and the canonical frame address (CFA).
pub const FRAME_POINTER_CFA_OFFSET: i32 = -2 * WORD as i32;

/// Returns true if `register` is callee-saved in the System V ABI.
pub fn is_callee_saved(register: u16) -> bool {
    use Register::*;
    matches!(GENERAL_PURPOSE_REGISTERS.get(usize::from(register)), Some(RBX | RBP | R12 | R13 | R14 | R15))
}

pub fn get_register_name(register: u16) -> String {
    match GENERAL_PURPOSE_REGISTERS.get(usize::from(register)) {
        Some(general_purpose) => format!("{general_purpose:?}").to_lowercase(),
        None => format!("xmm{}", register - FIRST_VECTOR_REGISTER),
    }
}

pub fn get_register_location(register: Register) -> Option<MachineLocation> {
    let general_purpose = GENERAL_PURPOSE_REGISTERS.iter().position(|&full| full == register.full_register());
    let vector =
        register.is_vector_register().then(|| usize::from(FIRST_VECTOR_REGISTER) + register.number());
    general_purpose.or(vector).map(|number| MachineLocation::Register(number as u16))
}
