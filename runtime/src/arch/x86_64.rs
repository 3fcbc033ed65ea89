//! x86-64: entry to and exit from compiled code, the stubs, and the frame layout. `r15` holds the context.
//!
//! All the assembly has unwind information, so that debuggers can walk through it.

use std::arch::x86_64::{__m128i, _mm_cmpeq_epi8, _mm_movemask_epi8, _mm_set1_epi8};
use std::arch::{asm, naked_asm};
use std::mem::{offset_of, transmute};

use brolga_abi::layout::{BARRIER_FLAG_OFFSET, array};

use crate::context::Context;
use crate::value::HAS_DIRTY_CARDS;

pub const PAGE_SIZE: usize = 4 << 10;
pub const HUGE_PAGE_SIZE: usize = 2 << 20;
/// [`enter_compiled_code`] reads at least this many arguments.
pub const REGISTER_ARGUMENT_COUNT: usize = 6;

/// Returns true if the processor can run the faster version of an executable's code.
pub fn has_cpu_extensions() -> bool {
    macro_rules! detect_all {
        ($($name:tt),*) => { $(is_x86_feature_detected!($name))&&* };
    }
    brolga_abi::with_x86_64_extensions!(detect_all)
}

/// Returns a mask in which bit `n` is set if `bytes[n]` equals `byte`.
#[inline(always)]
pub fn match_bytes(bytes: [u8; 16], byte: u8) -> u32 {
    // SAFETY: Every x86-64 processor has SSE2, and any 16 bytes are a valid vector.
    unsafe {
        _mm_movemask_epi8(_mm_cmpeq_epi8(transmute::<[u8; 16], __m128i>(bytes), _mm_set1_epi8(byte as i8)))
            as u32
    }
}

/// The stack frame of a compiled function.
#[derive(Clone, Copy)]
pub struct Frame {
    pub pointer: usize,
    /// The return address, in that function, of the call in progress.
    pub return_address: usize,
}

impl Frame {
    /// Returns the frame that last called the runtime.
    ///
    /// # Safety
    /// That call of a runtime function or stub must still be in progress.
    pub unsafe fn from_context(context: &Context) -> Frame {
        // SAFETY: The trampoline recorded the stack pointer just after the call, where the return address is.
        let return_address = unsafe { *(context.caller_stack as *const usize) };
        Frame { pointer: context.caller_frame, return_address }
    }

    /// # Safety
    /// The frame must still be on the stack.
    pub unsafe fn read_caller_frame(self) -> Frame {
        // SAFETY: Every compiled frame starts with the saved frame pointer and the return address.
        let [pointer, return_address] = unsafe { *(self.pointer as *const [usize; 2]) };
        Frame { pointer, return_address }
    }

    /// As [`Frame::read_caller_frame`]. `read_word` returns `None` for an address outside the stack.
    pub(crate) fn try_read_caller_frame(self, read_word: impl Fn(usize) -> Option<usize>) -> Option<Frame> {
        Some(Frame { pointer: read_word(self.pointer)?, return_address: read_word(self.pointer + 8)? })
    }

    /// Returns the frame that had last called the runtime when [`enter_compiled_code`] created `entry_frame`.
    pub(crate) fn try_read_suspended_frame(
        entry_frame: usize,
        read_word: impl Fn(usize) -> Option<usize>,
    ) -> Option<Frame> {
        let [pointer, stack_pointer] = [48, 56].map(|offset| read_word(entry_frame.wrapping_sub(offset)));
        Some(Frame { pointer: pointer?, return_address: read_word(stack_pointer?)? })
    }
}

/// Sends `signal` to the calling thread. Unlike `raise`, it leaves no C library frame on top of the stack.
#[inline(always)]
pub fn signal_current_thread(signal: i32) {
    const GETTID: usize = 186;
    const TKILL: usize = 200;
    // SAFETY: Neither system call touches memory.
    unsafe {
        asm!(
            "syscall", "mov edi, eax", "mov eax, {tkill}", "syscall",
            tkill = const TKILL, inout("rax") GETTID => _, in("esi") signal, out("rdi") _, out("rcx") _, out("r11") _,
        );
    }
}

