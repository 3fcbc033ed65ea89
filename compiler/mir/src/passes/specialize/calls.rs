//! Specialises calls of closures, bound methods and classes into direct calls.

use brolga_abi::layout::{ObjectKind, Shape};
use brolga_abi::message::fill_static_operand;

use super::{Helper, MAX_INLINE_TARGETS, Round, Specializer};
use crate::builder::Builder;
use crate::ir::*;

impl Specializer<'_> {
    pub(super) fn specialize_call(
        &mut self,
        builder: &mut Builder,
        args: &[Value],
        callees: &Type,
    ) -> Option<Value> {
        let callable = Type::from_kinds([ObjectKind::Closure, ObjectKind::BoundMethod, ObjectKind::Class]);
        let callable_callees = callees & &callable;
        let shapes = callable_callees.shapes();
        let is_known = |&shape: &Shape| {
            shape.kind() != ObjectKind::Class
                || self.is_closed && self.find_initializer(shape).is_some() && !self.may_split_class(shape)
        };
        let helper = Helper::CallDispatcher(callable_callees.clone(), args.len());
        if !callable_callees.is_finite()
            || shapes.is_empty()
            || !self.can_dispatch(shapes.len())
            || !shapes.iter().all(is_known)
            || !self.helpers.contains_key(&helper) && !self.reserve_dispatcher(shapes.len())
        {
            return None;
        }
        if !callees.is_subtype_of(&callable) {
            let message = self.program.intern(&self.program.dialect.format_not_callable());
            builder.check(args[0], callable_callees.clone(), message);
        }
        let emit_call_dispatch = |this: &mut Self, builder: &mut Builder, args: &[Value]| {
            this.emit_call_dispatch(builder, shapes, args)
        };
        if shapes.len() <= MAX_INLINE_TARGETS {
            return Some(emit_call_dispatch(self, builder, args));
        }
        Some(self.call_helper(builder, helper, callable_callees.clone(), args, emit_call_dispatch))
    }

    fn emit_call_dispatch(&mut self, builder: &mut Builder, shapes: &[Shape], args: &[Value]) -> Value {
        let &[callee, receiver, ref args @ ..] = args else {
            unreachable!("a call has a callee and a receiver")
        };
        let cases = shapes.iter().map(|&shape| (Type::from_shape(shape), shape)).collect();
        self.emit_dispatch(builder, callee, cases, |this, builder, shape| match shape.kind() {
            ObjectKind::Closure => this.emit_direct_call(
                builder,
                this.program.get_closure_function(shape),
                callee,
                receiver,
                args,
            ),
            ObjectKind::BoundMethod => {
                let closure = builder.load(callee, shape, Field::BoundClosure);
                let receiver = builder.load(callee, shape, Field::Receiver);
                this.emit_direct_call(
                    builder,
                    this.program.get_closure_function(shape),
                    closure,
                    receiver,
                    args,
                )
            }
            _ => this.emit_construction(builder, shape, callee, args),
        })
    }

    pub(super) fn emit_direct_call(
        &mut self,
        builder: &mut Builder,
        function: FuncId,
        closure: Value,
        receiver: Value,
        args: &[Value],
    ) -> Value {
        self.fail_on_wrong_count(
            builder,
            self.program.closure_shape(function),
            self.program.arity(function),
            args,
        );
        if self.program.functions[function].is_eliminated() {
            // Inference has proved this call unreachable.
            builder.emit(Op::Unreachable, &[]);
        }
        builder.emit(Op::CallDirect(function), &[&[closure, receiver], args].concat())
    }

    fn fail_on_wrong_count(
        &mut self,
        builder: &mut Builder,
        callee: Shape,
        expected: usize,
        args: &[Value],
    ) -> bool {
        let is_wrong = expected != args.len();
        if is_wrong {
            let message =
                self.program.dialect.format_wrong_argument_count(expected as u32, args.len() as u32);
            let message = fill_static_operand(&message, self.program.text(self.program.shape(callee).text));
            builder.emit(Op::Fail(self.program.intern(&message)), &[]);
        }
        is_wrong
    }

    /// Monomorphisation can split a class that has several superclasses, but only until its instances are allocated inline.
    fn may_split_class(&self, class: Shape) -> bool {
        let superclasses = self.program.shape(class).field(Field::Superclass);
        self.round == Round::First && superclasses.is_some_and(|ty| ty.shapes().len() > 1)
    }

    /// Returns None if the initialiser of `class` is not statically known, and `Some(None)` if it has none.
    fn find_initializer(&self, class: Shape) -> Option<Option<crate::infer::Method>> {
        let &Class { instance, initializer, .. } = self.program.class(class);
        self.find_unique_method(instance, initializer)
    }

    fn emit_construction(
        &mut self,
        builder: &mut Builder,
        class: Shape,
        class_value: Value,
        args: &[Value],
    ) -> Value {
        let arity =
            self.find_initializer(class).flatten().map_or(0, |method| self.program.arity(method.function));
        if self.fail_on_wrong_count(builder, class, arity, args) {
            return builder.nil();
        }
        let args = [&[class_value], args].concat();
        if !self.may_use_helpers {
            return self.emit_constructor(builder, class, &args);
        }
        self.call_helper(
            builder,
            Helper::Constructor(class),
            Type::from_shape(class),
            &args,
            |this, builder, params| this.emit_constructor(builder, class, params),
        )
    }

    /// With the initialiser inlined here, its stores usually become the arguments of the `New`.
    fn emit_constructor(&mut self, builder: &mut Builder, class: Shape, params: &[Value]) -> Value {
        let instance = self.program.class(class).instance;
        let absent = builder.constant(Constant::Absent);
        let fields = self.program.shape(instance).fields.iter();
        let get_initial = |(field, _): &(Field, Type)| match field {
            Field::Class => params[0],
            Field::Overflow => builder.nil(),
            _ => absent,
        };
        let initial: Vec<Value> = fields.map(get_initial).collect();
        let object = builder.emit(Op::New(instance), &initial);
        if let Some(method) = self.find_initializer(class).flatten() {
            let closure = self.emit_method_closure(builder, method, |_| params[0]);
            self.emit_direct_call(builder, method.function, closure, object, &params[1..]);
        }
        object
    }
}
