//! The state of lowering one function. The sibling modules add its methods.

use brolga_mir::cfg::{Cfg, Loops};
use brolga_mir::{Block, Body, OptLevel, Program, Value};
use cranelift_codegen::ir::{self, StackSlot};
use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{EntitySet, PrimaryMap, SecondaryMap};
use cranelift_frontend::{FunctionBuilder, Variable};
use rustc_hash::{FxHashMap, FxHashSet};

use super::liveness::Liveness;
use super::loop_copies::LoopCopies;
use crate::context::Hotness;
use crate::convention::{CallingConvention, CallingConventions};
use crate::data::DataLayout;
use crate::metadata::{InstMarker, LocalSlots};
use crate::options::CodegenOptions;
use crate::symbol::Symbol;
use crate::target::CodegenTarget;

pub struct Lowering<'a> {
    pub program: &'a Program,
    pub data: &'a DataLayout,
    pub conventions: &'a CallingConventions,
    pub body: &'a Body,
    pub convention: CallingConvention,
    pub cfg: &'a Cfg,
    pub liveness: &'a Liveness,
    pub hotness: Hotness,
    pub loops: &'a Loops,
    pub is_fully_optimized: bool,
    /// True if the current block may run often.
    pub is_hot_block: bool,
    /// The blocks that rarely run. Empty unless the function is fully optimised.
    pub is_unlikely: &'a SecondaryMap<Block, bool>,
    pub is_unlikely_block: bool,
    pub empty_back_edges: EntitySet<Block>,
    /// The calls of runtime functions that get an inline fast path.
    pub inlined_calls: &'a FxHashSet<Value>,
    pub use_counts: SecondaryMap<Value, u32>,
    /// True if the target has `floor` and `ceil` instructions.
    pub has_rounding_instructions: bool,

    pub clif: FunctionBuilder<'a>,
    pub blocks: PrimaryMap<Block, ir::Block>,
    pub values: SecondaryMap<Value, PackedOption<ir::Value>>,
    pub variables: Vec<Variable>,
    pub imports: FxHashMap<(Symbol, ir::SigRef), ir::FuncRef>,
    pub signatures: FxHashMap<ir::Signature, ir::SigRef>,

    /// The instruction being lowered.
    pub inst: Value,
    /// A test that is emitted as part of the current block's branch.
    pub fused_test: Option<Value>,
    /// The references with root slots whose CLIF value is still valid, so they need no reload.
    pub loaded_roots: Vec<Value>,
    pub loaded_roots_at_exit: SecondaryMap<Block, Vec<Value>>,
    /// Objects known to be in the nursery. Stores to them need no write barrier.
    pub nursery_objects: Vec<Value>,
    /// The start address of the current merged allocation, and the number of bytes used so far.
    pub reservation: Option<(ir::Value, u32)>,
    /// The last copy of the context pointer and its block, unless a call or a statement has followed it.
    pub context_pointer: Option<(ir::Value, Option<ir::Block>)>,
    pub loop_copies: LoopCopies,
    /// For each `RoundToInt64` of the current block, the sum of its operand and the rounding bias.
    pub biased_sums: FxHashMap<Value, ir::Value>,

    pub markers: Vec<InstMarker>,
    pub root_slot_area: StackSlot,
    pub root_slot_count: u32,
    pub local_slots: LocalSlots,
    pub uses_context: bool,
    pub debug_settings: DebugSettings,
}

pub struct DebugSettings {
    pub labels_values: bool,
    pub preserves_source_order: bool,
    /// True if arithmetic must not take a constant as a memory operand, which would break gdb's displaced stepping.
    pub loads_constants_first: bool,
    /// The dummy stack slot that statement anchors store to.
    pub anchor_slot: Option<StackSlot>,
}

impl DebugSettings {
    pub fn new(target: &CodegenTarget) -> DebugSettings {
        let CodegenOptions { debug_info, level, .. } = target.options;
        DebugSettings {
            labels_values: debug_info && level != OptLevel::None,
            preserves_source_order: debug_info && level != OptLevel::Full,
            loads_constants_first: target.gdb_safe_isa.is_some(),
            anchor_slot: None,
        }
    }
}
