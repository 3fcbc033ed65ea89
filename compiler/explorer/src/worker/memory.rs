//! The stack and the heap of a paused run, as panels of named values.

use brolga_abi::layout::ObjectKind;
use brolga_abi::message::escape_controls;
use brolga_driver::quote_string;
use brolga_interpreter::{Frame, Interpreter, Value};
use brolga_mir::call_graph::get_callee;
use brolga_mir::{
    DebugLocation, DebugType, Field, GlobalId, Role, StoredVariable, VariableId, VariableStorage,
    VariableTable,
};
use brolga_syntax::Span;
use serde::Serialize;

use super::stepper::{StepKind, Stepper, is_visible};

/// These keep the diagram readable.
const MAX_FRAMES: usize = 24;
const MAX_VARIABLES: usize = 64;
const MAX_OBJECTS: usize = 48;
const MAX_CHILDREN: usize = 16;
const MAX_TEXT_BYTES: usize = 40;
const MAX_FULL_TEXT_BYTES: usize = 2000;

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Memory {
    /// The globals, then the frames from the outermost.
    stack: Vec<Panel>,
    /// The objects that the stack reaches, breadth first.
    heap: Vec<Panel>,
}

/// A stack frame or a heap object.
#[derive(Default, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
struct Panel {
    /// The same at every step.
    id: String,
    title: String,
    span: Option<Span>,
    slots: Vec<Slot>,
    /// The number of slots that are not included.
    omitted: usize,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
struct Slot {
    name: String,
    text: String,
    /// A longer text, for a string that `text` cuts.
    full: Option<String>,
    /// An index into the heap, for a value that is drawn there.
    object: Option<usize>,
}

struct NamedValue {
    name: String,
    value: Value,
    debug_type: DebugType,
}

impl NamedValue {
    fn new(name: impl ToString, value: Value, debug_type: DebugType) -> NamedValue {
        NamedValue { name: name.to_string(), value, debug_type }
    }
}

pub struct MemoryReader<'a> {
    pub stepper: &'a Stepper<'a>,
    pub variables: &'a VariableTable,
}

impl<'a> MemoryReader<'a> {
    fn interpreter(&self) -> &'a Interpreter<'a> {
        &self.stepper.interpreter
    }

    pub fn read_memory(&self) -> Memory {
        let mut objects = Vec::new();
        let stack = self.build_stack_panels(&mut objects);
        let mut heap = Vec::new();
        while let Some(&object) = objects.get(heap.len()) {
            heap.push(self.build_object_panel(object, &mut objects));
        }
        Memory { stack, heap }
    }

    /// Here and below, `objects` are those that get a panel. Each slot adds the object that it refers to.
    fn build_stack_panels(&self, objects: &mut Vec<Value>) -> Vec<Panel> {
        let (interpreter, program) = (self.interpreter(), self.interpreter().program());
        let frames = interpreter.frames().iter().enumerate().filter(|(_, frame)| is_visible(program, frame));
        let mut panels = Vec::new();
        // The innermost frames come first, so that their objects are drawn if there are too many.
        for (depth, frame) in frames.clone().rev().take(MAX_FRAMES) {
            let step_inst = self.stepper.inst.filter(|_| depth + 1 == interpreter.frames().len());
            let location = frame.body[step_inst.unwrap_or(frame.current_inst())].location;
            let title = program.functions[frame.function].name.clone();
            let mut panel = self.build_variables_panel(self.list_variables(frame, location), objects);
            let result = step_inst.and_then(|inst| self.read_call_result(frame, inst));
            panel.slots.extend(result.map(|result| self.build_slot(result, objects)));
            panels.push(Panel {
                id: format!("frame {depth} {title}"),
                title,
                span: Some(location.span),
                ..panel
            });
        }
        if let omitted_count @ 1.. = frames.count() - panels.len() {
            let title = format!("{omitted_count} more frames");
            panels.push(Panel { id: "more frames".to_owned(), title, ..Panel::default() });
        }
        let globals = self.list_globals();
        if !globals.is_empty() {
            let panel = self.build_variables_panel(globals, objects);
            panels.push(Panel { id: "globals".to_owned(), title: "Globals".to_owned(), ..panel });
        }
        panels.reverse();
        panels
    }

