//! Expressions.

use brolga_frontends::lox::ast::{
    BinaryOperator, Expr, ExprKind, LogicalOperator, Name, TemplatePart, UnaryOperator,
};

use super::{Closure, Interpreter, Scope, Value};
use crate::reference::{EvalResult, Termination, raise_error};

const NO_PROPERTIES: &str = "Only instances have properties.";

impl<'a> Interpreter<'a> {
    pub(super) fn evaluate_optional(
        &mut self,
        expression: Option<&'a Expr<'a>>,
        default: Value,
        scope: Scope,
    ) -> EvalResult<Value> {
        expression.map_or(Ok(default), |expression| self.evaluate_expression(expression, scope))
    }

    pub(super) fn evaluate_expression(
        &mut self,
        expression: &'a Expr<'a>,
        scope: Scope,
    ) -> EvalResult<Value> {
        let value = self.evaluate_operation(expression, scope)?;
        self.state.completed.extend(match expression.kind {
            ExprKind::Unary { operator_span, .. }
            | ExprKind::Binary { operator_span, .. }
            | ExprKind::CompoundAssign { operator_span, .. } => Some(operator_span),
            ExprKind::Index { bracket, .. } | ExprKind::SetIndex { bracket, .. } => Some(bracket),
            ExprKind::Call { closing_paren, .. } => Some(closing_paren),
            ExprKind::Variable(name)
            | ExprKind::Assign { name, .. }
            | ExprKind::Get { name, .. }
            | ExprKind::Set { name, .. }
            | ExprKind::Super { method: name, .. } => Some(name.span),
            _ => None,
        });
        Ok(value)
    }

    fn evaluate_operation(&mut self, expression: &'a Expr<'a>, scope: Scope) -> EvalResult<Value> {
        Ok(match &expression.kind {
            ExprKind::Nil => Value::Nil,
            ExprKind::Bool(boolean) => Value::Bool(*boolean),
            ExprKind::Number(number) => Value::Number(*number),
            ExprKind::String(text) => Value::String((*text).into()),
            ExprKind::Variable(name) => self.read_variable(*name, scope)?,
            ExprKind::This => self.resolve_variable("this", scope)?.clone(),
            ExprKind::Grouping(inner) => self.evaluate_expression(inner, scope)?,
            ExprKind::Assign { name, value } => {
                let value = self.evaluate_expression(value, scope)?;
                self.state.count_step(name.span)?;
                self.resolve_variable(name.text, scope)?.clone_from(&value);
                value
            }
            ExprKind::Unary { operator, operator_span, operand } => {
                let operand = self.evaluate_expression(operand, scope)?;
                self.state.count_step(*operator_span)?;
                match (operator, operand) {
                    (UnaryOperator::Not, operand) => Value::Bool(!operand.is_truthy()),
                    (UnaryOperator::Negate, Value::Number(number)) => Value::Number(-number),
                    (UnaryOperator::Negate, _) => return raise_error("Operand must be a number."),
                }
            }
            ExprKind::Binary { operator, operator_span, left, right } => {
                let (left, right) =
                    (self.evaluate_expression(left, scope)?, self.evaluate_expression(right, scope)?);
                self.state.count_step(*operator_span)?;
                self.check_operands(*operator, &left, &right)?;
                apply_binary_operator(*operator, left, right)?
            }
            ExprKind::Logical { operator, left, right } => {
                let left = self.evaluate_expression(left, scope)?;
                let is_decided = left.is_truthy() == (*operator == LogicalOperator::Or);
                if is_decided { left } else { self.evaluate_expression(right, scope)? }
            }
            ExprKind::Call { callee, arguments, closing_paren } => {
                let (function, store_count) =
                    (self.evaluate_expression(callee, scope)?, self.stored_fields.len());
                let arguments = self.evaluate_expressions(arguments, scope)?;
                self.state.count_step(*closing_paren)?;
                self.check_callee(callee, store_count)?;
                self.call_function(function, arguments)?
            }
            ExprKind::Get { object, name } => {
                let object = self.evaluate_expression(object, scope)?;
                self.load_property(object, *name)?
            }
            ExprKind::Set { object, name, value } => {
                let object = self.evaluate_expression(object, scope)?;
                self.check_store_receiver(&object)?;
                let value = self.evaluate_expression(value, scope)?;
                self.state.count_step(name.span)?;
                let Value::Instance(index) = object else {
                    return raise_error("Only instances have fields.");
                };
                self.instances[index].fields.insert(name.text, value.clone());
                self.stored_fields.push(name.text);
                value
            }
            ExprKind::Super { method, .. } => {
                self.state.count_step(method.span)?;
                let Value::Class(superclass) = *self.resolve_variable("super", scope)? else {
                    return Err(Termination::Aborted);
                };
                let receiver = self.resolve_variable("this", scope)?.clone();
                self.bind_method(superclass, method.text, receiver)?
            }
            ExprKind::List(elements) => {
                let elements = self.evaluate_expressions(elements, scope)?;
                self.new_list(elements)?
            }
            ExprKind::Map(entries) => {
                let map = self.new_map();
                for (key, value) in entries {
                    let (key, value) =
                        (self.evaluate_expression(key, scope)?, self.evaluate_expression(value, scope)?);
                    self.state.count_step(expression.span)?;
                    self.store_element(&map, key, value)?;
                }
                map
            }
            ExprKind::Index { object, index, bracket } => {
                let (object, index) =
                    (self.evaluate_expression(object, scope)?, self.evaluate_expression(index, scope)?);
                self.state.count_step(*bracket)?;
                self.load_element(&object, &index)?
            }
            ExprKind::SetIndex { object, index, bracket, value } => {
                let (object, index) =
                    (self.evaluate_expression(object, scope)?, self.evaluate_expression(index, scope)?);
                let value = self.evaluate_expression(value, scope)?;
                self.state.count_step(*bracket)?;
                self.store_element(&object, index, value.clone())?;
                value
            }
            ExprKind::Conditional { condition, then, otherwise } => {
                let arm =
                    if self.evaluate_expression(condition, scope)?.is_truthy() { then } else { otherwise };
                self.evaluate_expression(arm, scope)?
            }
            ExprKind::CompoundAssign { target, operator, operator_span, value } => {
                self.update_target(target, scope, |this, current| {
                    let value = this.evaluate_expression(value, scope)?;
                    this.state.count_step(*operator_span)?;
                    apply_binary_operator(*operator, current, value)
                })?
            }
            ExprKind::Lambda(function) => {
                self.new_closure(Closure { function, scope, is_initializer: false, is_bound: false })
            }
            ExprKind::Template(parts) => {
                let mut text = String::new();
                for part in parts {
                    match part {
                        TemplatePart::Text(literal) => text += literal,
                        TemplatePart::Expression(inserted) => {
                            let value = self.evaluate_expression(inserted, scope)?;
                            text += &self.format_value(&value)?;
                        }
                    }
                }
                Value::new_string(text)?
            }
        })
    }

