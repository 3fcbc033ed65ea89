//! Snapshots: whole programs that each consist of one REPL input, and of the definitions that it can reach.
//!
//! No compiled frame is live between inputs, so a snapshot is a closed world for one run. Its [`LiveState`] seeds
//! inference with the contents of the globals and the heap.

mod definitions;
mod extract;
mod key_lookups;
mod persistent_fields;
mod workload;

use brolga_abi::census::{GlobalCensus, ShapeCensus};
use brolga_abi::image::StringIndex;
use brolga_abi::layout::Shape;
pub use definitions::Definitions;
pub use extract::SnapshotOptions;
pub use persistent_fields::{add_persistent_fields, find_allocated_shapes, keep_class_fields};

use crate::ir::*;

pub struct Snapshot {
    /// Its functions, globals and shapes have their own numbers. It has its other tables only while it borrows the
    /// session's: see [`Program::swap_shared_tables`].
    pub program: Program,
    pub unit: Unit,
    /// The session's id of each function that was copied. The optimiser's functions follow them.
    pub functions: Vec<FuncId>,
    /// The session's id of each global.
    pub globals: Vec<GlobalId>,
    /// The number of shapes that were copied. Their variants follow them.
    pub copied_shape_count: usize,
}

impl Snapshot {
    pub fn live_state(&self) -> &LiveState {
        self.program.live_state.as_ref().expect("a snapshot has a live state")
    }
}

/// A census of a session's heap, which grows with each global that it visits.
pub trait LiveHeap {
    /// Returns the value of `global`, and adds the objects that it reaches.
    fn visit_global(&mut self, global: GlobalId) -> GlobalCensus;

    /// Returns the shapes of those objects, in the order of their discovery.
    fn shapes(&self) -> &[ShapeCensus];

    /// Returns the name and closure shape of each method of `shape`, if it is that of instances without a class field.
    fn get_known_methods(&self, shape: Shape) -> Option<&[(StringIndex, Shape)]>;

    /// Returns false if the census has exceeded its budget, so that some objects are missing.
    fn is_complete(&self) -> bool;
}
