//! Classifies the lexers' tokens for syntax highlighting.

use brolga_syntax::{SourceFile, Span};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TokenClass {
    Keyword,
    Name,
    Number,
    /// A string literal, or the literal text of a template.
    String,
    Comment,
    /// An operator, a delimiter or an invalid character.
    Other,
}

/// Classifies a token by its `text`. `keywords` are those of its language.
pub(crate) fn classify_text(text: &str, keywords: &[&str]) -> TokenClass {
    match text.chars().next() {
        _ if keywords.contains(&text) => TokenClass::Keyword,
        Some('0'..='9') => TokenClass::Number,
        Some('a'..='z' | 'A'..='Z' | '_') => TokenClass::Name,
        _ => TokenClass::Other,
    }
}

/// Returns `tokens`, which are in source order, and a comment for each gap between them that is not blank.
pub(crate) fn insert_comments(
    file: &SourceFile,
    tokens: impl IntoIterator<Item = (TokenClass, Span)>,
) -> Vec<(TokenClass, Span)> {
    let (mut classified, mut gap_start) = (Vec::new(), file.start);
    for token in tokens.into_iter().map(Some).chain([None]) {
        let span = token.map_or(file.end(), |(_, span)| span);
        let gap = Span::new(gap_start, span.start.max(gap_start));
        classified.extend((!file.slice(gap).trim().is_empty()).then_some((TokenClass::Comment, gap)));
        classified.extend(token);
        gap_start = span.end;
    }
    classified
}
