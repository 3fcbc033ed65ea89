//! Recursive descent, one item at a time.

use brolga_syntax::{Cursor, Diagnostic, Nesting, SourceFile, TrackNesting};

use super::ast::*;
use super::hints::{explain_operator, suggest_definition};
use super::lexer::{TokenKind, tokenize};
use super::operators::OperatorTable;
use crate::frontend::LAST_RESULT_NAME;
use crate::parsing::{Parse, ParseInfix, Parsed};

pub fn parse(file: &SourceFile) -> Parsed<Vec<Item<'_>>> {
    let mut parser = Parser::new(file, OperatorTable::default());
    std::iter::from_fn(|| parser.parse_next_item()).collect()
}

pub struct Parser<'a> {
    pub operators: OperatorTable,
    /// True if `_` in a top-level expression is the REPL's last result, and not a unary operator.
    pub has_last_result: bool,
    is_in_definition: bool,
    cursor: Cursor<'a, TokenKind>,
    nesting: Nesting,
}

impl<'a> Parser<'a> {
    pub fn new(file: &'a SourceFile, operators: OperatorTable) -> Self {
        Parser {
            operators,
            has_last_result: false,
            is_in_definition: false,
            cursor: Cursor::new(file, tokenize(file), TokenKind::EndOfFile),
            nesting: Nesting::default(),
        }
    }

    /// After an error, the next item is the one at the next `;`, `def` or `extern`.
    pub fn parse_next_item(&mut self) -> Option<Parsed<Item<'a>>> {
        while self.cursor.eat(TokenKind::Semicolon) {}
        if self.cursor.at_end() {
            return None;
        }
        Some(self.parse_item().map_err(|error| {
            let error = self.add_operator_help(error);
            self.nesting = Nesting::default();
            while !matches!(
                self.cursor.peek().kind,
                TokenKind::Semicolon | TokenKind::Def | TokenKind::Extern | TokenKind::EndOfFile
            ) {
                self.cursor.advance();
            }
            error
        }))
    }

    /// Adds a help line to `error` if the parser stopped at an operator that it can explain.
    fn add_operator_help(&self, error: Diagnostic) -> Diagnostic {
        let token = self.cursor.peek();
        if token.kind != TokenKind::Operator || token.span != error.span || error.help.is_some() {
            return error;
        }
        let symbol = self.cursor.text(token);
        let is_infix = self.operators.find(symbol).is_some();
        let help = explain_operator(self.cursor.file, token.span, is_infix);
        Diagnostic { help: help.or_else(|| (!is_infix).then(|| suggest_definition(symbol))), ..error }
    }

    fn parse_item(&mut self) -> Parsed<Item<'a>> {
        self.is_in_definition = self.cursor.eat(TokenKind::Def);
        if self.is_in_definition {
            Ok(Item::Definition(self.parse_signature()?, self.parse_expression()?))
        } else if self.cursor.eat(TokenKind::Extern) {
            self.parse_signature().map(Item::Extern)
        } else {
            self.parse_expression().map(Item::Expression)
        }
    }

    fn parse_signature(&mut self) -> Parsed<Signature<'a>> {
        let (fixity, word) = if self.cursor.eat(TokenKind::Unary) {
            (Fixity::Unary, self.expect_word(TokenKind::Operator, "an operator")?)
        } else if self.cursor.eat(TokenKind::Binary) {
            (Fixity::Binary, self.expect_word(TokenKind::Operator, "an operator")?)
        } else {
            (Fixity::Named, self.expect_word(TokenKind::Name, "a function's name")?)
        };
        let mut precedence = None;
        if fixity == Fixity::Binary {
            precedence =
                self.cursor.at(TokenKind::Number).then(|| (self.parse_number(), self.cursor.previous().span));
            self.operators.define(word.text, precedence.map(|(value, _)| value));
        }
        self.expect(TokenKind::LeftParen, "'('")?;
        let mut parameters = Vec::new();
        while self.cursor.at(TokenKind::Name) {
            parameters.push(self.consume_word());
        }
        self.expect(TokenKind::RightParen, "a parameter or ')'")?;
        Ok(Signature { name: FunctionName { fixity, word }, precedence, parameters })
    }

    fn parse_number(&mut self) -> f64 {
        self.consume_word().text.parse().expect("the lexer has tried it")
    }

    fn parse_variable_or_call(&mut self) -> Parsed<ExpressionKind<'a>> {
        let word = self.consume_word();
        if !self.cursor.eat(TokenKind::LeftParen) {
            return Ok(ExpressionKind::Variable(word));
        }
        let arguments = if self.cursor.at(TokenKind::RightParen) {
            Vec::new()
        } else {
            self.parse_separated(TokenKind::Comma, Self::parse_expression)?
        };
        self.expect(TokenKind::RightParen, "',' or ')'")?;
        Ok(ExpressionKind::Call(FunctionName { fixity: Fixity::Named, word }, arguments))
    }

    fn parse_if_expression(&mut self) -> Parsed<ExpressionKind<'a>> {
        let test = self.parse_expression_after(TokenKind::If, "'if'")?;
        let branches = [
            test,
            self.parse_expression_after(TokenKind::Then, "'then'")?,
            self.parse_expression_after(TokenKind::Else, "'else'")?,
        ];
        Ok(ExpressionKind::If(branches.into()))
    }

    fn parse_for_expression(&mut self) -> Parsed<ExpressionKind<'a>> {
        self.cursor.advance();
        let Binding { name: counter, value } = self.parse_binding()?;
        let start = value.ok_or_else(|| self.build_unexpected_token_error("'='"))?;
        let test = self.parse_expression_after(TokenKind::Comma, "',' and the loop's test")?;
        let step = self.parse_optional(TokenKind::Comma, Self::parse_expression)?;
        Ok(ExpressionKind::For(
            For { counter, start, test, step, body: self.parse_expression_after(TokenKind::In, "'in'")? }
                .into(),
        ))
    }

    fn parse_var_expression(&mut self) -> Parsed<ExpressionKind<'a>> {
        self.cursor.advance();
        let bindings = self.parse_separated(TokenKind::Comma, Self::parse_binding)?;
        Ok(ExpressionKind::Var(bindings, self.parse_expression_after(TokenKind::In, "',' or 'in'")?.into()))
    }

    fn parse_binding(&mut self) -> Parsed<Binding<'a>> {
        let name = self.expect_word(TokenKind::Name, "a variable's name")?;
        let has_value = self.cursor.text(self.cursor.peek()) == "=";
        Ok(Binding {
            name,
            value: has_value.then(|| self.parse_expression_after(TokenKind::Operator, "'='")).transpose()?,
        })
    }

    /// Parses a required token of `kind` and the expression that follows it.
    fn parse_expression_after(&mut self, kind: TokenKind, expected: &str) -> Parsed<Expression<'a>> {
        self.expect(kind, expected)?;
        self.parse_expression()
    }
}

