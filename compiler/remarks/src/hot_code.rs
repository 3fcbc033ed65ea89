//! Finds the instructions that may run repeatedly, and their locations in the source.

use std::iter::successors;

use brolga_mir::call_graph::CallGraph;
use brolga_mir::cfg::{Cfg, Loops};
use brolga_mir::{Block, Body, DebugLocation, FuncId, Inst, Op, Program, Unit, Value};
use brolga_syntax::Span;

#[derive(Clone, Copy)]
pub struct HotInst {
    pub function: FuncId,
    pub value: Value,
    /// The number of enclosing loops, plus one if `function` is itself called repeatedly.
    pub depth: usize,
    pub is_in_loop: bool,
    /// The innermost function of the source that the instruction was inlined from, and its span there.
    pub source_function: FuncId,
    pub span: Span,
}

impl HotInst {
    pub fn resolve<'a>(&self, program: &'a Program) -> (&'a Body, &'a Inst) {
        let body = program.functions[self.function].body();
        (body, &body[self.value])
    }
}

/// Returns false for a function that the compiler generated, whose spans are those of its first use.
pub fn is_source_function(program: &Program, entry: Option<FuncId>, function: FuncId) -> bool {
    program.functions[function].trace_name.is_some() || Some(function) == entry
}

/// Yields the function and location of `value`, then those of each call that it is inlined into.
pub fn iter_frames(
    function: FuncId,
    body: &Body,
    value: Value,
) -> impl Iterator<Item = (FuncId, DebugLocation)> {
    let locations =
        successors(Some(body[value].location), |location| Some(body.inlined[location.inlined?].call));
    locations.map(move |location| (location.inlined.map_or(function, |id| body.inlined[id].callee), location))
}

/// Returns the innermost frame of `value` that is in a source function.
pub fn find_source_frame(
    program: &Program,
    entry: Option<FuncId>,
    function: FuncId,
    value: Value,
) -> Option<(FuncId, DebugLocation)> {
    iter_frames(function, program.functions[function].body(), value)
        .find(|&(function, _)| is_source_function(program, entry, function))
}

/// Returns true if `block` ends the program with an error.
pub fn is_failure_block(body: &Body, block: Block) -> bool {
    matches!(body[body.terminator(block)].op, Op::Fail(_) | Op::Unreachable)
}

pub fn find_hot_instructions(program: &Program, unit: &Unit) -> Vec<HotInst> {
    let functions = unit.get_defined_functions(program);
    let hot_functions = CallGraph::compute(program, &functions).find_hot_functions(program, unit.entry);
    let mut instructions = Vec::new();
    for function in functions {
        let body = program.functions[function].body();
        let loops = Loops::compute(body, &Cfg::compute(body));
        for (block, data) in &body.blocks {
            let depth = loops.depth(block) + usize::from(hot_functions.contains(&function));
            if depth == 0 || is_failure_block(body, block) {
                continue;
            }
            instructions.extend(data.insts.iter().filter_map(|&value| {
                let (source_function, location) = find_source_frame(program, unit.entry, function, value)?;
                Some(HotInst {
                    function,
                    value,
                    depth,
                    is_in_loop: loops.depth(block) > 0,
                    source_function,
                    span: location.span,
                })
            }));
        }
    }
    instructions
}
