//! The tokens.

use brolga_syntax::{Lexeme, SourceFile, Span, lex};
use logos::Logos;

use crate::TokenClass;
use crate::highlight::{classify_text, insert_comments};
use crate::parsing::LexicalKind;

pub const KEYWORDS: [&str; 10] =
    ["def", "extern", "if", "then", "else", "for", "in", "var", "binary", "unary"];

#[rustfmt::skip]
#[derive(Logos, Clone, Copy, Debug, PartialEq, Eq)]
#[logos(skip r"[ \t\n\r\x0B\x0C]+|#[^\n]*")]
pub enum TokenKind {
    #[regex("[A-Za-z][A-Za-z0-9]*")] Name,
    #[regex("[0-9.]+")] Number,
    #[regex("[!-~&&[^A-Za-z0-9.#(),;]]")] Operator,

    #[token("def")] Def,
    #[token("extern")] Extern,
    #[token("if")] If,
    #[token("then")] Then,
    #[token("else")] Else,
    #[token("for")] For,
    #[token("in")] In,
    #[token("var")] Var,
    #[token("binary")] Binary,
    #[token("unary")] Unary,

    #[token("(")] LeftParen,
    #[token(")")] RightParen,
    #[token(",")] Comma,
    #[token(";")] Semicolon,

    BadNumber,
    Unknown,
    EndOfFile,
}

pub fn tokenize(file: &SourceFile) -> impl Iterator<Item = Lexeme<TokenKind>> {
    lex(file, TokenKind::Unknown).map(|token| match token.kind {
        TokenKind::Number if file.slice(token.span).parse::<f64>().is_err() => {
            Lexeme { kind: TokenKind::BadNumber, ..token }
        }
        _ => token,
    })
}

/// Returns the kind of the last token. No token spans lines, so this scans only the last lines of `text`.
pub fn get_last_token_kind(text: &str) -> Option<TokenKind> {
    text.lines()
        .rev()
        .find_map(|line| TokenKind::lexer(line).last())
        .map(|kind| kind.unwrap_or(TokenKind::Unknown))
}

pub fn classify_tokens(file: &SourceFile) -> Vec<(TokenClass, Span)> {
    let classify = |token: Lexeme<TokenKind>| match token.kind {
        TokenKind::Number => TokenClass::Number,
        _ => classify_text(file.slice(token.span), &KEYWORDS),
    };
    insert_comments(file, tokenize(file).map(|token| (classify(token), token.span)))
}

impl LexicalKind for TokenKind {
    const UNKNOWN: TokenKind = TokenKind::Unknown;

    fn error_message(self) -> Option<&'static str> {
        match self {
            TokenKind::BadNumber => Some("A number needs at least one digit and at most one dot."),
            _ => None,
        }
    }
}
