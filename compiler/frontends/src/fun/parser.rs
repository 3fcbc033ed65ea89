//! Recursive descent. The meaning of a line feed or a `[` depends on the innermost open bracket.

use std::mem;

use brolga_mir::Comparison;
use brolga_syntax::{Cursor, Diagnostic, Nesting, SourceFile, Span, TrackNesting};

use super::ast::*;
use super::lexer::{TokenKind, tokenize, unquote};
use crate::parsing::{Parse, ParseInfix, Parsed};

pub fn parse_file(file: &SourceFile) -> Parsed<Module<'_>> {
    let definitions = Parser::new(file).parse_lines(TokenKind::EndOfFile, Parser::parse_definition)?;
    Ok(Module { definitions, statements: Vec::new() })
}

/// Parses a REPL input, which may also contain statements and bare expressions.
pub fn parse_input(file: &SourceFile) -> Parsed<Module<'_>> {
    let mut module = Module::default();
    Parser::new(file).parse_lines(TokenKind::EndOfFile, |parser| {
        match [0, 1].map(|distance| parser.cursor.peek_ahead(distance).kind) {
            [TokenKind::Proc, _] | [TokenKind::Fun, TokenKind::Name] => {
                module.definitions.push(parser.parse_definition()?)
            }
            _ => module.statements.push(parser.parse_statement(true)?),
        }
        Ok(())
    })?;
    Ok(module)
}

struct Parser<'a> {
    cursor: Cursor<'a, TokenKind>,
    nesting: Nesting,
    context: Context,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Context {
    /// A line feed ends a statement.
    Block,
    /// After `if`, `while` or `in`, where a `[` with white space before it opens the block.
    Header,
    /// Line feeds are ignored.
    Brackets,
}

impl<'a> Parser<'a> {
    fn new(file: &'a SourceFile) -> Self {
        let cursor = Cursor::new(file, tokenize(file), TokenKind::EndOfFile);
        Parser { cursor, nesting: Nesting::default(), context: Context::Block }
    }

    /// Parses one item per line, up to and including `end`.
    fn parse_lines<T>(
        &mut self,
        end: TokenKind,
        mut parse_item: impl FnMut(&mut Self) -> Parsed<T>,
    ) -> Parsed<Vec<T>> {
        let mut items = Vec::new();
        loop {
            while self.cursor.eat(TokenKind::Newline) {}
            if self.cursor.eat(end) {
                return Ok(items);
            }
            if self.cursor.at_end() {
                return Err(self.build_unexpected_token_error("']'"));
            }
            items.push(parse_item(self)?);
            if !self.cursor.at(end) && !self.cursor.at_end() {
                self.expect(TokenKind::Newline, "the end of the line")?;
            }
        }
    }

    /// Parses comma-separated items, with an optional trailing comma, and `end`. The opening bracket is already
    /// consumed.
    fn parse_list<T>(
        &mut self,
        end: TokenKind,
        expected: &str,
        parse_item: impl Fn(&mut Self) -> Parsed<T>,
    ) -> Parsed<Vec<T>> {
        self.with_context(Context::Brackets, |parser| {
            let mut items = Vec::new();
            while !parser.cursor().at(end) {
                items.push(parse_item(parser)?);
                if !parser.cursor().eat(TokenKind::Comma) {
                    break;
                }
            }
            parser.expect(end, expected)?;
            Ok(items)
        })
    }

