//! `_`, the last result in the REPL.

use brolga_mir::{Global, GlobalId, Op, Type, Value};
use brolga_syntax::{SourceFile, Span};

use super::functions::FunctionTable;
use super::lower::Lowering;
use crate::frontend::LAST_RESULT_NAME;
use crate::parsing::Word;

/// The global that holds the result, once there is one.
#[derive(Default)]
pub struct LastResult(Option<GlobalId>);

impl LastResult {
    /// Returns the global, unless the user has defined `_` as a unary operator.
    pub fn find_global(&self, functions: &FunctionTable) -> Option<GlobalId> {
        self.0.filter(|_| functions.find("unary_").is_none())
    }

    /// Declares the variable `_`, if the expression at `span` may use it.
    pub fn declare_variable(&self, lowering: &mut Lowering, file: &SourceFile, span: Span) {
        if let Some(global) = self.0.filter(|_| file.slice(span).contains(LAST_RESULT_NAME)) {
            let value = lowering.builder.emit(Op::LoadGlobal(global), &[]);
            lowering.declare_variable(Word { text: LAST_RESULT_NAME, span }, value, Some(span.start));
        }
    }

    pub fn store_value(&mut self, lowering: &mut Lowering, value: Value) {
        let span = lowering.builder.location.span;
        let create =
            || Global { name: LAST_RESULT_NAME.to_owned(), span, ty: Type::NUMBER, debug_type: None };
        let global = *self.0.get_or_insert_with(|| lowering.program.globals.push(create()));
        lowering.builder.emit(Op::StoreGlobal(global), &[value]);
    }
}
