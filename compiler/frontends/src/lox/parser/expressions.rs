//! Expressions, by precedence climbing.

use brolga_syntax::{Diagnostic, InfixGrammar, Span, TrackNesting};

use super::{Parsed, Parser};
use crate::lox::ast::*;
use crate::lox::lexer::TokenKind;

enum InfixOperator {
    Logical(LogicalOperator),
    Binary(BinaryOperator),
}

/// Returns the infix operator for a token kind, with its precedence.
fn get_infix_operator(kind: TokenKind) -> Option<(InfixOperator, u8)> {
    use BinaryOperator::*;
    Some(match kind {
        TokenKind::Or => (InfixOperator::Logical(LogicalOperator::Or), 1),
        TokenKind::And => (InfixOperator::Logical(LogicalOperator::And), 2),
        TokenKind::EqualEqual => (InfixOperator::Binary(Equal), 3),
        TokenKind::BangEqual => (InfixOperator::Binary(NotEqual), 3),
        TokenKind::Less => (InfixOperator::Binary(Less), 4),
        TokenKind::LessEqual => (InfixOperator::Binary(LessOrEqual), 4),
        TokenKind::Greater => (InfixOperator::Binary(Greater), 4),
        TokenKind::GreaterEqual => (InfixOperator::Binary(GreaterOrEqual), 4),
        TokenKind::Plus => (InfixOperator::Binary(Add), 5),
        TokenKind::Minus => (InfixOperator::Binary(Subtract), 5),
        TokenKind::Star => (InfixOperator::Binary(Multiply), 6),
        TokenKind::Slash => (InfixOperator::Binary(Divide), 6),
        TokenKind::Percent => (InfixOperator::Binary(Remainder), 6),
        _ => return None,
    })
}

/// Returns the operator that a compound assignment token applies.
fn get_compound_operator(kind: TokenKind) -> Option<BinaryOperator> {
    Some(match kind {
        TokenKind::PlusEqual => BinaryOperator::Add,
        TokenKind::MinusEqual => BinaryOperator::Subtract,
        TokenKind::StarEqual => BinaryOperator::Multiply,
        TokenKind::SlashEqual => BinaryOperator::Divide,
        TokenKind::PercentEqual => BinaryOperator::Remainder,
        _ => return None,
    })
}

