//! Runs MIR before or after any pass, one instruction at a time.
//!
//! Compiled code trusts the types in the MIR. The interpreter checks every value against them instead, so an unsound
//! inference is an error even if no pass exploits it. It does no I/O of its own, and a run depends only on the program
//! and on what its [`Host`] returns. A clone of an [`Interpreter`] is a snapshot from which to resume.

#![forbid(unsafe_code)]

mod calls;
mod dictionaries;
mod errors;
mod execute;
mod formatting;
mod heap;
mod host;
mod inspection;
mod library;
mod liveness;
mod object_table;
mod objects;
mod state;
mod stop;
mod strings;
mod type_checks;
mod value;
mod vectors;

pub use host::{Host, MemoryHost, Stream};
pub use state::{Frame, Interpreter};
pub use stop::Stop;
pub use value::Value;
