//! JIT compilation errors.

use std::io;

use brolga_codegen::CodegenError;
use brolga_debuginfo::DebugInfoError;
use cranelift_module::ModuleError;

#[derive(Debug, thiserror::Error)]
pub enum JitError {
    #[error(transparent)]
    Codegen(#[from] CodegenError),
    #[error(transparent)]
    DebugInfo(#[from] DebugInfoError),
    #[error("there is no C function named '{0}'")]
    UnknownForeignFunction(String),
    #[error("cannot write {path}: {cause}")]
    PerfMap { path: String, cause: io::Error },
    #[error(transparent)]
    Io(#[from] io::Error),
}

impl JitError {
    /// Returns true if the runtime rejected the value of an environment variable.
    pub fn is_invalid_setting(&self) -> bool {
        matches!(self, JitError::Io(cause) if cause.kind() == io::ErrorKind::InvalidInput)
    }
}

impl From<ModuleError> for JitError {
    fn from(error: ModuleError) -> JitError {
        JitError::Codegen(error.into())
    }
}

impl From<object::write::Error> for JitError {
    fn from(error: object::write::Error) -> JitError {
        JitError::DebugInfo(error.into())
    }
}

pub type Result<T> = std::result::Result<T, JitError>;
