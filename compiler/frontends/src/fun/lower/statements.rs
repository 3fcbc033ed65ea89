//! Statements.

use brolga_abi::runtime_function::RuntimeFunction;
use brolga_mir::{Note, Op, Type};

use super::Lowering;
use super::iteration::Iterable;
use crate::frontend::LAST_RESULT_NAME;
use crate::fun::ast::{Expression, ExpressionKind, Statement, StatementKind, get_spans};
use crate::fun::overwrites::CallGraphNode;
use crate::library::*;

impl<'a> Lowering<'_, 'a> {
    pub fn lower_statements(&mut self, statements: &[Statement<'a>]) {
        statements.iter().for_each(|statement| self.lower_statement(statement));
    }

    fn lower_statement(&mut self, statement: &Statement<'a>) {
        // For `while` and `if`, a debugger stops at each test instead.
        if !matches!(statement.kind, StatementKind::While(..) | StatementKind::If(..)) {
            self.builder.statement(statement.span);
        }
        match &statement.kind {
            StatementKind::Assign(name, value) => {
                let value = self.lower_expression(value);
                self.builder.at(statement.span);
                self.store_variable(*name, value);
            }
            StatementKind::AssignIndex(parts) => {
                let [collection, index, value] = parts.each_ref().map(|part| self.lower_expression(part));
                let operands = [collection, index, value];
                self.builder.at(statement.span).note("assign index", &operands, get_spans(&parts[..]));
                self.store_indexed(collection, index, value);
            }
            StatementKind::Call(call) => _ = self.lower_expression(call),
            StatementKind::Show(expression) => self.lower_bare_expression(expression),
            StatementKind::Return(value) => {
                let value = self.lower_expression(value);
                self.builder.at(statement.span).emit(Op::Return, &[value]);
            }
            StatementKind::While(test, body) => {
                let test = |this: &mut Self| {
                    this.builder.statement(test.span);
                    this.lower_condition(test)
                };
                self.emit_while(test, |this| this.lower_statements(body));
            }
            StatementKind::For(name, iterable, body) => {
                let (span, iterable) = (iterable.span, self.lower_iterable(iterable));
                if let Iterable::Value(value) = iterable {
                    self.builder.at(span).note("for", &[value], [span]);
                }
                self.builder.at(statement.span);
                let sequence = self
                    .convert_to_sequence(iterable, self.may_overwrite(CallGraphNode::Loop(statement.span)));
                self.emit_for_each(sequence, |this, element| {
                    this.store_variable(*name, element);
                    this.lower_statements(body);
                    this.builder.statement(statement.span);
                });
            }
            StatementKind::If(branches, otherwise) => {
                let after = self.builder.new_block();
                for (test, body) in branches {
                    self.builder.statement(test.span);
                    let condition = self.lower_condition(test);
                    let next = self.builder.branch(condition);
                    self.lower_statements(body);
                    self.builder.jump(after, &[]);
                    self.builder.switch_to(next);
                }
                self.lower_statements(otherwise);
                self.builder.jump(after, &[]);
                self.builder.switch_to(after);
            }
        }
    }

    /// Prints the value of `expression`, unless it is a call that returns undefined.
    fn lower_bare_expression(&mut self, expression: &Expression<'a>) {
        let value = self.lower_expression(expression);
        self.builder.note(Note::SHOW, &[value], []);
        let is_call = matches!(expression.kind, ExpressionKind::Call(..));
        let show = |this: &mut Self| {
            if !this.environment.has_user_underscore {
                this.emit(Op::StoreGlobal(this.environment.variables[LAST_RESULT_NAME]), &[value]);
            }
            this.call_runtime(RuntimeFunction::WriteResult, &[value]);
        };
        if is_call {
            let is_shown = self.builder.is(value, &Type::ANY - &Type::NIL);
            self.emit_if(is_shown, show);
        } else {
            show(self);
        }
    }
}
