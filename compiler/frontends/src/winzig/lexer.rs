//! The tokens.

use brolga_syntax::{Lexeme, SourceFile, lex};
use logos::{Lexer, Logos};

use crate::parsing::LexicalKind;

#[rustfmt::skip]
#[derive(Logos, Clone, Copy, Debug, PartialEq, Eq)]
#[logos(skip r"[ \t\n\r\x0B\x0C]+|#[^\n]*")]
pub enum TokenKind {
    #[regex("[A-Za-z_][A-Za-z0-9_]*")] Name,
    #[regex("[0-9]+")] Integer,
    #[regex(r"'[\x00-\x7F&&[^']]'")] Character,
    #[regex(r#""[^"]*""#)] String,
    #[token("{", scan_comment)] Comment,

    #[token("program")] Program,
    #[token("const")] Const,
    #[token("type")] Type,
    #[token("var")] Var,
    #[token("function")] Function,
    #[token("begin")] Begin,
    #[token("end")] End,
    #[token("if")] If,
    #[token("then")] Then,
    #[token("else")] Else,
    #[token("while")] While,
    #[token("do")] Do,
    #[token("repeat")] Repeat,
    #[token("until")] Until,
    #[token("for")] For,
    #[token("loop")] Loop,
    #[token("pool")] Pool,
    #[token("exit")] Exit,
    #[token("case")] Case,
    #[token("of")] Of,
    #[token("otherwise")] Otherwise,
    #[token("return")] Return,
    #[token("read")] Read,
    #[token("output")] Output,
    #[token("and")] And,
    #[token("or")] Or,
    #[token("not")] Not,
    #[token("mod")] Mod,
    #[token("succ")] Succ,
    #[token("pred")] Pred,
    #[token("chr")] Chr,
    #[token("ord")] Ord,
    #[token("eof")] Eof,
    #[token("true")] True,
    #[token("false")] False,

    #[token(":=:")] Swap,
    #[token(":=")] Assign,
    #[token("..")] DotDot,
    #[token("<=")] LessEqual,
    #[token(">=")] GreaterEqual,
    #[token("<>")] NotEqual,
    #[token("<")] Less,
    #[token(">")] Greater,
    #[token("=")] Equal,
    #[token("+")] Plus,
    #[token("-")] Minus,
    #[token("*")] Star,
    #[token("/")] Slash,
    #[token("(")] LeftParen,
    #[token(")")] RightParen,
    #[token(",")] Comma,
    #[token(";")] Semicolon,
    #[token(":")] Colon,
    #[token(".")] Dot,

    #[regex(r#""[^"]*"#)] UnclosedString,
    UnclosedComment,
    BadCharacter,
    Unknown,
    EndOfFile,
}

pub fn tokenize(file: &SourceFile) -> impl Iterator<Item = Lexeme<TokenKind>> {
    lex(file, TokenKind::Unknown).filter(|token| token.kind != TokenKind::Comment).map(|token| {
        let kind = match (token.kind, file.slice(token.span).as_bytes()) {
            (TokenKind::Unknown, [b'{', ..]) => TokenKind::UnclosedComment,
            (TokenKind::Unknown, [b'\'', ..]) => TokenKind::BadCharacter,
            (kind, _) => kind,
        };
        Lexeme { kind, ..token }
    })
}

/// Scans the rest of a comment. Comments nest, so a regular expression cannot match them.
fn scan_comment(lexer: &mut Lexer<TokenKind>) -> bool {
    let mut depth = 1;
    let end = lexer.remainder().bytes().position(|byte| {
        depth += i32::from(byte == b'{') - i32::from(byte == b'}');
        depth == 0
    });
    lexer.bump(end.map_or(lexer.remainder().len(), |end| end + 1));
    end.is_some()
}

impl LexicalKind for TokenKind {
    const UNKNOWN: TokenKind = TokenKind::Unknown;

    fn error_message(self) -> Option<&'static str> {
        match self {
            TokenKind::UnclosedString => Some("This string has no closing quote."),
            TokenKind::UnclosedComment => Some("This comment has no closing '}'."),
            TokenKind::BadCharacter => Some("A char is one ASCII character between single quotes."),
            _ => None,
        }
    }
}
