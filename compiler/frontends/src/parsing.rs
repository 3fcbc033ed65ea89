//! The common parts of parsers that stop at their first error.

use std::fmt::Debug;

use brolga_syntax::{Cursor, Diagnostic, InfixGrammar, Lexeme, SourceFile, Span, Token, TrackNesting, Tree};

use crate::Checked;

pub type Parsed<T> = Result<T, Diagnostic>;

pub const SEMICOLON_LABEL: &str = "add ';' here";

/// Labels `error` with the end of the last token that `cursor` consumed, where a semicolon is missing.
pub fn label_missing_semicolon(error: Diagnostic, cursor: &Cursor<impl Copy + PartialEq>) -> Diagnostic {
    let end = cursor.previous().span.end;
    error.with_label(Span::new(end, end), SEMICOLON_LABEL)
}

/// A name, operator or literal, as the source spells it.
#[derive(Clone, Copy, Debug)]
pub struct Word<'a> {
    pub text: &'a str,
    pub span: Span,
}

impl Word<'_> {
    pub fn to_tree(&self, kind: &str) -> Tree {
        Tree::new(kind, self.span).with_text(self.text)
    }
}

pub trait LexicalKind: Copy + Debug + PartialEq {
    /// The kind of a character that starts no token.
    const UNKNOWN: Self;

    /// Returns the error message if this kind is a malformed token.
    fn error_message(self) -> Option<&'static str>;
}

fn find_lexical_error<TokenKind: LexicalKind>(
    file: &SourceFile,
    token: Lexeme<TokenKind>,
) -> Option<Diagnostic> {
    if token.kind == TokenKind::UNKNOWN {
        return Some(Diagnostic::unexpected_character(file, token.span));
    }
    token.kind.error_message().map(|message| Diagnostic::lexical(token.span, message))
}

/// Returns `tokens` in the form that `emit tokens` prints, or the first lexical error.
pub fn collect_tokens<TokenKind: LexicalKind>(
    file: &SourceFile,
    tokens: impl IntoIterator<Item = Lexeme<TokenKind>>,
) -> Checked<Vec<Token>> {
    tokens
        .into_iter()
        .map(|token| find_lexical_error(file, token).map_or(Ok(token.into()), |error| Err(vec![error])))
        .collect()
}

/// Describes `token` for an error message, truncating long text.
fn format_excerpt(file: &SourceFile, token: Lexeme<impl LexicalKind>) -> String {
    const MAX_CHARACTERS: usize = 30;
    match file.slice(token.span).lines().next() {
        None => "the end of the input".into(),
        Some("") => "the end of the line".into(),
        Some(line) => format!("'{}'", line.chars().take(MAX_CHARACTERS).collect::<String>()),
    }
}

pub trait Parse<'a>: TrackNesting {
    type TokenKind: LexicalKind;

    fn cursor(&mut self) -> &mut Cursor<'a, Self::TokenKind>;

    /// Builds the error for a next token that does not match the description `expected`.
    fn build_unexpected_token_error(&mut self, expected: &str) -> Diagnostic {
        let cursor = self.cursor();
        let token = cursor.peek();
        find_lexical_error(cursor.file, token).unwrap_or_else(|| {
            // An error at the end of the file is reported on the last line that has a token.
            let span = if cursor.at_end() { cursor.previous().span } else { token.span };
            Diagnostic::error(
                span,
                format!("Expected {expected}, but found {}.", format_excerpt(cursor.file, token)),
            )
        })
    }

    fn expect(&mut self, kind: Self::TokenKind, expected: &str) -> Parsed<Lexeme<Self::TokenKind>> {
        if self.cursor().at(kind) {
            Ok(self.cursor().advance())
        } else {
            Err(self.build_unexpected_token_error(expected))
        }
    }

    fn consume_word(&mut self) -> Word<'a> {
        let token = self.cursor().advance();
        Word { text: self.cursor().text(token), span: token.span }
    }

    fn expect_word(&mut self, kind: Self::TokenKind, expected: &str) -> Parsed<Word<'a>> {
        if self.cursor().at(kind) {
            Ok(self.consume_word())
        } else {
            Err(self.build_unexpected_token_error(expected))
        }
    }

    /// Consumes `introducer` and calls `parse` if the next token is `introducer`. Otherwise returns `None`.
    fn parse_optional<T>(
        &mut self,
        introducer: Self::TokenKind,
        parse: impl FnOnce(&mut Self) -> Parsed<T>,
    ) -> Parsed<Option<T>> {
        self.cursor().eat(introducer).then(|| parse(self)).transpose()
    }

    /// Parses one or more items, with `separator` between them.
    fn parse_separated<T>(
        &mut self,
        separator: Self::TokenKind,
        mut item: impl FnMut(&mut Self) -> Parsed<T>,
    ) -> Parsed<Vec<T>> {
        let mut items = vec![item(self)?];
        while self.cursor().eat(separator) {
            items.push(item(self)?);
        }
        Ok(items)
    }
}

/// Parses expressions whose infix operators are all left-associative.
pub trait ParseInfix<'a>: Parse<'a> {
    type Expression;
    type Operator;

    fn parse_operand(&mut self) -> Parsed<Self::Expression>;

    /// Returns the next token as an infix operator, with its precedence. A higher precedence binds tighter.
    fn peek_operator(&mut self) -> Option<(Self::Operator, u8)>;

    fn build_binary(
        &self,
        operator: Self::Operator,
        word: Word<'a>,
        operands: [Self::Expression; 2],
    ) -> Self::Expression;

    fn parse_expression(&mut self) -> Parsed<Self::Expression> {
        let grammar = InfixGrammar {
            parse_operand: Self::parse_operand,
            eat_operator: |parser, min_precedence| {
                let (operator, precedence) =
                    parser.peek_operator().filter(|&(_, precedence)| precedence >= min_precedence)?;
                Some(((operator, parser.consume_word()), precedence))
            },
            build_binary: |parser, (operator, word), operands| {
                parser.nesting().count_link(word.span)?;
                Ok(parser.build_binary(operator, word, operands))
            },
        };
        let start = self.cursor().peek().span;
        self.parse_nested(start, |parser| grammar.parse(parser, 0))
    }
}
