//! Compilation units.

use cranelift_entity::EntityRef;

use super::{FuncId, Program};

/// The functions that are compiled together.
#[derive(Clone, Debug)]
pub struct Unit {
    /// The functions that the compiler generates follow the last of these in the program.
    pub functions: Vec<FuncId>,
    pub entry: Option<FuncId>,
    pub mode: CompilationMode,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CompilationMode {
    /// A whole program: a closed world.
    Program,
    /// One input of a REPL. Later inputs may call or change anything, and its loops can be interrupted.
    Interactive,
    /// Exported functions for C to call, without the runtime.
    Library,
}

impl Unit {
    /// Returns the functions that have a body, including those that the optimiser has generated.
    pub fn get_defined_functions(&self, program: &Program) -> Vec<FuncId> {
        let first_generated =
            self.functions.iter().max().map_or(program.functions.len(), |last| last.index() + 1);
        let generated = (first_generated..program.functions.len()).map(FuncId::new);
        let generated = generated.filter(|_| self.mode != CompilationMode::Interactive);
        let all = self.functions.iter().copied().chain(generated);
        all.filter(|&function| program.functions[function].has_body()).collect()
    }
}
