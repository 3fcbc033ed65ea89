//! Raises and formats run-time errors.

use brolga_abi::message::{Explanation, format_message};
use brolga_abi::report::{Report, ReportStyle};
use brolga_abi::stack_trace::{StackTrace, TraceFrame};
use brolga_mir::locate_span;
use brolga_syntax::Sources;

use crate::formatting::HeapReader;
use crate::state::Interpreter;
use crate::stop::Stop;
use crate::value::Value;

impl Interpreter<'_> {
    /// Returns the run-time error that has `template` and `operands`, and keeps its explanation for the report.
    pub(crate) fn raise_error(&mut self, template: &str, operands: &[Value]) -> Stop {
        let message = match format_message(template, operands, |operand| self.format_value(operand)) {
            Ok(message) => message,
            Err(stop) => return stop,
        };
        self.explanation = Explanation::compute(&HeapReader(self), template, operands, &self.program.hints);
        Stop::Failed(message)
    }

    /// Returns the text for standard error of the run-time error that ended the run, whose message is `message`.
    pub fn format_error(&self, message: &str, sources: &Sources, style: ReportStyle) -> String {
        let mut trace = StackTrace::default();
        for (function, location) in self.list_frames() {
            if let Some(name) = self.program.functions[function].trace_name {
                trace.push_frame(TraceFrame {
                    function_name: self.program.text(name),
                    file_name: &sources.find_file(location.span).name,
                    range: locate_span(sources, location.span),
                });
            }
        }
        let report = Report {
            message,
            explanation: &self.explanation,
            source_text: trace.first().map(|frame| &*sources.files()[frame.range.file as usize].text),
            trace,
            has_imports: sources.has_imports(),
            dialect: &self.program.dialect,
        };
        report.format(style)
    }
}
