//! The diff of each optimiser pass.

use std::collections::BTreeMap;
use std::mem;
use std::time::{Duration, Instant};

use brolga_driver::{Compilation, Cpu, Error, OptLevel, Options};
use brolga_mir::text::{Line, Printer};
use brolga_mir::{Body, CompilationMode, FuncId, Function, Program, Type};
use brolga_syntax::Span;
use serde::Serialize;
use similar::{Algorithm, ChangeTag, capture_diff_slices_deadline};

/// After this timeout, diffs are correct but may not be minimal.
const DIFF_TIMEOUT: Duration = Duration::from_secs(2);

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct PassDiff {
    name: String,
    description: &'static str,
    /// The functions that the pass changed.
    functions: Vec<FunctionDiff>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
struct FunctionDiff {
    name: String,
    lines: Vec<DiffLine>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
struct DiffLine {
    text: String,
    span: Span,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(optional))]
    change: Option<LineChange>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
enum LineChange {
    Added,
    Removed,
}

/// A function's lines, and the body and result type that they show. It is empty for a function without a body.
#[derive(Default)]
struct Listing {
    source: Option<(Body, Type)>,
    lines: Vec<Line>,
}

impl Listing {
    /// Returns the previous lines, unless `function` is unchanged. Most passes change few functions.
    fn update(&mut self, function: &Function, list_lines: impl FnOnce() -> Vec<Line>) -> Option<Vec<Line>> {
        let previous = self.source.as_ref().map(|(body, result)| (&body.insts, &body.blocks, result));
        if previous == function.as_body().map(|body| (&body.insts, &body.blocks, &function.result)) {
            return None;
        }
        self.source = function.as_body().map(|body| (body.clone(), function.result.clone()));
        let lines = if self.source.is_some() { list_lines() } else { Vec::new() };
        Some(mem::replace(&mut self.lines, lines))
    }
}

/// Returns the diff of each pass. The first entry is the front end, which adds every line.
pub fn diff_passes(compilation: &Compilation, level: OptLevel) -> Result<Vec<PassDiff>, Error> {
    let options = Options { level, debug_info: true, cpu: Cpu::Baseline };
    let (mut program, unit, runner) = compilation.prepare_passes(CompilationMode::Program, options)?;
    // WebAssembly has no `Instant`. There the page ends a worker that takes too long.
    let deadline = cfg!(not(target_family = "wasm")).then(|| Instant::now() + DIFF_TIMEOUT);
    let (mut passes, mut listings) = (Vec::new(), BTreeMap::<FuncId, Listing>::new());
    let mut record_diff = |name: &str, description, program: &Program| {
        let printer = Printer::new(program);
        let diff_function = |(id, function): (FuncId, &Function)| {
            let listing = listings.entry(id).or_default();
            let old = listing.update(function, || printer.list_function(id))?;
            let lines = diff_lines(&old, &listing.lines, deadline);
            lines
                .iter()
                .any(|line| line.change.is_some())
                .then(|| FunctionDiff { name: function.name.clone(), lines })
        };
        let functions = program.functions.iter().filter_map(diff_function).collect();
        passes.push(PassDiff { name: name.to_owned(), description, functions });
    };
    record_diff("front end", "Translates the syntax tree to MIR, before any optimisation", &program);
    runner.run_steps(&mut program, &unit, &runner.list_steps(&unit), |step, program| {
        record_diff(step.name, step.pass.description(), program)
    });
    Ok(passes)
}

fn diff_lines(old: &[Line], new: &[Line], deadline: Option<Instant>) -> Vec<DiffLine> {
    let [old_keys, new_keys] = [old, new].map(|lines| lines.iter().map(compute_diff_key).collect::<Vec<_>>());
    let edits = capture_diff_slices_deadline(Algorithm::Myers, &old_keys, &new_keys, deadline);
    let changes = edits.iter().flat_map(|edit| edit.iter_changes(&old_keys, &new_keys));
    let lines = changes.map(|change| {
        let line =
            change.new_index().map(|index| &new[index]).or(change.old_index().map(|index| &old[index]));
        let Line { text, span, .. } = line.expect("a change has an old or a new index");
        let change = match change.tag() {
            ChangeTag::Equal => None,
            ChangeTag::Delete => Some(LineChange::Removed),
            ChangeTag::Insert => Some(LineChange::Added),
        };
        DiffLine { text: text.clone(), span: *span, change }
    });
    lines.collect()
}

/// Returns the key by which lines are compared. It omits value and block numbers, because passes renumber them.
fn compute_diff_key(line: &Line) -> (String, u32, u32) {
    let mut text = String::new();
    for word in line.text.split_inclusive(|character: char| !character.is_alphanumeric()) {
        let is_numbered = word.starts_with('v') || word.starts_with("block");
        text.extend(word.chars().filter(|character| !(is_numbered && character.is_ascii_digit())));
    }
    (text, line.span.start, line.span.end)
}
