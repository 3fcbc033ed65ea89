//! Compile errors and their three output formats.

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};
use brolga_abi::message::escape_controls;
use serde_json::json;

use crate::{Position, SourceFile, Sources, Span, describe_character};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    pub severity: Severity,
    pub message: String,
    pub span: Span,
    /// Secondary spans, such as an earlier declaration.
    pub labels: Vec<Label>,
    pub help: Option<String>,
    /// True if the span covers text that is not a valid token.
    pub is_lexical: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Severity {
    Error,
    /// The program is valid.
    Warning,
}

impl Severity {
    fn name(self) -> &'static str {
        if self == Severity::Error { "error" } else { "warning" }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Label {
    pub span: Span,
    pub text: String,
}

impl Diagnostic {
    pub fn error(span: Span, message: impl Into<String>) -> Diagnostic {
        Diagnostic {
            severity: Severity::Error,
            message: message.into(),
            span,
            labels: Vec::new(),
            help: None,
            is_lexical: false,
        }
    }

    pub fn warning(span: Span, message: impl Into<String>) -> Diagnostic {
        Diagnostic { severity: Severity::Warning, ..Diagnostic::error(span, message) }
    }

    pub fn lexical(span: Span, message: impl Into<String>) -> Diagnostic {
        Diagnostic { is_lexical: true, ..Diagnostic::error(span, message) }
    }

    /// Returns an error that names the first character of `span`, which starts no token.
    pub fn unexpected_character(file: &SourceFile, span: Span) -> Diagnostic {
        let description = file.slice(span).chars().next().map(describe_character).unwrap_or_default();
        Diagnostic::lexical(span, format!("Unexpected character {description}."))
    }

    #[must_use]
    pub fn with_label(mut self, span: Span, text: impl Into<String>) -> Diagnostic {
        self.labels.push(Label { span, text: text.into() });
        self
    }

    #[must_use]
    pub fn with_help(mut self, help: impl Into<String>) -> Diagnostic {
        self.help = Some(help.into());
        self
    }

    /// `FILE:LINE:COLUMN: SEVERITY: MESSAGE`, on one line and without control characters.
    pub fn format_short(&self, sources: &Sources) -> String {
        let Position { line, column } = sources.position(self.span.start);
        format!(
            "{}:{line}:{column}: {}: {}",
            escape_controls(&sources.find_file(self.span).name),
            self.severity.name(),
            escape_controls(&self.message)
        )
    }

    /// Formats the message above a source snippet with the spans underlined.
    pub fn format_human(&self, sources: &Sources, use_color: bool) -> String {
        let file = sources.find_file(self.span);
        let mut range = file.get_range(self.span);
        if range.start == file.text.len() {
            // The end of a file is easier to find after its last token than on a blank line.
            range = file.text.trim_end().len()..file.text.trim_end().len();
        }
        let mut snippets = vec![(
            file,
            Snippet::source(&file.text).path(&file.name).annotation(AnnotationKind::Primary.span(range)),
        )];
        for label in &self.labels {
            let file = sources.find_file(label.span);
            let annotation = AnnotationKind::Context.span(file.get_range(label.span)).label(&label.text);
            let snippet = match snippets.pop_if(|(last, _)| last.start == file.start) {
                Some((_, snippet)) => snippet,
                None => Snippet::source(&file.text).path(&file.name),
            };
            snippets.push((file, snippet.annotation(annotation)));
        }
        let level = if self.severity == Severity::Error { Level::ERROR } else { Level::WARNING };
        let report = level
            .primary_title(&self.message)
            .elements(snippets.into_iter().map(|(_, snippet)| snippet))
            .elements(self.help.iter().map(|help| Level::HELP.message(help)));
        if use_color { Renderer::styled() } else { Renderer::plain() }.render(&[report])
    }

    /// Formats one JSON object on one line.
    pub fn format_json(&self, sources: &Sources) -> String {
        let locate_message = |span: Span, message: &str| {
            json!({
                "message": message,
                "file": sources.find_file(span).name,
                "start": sources.position(span.start),
                "end": sources.position(span.end),
            })
        };
        let mut object = locate_message(self.span, &self.message);
        object["severity"] = json!(self.severity.name());
        object["labels"] = self.labels.iter().map(|label| locate_message(label.span, &label.text)).collect();
        object["help"] = json!(self.help);
        object.to_string()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_format_locates_the_error() {
        let mut sources = Sources::default();
        let file = sources.add("a.txt", "let x\nlet x\n".into()).unwrap();
        let error =
            Diagnostic::error(file.get_span(10..11), "Twice.").with_label(file.get_span(4..5), "first");

        assert_eq!(error.format_short(&sources), "a.txt:2:5: error: Twice.");
        assert_eq!(
            error.format_human(&sources, false),
            "error: Twice.\n --> a.txt:2:5\n  |\n1 | let x\n  |     - first\n2 | let x\n  |     ^"
        );
        let object: serde_json::Value = serde_json::from_str(&error.format_json(&sources)).unwrap();
        assert_eq!(object["labels"][0]["start"], json!({"line": 1, "column": 5}));
    }
}
