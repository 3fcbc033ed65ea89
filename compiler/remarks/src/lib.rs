//! Optimisation remarks: what stayed boxed, allocated, generic or not inlined in code that repeats, and why.
//!
//! The passes record nothing. *What* was missed is read from the optimised MIR. *Why* a value has several types is found
//! in a second copy of the program, optimised without inlining, in which each store and call still has its own span.

#![forbid(unsafe_code)]

mod allocations;
mod boxing;
mod calls;
mod data_flow;
mod generic_ops;
mod hot_code;
mod narrowing;
mod wording;

use std::cmp::Reverse;

use brolga_abi::message::escape_controls;
use brolga_mir::{FuncId, OptLevel, Pass, PassOptions, PassRunner, Program, Unit, estimate_size};
use brolga_syntax::{Position, Sources, Span};
use rustc_hash::{FxHashMap, FxHashSet};

use data_flow::DataFlow;
use hot_code::{HotInst, find_hot_instructions};
use wording::Wording;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum RemarkKind {
    Boxed,
    Allocated,
    Polymorphic,
    Generic,
    NotInlined,
}

impl RemarkKind {
    pub fn name(self) -> &'static str {
        match self {
            RemarkKind::Boxed => "boxed",
            RemarkKind::Allocated => "allocated",
            RemarkKind::Polymorphic => "polymorphic",
            RemarkKind::Generic => "generic",
            RemarkKind::NotInlined => "not-inlined",
        }
    }
}

#[derive(Clone, Debug)]
pub struct Remark {
    pub kind: RemarkKind,
    /// The code that pays for the missed optimisation.
    pub span: Span,
    /// The name of the source function that contains `span`.
    pub function: String,
    pub message: String,
    /// The code that prevents the optimisation. `message` names its line.
    pub cause: Option<Span>,
}

impl Remark {
    /// `FILE:LINE:COLUMN: remark: MESSAGE`, on one line and without control characters.
    pub fn format_line(&self, sources: &Sources) -> String {
        let Position { line, column } = sources.position(self.span.start);
        escape_controls(&format!(
            "{}:{line}:{column}: remark: {}",
            sources.find_file(self.span).name,
            self.message
        ))
    }
}

/// A remark for one instruction, before those with the same `kind` and `topic` are merged.
struct Finding {
    inst: HotInst,
    kind: RemarkKind,
    /// What the remark is about, and the span that declares or creates it.
    topic: (String, Span),
    message: String,
    cause: Option<Span>,
}

/// What every kind of remark reads.
struct Analysis<'a> {
    optimized: &'a Program,
    entry: Option<FuncId>,
    hot_instructions: Vec<HotInst>,
    /// The size of each function of `optimized` when inlining ended.
    sizes: FxHashMap<FuncId, usize>,
    /// The flow of values in the copy without inlining.
    flow: DataFlow<'a>,
    sources: &'a Sources,
}

impl Analysis<'_> {
    /// Returns the wording of a remark at `inst`, for things in `program`.
    fn create_wording<'a>(&'a self, program: &'a Program, inst: &HotInst) -> Wording<'a> {
        Wording { program, sources: self.sources, remark_span: inst.span }
    }
}

/// Optimises `program` with `passes`, which must be those of [`OptLevel::Full`], and returns its remarks in source
/// order. `program` needs its debug markers, which name variables. `is_function_selected` takes a function's name.
pub fn find_remarks(
    mut program: Program,
    unit: &Unit,
    passes: &PassRunner,
    sources: &Sources,
    is_function_selected: impl Fn(&str) -> bool,
) -> Vec<Remark> {
    let mut uninlined = program.clone();
    let options = PassOptions { disabled: vec![Pass::Inline], ..PassOptions::default() };
    PassRunner::new(OptLevel::Full, options).run_interprocedural_passes(&mut uninlined, unit);

    passes.run_interprocedural_passes(&mut program, unit);
    let sizes = program.bodies().map(|(function, body)| (function, estimate_size(body))).collect();
    passes.run_function_passes(&mut program, unit);

    let flow = DataFlow::compute(&uninlined, unit.entry);
    let analysis = Analysis {
        optimized: &program,
        entry: unit.entry,
        hot_instructions: find_hot_instructions(&program, unit),
        sizes,
        flow,
        sources,
    };
    let mut findings = analysis.find_boxed_values();
    findings.extend(analysis.find_allocations());
    findings.extend(analysis.find_generic_operations());
    findings.extend(analysis.find_unoptimized_calls(unit));
    findings.retain(|finding| is_function_selected(&program.functions[finding.inst.source_function].name));
    merge_findings(&program, findings)
}

/// Keeps the most deeply nested finding of each topic.
fn merge_findings(program: &Program, mut findings: Vec<Finding>) -> Vec<Remark> {
    findings.sort_by_key(|finding| {
        (Reverse((finding.inst.depth, finding.inst.is_in_loop)), finding.inst.span.start)
    });
    let mut topics = FxHashSet::default();
    findings.retain(|finding| topics.insert((finding.kind, finding.topic.clone())));
    findings.sort_by_key(|finding| (finding.inst.span.start, finding.kind));
    let create_remark = |Finding { inst, kind, message, cause, .. }| {
        let function = program.functions[inst.source_function].name.clone();
        Remark { kind, span: inst.span, function, message, cause }
    };
    findings.into_iter().map(create_remark).collect()
}
