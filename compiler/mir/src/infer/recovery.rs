//! How the solver treats code that must fail, and values of which it knows nothing.

use brolga_abi::layout::Shape;
use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;

use super::analyzer::FunctionAnalyzer;
use super::global_types::AbstractLocation;
use crate::ir::*;

/// The default methods are the sound ones, on which optimisation and memory safety depend.
pub(super) trait RecoveryPolicy {
    /// Whether the types in a block depend on more than its dominators, so that each analysis visits every block and
    /// records every operand.
    const IS_EXHAUSTIVE: bool = false;
    /// Whether a large set is widened to whole kinds, and running out of fuel abandons the analysis. Otherwise types
    /// always list their shapes.
    const MAY_FORGET_SHAPES: bool = false;
    /// The fuel for following one superclass link.
    const SUPERCLASS_COST: usize = 0;

    /// Returns true if the analysis continues after `inst` of `function`, which must fail.
    fn continues_after(&self, _function: FuncId, _inst: &Inst) -> bool {
        false
    }

    /// Returns a count that grows with each call that reaches a function.
    fn call_count(&self) -> usize {
        0
    }

    /// Returns the part of `ty` that `location` accepts, or None for all of it.
    fn restrict_write(&self, _location: AbstractLocation, _ty: &Type) -> Option<Type> {
        None
    }

    /// Returns the functions to analyse instead of `callee`, or None for `callee` itself.
    fn redirect_call(&mut self, _callee: FuncId, _args: &[Type]) -> Option<Vec<FuncId>> {
        None
    }

    /// Returns the shapes to assume for the whole kinds in `objects`, or None to abandon the analysis.
    fn guess_shapes(&self, _program: &Program, _objects: &Type) -> Option<SmallVec<[Shape; 4]>> {
        None
    }

    /// Returns None to follow the objects that a native receives. Otherwise its result is unknown, and false abandons the
    /// analysis.
    fn judge_native_call(&self, _program: &Program, _args: &[Type]) -> Option<bool> {
        None
    }

    /// Narrows further on entering a block whose only predecessor is `predecessor`.
    fn narrow_after_branch(
        _: &mut FunctionAnalyzer,
        _operands: &SecondaryMap<Value, [Type; 2]>,
        _predecessor: Block,
    ) {
    }
}

/// The optimiser's policy: a failure ends its path.
pub(super) struct NoRecovery;

impl RecoveryPolicy for NoRecovery {}
