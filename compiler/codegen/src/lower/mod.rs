//! Translates one function from MIR to Cranelift IR.

mod arithmetic;
mod back_edges;
mod biased;
mod branch_layout;
mod calls;
mod characters;
mod control;
mod debug;
mod division;
mod generic;
mod inline_paths;
mod instructions;
mod integers;
mod keys;
mod liveness;
mod locals;
mod loop_copies;
mod objects;
mod roots;
mod state;
mod strings;
mod switch;
mod type_tests;
mod values;
mod vectors;

use brolga_abi::layout::WORD;
use brolga_mir::cfg::{Cfg, Loops, find_unlikely_blocks};
use brolga_mir::{Body, FuncId, OptLevel, Value};
use cranelift_codegen::ir::{self, StackSlotData, StackSlotKind};
use cranelift_entity::SecondaryMap;
use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext};
use rustc_hash::FxHashMap;

use crate::context::{CodegenContext, Hotness};
use crate::metadata::{LocalSlots, LoweringMetadata};
use back_edges::find_empty_back_edges;
use liveness::Liveness;
pub use liveness::is_movable;
use state::{DebugSettings, Lowering};

pub fn lower_function(
    codegen: &CodegenContext,
    function: FuncId,
    body: &Body,
    hotness: Hotness,
    clif_function: &mut ir::Function,
    buffers: &mut FunctionBuilderContext,
) -> LoweringMetadata {
    let cfg = Cfg::compute(body);
    let loops = Loops::compute(body, &cfg);
    let is_fully_optimized = codegen.target.options.level == OptLevel::Full;
    let is_unlikely = if is_fully_optimized { find_unlikely_blocks(body, &cfg) } else { SecondaryMap::new() };
    let inlined_calls = inline_paths::choose_inlined_calls(body, &loops, &is_unlikely, hotness);
    let liveness =
        Liveness::compute(body, &cfg, &loops, &inlined_calls, &codegen.data.layouts, &codegen.conventions);
    let convention = codegen.conventions.get(codegen.program, function);
    clif_function.signature = convention.to_signature();
    let mut clif = FunctionBuilder::new(clif_function, buffers);
    let mut create_area = |words: u32| {
        clif.create_sized_stack_slot(StackSlotData::new(
            StackSlotKind::ExplicitSlot,
            words * WORD,
            WORD.ilog2() as u8,
        ))
    };
    let (root_slot_area, local_slots) = (create_area(0), LocalSlots::compute(body, &mut create_area));
    let mut use_counts = SecondaryMap::with_capacity(body.insts.len());
    for inst in body.insts.values().filter(|inst| !inst.op.is_debug_marker()) {
        inst.args.iter().for_each(|&arg| use_counts[arg] += 1);
    }
    let mut lowering = Lowering {
        program: codegen.program,
        data: codegen.data,
        conventions: &codegen.conventions,
        body,
        convention,
        cfg: &cfg,
        liveness: &liveness,
        hotness,
        loops: &loops,
        is_fully_optimized,
        is_unlikely: &is_unlikely,
        is_unlikely_block: false,
        empty_back_edges: if is_fully_optimized {
            find_empty_back_edges(body, &cfg)
        } else {
            Default::default()
        },
        is_hot_block: false,
        inlined_calls: &inlined_calls,
        use_counts,
        has_rounding_instructions: codegen.target.backtracking_isa.has_round(),
        blocks: body.blocks.keys().map(|_| clif.create_block()).collect(),
        variables: (0..liveness.variable_count).map(|_| clif.declare_var(ir::types::I64)).collect(),
        clif,
        values: SecondaryMap::with_capacity(body.insts.len()),
        imports: FxHashMap::default(),
        signatures: FxHashMap::default(),
        inst: Value::from_u32(0),
        fused_test: None,
        loaded_roots: Vec::new(),
        loaded_roots_at_exit: SecondaryMap::new(),
        nursery_objects: Vec::new(),
        reservation: None,
        context_pointer: None,
        loop_copies: Default::default(),
        biased_sums: FxHashMap::default(),
        markers: Vec::new(),
        root_slot_area,
        root_slot_count: liveness.slot_count,
        local_slots,
        uses_context: false,
        debug_settings: DebugSettings::new(codegen.target),
    };
    lowering.lower_body();
    lowering.label_values();

    let Lowering { mut clif, markers, root_slot_count, local_slots, uses_context, .. } = lowering;
    clif.func.sized_stack_slots[root_slot_area].size = root_slot_count * WORD;
    clif.seal_all_blocks();
    clif.finalize(codegen.target.backtracking_isa.frontend_config());
    LoweringMetadata { markers, root_slot_area, local_slots, uses_context }
}
