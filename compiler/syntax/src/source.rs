//! The text of every file and REPL input, in one range of offsets.

use std::collections::BTreeMap;
use std::fmt;
use std::ops::Range;

use serde::Serialize;

use crate::Span;

#[derive(Clone, Debug, Default)]
pub struct Sources {
    files: Vec<SourceFile>,
}

#[derive(Clone, Debug)]
pub struct SourceFile {
    pub name: String,
    pub text: String,
    /// The offset of its first byte.
    pub start: u32,
    /// For each path that this file imports, the index of that file in [`Sources::files`], or why it was not loaded.
    pub imports: BTreeMap<String, Result<usize, String>>,
    /// The offset in `text` of the start of each line.
    line_starts: Vec<u32>,
    /// The offset in `text` of each UTF-8 continuation byte, so that computing a column does not scan its line.
    continuations: Vec<u32>,
}

/// Both count from 1. A column counts characters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Position {
    pub line: u32,
    pub column: u32,
}

/// A span in bytes, with the line and column of its start.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS), ts(rename = "SourceLocation"))]
pub struct Location {
    /// The file's name, only in a program of several files.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "typescript", ts(skip))]
    pub file: Option<String>,
    pub start: u32,
    pub end: u32,
    pub line: u32,
    pub column: u32,
}

impl fmt::Display for Location {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.file.iter().try_for_each(|file| write!(formatter, "{file}:"))?;
        write!(formatter, "{}:{}", self.line, self.column)
    }
}

#[derive(Debug, thiserror::Error)]
#[error("more than {} MiB of source", Sources::MAX_BYTES >> 20)]
pub struct SourceSizeError;

impl Sources {
    pub const MAX_BYTES: usize = 256 << 20;

    /// Adds a file, which becomes [`Sources::last`].
    pub fn add(&mut self, name: &str, text: String) -> Result<&SourceFile, SourceSizeError> {
        // The gap keeps the end of one file apart from the start of the next.
        let start = self.files.last().map_or(0, |last| last.span().end + 1);
        if start as usize + text.len() > Self::MAX_BYTES {
            return Err(SourceSizeError);
        }
        self.files.push(SourceFile { start, ..SourceFile::new(name, text) });
        Ok(self.last())
    }

    pub fn files(&self) -> &[SourceFile] {
        &self.files
    }

    /// The main file of a whole program.
    pub fn first(&self) -> &SourceFile {
        self.files.first().expect("a file was added")
    }

    pub fn last(&self) -> &SourceFile {
        self.files.last().expect("a file was added")
    }

    /// Adds an entry to the [`SourceFile::imports`] of the file at `importer_index`.
    pub fn add_import(&mut self, importer_index: usize, path: String, imported: Result<usize, String>) {
        self.files[importer_index].imports.insert(path, imported);
    }

    /// Returns true if a file imports another.
    pub fn has_imports(&self) -> bool {
        self.files.iter().any(|file| file.imports.values().any(Result::is_ok))
    }

    pub fn find_file(&self, span: Span) -> &SourceFile {
        &self.files[self.find_file_index(span)]
    }

    pub fn find_file_index(&self, span: Span) -> usize {
        // A REPL has a file for each input, and most spans are in the last.
        match self.files.last() {
            Some(last) if last.start <= span.start => self.files.len() - 1,
            _ => self.files.partition_point(|file| file.start <= span.start) - 1,
        }
    }

    pub fn position(&self, offset: u32) -> Position {
        self.find_file(Span::new(offset, offset)).position(offset)
    }

    pub fn locate(&self, span: Span) -> Location {
        let source = self.find_file(span);
        let Position { line, column } = source.position(span.start);
        let file = self.has_imports().then(|| source.name.clone());
        Location { file, start: span.start - source.start, end: span.end - source.start, line, column }
    }

    pub fn slice(&self, span: Span) -> &str {
        self.find_file(span).slice(span)
    }
}

impl SourceFile {
    /// Creates a standalone file that starts at offset 0.
    pub fn new(name: &str, text: String) -> SourceFile {
        let offsets = |predicate: fn(u8) -> bool| {
            (0u32..).zip(text.bytes()).filter_map(move |(offset, byte)| predicate(byte).then_some(offset))
        };
        let line_starts = [0].into_iter().chain(offsets(|byte| byte == b'\n').map(|end| end + 1)).collect();
        let continuations = offsets(|byte| byte & 0xC0 == 0x80).collect();
        SourceFile {
            name: name.to_owned(),
            text,
            start: 0,
            imports: BTreeMap::new(),
            line_starts,
            continuations,
        }
    }

    /// Returns the span of the whole file.
    pub fn span(&self) -> Span {
        self.get_span(0..self.text.len())
    }

    /// Returns the empty span after the last character.
    pub fn end(&self) -> Span {
        self.get_span(self.text.len()..self.text.len())
    }

    /// Converts a byte range of `text` to a span.
    pub fn get_span(&self, range: Range<usize>) -> Span {
        Span::new(self.start + range.start as u32, self.start + range.end as u32)
    }

    /// Converts `span` to a byte range of `text`.
    pub fn get_range(&self, span: Span) -> Range<usize> {
        (span.start - self.start) as usize..(span.end - self.start) as usize
    }

    pub fn slice(&self, span: Span) -> &str {
        &self.text[self.get_range(span)]
    }

    pub fn position(&self, offset: u32) -> Position {
        let offset = offset - self.start;
        let line = self.line_starts.partition_point(|&start| start <= offset);
        let characters_before =
            |end: u32| end - self.continuations.partition_point(|&offset| offset < end) as u32;
        let column = characters_before(offset) - characters_before(self.line_starts[line - 1]) + 1;
        Position { line: line as u32, column }
    }

    /// Returns the text of the 1-based `line`, without its line feed.
    pub fn line(&self, line: u32) -> &str {
        let end = self.line_starts.get(line as usize).map_or(self.text.len(), |&next| next as usize - 1);
        &self.text[self.line_starts[line as usize - 1] as usize..end]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn offsets_name_a_file_a_line_and_a_character() {
        let mut sources = Sources::default();
        let first_end = sources.add("first", "ab\n".into()).unwrap().end();
        let x = sources.add("second", "\né→x".into()).unwrap().get_span(6..7);

        assert_eq!(sources.find_file(first_end).name, "first");
        assert_eq!(sources.position(first_end.start), Position { line: 2, column: 1 });
        assert_eq!(sources.slice(x), "x");
        assert_eq!(sources.position(x.start), Position { line: 2, column: 3 });
        assert_eq!([1, 2].map(|line| sources.last().line(line)), ["", "é→x"]);
    }
}
