//! Listings of Cranelift IR and assembly, with the source span of each line.

use std::ops::Range;

use brolga_mir::{Program, Unit};
use brolga_syntax::{Sources, Span};
use cranelift_codegen::FinalizedRelocTarget;
use cranelift_codegen::ir::InstructionData::{Call, FuncAddr};
use cranelift_codegen::ir::{self, SourceLoc};
use cranelift_codegen::write::write_block_header;

use crate::compile::CompileBuffers;
use crate::compiled::CompiledFunction;
use crate::context::CodegenContext;
use crate::data::DataLayout;
use crate::error::Result;
use crate::isa::{Architecture, find_source_range};
use crate::options::CodegenOptions;
use crate::symbol::Symbol;
use crate::target::{CodeDestination, CodegenTarget, HostFeatureDetector};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ListingKind {
    Clif,
    Asm,
}

#[derive(Clone, Debug)]
pub struct FunctionListing {
    pub name: String,
    pub lines: Vec<ListingLine>,
}

#[derive(Clone, Debug)]
pub struct ListingLine {
    pub text: String,
    pub span: Option<Span>,
}

pub fn create_listing(
    program: &Program,
    sources: &Sources,
    unit: &Unit,
    options: CodegenOptions,
    detect_host: HostFeatureDetector,
    kind: ListingKind,
) -> Result<Vec<FunctionListing>> {
    let target = CodegenTarget::new(options, CodeDestination::Object(unit.mode), detect_host)?;
    let mut data = DataLayout::default();
    let (codegen, mut image) = CodegenContext::new(program, sources, unit, &target, &mut data);
    let functions = codegen.compile_unit(&mut image, &mut CompileBuffers::default())?;
    Ok(list_compiled_functions(program, &functions, target.architecture, kind))
}

pub fn list_compiled_functions(
    program: &Program,
    functions: &[CompiledFunction],
    architecture: &dyn Architecture,
    kind: ListingKind,
) -> Vec<FunctionListing> {
    let list_function = |compiled: &CompiledFunction| FunctionListing {
        name: program.functions[compiled.function].name.clone(),
        lines: match kind {
            ListingKind::Clif => list_clif(program, compiled),
            ListingKind::Asm => list_assembly(architecture, program, compiled),
        },
    };
    functions.iter().map(list_function).collect()
}

fn get_span(program: &Program, compiled: &CompiledFunction, location: SourceLoc) -> Option<Span> {
    let marker = compiled.metadata.markers.get(location.bits() as usize)?;
    Some(program.functions[compiled.function].body()[marker.inst].location.span)
}

fn list_clif(program: &Program, compiled: &CompiledFunction) -> Vec<ListingLine> {
    let clif = &compiled.clif;
    let create_unlocated_line = |text: String| ListingLine { text, span: None };
    let mut lines = vec![create_unlocated_line(format!("function {}", clif.signature))];
    // As in the machine code, the cold blocks come last.
    let mut blocks: Vec<_> = clif.layout.blocks().collect();
    blocks.sort_by_key(|&block| clif.layout.is_cold(block));
    for block in blocks {
        let mut header = String::new();
        write_block_header(&mut header, clif, block, 4).expect("writing to a String cannot fail");
        lines.push(create_unlocated_line(header.trim_end().to_owned()));
        for inst in clif.layout.block_insts(block) {
            let mut text = format!("    {}", clif.dfg.display_inst(inst));
            if let Some(callee) = get_callee(clif, inst) {
                text = format!("{text}  ; {}", callee.name(program));
            }
            lines.push(ListingLine { text, span: get_span(program, compiled, clif.srcloc(inst)) });
        }
    }
    lines
}

fn get_callee(clif: &ir::Function, inst: ir::Inst) -> Option<Symbol> {
    let (Call { func_ref, .. } | FuncAddr { func_ref, .. }) = clif.dfg.insts[inst] else { return None };
    Symbol::from_external_name(clif, &clif.dfg.ext_funcs[func_ref].name)
}

fn list_assembly(
    architecture: &dyn Architecture,
    program: &Program,
    compiled: &CompiledFunction,
) -> Vec<ListingLine> {
    let buffer = &compiled.code.buffer;
    let list_instruction = |(Range { start, end }, instruction): (Range<u32>, String)| {
        let mut text = format!("{start:6x}:  {instruction}");
        let relocations = buffer.relocs();
        if let Some(relocation) = relocations.get(relocations.partition_point(|r| r.offset < start))
            && relocation.offset < end
            && let FinalizedRelocTarget::ExternalName(name) = &relocation.target
            && let Some(symbol) = Symbol::from_external_name(&compiled.clif, name)
        {
            text = format!("{text}  ; {}", symbol.name(program));
        }
        let range = find_source_range(&compiled.code, start);
        ListingLine { text, span: range.and_then(|range| get_span(program, compiled, range.loc)) }
    };
    architecture.format_instructions(&compiled.code).into_iter().map(list_instruction).collect()
}
