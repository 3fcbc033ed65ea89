//! Template strings and their escape sequences.

use brolga_syntax::{Diagnostic, Lexeme, Span};

use super::{Parsed, Parser};
use crate::lox::ast::{Expr, ExprKind, TemplatePart};
use crate::lox::lexer::TokenKind;

const ESCAPE_HELP: &str =
    r#"the escape sequences are \n \t \r \0 \\ \` \$ \" and \u{hex}, where hex is a Unicode scalar value"#;

impl<'a> Parser<'a> {
    pub(super) fn parse_template(&mut self) -> Parsed<Expr<'a>> {
        let (start, mut parts) = (self.tokens.peek().span, Vec::new());
        loop {
            let token = self.tokens.advance();
            let is_last = matches!(token.kind, TokenKind::Template | TokenKind::TemplateTail);
            let text = self.decode_template_text(token, if is_last { "`" } else { "${" });
            parts.extend((!text.is_empty()).then_some(TemplatePart::Text(text)));
            if is_last {
                return Ok(self.build_expression(start, ExprKind::Template(parts)));
            }
            parts.push(TemplatePart::Expression(self.parse_expression()?));
            if !matches!(self.tokens.peek().kind, TokenKind::TemplateMiddle | TokenKind::TemplateTail) {
                let opening = Span::new(token.span.end - 2, token.span.end);
                let error = self.tokens.error("Expect '}' after template expression.");
                return Err(error.with_label(opening, "opened here"));
            }
        }
    }

    /// Returns the text between the first character of `token` and `terminator`. Reports invalid escape sequences.
    fn decode_template_text(&mut self, token: Lexeme<TokenKind>, terminator: &str) -> String {
        let source = self.tokens.text(token);
        let (mut rest, mut text) = (&source[1..source.len() - terminator.len()], String::new());
        while let Some((literal, escape)) = rest.split_once('\\') {
            text.push_str(literal);
            let (character, length) = decode_escape(escape);
            text.extend(character);
            if character.is_none() {
                let start = token.span.end - (terminator.len() + escape.len()) as u32;
                let span = Span::new(start - 1, start + length as u32);
                self.errors.push(Diagnostic::error(span, "Invalid escape sequence.").with_help(ESCAPE_HELP));
            }
            rest = &escape[length..];
        }
        text + rest
    }
}

/// Decodes the escape sequence at the start of `text`, which follows a backslash. Returns its character, or `None` if
/// it is invalid, and its length in bytes.
fn decode_escape(text: &str) -> (Option<char>, usize) {
    if let Some(rest) = text.strip_prefix("u{") {
        let digit_count = rest.bytes().take_while(u8::is_ascii_hexdigit).count();
        let is_closed = rest[digit_count..].starts_with('}');
        let code_point = u32::from_str_radix(&rest[..digit_count], 16).ok().filter(|_| is_closed);
        return (code_point.and_then(char::from_u32), "u{".len() + digit_count + usize::from(is_closed));
    }
    let first = text.chars().next().expect("the lexer consumes a character after each backslash");
    let character = match first {
        'n' => Some('\n'),
        't' => Some('\t'),
        'r' => Some('\r'),
        '0' => Some('\0'),
        '\\' | '`' | '$' | '"' => Some(first),
        _ => None,
    };
    (character, first.len_utf8())
}
