//! A format-independent description of a function's lines, scopes and variable locations.

use std::ops::Range;

use brolga_abi::layout::{Rep, Shape};
use brolga_codegen::isa::MachineLocation;
use brolga_codegen::{CodegenContext, Placement};
use brolga_mir::{DebugLocation, FuncId, GlobalId, IntOp, Program, StringId, VariableId};
use brolga_syntax::Span;

use crate::variable_type::VariableType;

/// The debug information of one function. Code ranges are offsets from its start.
pub struct FunctionDescription {
    /// The index among the compiled functions, where a function appears once for each code version.
    pub index: usize,
    pub function: FuncId,
    pub size: u32,
    /// Sorted by offset.
    pub rows: Vec<LineRow>,
    /// The first is the function itself. Parents precede their children.
    pub regions: Vec<ScopeRegion>,
    pub call_sites: Vec<CallSite>,
}

/// A direct call, and those of its arguments that the caller holds until it returns.
pub struct CallSite {
    pub return_offset: u32,
    pub callee: FuncId,
    pub arguments: Vec<CallArgument>,
}

pub struct CallArgument {
    /// The register and the representation of the callee's [`ValueSource::EntryValue`].
    pub register: u16,
    pub rep: Rep,
    pub location: VariableLocation,
}

/// A row of the line table.
#[derive(Clone, Copy)]
pub struct LineRow {
    pub offset: u32,
    pub span: Span,
    pub starts_statement: bool,
    pub ends_prologue: bool,
}

/// The code in which a set of variables is visible: a function, an inlined call, or part of a lexical block.
pub struct ScopeRegion {
    pub parent: Option<usize>,
    /// For an inlined call, the callee and the call site.
    pub call: Option<(FuncId, DebugLocation)>,
    pub code: Vec<Range<u32>>,
    pub variables: Vec<VariableDescription>,
}

pub struct VariableDescription {
    pub id: VariableId,
    pub ty: VariableType,
    pub locations: VariableLocations,
}

pub enum VariableLocations {
    Everywhere(VariableLocation),
    /// Sorted by offset. Outside these ranges the variable is optimised out.
    Ranges(Vec<(Range<u32>, VariableLocation)>),
}

/// The location and representation of a variable's value.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct VariableLocation {
    pub source: ValueSource,
    pub rep: Rep,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ValueSource {
    Stored(MachineLocation),
    /// The word at this offset from the context.
    Static(u32),
    /// The address of the object at this offset from the context.
    StaticObject(u32),
    Constant(u64),
    /// The word at this offset in an object: a cell or a closure.
    Field(Box<VariableLocation>, u32),
    Computed(IntOp, Box<[VariableLocation; 2]>),
    /// The argument that the caller's [`CallSite`] lists for this register.
    EntryValue(u16),
    /// An object of this shape, which has no address and no visible field.
    Elided(Shape),
    /// An instance of this shape that is not in memory, with the name and location of each field.
    Pieces(Shape, Vec<(StringId, VariableLocation)>),
}

impl VariableLocation {
    pub fn for_global(codegen: &CodegenContext, global: GlobalId) -> Option<VariableLocation> {
        let Placement { offset, rep } = codegen.data.statics.globals[global];
        let is_stale = codegen.program.promoted_globals.contains(&global);
        (!is_stale).then_some(VariableLocation { source: ValueSource::Static(offset), rep })
    }

    pub fn for_elided_object(shape: Shape) -> VariableLocation {
        VariableLocation { source: ValueSource::Elided(shape), rep: Rep::Boxed }
    }

    /// Returns the location of a field of the object that `self` refers to.
    pub fn select_field(self, Placement { offset, rep }: Placement) -> VariableLocation {
        VariableLocation { source: ValueSource::Field(Box::new(self), offset), rep }
    }

    /// Returns the register that holds the value, or the object that contains it.
    pub fn get_register(&self) -> Option<u16> {
        match &self.source {
            &ValueSource::Stored(MachineLocation::Register(number)) => Some(number),
            ValueSource::Field(object, _) => object.get_register(),
            _ => None,
        }
    }

    /// Returns true if it depends on an entry value, which some callers do not describe.
    pub fn needs_caller(&self) -> bool {
        match &self.source {
            ValueSource::EntryValue(_) => true,
            ValueSource::Field(object, _) => object.needs_caller(),
            ValueSource::Computed(_, operands) => operands.iter().any(VariableLocation::needs_caller),
            ValueSource::Pieces(_, pieces) => pieces.iter().any(|(_, piece)| piece.needs_caller()),
            _ => false,
        }
    }
}

pub fn iter_visible_globals(program: &Program) -> impl Iterator<Item = GlobalId> {
    program.globals.iter().filter_map(|(id, global)| global.debug_type.map(|_| id))
}
