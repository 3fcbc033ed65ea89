//! Maps code addresses to source functions and lines, through inlined calls.

use std::collections::BTreeMap;
use std::iter::successors;
use std::ops::Range;

use brolga_codegen::CompiledFunction;
use brolga_mir::{Body, DebugLocation, FuncId, Op, Program};
use brolga_syntax::{Sources, Span};
use heck::ToTitleCase;
use indexmap::IndexSet;

use crate::sample::Sample;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct SourceLine {
    /// An index into [`Sources::files`].
    pub file_index: usize,
    pub line: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum FunctionKind {
    Compiled,
    Runtime,
    Collector,
    C,
}

/// A source function, or a part of the runtime. All copies of a function, inlined or not, are the same one.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ProfiledFunction {
    pub kind: FunctionKind,
    pub name: String,
    /// `None` unless it is in the source.
    pub definition: Option<SourceLine>,
}

/// An index into [`CodeTable::functions`].
pub(crate) type FunctionIndex = usize;

const BUILT_IN_FUNCTIONS: [(FunctionKind, &str); 4] = [
    (FunctionKind::Collector, "[garbage collector]"),
    (FunctionKind::Runtime, "[runtime]"),
    (FunctionKind::Compiled, "[top level]"),
    (FunctionKind::Compiled, "[frames omitted]"),
];
const COLLECTOR: FunctionIndex = 0;
const OTHER_RUNTIME: FunctionIndex = 1;
const TOP_LEVEL: FunctionIndex = 2;
const OMITTED_FRAMES: FunctionIndex = 3;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct SourceFrame {
    pub function: FunctionIndex,
    pub line: Option<SourceLine>,
}

/// The instructions from one address up to that of the next entry.
#[derive(Clone, Copy)]
struct CodeEntry {
    /// An index into [`CodeTable::frames`]. `None` in generated code, whose time belongs to its caller.
    innermost_frame: Option<usize>,
    /// What these instructions call outside compiled code.
    native_callee: Option<FunctionIndex>,
}

pub struct CodeTable {
    pub(crate) functions: IndexSet<ProfiledFunction>,
    /// Each frame, with the index of the frame that it is inlined into.
    frames: IndexSet<(SourceFrame, Option<usize>)>,
    entries: BTreeMap<usize, CodeEntry>,
    end_address: usize,
}

impl Default for CodeTable {
    fn default() -> CodeTable {
        let create_function =
            |(kind, name): (_, &str)| ProfiledFunction { kind, name: name.into(), definition: None };
        let functions = BUILT_IN_FUNCTIONS.map(create_function).into();
        CodeTable { functions, frames: IndexSet::new(), entries: BTreeMap::new(), end_address: 0 }
    }
}

impl CodeTable {
    /// Adds `compiled`, which is at `address`. `program` must have the body from which it was generated.
    pub fn add_function(
        &mut self,
        program: &Program,
        sources: &Sources,
        compiled: &CompiledFunction,
        address: usize,
    ) {
        let function = &program.functions[compiled.function];
        let body = function.body();
        let mut add_entry = |offset: u32, location, op: Option<&Op>| {
            let innermost_frame = self.intern_frame(program, sources, compiled.function, body, location);
            let callee = op.and_then(|op| describe_native_callee(program, op));
            let native_callee = callee.map(|callee| self.functions.insert_full(callee).0);
            self.entries.insert(address + offset as usize, CodeEntry { innermost_frame, native_callee });
        };
        add_entry(0, DebugLocation { span: function.span, scope: function.scope, inlined: None }, None);
        // The register allocator's moves at the start of a block have no marker. They belong to the next instruction,
        // because the previous one may be in unrelated code.
        let mut previous_end = None;
        for range in compiled.code.buffer.get_srclocs_sorted() {
            if let Some(marker) = compiled.metadata.markers.get(range.loc.bits() as usize) {
                let start = previous_end.replace(range.end).unwrap_or(range.start);
                add_entry(start, body[marker.inst].location, Some(&body[marker.inst].op));
            }
        }
        self.end_address = self.end_address.max(address + compiled.code.buffer.total_size() as usize);
    }

