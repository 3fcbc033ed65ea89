//! Expressions, as values and as conditions.

use brolga_mir::{Block, ConcatRule, Constant, Op, Type, Value};
use brolga_syntax::Span;

use super::Lowering;
use crate::library::*;
use crate::lox::ast::{Expr, ExprKind, LogicalOperator, TemplatePart, UnaryOperator};

impl Lowering<'_> {
    pub(super) fn lower_expression(&mut self, expression: &Expr) -> Value {
        let span = expression.span;
        match &expression.kind {
            ExprKind::Nil => self.builder.at(span).nil(),
            ExprKind::Bool(value) => self.builder.at(span).bool(*value),
            ExprKind::Number(value) => self.builder.at(span).number(*value),
            ExprKind::String(text) => {
                self.builder.at(span).constant(Constant::String(self.program.intern(text)))
            }
            ExprKind::Variable(name) => self.load_variable(*name),
            ExprKind::Assign { name, value } => {
                let value = self.lower_expression(value);
                self.store_variable(*name, value);
                value
            }
            ExprKind::Grouping(inner) => self.lower_expression(inner),
            ExprKind::Unary { operator, operator_span, operand } => {
                self.lower_unary(*operator, *operator_span, operand)
            }
            ExprKind::Binary { operator, operator_span, left, right } => {
                let operands = [self.lower_expression(left), self.lower_expression(right)];
                self.lower_binary(*operator, *operator_span, operands, [left.span, right.span])
            }
            ExprKind::Logical { operator, left, right } => self.lower_logical(*operator, left, right),
            ExprKind::Call { callee, arguments, closing_paren } => {
                self.lower_call(callee, arguments, *closing_paren)
            }
            ExprKind::Get { object, name } => self.lower_get_property(object, *name),
            ExprKind::Set { object, name, value } => self.lower_set_property(object, *name, value),
            ExprKind::This => self.load_implicit_variable(span),
            ExprKind::Super { keyword, method } => {
                let method_and_receiver = self.lower_super_method(*keyword, *method);
                self.builder.emit(Op::BindMethod, &method_and_receiver)
            }
            ExprKind::Conditional { condition, then, otherwise } => {
                let (merge_block, result) = self.builder.new_merge_block();
                self.lower_conditional(condition, [then, otherwise], |this, arm| {
                    let value = this.lower_expression(arm);
                    this.builder.jump(merge_block, &[value]);
                });
                self.builder.switch_to(merge_block);
                result
            }
            ExprKind::CompoundAssign { target, operator, operator_span, value } => self
                .lower_compound_assignment(target, |this, current| {
                    let operands = [current, this.lower_expression(value)];
                    this.lower_binary(*operator, *operator_span, operands, [target.span, value.span])
                }),
            ExprKind::Lambda(function) => self.lower_closure(function, None).1,
            ExprKind::List(elements) => {
                self.builder.at(span);
                self.create_list_literal(elements, Self::lower_expression)
            }
            ExprKind::Map(entries) => self.lower_map(span, entries),
            ExprKind::Index { object, index, bracket } => {
                let operands = [object, index].map(|operand| self.lower_expression(operand));
                self.builder.at(*bracket).note("index", &operands, [object.span, index.span]);
                self.load_indexed(operands)
            }
            ExprKind::SetIndex { object, index, bracket, value } => {
                let operands = [object, index, value].map(|operand| self.lower_expression(operand));
                self.builder.at(*bracket).note(
                    "assign index",
                    &operands,
                    [object.span, index.span, value.span],
                );
                self.store_indexed(operands);
                operands[2]
            }
            ExprKind::Template(parts) => self.lower_template(span, parts),
        }
    }

    fn lower_template(&mut self, span: Span, parts: &[TemplatePart]) -> Value {
        // Adding to a string converts any value, so this never raises its message.
        let concatenate = Op::Add(ConcatRule::EitherString, self.program.intern(""));
        self.builder.at(span);
        let (mut text, rest) = match parts {
            [TemplatePart::Text(first), rest @ ..] => (self.emit_string(first), rest),
            _ => (self.emit_string(""), parts),
        };
        for part in rest {
            let value = match part {
                TemplatePart::Text(literal) => self.emit_string(literal),
                TemplatePart::Expression(inserted) => self.lower_expression(inserted),
            };
            text = self.builder.at(span).emit(concatenate.clone(), &[text, value]);
        }
        text
    }

    /// Branches on `condition`, and calls `lower_arm` to fill and terminate the block of each of `arms`.
    fn lower_conditional(
        &mut self,
        condition: &Expr,
        arms: [&Expr; 2],
        lower_arm: impl Fn(&mut Self, &Expr),
    ) {
        let blocks = [(); 2].map(|()| self.builder.new_block());
        self.lower_condition(condition, blocks[0], blocks[1]);
        for (block, arm) in blocks.into_iter().zip(arms) {
            self.builder.switch_to(block);
            lower_arm(self, arm);
        }
    }

    /// Reads `target`, and stores and returns the result of `update`. Evaluates the operands of `target` once.
    fn lower_compound_assignment(
        &mut self,
        target: &Expr,
        update: impl FnOnce(&mut Self, Value) -> Value,
    ) -> Value {
        match &target.kind {
            ExprKind::Variable(name) => {
                let current = self.load_variable(*name);
                let result = update(self, current);
                self.store_variable(*name, result);
                result
            }
            ExprKind::Get { object, name } => {
                let instance = self.lower_expression(object);
                let property = self.check_property_receiver(instance, object.span, *name, &Type::NEVER);
                let current = self.builder.emit(Op::GetProperty(property), &[instance]);
                let result = update(self, current);
                self.builder.at(name.span).emit(Op::SetProperty(property), &[instance, result]);
                result
            }
            ExprKind::Index { object, index, bracket } => {
                let [collection, key] = [object, index].map(|operand| self.lower_expression(operand));
                self.builder.at(*bracket).note("index", &[collection, key], [object.span, index.span]);
                let current = self.load_indexed([collection, key]);
                let operands = [collection, key, update(self, current)];
                self.builder.at(*bracket).note(
                    "assign index",
                    &operands,
                    [object.span, index.span, target.span],
                );
                self.store_indexed(operands);
                operands[2]
            }
            _ => unreachable!("the parser rejects other assignment targets"),
        }
    }

    /// Branches to `if_true` or `if_false`, without materialising the value of `and`, `or` or `!`.
    pub(super) fn lower_condition(&mut self, condition: &Expr, if_true: Block, if_false: Block) {
        match &condition.kind {
            ExprKind::Bool(value) => self.builder.jump(if *value { if_true } else { if_false }, &[]),
            ExprKind::Grouping(inner) => self.lower_condition(inner, if_true, if_false),
            ExprKind::Unary { operator: UnaryOperator::Not, operand, .. } => {
                self.lower_condition(operand, if_false, if_true)
            }
            ExprKind::Logical { operator, left, right } => {
                let evaluate_right = self.builder.new_block();
                match operator {
                    LogicalOperator::And => self.lower_condition(left, evaluate_right, if_false),
                    LogicalOperator::Or => self.lower_condition(left, if_true, evaluate_right),
                }
                self.builder.switch_to(evaluate_right);
                self.lower_condition(right, if_true, if_false);
            }
            ExprKind::Conditional { condition, then, otherwise } => {
                self.lower_conditional(condition, [then, otherwise], |this, arm| {
                    this.lower_condition(arm, if_true, if_false)
                });
            }
            _ => {
                let value = self.lower_expression(condition);
                let is_truthy = self.emit_truthiness(value);
                let otherwise = self.builder.branch(is_truthy);
                self.builder.jump(if_true, &[]);
                self.builder.switch_to(otherwise);
                self.builder.jump(if_false, &[]);
            }
        }
    }

    /// Returns a bool that is true if `value` is truthy.
    pub(super) fn emit_truthiness(&mut self, value: Value) -> Value {
        if matches!(self.builder.body[value].op, Op::CompareNumbers(_) | Op::Equal | Op::Not) {
            return value;
        }
        self.builder.is(value, &Type::ANY - &(&Type::NIL | &Type::FALSE))
    }

    fn lower_logical(&mut self, operator: LogicalOperator, left: &Expr, right: &Expr) -> Value {
        let left = self.lower_expression(left);
        let is_truthy = self.emit_truthiness(left);
        let (merge_block, result) = self.builder.new_merge_block();
        let if_false = self.builder.branch(is_truthy);
        let if_true = self.builder.current_block();
        let (short_circuit, evaluate_right) = match operator {
            LogicalOperator::And => (if_false, if_true),
            LogicalOperator::Or => (if_true, if_false),
        };
        self.builder.switch_to(short_circuit);
        self.builder.jump(merge_block, &[left]);
        self.builder.switch_to(evaluate_right);
        let right = self.lower_expression(right);
        self.builder.jump(merge_block, &[right]);
        self.builder.switch_to(merge_block);
        result
    }
}
