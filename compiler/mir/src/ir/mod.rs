//! The data structures of the IR.

mod arithmetic;
mod body;
mod function;
mod live_state;
mod note;
mod op;
mod program;
mod properties;
mod shape_set;
mod signatures;
mod types;
mod unit;
mod variables;

pub use arithmetic::*;
pub use body::*;
pub use function::*;
pub use live_state::{LiveGlobal, LiveState};
pub use note::Note;
pub use op::*;
pub use program::*;
pub use properties::*;
pub use types::Type;
pub use unit::*;
pub use variables::*;

macro_rules! entities {
    ($($(#[$doc:meta])* $name:ident $prefix:literal;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub struct $name(u32);
        cranelift_entity::entity_impl!($name, $prefix);
    )*};
}

entities! {
    /// An instruction or block parameter, and its result.
    Value "v";
    Block "block";
    Local "local";
    FuncId "function";
    GlobalId "global";
    ScopeId "scope";
    VariableId "variable";
    EnumerationId "enumeration";
    /// An interned string: a literal, a name or a message.
    StringId "text";
}
