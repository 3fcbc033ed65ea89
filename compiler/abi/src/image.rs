//! The metadata that describes compiled code to the runtime.
//!
//! A program is one [`Image`]. A REPL adds one for each input, which continues the numbering of strings and shapes.
//! Offsets of statics are relative to the context.

use std::hash::{DefaultHasher, Hasher};

use crate::layout::{Rep, Shape};
use crate::message::Hint;

/// An index into the string table of all loaded images.
pub type StringIndex = u32;

/// The language-specific run-time messages. Each `{}` in a template is a placeholder.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Dialect {
    pub nil_text: String,
    pub negative_zero_text: String,
    /// The text on each side of a dictionary key that is a number.
    pub numeric_key_quote: String,
    /// One line of a stack trace. Placeholders: the line number and the function name.
    pub trace_line: String,
    pub not_callable: String,
    /// Placeholders: the expected and the actual argument count.
    pub wrong_argument_count: String,
    /// Placeholder: the property name.
    pub undefined_property: String,
    /// True if numbers and run-time errors are printed as jlox prints them. The MIR's text format omits it.
    pub is_jlox: bool,
}

impl Dialect {
    /// Returns true if every dictionary key is a string. One that is the printed form of a number is stored as that number.
    pub fn has_string_keys(&self) -> bool {
        !self.numeric_key_quote.is_empty()
    }

    /// The language's term for a dictionary: a map is one whose keys may have any type.
    pub fn dictionary_term(&self) -> &'static str {
        if self.has_string_keys() { "dictionary" } else { "map" }
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Image {
    /// The offset at which this image's statics end.
    pub statics_end: u32,
    /// Names and messages.
    pub strings: Vec<String>,
    pub literals: Vec<Literal>,
    pub globals: Vec<GlobalInfo>,
    pub shapes: Vec<ShapeInfo>,
    /// The loader receives their code addresses in the same order.
    pub functions: Vec<FunctionInfo>,
    /// Whether a linked library writes to C's `stdout`, whose buffer the program's output must then share.
    pub uses_c_stdout: bool,
    pub hints: Vec<Hint>,
    /// The source files that no earlier image has.
    pub files: Vec<SourceInfo>,
    pub has_imports: bool,
    /// Whether the code assumes nothing of the values in variables and objects, so that a debugger may replace them.
    pub is_editable: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct SourceInfo {
    pub name: String,
    pub text: SourceText,
}

#[derive(Clone, Debug, PartialEq)]
pub enum SourceText {
    Embedded(String),
    /// An executable has no source text. It shows the file at `path` only if that has this [`compute_checksum`].
    External {
        path: String,
        length: u64,
        checksum: u64,
    },
}

/// The compiler and its embedded runtime use the same standard library, so they compute the same hash.
pub fn compute_checksum(text: &str) -> u64 {
    let mut hasher = DefaultHasher::new();
    hasher.write(text.as_bytes());
    hasher.finish()
}

/// Each position is a line and a column in characters, which both count from 1. `end` is exclusive.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SourceRange {
    /// An index into the files of all loaded images.
    pub file: u32,
    pub start: (u32, u32),
    pub end: (u32, u32),
}

/// A string literal, which the loader writes into the statics as a flat string.
#[derive(Clone, Debug, PartialEq)]
pub struct Literal {
    pub offset: u32,
    pub text: StringIndex,
}

#[derive(Clone, Debug, PartialEq)]
pub struct GlobalInfo {
    pub offset: u32,
    pub rep: Rep,
    pub initial: u64,
}

#[derive(Clone, Debug, PartialEq)]
pub struct ShapeInfo {
    pub shape: Shape,
    /// The printed form of an object of this shape, unless it is a collection.
    pub text: StringIndex,
    /// In bytes, including the header. Unused for arrays, whose size depends on their capacity.
    pub size: u32,
    /// Every word that holds a value. Words that are not listed have unspecified contents.
    pub fields: Vec<FieldInfo>,
    pub role: Role,
}

#[derive(Clone, Debug, PartialEq)]
pub struct FieldInfo {
    /// Set for a property of an instance.
    pub name: Option<StringIndex>,
    pub offset: u32,
    pub rep: Rep,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Role {
    Plain,
    Closure(ClosureInfo),
    Class(ClassInfo),
    Instance(InstanceInfo),
    /// The list, dictionary or array that natives create.
    Foreign,
    /// An array that stores each number plus [`BIAS`](crate::layout::array::BIAS).
    Biased,
}

#[derive(Clone, Debug, PartialEq)]
pub struct ClosureInfo {
    pub arity: u32,
    /// For a method, the shape of its bound method objects.
    pub bound: Option<Shape>,
    /// For a closure without captures, the offset of the static closure that all its uses share.
    pub static_offset: Option<u32>,
    /// An index into [`Image::functions`], unless the code is never called through a closure.
    pub function: Option<u32>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct ClassInfo {
    pub instance: Shape,
    /// The names of its own methods, in the order in which the class object holds them.
    pub methods: Vec<StringIndex>,
    /// The name of the method, own or inherited, that a call of the class runs on the new instance.
    pub initializer: StringIndex,
}

#[derive(Clone, Debug, PartialEq)]
pub struct InstanceInfo {
    pub methods: Methods,
    /// The offset of an untagged reference to nil or the overflow array, which stores the fields that the shape does
    /// not list. `None` if the shape lists every field.
    pub overflow: Option<u32>,
}

/// How to find an instance's methods.
#[derive(Clone, Debug, PartialEq)]
pub enum Methods {
    /// The name and shape of every method, including inherited ones. Each has a static closure.
    Known(Vec<(StringIndex, Shape)>),
    /// Through the class, an untagged reference at `offset`. If the declaration `runs_once`, all instances of
    /// the shape share their class, so a method with a static closure may be cached.
    ThroughClass { offset: u32, runs_once: bool },
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct FunctionInfo {
    pub code_size: u32,
    /// The maximum size of one stack frame, in bytes.
    pub frame_size: u32,
    /// Boxed variables that are roots at every call: the frame-pointer offset of the lowest, and a count.
    pub variables: (i32, u32),
    /// Sorted by offset.
    pub calls: Vec<CallSite>,
    pub roots: Vec<StackRoot>,
    pub trace: Vec<TraceEntry>,
}

/// A call that can collect or fail.
#[derive(Clone, Debug, PartialEq)]
pub struct CallSite {
    /// The return address, from the start of the function.
    pub offset: u32,
    /// This call's stack map, as a start and an end in [`FunctionInfo::roots`].
    pub roots: (u32, u32),
    /// The index of the innermost source frame in [`FunctionInfo::trace`]. `None` in code that stack traces omit.
    pub trace: Option<u32>,
    /// The template of [`Stub::Fail`](crate::context::Stub::Fail) at this call site, and its number of operands.
    pub message: Option<(StringIndex, u32)>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct StackRoot {
    /// Relative to the frame pointer.
    pub offset: i32,
    /// `Boxed` or `Ref`.
    pub rep: Rep,
}

/// One line of a stack trace. With inlining, a machine frame has a chain of several.
#[derive(Clone, Debug, PartialEq)]
pub struct TraceEntry {
    pub function: StringIndex,
    pub range: SourceRange,
    pub caller: Option<u32>,
}
