//! Declaring, reading and assigning variables.

use brolga_abi::layout::Shape;
use brolga_mir::{Global, GlobalId, Op, Type, Value, VariableStorage};
use brolga_syntax::Span;

use super::library::LibraryItem;
use super::{Frequency, Lowering};
use crate::library::*;
use crate::lox::ast::Name;
use crate::lox::resolver::BindingId;
use crate::variable_slot::{Declaration, VariableSlot};

impl Lowering<'_> {
    /// Lowers a declaration whose text ends at `end`. Closures in `value` may capture the variable.
    pub(super) fn lower_declaration(&mut self, name: Name, end: u32, value: impl FnOnce(&mut Self) -> Value) {
        let Some(&id) = self.resolution.declarations.get(&name.span) else {
            let (global, value) = (self.globals.get_id(name.text), value(self));
            self.builder.at(name.span).emit(Op::DefineGlobal(global), &[value]);
            self.globals.defined.insert(global);
            return;
        };
        let slot = self.declare_binding(id, end, false);
        let binding = &self.resolution.bindings[id];
        if binding.is_accessible_early()
            || binding.is_captured_early && matches!(slot, VariableSlot::Cell(..))
        {
            let nil = self.builder.nil();
            slot.initialize(&mut self.builder, nil);
            let value = value(self);
            return slot.store(self.builder.at(name.span), value);
        }
        let value = value(self);
        self.builder.at(name.span);
        match slot {
            VariableSlot::Global(global) if self.frequency == Frequency::Once => {
                self.builder.emit(Op::DefineGlobal(global), &[value]);
            }
            _ => slot.initialize(&mut self.builder, value),
        }
    }

    /// As `lower_declaration`, for a function or class. Its code cannot run before the variable is defined.
    pub(super) fn lower_callable_declaration(
        &mut self,
        name: Name,
        end: u32,
        value: impl FnOnce(&mut Self) -> (Shape, Value),
    ) {
        let binding = self.resolution.declarations.get(&name.span).map(|&id| &self.resolution.bindings[id]);
        if binding.is_none() {
            self.globals.defined.insert(self.globals.get_id(name.text));
        }
        let is_described = binding.is_some_and(|binding| !binding.is_assigned) && !self.program.is_stripped;
        self.lower_declaration(name, end, |this| {
            let (shape, callable) = value(this);
            this.program.declared_shapes.extend(is_described.then_some((name.span, shape)));
            callable
        });
    }

    pub(super) fn declare_binding(
        &mut self,
        id: BindingId,
        visible_from: u32,
        is_parameter: bool,
    ) -> VariableSlot {
        let binding = &self.resolution.bindings[id];
        let Name { text, span } = binding.name;
        let storage = if binding.is_captured && binding.is_unique {
            let hidden = Global { name: text.to_owned(), span, ty: Type::ANY, debug_type: None };
            VariableStorage::Global(self.program.globals.push(hidden))
        } else if binding.needs_cell() || binding.is_captured && self.program.is_editable {
            VariableStorage::Cell(self.program.declare_cell())
        } else {
            VariableStorage::Local
        };
        self.declare_slot(id, storage, visible_from, is_parameter)
    }

    pub(super) fn declare_slot(
        &mut self,
        id: BindingId,
        storage: VariableStorage,
        visible_from: u32,
        is_parameter: bool,
    ) -> VariableSlot {
        let Name { text: name, span } = self.resolution.bindings[id].name;
        let declaration = Declaration { name, span, visible_from, is_parameter };
        let slot = VariableSlot::declare(self.program, &mut self.builder, declaration, storage);
        self.slots.insert(id, slot);
        slot
    }

    pub(super) fn load_variable(&mut self, name: Name) -> Value {
        if let Some(slot) = self.find_slot(name.span) {
            return slot.load(self.builder.at(name.span));
        }
        match self.find_library_item(name) {
            Some(item) => {
                let shadowing = self.load_shadowing_global(name);
                self.dispatch_on_absent(shadowing, |this| this.load_library_item(item), |_, value| value)
            }
            None => self.load_last_result(name).unwrap_or_else(|| self.load_defined_global(name).1),
        }
    }

    /// Returns the library's item that `name` refers to while the global of that name is undefined. Returns `None` if
    /// there is no such item, or if it is always hidden here.
    pub(super) fn find_library_item(&self, name: Name) -> Option<LibraryItem> {
        let item = LibraryItem::list_all(self.globals.standard).find(|item| item.name() == name.text)?;
        let is_hidden = self.resolution.uses.contains_key(&name.span)
            || self.globals.defined.contains(&self.globals.get_id(name.text))
            || self.program.natives.iter().any(|native| native.name == name.text);
        (!is_hidden).then_some(item)
    }

    /// Returns true if the program may define the global `name`.
    pub(super) fn may_define_global(&self, name: &str) -> bool {
        self.globals.is_interactive
            || self.resolution.globals[name].is_some()
            || self.resolution.assigned_globals.contains(name)
    }

    /// Loads the global `name`, which may be absent. Returns `None` if it is always absent.
    pub(super) fn load_shadowing_global(&mut self, name: Name) -> Option<Value> {
        self.builder.at(name.span);
        self.may_define_global(name.text)
            .then(|| self.emit(Op::LoadGlobal(self.globals.get_id(name.text)), &[]))
    }

    /// Returns the result of `if_absent` if `value` is `None` or absent, and otherwise that of `if_present`.
    pub(super) fn dispatch_on_absent(
        &mut self,
        value: Option<Value>,
        if_absent: impl FnOnce(&mut Self) -> Value,
        if_present: impl FnOnce(&mut Self, Value) -> Value,
    ) -> Value {
        let Some(value) = value else { return if_absent(self) };
        let merge_point = self.create_merge_point();
        self.exit_if_type(value, Type::ABSENT, merge_point, if_absent);
        let result = if_present(self, value);
        self.finish_merge(merge_point, result)
    }

    /// Loads `this` or `super`, which the resolver has bound at `span`.
    pub(super) fn load_implicit_variable(&mut self, span: Span) -> Value {
        self.find_slot(span).expect("it is inside a method").load(self.builder.at(span))
    }

    pub(super) fn store_variable(&mut self, name: Name, value: Value) {
        if let Some(slot) = self.find_slot(name.span) {
            return slot.store(self.builder.at(name.span), value);
        }
        let global = match self.find_library_item(name) {
            Some(_) => self.globals.get_id(name.text),
            None => self.load_defined_global(name).0,
        };
        self.builder.at(name.span).emit(Op::StoreGlobal(global), &[value]);
    }

    fn find_slot(&self, span: Span) -> Option<VariableSlot> {
        self.resolution.uses.get(&span).map(|id| self.slots[id])
    }

    /// Loads a global and checks that it is defined. Returns its id and its value.
    fn load_defined_global(&mut self, name: Name) -> (GlobalId, Value) {
        let global = self.globals.get_id(name.text);
        (global, self.load_checked_global(global, name))
    }

    /// Loads `global`, and raises the error for an undefined `name` if it is absent.
    pub(super) fn load_checked_global(&mut self, global: GlobalId, name: Name) -> Value {
        let value = self.builder.at(name.span).emit(Op::LoadGlobal(global), &[]);
        let template = self.intern_undefined_global_error(name.text);
        self.builder.check(value, Type::ANY, template);
        value
    }
}
