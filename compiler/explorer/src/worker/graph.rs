//! The control-flow graph of each function.

use brolga_driver::{Compilation, Error, OptLevel};
use brolga_mir::text::Printer;
use brolga_mir::{CompilationMode, FuncId, Program};
use serde::Serialize;

/// A basic block, as a range of lines in its function's MIR listing.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct GraphBlock {
    name: String,
    first: usize,
    count: usize,
    successors: Vec<String>,
}

/// Returns the blocks of each function, in the order of the MIR listing.
pub fn build_graphs(compilation: &Compilation, level: OptLevel) -> Result<Vec<Vec<GraphBlock>>, Error> {
    let (program, unit) = compilation.optimize(CompilationMode::Program, level)?;
    let printer = Printer::new(&program);
    Ok(unit
        .get_defined_functions(&program)
        .into_iter()
        .map(|function| list_blocks(&program, &printer, function))
        .collect())
}

fn list_blocks(program: &Program, printer: &Printer, function: FuncId) -> Vec<GraphBlock> {
    let body = program.functions[function].body();
    let mut blocks = Vec::new();
    let mut first = 0;
    for lines in printer.list_function(function).chunk_by(|previous, next| previous.block == next.block) {
        if let Some(block) = lines[0].block {
            let successors = body.successors(block).iter().map(ToString::to_string).collect();
            blocks.push(GraphBlock { name: block.to_string(), first, count: lines.len(), successors });
        }
        first += lines.len();
    }
    blocks
}
