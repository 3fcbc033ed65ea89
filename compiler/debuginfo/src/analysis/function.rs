//! Maps the MIR locations of a function to the source locations that a debugger shows.

use brolga_mir::{Body, DebugLocation, FuncId, Program};

use super::points::ProgramPoint;

pub struct AnalyzedFunction<'a> {
    pub program: &'a Program,
    pub id: FuncId,
    pub body: &'a Body,
    pub points: &'a [ProgramPoint],
    /// The location of the function's declaration or, if it is compiler-generated, that of the first user function
    /// inlined in it.
    pub entry_location: DebugLocation,
}

impl AnalyzedFunction<'_> {
    /// Attributes inlined compiler-generated code to its call site.
    pub fn get_visible_location(&self, mut location: DebugLocation) -> DebugLocation {
        while let Some(inlined) = location.inlined.map(|call| &self.body.inlined[call])
            && !self.is_user_defined(inlined.callee)
        {
            location = inlined.call;
        }
        let is_generated = location.inlined.is_none() && !self.is_user_defined(self.id);
        if is_generated { self.entry_location } else { location }
    }

    fn is_user_defined(&self, function: FuncId) -> bool {
        self.program.functions[function].trace_name.is_some()
    }

    pub fn get_point_location(&self, point: &ProgramPoint) -> Option<DebugLocation> {
        point.before.map(|inst| self.get_visible_location(self.body[inst].location))
    }
}
