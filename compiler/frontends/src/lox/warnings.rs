//! Warnings about valid code that means something else in most other languages.

use brolga_syntax::{Diagnostic, Lexeme, SourceFile, Span};

use super::hints::format_update;
use super::lexer::{TokenKind, scan};
use crate::Standard;

/// Escape sequences of other languages, and their code points.
const ESCAPES: [(&str, u8); 3] = [(r"\n", b'\n'), (r"\t", b'\t'), (r"\r", b'\r')];

pub fn find_warnings(file: &SourceFile, standard: Standard) -> Vec<Diagnostic> {
    let (tokens, _) = scan(file, standard);
    let find_warning = |index: usize| match tokens[index].kind {
        TokenKind::String => check_escapes(file, tokens[index].span, standard),
        // After an operand, the first minus is a subtraction.
        TokenKind::Minus if !tokens[..index].last().is_some_and(|token| ends_operand(token.kind)) => {
            check_decrement(file, &tokens[index..], standard)
        }
        _ => None,
    };
    (0..tokens.len()).filter_map(find_warning).collect()
}

/// A closing parenthesis is not listed, because it may end the condition of a statement.
fn ends_operand(kind: TokenKind) -> bool {
    matches!(kind, TokenKind::Identifier | TokenKind::Number | TokenKind::RightBracket)
}

fn check_escapes(file: &SourceFile, string: Span, standard: Standard) -> Option<Diagnostic> {
    let occurrences = ESCAPES
        .iter()
        .filter_map(|&(escape, code_point)| Some((file.slice(string).find(escape)?, escape, code_point)));
    let (offset, escape, code_point) = occurrences.min()?;
    let replacement = match standard {
        Standard::Extended => format!("use a template string, as in `{escape}`"),
        Standard::Book => format!("add chr({code_point}) to the string"),
    };
    let start = string.start + offset as u32;
    let message = format!("\"{escape}\" is a backslash and a letter, not an escape sequence; {replacement}.");
    Some(Diagnostic::warning(Span::new(start, start + escape.len() as u32), message))
}

fn check_decrement(
    file: &SourceFile,
    tokens: &[Lexeme<TokenKind>],
    standard: Standard,
) -> Option<Diagnostic> {
    let [first, second, operand, ..] = tokens else { return None };
    let span = first.span.to(second.span);
    (file.slice(span) == "--" && matches!(operand.kind, TokenKind::Identifier | TokenKind::This)).then(|| {
        let update = format_update(file, operand.span.start, '-', standard);
        Diagnostic::warning(span, format!("'--' negates twice and does not decrement; write '{update}'."))
    })
}
