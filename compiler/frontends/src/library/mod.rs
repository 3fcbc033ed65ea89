//! The collections and the library that Lox and Fun share, as traits that emit MIR.
//!
//! Each operation is expanded inline at each use. Type inference then tracks values through it, removes the impossible
//! cases, and lets callbacks be inlined. Operands must already have the right types: each language checks them with its
//! own messages, and decides what an index out of range does.

mod arithmetic;
mod control;
mod dictionaries;
mod iteration;
mod lists;
mod sorting;
mod strings;

pub use arithmetic::EmitArithmetic;
use brolga_abi::layout::ObjectKind;
use brolga_mir::Type;
pub use control::{EmitControl, Emitter, OPERANDS_LABEL, VALUE_LABEL};
pub use dictionaries::{EmitDictionaries, KeyTables, declare_dictionary_shape};
pub use iteration::{EmitIteration, Sequence};
pub use lists::{EmitLists, declare_array_shape, declare_list_shape};
pub use sorting::EmitSorting;
pub use strings::EmitStrings;

pub const LIST: Type = Type::from_kind(ObjectKind::List);
pub const DICTIONARY: Type = Type::from_kind(ObjectKind::Dict);
const ARRAY: Type = Type::from_kind(ObjectKind::Array);

/// Returns the type of the values that have a length: lists, dictionaries and strings.
pub fn get_sized_type() -> Type {
    &(&LIST | &DICTIONARY) | &Type::STRING
}
