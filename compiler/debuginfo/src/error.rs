//! Errors in writing debug information.

#[derive(Debug, thiserror::Error)]
pub enum DebugInfoError {
    #[error("cannot write the object file: {0}")]
    Object(#[from] object::write::Error),
    #[error("cannot write the debug information: {0}")]
    Dwarf(#[from] gimli::write::Error),
}

pub type Result<T> = std::result::Result<T, DebugInfoError>;
