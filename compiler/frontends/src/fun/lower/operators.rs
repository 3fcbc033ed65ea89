//! The operators that always evaluate both operands.

use brolga_mir::{ConcatRule, NumberOp, Op, Type, Value};

use super::Lowering;
use crate::fun::ast::Operator;
use crate::library::*;

impl Lowering<'_, '_> {
    pub fn emit_binary(&mut self, operator: Operator, symbol: &str, operands: [Value; 2]) -> Value {
        match operator {
            Operator::Equal => return self.builder.emit(Op::Equal, &operands),
            Operator::Order(comparison) => {
                let message = format!("Operands of '{symbol}' must be two numbers or two strings.");
                return self.emit_order(comparison, operands, &message);
            }
            Operator::Add => {
                let message = "Operands of '+' must be two numbers, or include a string.";
                return self.emit_addition(ConcatRule::EitherString, operands, message);
            }
            _ => {}
        }
        for operand in operands {
            self.check_operand(
                operand,
                Type::NUMBER,
                &format!("Operands of '{symbol}' must be numbers."),
                operands,
            );
        }
        match operator {
            Operator::Subtract => self.emit_arithmetic(NumberOp::Subtract, &operands),
            Operator::Multiply => self.emit_arithmetic(NumberOp::Multiply, &operands),
            Operator::Divide => self.emit_arithmetic(NumberOp::Divide, &operands),
            _ => self.emit_arithmetic(NumberOp::Remainder, &operands),
        }
    }
}