    fn build_variables_panel(&self, variables: Vec<NamedValue>, objects: &mut Vec<Value>) -> Panel {
        let omitted = variables.len().saturating_sub(MAX_VARIABLES);
        let slots =
            variables.into_iter().take(MAX_VARIABLES).map(|it| self.build_slot(it, objects)).collect();
        Panel { slots, omitted, ..Panel::default() }
    }

    fn build_object_panel(&self, object: Value, objects: &mut Vec<Value>) -> Panel {
        let (child_count, children) = self.list_children(object, objects);
        let slots: Vec<Slot> = children.into_iter().map(|child| self.build_slot(child, objects)).collect();
        let title = self.format_value(object, MAX_TEXT_BYTES);
        Panel { id: title.clone(), title, span: None, omitted: child_count - slots.len(), slots }
    }

    fn build_slot(
        &self,
        NamedValue { name, value, debug_type }: NamedValue,
        objects: &mut Vec<Value>,
    ) -> Slot {
        let symbol = if let Value::Int(int) = value {
            debug_type.format_symbol(self.interpreter().program(), int.into())
        } else {
            None
        };
        // Reaching the start of a rope takes time, so this reads it once.
        let bytes =
            self.interpreter().read_string(value).map(|it| Vec::from_iter(it.take(2 * MAX_FULL_TEXT_BYTES)));
        let quote = |max_bytes| bytes.as_ref().map(|bytes| quote_string(bytes.iter().copied(), max_bytes));
        let text = symbol.or(quote(MAX_TEXT_BYTES)).unwrap_or_else(|| self.format_result(value));
        let full = quote(MAX_FULL_TEXT_BYTES).filter(|full| *full != text);
        Slot { name, text, full, object: self.add_object(value, objects) }
    }

    /// Returns the index of `value` in `objects`, if it gets a panel.
    fn add_object(&self, value: Value, objects: &mut Vec<Value>) -> Option<usize> {
        self.interpreter().get_serial(value)?;
        objects.iter().position(|&object| object == value).or_else(|| {
            (objects.len() < MAX_OBJECTS).then(|| objects.push(value)).map(|()| objects.len() - 1)
        })
    }

    fn list_globals(&self) -> Vec<NamedValue> {
        let read_global = |&id: &GlobalId| {
            let (global, value) =
                (&self.interpreter().program().globals[id], self.interpreter().read_global(id));
            is_defined(value).then_some(NamedValue::new(&global.name, value, global.debug_type?))
        };
        self.variables.globals.iter().filter_map(read_global).collect()
    }

    fn list_variables(&self, frame: &Frame, location: DebugLocation) -> Vec<NamedValue> {
        let (interpreter, program) = (self.interpreter(), self.interpreter().program());
        let read_variable = |(id, local): StoredVariable| {
            let variable = &program.variables[id];
            let value = match variable.storage {
                VariableStorage::Global(global) => interpreter.read_global(global),
                VariableStorage::Local => interpreter.read_local(frame, local?),
                VariableStorage::Cell(_) => {
                    interpreter.read_field(interpreter.read_local(frame, local?), Field::Contents)?
                }
            };
            is_defined(value).then(|| NamedValue::new(&variable.name, value, variable.debug_type))
        };
        self.variables.list_visible(program, location).into_iter().filter_map(read_variable).collect()
    }