impl<'a> ParseInfix<'a> for Parser<'a> {
    type Expression = Expression<'a>;
    /// `None` for a user-defined operator.
    type Operator = Option<Primitive>;

    fn parse_operand(&mut self) -> Parsed<Expression<'a>> {
        let first = self.cursor.peek();
        let kind = match first.kind {
            TokenKind::Number => ExpressionKind::Number(self.parse_number()),
            TokenKind::Name => self.parse_variable_or_call()?,
            TokenKind::If => self.parse_if_expression()?,
            TokenKind::For => self.parse_for_expression()?,
            TokenKind::Var => self.parse_var_expression()?,
            TokenKind::Operator
                if self.has_last_result
                    && !self.is_in_definition
                    && self.cursor.text(first) == LAST_RESULT_NAME =>
            {
                ExpressionKind::Variable(self.consume_word())
            }
            TokenKind::Operator => {
                let name = FunctionName { fixity: Fixity::Unary, word: self.consume_word() };
                ExpressionKind::Call(name, vec![self.parse_nested(first.span, Self::parse_operand)?])
            }
            TokenKind::LeftParen => {
                let inner = self.parse_expression_after(TokenKind::LeftParen, "'('")?;
                self.expect(TokenKind::RightParen, "')'")?;
                inner.kind
            }
            _ => return Err(self.build_unexpected_token_error("an expression")),
        };
        Ok(Expression { kind, span: self.cursor.span_from(first.span) })
    }

    fn peek_operator(&mut self) -> Option<(Option<Primitive>, u8)> {
        self.cursor
            .at(TokenKind::Operator)
            .then(|| self.operators.find(self.cursor.text(self.cursor.peek())))?
    }

    fn build_binary(
        &self,
        operator: Option<Primitive>,
        word: Word<'a>,
        operands: [Expression<'a>; 2],
    ) -> Expression<'a> {
        let span = operands[0].span.to(operands[1].span);
        let kind = match operator {
            Some(primitive) => ExpressionKind::Primitive(primitive, word, operands.into()),
            None => ExpressionKind::Call(FunctionName { fixity: Fixity::Binary, word }, operands.into()),
        };
        Expression { kind, span }
    }
}

impl<'a> Parse<'a> for Parser<'a> {
    type TokenKind = TokenKind;

    fn cursor(&mut self) -> &mut Cursor<'a, TokenKind> {
        &mut self.cursor
    }
}

impl TrackNesting for Parser<'_> {
    fn nesting(&mut self) -> &mut Nesting {
        &mut self.nesting
    }
}
