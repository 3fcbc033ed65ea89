//! The options of code generation.

use brolga_mir::OptLevel;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CodegenOptions {
    /// The level at which the unit was optimised.
    pub level: OptLevel,
    pub debug_info: bool,
    pub cpu: Cpu,
}

/// The processors on which code must run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cpu {
    /// As `Baseline`, but an executable may also contain a second code version that uses ISA extensions.
    Any,
    /// Every processor of the target architecture.
    Baseline,
    /// Processors with all of the host's ISA extensions.
    Native,
}
