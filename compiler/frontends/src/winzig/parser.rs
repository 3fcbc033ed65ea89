//! Recursive descent, with a method for each rule of the grammar.

use brolga_syntax::{Cursor, Lexeme, Nesting, SourceFile, Span, TrackNesting};

use super::ast::*;
use super::lexer::{TokenKind, tokenize};
use crate::parsing::{Parse, ParseInfix, Parsed, label_missing_semicolon};

pub fn parse(file: &SourceFile) -> Parsed<Module<'_>> {
    Parser { cursor: Cursor::new(file, tokenize(file), TokenKind::EndOfFile), nesting: Nesting::default() }
        .parse_module()
}

struct Parser<'a> {
    cursor: Cursor<'a, TokenKind>,
    nesting: Nesting,
}

impl<'a> Parser<'a> {
    fn parse_module(&mut self) -> Parsed<Module<'a>> {
        self.expect(TokenKind::Program, "'program'")?;
        let name = self.parse_name()?;
        self.expect(TokenKind::Colon, "':'")?;
        let declarations = self.parse_declarations()?;
        let mut functions = Vec::new();
        while self.cursor.eat(TokenKind::Function) {
            functions.push(self.parse_function()?);
        }
        let (body, closing_name) = (self.parse_block()?, self.parse_name()?);
        self.expect(TokenKind::Dot, "'.'")?;
        self.expect(TokenKind::EndOfFile, "nothing after the final '.'")?;
        Ok(Module { name, declarations, functions, body, closing_name })
    }

    fn parse_function(&mut self) -> Parsed<Function<'a>> {
        let name = self.parse_name()?;
        let parameters = self
            .parse_parenthesized(|parser| parser.parse_separated(TokenKind::Semicolon, Self::parse_group))?;
        self.expect(TokenKind::Colon, "':' and the result's type")?;
        let result = self.parse_terminated(Self::parse_name)?;
        let (declarations, body) = (self.parse_declarations()?, self.parse_block()?);
        Ok(Function {
            name,
            parameters,
            result,
            declarations,
            body,
            closing_name: self.parse_terminated(Self::parse_name)?,
        })
    }

    fn parse_declarations(&mut self) -> Parsed<Declarations<'a>> {
        let mut declarations = Declarations::default();
        if self.cursor.eat(TokenKind::Const) {
            let constant =
                |parser: &mut Self| Ok((parser.parse_defined_name()?, parser.parse_atom("a constant")?));
            declarations.constants =
                self.parse_terminated(|parser| parser.parse_separated(TokenKind::Comma, constant))?;
        }
        if self.cursor.eat(TokenKind::Type) {
            let enumeration = |parser: &mut Self| {
                Ok((parser.parse_defined_name()?, parser.parse_parenthesized(Self::parse_names)?))
            };
            declarations.enumerations = self.parse_section(enumeration)?;
        }
        if self.cursor.eat(TokenKind::Var) {
            declarations.variables = self.parse_section(Self::parse_group)?;
        }
        Ok(declarations)
    }

    /// Parses one or more declarations that start with a name and end with a semicolon.
    fn parse_section<T>(&mut self, declaration: impl Fn(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        let mut declarations = vec![self.parse_terminated(&declaration)?];
        while self.cursor.at(TokenKind::Name) {
            declarations.push(self.parse_terminated(&declaration)?);
        }
        Ok(declarations)
    }

    fn parse_defined_name(&mut self) -> Parsed<Word<'a>> {
        let name = self.parse_name()?;
        self.expect(TokenKind::Equal, "'='")?;
        Ok(name)
    }

    fn parse_group(&mut self) -> Parsed<Group<'a>> {
        let names = self.parse_names()?;
        self.expect(TokenKind::Colon, "':' and a type")?;
        Ok(Group { names, ty: self.parse_name()? })
    }

    fn parse_block(&mut self) -> Parsed<Block<'a>> {
        self.expect(TokenKind::Begin, "'begin'")?;
        Ok(Block {
            statements: self.parse_statements()?,
            end: self.expect_terminator(TokenKind::End, "';' or 'end'")?.span,
        })
    }

    fn parse_statements(&mut self) -> Parsed<Vec<Statement<'a>>> {
        self.parse_separated(TokenKind::Semicolon, Self::parse_statement)
    }

    fn parse_statement(&mut self) -> Parsed<Statement<'a>> {
        self.parse_with_span(Self::parse_statement_kind)
    }

    fn parse_with_span(
        &mut self,
        parse: fn(&mut Self) -> Parsed<StatementKind<'a>>,
    ) -> Parsed<Statement<'a>> {
        let start = self.cursor.peek().span;
        let kind = self.parse_nested(start, parse)?;
        Ok(Statement { kind, span: self.cursor.span_from(start) })
    }

    fn parse_statement_kind(&mut self) -> Parsed<StatementKind<'a>> {
        let parse_rest: fn(&mut Self) -> Parsed<StatementKind<'a>> = match self.cursor.peek().kind {
            TokenKind::Begin => return self.parse_block().map(StatementKind::Block),
            TokenKind::Exit => |_| Ok(StatementKind::Exit),
            TokenKind::Return => |parser| parser.parse_expression().map(StatementKind::Return),
            TokenKind::Read => {
                |parser| parser.parse_parenthesized(Self::parse_names).map(StatementKind::Read)
            }
            TokenKind::Output => Self::parse_output,
            TokenKind::If => Self::parse_if_statement,
            TokenKind::While => Self::parse_while_statement,
            TokenKind::Repeat => Self::parse_repeat_statement,
            TokenKind::For => Self::parse_for_statement,
            TokenKind::Loop => Self::parse_loop_statement,
            TokenKind::Case => Self::parse_case_statement,
            _ => return self.parse_assignment_or_swap(),
        };
        self.cursor.advance();
        parse_rest(self)
    }

    /// Parses an assignment, a swap or an empty statement.
    fn parse_assignment_or_swap(&mut self) -> Parsed<StatementKind<'a>> {
        if !self.cursor.at(TokenKind::Name) {
            return Ok(StatementKind::Empty);
        }
        let (target, operator) = (self.parse_name()?, self.cursor.peek().span);
        if self.cursor.eat(TokenKind::Swap) {
            return Ok(StatementKind::Swap { left: target, operator, right: self.parse_name()? });
        }
        if self.cursor.at(TokenKind::LeftParen) {
            return Err(self
                .build_unexpected_token_error("':='")
                .with_help("a call is not a statement; write 'd := f(x)' to drop its result"));
        }
        self.expect(TokenKind::Assign, "':=' or ':=:'")?;
        Ok(StatementKind::Assign { target, operator, value: self.parse_expression()? })
    }

    fn parse_output(&mut self) -> Parsed<StatementKind<'a>> {
        let item = |parser: &mut Self| match parser.cursor.peek().kind {
            TokenKind::String => Ok(Item::String(parser.consume_word())),
            _ => parser.parse_expression().map(Item::Value),
        };
        self.parse_parenthesized(|parser| parser.parse_separated(TokenKind::Comma, item))
            .map(StatementKind::Output)
    }

    fn parse_if_statement(&mut self) -> Parsed<StatementKind<'a>> {
        let test = self.parse_expression()?;
        self.expect(TokenKind::Then, "'then'")?;
        let then = self.parse_statement()?.into();
        Ok(StatementKind::If {
            test,
            then,
            otherwise: self.parse_optional(TokenKind::Else, Self::parse_statement)?.map(Box::new),
        })
    }

    fn parse_while_statement(&mut self) -> Parsed<StatementKind<'a>> {
        let test = self.parse_expression()?;
        self.expect(TokenKind::Do, "'do'")?;
        Ok(StatementKind::While { test, body: self.parse_statement()?.into() })
    }

    fn parse_repeat_statement(&mut self) -> Parsed<StatementKind<'a>> {
        let body = self.parse_statements()?;
        self.expect_terminator(TokenKind::Until, "';' or 'until'")?;
        Ok(StatementKind::Repeat { body, test: self.parse_expression()? })
    }

    fn parse_for_statement(&mut self) -> Parsed<StatementKind<'a>> {
        let (start, test, step) = self.parse_parenthesized(|parser| {
            let start =
                parser.parse_terminated(|parser| parser.parse_with_span(Self::parse_assignment_or_swap))?;
            let has_test = !parser.cursor.at(TokenKind::Semicolon);
            let test =
                parser.parse_terminated(|parser| has_test.then(|| parser.parse_expression()).transpose())?;
            Ok((start.into(), test, parser.parse_with_span(Self::parse_assignment_or_swap)?.into()))
        })?;
        Ok(StatementKind::For { start, test, step, body: self.parse_statement()?.into() })
    }

    fn parse_loop_statement(&mut self) -> Parsed<StatementKind<'a>> {
        let body = self.parse_statements()?;
        self.expect_terminator(TokenKind::Pool, "';' or 'pool'")?;
        Ok(StatementKind::Loop(body))
    }

    fn parse_case_statement(&mut self) -> Parsed<StatementKind<'a>> {
        let selector = self.parse_expression()?;
        self.expect(TokenKind::Of, "'of'")?;
        let mut arms = vec![self.parse_arm()?];
        while !matches!(self.cursor.peek().kind, TokenKind::Otherwise | TokenKind::End) {
            arms.push(self.parse_arm()?);
        }
        let otherwise = self.parse_optional(TokenKind::Otherwise, Self::parse_statement)?.map(Box::new);
        self.expect(TokenKind::End, "'end'")?;
        Ok(StatementKind::Case { selector, arms, otherwise })
    }

    fn parse_arm(&mut self) -> Parsed<Arm<'a>> {
        let labels = self.parse_separated(TokenKind::Comma, |parser| {
            let first = parser.parse_atom("a case label")?;
            Ok(Label {
                first,
                last: parser.parse_optional(TokenKind::DotDot, |parser| parser.parse_atom("a constant"))?,
            })
        })?;
        self.expect(TokenKind::Colon, "':'")?;
        Ok(Arm { labels, body: self.parse_terminated(Self::parse_statement)? })
    }

    fn parse_unary(&mut self, operator: Unary) -> Parsed<ExpressionKind<'a>> {
        let word = self.consume_word();
        let operand = match operator {
            Unary::Minus | Unary::Plus | Unary::Not => self.parse_nested(word.span, Self::parse_operand)?,
            _ => self.parse_parenthesized(Self::parse_expression)?,
        };
        Ok(ExpressionKind::Unary(operator, word, operand.into()))
    }

    fn parse_atom(&mut self, expected: &str) -> Parsed<Atom<'a>> {
        let kind = match self.cursor.peek().kind {
            TokenKind::Integer => AtomKind::Integer,
            TokenKind::Character => AtomKind::Character,
            TokenKind::True => AtomKind::Boolean(true),
            TokenKind::False => AtomKind::Boolean(false),
            TokenKind::Name => AtomKind::Name,
            _ => return Err(self.build_unexpected_token_error(expected)),
        };
        Ok(Atom { kind, word: self.consume_word() })
    }

    fn parse_names(&mut self) -> Parsed<Vec<Word<'a>>> {
        self.parse_separated(TokenKind::Comma, Self::parse_name)
    }

    fn parse_name(&mut self) -> Parsed<Word<'a>> {
        self.expect_word(TokenKind::Name, "a name")
    }

    fn parse_parenthesized<T>(&mut self, parse_inner: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        self.expect(TokenKind::LeftParen, "'('")?;
        let parsed = parse_inner(self)?;
        self.expect(TokenKind::RightParen, "')'")?;
        Ok(parsed)
    }

    fn parse_terminated<T>(&mut self, parse_inner: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        let parsed = parse_inner(self)?;
        self.expect_terminator(TokenKind::Semicolon, "';'")?;
        Ok(parsed)
    }

    /// As `expect`, where a semicolon is valid too. The error has a label if a semicolon is the likely omission.
    fn expect_terminator(&mut self, kind: TokenKind, expected: &str) -> Parsed<Lexeme<TokenKind>> {
        self.expect(kind, expected).map_err(|error| {
            let cursor = &self.cursor;
            let gap = || cursor.file.slice(Span::new(cursor.previous().span.end, cursor.peek().span.start));
            let starts_statement = !cursor.at_end() && (gap().contains('\n') || cursor.at(TokenKind::Name));
            if !error.is_lexical && (kind == TokenKind::Semicolon || starts_statement) {
                label_missing_semicolon(error, cursor)
            } else {
                error
            }
        })
    }
}

