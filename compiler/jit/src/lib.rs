//! Compiles units into this process and runs them, with lazy compilation, the GDB JIT interface and a perf map.

mod arch;
mod engine;
mod error;
mod foreign;
mod gdb_interface;
mod lazy;
mod memory;
mod memory_map;
mod perf_map;
mod queue;
mod snapshot;
mod symbol_file;
mod unwinder;

pub use engine::Jit;
pub use error::JitError;
pub use foreign::ForeignFunctions;
pub use memory_map::{FunctionMap, MemoryMap};
pub use perf_map::disable_cranelift_perf_map;
pub use snapshot::{RunWrapper, SnapshotLayout, SnapshotRun, SnapshotStrategy};
