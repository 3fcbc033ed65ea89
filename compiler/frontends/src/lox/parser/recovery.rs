//! Recovery from syntax errors.

use std::mem;

use brolga_syntax::Diagnostic;

use super::{Parsed, Parser};
use crate::lox::ast::Stmt;
use crate::lox::hints::add_hints;
use crate::lox::lexer::{TokenKind, is_unterminated};

/// The book's interpreter whose error recovery applies. It decides which errors follow the first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Recovery {
    /// Scans the whole file first. After a syntax error, abandons the declaration and skips to the next statement.
    Jlox,
    /// Scans on demand. After any error, parses the rest of the declaration in panic mode, which reports nothing, and
    /// then skips to the next statement.
    Clox,
}

impl Recovery {
    pub const ALL: [Recovery; 2] = [Recovery::Jlox, Recovery::Clox];

    pub fn name(self) -> &'static str {
        match self {
            Recovery::Jlox => "jlox",
            Recovery::Clox => "clox",
        }
    }

    pub fn from_name(name: &str) -> Option<Recovery> {
        Recovery::ALL.into_iter().find(|recovery| recovery.name() == name)
    }
}

impl<'a> Parser<'a> {
    pub(super) fn with_recovery(mut self, recovery: Recovery) -> Self {
        self.recovery = Some(recovery);
        if recovery == Recovery::Clox {
            self.pending_errors = self.errors.drain(..).rev().collect();
        }
        self
    }

    /// Abandons the declaration, or records `error` and continues in panic mode.
    pub(super) fn raise_error(&mut self, error: Diagnostic) -> Parsed<()> {
        if self.recovery != Some(Recovery::Clox) {
            return Err(error);
        }
        self.record_error(error);
        Ok(())
    }

    pub(super) fn record_error(&mut self, error: Diagnostic) {
        self.record_pending_errors(self.tokens.peek().span.start);
        self.push_error(error);
    }

    fn record_pending_errors(&mut self, end_offset: u32) {
        while let Some(error) = self.pending_errors.pop_if(|error| error.span.start < end_offset) {
            self.push_error(error);
        }
    }

    fn push_error(&mut self, error: Diagnostic) {
        if !mem::replace(&mut self.is_in_panic_mode, self.recovery == Some(Recovery::Clox)) {
            self.errors.push(error);
        }
    }

    /// Records a syntax error and skips to the next statement. Fails only if the nesting limit was exceeded.
    pub(super) fn parse_declaration_or_recover(&mut self) -> Parsed<Option<Stmt<'a>>> {
        let statement = match self.parse_declaration() {
            Err(error) if !self.nesting.was_exceeded() => {
                self.record_error(error);
                self.tokens.advance();
                None
            }
            parsed => Some(parsed?),
        };
        self.record_pending_errors(self.tokens.peek().span.start);
        if mem::take(&mut self.is_in_panic_mode) || statement.is_none() {
            self.synchronize();
        }
        Ok(statement)
    }

    fn synchronize(&mut self) {
        use TokenKind::*;
        while self.tokens.previous().kind != Semicolon
            && !matches!(self.tokens.peek().kind, Class | Fun | Var | For | If | While | Print | Return | End)
        {
            self.tokens.advance();
        }
    }

    pub(super) fn into_errors(mut self) -> Vec<Diagnostic> {
        self.record_pending_errors(u32::MAX);
        if self.recovery.is_some() || self.errors.is_empty() {
            return self.errors;
        }
        if self.errors.iter().any(is_unterminated) {
            // The token extends to the end of the file, so errors there are its consequences.
            self.errors.retain(|error| error.span != self.tokens.file.end());
        }
        self.errors.sort_by_key(|error| error.span.start);
        self.errors.dedup();
        add_hints(self.tokens.file, self.standard, &mut self.errors);
        self.errors
    }
}
