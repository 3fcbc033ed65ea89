//! Tree-walking interpreters, written for simplicity. They share only the parsers with the compiler.

mod execution;
pub mod fun;
mod inspection;
pub mod kaleidoscope;
pub mod lox;
mod numbers;
pub mod session;
mod state;
pub mod stops;
pub mod winzig;

pub use execution::{Execution, Frame, Termination};
use state::{EvalResult, InterpreterState, check_string_length, raise_error};
