//! A source-level view of a paused program: frames, variables, and the children of objects.

use brolga_abi::layout::ObjectKind;
use brolga_driver::value_view;
use brolga_jit::FunctionMap;
use brolga_mir::{
    DebugLocation, DebugType, FuncId, GlobalId, Local, Role, StoredVariable, VariableId, VariableStorage,
};
use brolga_runtime::observe::{PausedProgram, ValueRef};

use super::LoadedProgram;
use crate::ObjectId;
use crate::debuggee::Debuggee;
use crate::instrument::is_visible;
use crate::protocol::StorageLocation;

pub struct ProgramView<'a> {
    target: &'static LoadedProgram,
    pub debuggee: &'static Debuggee,
    pub paused: PausedProgram<'a>,
    /// True if the innermost frame is hidden because its function has returned.
    has_returned: bool,
}

#[derive(Clone, Copy)]
pub struct StackFrame {
    map: &'static FunctionMap,
    pointer: usize,
    pub location: DebugLocation,
    /// The call depth, where the outermost frame is 1.
    pub depth: u32,
}

/// A value with its debug type and storage location.
#[derive(Clone)]
pub struct TypedValue<'a> {
    pub value: ValueRef<'a>,
    pub debug_type: DebugType,
    pub location: Option<StorageLocation>,
}

impl<'a> From<ValueRef<'a>> for TypedValue<'a> {
    fn from(value: ValueRef<'a>) -> TypedValue<'a> {
        TypedValue { value, debug_type: DebugType::Dynamic, location: None }
    }
}

/// The name of an object's child.
pub enum ChildName<'a> {
    /// The name of a captured variable.
    Capture(String),
    Member(value_view::ChildName<'a>),
}

impl StackFrame {
    pub fn function(&self) -> FuncId {
        self.map.function
    }
}

