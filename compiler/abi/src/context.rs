//! The block of memory that compiled code addresses through its pinned register.
//!
//! It starts with a [`Context`]. From [`STATICS_START`] on, the compiler assigns offsets to globals, string
//! literals, static closures and property caches, so code contains no absolute data address.

use crate::message::MAX_OPERANDS;
use crate::runtime_function::RuntimeFunction;

pub const STATICS_START: u32 = 4096;
/// The number of objects whose members gdb and lldb can watch at once.
pub const WATCHED_OBJECT_COUNT: usize = 4;
pub const ASCII_CHARACTER_COUNT: usize = 128;

/// `Word` is a target word. The compiler computes offsets with the default; the runtime substitutes `usize`.
#[repr(C)]
pub struct Context<Word = u64> {
    /// The nursery's allocation pointer.
    pub heap_top: Word,
    /// An allocation that would end past this address calls [`Stub::Refill`] first.
    pub heap_limit: Word,
    /// A stack pointer below this address calls [`Stub::StackExhausted`]. An interrupt raises it.
    pub stack_limit: Word,
    /// The end of the remembered set. The write barrier clears an object's flag and appends its address here.
    pub remembered_top: Word,
    /// The second result of [`RuntimeFunction::ResolveCall`], boxed.
    pub resolved_receiver: u64,
    /// The result of [`Stub::CallPreserving`].
    pub stub_result: u64,
    /// The seeds of [`hash_word_pair`](crate::layout::key_table::hash_word_pair).
    pub hash_seeds: [u64; 2],
    /// Code addresses, indexed by [`Stub`].
    pub stubs: [Word; Stub::COUNT],
    /// Code addresses, indexed by [`RuntimeFunction`].
    pub runtime_functions: [Word; RuntimeFunction::COUNT],
    /// The operands of [`Stub::Fail`], boxed. As arguments, they would constrain the fast path's register allocation.
    pub failure_operands: [u64; MAX_OPERANDS],
    /// As `runtime_functions`, but they do not record their caller's frame, which [`Stub::CallPreserving`] does.
    pub bare_runtime_functions: [Word; RuntimeFunction::COUNT],
    /// A static string for each ASCII character.
    pub ascii_characters: [[u64; 2]; ASCII_CHARACTER_COUNT],

    // Compiled code does not access the remaining fields.
    /// The frame pointer of the compiled code that last called the runtime.
    pub caller_frame: Word,
    /// The stack pointer just after that call.
    pub caller_stack: Word,
    /// The frame pointer of the innermost entry stub, to which errors unwind.
    pub entry_frame: Word,
    /// The address of the runtime's private state.
    pub runtime_state: Word,
    /// Non-zero during a garbage collection, for the profiler and for debuggers.
    pub is_collecting: Word,
    /// Boxed roots, in which a debugger stores the objects whose members it watches.
    pub watched_objects: [u64; WATCHED_OBJECT_COUNT],
    /// Incremented at the end of each collection that moves a watched object or the array of its members.
    pub move_count: u64,
    /// The boxed absent value, which a debugger watches in place of a member that was removed.
    pub absent_value: u64,
    /// The address of the function that serves a [`DebuggerRequest`](crate::executable::DebuggerRequest).
    pub debugger_entry: Word,
}

const _: () = assert!(size_of::<Context>() <= STATICS_START as usize);

/// Entry points for slow paths. They take the context from the pinned register and preserve every register, so that the
/// fast path spills nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stub {
    /// `()`: raises the error whose template the call site records, with [`Context::failure_operands`].
    Fail,
    /// `()`: grows the stack and returns, or raises a stack overflow or an interrupt. It never collects.
    StackExhausted,
    /// `(bytes: Int)`: collects, and leaves `bytes` free at `heap_top`, even if that passes `heap_limit`.
    Refill,
    /// `(array: Ref, index: Int)`: the write barrier for an element of an array whose flag is set.
    RememberElement,
    /// `(site: Int)`: as [`RuntimeFunction::Probe`], with three nil values.
    Probe,
    /// `(code, arguments...)`: calls an entry of [`Context::bare_runtime_functions`] with up to three arguments, none
    /// of them a `Number`, and stores its result in [`Context::stub_result`].
    CallPreserving,
}

impl Stub {
    pub const COUNT: usize = Stub::ALL.len();
    /// In the order of their discriminants.
    pub const ALL: [Stub; 6] = [
        Stub::Fail,
        Stub::StackExhausted,
        Stub::Refill,
        Stub::RememberElement,
        Stub::Probe,
        Stub::CallPreserving,
    ];
}
