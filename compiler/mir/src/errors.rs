//! The operands and the source range that a run-time error reports.

use brolga_abi::image::SourceRange;
use brolga_syntax::{Sources, Span};

/// Returns those `args` of an [`Op::Check`](crate::Op::Check) that its template may show.
pub fn get_reported_operands<T>(args: &[T]) -> &[T] {
    if args.len() > 1 { &args[1..] } else { args }
}

pub fn locate_span(sources: &Sources, span: Span) -> SourceRange {
    let file_index = sources.find_file_index(span);
    let file = &sources.files()[file_index];
    let [start, end] = [span.start, span.end.min(file.span().end)]
        .map(|offset| file.position(offset))
        .map(|position| (position.line, position.column));
    SourceRange { file: file_index as u32, start, end }
}
