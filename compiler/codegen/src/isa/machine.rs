//! A target-neutral model of machine code, for dataflow analysis.

use std::ops::Range;

use cranelift_codegen::{CompiledCode, Final, MachSrcLoc};
use smallvec::SmallVec;

/// A machine instruction. `successors` and `predecessors` are instruction indices.
pub struct MachineInst {
    pub code: Range<u32>,
    /// An index into the function's markers. A move that the register allocator inserts has the preceding marker, or
    /// none.
    pub marker: Option<usize>,
    pub effect: MachineEffect,
    pub successors: SmallVec<[usize; 2]>,
    pub predecessors: SmallVec<[usize; 2]>,
}

pub enum MachineEffect {
    Copy {
        from: MachineLocation,
        to: MachineLocation,
        bytes: u32,
    },
    Overwrite(SmallVec<[MachineLocation; 2]>),
    Call,
    /// Allocates or frees the frame, which invalidates all its slots.
    MoveStackPointer,
    Return,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum MachineLocation {
    /// A DWARF register number.
    Register(u16),
    /// The word at this offset from the canonical frame address (CFA), which is the stack pointer before the call.
    Frame(i32),
}

/// Returns true if the instruction at `index` is in the same basic block as the preceding one.
#[inline]
pub fn continues_basic_block(machine_insts: &[MachineInst], index: usize) -> bool {
    index > 0
        && machine_insts[index].predecessors[..] == [index - 1]
        && machine_insts[index - 1].successors.len() == 1
}

/// Returns the source location range that contains `offset`.
pub fn find_source_range(code: &CompiledCode, offset: u32) -> Option<&MachSrcLoc<Final>> {
    let source_ranges = code.buffer.get_srclocs_sorted();
    source_ranges
        .get(source_ranges.partition_point(|range| range.end <= offset))
        .filter(|range| range.start <= offset)
}
