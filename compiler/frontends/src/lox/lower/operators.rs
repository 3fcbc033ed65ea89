//! The operators that evaluate all their operands.

use brolga_mir::{Comparison, ConcatRule, Constant, NumberOp, Op, Type, Value};
use brolga_syntax::Span;

use super::Lowering;
use super::hints::INVALID_ADDITION;
use crate::Standard;
use crate::library::*;
use crate::lox::ast::{BinaryOperator, Expr, UnaryOperator};

const NON_NUMERIC_OPERANDS: &str = "Operands must be numbers.";

impl Lowering<'_> {
    pub(super) fn lower_unary(&mut self, operator: UnaryOperator, span: Span, operand: &Expr) -> Value {
        let spans = [operand.span];
        let operand = self.lower_expression(operand);
        self.builder.at(span);
        match operator {
            UnaryOperator::Negate => {
                self.builder.note("negate", &[operand], spans);
                self.emit_numeric_operation(
                    Op::Number(NumberOp::Negate),
                    &[operand],
                    "Operand must be a number.",
                )
            }
            UnaryOperator::Not => {
                let is_truthy = self.emit_truthiness(operand);
                self.builder.emit(Op::Not, &[is_truthy])
            }
        }
    }

    pub(super) fn lower_binary(
        &mut self,
        operator: BinaryOperator,
        span: Span,
        operands: [Value; 2],
        spans: [Span; 2],
    ) -> Value {
        let builder = self.builder.at(span);
        let op = match operator {
            BinaryOperator::Add => {
                builder.note("add", &operands, spans);
                return self.emit_addition(ConcatRule::BothStrings, operands, INVALID_ADDITION);
            }
            BinaryOperator::Equal => return builder.emit(Op::Equal, &operands),
            BinaryOperator::NotEqual => {
                let is_equal = builder.emit(Op::Equal, &operands);
                return builder.emit(Op::Not, &[is_equal]);
            }
            BinaryOperator::Subtract => Op::Number(NumberOp::Subtract),
            BinaryOperator::Multiply => Op::Number(NumberOp::Multiply),
            BinaryOperator::Divide => Op::Number(NumberOp::Divide),
            BinaryOperator::Remainder => {
                builder.note("numeric", &operands, spans);
                self.check_numbers(&operands, NON_NUMERIC_OPERANDS);
                return self.emit_arithmetic(NumberOp::Remainder, &operands);
            }
            BinaryOperator::Less => Op::CompareNumbers(Comparison::Less),
            BinaryOperator::LessOrEqual => Op::CompareNumbers(Comparison::LessOrEqual),
            BinaryOperator::Greater => Op::CompareNumbers(Comparison::Greater),
            BinaryOperator::GreaterOrEqual => Op::CompareNumbers(Comparison::GreaterOrEqual),
        };
        if let Op::CompareNumbers(comparison) = op
            && self.globals.standard == Standard::Extended
            && !operands.iter().any(|&operand| self.is_known_number(operand))
        {
            self.builder.note("order", &operands, spans);
            // Unlike the checks inside the comparison, these narrow the operands in the code that follows.
            for operand in operands {
                self.check_operand(operand, &Type::NUMBER | &Type::STRING, NON_NUMERIC_OPERANDS, operands);
            }
            return self.emit_order(comparison, operands, NON_NUMERIC_OPERANDS);
        }
        self.builder.note("numeric", &operands, spans);
        self.emit_numeric_operation(op, &operands, NON_NUMERIC_OPERANDS)
    }

    fn emit_numeric_operation(&mut self, op: Op, operands: &[Value], message: &str) -> Value {
        self.check_numbers(operands, message);
        self.builder.emit(op, operands)
    }

    fn check_numbers(&mut self, operands: &[Value], message: &str) {
        for &operand in operands {
            match *operands {
                _ if self.is_known_number(operand) => {}
                [left, right] => self.check_operand(operand, Type::NUMBER, message, [left, right]),
                _ => self.check_type(operand, Type::NUMBER, message),
            }
        }
    }

    fn is_known_number(&self, value: Value) -> bool {
        matches!(
            self.builder.body[value].op,
            Op::Const(Constant::Number(_)) | Op::Number(_) | Op::IntToNumber
        )
    }
}
