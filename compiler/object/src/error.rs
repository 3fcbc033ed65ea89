//! Errors in writing and linking object files.

use std::io;

use brolga_codegen::CodegenError;
use brolga_debuginfo::DebugInfoError;
use cranelift_module::ModuleError;

#[derive(Debug, thiserror::Error)]
pub enum ObjectError {
    #[error(transparent)]
    Codegen(#[from] CodegenError),
    #[error(transparent)]
    DebugInfo(#[from] DebugInfoError),
    #[error("cannot run the linker, 'cc': {0}")]
    LinkerUnavailable(io::Error),
    #[error("cannot create the linker's files in {directory}: {0}", directory = std::env::temp_dir().display())]
    TemporaryFile(io::Error),
    #[error("linking failed:\n{0}")]
    LinkFailed(String),
}

impl From<ModuleError> for ObjectError {
    fn from(error: ModuleError) -> ObjectError {
        ObjectError::Codegen(error.into())
    }
}

impl From<object::write::Error> for ObjectError {
    fn from(error: object::write::Error) -> ObjectError {
        ObjectError::DebugInfo(error.into())
    }
}

pub type Result<T> = std::result::Result<T, ObjectError>;
