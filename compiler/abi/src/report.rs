//! The formats of a run-time error. They follow those of compile errors, and add the stack trace.

use std::fmt::Write;

use crate::excerpt::Excerpt;
use crate::image::Dialect;
use crate::message::{Explanation, escape_controls, fill_template};
use crate::stack_trace::{StackTrace, TraceFrame};

const RED: &str = "\x1b[1m\x1b[91m";
const BLUE: &str = "\x1b[1m\x1b[94m";
const BOLD: &str = "\x1b[1m";
const RESET: &str = "\x1b[0m";

/// A format that the user can request.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorFormat {
    Human,
    Short,
    Json,
}

impl ErrorFormat {
    pub const ALL: [ErrorFormat; 3] = [ErrorFormat::Human, ErrorFormat::Short, ErrorFormat::Json];

    pub fn name(self) -> &'static str {
        match self {
            ErrorFormat::Human => "human",
            ErrorFormat::Short => "short",
            ErrorFormat::Json => "json",
        }
    }

    pub fn from_name(name: &str) -> Option<ErrorFormat> {
        ErrorFormat::ALL.into_iter().find(|format| format.name() == name)
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub struct ReportStyle {
    /// `None` selects the traditional format: the message, and the dialect's line for each frame.
    pub format: Option<ErrorFormat>,
    pub use_color: bool,
}

pub struct Report<'a> {
    pub message: &'a str,
    pub explanation: &'a Explanation,
    pub trace: StackTrace<'a>,
    /// The text of the innermost frame's file, if it is available.
    pub source_text: Option<&'a str>,
    /// Whether the program has several files, so that the traditional format names them.
    pub has_imports: bool,
    pub dialect: &'a Dialect,
}

impl Report<'_> {
    /// Returns the text for standard error, which ends in a line feed.
    pub fn format(&self, style: ReportStyle) -> String {
        match style.format {
            _ if self.dialect.is_jlox => self.format_jlox(),
            None => self.format_traditional(),
            Some(ErrorFormat::Human) => self.format_human(style.use_color),
            Some(ErrorFormat::Short) => self.format_short(),
            Some(ErrorFormat::Json) => self.format_json(),
        }
    }

    fn format_traditional(&self) -> String {
        let format_frame = |frame: &TraceFrame| {
            let mut line = frame.range.start.0.to_string();
            if self.has_imports {
                _ = write!(line, " of {}", frame.file_name);
            }
            fill_template(&self.dialect.trace_line, &[&line, frame.function_name]) + "\n"
        };
        let frames = self.trace.format_lines("", |frames| frames.iter().map(format_frame).collect());
        format!("{}\n{frames}", self.message)
    }

    fn format_jlox(&self) -> String {
        let line = self.trace.first().map(|frame| format!("[line {}]\n", frame.range.start.0));
        format!("{}\n{}", self.message, line.unwrap_or_default())
    }

    fn format_short(&self) -> String {
        let location = self.trace.first().map(|frame| format_location(frame) + ": ");
        format!("{}error: {}\n", location.unwrap_or_default(), escape_controls(self.message))
    }

    fn format_human(&self, use_color: bool) -> String {
        let paint =
            |style: &str, text: &str| if use_color { [style, text, RESET].concat() } else { text.to_owned() };
        let message = self.message.split('\n').map(escape_controls).collect::<Vec<_>>().join("\n       ");
        let mut text = paint(RED, "error") + &paint(BOLD, &format!(": {message}")) + "\n";
        let Some(frame) = self.trace.first() else { return text };

        let line_number = frame.range.start.0.to_string();
        let (margin, bar) = (" ".repeat(line_number.len()), paint(BLUE, "|"));
        _ = writeln!(text, "{margin}{} {}", paint(BLUE, "-->"), format_location(frame));
        let mut label = self.explanation.label.as_ref();
        if let Some(excerpt) = self.source_text.and_then(|source| Excerpt::new(source, frame.range)) {
            let mut underline = "^".repeat(excerpt.width);
            underline.extend(label.take().into_iter().flat_map(|label| [" ", label]));
            _ = writeln!(text, "{margin} {bar}\n{} {bar} {}", paint(BLUE, &line_number), excerpt.line);
            _ = writeln!(text, "{margin} {bar} {}{}", " ".repeat(excerpt.indent), paint(RED, &underline));
        }
        _ = writeln!(text, "{margin} {bar}");
        let mut write_footer = |title: &str, footer: &str| {
            _ = writeln!(text, "{margin} {} {}: {footer}", paint(BLUE, "="), paint(BOLD, title));
        };
        label.into_iter().for_each(|label| write_footer("note", label));
        self.explanation.help.iter().for_each(|help| write_footer("help", help));

        const TRACE_TITLE: &str = "trace";
        let indent = margin.clone() + &" ".repeat(" = : ".len() + TRACE_TITLE.len());
        let frames = self.trace.format_lines(&indent, |frames| format_repeated_frames(frames, &indent));
        write_footer(TRACE_TITLE, frames.trim());
        text
    }

    fn format_json(&self) -> String {
        let location = self
            .trace
            .first()
            .map_or_else(|| r#""file":null,"start":null,"end":null"#.to_owned(), format_json_location);
        let label = (self.explanation.label.as_ref())
            .map(|label| format!(r#"{{"message":{},{location}}}"#, quote_json(label)));
        let format_frame = |frame: &TraceFrame| {
            format!(r#"{{"function":{},{}}}"#, quote_json(frame.function_name), format_json_location(frame))
        };
        let frames: Vec<_> =
            self.trace.innermost.iter().chain(&self.trace.outermost).map(format_frame).collect();
        format!(
            r#"{{"severity":"error","message":{},{location},"labels":[{}],"help":{},"trace":[{}],"omitted_frames":{}}}"#,
            quote_json(self.message),
            label.unwrap_or_default(),
            self.explanation.help.as_deref().map_or_else(|| "null".to_owned(), quote_json),
            frames.join(","),
            self.trace.omitted_count,
        ) + "\n"
    }
}

/// `FILE:LINE:COLUMN`
fn format_location(frame: &TraceFrame) -> String {
    let (line, column) = frame.range.start;
    format!("{}:{line}:{column}", escape_controls(frame.file_name))
}

/// Formats one line for each run of equal frames.
fn format_repeated_frames(frames: &[TraceFrame], indent: &str) -> String {
    let format_run = |run: &[TraceFrame]| {
        let count = if run.len() > 1 { format!(" ({} times)", run.len()) } else { String::new() };
        format!("{indent}{} in {}{count}\n", format_location(&run[0]), escape_controls(run[0].function_name))
    };
    frames.chunk_by(PartialEq::eq).map(format_run).collect()
}

/// Formats the members `file`, `start` and `end`.
fn format_json_location(frame: &TraceFrame) -> String {
    let [start, end] = [frame.range.start, frame.range.end]
        .map(|(line, column)| format!(r#"{{"line":{line},"column":{column}}}"#));
    format!(r#""file":{},"start":{start},"end":{end}"#, quote_json(frame.file_name))
}

fn quote_json(text: &str) -> String {
    let mut quoted = String::from('"');
    for character in text.chars() {
        match character {
            '"' | '\\' => quoted.extend(['\\', character]),
            _ if character.is_control() => _ = write!(quoted, "\\u{:04x}", u32::from(character)),
            _ => quoted.push(character),
        }
    }
    quoted + "\""
}