    fn evaluate_expressions(&mut self, expressions: &'a [Expr<'a>], scope: Scope) -> EvalResult<Vec<Value>> {
        expressions.iter().map(|expression| self.evaluate_expression(expression, scope)).collect()
    }

    /// Replaces the value of `target` by the result of `update`, and returns that result.
    fn update_target(
        &mut self,
        target: &'a Expr<'a>,
        scope: Scope,
        update: impl FnOnce(&mut Self, Value) -> EvalResult<Value>,
    ) -> EvalResult<Value> {
        match &target.kind {
            ExprKind::Variable(name) => {
                let current = self.evaluate_expression(target, scope)?;
                let result = update(self, current)?;
                self.resolve_variable(name.text, scope)?.clone_from(&result);
                Ok(result)
            }
            ExprKind::Get { object, name } => {
                let object = self.evaluate_expression(object, scope)?;
                let Value::Instance(index) = object else { return raise_error(NO_PROPERTIES) };
                let current = self.load_property(object, *name)?;
                let result = update(self, current)?;
                self.instances[index].fields.insert(name.text, result.clone());
                Ok(result)
            }
            ExprKind::Index { object, index, bracket } => {
                let (object, index) =
                    (self.evaluate_expression(object, scope)?, self.evaluate_expression(index, scope)?);
                self.state.count_step(*bracket)?;
                let current = self.load_element(&object, &index)?;
                let result = update(self, current)?;
                self.store_element(&object, index, result.clone())?;
                Ok(result)
            }
            _ => Err(Termination::Aborted),
        }
    }

    fn load_property(&mut self, object: Value, name: Name) -> EvalResult<Value> {
        self.state.count_step(name.span)?;
        let Value::Instance(index) = object else {
            return self
                .bind_builtin_method(object, name.text)
                .map_or_else(|| raise_error(NO_PROPERTIES), Ok);
        };
        match self.instances[index].fields.get(name.text) {
            Some(value) => Ok(value.clone()),
            None => self.bind_method(self.instances[index].class, name.text, object),
        }
    }
}

fn apply_binary_operator(operator: BinaryOperator, left: Value, right: Value) -> EvalResult<Value> {
    use BinaryOperator::*;
    use Value::{Bool, Number};
    Ok(match (operator, left, right) {
        (Equal, left, right) => Bool(left == right),
        (NotEqual, left, right) => Bool(left != right),
        (Add, Value::String(left), Value::String(right)) => Value::new_string(format!("{left}{right}"))?,
        (Add, Number(left), Number(right)) => Number(left + right),
        (Add, ..) => return raise_error("Operands must be two numbers or two strings."),
        (Subtract, Number(left), Number(right)) => Number(left - right),
        (Multiply, Number(left), Number(right)) => Number(left * right),
        (Divide, Number(left), Number(right)) => Number(left / right),
        (Remainder, Number(left), Number(right)) => Number(left % right),
        (Less, Value::String(left), Value::String(right)) => Bool(left.chars().lt(right.chars())),
        (LessOrEqual, Value::String(left), Value::String(right)) => Bool(left.chars().le(right.chars())),
        (Greater, Value::String(left), Value::String(right)) => Bool(left.chars().gt(right.chars())),
        (GreaterOrEqual, Value::String(left), Value::String(right)) => Bool(left.chars().ge(right.chars())),
        (Less, Number(left), Number(right)) => Bool(left < right),
        (LessOrEqual, Number(left), Number(right)) => Bool(left <= right),
        (Greater, Number(left), Number(right)) => Bool(left > right),
        (GreaterOrEqual, Number(left), Number(right)) => Bool(left >= right),
        _ => return raise_error("Operands must be numbers."),
    })
}
