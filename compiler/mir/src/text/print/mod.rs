//! Prints MIR: listings of functions for people, and whole modules for the parser.

mod bodies;
mod declarations;

use brolga_syntax::Span;

use super::keywords::{NAMED_TYPES, format_name, format_variant};
use super::names::ProgramSymbols;
use crate::ir::*;

/// One line of a function's listing, with the source that it came from.
pub struct Line {
    pub text: String,
    pub span: Span,
    /// The block that it is in. None for the first line, which is the signature.
    pub block: Option<Block>,
}

/// Whether a module's text has source locations, scopes, variables and the dialect.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DebugInfo {
    Included,
    Omitted,
}

pub struct Printer<'a> {
    program: &'a Program,
    symbols: ProgramSymbols,
}

impl<'a> Printer<'a> {
    /// Takes time in proportion to the number of declarations, so use one printer for many functions.
    pub fn new(program: &'a Program) -> Printer<'a> {
        Printer { program, symbols: ProgramSymbols::new(program) }
    }

    pub fn format_type(&self, ty: &Type) -> String {
        let mut rest = ty.clone();
        let mut parts = Vec::new();
        for (name, part) in NAMED_TYPES {
            if part.is_subtype_of(&rest) && part.is_never() == ty.is_never() {
                rest = &rest - &part;
                parts.push(name.to_owned());
            }
        }
        parts.extend(rest.whole_kinds().map(|kind| format_variant(&kind)));
        parts.extend(rest.shapes().iter().map(|&shape| self.symbols.shape(shape).to_owned()));
        parts.join("|")
    }

    fn format_field(&self, field: Field) -> String {
        match field {
            Field::Property(name) => self.format_property(name),
            Field::Capture(index) | Field::Method(index) => format!("{}[{index}]", format_variant(&field)),
            _ => format_variant(&field),
        }
    }

    fn format_property(&self, name: StringId) -> String {
        format!(".{}", format_name(self.program.text(name)))
    }
}

fn format_list<T>(items: impl IntoIterator<Item = T>, format_item: impl FnMut(T) -> String) -> String {
    items.into_iter().map(format_item).collect::<Vec<_>>().join(", ")
}

/// Joins the non-empty `parts` with spaces.
fn join_words<const COUNT: usize>(parts: [String; COUNT]) -> String {
    parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(" ")
}

fn format_flag(keyword: &str, is_set: bool) -> String {
    if is_set { keyword.to_owned() } else { String::new() }
}

fn format_location(DebugLocation { span, scope, inlined }: DebugLocation) -> String {
    let frame = inlined.map(|id| format!("inline{}", cranelift_entity::EntityRef::index(id)));
    join_words([format_span(span), scope.to_string(), frame.unwrap_or_default()])
}

fn format_span(span: Span) -> String {
    format!("@{}..{}", span.start, span.end)
}
