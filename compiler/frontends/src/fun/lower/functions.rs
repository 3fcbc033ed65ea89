//! Definitions, lambdas, their variables, and calls.

use std::mem;

use brolga_mir::*;
use brolga_syntax::Span;
use rustc_hash::FxHashSet;

use super::Lowering;
use crate::fun::ast::{self, Word};
use crate::fun::builtin::Builtin;
use crate::fun::resolver::Symbol;
use crate::library::*;
use crate::variable_slot::{Declaration, VariableSlot, declare_variable};

impl<'a> Lowering<'_, 'a> {
    /// `captures` is the number of captured variables, or `None` if the function is never used as a value.
    pub fn declare_function(
        &mut self,
        name: &str,
        is_traced: bool,
        span: Span,
        arity: usize,
        captures: Option<usize>,
    ) -> FuncId {
        let function = self.program.declare_function(
            name,
            is_traced.then_some(name),
            span,
            vec![Type::ANY; arity],
            Type::ANY,
        );
        if let Some(captures) = captures {
            self.program.declare_closure(function, super::FUNCTION_TEXT, vec![Type::ANY; captures]);
        }
        function
    }

    pub fn lower_function(&mut self, id: FuncId, function: &ast::Function<'a>) {
        let outer = mem::take(&mut self.slots);
        self.with_function(id, |this| {
            let frame = &this.resolved.functions[&function.span];
            for (index, &variable) in (0..).zip(&frame.captures) {
                let captured = this.builder.load(
                    this.builder.param(0),
                    this.program.closure_shape(id),
                    Field::Capture(index),
                );
                this.declare_variable(variable, outer[&variable].storage(), false)
                    .store_captured(&mut this.builder, captured);
            }
            let first_argument = this.builder.body.params().len() - function.parameters.len();
            for (index, &variable) in frame.variables.iter().enumerate() {
                let is_parameter = index < function.parameters.len();
                let value = if is_parameter {
                    this.builder.param(first_argument + index)
                } else {
                    this.builder.nil()
                };
                let needs_cell = this.resolved.variables[variable].needs_cell(this.program.is_editable);
                let cell = needs_cell.then(|| this.program.declare_cell());
                let slot = this.declare_variable(
                    variable,
                    cell.map_or(VariableStorage::Local, VariableStorage::Cell),
                    is_parameter,
                );
                slot.initialize(&mut this.builder, value);
            }
            let outer_shadow_count = this.shadows.len();
            this.declare_uncaptured_shadows(function);
            this.lower_statements(&function.body);
            this.shadows.truncate(outer_shadow_count);
            this.builder.statement(Span::new(function.span.end - 1, function.span.end));
            this.emit_default_return();
        });
        self.slots = outer;
    }

    /// Declares the enclosing variables that `function` does not capture, for which a debugger would otherwise show the
    /// global of the same name. Then adds its own variables to `shadows`.
    fn declare_uncaptured_shadows(&mut self, function: &ast::Function<'a>) {
        let (variables, frame) = (&self.resolved.variables, &self.resolved.functions[&function.span]);
        if !self.program.is_editable {
            return;
        }
        let mut names: FxHashSet<&str> =
            frame.variables.iter().chain(&frame.captures).map(|&index| variables[index].name.text).collect();
        for Word { text: name, span } in self.shadows.iter().rev().map(|&index| variables[index].name) {
            if names.insert(name) {
                let declaration =
                    Declaration { name, span, visible_from: function.span.start, is_parameter: false };
                declare_variable(self.program, &self.builder, declaration, VariableStorage::Local);
            }
        }
        // A later input can define a global of any name.
        let is_global =
            |name| self.environment.is_interactive || self.environment.definition_globals.contains_key(name);
        self.shadows.extend(frame.variables.iter().filter(|&&index| is_global(variables[index].name.text)));
    }

    pub fn emit_default_return(&mut self) {
        let undefined = self.builder.nil();
        self.builder.emit(Op::Return, &[undefined]);
    }

    pub fn lower_lambda(&mut self, lambda: &ast::Function<'a>) -> Value {
        let captures = &self.resolved.functions[&lambda.span].captures;
        let function =
            self.declare_function("lambda", true, lambda.span, lambda.parameters.len(), Some(captures.len()));
        self.lower_function(function, lambda);
        let captured: Vec<Value> =
            captures.iter().map(|variable| self.slots[variable].capture(&mut self.builder)).collect();
        self.builder.at(lambda.span).emit(Op::New(self.program.closure_shape(function)), &captured)
    }

    fn declare_variable(
        &mut self,
        index: usize,
        storage: VariableStorage,
        is_parameter: bool,
    ) -> VariableSlot {
        let Word { text, span } = self.resolved.variables[index].name;
        let declared =
            Declaration { name: text, span, visible_from: self.builder.location.span.start, is_parameter };
        let slot = VariableSlot::declare(self.program, &mut self.builder, declared, storage);
        self.slots.insert(index, slot);
        slot
    }

    pub fn load_name(&mut self, name: Word) -> Value {
        let function = match self.resolved.symbols[&name.span] {
            Symbol::Variable(_) | Symbol::ReplVariable => return self.get_slot(name).load(&mut self.builder),
            Symbol::Definition(_) => self.environment.definitions[name.text].1,
            Symbol::Builtin(builtin) => self.environment.builtins[&builtin],
        };
        self.builder.constant(Constant::Closure(function))
    }

    pub fn store_variable(&mut self, name: Word, value: Value) {
        self.get_slot(name).store(&mut self.builder, value);
    }

    fn get_slot(&self, name: Word) -> VariableSlot {
        match self.resolved.symbols[&name.span] {
            Symbol::Variable(index) => self.slots[&index],
            _ => VariableSlot::Global(self.environment.variables[name.text]),
        }
    }

    pub fn emit_direct_call(&mut self, name: Word, arguments: &[Value]) -> Value {
        let (_, function) = self.environment.definitions[name.text];
        let mut operands = Vec::new();
        if self.program.functions[function].shape.is_some() {
            operands.extend([self.builder.constant(Constant::Closure(function)), self.builder.nil()]);
        }
        operands.extend(arguments);
        self.builder.emit(Op::CallDirect(function), &operands)
    }

    pub fn emit_indirect_call(
        &mut self,
        callee: Value,
        arguments: &[Value],
        spans: impl IntoIterator<Item = Span>,
    ) -> Value {
        self.builder.note(Note::CALL, &[&[callee], arguments].concat(), spans);
        let merge_point = self.create_merge_point();
        // A closure has one arity, so calls of a variadic built-in with another arity are expanded inline.
        for builtin in Builtin::VARIADIC {
            if let Some(&function) = self.environment.builtins.get(&builtin)
                && builtin.arity().contains(&arguments.len())
                && self.program.arity(function) != arguments.len()
            {
                let ty = Type::from_shape(self.program.closure_shape(function));
                self.exit_if_type(callee, ty, merge_point, |this| this.emit_builtin(builtin, arguments));
            }
        }
        let receiver = self.builder.nil();
        let result = self.builder.emit(Op::Call, &[&[callee, receiver], arguments].concat());
        self.finish_merge(merge_point, result)
    }
}
