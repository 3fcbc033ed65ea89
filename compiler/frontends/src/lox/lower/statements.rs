//! Statements.

use brolga_abi::runtime_function::RuntimeFunction;
use brolga_mir::{Note, Op};
use brolga_syntax::Span;

use super::{Frequency, Lowering};
use crate::lox::ast::{Expr, Stmt, StmtKind};

impl Lowering<'_> {
    pub(super) fn lower_statements(&mut self, statements: &[Stmt]) {
        statements.iter().for_each(|statement| self.lower_statement(statement));
    }

    pub(super) fn lower_statement(&mut self, statement: &Stmt) {
        let span = statement.span;
        // Debuggers stop at the parts of blocks and loops, not at the whole.
        if !matches!(
            statement.kind,
            StmtKind::Block(_) | StmtKind::While { .. } | StmtKind::For(_) | StmtKind::Import { .. }
        ) {
            self.builder.statement(span);
        }
        match &statement.kind {
            StmtKind::Expression(expression) => drop(self.lower_expression(expression)),
            StmtKind::Print(expression) => {
                let value = self.lower_expression(expression);
                self.builder.note(Note::SHOW, &[value], []);
                self.builder.at(span).emit(Op::Runtime(RuntimeFunction::WriteLine), &[value]);
            }
            StmtKind::Show(expression) => self.lower_result(expression, span),
            StmtKind::Else(_) => unreachable!("`lower_script` lowers the `else` that starts an input"),
            StmtKind::Var { name, initializer } => {
                self.lower_declaration(*name, span.end, |this| match initializer {
                    Some(initializer) => this.lower_expression(initializer),
                    None => this.builder.nil(),
                })
            }
            StmtKind::Block(statements) => self.with_scope(span, |this| this.lower_statements(statements)),
            StmtKind::If { condition, then, otherwise } => {
                self.with_frequency(Frequency::AtMostOnce, |this| {
                    this.lower_if(span, condition, then, otherwise.as_deref())
                });
            }
            StmtKind::While { condition, body } => self.lower_loop(span, Some(condition), body, None),
            StmtKind::For(clauses) => self.with_scope(span, |this| {
                this.lower_statements(clauses.initializer.as_slice());
                this.lower_loop(span, clauses.condition.as_ref(), &clauses.body, clauses.increment.as_ref());
            }),
            StmtKind::ForIn { name, collection, body } => self.lower_for_in(span, *name, collection, body),
            StmtKind::Jump { keyword, .. } if self.resolution.shadowed_jumps.contains(&keyword.span) => {
                self.load_variable(*keyword);
            }
            StmtKind::Jump { kind, .. } => self.lower_jump(*kind),
            StmtKind::Import { .. } => {}
            StmtKind::Function(function) => {
                self.lower_callable_declaration(function.name, span.end, |this| {
                    let (id, closure) = this.lower_closure(function, None);
                    (this.program.closure_shape(id), closure)
                })
            }
            StmtKind::Return { value: None, .. } => self.emit_default_return(span),
            StmtKind::Return { value: Some(value), .. } => {
                let value = self.lower_expression(value);
                self.builder.at(span).emit(Op::Return, &[value]);
            }
            StmtKind::Class(class) => {
                self.lower_callable_declaration(class.name, span.end, |this| this.lower_class(class, span))
            }
        }
    }

    fn lower_if(&mut self, span: Span, condition: &Expr, then: &Stmt, otherwise: Option<&Stmt>) {
        let [if_true, if_false, merge_block] = [(); 3].map(|()| self.builder.new_block());
        self.lower_condition(condition, if_true, if_false);
        for (block, arm) in [(if_true, Some(then)), (if_false, otherwise)] {
            self.builder.switch_to(block);
            match arm {
                Some(arm) => self.lower_statement(arm),
                None => self.lower_missing_else(span),
            }
            self.builder.jump(merge_block, &[]);
        }
        self.builder.switch_to(merge_block);
    }
}
