//! The runtime library: the garbage collector, the runtime functions, I/O and the C API.
//!
//! [`Runtime`] loads and runs compiled code. `brolga-abi` defines the contract with the compiler.

pub mod files;
pub mod natives;
pub mod observe;
pub mod stdio;

mod allocation;
mod arch;
mod c_stdout;
mod cgroup;
mod code_map;
mod context;
mod debug_shapes;
mod debugger_state;
mod entry_points;
mod error_hook;
mod errors;
mod functions;
mod handles;
mod heap;
mod host;
mod inspect;
mod key_hasher;
mod loader;
mod objects;
mod os;
mod overlay;
mod property_names;
mod reader;
mod reporting;
mod settings;
mod shapes;
mod signal_access;
mod stack;
mod state;
mod streams;
mod value;

pub use arch::Frame;
pub use brolga_abi::errors::Outcome;
pub use host::{Runtime, brolga_start};
pub use loader::Loader;
pub use os::{check_commit_limit, read_available_address_space, read_unix_time};
pub use overlay::{HeapCensus, LoadedOverlay, ObjectPatch, Overlay};
pub use reporting::select_report_style;
pub use settings::{read_heap_limit, read_stack_limit};
pub use signal_access::SignalAccess;
pub use stack::{clear_interrupt, interrupt, is_interrupt_pending};
pub use streams::write_until_interrupted;

/// This crate as a static library, to link into executables.
#[cfg(not(archive))]
pub static ARCHIVE: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/runtime.a"));
