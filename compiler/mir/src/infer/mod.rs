//! Type inference: the set of values that each instruction, parameter, global and field can hold.
//!
//! A closed-world analysis starts from the empty type at the roots, and reanalyses each reachable function whenever a
//! type that it has read grows. Within a function it is flow-sensitive, and narrows a value after each type test. An
//! open-world analysis visits each function once and trusts the declarations. A closed-world analysis falls back to an
//! open-world one only if a root's parameter may be any object, which no front end declares.

mod analyzer;
mod checker_analysis;
mod commit;
mod dataflow;
mod error_recovery;
mod function_types;
mod generic_ops;
mod global_types;
mod inference;
mod method_cache;
mod methods;
mod natives;
mod recovery;
mod solver;
mod transfer;
mod worklist;

pub use checker_analysis::CheckerAnalysis;
pub use error_recovery::Assumptions;
pub use function_types::FunctionTypes;
pub use global_types::{AbstractLocation, GlobalTypes};
pub use inference::Inference;
pub use methods::{Method, Methods, find_declared_methods, find_methods};
use recovery::NoRecovery;
use solver::Solver;

use crate::ir::*;

impl FunctionTypes {
    /// Analyses one canonical body, and trusts all declarations.
    pub fn compute(program: &Program, function: FuncId, body: &Body) -> FunctionTypes {
        Solver::new_open_world(program, NoRecovery).analyze_once(function, body)
    }
}

impl Inference {
    /// Analyses a program that starts at `entry`, whose other `roots` may be called at any time with any
    /// arguments. The bodies of all `functions` must be canonical.
    pub fn analyze_closed_world(
        program: &Program,
        functions: &[FuncId],
        entry: Option<FuncId>,
        roots: &[FuncId],
    ) -> Inference {
        let mut solver = Solver::new_closed_world(program, functions, entry, NoRecovery);
        solver.solve(roots).unwrap_or_else(|| Inference::analyze_open_world(program, functions))
    }

    pub fn analyze_open_world(program: &Program, functions: &[FuncId]) -> Inference {
        let analyze =
            |function: FuncId| FunctionTypes::compute(program, function, program.functions[function].body());
        let functions = functions.iter().map(|&function| (function, analyze(function).into())).collect();
        Inference { functions, global_types: None }
    }
}
