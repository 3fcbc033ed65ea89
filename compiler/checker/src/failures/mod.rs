//! Finds the operations that always fail when reached, and in strict mode those that may fail.

mod calls;
mod hints;
mod names;
mod operations;
mod preconditions;

use std::cell::OnceCell;

use brolga_mir::*;
use brolga_syntax::{Diagnostic, Label, Span};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::model::{FunctionView, Model, Operand};

pub struct Failure {
    pub error: Diagnostic,
    pub function: FuncId,
    pub inst: Value,
}

/// The cause of one instruction's failure.
struct Problem {
    is_certain: bool,
    message: String,
    /// The index of each invalid operand, with the invalid subset of its type.
    invalid_operands: Vec<(usize, Type)>,
    labels: Vec<Label>,
    help: Option<String>,
}

impl Problem {
    fn new(is_certain: bool, message: String, invalid_operands: Vec<(usize, Type)>) -> Problem {
        Problem { is_certain, message, invalid_operands, labels: Vec::new(), help: None }
    }
}

struct ErrorFinder<'m> {
    model: &'m Model<'m>,
    operations: operations::OperationTable,
    names: OnceCell<names::DefinedNames<'m>>,
}

/// The failures reported so far, at most one per span.
#[derive(Default)]
struct DiagnosticSet {
    failures: Vec<Failure>,
    reported_spans: FxHashSet<Span>,
}

pub fn find_failures(model: &Model, is_strict: bool) -> Vec<Failure> {
    let finder =
        ErrorFinder { model, operations: operations::OperationTable::new(model), names: OnceCell::new() };
    let mut diagnostics = DiagnosticSet::default();
    let is_user_defined = |view: &FunctionView| model.is_user_defined(view.id);
    for view in model.iter_views_until_failure().chain(model.iter_views()).filter(is_user_defined) {
        finder.check_function(view, false, &mut diagnostics);
    }
    let mut preconditions = FxHashMap::default();
    for view in model.iter_views().filter(is_user_defined) {
        finder.check_call_preconditions(view, &mut preconditions, &mut diagnostics);
    }
    for view in model.iter_views().filter(|view| is_strict && is_user_defined(view)) {
        finder.check_function(view, true, &mut diagnostics);
    }
    diagnostics.failures
}

pub fn into_diagnostics(failures: Vec<Failure>) -> Vec<Diagnostic> {
    failures.into_iter().map(|failure| failure.error).collect()
}

fn can_fail(op: &Op) -> bool {
    matches!(op, Op::Note(_) | Op::GetProperty(_) | Op::Lookup(_) | Op::LookupInClass(_))
}

/// Returns, by span, the number of [`Note::CASE`]s that are reached.
fn count_reached_cases(view: FunctionView) -> FxHashMap<Span, usize> {
    let mut counts = FxHashMap::default();
    for (value, inst) in view.insts() {
        if let Op::Note(note) = &inst.op
            && note.name == Note::CASE
            && view.get_operand_types(value).is_some()
        {
            note.operands.iter().for_each(|&span| *counts.entry(span).or_default() += 1);
        }
    }
    counts
}

impl ErrorFinder<'_> {
    fn check_function(&self, view: FunctionView, is_strict: bool, diagnostics: &mut DiagnosticSet) {
        let case_counts = count_reached_cases(view);
        for (value, inst) in view.insts() {
            let is_only_case = case_counts.get(&inst.location.span).is_none_or(|&count| count == 1);
            let problem = match inst.op {
                Op::Check(..) => self.check_global_defined(view, value, is_strict),
                _ if can_fail(&inst.op) => view
                    .get_operand_types(value)
                    .and_then(|operands| self.check_inst(view, inst, &operands, is_strict)),
                _ => None,
            };
            if let Some(problem) = problem.filter(|problem| problem.is_certain && is_only_case || is_strict) {
                self.report_problem(view, value, problem, diagnostics);
            }
        }
    }

    /// Returns the problem of `inst` for `operands`. Unless `is_strict`, may return None for a possible failure.
    fn check_inst(
        &self,
        view: FunctionView,
        inst: &Inst,
        operands: &[Type],
        is_strict: bool,
    ) -> Option<Problem> {
        match &inst.op {
            Op::Note(note) if note.name == Note::CALL => self.check_call(inst, operands, is_strict),
            Op::Note(note) => {
                self.check_operands(self.operations.get(note.name)?, inst.location.span, operands, is_strict)
            }
            &Op::GetProperty(name) | &Op::Lookup(name) | &Op::LookupInClass(name) => {
                self.check_property_defined(view, inst, name, &operands[0], is_strict)
            }
            _ => None,
        }
    }

    fn report_problem(
        &self,
        view: FunctionView,
        value: Value,
        problem: Problem,
        diagnostics: &mut DiagnosticSet,
    ) {
        let inst = &view.body[value];
        if !diagnostics.reported_spans.insert(inst.location.span) {
            return;
        }
        let mut error = Diagnostic::error(self.model.get_error_span(inst), problem.message);
        for (index, ty) in problem.invalid_operands {
            let operand_span = if let Op::Note(note) = &inst.op { note.operands.get(index) } else { None };
            let verb =
                if view.function_types.operand(value, index).is_subtype_of(&ty) { "is" } else { "can be" };
            let text = format!("this {verb} {:#}", self.model.describe_type(&ty));
            error.labels.extend(operand_span.map(|&span| Label { span, text }));
            let is_inside_operand =
                |label: &Label| operand_span.is_some_and(|&span| span.to(label.span) == span);
            let trace = self.model.trace_origin(Operand { function: view.id, inst: value, index }, &ty);
            error
                .labels
                .extend(trace.into_iter().filter(|label| ty == Type::MISSING || !is_inside_operand(label)));
        }
        error.labels.extend(problem.labels);
        error.help = hints::find_runtime_help(self.model.program, view, value).or(problem.help);
        diagnostics.failures.push(Failure { error, function: view.id, inst: value });
    }
}
