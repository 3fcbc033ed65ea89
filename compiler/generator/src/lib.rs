//! Random programs for differential testing. A generator creates a draft from a seed, and a reference interpreter
//! repairs it and computes its expected behaviour. The shrinker minimises a program that shows a failure.

#![forbid(unsafe_code)]

pub mod book;
mod feature;
pub mod generate;
mod language;
pub mod program_tree;
pub mod reference;
pub mod shrink;

pub use feature::Feature;
pub use language::{LANGUAGES, Language, ReplConventions, STACK_BYTES};
