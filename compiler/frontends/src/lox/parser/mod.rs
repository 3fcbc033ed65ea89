//! Tokens to a syntax tree.

mod collections;
mod expressions;
mod recovery;
mod statements;
mod templates;

use brolga_syntax::{Cursor, Diagnostic, Lexeme, Nesting, SourceFile, Span, TrackNesting};

pub use self::recovery::Recovery;
use super::ast::{Expr, Name, Stmt};
use super::lexer::{TokenKind, scan};
use crate::parsing::label_missing_semicolon;
use crate::{Checked, Standard};

const MAX_ARGUMENTS: usize = 255;

type Parsed<T> = Result<T, Diagnostic>;

pub fn parse(file: &SourceFile, standard: Standard) -> Checked<Vec<Stmt<'_>>> {
    Parser::new(file, standard, false).parse_script()
}

/// As [`parse`], but the input may start with `else`, and may end with an expression and no semicolon.
pub fn parse_input(file: &SourceFile, standard: Standard) -> Checked<Vec<Stmt<'_>>> {
    Parser::new(file, standard, true).parse_script()
}

/// Parses the book's language, and reports the errors that the book's interpreter for `recovery` reports.
pub fn parse_book_script(file: &SourceFile, recovery: Recovery) -> Checked<Vec<Stmt<'_>>> {
    Parser::new(file, Standard::Book, false).with_recovery(recovery).parse_script()
}

/// Parses an expression of literals, parentheses, and unary and binary operators, which is the book's grammar before it
/// has statements. jlox ignores the tokens after the expression, and clox rejects them.
pub fn parse_book_expression(file: &SourceFile, recovery: Recovery) -> Checked<Expr<'_>> {
    let mut parser = Parser::new(file, Standard::Book, false).with_recovery(recovery);
    parser.has_only_operators = true;
    let expression = parser.parse_expression().map_err(|error| parser.record_error(error)).ok();
    if recovery == Recovery::Clox && !parser.tokens.at_end() {
        parser.record_error(parser.tokens.error("Expect end of expression."));
    }
    let errors = parser.into_errors();
    expression.filter(|_| errors.is_empty()).ok_or(errors)
}

struct Parser<'a> {
    tokens: Cursor<'a, TokenKind>,
    standard: Standard,
    nesting: Nesting,
    /// True inside the body of a loop of the current function.
    is_in_loop: bool,
    /// The first token of the current top-level statement.
    top_level_start: Span,
    first_token: Span,
    errors: Vec<Diagnostic>,
    allows_bare_expression: bool,
    /// True if the grammar has no names, calls, assignments or logical operators.
    has_only_operators: bool,
    /// `None` selects jlox's recovery, with hints and without the errors that only follow from another.
    recovery: Option<Recovery>,
    /// Under clox's recovery, true from an error until the end of its declaration.
    is_in_panic_mode: bool,
    /// Under clox's recovery, the lexical errors that the parser has not reached, in reverse order.
    pending_errors: Vec<Diagnostic>,
}

impl TrackNesting for Parser<'_> {
    fn nesting(&mut self) -> &mut Nesting {
        &mut self.nesting
    }
}

impl<'a> Parser<'a> {
    fn new(file: &'a SourceFile, standard: Standard, allows_bare_expression: bool) -> Parser<'a> {
        let (tokens, errors) = scan(file, standard);
        let tokens = Cursor::new(file, tokens, TokenKind::End);
        let (top_level_start, nesting) = (tokens.peek().span, Nesting::default());
        Parser {
            tokens,
            standard,
            nesting,
            is_in_loop: false,
            top_level_start,
            first_token: top_level_start,
            errors,
            allows_bare_expression,
            has_only_operators: false,
            recovery: None,
            is_in_panic_mode: false,
            pending_errors: Vec::new(),
        }
    }

    fn is_extended(&self) -> bool {
        self.standard == Standard::Extended
    }

    /// Returns true if the next token is the contextual keyword `word`.
    fn at_word(&self, word: &str) -> bool {
        self.is_extended() && self.tokens.text(self.tokens.peek()) == word
    }

    fn at_lambda(&self) -> bool {
        self.is_extended()
            && self.tokens.at(TokenKind::Fun)
            && self.tokens.peek_ahead(1).kind == TokenKind::LeftParen
    }

    fn at_top_level(&self) -> bool {
        self.tokens.peek().span == self.top_level_start
    }

    fn with_loop_state<T>(&mut self, is_in_loop: bool, parse: impl FnOnce(&mut Self) -> T) -> T {
        let was_in_loop = std::mem::replace(&mut self.is_in_loop, is_in_loop);
        let parsed = parse(self);
        self.is_in_loop = was_in_loop;
        parsed
    }

    fn parse_script(mut self) -> Checked<Vec<Stmt<'a>>> {
        let mut statements = Vec::new();
        while !self.tokens.at_end() {
            self.top_level_start = self.tokens.peek().span;
            match self.parse_declaration_or_recover() {
                Ok(statement) => statements.extend(statement),
                Err(fatal) => return Err(vec![fatal]),
            }
        }
        let errors = self.into_errors();
        if errors.is_empty() { Ok(statements) } else { Err(errors) }
    }

    /// Returns the next token. It has another kind, and is not consumed, only in panic mode.
    fn expect(&mut self, kind: TokenKind, message: &str) -> Parsed<Lexeme<TokenKind>> {
        self.tokens
            .expect(kind, message)
            .or_else(|error| self.raise_error(error).map(|()| self.tokens.peek()))
    }

    fn expect_name(&mut self, message: &str) -> Parsed<Name<'a>> {
        let token = self.expect(TokenKind::Identifier, message)?;
        Ok(Name { text: self.tokens.text(token), span: token.span })
    }

    /// Parses a list of parameters or arguments, including the closing parenthesis.
    fn parse_list<T>(
        &mut self,
        description: &str,
        parse_item: impl Fn(&mut Self) -> Parsed<T>,
    ) -> Parsed<Vec<T>> {
        let opening = self.tokens.previous().span;
        let mut items = Vec::new();
        let mut has_more = !self.tokens.at(TokenKind::RightParen);
        while has_more {
            if items.len() == MAX_ARGUMENTS {
                self.record_error(
                    self.tokens.error(format!("Can't have more than {MAX_ARGUMENTS} {description}.")),
                );
            }
            items.push(parse_item(self)?);
            has_more = self.tokens.eat(TokenKind::Comma);
        }
        self.expect_closing(opening, TokenKind::RightParen, || format!("Expect ')' after {description}."))?;
        Ok(items)
    }

    fn expect_closing(
        &mut self,
        opening: Span,
        closing: TokenKind,
        message: impl FnOnce() -> String,
    ) -> Parsed<()> {
        if self.tokens.eat(closing) {
            return Ok(());
        }
        self.raise_error(self.tokens.error(message()).with_label(opening, "opened here"))
    }

    fn expect_semicolon(&mut self, after: &str) -> Parsed<()> {
        if self.tokens.eat(TokenKind::Semicolon) {
            return Ok(());
        }
        let error = self.tokens.error(format!("Expect ';' after {after}."));
        // Without a token or comment after it, the error is already displayed where the semicolon belongs.
        let file = self.tokens.file;
        let is_last = file.text[file.get_range(self.tokens.previous().span).end..].trim_start().is_empty();
        self.raise_error(if is_last { error } else { label_missing_semicolon(error, &self.tokens) })
    }
}
