//! Help lines for syntax errors that come from the habits of other languages, or from an extension under `--std book`.

use brolga_syntax::{Diagnostic, Lexeme, SourceFile, Span};

use super::lexer::{TokenKind, is_unterminated, scan};
use crate::Standard;
use crate::parsing::SEMICOLON_LABEL;

/// The number of tokens to search backwards for an opening parenthesis. It keeps the total time linear.
const MAX_LOOKBEHIND: usize = 100;

/// The maximum length of a decimal literal that a help line suggests in place of exponent notation.
const MAX_SUGGESTED_NUMBER_LENGTH: usize = 24;

/// Symbols of other languages. A symbol comes before the shorter ones that it contains.
const FOREIGN_SYMBOLS: &[(&str, &str)] = &[
    ("&&", "Lox has no '&&'; write 'and'"),
    ("||", "Lox has no '||'; write 'or'"),
    ("===", "Lox has no '==='; write '=='"),
    ("!==", "Lox has no '!=='; write '!='"),
    ("=>", "Lox has no '=>'; write a function with 'fun'"),
    ("'", "a string is written in double quotes"),
    ("#", "a comment starts with '//'"),
];

/// Operators of other languages, and the library functions that replace them.
const LIBRARY_OPERATORS: &[(&str, &str)] = &[
    ("**", "math.pow(a, b)"),
    ("<<", "bit.lshift(a, b)"),
    (">>>", "bit.rshift(a, b)"),
    (">>", "bit.arshift(a, b)"),
    ("&", "bit.band(a, b)"),
    ("|", "bit.bor(a, b)"),
    ("^", "bit.bxor(a, b)"),
    ("~", "bit.bnot(a)"),
];

/// The symbols that only the extensions use, and the name of each extension.
const EXTENSION_SYMBOLS: &[(&[&str], &str)] = &[
    (&["/*"], "block comments are"),
    (&["+=", "-=", "*=", "/=", "%="], "compound assignment is"),
    (&["[", "]"], "lists and indexing are"),
    (&["%"], "the operator '%' is"),
    (&["?"], "the conditional operator '?:' is"),
    (&[":"], "':', in a map or a conditional expression, is"),
    (&["`"], "template strings are"),
];

/// Keywords of other languages, which Lox scans as identifiers.
const FOREIGN_KEYWORDS: &[(&[&str], &str)] = &[
    (&["let", "const", "val", "local"], "declare a variable with 'var'"),
    (&["function", "def", "func", "fn"], "declare a function with 'fun', and a method with its name alone"),
    (&["elif", "elsif", "elseif"], "write 'else if'"),
    (&["switch", "match", "case"], "write a chain of 'if' and 'else if'"),
    (
        &["try", "catch", "finally"],
        "there are no exceptions, so return a value such as nil and test it with 'if'",
    ),
    (&["static"], "declare a function outside the class with 'fun'"),
    (&["new"], "call the class, as in 'Point(1, 2)'"),
    (&["extends"], "write 'class Derived < Base'"),
    (&["do"], "write a 'while' loop"),
    (&["not"], "write '!'"),
];

/// Adds a help line to each of `errors`, which are in source order, whose context suggests one.
pub fn add_hints(file: &SourceFile, standard: Standard, errors: &mut [Diagnostic]) {
    let (tokens, _) = scan(file, standard);
    let mut last_lexical_start = None;
    for error in errors.iter_mut().filter(|error| error.help.is_none() && !is_unterminated(error)) {
        let (before, after) =
            tokens.split_at(tokens.partition_point(|token| token.span.start < error.span.start));
        let context = ErrorContext { file, standard, span: error.span, before, after };
        error.help = context
            .find_extension()
            .map(|extension| format!("{extension} an extension, which '--std book' turns off"))
            .or_else(|| context.find_symbol_help())
            .or_else(|| context.find_number_help())
            .or_else(|| context.find_keyword_help().filter(|_| !error.is_lexical));
        // After a skipped character, a semicolon is not what is missing.
        let follows_skipped = before.last().is_some_and(|token| Some(token.span.start) < last_lexical_start);
        if error.help.is_some() || follows_skipped {
            error.labels.retain(|label| label.text != SEMICOLON_LABEL);
        }
        last_lexical_start = error.is_lexical.then_some(error.span.start).or(last_lexical_start);
    }
}

