//! Expressions.

use brolga_mir::{Comparison, Constant, Note, NumberOp, Op, Type, Value};

use super::Lowering;
use super::iteration::Iterable;
use crate::fun::ast::{Expression, ExpressionKind, Operator, Word, get_spans};
use crate::fun::resolver::Symbol;
use crate::library::*;

impl<'a> Lowering<'_, 'a> {
    pub fn lower_expression(&mut self, expression: &Expression<'a>) -> Value {
        self.builder.at(expression.span);
        match &expression.kind {
            ExpressionKind::Number(value) => self.builder.number(*value),
            ExpressionKind::String(text) => self.emit_string(text),
            ExpressionKind::Bool(value) => self.builder.bool(*value),
            ExpressionKind::Name(name) => self.load_name(*name),
            ExpressionKind::Call(name, arguments) => self.lower_call(*name, arguments),
            ExpressionKind::Index(bracket, operands) => {
                let [collection, index] = operands.each_ref().map(|operand| self.lower_expression(operand));
                self.builder.at(*bracket).note("index", &[collection, index], get_spans(&operands[..]));
                self.load_indexed(collection, index)
            }
            ExpressionKind::Binary(operator @ (Operator::And | Operator::Or), _, operands) => {
                let left = self.lower_expression(&operands[0]);
                let is_true = self.emit_truthiness(left);
                self.emit_short_circuit(*operator, is_true, left, |this| this.lower_expression(&operands[1]))
            }
            ExpressionKind::Binary(operator, word, operands) => {
                let values = operands.each_ref().map(|operand| self.lower_expression(operand));
                let name = match operator {
                    Operator::Equal => "equal",
                    Operator::Add => "add",
                    Operator::Order(_) => "order",
                    _ => "numeric",
                };
                self.builder.at(word.span).note(name, &values, get_spans(&operands[..]));
                self.emit_binary(*operator, word.text, values)
            }
            ExpressionKind::List(elements) => {
                self.builder.at(expression.span);
                self.create_list_literal(elements, Self::lower_expression)
            }
            ExpressionKind::Dictionary(entries) => {
                self.builder.at(expression.span);
                self.lower_dictionary(entries)
            }
            ExpressionKind::Lambda(lambda) => self.lower_lambda(lambda),
        }
    }

    pub fn lower_expressions(&mut self, expressions: &[Expression<'a>]) -> Vec<Value> {
        expressions.iter().map(|expression| self.lower_expression(expression)).collect()
    }

    /// Returns a bool that is true if `expression` is truthy.
    pub fn lower_condition(&mut self, expression: &Expression<'a>) -> Value {
        match &expression.kind {
            ExpressionKind::Binary(Operator::Equal | Operator::Order(_), ..) => {
                self.lower_expression(expression)
            }
            ExpressionKind::Binary(operator @ (Operator::And | Operator::Or), _, operands) => {
                let left = self.lower_condition(&operands[0]);
                let left_result = self.builder.constant(Constant::Bool(*operator == Operator::Or));
                self.emit_short_circuit(*operator, left, left_result, |this| {
                    this.lower_condition(&operands[1])
                })
            }
            _ => {
                let value = self.lower_expression(expression);
                self.emit_truthiness(value)
            }
        }
    }

    pub fn emit_truthiness(&mut self, value: Value) -> Value {
        let merge_point = self.create_merge_point();
        self.exit_if_type(value, Type::NUMBER, merge_point, |this| {
            // This is false for NaN too.
            let operands = [this.builder.emit(Op::Number(NumberOp::Abs), &[value]), this.builder.number(0.0)];
            this.builder.emit(Op::CompareNumbers(Comparison::Greater), &operands)
        });
        self.exit_if_type(value, Type::STRING, merge_point, |this| {
            let empty = this.emit_string("");
            let is_empty = this.builder.emit(Op::EqualStrings, &[value, empty]);
            this.builder.emit(Op::Not, &[is_empty])
        });
        let is_true = self.builder.is(value, &Type::OBJECT | &Type::TRUE);
        self.finish_merge(merge_point, is_true)
    }

    /// Returns `left_result` if `is_left_true` determines the result of `and` or `or`. Otherwise evaluates `right`.
    fn emit_short_circuit(
        &mut self,
        operator: Operator,
        is_left_true: Value,
        left_result: Value,
        right: impl FnOnce(&mut Self) -> Value,
    ) -> Value {
        let merge_point = self.create_merge_point();
        match operator {
            Operator::Or => self.exit_if(is_left_true, merge_point, |_| left_result),
            _ => self.exit_unless(is_left_true, merge_point, |_| left_result),
        }
        let right = right(self);
        self.finish_merge(merge_point, right)
    }

    fn lower_call(&mut self, name: Word, arguments: &[Expression<'a>]) -> Value {
        let symbol = self.resolved.symbols[&name.span];
        if let Symbol::Builtin(builtin) = symbol
            && let Some((last, others)) = arguments.split_last().filter(|_| builtin.takes_callback())
        {
            let (others, iterable) = (self.lower_expressions(others), self.lower_iterable(last));
            self.builder.at(name.span);
            if self.program.is_for_checker {
                let list = match iterable {
                    Iterable::Value(list) => list,
                    Iterable::Range(_) => self.create_empty_list(),
                };
                self.builder.note(builtin.name(), &[&others[..], &[list]].concat(), get_spans(arguments));
            }
            return self.emit_higher_order_builtin(builtin, &others, iterable);
        }
        let (spans, arguments) = (get_spans(arguments), self.lower_expressions(arguments));
        self.builder.at(name.span);
        match symbol {
            Symbol::Builtin(builtin) => {
                self.builder.note(builtin.name(), &arguments, spans);
                self.emit_builtin(builtin, &arguments)
            }
            Symbol::Definition(_) => {
                self.builder.note(Note::DIRECT_CALL, &arguments, spans);
                self.emit_direct_call(name, &arguments)
            }
            // No argument can assign the variable, so it can be loaded after them.
            Symbol::Variable(_) | Symbol::ReplVariable => {
                let callee = self.load_name(name);
                self.emit_indirect_call(callee, &arguments, [name.span].into_iter().chain(spans))
            }
        }
    }
}
