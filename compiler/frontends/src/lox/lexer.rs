//! Lox's tokens.

use brolga_syntax::{Diagnostic, Lexeme, SourceFile, Span, create_lexer};
use logos::Logos;

use crate::highlight::{classify_text, insert_comments};
use crate::{Standard, TokenClass};

const UNTERMINATED_STRING: &str = "Unterminated string.";
const UNTERMINATED_TEMPLATE: &str = "Unterminated template string.";
const UNTERMINATED_COMMENT: &str = "Unterminated comment.";

pub const KEYWORDS: [&str; 16] = [
    "and", "class", "else", "false", "for", "fun", "if", "nil", "or", "print", "return", "super", "this",
    "true", "var", "while",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Logos)]
#[logos(skip r"[ \t\r\n]+|//[^\n]*")]
#[rustfmt::skip]
pub enum TokenKind {
    #[token("(")] LeftParen,
    #[token(")")] RightParen,
    #[token("{")] LeftBrace,
    #[token("}")] RightBrace,
    #[token(",")] Comma,
    #[token(".")] Dot,
    #[token("-")] Minus,
    #[token("+")] Plus,
    #[token(";")] Semicolon,
    #[token("/")] Slash,
    #[token("*")] Star,
    #[token("!")] Bang,
    #[token("!=")] BangEqual,
    #[token("=")] Equal,
    #[token("==")] EqualEqual,
    #[token(">")] Greater,
    #[token(">=")] GreaterEqual,
    #[token("<")] Less,
    #[token("<=")] LessEqual,

    #[token("[")] LeftBracket,
    #[token("]")] RightBracket,
    #[token("%")] Percent,
    #[token("?")] Question,
    #[token(":")] Colon,
    PlusEqual,
    MinusEqual,
    StarEqual,
    SlashEqual,
    PercentEqual,
    /// A template string without interpolations.
    #[token("`")] Template,
    /// From the opening backtick to the first `${`.
    TemplateHead,
    /// From the `}` of an interpolation to the next `${`.
    TemplateMiddle,
    /// From the `}` of the last interpolation to the closing backtick.
    TemplateTail,

    #[regex("[A-Za-z_][A-Za-z0-9_]*")] Identifier,
    #[regex("\"", |lexer| skip_past(lexer, "\""))] String,
    #[regex("[0-9]+", scan_fraction)] Number,

    #[token("and")] And,
    #[token("class")] Class,
    #[token("else")] Else,
    #[token("false")] False,
    #[token("for")] For,
    #[token("fun")] Fun,
    #[token("if")] If,
    #[token("nil")] Nil,
    #[token("or")] Or,
    #[token("print")] Print,
    #[token("return")] Return,
    #[token("super")] Super,
    #[token("this")] This,
    #[token("true")] True,
    #[token("var")] Var,
    #[token("while")] While,

    Invalid,
    End,
}

impl TokenKind {
    /// Returns true if the token's first character is not in the book's language.
    fn is_extension(self) -> bool {
        use TokenKind::*;
        matches!(self, LeftBracket | RightBracket | Percent | Question | Colon | Template)
    }
}

/// Consumes text up to and including `delimiter`. If there is none, consumes the rest of the file and returns false.
fn skip_past(lexer: &mut logos::Lexer<TokenKind>, delimiter: &str) -> bool {
    let closing = lexer.remainder().find(delimiter);
    lexer.bump(closing.map_or(lexer.remainder().len(), |closing| closing + delimiter.len()));
    closing.is_some()
}

/// A dot belongs to a number only if a digit follows it.
fn scan_fraction(lexer: &mut logos::Lexer<TokenKind>) {
    let after_dot = lexer.remainder().strip_prefix('.').unwrap_or_default();
    let digits = after_dot.bytes().take_while(u8::is_ascii_digit).count();
    if digits > 0 {
        lexer.bump(1 + digits);
    }
}

/// Returns the valid tokens of `file`, and an error for each invalid one.
pub fn scan(file: &SourceFile, standard: Standard) -> (Vec<Lexeme<TokenKind>>, Vec<Diagnostic>) {
    let mut scanner = Scanner { lexer: create_lexer(file), interpolation_depths: Vec::new() };
    let (mut tokens, mut errors) = (Vec::new(), Vec::new());
    while let Some(kind) = scanner.lexer.next() {
        let kind = kind.unwrap_or(TokenKind::Invalid);
        let kind = match standard {
            Standard::Extended => scanner.extend_token(kind),
            Standard::Book if kind.is_extension() => Some(TokenKind::Invalid),
            Standard::Book => Some(kind),
        };
        let span = file.get_span(scanner.lexer.span());
        match kind {
            Some(TokenKind::Invalid) => errors.push(build_error(file, span, standard)),
            Some(kind) => tokens.push(Lexeme { kind, span }),
            None => {}
        }
    }
    (tokens, errors)
}

