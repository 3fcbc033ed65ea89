//! A token cursor for recursive-descent parsers.

use logos::Logos;

use crate::{Diagnostic, SourceFile, Span};

/// A token of one language. Its text stays in the file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Lexeme<Kind> {
    pub kind: Kind,
    pub span: Span,
}

/// Splits a file into tokens, after any `#!` line. Text that matches no rule gets the kind `unknown`.
pub fn lex<'a, Kind>(file: &'a SourceFile, unknown: Kind) -> impl Iterator<Item = Lexeme<Kind>>
where
    Kind: Logos<'a, Source = str, Extras: Default> + Copy,
{
    create_lexer::<Kind>(file)
        .spanned()
        .map(move |(kind, range)| Lexeme { kind: kind.unwrap_or(unknown), span: file.get_span(range) })
}

/// Returns a lexer that starts after any `#!` line of `file`.
pub fn create_lexer<'a, Kind>(file: &'a SourceFile) -> logos::Lexer<'a, Kind>
where
    Kind: Logos<'a, Source = str, Extras: Default>,
{
    let mut lexer = Kind::lexer(&file.text);
    if file.text.starts_with("#!") {
        lexer.bump(file.line(1).len());
    }
    lexer
}

pub struct Cursor<'a, Kind> {
    pub file: &'a SourceFile,
    /// The last token marks the end of the file. The cursor never advances past it.
    tokens: Vec<Lexeme<Kind>>,
    next: usize,
}

impl<'a, Kind: Copy + PartialEq> Cursor<'a, Kind> {
    /// After the last of `tokens`, the cursor always returns the kind `end`.
    pub fn new(file: &'a SourceFile, tokens: impl IntoIterator<Item = Lexeme<Kind>>, end: Kind) -> Self {
        let tokens = tokens.into_iter().chain([Lexeme { kind: end, span: file.end() }]).collect();
        Cursor { file, tokens, next: 0 }
    }

    pub fn peek(&self) -> Lexeme<Kind> {
        self.tokens[self.next]
    }

    /// Returns the token that is `distance` positions after the next one.
    pub fn peek_ahead(&self, distance: usize) -> Lexeme<Kind> {
        self.tokens[(self.next + distance).min(self.tokens.len() - 1)]
    }

    /// Returns the last consumed token, or the first token if none was consumed.
    pub fn previous(&self) -> Lexeme<Kind> {
        self.tokens[self.next.saturating_sub(1)]
    }

    pub fn at(&self, kind: Kind) -> bool {
        self.peek().kind == kind
    }

    pub fn at_end(&self) -> bool {
        self.next == self.tokens.len() - 1
    }

    pub fn advance(&mut self) -> Lexeme<Kind> {
        let token = self.peek();
        self.next += usize::from(!self.at_end());
        token
    }

    /// Consumes the next token and returns true if it has this `kind`.
    pub fn eat(&mut self, kind: Kind) -> bool {
        self.at(kind).then(|| self.advance()).is_some()
    }

    pub fn expect(&mut self, kind: Kind, message: &str) -> Result<Lexeme<Kind>, Diagnostic> {
        if self.at(kind) { Ok(self.advance()) } else { Err(self.error(message)) }
    }

    /// Returns an error at the next token.
    pub fn error(&self, message: impl Into<String>) -> Diagnostic {
        Diagnostic::error(self.peek().span, message)
    }

    pub fn text(&self, token: Lexeme<Kind>) -> &'a str {
        self.file.slice(token.span)
    }

    /// Returns the span from `start` to the end of the last consumed token.
    pub fn span_from(&self, start: Span) -> Span {
        start.to(self.previous().span)
    }
}