    fn intern_frame(
        &mut self,
        program: &Program,
        sources: &Sources,
        outermost: FuncId,
        body: &Body,
        location: DebugLocation,
    ) -> Option<usize> {
        let inlined = location.inlined.map(|id| &body.inlined[id]);
        let caller =
            inlined.and_then(|inlined| self.intern_frame(program, sources, outermost, body, inlined.call));
        let function = &program.functions[inlined.map_or(outermost, |inlined| inlined.callee)];
        if function.trace_name.is_none() {
            return caller;
        }
        let find_line = |span: Span| {
            Some(SourceLine {
                file_index: sources.find_file_index(span),
                line: sources.position(span.start).line,
            })
        };
        let (name, definition) = (function.name.clone(), find_line(function.span));
        let (function, _) =
            self.functions.insert_full(ProfiledFunction { kind: FunctionKind::Compiled, name, definition });
        Some(self.frames.insert_full((SourceFrame { function, line: find_line(location.span) }, caller)).0)
    }

    /// All compiled code is in one arena, so no other code is in this range.
    pub(crate) fn address_range(&self) -> Range<usize> {
        self.entries.keys().next().map_or(0..0, |&start| start..self.end_address)
    }

    fn find_entry(&self, address: usize) -> Option<&CodeEntry> {
        self.entries
            .range(..=address)
            .next_back()
            .filter(|_| address < self.end_address)
            .map(|(_, entry)| entry)
    }

    /// Returns the frames of `sample`, innermost first. There is at least one.
    pub(crate) fn resolve_stack(&self, sample: &Sample) -> Vec<SourceFrame> {
        let create_frame = |function| SourceFrame { function, line: None };
        let mut stack = Vec::new();
        let innermost = sample.addresses().first().and_then(|&address| self.find_entry(address));
        let native_callee = innermost.and_then(|entry| entry.native_callee);
        if sample.is_collecting != 0 {
            stack.extend([COLLECTOR].into_iter().chain(native_callee).map(create_frame));
        } else if sample.is_in_native_code != 0 {
            stack.push(create_frame(native_callee.unwrap_or(OTHER_RUNTIME)));
        }
        for (index, &address) in sample.addresses().iter().enumerate() {
            if sample.omission_index() == Some(index) {
                stack.push(create_frame(OMITTED_FRAMES));
            }
            let Some(entry) = self.find_entry(address) else { continue };
            // An outer frame can have called C only if that has called back.
            let callback_caller =
                entry.native_callee.filter(|&callee| self.functions[callee].kind == FunctionKind::C);
            stack.extend(callback_caller.filter(|_| index > 0).map(create_frame));
            let frames = successors(entry.innermost_frame, |&frame| self.frames[frame].1);
            stack.extend(frames.map(|frame| self.frames[frame].0));
        }
        if stack.is_empty() {
            stack.push(create_frame(TOP_LEVEL));
        }
        stack
    }
}

fn describe_native_callee(program: &Program, op: &Op) -> Option<ProfiledFunction> {
    let describe_runtime = |operation: &str| (FunctionKind::Runtime, format!("[runtime: {operation}]"));
    let (kind, name) = match op {
        Op::CallForeign(symbol) | Op::CallNative(symbol) => {
            (FunctionKind::C, format!("[C: {}]", program.text(*symbol)))
        }
        Op::Runtime(function) => describe_runtime(&format!("{function:?}").to_title_case().to_lowercase()),
        Op::Concat | Op::Add(..) => describe_runtime("concatenate strings"),
        Op::EqualStrings | Op::Equal => describe_runtime("compare strings"),
        Op::Number(_) => describe_runtime("arithmetic"),
        Op::NewArray(_) | Op::CopyArray => describe_runtime("allocate elements"),
        Op::AddKey => describe_runtime("add key"),
        Op::StoreElement => describe_runtime("write barrier"),
        Op::CheckStack => describe_runtime("grow stack"),
        Op::Call | Op::Invoke(_) => describe_runtime("resolve call"),
        op if op.is_generic() => describe_runtime("look up property"),
        _ => return None,
    };
    Some(ProfiledFunction { kind, name, definition: None })
}