    /// Parses one expression and the closing bracket `end`.
    fn parse_enclosed(&mut self, end: TokenKind, expected: &str) -> Parsed<Expression<'a>> {
        self.with_context(Context::Brackets, |parser| {
            let inner = parser.parse_expression()?;
            parser.expect(end, expected)?;
            Ok(inner)
        })
    }

    fn with_context<T>(&mut self, context: Context, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        let outer = mem::replace(&mut self.context, context);
        let parsed = parse(self);
        self.context = outer;
        parsed
    }

    fn parse_definition(&mut self) -> Parsed<Definition<'a>> {
        let keyword = self.cursor.peek();
        if !self.cursor.eat(TokenKind::Proc) {
            self.expect(TokenKind::Fun, "'fun' or 'proc'")?;
        }
        let name = self.parse_name()?;
        Ok(Definition {
            name,
            is_proc: keyword.kind == TokenKind::Proc,
            function: self.parse_function(keyword.span)?,
        })
    }

    fn parse_function(&mut self, keyword: Span) -> Parsed<Function<'a>> {
        self.expect(TokenKind::LeftParen, "'('")?;
        let parameters = self.parse_list(TokenKind::RightParen, "',' or ')'", Self::parse_name)?;
        Ok(Function { parameters, body: self.parse_block()?, span: self.cursor.span_from(keyword) })
    }

    fn parse_block(&mut self) -> Parsed<Vec<Statement<'a>>> {
        let bracket = self.expect(TokenKind::LeftBracket, "'['")?;
        let statements = |parser: &mut Self| {
            parser.parse_lines(TokenKind::RightBracket, |parser| parser.parse_statement(false))
        };
        self.parse_nested(bracket.span, |parser| parser.with_context(Context::Block, statements))
    }

    fn parse_statement(&mut self, allows_bare_expression: bool) -> Parsed<Statement<'a>> {
        let first = self.cursor.peek();
        let kind = if self.cursor.eat(TokenKind::Return) {
            StatementKind::Return(self.parse_expression()?)
        } else if self.cursor.eat(TokenKind::While) {
            StatementKind::While(self.parse_header()?, self.parse_block()?)
        } else if self.cursor.eat(TokenKind::For) {
            let name = self.parse_name()?;
            self.expect(TokenKind::In, "'in'")?;
            StatementKind::For(name, self.parse_header()?, self.parse_block()?)
        } else if self.cursor.eat(TokenKind::If) {
            self.parse_branches()?
        } else {
            self.parse_assignment_or_call(allows_bare_expression)?
        };
        Ok(Statement { kind, span: self.cursor.span_from(first.span) })
    }

    fn parse_header(&mut self) -> Parsed<Expression<'a>> {
        self.with_context(Context::Header, Self::parse_expression)
    }

    fn parse_branches(&mut self) -> Parsed<StatementKind<'a>> {
        let mut branches = vec![(self.parse_header()?, self.parse_block()?)];
        while self.cursor.eat(TokenKind::Else) {
            if !self.cursor.eat(TokenKind::If) {
                return Ok(StatementKind::If(branches, self.parse_block()?));
            }
            branches.push((self.parse_header()?, self.parse_block()?));
        }
        Ok(StatementKind::If(branches, Vec::new()))
    }

    fn parse_assignment_or_call(&mut self, allows_bare_expression: bool) -> Parsed<StatementKind<'a>> {
        if self.cursor.at(TokenKind::Else) {
            return Err(self
                .build_unexpected_token_error("a statement")
                .with_help("'else' goes on the same line as the ']' before it"));
        }
        let left = self.parse_expression()?;
        let is_parenthesized = left.span.end != self.cursor.previous().span.end;
        match (self.cursor.eat(TokenKind::Equal), left.kind) {
            (true, ExpressionKind::Name(name)) if !is_parenthesized => {
                Ok(StatementKind::Assign(name, self.parse_expression()?))
            }
            (true, ExpressionKind::Index(_, operands)) if !is_parenthesized => {
                let [collection, index] = *operands;
                Ok(StatementKind::AssignIndex([collection, index, self.parse_expression()?].into()))
            }
            (true, _) => Err(Diagnostic::error(left.span, "Only a variable or an element can be assigned.")),
            (false, kind) if allows_bare_expression => Ok(StatementKind::Show(Expression { kind, ..left })),
            (false, kind @ ExpressionKind::Call(..)) if !is_parenthesized => {
                Ok(StatementKind::Call(Expression { kind, ..left }))
            }
            (false, _) if self.cursor.at(TokenKind::Newline) => Err(Diagnostic::error(
                left.span,
                "A statement must be an assignment or a call, not a bare value.",
            )),
            (false, _) => Err(self.build_unexpected_token_error("an assignment or a call")),
        }
    }

    fn parse_atom(&mut self) -> Parsed<Expression<'a>> {
        let first = self.cursor().peek();
        if first.kind == TokenKind::Name {
            return self.parse_name_or_call();
        }
        let text = self.cursor.text(first);
        let kind = if self.cursor.eat(TokenKind::LeftParen) {
            return self.parse_enclosed(TokenKind::RightParen, "')'");
        } else if self.cursor.eat(TokenKind::Number) {
            ExpressionKind::Number(text.parse().expect("digits make a number"))
        } else if self.cursor.eat(TokenKind::String) {
            ExpressionKind::String(unquote(text).expect("the lexer has tried it"))
        } else if self.cursor.eat(TokenKind::True) || self.cursor.eat(TokenKind::False) {
            ExpressionKind::Bool(first.kind == TokenKind::True)
        } else if self.cursor.eat(TokenKind::LeftBracket) {
            ExpressionKind::List(self.parse_list(
                TokenKind::RightBracket,
                "',' or ']'",
                Self::parse_expression,
            )?)
        } else if self.cursor.eat(TokenKind::LeftBrace) {
            ExpressionKind::Dictionary(self.parse_list(
                TokenKind::RightBrace,
                "',' or '}'",
                Self::parse_entry,
            )?)
        } else if self.cursor.eat(TokenKind::Fun) {
            ExpressionKind::Lambda(self.parse_function(first.span)?.into())
        } else if first.kind == TokenKind::Minus {
            return Err(self
                .build_unexpected_token_error("an expression")
                .with_help("there is no prefix minus; write '0 - x'"));
        } else {
            return Err(self.build_unexpected_token_error("an expression"));
        };
        Ok(Expression { kind, span: self.cursor.span_from(first.span) })
    }

    fn parse_name_or_call(&mut self) -> Parsed<Expression<'a>> {
        let name = self.consume_word();
        if !self.cursor().eat(TokenKind::LeftParen) {
            return Ok(Expression { kind: ExpressionKind::Name(name), span: name.span });
        }
        let arguments = self.parse_list(TokenKind::RightParen, "',' or ')'", Self::parse_expression)?;
        Ok(Expression { kind: ExpressionKind::Call(name, arguments), span: self.cursor.span_from(name.span) })
    }

    fn parse_entry(&mut self) -> Parsed<(Word<'a>, Expression<'a>)> {
        let key = self.parse_name()?;
        self.expect(TokenKind::Colon, "':'")?;
        Ok((key, self.parse_expression()?))
    }

    fn parse_name(&mut self) -> Parsed<Word<'a>> {
        self.expect_word(TokenKind::Name, "a name")
    }

    fn is_at_index(&mut self) -> bool {
        let next = self.cursor().peek();
        let follows_space = self.cursor.previous().span.end < next.span.start;
        next.kind == TokenKind::LeftBracket && !(self.context == Context::Header && follows_space)
    }
}

