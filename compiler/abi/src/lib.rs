//! The contract between the compiler and whatever runs its output.
//!
//! - Binary interface: [`layout`], [`context`], [`runtime_function`], [`native`], [`image`], [`encoding`] and
//!   [`executable`]. Sizes and offsets are those of the 64-bit target on every host.
//! - Library semantics that do not depend on the heap's representation: [`errors`], [`files`], [`formatting`],
//!   [`input`], [`keys`], [`number`] and [`strings`].
//! - Run-time errors: [`message`], [`stack_trace`] and [`report`].
//!
//! The crate does no I/O. It has no dependencies and no source subdirectories, because the build script of
//! `brolga-runtime` compiles a flat copy of it with bare `rustc`.

#![forbid(unsafe_code)]

pub mod census;
pub mod context;
pub mod encoding;
pub mod errors;
mod excerpt;
pub mod executable;
pub mod files;
pub mod formatting;
pub mod image;
pub mod input;
pub mod keys;
pub mod layout;
pub mod message;
pub mod native;
pub mod number;
pub mod report;
pub mod runtime_function;
pub mod stack_trace;
pub mod strings;
