//! The functions that compiled code refers to by name.

use brolga_mir::{FuncId, Op, Program, StringId, Unit};
use cranelift_codegen::ir::{self, ExternalName, UserExternalName};

/// The target of a relocation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Symbol {
    Function(FuncId),
    Foreign(StringId),
}

impl Symbol {
    pub fn from_external_name(clif: &ir::Function, name: &ExternalName) -> Option<Symbol> {
        let &ExternalName::User(name) = name else { return None };
        Some(match clif.params.user_named_funcs()[name] {
            UserExternalName { namespace: 0, index } => Symbol::Function(FuncId::from_u32(index)),
            UserExternalName { index, .. } => Symbol::Foreign(StringId::from_u32(index)),
        })
    }

    pub fn name(self, program: &Program) -> &str {
        match self {
            Symbol::Function(function) => &program.functions[function].name,
            Symbol::Foreign(name) => program.text(name),
        }
    }
}

impl From<Symbol> for UserExternalName {
    fn from(symbol: Symbol) -> UserExternalName {
        match symbol {
            Symbol::Function(function) => UserExternalName::new(0, function.as_u32()),
            Symbol::Foreign(name) => UserExternalName::new(1, name.as_u32()),
        }
    }
}

/// Yields the name of the C function at each foreign call site in `unit`.
pub fn iter_foreign_callees(program: &Program, unit: &Unit) -> impl Iterator<Item = StringId> {
    let insts = unit
        .get_defined_functions(program)
        .into_iter()
        .flat_map(|function| program.functions[function].body().insts.values());
    insts.filter_map(|inst| {
        if let Op::CallForeign(name) | Op::CallNative(name) = inst.op { Some(name) } else { None }
    })
}
