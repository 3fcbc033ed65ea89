//! Expressions.

use brolga_abi::message::attach_label;
use brolga_mir::{Comparison, Constant, IntOp, Op, Type, Value};

use super::Lowering;
use crate::library::OPERANDS_LABEL;
use crate::winzig::ast::{Binary, Expression, ExpressionKind, Unary};
use crate::winzig::check::Symbol;
use crate::winzig::types::Ty;

impl Lowering<'_, '_> {
    pub fn get_type(&self, expression: &Expression) -> Ty {
        self.context.resolved.types[&expression.span]
    }

    pub fn lower_expression(&mut self, expression: &Expression) -> Value {
        match &expression.kind {
            ExpressionKind::Atom(atom) => match self.context.resolved.symbols[&atom.word.span] {
                Symbol::Variable(_) => self.load_variable(atom.word.span),
                Symbol::Constant(Some(Ty::Boolean), value) => self.builder.bool(value != 0),
                Symbol::Constant(_, value) => self.builder.int(value),
            },
            ExpressionKind::Eof => self.emit_eof_test(),
            ExpressionKind::Call(name, arguments) => {
                let arguments: Vec<Value> =
                    arguments.iter().map(|argument| self.lower_expression(argument)).collect();
                let callee = self.context.functions[self.context.resolved.callees[&name.span]];
                self.builder.at(name.span).emit(Op::CallDirect(callee), &arguments)
            }
            ExpressionKind::Unary(operator, _, operand) => self.lower_unary(*operator, operand),
            ExpressionKind::Binary(operator, word, operands) => {
                let operands = operands.each_ref().map(|operand| match operator {
                    Binary::And | Binary::Or => self.lower_expression(operand),
                    _ => self.lower_ordinal(operand),
                });
                self.builder.at(word.span);
                self.emit_binary(*operator, operands)
            }
        }
    }

    /// Lowers `expression`, converting a bool to an int.
    pub fn lower_ordinal(&mut self, expression: &Expression) -> Value {
        let value = self.lower_expression(expression);
        if self.get_type(expression) == Ty::Boolean {
            self.builder.emit(Op::BoolToInt, &[value])
        } else {
            value
        }
    }

    fn lower_unary(&mut self, operator: Unary, operand: &Expression) -> Value {
        let value =
            if operator == Unary::Not { self.lower_expression(operand) } else { self.lower_ordinal(operand) };
        let result = match operator {
            Unary::Plus | Unary::Ord | Unary::Chr => value,
            Unary::Not => self.builder.emit(Op::Not, &[value]),
            Unary::Minus => self.emit_with_constant(IntOp::Multiply, value, -1),
            Unary::Succ => self.emit_with_constant(IntOp::Add, value, 1),
            Unary::Pred => self.emit_with_constant(IntOp::Subtract, value, 1),
        };
        match operator.result_type(self.get_type(operand)) {
            Ty::Char => self.emit_with_constant(IntOp::And, result, u8::MAX.into()),
            _ => result,
        }
    }

    fn emit_with_constant(&mut self, op: IntOp, left: Value, right: i32) -> Value {
        let right = self.builder.int(right);
        self.builder.emit(Op::Int(op), &[left, right])
    }

    fn emit_binary(&mut self, operator: Binary, operands: [Value; 2]) -> Value {
        let op = match operator {
            Binary::Or => Op::Or,
            Binary::And => Op::And,
            Binary::Equal => Op::CompareInts(Comparison::Equal),
            Binary::NotEqual => Op::CompareInts(Comparison::NotEqual),
            Binary::Less => Op::CompareInts(Comparison::Less),
            Binary::LessOrEqual => Op::CompareInts(Comparison::LessOrEqual),
            Binary::Greater => Op::CompareInts(Comparison::Greater),
            Binary::GreaterOrEqual => Op::CompareInts(Comparison::GreaterOrEqual),
            Binary::Add => Op::Int(IntOp::Add),
            Binary::Subtract => Op::Int(IntOp::Subtract),
            Binary::Multiply => Op::Int(IntOp::Multiply),
            Binary::Divide => Op::Int(IntOp::Divide),
            Binary::Mod => Op::Int(IntOp::Remainder),
        };
        let is_safe_divisor = matches!(self.builder.body.constant(operands[1]), Some(Constant::Int(1..)));
        if matches!(operator, Binary::Divide | Binary::Mod) && !is_safe_divisor {
            let zero = self.builder.int(0);
            let is_not_zero = self.builder.emit(Op::CompareInts(Comparison::NotEqual), &[operands[1], zero]);
            let template = self.program.intern(&attach_label("Division by zero.", OPERANDS_LABEL));
            self.builder.check_with_operands(is_not_zero, Type::TRUE, template, &operands);
        }
        if matches!(operator, Binary::Equal | Binary::NotEqual)
            && let Some(bits) = self.emit_remainder_mask(operands)
        {
            return self.builder.emit(op, &[bits, operands[1]]);
        }
        self.builder.emit(op, &operands)
    }

    /// For a comparison such as `n mod 2 = 1`, emits a masked `n` that equals the constant exactly when the remainder
    /// does.
    fn emit_remainder_mask(&mut self, [left, right]: [Value; 2]) -> Option<Value> {
        let body = &self.builder.body;
        let (Op::Int(IntOp::Remainder), &[dividend, divisor]) = (&body[left].op, &body[left].args[..]) else {
            return None;
        };
        let (Constant::Int(divisor @ 1..), Constant::Int(expected @ 0..)) =
            (body.constant(divisor)?, body.constant(right)?)
        else {
            return None;
        };
        // Only a positive dividend has a positive remainder.
        let sign = if expected == 0 { 0 } else { i32::MIN };
        (divisor.count_ones() == 1)
            .then(|| self.emit_with_constant(IntOp::And, dividend, sign | (divisor - 1)))
    }
}
