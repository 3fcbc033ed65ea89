//! The per-unit state of code generation: data layout, calling conventions and hotness.

use brolga_abi::image::Image;
use brolga_mir::call_graph::CallGraph;
use brolga_mir::cfg::Loops;
use brolga_mir::{Block, Body, FuncId, FunctionPipeline, Program, Unit};
use brolga_syntax::Sources;
use rustc_hash::FxHashSet;

use crate::convention::CallingConventions;
use crate::data::DataLayout;
use crate::target::CodegenTarget;

/// A function with more MIR instructions is treated as cold: the backtracking allocator would take longer than the
/// function is likely to run.
const MAX_HOT_FUNCTION_INSTRUCTIONS: usize = 100_000;

/// The parts of a function for which run time matters more than compile time.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Hotness {
    Cold,
    HotInLoops,
    Hot,
}

impl Hotness {
    /// Returns true if `block` may run often.
    pub fn is_hot_block(self, loops: &Loops, block: Block) -> bool {
        match self {
            Hotness::Cold => false,
            Hotness::HotInLoops => loops.enclosing_headers(block).next().is_some(),
            Hotness::Hot => true,
        }
    }
}

/// What a [`CodegenContext`] derives from the call graph.
#[derive(Default)]
pub struct CallGraphFacts {
    conventions: CallingConventions,
    hot_functions: FxHashSet<FuncId>,
}

/// The read-only state that all functions of one unit share during code generation.
pub struct CodegenContext<'a> {
    pub program: &'a Program,
    pub sources: &'a Sources,
    pub unit: &'a Unit,
    pub target: &'a CodegenTarget,
    pub data: &'a DataLayout,
    pub conventions: CallingConventions,
    pub functions: Vec<FuncId>,
    hot_functions: FxHashSet<FuncId>,
    /// Set if the function passes have not run yet. They then run on a copy of each body, so markers do not refer to
    /// the bodies in `program`.
    pub function_pipeline: Option<FunctionPipeline<'a>>,
    /// Whether compiled functions keep their CLIF, which listings, debug information and object files need.
    pub keeps_clif: bool,
}

impl<'a> CodegenContext<'a> {
    /// Lays out the unit's objects and statics. Returns the context and an image without function tables
    /// or source files.
    pub fn new(
        program: &'a Program,
        sources: &'a Sources,
        unit: &'a Unit,
        target: &'a CodegenTarget,
        data: &'a mut DataLayout,
    ) -> (CodegenContext<'a>, Image) {
        let functions = unit.get_defined_functions(program);
        // Each input of a REPL is a file, which stack traces must name.
        let has_imports = unit.mode == brolga_mir::CompilationMode::Interactive || sources.has_imports();
        let image = Image { has_imports, ..data.extend(program, &functions) };
        let graph = CallGraph::compute(program, &functions);
        let conventions = CallingConventions::compute(program, &graph);
        let hot_functions = graph.find_hot_functions(program, unit.entry);
        (
            CodegenContext {
                program,
                sources,
                unit,
                target,
                data,
                conventions,
                functions,
                hot_functions,
                function_pipeline: None,
                keeps_clif: true,
            },
            image,
        )
    }

    /// Exchanges the facts with `other`. With those of a lazy compilation, a context generates the same code from the
    /// bodies that the function passes have since changed.
    pub fn swap_call_graph_facts(&mut self, other: &mut CallGraphFacts) {
        std::mem::swap(&mut self.conventions, &mut other.conventions);
        std::mem::swap(&mut self.hot_functions, &mut other.hot_functions);
    }

    /// Returns true if any block of `function` may run often.
    pub fn has_hot_code(&self, function: FuncId) -> bool {
        self.compute_hotness(function, self.program.functions[function].body()) != Hotness::Cold
    }

    pub(crate) fn compute_hotness(&self, function: FuncId, body: &Body) -> Hotness {
        if body.insts.len() > MAX_HOT_FUNCTION_INSTRUCTIONS {
            Hotness::Cold
        } else if self.hot_functions.contains(&function) {
            Hotness::Hot
        } else if body.has_loop() {
            Hotness::HotInLoops
        } else {
            Hotness::Cold
        }
    }
}
