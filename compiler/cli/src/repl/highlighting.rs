//! Syntax highlighting of the line that is being edited.

use std::ops::Range;

use brolga_driver::{Language, TokenClass};
use brolga_syntax::SourceFile;
use clap::builder::styling::{AnsiColor, Style};

use super::commands::{self, Argument};

/// Tokenizes a line as the continuation of the input's earlier lines.
pub struct LineLexer {
    language: &'static Language,
    /// The earlier lines, if a string, template or comment in them may continue on this one.
    context: String,
    is_first_line: bool,
}

impl LineLexer {
    /// Each line of `earlier_lines` ends in a line feed.
    pub fn new(language: &'static Language, earlier_lines: &str) -> LineLexer {
        let mut lexer = LineLexer { language, context: String::new(), is_first_line: true };
        let tokens = lexer.classify_tokens(earlier_lines);
        let may_continue = |(class, range): &(TokenClass, Range<usize>)| match class {
            TokenClass::String => {
                range.end == earlier_lines.len() || earlier_lines[range.clone()].ends_with("${")
            }
            TokenClass::Comment => range.end == earlier_lines.len(),
            _ => false,
        };
        if tokens.iter().any(may_continue) {
            lexer.context = earlier_lines[find_code_start(earlier_lines)..].to_owned();
        }
        LineLexer { is_first_line: earlier_lines.is_empty(), ..lexer }
    }

    /// Returns the class and the byte range of each token and comment in the source code of `line`.
    pub fn classify_tokens(&self, line: &str) -> Vec<(TokenClass, Range<usize>)> {
        let code_start = if self.is_first_line { find_code_start(line) } else { 0 };
        let file = SourceFile::new("", [&self.context, &line[code_start..]].concat());
        let to_line_offset = |offset: u32| (offset as usize).saturating_sub(self.context.len()) + code_start;
        let tokens = self.language.frontend.classify_tokens(&file).into_iter();
        let ranges =
            tokens.map(|(class, span)| (class, to_line_offset(span.start)..to_line_offset(span.end)));
        ranges.filter(|(_, range)| !range.is_empty()).collect()
    }

    /// Returns `line` with ANSI colours.
    pub fn highlight_line(&self, line: &str) -> String {
        let (mut text, mut offset) = (String::new(), 0);
        for (class, range) in self.classify_tokens(line) {
            let style = get_style(class);
            text += &format!("{}{style}{}{style:#}", &line[offset..range.start], &line[range.clone()]);
            offset = range.end;
        }
        text + &line[offset..]
    }
}

/// Returns the offset in `input` of its source code, which follows the name of a command. Returns the length of `input`
/// if the command takes no code.
fn find_code_start(input: &str) -> usize {
    let Some((name, argument)) = commands::split_command(input) else { return 0 };
    match commands::find_command(name).map(|command| command.argument) {
        None | Some(Argument::None | Argument::File) => input.len(),
        Some(_) => input.trim_end().len() - argument.len(),
    }
}

fn get_style(class: TokenClass) -> Style {
    match class {
        TokenClass::Keyword => AnsiColor::Magenta.on_default(),
        TokenClass::Number => AnsiColor::Cyan.on_default(),
        TokenClass::String => AnsiColor::Green.on_default(),
        TokenClass::Comment => Style::new().dimmed(),
        TokenClass::Name | TokenClass::Other => Style::new(),
    }
}