impl<'a> ParseInfix<'a> for Parser<'a> {
    type Expression = Expression<'a>;
    type Operator = Binary;

    fn parse_operand(&mut self) -> Parsed<Expression<'a>> {
        let first = self.cursor.peek();
        let kind = match first.kind {
            TokenKind::LeftParen => return self.parse_parenthesized(Self::parse_expression),
            TokenKind::Minus => self.parse_unary(Unary::Minus)?,
            TokenKind::Plus => self.parse_unary(Unary::Plus)?,
            TokenKind::Not => self.parse_unary(Unary::Not)?,
            TokenKind::Succ => self.parse_unary(Unary::Succ)?,
            TokenKind::Pred => self.parse_unary(Unary::Pred)?,
            TokenKind::Chr => self.parse_unary(Unary::Chr)?,
            TokenKind::Ord => self.parse_unary(Unary::Ord)?,
            TokenKind::Name if self.cursor.peek_ahead(1).kind == TokenKind::LeftParen => {
                let name = self.consume_word();
                ExpressionKind::Call(
                    name,
                    self.parse_parenthesized(|parser| {
                        parser.parse_separated(TokenKind::Comma, Self::parse_expression)
                    })?,
                )
            }
            _ if self.cursor.eat(TokenKind::Eof) => ExpressionKind::Eof,
            _ => ExpressionKind::Atom(self.parse_atom("an expression")?),
        };
        Ok(Expression { kind, span: self.cursor.span_from(first.span) })
    }

    fn peek_operator(&mut self) -> Option<(Binary, u8)> {
        Some(match self.cursor.peek().kind {
            TokenKind::Or => (Binary::Or, 1),
            TokenKind::And => (Binary::And, 2),
            TokenKind::Equal => (Binary::Equal, 3),
            TokenKind::NotEqual => (Binary::NotEqual, 3),
            TokenKind::Less => (Binary::Less, 3),
            TokenKind::LessEqual => (Binary::LessOrEqual, 3),
            TokenKind::Greater => (Binary::Greater, 3),
            TokenKind::GreaterEqual => (Binary::GreaterOrEqual, 3),
            TokenKind::Plus => (Binary::Add, 4),
            TokenKind::Minus => (Binary::Subtract, 4),
            TokenKind::Star => (Binary::Multiply, 5),
            TokenKind::Slash => (Binary::Divide, 5),
            TokenKind::Mod => (Binary::Mod, 5),
            _ => return None,
        })
    }

    fn build_binary(
        &self,
        operator: Binary,
        word: Word<'a>,
        operands: [Expression<'a>; 2],
    ) -> Expression<'a> {
        let span = operands[0].span.to(operands[1].span);
        Expression { kind: ExpressionKind::Binary(operator, word, operands.into()), span }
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
