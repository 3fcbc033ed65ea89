//! The census of a session's heap, by the ids of its globals.

use brolga_abi::census::{GlobalCensus, ShapeCensus};
use brolga_abi::image::{self, InstanceInfo, Methods, StringIndex};
use brolga_abi::layout::Shape;
use brolga_codegen::StaticLayout;
use brolga_mir::GlobalId;
use brolga_mir::snapshot::LiveHeap;
use brolga_runtime::{HeapCensus, Runtime};

use crate::engine::Jit;

struct SessionHeap<'a> {
    census: HeapCensus<'a>,
    runtime: &'a Runtime,
    statics: &'a StaticLayout,
}

impl LiveHeap for SessionHeap<'_> {
    fn visit_global(&mut self, global: GlobalId) -> GlobalCensus {
        let placement = self.statics.globals[global];
        // SAFETY: The runtime has loaded each global of `statics`.
        unsafe { self.census.visit_global(placement.offset, placement.rep) }
    }

    fn shapes(&self) -> &[ShapeCensus] {
        self.census.shapes()
    }

    fn get_known_methods(&self, shape: Shape) -> Option<&[(StringIndex, Shape)]> {
        match &self.runtime.get_shape_info(shape).role {
            image::Role::Instance(InstanceInfo { methods: Methods::Known(methods), .. }) => Some(methods),
            _ => None,
        }
    }

    fn is_complete(&self) -> bool {
        self.census.is_complete()
    }
}

impl Jit {
    /// See [`Runtime::old_space_size`].
    pub fn old_space_size(&self) -> usize {
        self.runtime.old_space_size()
    }

    /// Starts a census that reads at most `budget` values.
    pub fn create_census(&self, budget: usize) -> impl LiveHeap + '_ {
        SessionHeap {
            census: self.runtime.create_census(budget),
            runtime: &self.runtime,
            statics: &self.data.statics,
        }
    }
}
