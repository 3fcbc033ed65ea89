//! Builds a function's tables for stack walking: stack maps, stack trace entries and error messages.

use brolga_abi::image::{CallSite, FunctionInfo, StackRoot, TraceEntry};
use brolga_abi::layout::WORD;
use brolga_mir::{Body, DebugLocation, FuncId, locate_span};
use brolga_syntax::Span;
use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use crate::compiled::CompiledFunction;
use crate::context::CodegenContext;

/// Each entry has a function name, a span, and the index of the caller's entry.
type TraceTable = IndexSet<(u32, Span, Option<u32>), FxBuildHasher>;

pub fn build_function_info(
    codegen: &CodegenContext,
    body: &Body,
    compiled: &CompiledFunction,
) -> FunctionInfo {
    let CompiledFunction { function, code, metadata, .. } = compiled;
    let frame = code.buffer.frame_layout().expect("compiled code has a frame");
    let mut info = FunctionInfo {
        code_size: code.buffer.total_size(),
        frame_size: frame.frame_to_fp_offset + 2 * WORD,
        variables: (compiled.get_frame_offset(metadata.local_slots.area), metadata.local_slots.boxed_count),
        ..FunctionInfo::default()
    };
    let root_slot_area = compiled.get_frame_offset(metadata.root_slot_area);
    let mut traces = TraceTable::default();
    for (offset, marker) in compiled.iter_calls() {
        let Some(call) = &marker.call else { continue };
        let first_root = info.roots.len() as u32;
        info.roots.extend(
            call.roots
                .iter()
                .map(|&(word, rep)| StackRoot { offset: root_slot_area + (word * WORD) as i32, rep }),
        );
        info.calls.push(CallSite {
            offset,
            roots: (first_root, info.roots.len() as u32),
            trace: intern_trace_entry(codegen, *function, body, body[marker.inst].location, &mut traces),
            message: call.message.map(|(template, operand_count)| (template.as_u32(), operand_count)),
        });
    }
    info.trace = traces
        .into_iter()
        .map(|(function, span, caller)| TraceEntry {
            function,
            range: locate_span(codegen.sources, span),
            caller,
        })
        .collect();
    info
}

fn intern_trace_entry(
    codegen: &CodegenContext,
    outermost: FuncId,
    body: &Body,
    location: DebugLocation,
    traces: &mut TraceTable,
) -> Option<u32> {
    let (function, caller) = match location.inlined.map(|id| &body.inlined[id]) {
        Some(inlined) => (inlined.callee, intern_trace_entry(codegen, outermost, body, inlined.call, traces)),
        None => (outermost, None),
    };
    let Some(name) = codegen.program.functions[function].trace_name else { return caller };
    Some(traces.insert_full((name.as_u32(), location.span, caller)).0 as u32)
}
