//! Chooses a unique symbol name for each function.

use brolga_codegen::iter_foreign_callees;
use brolga_mir::{FuncId, Linkage, Program, Unit};
use rustc_hash::FxHashMap;

use crate::startup::{CONTEXT, MAIN, START};

/// The suffix of an exported function's local symbol, as in GCC's output.
const LOCAL_ALIAS_SUFFIX: &str = ".localalias";

/// Chooses symbol names. Profilers and debuggers show them, so each is the function's name, with a numeric suffix if it
/// is a duplicate.
pub struct SymbolNames<'a> {
    program: &'a Program,
    use_counts: FxHashMap<&'a str, usize>,
}

impl<'a> SymbolNames<'a> {
    pub fn new(program: &'a Program, unit: &Unit) -> Self {
        let functions = unit.functions.iter().map(|&function| &program.functions[function]);
        let exported = functions.filter(|function| function.linkage == Linkage::Exported);
        let reserved_names = exported.map(|function| function.name.as_str());
        let reserved_names =
            reserved_names.chain(iter_foreign_callees(program, unit).map(|name| program.text(name)));
        let reserved_names = reserved_names.chain([MAIN, START, CONTEXT]);
        SymbolNames { program, use_counts: reserved_names.map(|name| (name, 1)).collect() }
    }

    pub fn choose_name(&mut self, function: FuncId) -> String {
        let function = &self.program.functions[function];
        if function.linkage == Linkage::Exported {
            return function.name.clone() + LOCAL_ALIAS_SUFFIX;
        }
        let use_count = self.use_counts.entry(&function.name).or_default();
        *use_count += 1;
        if *use_count == 1 {
            return function.name.clone();
        }
        format!("{}.{use_count}", function.name)
    }
}
