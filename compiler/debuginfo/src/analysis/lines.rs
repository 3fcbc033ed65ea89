//! Builds a function's line table, with a row at each statement and at each change of line.

use std::iter;

use brolga_mir::{InlineId, Op, Value};
use brolga_syntax::Sources;
use rustc_hash::FxHashSet;

use super::function::AnalyzedFunction;
use super::points::ProgramPoint;
use crate::description::LineRow;

pub fn build_line_table(function: &AnalyzedFunction, sources: &Sources) -> Vec<LineRow> {
    let &AnalyzedFunction { body, points, entry_location, .. } = function;
    let started =
        points.iter().filter(|point| point.starts_statement).filter_map(|point| point.before).collect();

    let mut rows = Vec::new();
    let mut current = None;
    for point @ &ProgramPoint { starts_statement, ends_prologue, .. } in points {
        let offset = point.code.start;
        let is_jump = point.before.is_some_and(|inst| matches!(body[inst].op, Op::Jump(_)));
        // If a function begins with a loop, its entry precedes the loop and belongs to no statement.
        let location = function
            .get_point_location(point)
            .filter(|_| !(ends_prologue && is_jump))
            .unwrap_or(entry_location);
        let file_and_line =
            (sources.find_file_index(location.span), sources.position(location.span.start).line);
        let frame_and_line = (location.inlined, file_and_line);
        let is_stop = starts_statement || ends_prologue || offset == 0;
        // A jump belongs to the preceding statement, regardless of its target.
        let continues_row = current
            .is_some_and(|(frame, line)| frame == frame_and_line.0 && (is_jump || line == frame_and_line.1));
        if continues_row && !is_stop {
            continue;
        }
        if let Some(statement) = point.before.filter(|_| starts_statement) {
            let calling = find_calling_statements(function, statement, &started).into_iter().rev();
            rows.extend(calling.map(|inst| LineRow {
                offset,
                span: body[inst].location.span,
                starts_statement,
                ends_prologue: false,
            }));
        }
        rows.push(LineRow { offset, span: location.span, starts_statement: is_stop, ends_prologue });
        current = Some(frame_and_line);
    }
    rows
}

/// Returns the callers' statements that start at the same address as the inlined `statement`, innermost first.
fn find_calling_statements(
    function: &AnalyzedFunction,
    statement: Value,
    started: &FxHashSet<Value>,
) -> Vec<Value> {
    let body = function.body;
    let caller = |frame: &Option<InlineId>| frame.map(|call| body.inlined[call].call.inlined);
    let mut frame = body[statement].location.inlined;
    let mut calling = Vec::new();
    for inst in (0..statement.as_u32()).rev().map(Value::from_u32) {
        if frame.is_none() || body[inst].op.is_terminator() || started.contains(&inst) {
            break;
        }
        let own = body[inst].location.inlined;
        if body[inst].op == Op::Statement
            && iter::successors(caller(&frame), caller).any(|outer| outer == own)
        {
            calling.push(inst);
            frame = own;
        }
    }
    calling
}
