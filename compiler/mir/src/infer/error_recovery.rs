//! The checker's recovery policy, which is unsound: it continues after failures and guesses unknown shapes.

use brolga_abi::layout::{ObjectKind, Shape};
use brolga_syntax::Span;
use cranelift_entity::SecondaryMap;
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::analyzer::FunctionAnalyzer;
use super::global_types::AbstractLocation;
use super::natives::get_primitive_type;
use super::recovery::RecoveryPolicy;
use crate::ir::*;

/// The number of merges through which a condition is followed. Without a limit, a long chain of `and` is quadratic.
const MAX_MERGE_DEPTH: usize = 12;

/// What the checker assumes, from signature files.
#[derive(Default)]
pub struct Assumptions {
    /// These locations accept only known values of these types.
    pub bounds: FxHashMap<AbstractLocation, Type>,
    /// These locations hold these types, whether or not anything stores them.
    pub seeds: Vec<(AbstractLocation, Type)>,
    /// A call of one of these functions goes to each of its copies whose parameters' bounds allow it.
    pub copies: FxHashMap<FuncId, Vec<FuncId>>,
}

pub(super) struct ErrorRecovery<'a> {
    assumptions: &'a Assumptions,
    /// The source operations that must fail, and after which the analysis continues.
    pub skipped_failures: FxHashSet<(FuncId, Span)>,
    pub skips_all_failures: bool,
    /// Counts the calls that reach a function. If such a call has no result, the failure is in the callee.
    call_count: usize,
}

impl Type {
    /// Returns true if nothing is known of the value except what tests have excluded. No source value is a cell.
    pub fn is_unknown(&self) -> bool {
        self.has_whole_kind(ObjectKind::Cell)
    }
}

impl<'a> ErrorRecovery<'a> {
    pub fn new(assumptions: &'a Assumptions) -> Self {
        ErrorRecovery {
            assumptions,
            skipped_failures: FxHashSet::default(),
            skips_all_failures: false,
            call_count: 0,
        }
    }
}

impl RecoveryPolicy for ErrorRecovery<'_> {
    /// It narrows by the arguments that other blocks pass to a merge, and revises which failures it skips.
    const IS_EXHAUSTIVE: bool = true;
    const MAY_FORGET_SHAPES: bool = true;
    /// The checker calls every method on every subclass, so a deep hierarchy must consume fuel.
    const SUPERCLASS_COST: usize = 1;

    fn continues_after(&self, function: FuncId, inst: &Inst) -> bool {
        self.skips_all_failures || self.skipped_failures.contains(&(function, inst.location.span))
    }

    fn call_count(&self) -> usize {
        self.call_count
    }

    fn restrict_write(&self, location: AbstractLocation, ty: &Type) -> Option<Type> {
        let bound = self.assumptions.bounds.get(&location)?;
        Some(if ty.is_unknown() { Type::NEVER } else { ty & bound })
    }

    fn redirect_call(&mut self, callee: FuncId, args: &[Type]) -> Option<Vec<FuncId>> {
        let Some(copies) = self.assumptions.copies.get(&callee) else {
            self.call_count += 1;
            return None;
        };
        let accepts_args = |&copy: &FuncId| {
            let get_bound = |index| self.assumptions.bounds.get(&AbstractLocation::Parameter(copy, index));
            args.iter().zip(0..).all(|(arg, index)| get_bound(index).is_none_or(|bound| arg.overlaps(bound)))
        };
        Some(copies.iter().copied().filter(accepts_args).collect())
    }

    fn guess_shapes(&self, program: &Program, objects: &Type) -> Option<SmallVec<[Shape; 4]>> {
        // Calling every function for one unknown callee would spread unknown arguments everywhere.
        let callable = Type::from_kinds([ObjectKind::Closure, ObjectKind::BoundMethod, ObjectKind::Class]);
        let containers = objects - &callable;
        if containers.is_finite() {
            return Some(SmallVec::new());
        }
        let shapes = program.shapes().iter().map(|data| data.shape);
        Some(shapes.filter(|shape| containers.has_whole_kind(shape.kind())).collect())
    }

    /// Following objects into C would give their fields every type, and so cause false warnings.
    fn judge_native_call(&self, program: &Program, args: &[Type]) -> Option<bool> {
        // If the program allocates no collection of a kind, natives created them all.
        let is_foreign = |&kind: &ObjectKind| program.shapes().iter().all(|data| data.shape.kind() != kind);
        let foreign = Type::from_kinds([ObjectKind::List, ObjectKind::Dict].into_iter().filter(is_foreign));
        let harmless = &get_primitive_type() | &foreign;
        Some(args.iter().all(|arg| arg.is_unknown() || arg.is_subtype_of(&harmless)))
    }

    fn narrow_after_branch(
        analyzer: &mut FunctionAnalyzer,
        operands: &SecondaryMap<Value, [Type; 2]>,
        predecessor: Block,
    ) {
        analyzer.narrow_through_merge(operands, predecessor, 0);
    }
}

impl FunctionAnalyzer<'_> {
    /// The branch that ends `merge` has tested a bool that is merged from several predecessors, as for `and`. If only
    /// one of them can pass the known value, applies the tests on the path through it. The optimiser threads jumps
    /// instead.
    fn narrow_through_merge(
        &mut self,
        operands: &SecondaryMap<Value, [Type; 2]>,
        mut merge: Block,
        depth: usize,
    ) {
        let (body, cfg) = (self.body, self.cfg);
        let Some(&(mut tested)) = body[body.terminator(merge)].args.first() else { return };
        while depth < MAX_MERGE_DEPTH
            && body[merge].params.first() == Some(&tested)
            && !cfg.is_loop_header(merge)
        {
            let known = self.types[tested].clone();
            let may_pass_known = |from: &&Block| operands[body.terminator(**from)][0].overlaps(&known);
            let mut sources = cfg.predecessors(merge).iter().filter(may_pass_known);
            let (Some(&from), None) = (sources.next(), sources.next()) else { return };
            tested = body[body.terminator(from)].args[0];
            self.narrow(tested, &known);
            let mut block = from;
            while block != cfg.dominator(merge) {
                if let &[only] = cfg.predecessors(block) {
                    self.narrow_on_edge(only, block);
                    self.narrow_through_merge(operands, only, depth + 1);
                }
                block = cfg.dominator(block);
            }
            merge = from;
        }
    }
}
