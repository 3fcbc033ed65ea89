//! What links a REPL input to the previous ones: the last result, and an `if` that a later `else` continues.
//!
//! An `if` runs without waiting for the next line, which may be data for the program. It records in a hidden global
//! whether its `else` branch would have run, and an input that starts with `else` tests that global.

use brolga_abi::runtime_function::RuntimeFunction;
use brolga_mir::{Global, GlobalId, Note, Op, Program, Type, Value};
use brolga_syntax::{Diagnostic, Span};

use super::{Frequency, Lowering};
use crate::Checked;
use crate::frontend::LAST_RESULT_NAME;
use crate::library::*;
use crate::lox::ast::{Expr, Name, Stmt, StmtKind};

#[derive(Default)]
pub struct InputState {
    pub(super) last_result: Option<GlobalId>,
    /// The global that holds true if the condition of `open_if` was evaluated and false.
    takes_else: Option<GlobalId>,
    /// The `if` without an `else` that the last input ended with.
    open_if: Option<Span>,
}

impl InputState {
    /// Records that an input was rejected, so that no `else` continues an `if` before it.
    pub fn close_if(&mut self) {
        self.open_if = None;
    }

    /// Fails if `script` starts with an `else` that has no `if`. Otherwise records the `if` that it ends with.
    pub(super) fn link_else(&mut self, script: &[Stmt]) -> Checked<()> {
        if let (Some(Stmt { kind: StmtKind::Else(_), span }), None) = (script.first(), self.open_if) {
            let keyword = Span::new(span.start, span.start + "else".len() as u32);
            let help =
                "an input can start with 'else' only if the previous one ends with an 'if' outside loops";
            return Err(vec![Diagnostic::error(keyword, "Expect expression.").with_help(help)]);
        }
        if let Some(last) = script.last() {
            self.open_if = find_open_if(last).filter(|&(_, is_in_loop)| !is_in_loop).map(|(span, _)| span);
        }
        Ok(())
    }
}

/// Returns the span of the `if` that an `else` after `statement` would belong to, and true if that is inside a loop.
fn find_open_if(statement: &Stmt) -> Option<(Span, bool)> {
    let find_in_loop = |body| find_open_if(body).map(|(span, _)| (span, true));
    match &statement.kind {
        StmtKind::If { otherwise: Some(branch), .. } | StmtKind::Else(branch) => find_open_if(branch),
        StmtKind::If { then, .. } => find_open_if(then).or(Some((statement.span, false))),
        StmtKind::While { body, .. } | StmtKind::ForIn { body, .. } => find_in_loop(body),
        StmtKind::For(clauses) => find_in_loop(&clauses.body),
        _ => None,
    }
}

/// Returns the hidden global in `slot`, and declares it first if `slot` is empty.
fn ensure_global(slot: &mut Option<GlobalId>, name: &str, span: Span, program: &mut Program) -> GlobalId {
    let create = || Global { name: name.to_owned(), span, ty: Type::ANY_OR_ABSENT, debug_type: None };
    *slot.get_or_insert_with(|| program.globals.push(create()))
}

impl Lowering<'_> {
    pub(super) fn lower_script(&mut self, mut script: &[Stmt]) {
        let mut leading_else = None;
        if let [Stmt { kind: StmtKind::Else(branch), .. }, rest @ ..] = script {
            let global = self.ensure_takes_else();
            let flag = self.emit(Op::LoadGlobal(global), &[]);
            (leading_else, script) = (Some((self.builder.is(flag, Type::TRUE), branch)), rest);
        }
        if self.globals.inputs.open_if.is_some() && (leading_else.is_some() || !script.is_empty()) {
            self.store_takes_else(false);
        }
        if let Some((is_taken, branch)) = leading_else {
            self.with_frequency(Frequency::AtMostOnce, |this| {
                this.emit_if(is_taken, |this| this.lower_statement(branch))
            });
        }
        self.lower_statements(script);
    }

    /// Lowers the empty `else` branch of the `if` at `span`.
    pub(super) fn lower_missing_else(&mut self, span: Span) {
        if self.globals.inputs.open_if == Some(span) {
            self.store_takes_else(true);
        }
    }

    fn ensure_takes_else(&mut self) -> GlobalId {
        ensure_global(&mut self.globals.inputs.takes_else, "else", self.builder.location.span, self.program)
    }

    fn store_takes_else(&mut self, takes_else: bool) {
        let (global, flag) = (self.ensure_takes_else(), self.builder.bool(takes_else));
        self.emit(Op::StoreGlobal(global), &[flag]);
    }

    fn ensure_last_result(&mut self) -> GlobalId {
        let span = self.builder.location.span;
        ensure_global(&mut self.globals.inputs.last_result, LAST_RESULT_NAME, span, self.program)
    }

    pub(super) fn lower_result(&mut self, expression: &Expr, span: Span) {
        let value = self.lower_expression(expression);
        self.builder.note(Note::SHOW, &[value], []);
        let global = self.ensure_last_result();
        self.builder.at(span).emit(Op::DefineGlobal(global), &[value]);
        self.call_runtime(RuntimeFunction::WriteResult, &[value]);
    }

    /// If `name` is `_` in the REPL, loads the global of that name, or the last result while that is undefined.
    pub(super) fn load_last_result(&mut self, name: Name) -> Option<Value> {
        if !self.globals.is_interactive || name.text != LAST_RESULT_NAME {
            return None;
        }
        let shadowing = self.load_shadowing_global(name);
        let load_result = |this: &mut Self| {
            let global = this.ensure_last_result();
            this.load_checked_global(global, name)
        };
        Some(self.dispatch_on_absent(shadowing, load_result, |_, value| value))
    }
}
