//! Brolga's pipeline as a library: compiles source to listings, object files or running code. It has no terminal
//! handling. All but `system` builds for WebAssembly.

#![deny(unsafe_code)]

mod compilation;
mod emit;
mod error;
mod quoting;
mod remarks;
#[cfg_attr(target_family = "wasm", path = "wasm.rs")]
mod system;

pub use brolga_abi::report::ErrorFormat;
pub use brolga_codegen::{CodegenOptions as Options, Cpu};
pub use brolga_debuginfo::{Debugger, generate_printer_script};
pub use brolga_frontends::lox::{Recovery, jlox};
pub use brolga_frontends::{LANGUAGES, Language, Standard, TokenClass};
pub use brolga_mir::{CompilationMode, OptLevel, Pass, PassLog, PassOptions, Step};
pub use compilation::{Compilation, read_bytes, read_source};
pub use emit::{Form, Phase};
pub use error::Error;
pub use quoting::quote_string;
pub use system::*;

/// The types that `emit --json` serializes, from which the explorer generates TypeScript declarations.
#[cfg(feature = "typescript")]
pub mod json_types {
    pub use brolga_debuginfo::DebugReport;

    pub use crate::emit::{FunctionJson, TokenJson, TreeJson};
    pub use crate::remarks::RemarkJson;
}
