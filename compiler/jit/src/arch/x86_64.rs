//! The x86-64 trampoline from a lazy compilation stub to the compiler.

use std::arch::naked_asm;

/// The registers that pass the first integer arguments, in order.
pub type ArgumentRegisters = [usize; 6];
/// Takes the resolver's state, a function index and the call's arguments. Returns the address to jump to.
pub type ResolveFn = unsafe extern "C" fn(*mut (), u32, &mut ArgumentRegisters) -> usize;

/// Each stub passes the address of this structure to the trampoline.
#[repr(C)]
pub struct StubResolver {
    pub resolve: ResolveFn,
    pub state: *mut (),
}

/// Saves the argument registers, calls the resolver, restores them, and jumps to the address that it returns.
///
/// # Safety
/// Only a stub may jump here, with a function index in `r10d` and the address of a live [`StubResolver`] in `rax`.
#[unsafe(naked)]
pub unsafe extern "C" fn lazy_trampoline() {
    naked_asm!(
        ".cfi_startproc",
        "push rbp",
        ".cfi_def_cfa_offset 16",
        ".cfi_offset rbp, -16",
        "mov rbp, rsp",
        ".cfi_def_cfa_register rbp",
        "sub rsp, 64",
        ".irp n, 0, 1, 2, 3, 4, 5, 6, 7",
        "movsd [rsp + 8 * \\n], xmm\\n",
        ".endr",
        ".irp register, r9, r8, rcx, rdx, rsi, rdi",
        "push \\register",
        ".endr",
        "mov rdi, [rax + 8]",
        "mov esi, r10d",
        "mov rdx, rsp",
        "call [rax]",
        ".irp register, rdi, rsi, rdx, rcx, r8, r9",
        "pop \\register",
        ".endr",
        ".irp n, 0, 1, 2, 3, 4, 5, 6, 7",
        "movsd xmm\\n, [rsp + 8 * \\n]",
        ".endr",
        "leave",
        ".cfi_def_cfa rsp, 8",
        "jmp rax",
        ".cfi_endproc",
    )
}
