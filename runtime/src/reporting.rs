//! Writes the report of a run-time error to standard error, in the style that the environment selects.

#![forbid(unsafe_code)]

use std::borrow::Cow;
use std::io::{self, IsTerminal};
use std::{env, fs};

use brolga_abi::files::normalize_line_endings;
use brolga_abi::image::{SourceText, compute_checksum};
use brolga_abi::message::Explanation;
use brolga_abi::report::{ErrorFormat, Report, ReportStyle};
use brolga_abi::stack_trace::{StackTrace, TraceFrame};

use crate::state::RuntimeState;
use crate::stdio;
use crate::streams::write_until_interrupted;

const BYTE_ORDER_MARK: &str = "\u{FEFF}";

/// Returns the style of errors on standard error. Unless a format is `requested`, a terminal gets the human one.
pub fn select_report_style(requested: Option<ErrorFormat>) -> ReportStyle {
    let is_terminal = io::stderr().is_terminal();
    let read_variable = |name| env::var_os(name).filter(|value| !value.is_empty());
    let supports_color = read_variable("CLICOLOR").map_or_else(
        || read_variable("TERM").is_some_and(|name| name != "dumb") || read_variable("CI").is_some(),
        |value| value != "0",
    );
    ReportStyle {
        format: requested.or(is_terminal.then_some(ErrorFormat::Human)),
        use_color: read_variable("NO_COLOR").is_none()
            && (read_variable("CLICOLOR_FORCE").is_some() || is_terminal && supports_color),
    }
}

/// Returns the text that was compiled, or `None` if its file is unreadable or has changed.
fn load_source_text(source: &SourceText) -> Option<Cow<'_, str>> {
    let (path, length, checksum) = match source {
        SourceText::Embedded(text) => return Some(text.into()),
        SourceText::External { path, length, checksum } => (path, *length, *checksum),
    };
    // A FIFO would block, and a larger file cannot match even if each line ends in CRLF.
    fs::metadata(path)
        .ok()
        .filter(|file| file.is_file() && file.len() <= 2 * length + BYTE_ORDER_MARK.len() as u64)?;
    let text = fs::read_to_string(path).ok()?;
    let text = normalize_line_endings(text.strip_prefix(BYTE_ORDER_MARK).unwrap_or(&text));
    (compute_checksum(&text) == checksum).then(|| text.into())
}

impl RuntimeState {
    pub fn print_error(&mut self, message: &str, explanation: &Explanation) {
        // An I/O error here must not mask the program's error.
        _ = self.output.flush();
        let mut trace = StackTrace::default();
        self.stack.for_each_frame(|frame| {
            let call_site = self.code.find_call_site(frame.return_address);
            for entry in call_site.into_iter().flat_map(|call_site| call_site.source_frames()) {
                trace.push_frame(TraceFrame {
                    function_name: self.get_string(entry.function),
                    file_name: &self.files[entry.range.file as usize].name,
                    range: entry.range,
                });
            }
        });
        let style = select_report_style(self.error_format);
        let source_text = (trace.first().filter(|_| style.format == Some(ErrorFormat::Human)))
            .and_then(|frame| load_source_text(&self.files[frame.range.file as usize].text));
        let report = Report {
            message,
            explanation,
            trace,
            source_text: source_text.as_deref(),
            has_imports: self.has_imports,
            dialect: &self.dialect,
        };
        _ = write_until_interrupted(stdio::stderr(), report.format(style).as_bytes());
    }
}