/// Calls `code` on the stack whose top is `stack_top`, or on the current stack if that is zero. [`unwind_to_entry`]
/// makes it return early.
///
/// # Safety
/// `code` must be loaded into `context` and take the `argument_count` words at `arguments`, a count of at least
/// [`REGISTER_ARGUMENT_COUNT`]. A non-zero `stack_top` must be the top of an unused stack.
#[unsafe(naked)]
pub unsafe extern "C" fn enter_compiled_code(
    context: *mut Context,
    code: usize,
    stack_top: usize,
    arguments: *const u64,
    argument_count: usize,
) -> u64 {
    naked_asm!(
        ".cfi_startproc",
        "push rbp",
        ".cfi_def_cfa_offset 16",
        ".cfi_offset rbp, -16",
        "mov rbp, rsp",
        ".cfi_def_cfa_register rbp",
        ".irp register, rbx, r12, r13, r14, r15",
        "push \\register",
        ".endr",
        ".cfi_offset rbx, -24",
        ".cfi_offset r12, -32",
        ".cfi_offset r13, -40",
        ".cfi_offset r14, -48",
        ".cfi_offset r15, -56",
        "mov r15, rdi",
        // For `Frame::try_read_suspended_frame`.
        "push qword ptr [r15 + {caller_frame}]",
        "push qword ptr [r15 + {caller_stack}]",
        "mov [r15 + {entry_frame}], rbp",
        "mov rax, rsi",
        "mov r10, rcx",
        "test rdx, rdx",
        "cmovnz rsp, rdx",
        "and rsp, -16",
        // An odd number of arguments on the stack needs a word of padding.
        "test r8, 1",
        "jz 2f",
        "push rax",
        "2:",
        "cmp r8, {in_registers}",
        "jbe 3f",
        "dec r8",
        "push qword ptr [r10 + 8 * r8]",
        "jmp 2b",
        "3:",
        "mov rdi, [r10]",
        "mov rsi, [r10 + 8]",
        "mov rdx, [r10 + 16]",
        "mov rcx, [r10 + 24]",
        "mov r8, [r10 + 32]",
        "mov r9, [r10 + 40]",
        "call rax",
        "mov rdi, r15",
        "jmp {leave}",
        ".cfi_endproc",
        entry_frame = const offset_of!(Context, entry_frame),
        caller_frame = const offset_of!(Context, caller_frame),
        caller_stack = const offset_of!(Context, caller_stack),
        in_registers = const REGISTER_ARGUMENT_COUNT,
        leave = sym unwind_to_entry,
    )
}

/// Returns from the innermost [`enter_compiled_code`], discarding the frames in between.
///
/// # Safety
/// Such a call must be in progress on `context`, and no discarded Rust frame may have a pending destructor.
#[unsafe(naked)]
pub unsafe extern "C" fn unwind_to_entry(context: *mut Context) -> ! {
    naked_asm!(
        ".cfi_startproc",
        ".cfi_undefined rip",
        "mov rbp, [rdi + {entry_frame}]",
        "lea rsp, [rbp - 40]",
        ".irp register, r15, r14, r13, r12, rbx, rbp",
        "pop \\register",
        ".endr",
        "ret",
        ".cfi_endproc",
        entry_frame = const offset_of!(Context, entry_frame),
    )
}

/// Defines `$name`, which records the caller's frame and stack pointers in the context and tail-calls `$function`.
/// The first argument must be the context.
macro_rules! define_trampoline {
    ($name:ident, $function:path) => {
        /// # Safety
        /// Only compiled code may call this, with the arguments of the wrapped function.
        #[unsafe(naked)]
        unsafe extern "C" fn $name() {
            std::arch::naked_asm!(
                ".cfi_startproc",
                "mov [rdi + {frame}], rbp",
                "mov [rdi + {stack}], rsp",
                "jmp {function}",
                ".cfi_endproc",
                frame = const std::mem::offset_of!($crate::context::Context, caller_frame),
                stack = const std::mem::offset_of!($crate::context::Context, caller_stack),
                function = sym $function,
            )
        }
    };
}
pub(crate) use define_trampoline;

