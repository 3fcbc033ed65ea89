//! Handles a compile request: returns the diagnostics, and the phases that completed.

use std::collections::BTreeMap;

use brolga_driver::{self as driver, Compilation, Cpu, Error, Form, Options};
use brolga_syntax::{Diagnostic, Span};
use serde::Serialize;
use serde_json::value::RawValue;

use super::{eliminated, graph, passes};
use crate::protocol::{OptLevel, Phase, Program, to_json};

/// The maximum number of diagnostics in a response.
const MAX_PROBLEMS: usize = 100;

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct CompileResponse {
    problems: Vec<Problem>,
    /// A requested phase is absent if the problems prevented it from running.
    #[cfg_attr(test, ts(type = "Partial<PhaseOutputs>"))]
    phases: BTreeMap<Phase, Box<RawValue>>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
struct Problem {
    message: String,
    help: Option<String>,
    span: Span,
}

impl Problem {
    /// Locates an error at the offset where a token is missing, if `diagnostic` has one. `text` is the source.
    fn new(diagnostic: Diagnostic, text: &str) -> Problem {
        let Diagnostic { message, help, span, labels, .. } = diagnostic;
        if let Some(insertion) = labels.into_iter().find(|label| label.span.start == label.span.end) {
            return Problem { message, help: help.or(Some(insertion.text)), span: insertion.span };
        }
        // An error at the end of the file belongs after the last token, not on a blank line.
        let end = text.trim_end().len() as u32;
        Problem {
            message,
            help,
            span: if span.start as usize == text.len() { Span::new(end, end) } else { span },
        }
    }
}

pub fn compile_phases(
    program: &Program,
    level: OptLevel,
    requested_phases: &[Phase],
) -> Result<String, String> {
    let compilation = program.create_compilation()?;
    let to_problem = |diagnostic| Problem::new(diagnostic, &program.text);
    let problems = match compilation.check() {
        Ok(()) => Vec::new(),
        Err(Error::Rejected(errors)) => errors.into_iter().take(MAX_PROBLEMS).map(to_problem).collect(),
        Err(error) => return Err(error.to_string()),
    };
    let mut phases = BTreeMap::new();
    for &phase in requested_phases {
        match emit_json(&compilation, phase, level.into()) {
            Ok(json) => drop(phases.insert(phase, RawValue::from_string(json).expect("a phase is JSON"))),
            Err(Error::Rejected(_)) => {}
            Err(error) => return Err(error.to_string()),
        }
    }
    Ok(to_json(&CompileResponse { problems, phases }))
}

fn emit_json(compilation: &Compilation, phase: Phase, level: driver::OptLevel) -> Result<String, Error> {
    let emit =
        |phase| compilation.emit(phase, Form::Json, Options { level, debug_info: true, cpu: Cpu::Baseline });
    match phase {
        Phase::Tokens => emit(driver::Phase::Tokens),
        Phase::Ast => emit(driver::Phase::Ast),
        Phase::Mir => emit(driver::Phase::Mir),
        Phase::Graph => Ok(to_json(&graph::build_graphs(compilation, level)?)),
        Phase::Passes => Ok(to_json(&passes::diff_passes(compilation, level)?)),
        Phase::Clif => emit(driver::Phase::Clif),
        Phase::Asm => emit(driver::Phase::Asm),
        Phase::Dwarf => emit(driver::Phase::Dwarf),
        Phase::Eliminated => Ok(to_json(&eliminated::find_eliminated_functions(compilation, level)?)),
        Phase::Remarks if level == driver::OptLevel::Full => emit(driver::Phase::Remarks),
        Phase::Remarks => Ok("[]".to_owned()),
    }
}