impl<'a> Parser<'a> {
    pub(super) fn parse_expression(&mut self) -> Parsed<Expr<'a>> {
        self.parse_nested(self.tokens.peek().span, Self::parse_assignment)
    }

    fn parse_assignment(&mut self) -> Parsed<Expr<'a>> {
        let target = self.parse_conditional()?;
        let operator = get_compound_operator(self.tokens.peek().kind);
        if operator.is_none() && !self.tokens.at(TokenKind::Equal) || self.has_only_operators {
            return Ok(target);
        }
        let (start, operator_span) = (target.span, self.tokens.advance().span);
        let value = Box::new(self.parse_expression()?);
        let kind = match (target.kind, operator) {
            (ExprKind::Variable(name), None) => ExprKind::Assign { name, value },
            (ExprKind::Get { object, name }, None) => ExprKind::Set { object, name, value },
            (ExprKind::Index { object, index, bracket }, None) => {
                ExprKind::SetIndex { object, index, bracket, value }
            }
            (
                kind @ (ExprKind::Variable(_) | ExprKind::Get { .. } | ExprKind::Index { .. }),
                Some(operator),
            ) => ExprKind::CompoundAssign {
                target: Box::new(Expr { kind, span: start }),
                operator,
                operator_span,
                value,
            },
            (other, _) => {
                let error = Diagnostic::error(operator_span, "Invalid assignment target.");
                self.record_error(error.with_label(start, "not a variable or a property"));
                other
            }
        };
        Ok(self.build_expression(start, kind))
    }

    fn parse_conditional(&mut self) -> Parsed<Expr<'a>> {
        let condition = self.parse_binary()?;
        if !self.tokens.at(TokenKind::Question) {
            return Ok(condition);
        }
        let (start, question) = (condition.span, self.tokens.advance().span);
        let then = Box::new(self.parse_expression()?);
        self.expect_closing(question, TokenKind::Colon, || {
            "Expect ':' after then branch of conditional.".into()
        })?;
        let otherwise = Box::new(self.parse_nested(question, Self::parse_conditional)?);
        Ok(self.build_expression(
            start,
            ExprKind::Conditional { condition: Box::new(condition), then, otherwise },
        ))
    }

    fn parse_binary(&mut self) -> Parsed<Expr<'a>> {
        let grammar = InfixGrammar {
            parse_operand: Self::parse_unary,
            eat_operator: |parser, min_precedence| {
                let (operator, precedence) = get_infix_operator(parser.tokens.peek().kind)?;
                let is_in_grammar =
                    !parser.has_only_operators || matches!(operator, InfixOperator::Binary(_));
                (precedence >= min_precedence && is_in_grammar)
                    .then(|| ((operator, parser.tokens.advance().span), precedence))
            },
            build_binary: |parser, (operator, operator_span), operands| {
                parser.nesting.count_link(operator_span)?;
                let [left, right] = operands.map(Box::new);
                let start = left.span;
                let kind = match operator {
                    InfixOperator::Logical(operator) => ExprKind::Logical { operator, left, right },
                    InfixOperator::Binary(operator) => {
                        ExprKind::Binary { operator, operator_span, left, right }
                    }
                };
                Ok(parser.build_expression(start, kind))
            },
        };
        grammar.parse(self, 0)
    }

    fn parse_unary(&mut self) -> Parsed<Expr<'a>> {
        let operator = match self.tokens.peek().kind {
            TokenKind::Minus => UnaryOperator::Negate,
            TokenKind::Bang => UnaryOperator::Not,
            _ if self.has_only_operators => return self.parse_primary(),
            _ => return self.parse_postfix(),
        };
        let operator_span = self.tokens.advance().span;
        let operand = Box::new(self.parse_nested(operator_span, Self::parse_unary)?);
        Ok(self.build_expression(operator_span, ExprKind::Unary { operator, operator_span, operand }))
    }

    fn parse_postfix(&mut self) -> Parsed<Expr<'a>> {
        let mut chain = self.parse_primary()?;
        loop {
            let start = chain.span;
            let kind = if self.tokens.eat(TokenKind::LeftParen) {
                let arguments = self.parse_list("arguments", Self::parse_expression)?;
                ExprKind::Call {
                    callee: Box::new(chain),
                    arguments,
                    closing_paren: self.tokens.previous().span,
                }
            } else if self.tokens.eat(TokenKind::Dot) {
                ExprKind::Get {
                    object: Box::new(chain),
                    name: self.expect_name("Expect property name after '.'.")?,
                }
            } else if self.tokens.at(TokenKind::LeftBracket) {
                self.parse_index(chain)?
            } else {
                return Ok(chain);
            };
            self.nesting.count_link(self.tokens.previous().span)?;
            chain = self.build_expression(start, kind);
        }
    }

    fn parse_primary(&mut self) -> Parsed<Expr<'a>> {
        let token = self.tokens.peek();
        let text = self.tokens.text(token);
        let kind = match token.kind {
            TokenKind::Nil => ExprKind::Nil,
            TokenKind::True => ExprKind::Bool(true),
            TokenKind::False => ExprKind::Bool(false),
            TokenKind::Number => ExprKind::Number(text.parse().expect("the lexer matched a number")),
            TokenKind::String => ExprKind::String(&text[1..text.len() - 1]),
            TokenKind::Identifier | TokenKind::This | TokenKind::Super if self.has_only_operators => {
                return self.parse_missing_expression();
            }
            TokenKind::Identifier => ExprKind::Variable(Name { text, span: token.span }),
            TokenKind::This => ExprKind::This,
            TokenKind::Super => return self.parse_super_method(),
            TokenKind::LeftParen => return self.parse_grouping(),
            TokenKind::LeftBracket => return self.parse_list_literal(),
            TokenKind::LeftBrace if self.is_extended() => return self.parse_map_literal(),
            TokenKind::Template | TokenKind::TemplateHead => return self.parse_template(),
            TokenKind::Fun if self.at_lambda() => return self.parse_nested(token.span, Self::parse_lambda),
            _ => return self.parse_missing_expression(),
        };
        self.tokens.advance();
        Ok(Expr { kind, span: token.span })
    }

    /// In panic mode, consumes the next token and returns a placeholder.
    fn parse_missing_expression(&mut self) -> Parsed<Expr<'a>> {
        self.raise_error(self.tokens.error("Expect expression."))?;
        Ok(Expr { kind: ExprKind::Nil, span: self.tokens.advance().span })
    }

    fn parse_lambda(&mut self) -> Parsed<Expr<'a>> {
        let name = Name { text: LAMBDA, span: self.tokens.advance().span };
        self.tokens.advance();
        let function = Function { is_anonymous: true, ..self.parse_rest_of_function(name, "function")? };
        Ok(self.build_expression(name.span, ExprKind::Lambda(Box::new(function))))
    }

    fn parse_super_method(&mut self) -> Parsed<Expr<'a>> {
        let keyword = self.tokens.advance().span;
        self.expect(TokenKind::Dot, "Expect '.' after 'super'.")?;
        let method = self.expect_name("Expect superclass method name.")?;
        Ok(self.build_expression(keyword, ExprKind::Super { keyword, method }))
    }

    fn parse_grouping(&mut self) -> Parsed<Expr<'a>> {
        let opening = self.tokens.advance().span;
        let inner = Box::new(self.parse_expression()?);
        self.expect_closing(opening, TokenKind::RightParen, || "Expect ')' after expression.".into())?;
        Ok(self.build_expression(opening, ExprKind::Grouping(inner)))
    }

    pub(super) fn build_expression(&self, start: Span, kind: ExprKind<'a>) -> Expr<'a> {
        Expr { kind, span: self.tokens.span_from(start) }
    }
}
