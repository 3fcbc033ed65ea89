//! Reading and assigning properties.

use brolga_abi::layout::ObjectKind;
use brolga_mir::{Note, Op, StringId, Type, Value};
use brolga_syntax::Span;

use super::Lowering;
use super::hints::INVALID_FIELD_RECEIVER;
use super::library::{LibraryItem, Module, get_method_receivers};
use crate::Standard;
use crate::library::*;
use crate::lox::ast::{Expr, ExprKind, Name};

const INSTANCE: Type = Type::from_kind(ObjectKind::Instance);

impl Lowering<'_> {
    pub(super) fn lower_get_property(&mut self, object: &Expr, name: Name) -> Value {
        if let Some(member) =
            self.find_constant_module(object).and_then(|module| module.find_member(name.text))
        {
            self.builder.at(name.span);
            return self.load_module_member(member);
        }
        let receiver = self.lower_expression(object);
        self.get_property(receiver, object, name, |this| this.bind_builtin_method(receiver, name.text))
    }

    /// Returns the property `name` of `receiver`, which is the value of `object`. Returns the result of `if_builtin`
    /// instead if it is a built-in method.
    pub(super) fn get_property(
        &mut self,
        receiver: Value,
        object: &Expr,
        name: Name,
        if_builtin: impl FnOnce(&mut Self) -> Value,
    ) -> Value {
        self.dispatch_on_receiver(receiver, object, name, if_builtin, |this, property| {
            this.emit(Op::GetProperty(property), &[receiver])
        })
    }

    /// Returns the result of `if_builtin` if `receiver`, the value of `object`, has a built-in method `name`, or that of
    /// `if_instance` if it is an instance. Raises an error for any other value.
    pub(super) fn dispatch_on_receiver(
        &mut self,
        receiver: Value,
        object: &Expr,
        name: Name,
        if_builtin: impl FnOnce(&mut Self) -> Value,
        if_instance: impl FnOnce(&mut Self, StringId) -> Value,
    ) -> Value {
        let builtin_receivers = self.get_builtin_receivers(object, name);
        let property = self.check_property_receiver(receiver, object.span, name, &builtin_receivers);
        if builtin_receivers.is_never() {
            return if_instance(self, property);
        }
        let merge_point = self.create_merge_point();
        self.exit_if_type(receiver, builtin_receivers, merge_point, |this| {
            this.builder.note(Note::CASE, &[receiver], [name.span]);
            if_builtin(this)
        });
        self.builder.at(name.span).note(Note::CASE, &[receiver], [name.span]);
        let result = if_instance(self, property);
        self.finish_merge(merge_point, result)
    }

    /// Returns the type of the values of `object` for which `name` is a built-in method.
    pub(super) fn get_builtin_receivers(&self, object: &Expr, name: Name) -> Type {
        if self.globals.standard == Standard::Book || matches!(object.kind, ExprKind::This) {
            return Type::NEVER;
        }
        let receivers = get_method_receivers(name.text);
        if receivers.is_never() || self.may_have_collections() {
            receivers
        } else {
            &receivers & &Type::STRING
        }
    }

    /// Returns the library module that `object` names, if the program can change neither the global nor its fields.
    pub(super) fn find_constant_module(&self, object: &Expr) -> Option<&'static Module> {
        let ExprKind::Variable(name) = object.kind else { return None };
        let LibraryItem::Module(module) = self.find_library_item(name)? else { return None };
        (!self.may_define_global(name.text) && !self.resolution.escaping_globals.contains(name.text))
            .then_some(module)
    }

    pub(super) fn lower_set_property(&mut self, object: &Expr, name: Name, value: &Expr) -> Value {
        let operands = [self.lower_expression(object), self.lower_expression(value)];
        self.builder.at(name.span).note("property", &operands[..1], [object.span]);
        self.check_type(operands[0], INSTANCE, INVALID_FIELD_RECEIVER);
        let property = self.program.intern(name.text);
        self.emit(Op::SetProperty(property), &operands);
        operands[1]
    }

    /// Checks that `receiver`, which is written at `span`, is an instance or one of `builtin_receivers`. Returns the
    /// interned `name`.
    pub(super) fn check_property_receiver(
        &mut self,
        receiver: Value,
        span: Span,
        name: Name,
        builtin_receivers: &Type,
    ) -> StringId {
        let operation = match [LIST, DICTIONARY, Type::STRING].map(|kind| builtin_receivers.overlaps(&kind)) {
            [true, _, true] => "sequence property",
            [true, _, false] => "list property",
            [false, _, true] => "string property",
            [false, true, false] => "map property",
            [false, false, false] => "property",
        };
        self.builder.at(name.span).note(operation, &[receiver], [span]);
        let template = self.intern_invalid_receiver_error(name.text);
        self.builder.check(receiver, &INSTANCE | builtin_receivers, template);
        self.program.intern(name.text)
    }

    /// Returns the unbound method and its receiver.
    pub(super) fn lower_super_method(&mut self, keyword: Span, method: Name) -> [Value; 2] {
        let (superclass, receiver) =
            (self.load_implicit_variable(keyword), self.load_implicit_variable(method.span));
        self.add_instance_property_hints(method.text);
        [self.builder.emit(Op::LookupInClass(self.program.intern(method.text)), &[superclass]), receiver]
    }
}
