//! Everything that is particular to an instruction set, behind the [`Architecture`] trait.

mod architecture;
mod machine;
mod x86_64;

pub use architecture::{Architecture, IsaExtensions};
pub use machine::{MachineEffect, MachineInst, MachineLocation, continues_basic_block, find_source_range};

/// The architecture that code is generated for.
pub(crate) const TARGET_ARCHITECTURE: &dyn Architecture = &x86_64::X86_64;