/// Defines the stub `$name`, which calls `$function` with the context and its own two arguments, and preserves every
/// register.
macro_rules! define_preserving_stub {
    ($name:ident, $function:path) => {
        $crate::arch::define_preserving_stub!(
            $name,
            ["mov rdx, rsi", "mov rsi, rdi", "mov rdi, r15", "call {function}"],
            function = sym $function
        );
    };
    ($visibility:vis $name:ident, [$($call:literal),*], $($operand:tt)*) => {
        /// # Safety
        /// Only compiled code may call this, with the context in the pinned register.
        #[unsafe(naked)]
        $visibility unsafe extern "C" fn $name() {
            std::arch::naked_asm!(
                ".cfi_startproc",
                "mov [r15 + {frame}], rbp",
                "mov [r15 + {stack}], rsp",
                "push rbp",
                ".cfi_def_cfa_offset 16",
                ".cfi_offset rbp, -16",
                "mov rbp, rsp",
                ".cfi_def_cfa_register rbp",
                ".irp register, rax, rcx, rdx, rsi, rdi, r8, r9, r10, r11",
                "push \\register",
                ".endr",
                ".cfi_offset rax, -24",
                ".cfi_offset rcx, -32",
                ".cfi_offset rdx, -40",
                ".cfi_offset rsi, -48",
                ".cfi_offset rdi, -56",
                ".cfi_offset r8, -64",
                ".cfi_offset r9, -72",
                ".cfi_offset r10, -80",
                ".cfi_offset r11, -88",
                "sub rsp, 264",
                ".irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15",
                "movups [rsp + 16 * \\n], xmm\\n",
                ".cfi_offset 17 + \\n, 16 * \\n - 352",
                ".endr",
                "and rsp, -16",
                $($call,)*
                ".irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15",
                "movups xmm\\n, [rbp + 16 * \\n - 336]",
                ".endr",
                "lea rsp, [rbp - 72]",
                ".irp register, r11, r10, r9, r8, rdi, rsi, rdx, rcx, rax, rbp",
                "pop \\register",
                ".endr",
                ".cfi_def_cfa rsp, 8",
                "ret",
                ".cfi_endproc",
                frame = const std::mem::offset_of!($crate::context::Context, caller_frame),
                stack = const std::mem::offset_of!($crate::context::Context, caller_stack),
                $($operand)*
            )
        }
    };
}
pub(crate) use define_preserving_stub;

// The stub `Stub::CallPreserving`. The context replaces the code address as the first argument.
define_preserving_stub!(
    pub call_preserving,
    ["mov rax, rdi", "mov rdi, r15", "call rax", "mov [r15 + {result}], rax"],
    result = const offset_of!(Context, stub_result)
);

/// The write barrier stub for an array element, equivalent to `Heap::remember_element`.
///
/// # Safety
/// Only compiled code may call this, with an array whose barrier flag is set and an index that is in bounds.
#[unsafe(naked)]
pub unsafe extern "C" fn remember_element() {
    naked_asm!(
        ".cfi_startproc",
        "push rax",
        ".cfi_adjust_cfa_offset 8",
        "push rsi",
        ".cfi_adjust_cfa_offset 8",
        "mov eax, [rdi + {capacity}]",
        "cmp eax, {card_elements}",
        "ja 2f",
        "mov byte ptr [rdi + {flag}], 0",
        "jmp 3f",
        "2:",
        "shr esi, {card_shift}",
        "lea rax, [rdi + 8 * rax + {elements}]",
        "mov byte ptr [rax + rsi], 1",
        "cmp byte ptr [rdi + {flag}], {dirty}",
        "je 4f",
        "mov byte ptr [rdi + {flag}], {dirty}",
        "3:",
        "mov rax, [r15 + {remembered_top}]",
        "mov [rax], rdi",
        "add qword ptr [r15 + {remembered_top}], 8",
        "4:",
        "pop rsi",
        ".cfi_adjust_cfa_offset -8",
        "pop rax",
        ".cfi_adjust_cfa_offset -8",
        "ret",
        ".cfi_endproc",
        capacity = const array::CAPACITY,
        elements = const array::ELEMENTS,
        card_elements = const array::CARD_ELEMENTS,
        card_shift = const array::CARD_ELEMENTS.ilog2(),
        flag = const BARRIER_FLAG_OFFSET,
        dirty = const HAS_DIRTY_CARDS,
        remembered_top = const offset_of!(Context, remembered_top),
    )
}
