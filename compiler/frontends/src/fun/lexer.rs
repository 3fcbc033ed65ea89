//! The tokens.

use brolga_syntax::{Lexeme, SourceFile, Span, lex};
use logos::Logos;

use crate::TokenClass;
use crate::highlight::{classify_text, insert_comments};
use crate::parsing::LexicalKind;

pub const KEYWORDS: [&str; 12] =
    ["fun", "proc", "return", "if", "else", "while", "for", "in", "and", "or", "true", "false"];

#[rustfmt::skip]
#[derive(Logos, Clone, Copy, Debug, PartialEq, Eq)]
#[logos(skip r"[ \t\r]+|#[^\n]*")]
pub enum TokenKind {
    #[regex("[a-z_][a-z0-9_]*")] Name,
    #[regex(r"[0-9]+(\.[0-9]+)?")] Number,
    #[regex(r#""([^"\\\n]|\\[^\n])*""#)] String,
    #[token("\n")] Newline,

    #[token("fun")] Fun,
    #[token("proc")] Proc,
    #[token("return")] Return,
    #[token("if")] If,
    #[token("else")] Else,
    #[token("while")] While,
    #[token("for")] For,
    #[token("in")] In,
    #[token("and")] And,
    #[token("or")] Or,
    #[token("true")] True,
    #[token("false")] False,

    #[token("==")] EqualEqual,
    #[token("<=")] LessEqual,
    #[token(">=")] GreaterEqual,
    #[token("<")] Less,
    #[token(">")] Greater,
    #[token("=")] Equal,
    #[token("+")] Plus,
    #[token("-")] Minus,
    #[token("*")] Star,
    #[token("/")] Slash,
    #[token("%")] Percent,
    #[token("(")] LeftParen,
    #[token(")")] RightParen,
    #[token("[")] LeftBracket,
    #[token("]")] RightBracket,
    #[token("{")] LeftBrace,
    #[token("}")] RightBrace,
    #[token(",")] Comma,
    #[token(":")] Colon,

    #[regex("[A-Z]")] Capital,
    #[token("!")] Exclamation,
    UnclosedString,
    BadEscape,
    Unknown,
    EndOfFile,
}

pub fn tokenize(file: &SourceFile) -> impl Iterator<Item = Lexeme<TokenKind>> {
    lex(file, TokenKind::Unknown).map(|token| {
        let kind = match token.kind {
            TokenKind::Unknown if file.slice(token.span).starts_with('"') => TokenKind::UnclosedString,
            TokenKind::String if unquote(file.slice(token.span)).is_none() => TokenKind::BadEscape,
            kind => kind,
        };
        Lexeme { kind, ..token }
    })
}

/// Returns the value of a string literal, or `None` if it has an unknown escape.
pub fn unquote(literal: &str) -> Option<String> {
    let mut characters = literal[1..literal.len() - 1].chars();
    let mut value = String::new();
    while let Some(character) = characters.next() {
        value.push(match character {
            '\\' => match characters.next()? {
                escaped @ ('"' | '\\') => escaped,
                'n' => '\n',
                't' => '\t',
                'r' => '\r',
                'b' => '\x08',
                'f' => '\x0C',
                _ => return None,
            },
            _ => character,
        });
    }
    Some(value)
}

/// Returns true if `text` ends inside brackets.
pub fn has_open_bracket(text: &str) -> bool {
    let get_depth_change = |kind| match kind {
        TokenKind::LeftParen | TokenKind::LeftBracket | TokenKind::LeftBrace => 1,
        TokenKind::RightParen | TokenKind::RightBracket | TokenKind::RightBrace => -1,
        _ => 0,
    };
    TokenKind::lexer(text).flatten().map(get_depth_change).sum::<isize>() > 0
}

pub fn classify_tokens(file: &SourceFile) -> Vec<(TokenClass, Span)> {
    let classify = |token: Lexeme<TokenKind>| match token.kind {
        TokenKind::String | TokenKind::UnclosedString | TokenKind::BadEscape => TokenClass::String,
        _ => classify_text(file.slice(token.span), &KEYWORDS),
    };
    insert_comments(file, tokenize(file).map(|token| (classify(token), token.span)))
}

impl LexicalKind for TokenKind {
    const UNKNOWN: TokenKind = TokenKind::Unknown;

    fn error_message(self) -> Option<&'static str> {
        match self {
            TokenKind::Capital => Some("Names cannot have capital letters."),
            TokenKind::Exclamation => {
                Some("Fun has no '!' or '!='. Compare with false, as in (a == b) == false.")
            }
            TokenKind::UnclosedString => Some("This string has no closing quote on its line."),
            TokenKind::BadEscape => Some(r#"The only escapes are \" \\ \n \t \r \b and \f."#),
            _ => None,
        }
    }
}
