//! The state of a running program that compiled code does not access directly.

#![forbid(unsafe_code)]

use std::io;
use std::time::Instant;

use brolga_abi::errors::Outcome;
use brolga_abi::image::{Dialect, SourceInfo, StringIndex};
use brolga_abi::message::Hint;
use brolga_abi::report::ErrorFormat;

use crate::code_map::CodeMap;
use crate::context::ContextPointer;
use crate::debug_shapes::DebugShapeTable;
use crate::debugger_state::DebuggerState;
use crate::handles::HandleTable;
use crate::heap::Heap;
use crate::inspect::PausedProgram;
use crate::key_hasher::KeyHasher;
use crate::observe::{ObserverOptions, ResultFormatter, SharedObserver};
use crate::property_names::PropertyNames;
use crate::reader::HeapReader;
use crate::settings::Settings;
use crate::shapes::Shapes;
use crate::stack::Stack;
use crate::streams::{Input, Output};
use crate::value::Slot;

pub struct RuntimeState {
    pub context: ContextPointer,
    pub dialect: Dialect,
    pub strings: Vec<String>,
    pub hints: Vec<Hint>,
    pub files: Vec<SourceInfo>,
    pub has_imports: bool,
    /// `None` selects the format by whether standard error is a terminal.
    pub error_format: Option<ErrorFormat>,
    pub shapes: Shapes,
    pub debug_shapes: DebugShapeTable,
    pub debugger: DebuggerState,
    pub code: CodeMap,
    /// The globals that may hold a reference.
    pub globals: Vec<Slot>,
    pub handles: HandleTable,
    pub names: PropertyNames,
    pub heap: Heap,
    pub stack: Stack,
    /// The program's arguments, without its name.
    pub arguments: Vec<Vec<u8>>,
    pub key_hasher: KeyHasher,
    pub input: Input,
    pub output: Output,
    pub observer: Option<SharedObserver>,
    pub result_formatter: Option<ResultFormatter>,
    pub start_time: Instant,
    /// The outcome of the current run: `Finished` until an error or an exit.
    pub outcome: Outcome,
}

impl RuntimeState {
    pub fn new(context: ContextPointer, dialect: Dialect, settings: Settings) -> io::Result<RuntimeState> {
        Ok(RuntimeState {
            context,
            debug_shapes: DebugShapeTable::new(&dialect, context.as_ptr() as usize),
            debugger: DebuggerState::default(),
            dialect,
            strings: Vec::new(),
            hints: Vec::new(),
            files: Vec::new(),
            has_imports: false,
            error_format: None,
            shapes: Shapes::new(),
            code: CodeMap::new(),
            globals: Vec::new(),
            handles: HandleTable::default(),
            names: PropertyNames::default(),
            heap: Heap::new(context, settings)?,
            stack: Stack::new(context, settings.stack_reservation)?,
            arguments: Vec::new(),
            key_hasher: KeyHasher::default(),
            input: Input::default(),
            output: Output::new(),
            observer: None,
            result_formatter: None,
            start_time: Instant::now(),
            outcome: Outcome::Finished,
        })
    }

    pub fn set_observer(&mut self, observer: SharedObserver, options: ObserverOptions) {
        self.output.redirect_to_observer(observer.clone(), options.is_unbuffered);
        self.stack.is_deep = options.has_deep_stack;
        if let Some(size) = options.max_nursery_size {
            self.heap.set_max_nursery_size(size);
        }
        self.observer = Some(observer);
    }

    pub fn get_string(&self, index: StringIndex) -> &str {
        &self.strings[index as usize]
    }

    pub fn as_reader(&self) -> HeapReader<'_> {
        HeapReader { dialect: &self.dialect, strings: &self.strings, shapes: &self.shapes }
    }

    pub fn as_paused(&self) -> PausedProgram<'_> {
        PausedProgram::new(self.as_reader(), &self.heap, &self.stack, &self.key_hasher, &self.names)
    }
}
