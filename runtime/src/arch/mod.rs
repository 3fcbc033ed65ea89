//! Everything that is particular to an instruction set.
//!
//! A port adds one module that defines the items exported below. The rest of the runtime assumes only a 64-bit
//! little-endian target whose compiled code keeps frame pointers.

#[cfg(target_arch = "x86_64")]
mod x86_64;

#[cfg(target_arch = "x86_64")]
use x86_64 as target;

#[cfg(not(target_arch = "x86_64"))]
compile_error!("the runtime supports only x86-64");

pub use target::{
    Frame, HUGE_PAGE_SIZE, PAGE_SIZE, REGISTER_ARGUMENT_COUNT, call_preserving, enter_compiled_code,
    has_cpu_extensions, match_bytes, remember_element, signal_current_thread, unwind_to_entry,
};
pub(crate) use target::{define_preserving_stub, define_trampoline};
