//! Lays out a source line, and the underline of a range in it, for a terminal.

use crate::image::SourceRange;
use crate::message::is_terminal_control;

/// A longer line is cut to this many characters around the start of the range.
const MAX_CHARACTERS: usize = 120;
const ELLIPSIS: &str = "...";
const TAB: &str = "    ";

pub struct Excerpt {
    pub line: String,
    /// The number of terminal cells before the underline.
    pub indent: usize,
    /// The number of terminal cells to underline.
    pub width: usize,
}

impl Excerpt {
    /// Returns the first line of `range` in `source`, or `None` if there is no such line.
    pub fn new(source: &str, range: SourceRange) -> Option<Excerpt> {
        let line = source.split('\n').nth(range.start.0 as usize - 1)?.trim_end();
        let (length, start) = (line.chars().count(), range.start.1 as usize - 1);
        let end = if range.end.0 == range.start.0 { range.end.1 as usize - 1 } else { length };
        let first = start.saturating_sub(MAX_CHARACTERS / 2).min(length.saturating_sub(MAX_CHARACTERS));

        let prefix = if first > 0 { ELLIPSIS } else { "" };
        let mut excerpt = Excerpt { line: prefix.to_owned(), indent: prefix.len(), width: 0 };
        for (index, character) in line.chars().enumerate().skip(first).take(MAX_CHARACTERS) {
            let width = excerpt.push_character(character);
            if index < start {
                excerpt.indent += width;
            } else if index < end {
                excerpt.width += width;
            }
        }
        if first + MAX_CHARACTERS < length {
            excerpt.line.push_str(ELLIPSIS);
        }
        excerpt.width = excerpt.width.max(1);
        Some(excerpt)
    }

    /// Appends a printable form of `character`. Returns its width in cells.
    fn push_character(&mut self, character: char) -> usize {
        if character == '\t' {
            self.line.push_str(TAB);
            return TAB.len();
        }
        self.line.push(if is_terminal_control(character) { char::REPLACEMENT_CHARACTER } else { character });
        get_cell_width(character)
    }
}

/// Approximates Unicode's width property by the main blocks of combining and of wide characters.
fn get_cell_width(character: char) -> usize {
    match u32::from(character) {
        0x0300..=0x036F | 0x200B..=0x200F | 0x20D0..=0x20FF | 0x3099..=0x309A | 0xFE00..=0xFE0F => 0,
        0x1100..=0x115F
        | 0x2E80..=0xA4CF
        | 0xAC00..=0xD7A3
        | 0xF900..=0xFAFF
        | 0xFE30..=0xFE6F
        | 0xFF01..=0xFF60
        | 0xFFE0..=0xFFE6
        | 0x1F300..=0x1F64F
        | 0x1F680..=0x1F6FF
        | 0x1F900..=0x1FAFF
        | 0x20000..=0x3FFFD => 2,
        _ => 1,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn lay_out(source: &str, start: (u32, u32), end: (u32, u32)) -> (String, usize, usize) {
        let Excerpt { line, indent, width } =
            Excerpt::new(source, SourceRange { file: 0, start, end }).unwrap();
        (line, indent, width)
    }

    #[test]
    fn the_underline_is_measured_in_terminal_cells() {
        assert_eq!(lay_out("a\n\t漢\x1b xy\r\n", (2, 5), (2, 7)), ("    漢\u{FFFD} xy".to_owned(), 8, 2));
        assert_eq!(lay_out("ab cd\nef", (1, 4), (2, 2)), ("ab cd".to_owned(), 3, 2));
    }

    #[test]
    fn a_long_line_is_cut_around_the_range() {
        let (line, indent, width) = lay_out(&format!("{0}XY{0}", "a".repeat(500)), (1, 501), (1, 503));
        assert_eq!(line, format!("...{}XY{}...", "a".repeat(60), "a".repeat(58)));
        assert_eq!(&line[indent..indent + width], "XY");
    }
}
