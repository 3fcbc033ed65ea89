//! Lox in the REPL.

use std::cell::Cell;

use brolga_mir::CompilationMode;
use brolga_syntax::{Diagnostic, SourceFile, Sources, Span};

use super::imports::expand_imports;
use super::lexer::{KEYWORDS, TokenKind, is_unterminated, scan};
use super::lower::{Globals, list_member_names, lower};
use super::parser::parse_input;
use crate::{GlobalBinding, ReplFrontend, ReplHost, Standard};

pub struct Repl {
    globals: Globals,
    /// The last incomplete input with an open brace. It avoids reparsing a long class after each line.
    unclosed: Cell<Option<UnclosedInput>>,
}

struct UnclosedInput {
    /// Ends at a token boundary.
    text: String,
    depth: usize,
}

impl Repl {
    pub fn new(standard: Standard) -> Repl {
        Repl { globals: Globals::new(standard), unclosed: Cell::default() }
    }
}

impl ReplFrontend for Repl {
    /// An input with an error inside open braces is incomplete until they close. Otherwise the rest of that function
    /// would run as top-level code.
    fn is_complete(&self, text: &str) -> bool {
        let standard = self.globals.standard;
        if let Some(unclosed) = self.unclosed.take().and_then(|unclosed| unclosed.extend_to(text, standard)) {
            self.unclosed.set(Some(unclosed));
            return false;
        }
        let file = SourceFile::new("", text.to_owned());
        let Err(errors) = parse_input(&file, standard) else { return true };
        let first = &errors[0];
        let open = find_open_braces(&file, standard);
        if open.first().is_none_or(|brace| first.span.start < brace.end) {
            return first.span != file.end() && !is_unterminated(first);
        }
        let is_between_tokens = can_resume_scan(text, &errors);
        self.unclosed.set(is_between_tokens.then_some(UnclosedInput { text: file.text, depth: open.len() }));
        false
    }

    fn submit(&mut self, file: &SourceFile, sources: &Sources, host: &mut dyn ReplHost) {
        let lowered = parse_input(file, self.globals.standard).and_then(|script| {
            let script = expand_imports(script, file, sources, self.globals.standard)?;
            lower(file, &script, CompilationMode::Interactive, &mut self.globals, host.program())
        });
        match lowered {
            Ok(unit) => _ = host.run(unit),
            Err(errors) => {
                self.globals.inputs.close_if();
                host.report_errors(errors);
            }
        }
    }

    fn list_names(&self) -> Vec<String> {
        let mut names: Vec<_> =
            KEYWORDS.into_iter().chain(self.globals.declared_names()).map(str::to_owned).collect();
        if self.globals.standard == Standard::Extended {
            names.extend(
                ["break", "continue", "import"].map(str::to_owned).into_iter().chain(list_member_names()),
            );
        }
        names
    }

    fn list_globals(&self) -> Vec<(&str, GlobalBinding)> {
        self.globals.list_declared().map(|(name, global)| (name, GlobalBinding::Variable(global))).collect()
    }
}

impl UnclosedInput {
    /// Returns `None` unless `text` appends complete lines without lexical errors, and the outermost brace stays open.
    fn extend_to(mut self, text: &str, standard: Standard) -> Option<UnclosedInput> {
        let added = text.strip_prefix(&self.text)?;
        let (tokens, errors) = scan(&SourceFile::new("", added.to_owned()), standard);
        self.depth = tokens.iter().try_fold(self.depth, |depth, token| match token.kind {
            TokenKind::LeftBrace => Some(depth + 1),
            TokenKind::RightBrace => Some(depth - 1).filter(|&depth| depth > 0),
            _ => Some(depth),
        })?;
        self.text.push_str(added);
        can_resume_scan(added, &errors).then_some(self)
    }
}

/// Returns true if what follows `text`, which has these `errors`, can be scanned separately. After `${`, the meaning
/// of a closing brace depends on `text`.
fn can_resume_scan(text: &str, errors: &[Diagnostic]) -> bool {
    text.ends_with('\n') && !text.contains("${") && errors.iter().all(|error| !error.is_lexical)
}

/// Returns the spans of the unclosed braces, outermost first.
fn find_open_braces(file: &SourceFile, standard: Standard) -> Vec<Span> {
    let mut open = Vec::new();
    for token in scan(file, standard).0 {
        match token.kind {
            TokenKind::LeftBrace => open.push(token.span),
            TokenKind::RightBrace => _ = open.pop(),
            _ => {}
        }
    }
    open
}
