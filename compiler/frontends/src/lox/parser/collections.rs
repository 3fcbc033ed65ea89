//! List literals, map literals and indexing.

use super::{Parsed, Parser};
use crate::lox::ast::{Expr, ExprKind};
use crate::lox::lexer::TokenKind;

impl<'a> Parser<'a> {
    pub(super) fn parse_list_literal(&mut self) -> Parsed<Expr<'a>> {
        let message = "Expect ']' after list elements.";
        self.parse_literal(TokenKind::RightBracket, message, Self::parse_expression, ExprKind::List)
    }

    pub(super) fn parse_map_literal(&mut self) -> Parsed<Expr<'a>> {
        let message = "Expect '}' after map entries.";
        self.parse_literal(TokenKind::RightBrace, message, Self::parse_map_entry, ExprKind::Map)
    }

    pub(super) fn parse_index(&mut self, object: Expr<'a>) -> Parsed<ExprKind<'a>> {
        let bracket = self.tokens.advance().span;
        let index = Box::new(self.parse_expression()?);
        self.expect_closing(bracket, TokenKind::RightBracket, || "Expect ']' after index.".into())?;
        Ok(ExprKind::Index { object: Box::new(object), index, bracket })
    }

    /// Returns true if the brace at the cursor cannot start a block, because it directly contains a colon that belongs
    /// to no conditional expression.
    pub(super) fn at_map(&self) -> bool {
        use TokenKind::*;
        let (mut depth, mut conditional_count) = (0, 0);
        (1..)
            .find_map(|distance| {
                match (self.tokens.peek_ahead(distance).kind, depth) {
                    (Colon, 0) if conditional_count == 0 => return Some(true),
                    (End, _) | (Semicolon | RightParen | RightBracket | RightBrace, 0) => return Some(false),
                    (Colon, 0) => conditional_count -= 1,
                    (Question, 0) => conditional_count += 1,
                    (LeftParen | LeftBracket | LeftBrace, _) => depth += 1,
                    (RightParen | RightBracket | RightBrace, _) => depth -= 1,
                    _ => {}
                }
                None
            })
            .expect("the tokens end with `End`")
    }

    fn parse_map_entry(&mut self) -> Parsed<(Expr<'a>, Expr<'a>)> {
        let key = self.parse_expression()?;
        self.tokens.expect(TokenKind::Colon, "Expect ':' after map key.")?;
        Ok((key, self.parse_expression()?))
    }

    /// Parses an opening delimiter, comma-separated items with an optional trailing comma, and `closing`.
    fn parse_literal<T>(
        &mut self,
        closing: TokenKind,
        message: &str,
        parse_item: fn(&mut Self) -> Parsed<T>,
        build_kind: fn(Vec<T>) -> ExprKind<'a>,
    ) -> Parsed<Expr<'a>> {
        let opening = self.tokens.advance().span;
        let mut items = Vec::new();
        while !self.tokens.at(closing) {
            items.push(parse_item(self)?);
            if !self.tokens.eat(TokenKind::Comma) {
                break;
            }
        }
        self.expect_closing(opening, closing, || message.into())?;
        Ok(self.build_expression(opening, build_kind(items)))
    }
}
