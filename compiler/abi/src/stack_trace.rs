//! The source frames of a run-time error.

use std::collections::VecDeque;

use crate::image::SourceRange;

/// A long stack trace keeps this many innermost frames, and as many outermost frames.
const FRAMES_PER_END: usize = 32;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TraceFrame<'a> {
    pub function_name: &'a str,
    pub file_name: &'a str,
    pub range: SourceRange,
}

/// Collects frames in bounded memory, omitting the middle of a deep stack.
#[derive(Default)]
pub struct StackTrace<'a> {
    pub(crate) innermost: Vec<TraceFrame<'a>>,
    pub(crate) outermost: VecDeque<TraceFrame<'a>>,
    pub(crate) omitted_count: usize,
}

impl<'a> StackTrace<'a> {
    /// Adds the caller of the frame that was added last.
    pub fn push_frame(&mut self, frame: TraceFrame<'a>) {
        if self.innermost.len() < FRAMES_PER_END {
            return self.innermost.push(frame);
        }
        if self.outermost.len() == FRAMES_PER_END {
            self.outermost.pop_front();
            self.omitted_count += 1;
        }
        self.outermost.push_back(frame);
    }

    /// Returns the frame in which the error was raised.
    pub fn first(&self) -> Option<&TraceFrame<'a>> {
        self.innermost.first()
    }

    /// Returns the text of the retained frames, with a line for the omitted ones. `format_frames` formats consecutive
    /// frames.
    pub(crate) fn format_lines(
        &self,
        indent: &str,
        format_frames: impl Fn(&[TraceFrame]) -> String,
    ) -> String {
        let outermost = Vec::from(self.outermost.clone());
        if self.omitted_count == 0 {
            return format_frames(&[&self.innermost[..], &outermost].concat());
        }
        let noun = if self.omitted_count == 1 { "call" } else { "calls" };
        let [innermost, outermost] = [&self.innermost, &outermost].map(|frames| format_frames(frames));
        format!("{innermost}{indent}... {} more {noun} ...\n{outermost}", self.omitted_count)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_deep_trace_omits_its_middle_frames() {
        for (depth, expected) in [
            (64, "\n32\n33\n"),
            (65, "\n32\n... 1 more call ...\n34\n"),
            (100, "\n32\n... 36 more calls ...\n69\n"),
        ] {
            let mut trace = StackTrace::default();
            for line in 1..=depth {
                let range = SourceRange { file: 0, start: (line, 1), end: (line, 2) };
                trace.push_frame(TraceFrame { function_name: "f", file_name: "a", range });
            }
            let text = trace.format_lines("", |frames| {
                frames.iter().map(|frame| format!("{}\n", frame.range.start.0)).collect()
            });
            assert!(text.starts_with("1\n") && text.ends_with(&format!("\n{depth}\n")), "{text}");
            assert!(text.contains(expected), "{text}");
        }
    }
}
