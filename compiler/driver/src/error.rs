//! Errors that occur before a program runs.

use std::io;
use std::path::PathBuf;

use brolga_syntax::{DecodeError, Diagnostic, SourceSizeError};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("the program has errors")]
    Rejected(Vec<Diagnostic>),
    #[error("cannot read {name}: {cause}")]
    Unreadable { name: String, cause: io::Error },
    #[error("cannot read {name}: {cause}")]
    Undecodable { name: String, cause: DecodeError },
    #[error("cannot write {}: {cause}", path.display())]
    Unwritable { path: PathBuf, cause: io::Error },
    #[error("{} is the source file or another input; name a different output", .0.display())]
    OutputIsInput(PathBuf),
    #[error("standard output or standard error is redirected to {}; name a different output", .0.display())]
    OutputIsStandardStream(PathBuf),
    #[error(transparent)]
    TooLarge(#[from] SourceSizeError),
    #[error("cannot load a library: {0}")]
    Library(String),
    #[error("insufficient address space: {} MiB available, {} MiB required; raise 'ulimit -v' or 'ulimit -d'", available >> 20, required >> 20)]
    InsufficientAddressSpace { available: usize, required: usize },
    /// The requested operation is not supported for this language or input.
    #[error("{0}")]
    Unsupported(String),
    /// The interpreter found a bug in the compiler.
    #[error("internal error: invalid MIR: {0}")]
    InvalidMir(String),
    #[error("cannot start the profiler: {0}")]
    Profiler(io::Error),
    #[error(transparent)]
    Codegen(#[from] brolga_codegen::CodegenError),
    #[cfg(not(target_family = "wasm"))]
    #[error(transparent)]
    Jit(#[from] brolga_jit::JitError),
    #[cfg(not(target_family = "wasm"))]
    #[error(transparent)]
    Object(#[from] brolga_object::ObjectError),
}

impl From<Vec<Diagnostic>> for Error {
    fn from(diagnostics: Vec<Diagnostic>) -> Error {
        Error::Rejected(diagnostics)
    }
}
