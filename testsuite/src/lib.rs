//! Differential testing. A generator creates a program from a seed, a reference interpreter computes its expected
//! behaviour, and `brolga test` compares every mode of the compiler with that. A mismatching program is shrunk.

#![forbid(unsafe_code)]

pub mod batch;
pub mod bisect;
pub mod campaign;
pub mod oracle;
pub mod pass_coverage;
mod test_files;
mod transcript_check;

pub use brolga_generator::{LANGUAGES, Language, ReplConventions, program_tree, reference};
