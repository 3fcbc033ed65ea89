//! The debuggee's state at one step.

use std::fmt;

use brolga_runtime::Outcome;
use brolga_syntax::Span;
use serde::{Deserialize, Serialize};

/// Object IDs are assigned from 1 in allocation order, so they are stable across steps.
pub type ObjectId = u64;

/// A line of one of the program's files.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct SourceLine {
    /// The index of the file. The main file has index 0.
    pub file: usize,
    /// The 1-based line number.
    pub number: u32,
}

/// A step of the run, with its source location.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Position {
    /// The 1-based step number.
    pub step: u64,
    pub kind: StepKind,
    pub span: Span,
    pub line: u32,
    /// The name of the innermost function.
    pub function: String,
    /// The number of stack frames.
    pub depth: u32,
    /// The number of bytes written to standard output and standard error.
    pub output_length: u64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum StepKind {
    /// A statement or loop test is about to run.
    Statement,
    /// A function is about to return.
    Leave,
    /// A call has just returned.
    Back,
    /// The last step.
    End(Ending),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Ending {
    Finished,
    Exited(i32),
    /// With the run-time error's message.
    Failed(String),
    /// The recording was interrupted or killed here.
    Stopped,
    /// The replay diverged from the recording.
    Diverged(String),
}

impl Position {
    pub fn ending(&self) -> Option<&Ending> {
        if let StepKind::End(ending) = &self.kind { Some(ending) } else { None }
    }
}

impl Ending {
    pub fn is_failure(&self) -> bool {
        matches!(self, Ending::Failed(_) | Ending::Diverged(_))
    }

    /// Returns the corresponding process exit status.
    pub fn status(&self) -> i32 {
        let outcome = match *self {
            Ending::Finished => Outcome::Finished,
            Ending::Exited(status) => Outcome::Exited(status),
            Ending::Failed(_) | Ending::Diverged(_) => Outcome::Failed,
            Ending::Stopped => Outcome::Interrupted,
        };
        outcome.status()
    }
}

impl fmt::Display for Ending {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Ending::Finished => write!(formatter, "The program has finished."),
            Ending::Exited(status) => write!(formatter, "The program exits with status {status}."),
            Ending::Failed(message) => write!(formatter, "Run-time error: {message}"),
            Ending::Stopped => write!(formatter, "The recording was stopped here."),
            Ending::Diverged(reason) => {
                write!(formatter, "The replay diverged from the recording: {reason}.")
            }
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct State {
    pub position: Position,
    /// Innermost first, and at most [`Limits::frames`].
    pub frames: Vec<Frame>,
    pub globals: Vec<Variable>,
    /// The objects reachable from the variables, in breadth-first order.
    pub heap: Vec<Object>,
    /// True if [`Limits::objects`] truncated `heap`.
    pub is_heap_cut: bool,
    /// The return value, at [`StepKind::Leave`] and [`StepKind::Back`].
    pub result: Option<Value>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Frame {
    pub function: String,
    /// The current source span. For a caller's frame, this is the call site.
    pub span: Span,
    pub line: u32,
    /// The parameters, with their values at entry.
    pub arguments: Vec<Variable>,
    /// The variables in scope, including parameters, with their current values.
    pub variables: Vec<Variable>,
}

/// A variable, field, element or entry.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Variable {
    pub name: String,
    pub value: Value,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Value {
    pub kind: ValueKind,
    /// Such as `1.5`, `"text"`, `<fn f>` or `Node#3`. A string is quoted as in JSON.
    pub text: String,
    /// Set if the value is an object with children.
    pub object: Option<Summary>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ValueKind {
    Nil,
    Boolean,
    Number,
    String,
    /// A character, or a literal of an enumeration.
    Symbol,
    Function,
    Class,
    Instance,
    List,
    Dictionary,
    /// A value that no expression of the language yields.
    Internal,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Summary {
    pub id: ObjectId,
    /// The number of children.
    pub size: usize,
    /// The first few children, such as `[1, 2, 3]` or `{next: Node#2}`.
    pub preview: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Object {
    pub value: Value,
    /// At most [`Limits::parts`].
    pub parts: Vec<Variable>,
}

/// Size limits for a [`State`].
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Limits {
    pub frames: usize,
    pub objects: usize,
    /// The maximum number of children per object.
    pub parts: usize,
    /// The maximum number of bytes per string.
    pub text: usize,
}

impl Default for Limits {
    fn default() -> Limits {
        Limits { frames: 64, objects: 64, parts: 32, text: 200 }
    }
}

impl fmt::Display for Value {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match &self.object {
            Some(summary) => write!(formatter, "{} {}", self.text, summary.preview),
            None => formatter.write_str(&self.text),
        }
    }
}

/// Formats a call with its arguments, as in `fib(n = 3)`.
pub(crate) fn format_call(function: &str, arguments: &[Variable]) -> String {
    let arguments: Vec<String> =
        arguments.iter().map(|argument| format!("{} = {}", argument.name, argument.value.text)).collect();
    format!("{function}({})", arguments.join(", "))
}
