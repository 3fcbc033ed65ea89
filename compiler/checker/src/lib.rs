//! Finds the type errors of a dynamically typed program, and updates its signature file.
//!
//! Types come from the optimiser's inference, run as a [`CheckerAnalysis`](brolga_mir::infer::CheckerAnalysis) of MIR
//! that a front end has lowered with [`Program::is_for_checker`]. This crate is language-independent: the front end's
//! [`Typing`] gives the operand types of operations, and the program's dialect gives the text of run-time errors.

#![forbid(unsafe_code)]

mod expression;
mod failures;
mod model;
mod notation;
mod overloads;
mod prepare;
mod signatures;

use brolga_frontends::Typing;
use brolga_mir::{FuncId, Program};
use brolga_syntax::{Diagnostic, SourceFile, Sources, Span};
pub use expression::{ReplInput, infer_last_input_type};
use failures::{find_failures, into_diagnostics};
use model::{CheckerInput, Model, SignatureAssumptions};
use notation::SignatureFile;
use rustc_hash::FxHashSet;
pub use signatures::Insertion;
use signatures::{Binding, Violations, build_assumptions, compute_insertions};

#[derive(Clone, Copy, Default)]
pub struct Options {
    /// If true, possible failures are reported as well as certain ones.
    pub is_strict: bool,
    /// If true, the declarations missing from the signature file are computed.
    pub writes_signatures: bool,
}

#[derive(Default)]
pub struct Report {
    /// In source order.
    pub errors: Vec<Diagnostic>,
    /// The front end's warnings, in source order. The driver adds them.
    pub warnings: Vec<Diagnostic>,
    /// The edits to the signature file, if `writes_signatures` is set and the file parses.
    pub insertions: Option<Vec<Insertion>>,
    /// True if interprocedural inference was abandoned, so that each function was checked separately.
    pub is_partial: bool,
}

/// Type-checks `program`. The signature file must be one of `sources`.
pub fn check(
    mut program: Program,
    entry: FuncId,
    typing: &'static Typing,
    sources: &Sources,
    signatures: Option<&SourceFile>,
    options: Options,
) -> Report {
    let file = match signatures.map(|source| notation::parse_file(source, typing.nil)).transpose() {
        Ok(file) => file,
        Err(error) => return Report { errors: vec![error], ..Report::default() },
    };
    prepare::prepare_program(&mut program, |function| function == entry);
    let input = CheckerInput { program: &program, entry, typing, sources };
    let no_assumptions = SignatureAssumptions::default();
    let model = Model::infer(input, &no_assumptions);
    let is_partial = !model.is_interprocedural();
    let mut report = match file.as_ref().zip(signatures) {
        Some((file, source)) => check_against_signatures(input, &model, file, source, options),
        None => {
            Report { errors: into_diagnostics(find_failures(&model, options.is_strict)), ..Report::default() }
        }
    };
    report.errors.sort_by_key(|error| (error.span.start, error.span.end));
    report.errors.dedup_by(|second, first| second.span == first.span);
    for error in &mut report.errors {
        error.labels.sort_by_key(|label| sources.find_file(label.span).start);
    }
    Report { is_partial, ..report }
}

fn check_against_signatures(
    input: CheckerInput,
    model: &Model,
    file: &SignatureFile,
    source: &SourceFile,
    options: Options,
) -> Report {
    let build_report = |declared_model: &Model, errors: Vec<Diagnostic>| Report {
        errors,
        insertions: options
            .writes_signatures
            .then(|| compute_insertions(model, declared_model, file, source)),
        ..Report::default()
    };
    let binding = Binding::resolve(model, file);
    let Some((program, signature_assumptions)) =
        build_assumptions(&Violations::find(&binding), options.is_strict)
    else {
        return build_report(
            model,
            [into_diagnostics(find_failures(model, options.is_strict)), binding.errors].concat(),
        );
    };
    let declared_model = Model::infer(CheckerInput { program: &program, ..input }, &signature_assumptions);
    let rebinding = Binding::resolve(&declared_model, file);
    let violations = Violations::find(&rebinding).errors;
    let failures = merge_failures(model, &declared_model, !violations.is_empty(), options.is_strict);
    // Declarations can add or remove the shapes that a field is stored on, so a field is stale only if both models lack
    // it.
    let rebinding_error_spans: FxHashSet<Span> = rebinding.errors.iter().map(|error| error.span).collect();
    let stale =
        binding.errors.into_iter().filter(|error| rebinding_error_spans.contains(&error.span)).collect();
    build_report(&declared_model, [violations, failures, stale].concat())
}

/// Returns the errors of reachable code under the inferred types, and of other code under the declared types.
fn merge_failures(
    inferred_model: &Model,
    declared_model: &Model,
    has_violations: bool,
    is_strict: bool,
) -> Vec<Diagnostic> {
    let (mut inferred_errors, mut declared_failures) =
        (into_diagnostics(find_failures(inferred_model, false)), find_failures(declared_model, is_strict));
    if has_violations {
        // A failure that is absent under the declared types is caused by a violation that is already reported.
        let remaining_spans: FxHashSet<Span> =
            declared_failures.iter().map(|failure| failure.error.span).collect();
        inferred_errors.retain(|error| remaining_spans.contains(&error.span));
    }
    declared_failures.retain(|failure| {
        is_strict || !inferred_model.is_reachable_with_known_operands(failure.function, failure.inst)
    });
    [inferred_errors, into_diagnostics(declared_failures)].concat()
}
