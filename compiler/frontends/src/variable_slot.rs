//! The storage of a variable in a dynamically typed language, where closures may share it.

use brolga_abi::layout::Shape;
use brolga_mir::{
    Builder, DebugType, Field, GlobalId, Local, Op, Program, Type, Value, Variable, VariableId,
    VariableStorage,
};
use brolga_syntax::Span;

#[derive(Clone, Copy, Debug)]
pub enum VariableSlot {
    Local(Local),
    /// The local refers to a cell of this shape.
    Cell(Local, Shape),
    Global(GlobalId),
}

/// A variable's debug information.
#[derive(Clone, Copy)]
pub struct Declaration<'a> {
    pub name: &'a str,
    pub span: Span,
    pub visible_from: u32,
    pub is_parameter: bool,
}

/// Returns the type of the closure field that captures a variable with this `storage`.
pub fn get_captured_type(storage: VariableStorage) -> Type {
    if let VariableStorage::Cell(shape) = storage { Type::from_shape(shape) } else { Type::ANY }
}

/// Adds a variable to the builder's current scope, for debuggers. Without a [`VariableSlot`] it has no value.
pub fn declare_variable(
    program: &mut Program,
    builder: &Builder,
    declaration: Declaration,
    storage: VariableStorage,
) -> VariableId {
    program.variables.push(Variable {
        name: declaration.name.to_owned(),
        span: declaration.span,
        scope: builder.location.scope,
        visible_from: declaration.visible_from,
        is_parameter: declaration.is_parameter,
        debug_type: DebugType::Dynamic,
        storage,
    })
}

impl VariableSlot {
    /// Adds a variable to the builder's current scope. Each function that shares it declares it for itself.
    pub fn declare(
        program: &mut Program,
        builder: &mut Builder,
        declaration: Declaration,
        storage: VariableStorage,
    ) -> VariableSlot {
        let variable = declare_variable(program, builder, declaration, storage);
        let mut new_local = || builder.new_local(Some(variable), get_captured_type(storage));
        match storage {
            VariableStorage::Local => VariableSlot::Local(new_local()),
            VariableStorage::Cell(shape) => VariableSlot::Cell(new_local(), shape),
            VariableStorage::Global(global) => VariableSlot::Global(global),
        }
    }

    pub fn storage(self) -> VariableStorage {
        match self {
            VariableSlot::Local(_) => VariableStorage::Local,
            VariableSlot::Cell(_, shape) => VariableStorage::Cell(shape),
            VariableSlot::Global(global) => VariableStorage::Global(global),
        }
    }

    /// Stores the initial `value`. For a cell variable, allocates a new cell.
    pub fn initialize(self, builder: &mut Builder, value: Value) {
        match self {
            VariableSlot::Cell(local, shape) => {
                let cell = builder.emit(Op::New(shape), &[value]);
                builder.emit(Op::StoreLocal(local), &[cell]);
            }
            _ => self.store(builder, value),
        }
    }

    pub fn load(self, builder: &mut Builder) -> Value {
        let stored = self.capture(builder);
        if let VariableSlot::Cell(_, shape) = self {
            builder.load(stored, shape, Field::Contents)
        } else {
            stored
        }
    }

    pub fn store(self, builder: &mut Builder, value: Value) {
        if let VariableSlot::Cell(_, shape) = self {
            let cell = self.capture(builder);
            builder.store(cell, shape, Field::Contents, value);
        } else {
            self.store_captured(builder, value);
        }
    }

    /// Returns the value that a closure captures: the cell if the variable has one, otherwise its value.
    pub fn capture(self, builder: &mut Builder) -> Value {
        match self {
            VariableSlot::Local(local) | VariableSlot::Cell(local, _) => {
                builder.emit(Op::LoadLocal(local), &[])
            }
            VariableSlot::Global(global) => builder.emit(Op::LoadGlobal(global), &[]),
        }
    }

    /// Stores `captured`, a result of [`VariableSlot::capture`], in the slot without dereferencing a cell.
    pub fn store_captured(self, builder: &mut Builder, captured: Value) {
        match self {
            VariableSlot::Local(local) | VariableSlot::Cell(local, _) => {
                builder.emit(Op::StoreLocal(local), &[captured])
            }
            VariableSlot::Global(global) => builder.emit(Op::StoreGlobal(global), &[captured]),
        };
    }
}
