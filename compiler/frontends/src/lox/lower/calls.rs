//! Calls. As in the book, errors and stack traces report the line of the closing parenthesis.

use brolga_mir::{Constant, Note, Op, Value};
use brolga_syntax::Span;

use super::Lowering;
use super::library::{Builtin, LibraryItem, Member, accepts_argument_count, get_method_receivers};
use crate::library::*;
use crate::lox::ast::{Expr, ExprKind, Name};

/// The parts of a call expression.
#[derive(Clone, Copy)]
struct Call<'a> {
    callee: &'a Expr<'a>,
    arguments: &'a [Expr<'a>],
    closing_paren: Span,
}

impl Call<'_> {
    /// Returns `first`, and then the span of each argument.
    fn list_spans(self, first: Span) -> Vec<Span> {
        [first].into_iter().chain(self.arguments.iter().map(|argument| argument.span)).collect()
    }
}

/// Returns true if `expression` can be lowered twice: it declares no function, and needs no such duplication itself.
fn is_duplicable(expression: &Expr) -> bool {
    match &expression.kind {
        ExprKind::Lambda(_) => false,
        ExprKind::Call { callee, arguments, .. }
            if let ExprKind::Get { name, .. } = callee.kind
                && !arguments.is_empty()
                && !get_method_receivers(name.text).is_never() =>
        {
            false
        }
        _ => expression.operands().into_iter().all(is_duplicable),
    }
}

impl Lowering<'_> {
    pub(super) fn lower_call(&mut self, callee: &Expr, arguments: &[Expr], closing_paren: Span) -> Value {
        let call = Call { callee, arguments, closing_paren };
        match &callee.kind {
            ExprKind::Get { object, name } => match self.find_constant_module(object) {
                None => return self.lower_method_call(call, object, *name),
                Some(module) => {
                    if let Some(Member::Function(builtin)) = module.find_member(name.text)
                        && builtin.arity() == arguments.len()
                    {
                        return self.lower_builtin_call(call, builtin, None);
                    }
                }
            },
            ExprKind::Super { keyword, method } => {
                let method_and_receiver = self.lower_super_method(*keyword, *method);
                return self.finish_call(call, Op::Call, method_and_receiver);
            }
            ExprKind::Variable(name) => {
                if let Some(LibraryItem::Function(builtin)) = self.find_library_item(*name)
                    && builtin.arity() == arguments.len()
                {
                    let shadowing = self.load_shadowing_global(*name);
                    return self.lower_builtin_call(call, builtin, shadowing);
                }
            }
            _ => {}
        }
        let value = self.lower_expression(callee);
        let arguments = self.lower_arguments(call);
        self.emit_call(value, &arguments, &call.list_spans(callee.span))
    }

    /// Expands `builtin`, unless `shadowing` is a value other than absent, which is then called instead.
    fn lower_builtin_call(&mut self, call: Call, builtin: &Builtin, shadowing: Option<Value>) -> Value {
        let (arguments, spans) = (self.lower_arguments(call), call.list_spans(call.callee.span));
        let expand = |this: &mut Self| {
            this.note_case(call, shadowing);
            this.builder.note(builtin.name, &arguments, spans[1..].iter().copied());
            this.emit_builtin(builtin, &arguments)
        };
        self.dispatch_on_absent(shadowing, expand, |this, callee| {
            this.note_case(call, Some(callee));
            this.emit_call(callee, &arguments, &spans)
        })
    }

    /// Tells the checker that one case of `call` starts here, if the call dispatches on a value.
    fn note_case(&mut self, call: Call, dispatched: Option<Value>) {
        if let Some(value) = dispatched {
            self.builder.note(Note::CASE, &[value], [call.closing_paren]);
        }
    }

    fn lower_method_call(&mut self, call: Call, object: &Expr, name: Name) -> Value {
        let receiver = self.lower_expression(object);
        let expand = |this: &mut Self, arguments: &[Value]| {
            if !accepts_argument_count(name.text, arguments.len()) {
                let method = this.bind_builtin_method(receiver, name.text);
                this.note_case(call, Some(receiver));
                return this.emit_call(method, arguments, &call.list_spans(call.callee.span));
            }
            this.emit_method_call(
                name.text,
                &[&[receiver], arguments].concat(),
                &call.list_spans(object.span),
            )
        };
        let may_be_builtin = !self.get_builtin_receivers(object, name).is_never();
        let may_omit_argument = call.arguments.is_empty()
            && self.globals.library.has_optional_parameters()
            && (self.globals.is_interactive || self.resolution.assigned_properties.contains(name.text));
        // `Invoke` avoids binding a method, but its `Lookup` must dominate it. So each case needs its own arguments.
        if !may_omit_argument && (!may_be_builtin || call.arguments.iter().all(is_duplicable)) {
            let lower_builtin_case = |this: &mut Self| {
                let arguments = this.lower_arguments(call);
                expand(this, &arguments)
            };
            return self.dispatch_on_receiver(
                receiver,
                object,
                name,
                lower_builtin_case,
                |this, property| {
                    this.note_case(call, may_be_builtin.then_some(receiver));
                    let found = this.emit(Op::Lookup(property), &[receiver]);
                    this.finish_call(call, Op::Invoke(property), [found, receiver])
                },
            );
        }
        let callee =
            self.get_property(receiver, object, name, |this| this.builder.constant(Constant::Absent));
        let (arguments, spans) = (self.lower_arguments(call), call.list_spans(call.callee.span));
        let call_value = |this: &mut Self, callee| {
            this.note_case(call, Some(callee));
            this.emit_call(callee, &arguments, &spans)
        };
        if may_be_builtin {
            self.dispatch_on_absent(Some(callee), |this| expand(this, &arguments), call_value)
        } else {
            call_value(self, callee)
        }
    }

    /// Evaluates the arguments, and moves the builder's location to the closing parenthesis.
    fn lower_arguments(&mut self, call: Call) -> Vec<Value> {
        let values = call.arguments.iter().map(|argument| self.lower_expression(argument)).collect();
        self.builder.at(call.closing_paren);
        values
    }

    /// Evaluates the arguments, and emits `op` on them and on the `implicit` callee and receiver.
    fn finish_call(&mut self, call: Call, op: Op, implicit: [Value; 2]) -> Value {
        let arguments = self.lower_arguments(call);
        self.emit_call_operation(op, implicit, &arguments, &call.list_spans(call.callee.span))
    }

    /// Calls any value. `spans` are those of `callee` and `arguments`, or empty if the call is not in the source.
    pub(super) fn emit_call(&mut self, callee: Value, arguments: &[Value], spans: &[Span]) -> Value {
        let emit_plain_call = |this: &mut Self| {
            let receiver = this.builder.nil();
            this.emit_call_operation(Op::Call, [callee, receiver], arguments, spans)
        };
        if arguments.is_empty() {
            self.dispatch_on_optional_parameters(callee, emit_plain_call)
        } else {
            emit_plain_call(self)
        }
    }

    fn emit_call_operation(
        &mut self,
        op: Op,
        implicit: [Value; 2],
        arguments: &[Value],
        spans: &[Span],
    ) -> Value {
        if self.program.is_for_checker {
            self.builder.note(Note::CALL, &[&implicit[..1], arguments].concat(), spans.iter().copied());
        }
        self.emit(op, &[&implicit, arguments].concat())
    }
}
