//! Side tables that relate a function's machine code and frame to its MIR.

use brolga_abi::layout::Rep;
use brolga_mir::{Local, StringId, Value};
use cranelift_codegen::ir::StackSlot;
use cranelift_entity::PrimaryMap;

use crate::data::Placement;

/// A word index in the frame's root area, and the representation of its contents.
pub type RootSlot = (u32, Rep);

/// Maps machine code back to MIR. A Cranelift `SourceLoc` is an index into the function's markers.
pub struct InstMarker {
    pub inst: Value,
    /// Set if the marker covers exactly one call instruction.
    pub call: Option<CallInfo>,
    /// True if the call may move objects and then return.
    pub is_safepoint: bool,
}

/// The stack map and error message of a call site.
#[derive(Default)]
pub struct CallInfo {
    pub roots: Vec<RootSlot>,
    /// The template of the error that the call raises, and the number of its operands.
    pub message: Option<(StringId, u32)>,
}

/// The result of lowering a function, apart from its CLIF.
pub struct LoweringMetadata {
    pub markers: Vec<InstMarker>,
    pub root_slot_area: StackSlot,
    pub local_slots: LocalSlots,
    pub uses_context: bool,
}

/// The stack slots of the locals that are not promoted to SSA values.
pub struct LocalSlots {
    pub area: StackSlot,
    pub placements: PrimaryMap<Local, Placement>,
    /// The boxed slots come first, and are roots at every call.
    pub boxed_count: u32,
}
