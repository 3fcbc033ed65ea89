//! Connects the line editor to completion and highlighting.

use std::borrow::Cow;
use std::rc::Rc;

use brolga_driver::Session;
use rustyline::completion::{Completer, Pair};
use rustyline::highlight::{CmdKind, Highlighter};
use rustyline::hint::Hinter;
use rustyline::validate::Validator;
use rustyline::{Context, Helper};

use super::completion::complete_word;
use super::highlighting::LineLexer;

/// Exists only while one line is edited.
pub struct EditorHelper {
    pub session: Rc<Session>,
    pub lexer: LineLexer,
}

impl Completer for EditorHelper {
    type Candidate = Pair;

    fn complete(&self, line: &str, cursor: usize, _: &Context) -> rustyline::Result<(usize, Vec<Pair>)> {
        complete_word(line, cursor, &self.lexer, &self.session)
    }
}

impl Highlighter for EditorHelper {
    fn highlight<'l>(&self, line: &'l str, _cursor: usize) -> Cow<'l, str> {
        self.lexer.highlight_line(line).into()
    }

    fn highlight_char(&self, _line: &str, _cursor: usize, kind: CmdKind) -> bool {
        // Any edit can change the colour of other characters.
        kind == CmdKind::Other
    }
}

impl Hinter for EditorHelper {
    type Hint = String;
}

impl Validator for EditorHelper {}

impl Helper for EditorHelper {}
