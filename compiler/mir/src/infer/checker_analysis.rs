//! A closed-world analysis for the checker, which must also see the code that no run reaches.
//!
//! It proceeds in stages, each of which keeps the earlier results: the program as it runs; then the code after each
//! certain failure; then the functions that nothing calls. An unknown value has type `ANY`, and an object of unknown
//! shape may have any shape of the program.

use brolga_syntax::Span;

use super::error_recovery::{Assumptions, ErrorRecovery};
use super::global_types::AbstractLocation;
use super::inference::Inference;
use super::recovery::RecoveryPolicy;
use super::solver::Solver;
use crate::ir::*;

/// Each round skips one more consecutive failure, and may reanalyse everything. After this many, the analysis skips
/// every apparent failure at once, which is less precise.
const MAX_RECOVERY_ROUNDS: usize = 24;

pub struct CheckerAnalysis<'a>(Solver<'a, ErrorRecovery<'a>>);

impl<'a> CheckerAnalysis<'a> {
    /// Analyses the program as it runs. The bodies of all `functions` must be in SSA form.
    pub fn start(
        program: &'a Program,
        functions: &[FuncId],
        entry: FuncId,
        assumptions: &'a Assumptions,
    ) -> Self {
        let mut solver =
            Solver::new_closed_world(program, functions, Some(entry), ErrorRecovery::new(assumptions));
        for (location, ty) in &assumptions.seeds {
            solver.seed_location(*location, ty);
        }
        solver.mark_reachable(entry, &[], 0);
        solver.process_queue();
        CheckerAnalysis(solver)
    }

    /// Returns the results so far, or None if the analysis has given up.
    pub fn snapshot(&self) -> Option<Inference> {
        if self.has_given_up() {
            return None;
        }
        let functions = self.0.function_types().map(|(function, types)| (function, types.clone()));
        let global_types = self.0.global_types.as_ref().map(|global_types| global_types.snapshot());
        Some(Inference { functions: functions.collect(), global_types })
    }

    /// Returns true if the fuel has run out, or there may be calls that the analysis has not followed.
    pub fn has_given_up(&self) -> bool {
        self.0.has_given_up() || self.0.global_types.as_ref().is_some_and(|types| types.has_widened_callees)
    }

    pub fn get_type(&self, location: AbstractLocation) -> Type {
        self.0.global_types.as_ref().map_or(Type::NEVER, |global_types| global_types.get(location))
    }

    pub fn is_reached(&self, function: FuncId) -> bool {
        self.0.is_reached(function)
    }

    /// Continues after each operation that must fail, as if its result were unknown. Returns true if there was any.
    pub fn recover_from_failures(&mut self) -> bool {
        for round in 0..=MAX_RECOVERY_ROUNDS {
            let mut failures = self.find_failures();
            failures.retain(|&failure| self.0.policy.skipped_failures.insert(failure));
            if failures.is_empty() {
                return round > 0;
            }
            self.0.policy.skips_all_failures |= round == MAX_RECOVERY_ROUNDS;
            failures.into_iter().for_each(|(function, _)| self.0.mark_stale(function));
            self.0.process_queue();
        }
        true
    }

    /// Calls `function` with unknown arguments, after every global is defined. A method receives `receivers`.
    pub fn call_with_unknown_arguments(&mut self, function: FuncId, receivers: &Type) {
        self.0.policy.skips_all_failures = false;
        let declared = &self.0.program.functions[function];
        let mut args = declared.parameters.clone();
        if declared.shape.is_some() {
            args[IMPLICIT_PARAMETERS - 1] = receivers.clone();
        }
        self.0.mark_reachable(function, &args, u32::MAX - 1);
        self.0.process_queue();
    }

    /// Returns the instructions at which the analysis of a block ended before its terminator.
    fn find_failures(&self) -> Vec<(FuncId, Span)> {
        let mut failures = Vec::new();
        for (function, function_types) in self.0.function_types() {
            let body = self.0.program.functions[function].body();
            let is_failure = |&&value: &&Value| match &body[value].op {
                Op::Check(test, _) => {
                    !function_types.operands[value][0].overlaps(&test.passes)
                        && !self.0.policy.continues_after(function, &body[value])
                }
                op => op.has_result() && function_types.types[value].is_never(),
            };
            let reached = body.blocks.iter().filter(|(block, _)| function_types.reached[*block]);
            let found = reached.filter_map(|(_, block)| block.insts.iter().find(is_failure));
            failures.extend(found.map(|&failure| (function, body[failure].location.span)));
        }
        failures
    }
}