impl<'a> ParseInfix<'a> for Parser<'a> {
    type Expression = Expression<'a>;
    type Operator = Operator;

    fn parse_operand(&mut self) -> Parsed<Expression<'a>> {
        let mut operand = self.parse_atom()?;
        while self.is_at_index() {
            let bracket = self.cursor.advance().span;
            let index = self.parse_enclosed(TokenKind::RightBracket, "']'")?;
            self.nesting.count_link(bracket)?;
            let span = self.cursor.span_from(operand.span);
            operand = Expression { kind: ExpressionKind::Index(bracket, [operand, index].into()), span };
        }
        Ok(operand)
    }

    fn peek_operator(&mut self) -> Option<(Operator, u8)> {
        Some(match self.cursor().peek().kind {
            TokenKind::Or => (Operator::Or, 1),
            TokenKind::And => (Operator::And, 2),
            TokenKind::EqualEqual => (Operator::Equal, 3),
            TokenKind::Less => (Operator::Order(Comparison::Less), 3),
            TokenKind::LessEqual => (Operator::Order(Comparison::LessOrEqual), 3),
            TokenKind::Greater => (Operator::Order(Comparison::Greater), 3),
            TokenKind::GreaterEqual => (Operator::Order(Comparison::GreaterOrEqual), 3),
            TokenKind::Plus => (Operator::Add, 4),
            TokenKind::Minus => (Operator::Subtract, 4),
            TokenKind::Star => (Operator::Multiply, 5),
            TokenKind::Slash => (Operator::Divide, 5),
            TokenKind::Percent => (Operator::Remainder, 5),
            _ => return None,
        })
    }

    fn build_binary(
        &self,
        operator: Operator,
        word: Word<'a>,
        operands: [Expression<'a>; 2],
    ) -> Expression<'a> {
        let span = operands[0].span.to(operands[1].span);
        Expression { kind: ExpressionKind::Binary(operator, word, operands.into()), span }
    }
}

impl<'a> Parse<'a> for Parser<'a> {
    type TokenKind = TokenKind;

    /// Skips line feeds inside brackets.
    fn cursor(&mut self) -> &mut Cursor<'a, TokenKind> {
        while self.context == Context::Brackets && self.cursor.eat(TokenKind::Newline) {}
        &mut self.cursor
    }
}

impl TrackNesting for Parser<'_> {
    fn nesting(&mut self) -> &mut Nesting {
        &mut self.nesting
    }
}
