//! Compiles optimised MIR to machine code, through Cranelift. It performs no I/O and does not inspect the host.

#![forbid(unsafe_code)]

mod call_sites;
mod compile;
mod compiled;
mod context;
mod convention;
mod data;
mod error;
pub mod isa;
mod listing;
mod lower;
mod metadata;
mod module;
mod options;
mod symbol;
mod target;

pub use compile::{CompileBuffers, should_compile_in_parallel};
pub use compiled::CompiledFunction;
pub use context::{CallGraphFacts, CodegenContext};
pub use convention::create_signature;
pub use data::{DataLayout, Placement, ProgramLayout, StaticLayout};
pub use error::CodegenError;
pub use listing::{FunctionListing, ListingKind, ListingLine, create_listing, list_compiled_functions};
pub use lower::is_movable;
pub use metadata::InstMarker;
pub use module::ModuleSymbols;
pub use options::{CodegenOptions, Cpu};
pub use symbol::{Symbol, iter_foreign_callees};
pub use target::{CodeDestination, CodegenTarget, HostFeatureDetector};
