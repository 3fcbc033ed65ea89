//! Typed views of strings, arrays and collections. A view guarantees its object's kind, so its accessors are safe.
//!
//! The rooting invariant of [`value`](crate::value) applies to every view, and to the bytes borrowed from one.

mod array;
mod character_index;
mod collection;
mod key_table;
mod string;

pub use array::ArrayObject;
pub use collection::{Collection, Dictionary};
pub use key_table::KeyTable;
pub use string::{FlatString, StringObject, compute_flat_header, compute_flat_size, compute_rope_size};
