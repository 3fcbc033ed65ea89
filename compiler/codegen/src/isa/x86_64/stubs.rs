//! Encodes lazy compilation stubs, and the patches that bypass them.

pub const STUB_SIZE: usize = 32;

pub fn encode_lazy_stub(index: u32, resolver: usize, trampoline: usize) -> [u8; STUB_SIZE] {
    const MOV_R10D: [u8; 2] = [0x41, 0xBA];
    const MOV_RAX: [u8; 2] = [0x48, 0xB8];
    const MOV_R11: [u8; 2] = [0x49, 0xBB];
    const JMP_R11: [u8; 3] = [0x41, 0xFF, 0xE3];
    const TRAP: u8 = 0xCC;
    let [resolver, trampoline] = [resolver, trampoline].map(usize::to_le_bytes);
    let code =
        [&MOV_R10D[..], &index.to_le_bytes(), &MOV_RAX, &resolver, &MOV_R11, &trampoline, &JMP_R11].concat();
    let mut stub = [TRAP; STUB_SIZE];
    stub[..code.len()].copy_from_slice(&code);
    stub
}

/// Encodes a jump at `address` to `target`.
pub fn encode_jump(address: usize, target: usize) -> Vec<u8> {
    const JMP: u8 = 0xE9;
    [&[JMP][..], &encode_displacement(address + 1, -4, target)].concat()
}

/// Encodes the 32-bit PC-relative displacement at `address` that refers to `target`.
pub fn encode_displacement(address: usize, addend: i64, target: usize) -> [u8; 4] {
    ((target as i64 + addend - address as i64) as i32).to_le_bytes()
}
