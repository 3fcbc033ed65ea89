//! The registers of interrupted x86-64 code.

use std::ffi::{c_int, c_void};

use brolga_runtime::Frame;
use libc::{REG_RBP, REG_RDI, REG_RIP, REG_RSP};

/// The DWARF register number of `rbp`.
pub const DWARF_FRAME_POINTER: c_int = 6;

const PUSH_RBP: &[u8] = &[0x55];
const MOV_RBP_RSP: &[u8] = &[0x48, 0x89, 0xe5];
const RET: &[u8] = &[0xc3];
const RET_AND_POP: &[u8] = &[0xc2];

pub struct InterruptedRegisters<'a>(&'a mut libc::mcontext_t);

impl InterruptedRegisters<'_> {
    /// # Safety
    /// `context` must be the third argument of a signal handler that is running.
    pub unsafe fn from_signal_context(context: *mut c_void) -> Self {
        // SAFETY: The caller guarantees that this is the kernel's `ucontext_t`.
        InterruptedRegisters(unsafe { &mut (*context.cast::<libc::ucontext_t>()).uc_mcontext })
    }

    fn read_register(&self, register: c_int) -> usize {
        self.0.gregs[register as usize] as usize
    }

    pub fn program_counter(&self) -> usize {
        self.read_register(REG_RIP)
    }

    pub fn stack_pointer(&self) -> usize {
        self.read_register(REG_RSP)
    }

    /// Returns the innermost frame that has a frame pointer. That is the caller's at the first two instructions of a
    /// function and at its return. Otherwise its `return_address` is one past the program counter.
    ///
    /// # Safety
    /// The program counter must be in compiled code.
    pub unsafe fn find_compiled_frame(&self) -> Frame {
        let (code, stack) = (self.program_counter() as *const u8, self.stack_pointer() as *const usize);
        let is_at = |encoding: &[u8]| {
            // SAFETY: A byte is read only if those before it are a proper prefix of an instruction.
            encoding.iter().enumerate().all(|(index, &byte)| unsafe { *code.add(index) } == byte)
        };
        // SAFETY: The call pushed the return address, and at most the frame pointer has been pushed since.
        let return_address = unsafe {
            if is_at(PUSH_RBP) || is_at(RET) || is_at(RET_AND_POP) {
                *stack
            } else if is_at(MOV_RBP_RSP) {
                *stack.add(1)
            } else {
                self.program_counter() + 1
            }
        };
        Frame { pointer: self.read_register(REG_RBP), return_address }
    }

    /// Makes the thread resume in `function`, which takes `argument` and must not return.
    pub fn resume_in_function(&mut self, function: usize, argument: usize) {
        // On entry to a function, the stack pointer is one word below a multiple of 16.
        let stack_pointer = (self.stack_pointer() & !15) - size_of::<usize>();
        for (register, value) in [(REG_RIP, function), (REG_RDI, argument), (REG_RSP, stack_pointer)] {
            self.0.gregs[register as usize] = value as libc::greg_t;
        }
    }
}
