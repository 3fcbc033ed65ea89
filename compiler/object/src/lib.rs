//! Compiles a unit to an ELF object file, and links it with the runtime.

#![forbid(unsafe_code)]

mod error;
mod link;
mod startup;
mod symbol_names;
mod writer;

/// The [`HostFeatureDetector`](brolga_codegen::HostFeatureDetector) for this process.
pub use cranelift_native::infer_native_flags as detect_host_features;
pub use error::ObjectError;
pub use link::link_executable;
pub use writer::compile_object;
