//! Functions, methods and their closures.

use brolga_mir::{Builder, Constant, Field, FuncId, IMPLICIT_PARAMETERS, Op, Type, Value, VariableStorage};

use super::{Frequency, Lowering, get_last_character_span};
use crate::lox::ast::{Function, INITIALIZER, Name};
use crate::lox::resolver::{BindingId, BindingKind};
use crate::variable_slot::{Declaration, declare_variable, get_captured_type};

/// How a function accesses a variable of an enclosing function.
#[derive(Clone, Copy, PartialEq, Eq)]
enum CaptureMode {
    /// Through a field of its closure.
    Captured,
    /// The variable always holds the function itself.
    OwnClosure,
    /// The variable is a hidden global.
    HiddenGlobal,
}

impl Lowering<'_> {
    /// Lowers a function, or a method of `class`. Returns its id and its closure.
    pub(super) fn lower_closure(&mut self, function: &Function, class: Option<&str>) -> (FuncId, Value) {
        let outer: Vec<_> = self.resolution.captures[&function.name.span]
            .iter()
            .map(|&id| (id, self.slots[&id].storage(), self.get_capture_mode(function, id)))
            .collect();
        let captured = || outer.iter().filter(|(.., capture_mode)| *capture_mode == CaptureMode::Captured);

        let name = function.name.text;
        let full_name = class.map_or_else(|| name.to_owned(), |class| format!("{class}.{name}"));
        let parameters = vec![Type::ANY; function.parameters.len()];
        let id = self.program.declare_function(
            &full_name,
            Some(&format!("{name}()")),
            function.span,
            parameters,
            Type::ANY,
        );
        let types = captured().map(|&(_, storage, _)| get_captured_type(storage)).collect();
        let text = if function.is_anonymous { "<fn>".to_owned() } else { format!("<fn {name}>") };
        let shape = self.program.declare_closure(id, &text, types);

        let builder = Builder::new(self.program, id);
        let mut inner =
            Lowering::new(self.program, self.globals, self.resolution, builder, Frequency::Repeatedly);
        inner.declare_parameters(function, class.is_some());
        inner.declare_outer_variables(function, id, &outer);
        inner.declare_uncaptured_shadows(function);
        inner.lower_statements(&function.body);
        inner.builder.statement(get_last_character_span(function.span));
        inner.emit_default_return(get_last_character_span(function.span));
        inner.builder.finish(self.program, id);

        let builder = self.builder.at(function.name.span);
        let fields: Vec<Value> = captured().map(|(id, ..)| self.slots[id].capture(builder)).collect();
        // Programs can compare two closures of one function, but cannot observe the identity of a method's closure.
        let can_share = fields.is_empty() && (class.is_some() || self.frequency != Frequency::Repeatedly);
        (
            id,
            if can_share {
                builder.constant(Constant::Closure(id))
            } else {
                builder.emit(Op::New(shape), &fields)
            },
        )
    }

    fn get_capture_mode(&self, function: &Function, id: BindingId) -> CaptureMode {
        match self.slots[&id].storage() {
            VariableStorage::Global(_) => CaptureMode::HiddenGlobal,
            VariableStorage::Local
                if self.resolution.bindings[id].kind == BindingKind::Function(function.name.span) =>
            {
                CaptureMode::OwnClosure
            }
            _ => CaptureMode::Captured,
        }
    }

    fn declare_parameters(&mut self, function: &Function, is_method: bool) {
        let receiver = is_method.then_some((IMPLICIT_PARAMETERS - 1, &function.name));
        for (index, name) in receiver.into_iter().chain((IMPLICIT_PARAMETERS..).zip(&function.parameters)) {
            let slot =
                self.declare_binding(self.resolution.declarations[&name.span], function.span.start, true);
            let argument = self.builder.param(index);
            slot.initialize(&mut self.builder, argument);
        }
        if is_method && function.name.text == INITIALIZER {
            self.initializer_receiver = Some(self.builder.param(IMPLICIT_PARAMETERS - 1));
        }
    }

    /// Otherwise a debugger would show the global of the same name.
    fn declare_uncaptured_shadows(&mut self, function: &Function) {
        for &Name { text: name, span } in &self.resolution.uncaptured_shadows[&function.name.span] {
            let declaration =
                Declaration { name, span, visible_from: function.span.start, is_parameter: false };
            declare_variable(self.program, &self.builder, declaration, VariableStorage::Local);
        }
    }

    fn declare_outer_variables(
        &mut self,
        function: &Function,
        id: FuncId,
        outer: &[(BindingId, VariableStorage, CaptureMode)],
    ) {
        let (closure, shape) = (self.builder.param(0), self.program.closure_shape(id));
        let mut next_field = 0;
        for &(binding, storage, capture_mode) in outer {
            let slot = self.declare_slot(binding, storage, function.span.start, false);
            match capture_mode {
                CaptureMode::Captured => {
                    let captured = self.builder.load(closure, shape, Field::Capture(next_field));
                    slot.store_captured(&mut self.builder, captured);
                    next_field += 1;
                }
                CaptureMode::OwnClosure => slot.store_captured(&mut self.builder, closure),
                CaptureMode::HiddenGlobal => {}
            }
        }
    }
}