/// Returns the assignment that adds or subtracts 1, for the variable or property whose text starts at `start`.
pub fn format_update(file: &SourceFile, start: u32, operator: char, standard: Standard) -> String {
    let rest = file.slice(Span::new(start, file.span().end));
    let (path, rest) =
        rest.split_at(rest.find(|character| !is_path_character(character)).unwrap_or(rest.len()));
    let is_whole_target = path.starts_with(|first: char| first != '.' && !first.is_ascii_digit())
        && !rest.starts_with(['[', '(']);
    let target = if is_whole_target { path } else { "x" };
    match standard {
        Standard::Extended => format!("{target} {operator}= 1"),
        Standard::Book => format!("{target} = {target} {operator} 1"),
    }
}

fn is_path_character(character: char) -> bool {
    character.is_ascii_alphanumeric() || matches!(character, '_' | '.')
}

struct ErrorContext<'a> {
    file: &'a SourceFile,
    standard: Standard,
    span: Span,
    /// The tokens before the error.
    before: &'a [Lexeme<TokenKind>],
    /// The tokens from the error to the end of the file.
    after: &'a [Lexeme<TokenKind>],
}

impl ErrorContext<'_> {
    /// Returns the text of the token that is `distance` positions before the error, or "" if there is none.
    fn get_previous_text(&self, distance: usize) -> &str {
        self.before.iter().nth_back(distance - 1).map_or("", |token| self.file.slice(token.span))
    }

    /// Returns the offset in the file of an occurrence of `symbol` that includes the first character of the error.
    fn find_symbol(&self, symbol: &str) -> Option<usize> {
        let offset = self.file.get_range(self.span).start;
        (offset.saturating_sub(symbol.len() - 1)..=offset)
            .find(|&start| self.file.text.as_bytes()[start..].starts_with(symbol.as_bytes()))
    }

    /// Returns the subject and verb of a sentence about the extension that the error is in.
    fn find_extension(&self) -> Option<&'static str> {
        use TokenKind::*;
        if self.standard == Standard::Extended {
            return None;
        }
        let has_symbol = |symbols: &[&str]| symbols.iter().any(|symbol| self.find_symbol(symbol).is_some());
        if let Some((_, extension)) = EXTENSION_SYMBOLS.iter().find(|(symbols, _)| has_symbol(symbols)) {
            return Some(extension);
        }
        let next_kind = self.after.get(1).map(|token| token.kind);
        let token = self.after.first().filter(|token| token.span == self.span)?;
        Some(match (self.get_previous_text(1), token.kind) {
            ("fun", LeftParen) => "anonymous functions are",
            (_, Fun) if next_kind == Some(LeftParen) => "anonymous functions are",
            ("import", String) => "imports are",
            ("=" | "(" | "," | "return" | "print", LeftBrace) => "maps are",
            _ if self.is_at_loop_word("in") => "'for (var x in c)' is",
            _ => return None,
        })
    }

    /// Returns true if the error is at `word`, which follows `for`, an optional `(`, an optional `var` and a name.
    fn is_at_loop_word(&self, word: &str) -> bool {
        let mut preceding = (2..5).map(|distance| self.get_previous_text(distance));
        self.file.slice(self.span) == word
            && preceding.find(|text| !["(", "var"].contains(text)) == Some("for")
    }

    fn find_symbol_help(&self) -> Option<String> {
        let find_entry = |table: &[(&'static str, &'static str)]| {
            table.iter().copied().find(|(symbol, _)| self.find_symbol(symbol).is_some())
        };
        let library_help = || {
            let (symbol, call) =
                find_entry(LIBRARY_OPERATORS).filter(|_| self.standard == Standard::Extended)?;
            Some(format!("Lox has no '{symbol}'; write '{call}'"))
        };
        find_entry(FOREIGN_SYMBOLS)
            .map(|(_, help)| help.to_owned())
            .or_else(library_help)
            .or_else(|| self.find_update_help())
    }

    /// Covers `++x`, `x++` and `x--`. In the last, the error is at the token after the operator.
    fn find_update_help(&self) -> Option<String> {
        let text = &self.file.text;
        let (operator, offset) = match self.find_symbol("++") {
            Some(offset) => ('+', offset),
            None => {
                let end = self.file.get_range(self.before.last()?.span).end;
                ('-', text[..end].strip_suffix("--")?.len())
            }
        };
        let postfix_start = text[..offset].trim_end_matches(is_path_character).len();
        let start = if postfix_start < offset { postfix_start } else { offset + 2 };
        let update =
            format_update(self.file, self.file.get_span(start..start).start, operator, self.standard);
        Some(format!("Lox has no '{operator}{operator}'; write '{update}'"))
    }

    /// Covers `1e9`, `1e-9`, `0xFF` and `1_000`. Each scans as a number and an adjacent identifier, which has the error.
    fn find_number_help(&self) -> Option<String> {
        let (number, suffix) = (self.before.last()?, self.after.first()?);
        if (number.kind, suffix.kind) != (TokenKind::Number, TokenKind::Identifier)
            || number.span.end != suffix.span.start
        {
            return None;
        }
        // The sign of an exponent and its digits are two more tokens.
        let parse_literal = |last: &Lexeme<TokenKind>| {
            let literal = self.file.slice(Span::new(number.span.start, last.span.end));
            Some((literal, literal.parse::<f64>().ok()?.to_string()))
        };
        let Some((literal, decimal)) = self.after.iter().take(3).find_map(parse_literal) else {
            return Some("a number has only decimal digits and an optional fraction".to_owned());
        };
        let replacement = match self.standard {
            _ if decimal.len() <= MAX_SUGGESTED_NUMBER_LENGTH && decimal != "inf" => format!("'{decimal}'"),
            Standard::Extended => format!("'num(\"{literal}\")'"),
            Standard::Book => "all the digits".to_owned(),
        };
        Some(format!("Lox has no exponent notation; write {replacement}"))
    }

    fn find_keyword_help(&self) -> Option<String> {
        let is_extended = self.standard == Standard::Extended;
        let is_loop_header = self.is_at_loop_word("in")
            || self.is_at_loop_word("of")
            || self.get_previous_text(1) == "for"
                && self.after.get(1).is_some_and(|token| self.file.slice(token.span) == "in");
        if is_extended && is_loop_header {
            return Some("write 'for (var x in collection)'".to_owned());
        }
        if self.file.slice(self.span) == "fun" && matches!(self.get_previous_text(1), "{" | "}") {
            return Some("declare a method with its name alone, without 'fun'".to_owned());
        }
        if is_extended && self.file.slice(self.span) == "{" && matches!(self.get_previous_text(1), "(" | ";")
        {
            return Some("a map cannot start a clause of 'for'; enclose it in parentheses".to_owned());
        }
        if is_extended && self.file.slice(self.span) == ":" && self.get_previous_text(2) == "{" {
            return Some("a map cannot start a statement; enclose it in parentheses".to_owned());
        }
        let current = Some(self.file.slice(self.span)).filter(|&word| word == "extends");
        current.into_iter().chain([self.find_leading_word()]).find_map(|word| {
            let advice = match word {
                "throw" | "raise" if is_extended => "call 'error(message)' to stop with a run-time error",
                "throw" | "raise" => "call 'print_error(message)' and 'exit(70)'",
                _ => FOREIGN_KEYWORDS.iter().find(|(words, _)| words.contains(&word))?.1,
            };
            Some(format!("Lox has no '{word}'; {advice}"))
        })
    }

    /// Returns the token before the error, or before the parenthesised text that precedes the error.
    fn find_leading_word(&self) -> &str {
        let mut depth = 0;
        let leading = self.before.iter().rev().take(MAX_LOOKBEHIND).find(|token| {
            let was_outside = depth == 0;
            depth += i32::from(token.kind == TokenKind::RightParen)
                - i32::from(token.kind == TokenKind::LeftParen);
            was_outside && depth == 0
        });
        leading.map_or("", |token| self.file.slice(token.span))
    }
}
