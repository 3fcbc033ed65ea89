//! The implementations of the runtime functions, as methods of [`RuntimeState`](crate::state::RuntimeState).

mod arithmetic;
mod arrays;
mod calls;
mod characters;
mod formatting;
mod io;
mod keys;
mod probes;
mod properties;
mod strings;
mod substrings;
mod system;
mod text;

pub use system::OptionalString;
