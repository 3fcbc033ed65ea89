//! The locations of globals and locals in loaded code, for an in-process debugger.

use std::ops::Range;

use brolga_abi::layout::Rep;
use brolga_codegen::{CompiledFunction, StaticLayout};
use brolga_mir::{FuncId, GlobalId, Local, Value};
use cranelift_entity::PrimaryMap;

pub struct MemoryMap {
    /// The address and representation of each global.
    pub globals: PrimaryMap<GlobalId, (usize, Rep)>,
    /// Sorted by address.
    pub functions: Vec<FunctionMap>,
}

pub struct FunctionMap {
    pub function: FuncId,
    pub code: Range<usize>,
    /// The offset from the frame pointer and the representation of each local.
    pub locals: PrimaryMap<Local, (isize, Rep)>,
    /// The return address and MIR instruction of each call, sorted by address.
    pub calls: Vec<(usize, Value)>,
}

impl MemoryMap {
    pub(super) fn new(
        statics: &StaticLayout,
        context: usize,
        functions: &[CompiledFunction],
        addresses: &[usize],
    ) -> Self {
        let globals = statics
            .globals
            .values()
            .map(|placement| (context + placement.offset as usize, placement.rep))
            .collect();
        let mut functions: Vec<_> =
            functions.iter().zip(addresses).map(|(code, &address)| FunctionMap::new(code, address)).collect();
        functions.sort_by_key(|function| function.code.start);
        MemoryMap { globals, functions }
    }

    /// Returns the function that contains `return_address`, and the MIR instruction of the call.
    pub fn find_caller(&self, return_address: usize) -> Option<(&FunctionMap, Value)> {
        let after = self.functions.partition_point(|function| function.code.start < return_address);
        let function = &self.functions[after.checked_sub(1)?];
        let call = function.calls.binary_search_by_key(&return_address, |&(address, _)| address).ok()?;
        Some((function, function.calls[call].1))
    }
}

impl FunctionMap {
    fn new(compiled: &CompiledFunction, start: usize) -> FunctionMap {
        let local_slots = &compiled.metadata.local_slots;
        let area = compiled.get_frame_offset(local_slots.area) as isize;
        FunctionMap {
            function: compiled.function,
            code: start..start + compiled.code.buffer.total_size() as usize,
            locals: local_slots
                .placements
                .values()
                .map(|placement| (area + placement.offset as isize, placement.rep))
                .collect(),
            calls: compiled
                .iter_calls()
                .map(|(offset, marker)| (start + offset as usize, marker.inst))
                .collect(),
        }
    }
}
