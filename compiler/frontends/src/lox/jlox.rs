//! The stages of the book's Java interpreter, in its output formats.

use brolga_abi::image::Dialect;
use brolga_abi::number::write_jlox_number;
use brolga_mir::{Program, Unit};
use brolga_syntax::{Diagnostic, Lexeme, SourceFile, Sources, Token, Tree};
use heck::ToShoutySnakeCase;

use super::Lox;
use super::ast::{Expr, ExprKind, Stmt, StmtKind};
use super::lexer::{TokenKind, scan};
use super::lower::{Globals, lower};
use super::parser::{Recovery, parse_book_expression, parse_book_script};
use crate::{Checked, CompileTarget, Frontend, LOX, Language, Standard};

const BOOK: Lox = Lox { standard: Standard::Book };

/// Returns a line of `TYPE lexeme literal` for each valid token of `file`, and an error for each invalid one.
pub fn format_tokens(file: &SourceFile) -> (String, Vec<Diagnostic>) {
    let format_token = |Lexeme { kind, span }: Lexeme<TokenKind>| {
        let lexeme = file.slice(span);
        let literal = match kind {
            TokenKind::Number => format_double(lexeme.parse().expect("the lexer matched a number")),
            TokenKind::String => lexeme.trim_matches('"').to_owned(),
            _ => "null".to_owned(),
        };
        format!("{} {lexeme} {literal}\n", format!("{kind:?}").to_shouty_snake_case())
    };
    let (tokens, errors) = scan(file, Standard::Book);
    (tokens.into_iter().map(format_token).collect::<String>() + "EOF  null\n", errors)
}

/// Parses the expression that starts `file`, and returns it as a line in prefix notation.
pub fn format_expression(file: &SourceFile, recovery: Recovery) -> Checked<String> {
    let mut text = String::new();
    write_expression(file, &parse_book_expression(file, recovery)?, &mut text);
    Ok(text + "\n")
}

fn write_expression(file: &SourceFile, expression: &Expr, text: &mut String) {
    let label = match expression.kind {
        ExprKind::Grouping(_) => "group",
        ExprKind::Unary { operator_span, .. } | ExprKind::Binary { operator_span, .. } => {
            file.slice(operator_span)
        }
        ExprKind::Number(number) => return text.push_str(&format_double(number)),
        ExprKind::String(string) => return text.push_str(string),
        _ => return text.push_str(file.slice(expression.span)),
    };
    text.extend(["(", label]);
    for operand in expression.operands() {
        text.push(' ');
        write_expression(file, operand, text);
    }
    text.push(')');
}

/// Formats `number` as Java's `Double.toString` does.
fn format_double(number: f64) -> String {
    let mut bytes = Vec::new();
    write_jlox_number(number, &mut bytes);
    let suffix = if bytes.iter().all(u8::is_ascii_digit) { ".0" } else { "" };
    String::from_utf8(bytes).expect("a number is ASCII") + suffix
}

/// The book's Lox, with jlox's formats for numbers and run-time errors, and its `clock()`.
pub struct Jlox {
    /// True if a program is one expression, whose value it prints.
    pub is_expression: bool,
    pub recovery: Recovery,
}

impl Jlox {
    /// Leaks the language, as the pipeline needs a static one.
    pub fn into_language(self) -> &'static Language {
        Box::leak(Box::new(Language { standard: Standard::Book, frontend: Box::leak(Box::new(self)), ..LOX }))
    }
}

impl Frontend for Jlox {
    fn dialect(&self) -> Dialect {
        Dialect { is_jlox: true, ..BOOK.dialect() }
    }

    fn tokenize(&self, file: &SourceFile) -> Checked<Vec<Token>> {
        BOOK.tokenize(file)
    }

    fn parse_tree(&self, file: &SourceFile) -> Checked<Tree> {
        BOOK.parse_tree(file)
    }

    fn compile(&self, file: &SourceFile, target: CompileTarget, program: &mut Program) -> Checked<Unit> {
        let script = if self.is_expression {
            let expression = parse_book_expression(file, self.recovery)?;
            vec![Stmt { span: expression.span, kind: StmtKind::Print(expression) }]
        } else {
            parse_book_script(file, self.recovery)?
        };
        lower(file, &script, target.mode, &mut Globals::new(Standard::Book), program)
    }

    fn format_traditional_error(&self, diagnostic: &Diagnostic, sources: &Sources) -> Option<String> {
        BOOK.format_traditional_error(diagnostic, sources)
    }
}
