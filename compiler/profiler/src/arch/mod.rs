//! Everything that is particular to an instruction set.

#[cfg(target_arch = "x86_64")]
mod x86_64;

#[cfg(target_arch = "x86_64")]
pub use x86_64::{DWARF_FRAME_POINTER, InterruptedRegisters};
