//! The compiled definitions and variables, which persist between REPL inputs.

use brolga_abi::native::Native;
use brolga_mir::{FuncId, GlobalId};
use rustc_hash::{FxHashMap, FxHashSet};

use super::builtin::Builtin;
use crate::library::KeyTables;
use crate::{GlobalBinding, Standard};

#[derive(Default)]
pub struct Environment {
    pub standard: Standard,
    /// True if code that is compiled later may call this code with arguments of any type.
    pub is_interactive: bool,
    pub definitions: FxHashMap<String, (Signature, FuncId)>,
    /// The variables that the REPL's statements share.
    pub variables: FxHashMap<String, GlobalId>,
    /// True once an input has assigned or defined `_`, which then no longer receives results.
    pub has_user_underscore: bool,
    /// In an editable program, the global through which a debugger calls each definition.
    pub definition_globals: FxHashMap<String, GlobalId>,
    /// The wrapper functions of the built-ins that are used as values.
    pub builtins: FxHashMap<Builtin, FuncId>,
    /// The names whose latest definitions may replace an element of a list.
    pub overwriting_definitions: FxHashSet<String>,
    pub key_tables: KeyTables,
}

impl Environment {
    pub fn list_globals(&self) -> Vec<(&str, GlobalBinding)> {
        let variables =
            self.variables.iter().map(|(name, &global)| (name.as_str(), GlobalBinding::Variable(global)));
        let definitions = self.definitions.iter().filter(|(_, (signature, _))| !signature.is_native);
        variables.chain(definitions.map(|(name, _)| (name.as_str(), GlobalBinding::Function))).collect()
    }
}

#[derive(Clone, Copy)]
pub struct Signature {
    pub is_proc: bool,
    /// A native in C may call any function value that was passed to it.
    pub is_native: bool,
    pub arity: usize,
}

impl Signature {
    /// C code can have side effects, so a native is a proc.
    pub fn from_native(native: &Native) -> Signature {
        Signature { is_proc: true, is_native: true, arity: native.arity.into() }
    }
}