pub fn classify_tokens(file: &SourceFile, standard: Standard) -> Vec<(TokenClass, Span)> {
    use TokenKind::*;
    let (tokens, errors) = scan(file, standard);
    let classify_token = |(index, token): (usize, &Lexeme<TokenKind>)| {
        let next_kind = tokens.get(index + 1).map(|next| next.kind);
        let class = match (token.kind, file.slice(token.span), next_kind) {
            (String | Template | TemplateHead | TemplateMiddle | TemplateTail, ..) => TokenClass::String,
            (_, "break" | "continue", Some(Semicolon))
            | (_, "import", Some(String))
            | (_, "in", Some(Identifier | LeftBracket))
                if standard == Standard::Extended =>
            {
                TokenClass::Keyword
            }
            (_, text, _) => classify_text(text, &KEYWORDS),
        };
        (class, token.span)
    };
    let classify_error = |error: &Diagnostic| match error.message.as_str() {
        UNTERMINATED_STRING | UNTERMINATED_TEMPLATE => (TokenClass::String, error.span),
        UNTERMINATED_COMMENT => (TokenClass::Comment, error.span),
        _ => (TokenClass::Other, error.span),
    };
    let mut classified: Vec<_> =
        tokens.iter().enumerate().map(classify_token).chain(errors.iter().map(classify_error)).collect();
    classified.sort_by_key(|(_, span)| span.start);
    insert_comments(file, classified)
}

/// Returns true if `error` reports a string, template or comment that extends to the end of the file.
pub fn is_unterminated(error: &Diagnostic) -> bool {
    [UNTERMINATED_STRING, UNTERMINATED_TEMPLATE, UNTERMINATED_COMMENT].contains(&error.message.as_str())
}

fn build_error(file: &SourceFile, span: Span, standard: Standard) -> Diagnostic {
    match file.slice(span).as_bytes() {
        [b'"', ..] => Diagnostic::lexical(span, UNTERMINATED_STRING),
        [b'/', ..] => Diagnostic::lexical(span, UNTERMINATED_COMMENT),
        [b'`' | b'}', ..] if standard == Standard::Extended => {
            Diagnostic::lexical(span, UNTERMINATED_TEMPLATE)
        }
        _ => Diagnostic::unexpected_character(file, span),
    }
}

/// Scans the extensions' tokens that start like another token, or that depend on the enclosing templates.
struct Scanner<'a> {
    lexer: logos::Lexer<'a, TokenKind>,
    /// For each open `${`, the number of braces that are open inside it.
    interpolation_depths: Vec<usize>,
}

impl Scanner<'_> {
    /// Consumes the rest of the token that starts with a token of this `kind`. Returns `None` for a comment.
    fn extend_token(&mut self, kind: TokenKind) -> Option<TokenKind> {
        use TokenKind::*;
        if kind == Slash && self.eat("*") {
            return (!skip_past(&mut self.lexer, "*/")).then_some(Invalid);
        }
        Some(match (kind, self.interpolation_depths.last_mut()) {
            (Plus, _) => self.scan_assignment(Plus, PlusEqual),
            (Minus, _) => self.scan_assignment(Minus, MinusEqual),
            (Star, _) => self.scan_assignment(Star, StarEqual),
            (Slash, _) => self.scan_assignment(Slash, SlashEqual),
            (Percent, _) => self.scan_assignment(Percent, PercentEqual),
            (Template, _) => self.scan_template_text(Template, TemplateHead),
            (RightBrace, Some(0)) => {
                self.interpolation_depths.pop();
                self.scan_template_text(TemplateTail, TemplateMiddle)
            }
            (LeftBrace | RightBrace, Some(depth)) => {
                *depth = if kind == LeftBrace { *depth + 1 } else { *depth - 1 };
                kind
            }
            _ => kind,
        })
    }

    fn eat(&mut self, text: &str) -> bool {
        self.lexer.remainder().starts_with(text).then(|| self.lexer.bump(text.len())).is_some()
    }

    fn scan_assignment(&mut self, operator: TokenKind, assignment: TokenKind) -> TokenKind {
        if self.eat("=") { assignment } else { operator }
    }

    /// Consumes text up to a backtick and returns `closed`, or up to `${` and returns `interpolated`.
    fn scan_template_text(&mut self, closed: TokenKind, interpolated: TokenKind) -> TokenKind {
        loop {
            if self.eat("`") {
                return closed;
            } else if self.eat("${") {
                self.interpolation_depths.push(0);
                return interpolated;
            }
            self.eat("\\");
            let Some(character) = self.lexer.remainder().chars().next() else { return TokenKind::Invalid };
            self.lexer.bump(character.len_utf8());
        }
    }
}
