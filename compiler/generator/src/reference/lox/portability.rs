//! Aborts an execution at an operation on which jlox, clox and Brolga differ.

use brolga_frontends::lox::ast::{BinaryOperator, Expr, ExprKind};

use super::{Interpreter, Value};
use crate::reference::{EvalResult, Termination};

impl Interpreter<'_> {
    fn require_portable(&self, is_portable: bool) -> EvalResult<()> {
        if self.must_be_portable && !is_portable { Err(Termination::Aborted) } else { Ok(()) }
    }

    pub(super) fn check_printed_value(&self, value: &Value) -> EvalResult<()> {
        self.require_portable(match *value {
            // clox prints six significant digits. Outside this range, it or jlox prints an exponent.
            Value::Number(number) => {
                number == 0.0
                    || (1e-3..1e6).contains(&number.abs()) && format!("{number:.5e}").parse() == Ok(number)
            }
            Value::Closure(_) => false,
            _ => true,
        })
    }

    pub(super) fn check_operands(
        &self,
        operator: BinaryOperator,
        left: &Value,
        right: &Value,
    ) -> EvalResult<()> {
        use BinaryOperator::*;
        self.require_portable(match (operator, left, right) {
            // Infinity leads to NaN, whose comparisons differ.
            (_, Value::Number(left), Value::Number(right)) if !left.is_finite() || !right.is_finite() => {
                false
            }
            // Many implementations make this an error, as an exercise in the book suggests.
            (Divide, _, Value::Number(divisor)) => *divisor != 0.0,
            // In jlox, 0 and -0 are unequal.
            (Equal | NotEqual, Value::Number(left), Value::Number(right)) => {
                left != right || left.to_bits() == right.to_bits()
            }
            (Equal | NotEqual, Value::Closure(_), Value::Closure(_)) => false,
            // Only Brolga's extensions order strings.
            (Less | LessOrEqual | Greater | GreaterOrEqual, Value::String(_), Value::String(_)) => false,
            _ => true,
        })
    }

    /// jlox checks the receiver of an assignment before it evaluates the value, and clox does so afterwards.
    pub(super) fn check_store_receiver(&self, receiver: &Value) -> EvalResult<()> {
        self.require_portable(matches!(receiver, Value::Instance(_)))
    }

    /// clox looks up a method after it evaluates the arguments, so they must not assign a field of that name.
    /// `store_count` is the length of `stored_fields` before the arguments were evaluated.
    pub(super) fn check_callee(&self, callee: &Expr, store_count: usize) -> EvalResult<()> {
        let ExprKind::Get { name, .. } = callee.kind else { return Ok(()) };
        self.require_portable(!self.stored_fields[store_count..].contains(&name.text))
    }
}
