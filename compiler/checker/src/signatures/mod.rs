//! Signature files: name resolution, conformance checking and generation.

mod assumptions;
mod binding;
mod conformance;
mod symbols;
mod violations;
mod write;

pub use assumptions::build_assumptions;
pub use binding::Binding;
pub use violations::Violations;
pub use write::{Insertion, compute_insertions};
