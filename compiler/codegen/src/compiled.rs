//! A function's machine code and side tables.

use brolga_mir::FuncId;
use cranelift_codegen::CompiledCode;
use cranelift_codegen::ir::{self, StackSlot};

use crate::metadata::{InstMarker, LoweringMetadata};

pub struct CompiledFunction {
    pub function: FuncId,
    pub clif: ir::Function,
    pub code: CompiledCode,
    pub metadata: LoweringMetadata,
}

impl CompiledFunction {
    /// Yields the return address offset and the marker of each call, in address order.
    pub fn iter_calls(&self) -> impl Iterator<Item = (u32, &InstMarker)> {
        let source_ranges = self.code.buffer.get_srclocs_sorted();
        self.code.buffer.call_sites().filter_map(move |site| {
            let range =
                source_ranges.get(source_ranges.partition_point(|range| range.end < site.ret_addr))?;
            Some((site.ret_addr, self.metadata.markers.get(range.loc.bits() as usize)?))
        })
    }

    pub fn uses_f64(&self) -> bool {
        self.clif.dfg.values().any(|value| self.clif.dfg.value_type(value) == ir::types::F64)
    }

    /// Returns the offset of `area` from the frame pointer.
    #[inline]
    pub fn get_frame_offset(&self, area: StackSlot) -> i32 {
        let frame = self.code.buffer.frame_layout().expect("compiled code has a frame");
        frame.stackslots[area].offset as i32 - frame.frame_to_fp_offset as i32
    }
}
