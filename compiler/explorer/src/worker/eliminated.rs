//! The functions of the source that have no code after optimisation.

use std::collections::{BTreeMap, BTreeSet};

use brolga_driver::{Compilation, Cpu, Error, OptLevel, Options};
use brolga_mir::{CompilationMode, FuncId};
use brolga_syntax::Span;
use serde::Serialize;

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct EliminatedFunction {
    name: String,
    span: Span,
    /// The functions that have an inlined copy of it. Empty if no reachable code calls it.
    inlined_into: BTreeSet<String>,
}

pub fn find_eliminated_functions(
    compilation: &Compilation,
    level: OptLevel,
) -> Result<Vec<EliminatedFunction>, Error> {
    let options = Options { level, debug_info: true, cpu: Cpu::Baseline };
    let (mut program, unit, runner) = compilation.prepare_passes(CompilationMode::Program, options)?;
    let mut declared = unit.get_defined_functions(&program);
    declared.retain(|&function| program.functions[function].trace_name.is_some());
    runner.run_interprocedural_passes(&mut program, &unit);

    // Functions are identified by span, because a monomorphised clone replaces its original.
    let get_key = |function: FuncId| {
        let Span { start, end } = program.functions[function].span;
        (start, end)
    };
    let mut compiled = BTreeSet::new();
    let mut callers = BTreeMap::<_, BTreeSet<String>>::new();
    for (caller, body) in program.bodies() {
        compiled.extend(program.functions[caller].trace_name.map(|_| get_key(caller)));
        for call in body.inlined.values() {
            callers.entry(get_key(call.callee)).or_default().insert(program.functions[caller].name.clone());
        }
    }
    declared.retain(|&function| !compiled.contains(&get_key(function)));
    let describe_function = |function: FuncId| EliminatedFunction {
        name: program.functions[function].name.clone(),
        span: program.functions[function].span,
        inlined_into: callers.remove(&get_key(function)).unwrap_or_default(),
    };
    Ok(declared.into_iter().map(describe_function).collect())
}