    /// Returns the value that `frame` is about to return, or that its call `inst` has returned.
    fn read_call_result(&self, frame: &Frame, inst: brolga_mir::Value) -> Option<NamedValue> {
        let (name, result, function) = match self.stepper.kind {
            StepKind::Return => ("returns", frame.body[inst].args[0], Some(frame.function)),
            StepKind::CallReturned => ("call returned", inst, get_callee(&frame.body[inst])),
            _ => return None,
        };
        let functions = &self.interpreter().program().functions;
        let debug_type =
            function.map_or(DebugType::Dynamic, |function| functions[function].result_debug_type);
        Some(NamedValue::new(name, self.interpreter().read_result(frame, result), debug_type))
    }

    /// Returns the number of elements, entries, fields or captured variables of `object`, and the first few.
    fn list_children(&self, object: Value, objects: &mut Vec<Value>) -> (usize, Vec<NamedValue>) {
        let (interpreter, program) = (self.interpreter(), self.interpreter().program());
        let shape = interpreter.get_shape(object).expect("only an object has a panel");
        let mut children: Vec<(String, Value)> = match program.shape(shape).role {
            Role::Closure { function, .. } => {
                let read_capture = |&(variable, index): &(VariableId, usize)| {
                    let value = interpreter.read_field(object, Field::Capture(index as u32))?;
                    let contents = interpreter.read_field(value, Field::Contents).unwrap_or(value);
                    Some((program.variables[variable].name.clone(), contents))
                };
                self.variables.captures[function].iter().filter_map(read_capture).collect()
            }
            Role::Instance { .. } => {
                let properties = interpreter.list_properties(object).into_iter();
                properties
                    .map(|(name, value)| (escape_controls(program.text(name)).to_string(), value))
                    .collect()
            }
            _ => {
                let name_item = |(index, (key, value)): (usize, (Option<Value>, Value))| {
                    (key.map_or_else(|| index.to_string(), |key| self.format_key(key, objects)), value)
                };
                interpreter.list_items(object).take(MAX_CHILDREN).enumerate().map(name_item).collect()
            }
        };
        let child_count = interpreter.count_items(object).max(children.len());
        children.truncate(MAX_CHILDREN);
        (
            child_count,
            children
                .into_iter()
                .map(|(name, value)| NamedValue::new(name, value, DebugType::Dynamic))
                .collect(),
        )
    }

    /// A key is a name, so it is not cut where a value would be.
    fn format_key(&self, key: Value, objects: &mut Vec<Value>) -> String {
        self.add_object(key, objects);
        let dialect = &self.interpreter().program().dialect;
        let quote = if let Value::Number(_) = key { &dialect.numeric_key_quote } else { "" };
        format!("{quote}{}{quote}", self.format_value(key, MAX_FULL_TEXT_BYTES))
    }

    pub fn format_result(&self, value: Value) -> String {
        self.format_value(value, MAX_TEXT_BYTES)
    }

    /// Returns a text such as `1.5`, `"text"`, `<fn f>` or `Node#3`.
    fn format_value(&self, value: Value, max_text_bytes: usize) -> String {
        let interpreter = self.interpreter();
        if let Some(bytes) = interpreter.read_string(value) {
            return quote_string(bytes, max_text_bytes);
        }
        match (value, interpreter.get_shape(value), interpreter.get_serial(value)) {
            (_, Some(shape), Some(serial)) => {
                format!("{}#{serial}", interpreter.program().get_object_name(shape))
            }
            (_, Some(shape), _) if shape.kind() == ObjectKind::Cell => "cell".to_owned(),
            (_, Some(shape), _) if shape.kind() == ObjectKind::Array => "array".to_owned(),
            (Value::Absent, ..) => "absent".to_owned(),
            // A language may print -0 as 0.
            (Value::Number(number), ..) if number.to_bits() == (-0.0f64).to_bits() => "-0".to_owned(),
            _ => interpreter.format_scalar(value).unwrap_or_default(),
        }
    }
}

fn is_defined(value: Value) -> bool {
    !matches!(value, Value::Absent | Value::Uninitialized)
}
