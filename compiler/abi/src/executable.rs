//! The symbols and the startup descriptor through which an executable and its debugger reach the runtime.

/// Debuggers set a breakpoint on this function to stop at a run-time error, before the stack unwinds.
pub const ERROR_HOOK_SYMBOL: &str = "brolga_runtime_error";

/// Two words: the address and the length of the table of shapes that debuggers read.
pub const SHAPE_TABLE_SYMBOL: &str = "brolga_catalogue";

/// What gdb or lldb asks of a stopped program, by a call of `Context::debugger_entry` with the context, the request and
/// three arguments. Values are boxed. A request that fails returns the absent value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DebuggerRequest {
    /// `(size)`: resizes the request buffer, and returns its address.
    ResizeBuffer,
    /// Returns a string of the UTF-8 in the buffer.
    CreateString,
    /// `(instance, name)`: returns a field or a bound method.
    GetProperty,
    /// `(object, key, value)`: stores a field, an element or an entry.
    SetMember,
    /// `(callee)`: calls it with the values in the buffer.
    Call,
    /// Returns the size of the buffer, which holds the message of the last request that failed.
    GetErrorSize,
}

impl DebuggerRequest {
    /// In the order of their discriminants.
    pub const ALL: [DebuggerRequest; 6] = {
        use DebuggerRequest::*;
        [ResizeBuffer, CreateString, GetProperty, SetMember, Call, GetErrorSize]
    };
}

/// Describes one version of an executable's code to `brolga_start`. `Word` is a target word.
#[repr(C)]
pub struct CodeDescriptor<Word = u64> {
    /// The address of the bytes from [`encode`](crate::encoding::encode).
    pub image: Word,
    pub image_len: Word,
    /// The address of an array with the code address of each function in the image.
    pub addresses: Word,
    /// The code address of the entry function, which takes no parameters.
    pub entry: Word,
}

/// Invokes the macro `$callback` with the names in [`X86_64_EXTENSIONS`], as feature detection requires literals.
#[macro_export]
macro_rules! with_x86_64_extensions {
    ($callback:ident) => {
        $callback!("sse3", "ssse3", "sse4.1", "sse4.2", "avx", "avx2", "bmi1", "bmi2")
    };
}

macro_rules! create_slice {
    ($($name:tt),*) => { &[$($name),*] };
}

/// The instruction set extensions beyond SSE2 that the faster version of an executable's code may use.
pub const X86_64_EXTENSIONS: &[&str] = with_x86_64_extensions!(create_slice);