impl<'a> ProgramView<'a> {
    pub fn new(
        target: &'static LoadedProgram,
        paused: PausedProgram<'a>,
        has_returned: bool,
    ) -> ProgramView<'a> {
        // The outermost user-defined frame stays visible after it returns.
        ProgramView {
            target,
            debuggee: target.debuggee,
            paused,
            has_returned: has_returned && target.depth.get() > 1,
        }
    }

    /// Returns the number of visible frames.
    pub fn depth(&self) -> u32 {
        self.target.depth.get() as u32 - u32::from(self.has_returned)
    }

    /// Returns the frames of user-defined functions, innermost first.
    pub fn frames(&self) -> impl Iterator<Item = StackFrame> + 'a {
        let (LoadedProgram { debuggee, map, depth, .. }, skipped) = (self.target, self.has_returned);
        let visible = self.paused.frames().filter_map(move |frame| {
            let (map, call) = map.find_caller(frame.return_address)?;
            let location = debuggee.program.functions[map.function].body()[call].location;
            is_visible(&debuggee.program, map.function).then_some((map, frame.pointer, location))
        });
        let frames_with_depth = visible.zip((1..=depth.get() as u32).rev());
        frames_with_depth
            .map(|((map, pointer, location), depth)| StackFrame { map, pointer, location, depth })
            .skip(skipped.into())
    }

    pub fn get_function_name(&self, frame: &StackFrame) -> String {
        self.debuggee.program.functions[frame.function()].name.clone()
    }

    #[allow(unsafe_code)]
    fn read_local(&self, frame: &StackFrame, local: Local) -> ValueRef<'a> {
        let (offset, rep) = frame.map.locals[local];
        // SAFETY: The frame is active, and the function map gives this offset and representation for `local`.
        unsafe { self.paused.read_variable(frame.pointer.wrapping_add_signed(offset), rep) }
    }

    pub fn get_local_location(&self, frame: &StackFrame, local: Local) -> StorageLocation {
        let number = self.debuggee.instrumentation.frames[frame.function()].activation;
        let activation =
            number.and_then(|number| self.read_local(frame, number).as_number()).unwrap_or_default() as i32;
        StorageLocation::Local {
            function: frame.function().as_u32(),
            local: local.as_u32(),
            depth: frame.depth,
            activation,
        }
    }

    /// Returns the value of `global`, which is absent if it is undefined.
    #[allow(unsafe_code)]
    pub fn read_global(&self, global: GlobalId) -> TypedValue<'a> {
        let (address, rep) = self.target.map.globals[global];
        TypedValue {
            // SAFETY: The memory map gives this address and representation for `global`.
            value: unsafe { self.paused.read_variable(address, rep) },
            debug_type: self.debuggee.program.globals[global].debug_type.unwrap_or(DebugType::Dynamic),
            location: Some(StorageLocation::Global(global.as_u32())),
        }
    }

    /// Returns the defined globals in declaration order.
    pub fn list_globals(&self) -> Vec<(String, TypedValue<'a>)> {
        let Debuggee { program, variables, .. } = self.debuggee;
        let globals =
            variables.globals.iter().map(|&id| (program.globals[id].name.clone(), self.read_global(id)));
        globals.filter(|(_, typed_value)| !typed_value.value.is_absent()).collect()
    }

    pub fn list_arguments(&self, frame: &StackFrame) -> Vec<(String, TypedValue<'a>)> {
        let argument_slots = self.debuggee.instrumentation.frames[frame.function()].arguments.iter();
        let argument = |&(variable, slot): &(VariableId, Local)| {
            let declared = &self.debuggee.program.variables[variable];
            (
                declared.name.clone(),
                TypedValue {
                    value: self.read_local(frame, slot),
                    debug_type: declared.debug_type,
                    location: None,
                },
            )
        };
        argument_slots.map(argument).collect()
    }

    fn find_in_scope(&self, frame: &StackFrame, name: &str) -> Option<StoredVariable> {
        let Debuggee { program, variables, .. } = self.debuggee;
        let mut visible = variables.list_visible(program, frame.location).into_iter();
        visible.find(|&(variable, _)| program.variables[variable].name == name)
    }

    fn read_variable(
        &self,
        frame: &StackFrame,
        variable: VariableId,
        local: Option<Local>,
    ) -> Option<TypedValue<'a>> {
        let declared = &self.debuggee.program.variables[variable];
        let typed_value = match (declared.storage, local) {
            (VariableStorage::Global(global), _) => self.read_global(global),
            (VariableStorage::Cell(_), local) => self.read_cell(self.read_local(frame, local?))?,
            (VariableStorage::Local, local) => TypedValue {
                location: Some(self.get_local_location(frame, local?)),
                ..self.read_local(frame, local?).into()
            },
        };
        Some(TypedValue { debug_type: declared.debug_type, ..typed_value })
    }

    fn read_cell(&self, cell: ValueRef<'a>) -> Option<TypedValue<'a>> {
        let location =
            StorageLocation::Cell(self.get_identity(cell).filter(|_| cell.kind() == Some(ObjectKind::Cell))?);
        Some(TypedValue { location: Some(location), ..self.paused.get_field(cell, 0)?.into() })
    }

    pub fn find_variable(&self, frame: &StackFrame, name: &str) -> Option<TypedValue<'a>> {
        let (variable, local) = self.find_in_scope(frame, name)?;
        self.read_variable(frame, variable, local)
    }

    /// Returns true if a variable `name` is in scope in `frame`, even one that has no value there.
    pub fn is_declared(&self, frame: &StackFrame, name: &str) -> bool {
        self.find_in_scope(frame, name).is_some()
    }

    /// Returns the unshadowed variables of `frame` in declaration order.
    pub fn list_variables(&self, frame: &StackFrame) -> Vec<(String, TypedValue<'a>)> {
        let Debuggee { program, variables, .. } = self.debuggee;
        let read = |(variable, local): StoredVariable| {
            Some((program.variables[variable].name.clone(), self.read_variable(frame, variable, local)?))
        };
        variables.list_visible(program, frame.location).into_iter().filter_map(read).collect()
    }

    /// Returns the ID of an object or cell.
    pub fn get_identity(&self, value: ValueRef<'a>) -> Option<ObjectId> {
        let number =
            self.paused.get_property(value, self.debuggee.instrumentation.object_ids.name.as_u32())?;
        number.as_number().map(|number| number as ObjectId)
    }

    pub fn count_children(&self, object: ValueRef<'a>) -> usize {
        self.paused.count_items(object).unwrap_or_else(|| self.list_children(object, 0).count())
    }

    /// Returns the elements, entries, fields or captured variables of `object`, after the first `start`.
    pub fn list_children(
        &self,
        object: ValueRef<'a>,
        start: usize,
    ) -> Box<dyn Iterator<Item = (ChildName<'a>, TypedValue<'a>)> + '_> {
        let id = self.get_identity(object);
        if object.kind() == Some(ObjectKind::Closure) {
            let captures = self.list_captures(object).into_iter().skip(start);
            return Box::new(captures.map(|(name, child)| (ChildName::Capture(name), child)));
        }
        let id_name = self.debuggee.instrumentation.object_ids.name.as_u32();
        let describe_child = move |(name, value): (value_view::ChildName<'a>, ValueRef<'a>)| {
            let location = match name {
                value_view::ChildName::Field(name) if name == id_name => return None,
                value_view::ChildName::Field(name) => Some(StorageLocation::Property(id?, name)),
                _ => None,
            };
            Some((ChildName::Member(name), TypedValue { location, ..value.into() }))
        };
        // The field that holds the ID must not count towards `start`.
        let item_start = if self.paused.count_items(object).is_some() { start } else { 0 };
        let children = value_view::list_children(self.paused, object, item_start);
        Box::new(children.filter_map(describe_child).skip(start - item_start))
    }

    /// Returns the captured variables of `object`, if it is a closure.
    pub fn list_captures(&self, object: ValueRef<'a>) -> Vec<(String, TypedValue<'a>)> {
        let Debuggee { program, variables, .. } = self.debuggee;
        let shape = self.get_identity(object).and(object.shape());
        let Some(&Role::Closure { function, .. }) = shape.map(|shape| &program.shape(shape).role) else {
            return Vec::new();
        };
        let captured = |&(variable, field): &(VariableId, usize)| {
            let (declared, value) = (&program.variables[variable], self.paused.get_field(object, field)?);
            Some((declared.name.clone(), self.read_cell(value).unwrap_or(value.into())))
        };
        variables.captures[function].iter().filter_map(captured).collect()
    }
}
