//! Replaces each `import` with the statements of its file, so that later phases see one script.

use brolga_abi::files::NO_FILE_ACCESS;
use brolga_syntax::{Diagnostic, SourceFile, Sources, Span};
use rustc_hash::FxHashSet;

use super::ast::{Stmt, StmtKind};
use super::lexer::{TokenKind, scan};
use super::parser::parse;
use crate::{Checked, Standard};

const MAX_IMPORT_DEPTH: usize = 200;

/// Returns the paths that `file` imports. It uses only tokens, so a syntax error does not hide them.
pub fn list_imports(file: &SourceFile, standard: Standard) -> Vec<String> {
    if standard == Standard::Book || !file.text.contains("import") {
        return Vec::new();
    }
    let (tokens, _) = scan(file, standard);
    tokens
        .array_windows()
        .filter(|[keyword, path]| path.kind == TokenKind::String && file.slice(keyword.span) == "import")
        .map(|[_, path]| file.slice(path.span).trim_matches('"').to_owned())
        .collect()
}

/// Expands the imports of `script`, which is the syntax tree of `root`. A file that precedes `root` in `sources`
/// belongs to an earlier REPL input, and does not run again.
pub fn expand_imports<'a>(
    script: Vec<Stmt<'a>>,
    root: &'a SourceFile,
    sources: &'a Sources,
    standard: Standard,
) -> Checked<Vec<Stmt<'a>>> {
    let mut expander = ImportExpander {
        sources,
        standard,
        active_files: vec![root],
        expanded_starts: FxHashSet::default(),
        statements: Vec::with_capacity(script.len()),
        errors: Vec::new(),
    };
    expander.append_script(script);
    if expander.errors.is_empty() { Ok(expander.statements) } else { Err(expander.errors) }
}

struct ImportExpander<'a> {
    sources: &'a Sources,
    standard: Standard,
    /// The chain of imports from the root to the file that is being expanded.
    active_files: Vec<&'a SourceFile>,
    /// The start offset of each imported file whose expansion has begun.
    expanded_starts: FxHashSet<u32>,
    statements: Vec<Stmt<'a>>,
    errors: Vec<Diagnostic>,
}

impl<'a> ImportExpander<'a> {
    fn append_script(&mut self, script: Vec<Stmt<'a>>) {
        for statement in script {
            match statement.kind {
                StmtKind::Import { path, span } => self.append_import(path, span),
                _ => self.statements.push(statement),
            }
        }
    }

    fn append_import(&mut self, path: &str, span: Span) {
        let file = match self.resolve_import(path) {
            Ok(file) => file,
            Err(message) => return self.errors.push(Diagnostic::error(span, message)),
        };
        if file.start < self.active_files[0].start || !self.expanded_starts.insert(file.start) {
            return;
        }
        if self.active_files.len() > MAX_IMPORT_DEPTH {
            let message = format!("Imports are nested more than {MAX_IMPORT_DEPTH} deep.");
            return self.errors.push(Diagnostic::error(span, message));
        }
        self.active_files.push(file);
        match parse(file, self.standard) {
            Ok(script) => self.append_script(script),
            Err(errors) => self.errors.extend(errors),
        }
        self.active_files.pop();
    }

    /// Returns the file that `path` names in the innermost active file, or an error message.
    fn resolve_import(&self, path: &str) -> Result<&'a SourceFile, String> {
        let importer = self.active_files.last().expect("the root is active");
        let index = importer.imports.get(path).map_or(Err(NO_FILE_ACCESS), |imported| match imported {
            Ok(index) => Ok(*index),
            Err(cause) => Err(cause),
        });
        let file =
            &self.sources.files()[index.map_err(|cause| format!("Cannot import '{path}': {cause}."))?];
        let Some(first) = self.active_files.iter().position(|active| active.start == file.start) else {
            return Ok(file);
        };
        let cycle: Vec<&str> =
            self.active_files[first..].iter().chain([&file]).map(|file| &*file.name).collect();
        Err(format!("Import cycle: {}.", cycle.join(" -> ")))
    }
}
