//! Code generation errors.

use cranelift_module::ModuleError;

#[derive(Debug, thiserror::Error)]
pub enum CodegenError {
    #[error("cannot generate code for this machine: {0}")]
    UnsupportedTarget(String),
    #[error("cannot generate code for '{function}': {cause}")]
    Cranelift { function: String, cause: String },
    #[error("'{0}' needs Brolga's runtime, which an object for C programs does not have")]
    NeedsRuntime(String),
    #[error(transparent)]
    Module(Box<ModuleError>),
}

impl From<ModuleError> for CodegenError {
    fn from(error: ModuleError) -> CodegenError {
        CodegenError::Module(Box::new(error))
    }
}

pub type Result<T> = std::result::Result<T, CodegenError>;
