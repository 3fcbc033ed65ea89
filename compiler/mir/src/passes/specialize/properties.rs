//! Specialises property accesses and method calls, in a closed world.

use brolga_abi::layout::{ObjectKind, Shape};
use brolga_abi::message::fill_static_operand;
use indexmap::IndexMap;

use super::{Helper, MAX_INLINE_TARGETS, MAX_TARGETS, Specializer};
use crate::builder::Builder;
use crate::infer::{Method, find_declared_methods};
use crate::ir::*;

/// The resolution of a property name for a set of receivers. Receivers that lack the property are omitted.
#[derive(Clone)]
pub struct PropertyResolution {
    /// The receivers for which it is a field.
    fields: Type,
    methods: Vec<(Type, Method)>,
}

impl PropertyResolution {
    /// Returns true if a receiver has both a field and a method, which the field shadows unless it is absent.
    fn has_shadowed_method(&self) -> bool {
        self.methods.iter().any(|(receivers, _)| receivers.overlaps(&self.fields))
    }
}

fn get_all_receivers(cases: &[(Type, Method)]) -> Type {
    Type::from_shapes(cases.iter().flat_map(|(receivers, _)| receivers.shapes()).copied())
}

impl Specializer<'_> {
    /// Returns None if resolution has several possible results, and `Some(None)` if it always fails.
    pub(super) fn find_unique_method(&self, start: Shape, name: StringId) -> Option<Option<Method>> {
        let methods = find_declared_methods(self.program, start, name);
        match methods.found[..] {
            [] => Some(None),
            [method]
                if !methods.may_miss
                    && (methods.has_one_path || self.program.has_no_captures(method.function)) =>
            {
                Some(Some(method))
            }
            _ => None,
        }
    }

    /// Returns None if a receiver has several possible methods, or there are too many methods in all.
    fn resolve_property(
        &mut self,
        receivers: &Type,
        kind: ObjectKind,
        name: StringId,
    ) -> Option<PropertyResolution> {
        let key = (receivers & &Type::from_kind(kind), name);
        if !self.resolutions.contains_key(&key) {
            let resolution = self.compute_resolution(&key.0, name);
            let resolution = resolution.filter(|it| self.reserve_dispatcher(it.methods.len()));
            self.resolutions.insert(key.clone(), resolution);
        }
        self.resolutions[&key]
            .as_ref()
            .filter(|resolution| self.can_dispatch(resolution.methods.len()))
            .cloned()
    }

    fn compute_resolution(&self, receivers: &Type, name: StringId) -> Option<PropertyResolution> {
        if !receivers.is_finite() {
            return None;
        }
        let mut with_field = Vec::new();
        let mut with_method = IndexMap::<(FuncId, u32), (Method, Vec<Shape>)>::new();
        for &shape in receivers.shapes() {
            let has_field = self.program.shape(shape).field(Field::Property(name)).is_some();
            with_field.extend(has_field.then_some(shape));
            if let Some(method) = self.find_unique_method(shape, name)? {
                let depth = if self.program.has_no_captures(method.function) { 0 } else { method.depth };
                with_method.entry((method.function, depth)).or_insert((method, Vec::new())).1.push(shape);
            }
        }
        let mut cases: Vec<_> =
            with_method.into_values().map(|(method, shapes)| (Type::from_shapes(shapes), method)).collect();
        // The last case needs no test, so the case with the most shapes goes last.
        cases.sort_by_key(|(receivers, _)| receivers.shapes().len());
        Some(PropertyResolution { fields: Type::from_shapes(with_field), methods: cases })
    }

    /// Emits a check that `value`, the field `name` of `object`, is not absent. `objects` is the type of `object`.
    fn emit_presence_check(
        &mut self,
        builder: &mut Builder,
        [object, value]: [Value; 2],
        objects: &Type,
        name: StringId,
    ) {
        let template = self.program.dialect.format_undefined_property(self.program.text(name));
        // As an operand, `object` would escape. So its shape describes it if possible, but a hint needs the value.
        match objects.single_shape().filter(|_| !self.hinted_templates.contains(&template)) {
            Some(shape) => {
                let template =
                    fill_static_operand(&template, self.program.text(self.program.shape(shape).text));
                builder.check(value, Type::ANY, self.program.intern(&template));
            }
            None => builder.check_with_operands(value, Type::ANY, self.program.intern(&template), &[object]),
        }
    }

    /// Emits a check that `object` has the property `name`.
    fn emit_property_check(
        &mut self,
        builder: &mut Builder,
        object: Value,
        resolution: &PropertyResolution,
        name: StringId,
    ) {
        let message =
            self.program.intern(&self.program.dialect.format_undefined_property(self.program.text(name)));
        builder.check(object, &resolution.fields | &get_all_receivers(&resolution.methods), message);
    }

    /// Emits `if_field` if `tested` has type `field_case`, and `if_method` otherwise, omitting an empty case.
    fn dispatch_on_resolution(
        &mut self,
        builder: &mut Builder,
        (tested, field_case): (Value, Type),
        PropertyResolution { fields, methods }: PropertyResolution,
        if_field: impl FnOnce(&mut Self, &mut Builder, Type) -> Value,
        if_method: impl FnOnce(&mut Self, &mut Builder, Vec<(Type, Method)>) -> Value,
    ) -> Value {
        if methods.is_empty() {
            return if_field(self, builder, fields);
        } else if fields.is_never() {
            return if_method(self, builder, methods);
        }
        let (join, result) = builder.new_merge_block();
        let is_field = builder.is(tested, field_case);
        let otherwise = builder.branch(is_field);
        let value = if_field(self, builder, fields);
        builder.jump(join, &[value]);
        builder.switch_to(otherwise);
        let value = if_method(self, builder, methods);
        builder.jump(join, &[value]);
        builder.switch_to(join);
        result
    }

    /// Emits a load of the field `name`, or `if_method` for receivers on which it is a method.
    fn emit_property_access(
        &mut self,
        builder: &mut Builder,
        (object, ty): (Value, &Type),
        name: StringId,
        if_method: impl FnOnce(&mut Self, &mut Builder, Vec<(Type, Method)>) -> Value,
    ) -> Option<Value> {
        let resolution = self.resolve_property(ty, ObjectKind::Instance, name)?;
        self.emit_property_check(builder, object, &resolution, name);
        if resolution.has_shadowed_method() {
            let access = Access { objects: resolution.fields.clone(), field: Field::Property(name) };
            let has_field = builder.is(object, resolution.fields);
            let load = |builder: &mut Builder| builder.emit(Op::Load(access), &[object]);
            let value = builder.if_else(has_field, load, |builder| builder.constant(Constant::Absent));
            let is_absent = builder.is(value, Type::ABSENT);
            let emit_method = |builder: &mut Builder| {
                let resolution = PropertyResolution { fields: Type::NEVER, ..resolution };
                self.emit_property_check(builder, object, &resolution, name);
                if_method(self, builder, resolution.methods)
            };
            return Some(builder.if_else(is_absent, emit_method, |_| value));
        }
        let load = |this: &mut Self, builder: &mut Builder, objects: Type| {
            let value = builder
                .emit(Op::Load(Access { objects: objects.clone(), field: Field::Property(name) }), &[object]);
            this.emit_presence_check(builder, [object, value], &objects, name);
            value
        };
        Some(self.dispatch_on_resolution(
            builder,
            (object, resolution.fields.clone()),
            resolution,
            load,
            if_method,
        ))
    }

    /// `class` emits the class at which method resolution started.
    pub(super) fn emit_method_closure(
        &self,
        builder: &mut Builder,
        method: Method,
        class: impl FnOnce(&mut Builder) -> Value,
    ) -> Value {
        if self.program.has_no_captures(method.function) {
            return builder.constant(Constant::Closure(method.function));
        }
        let path = (0..method.depth).map(|_| Field::Superclass).chain([Field::Method(method.index)]);
        path.fold(class(builder), |class, field| {
            builder.emit(Op::Load(Access { objects: Type::from_kind(ObjectKind::Class), field }), &[class])
        })
    }

    /// Emits code for each method that an instance may have.
    fn dispatch_on_method(
        &mut self,
        builder: &mut Builder,
        object: Value,
        cases: Vec<(Type, Method)>,
        mut emit: impl FnMut(&mut Self, &mut Builder, FuncId, Value) -> Value,
    ) -> Value {
        let cases = cases.into_iter().map(|case| (case.0.clone(), case)).collect();
        self.emit_dispatch(builder, object, cases, |this, builder, (objects, method)| {
            let class = |builder: &mut Builder| {
                builder.emit(Op::Load(Access { objects, field: Field::Class }), &[object])
            };
            let closure = this.emit_method_closure(builder, method, class);
            emit(this, builder, method.function, closure)
        })
    }

    pub(super) fn specialize_get_property(
        &mut self,
        builder: &mut Builder,
        object: Value,
        ty: &Type,
        name: StringId,
    ) -> Option<Value> {
        // Each site has its own code for binding each method.
        self.resolve_property(ty, ObjectKind::Instance, name).filter(|it| it.methods.len() <= MAX_TARGETS)?;
        self.emit_property_access(builder, (object, ty), name, |this, builder, cases| {
            this.dispatch_on_method(builder, object, cases, |this, builder, method, closure| {
                let bound = this.program.bound_shape(method).expect("a method can be bound");
                builder.emit(Op::New(bound), &[closure, object])
            })
        })
    }

    pub(super) fn specialize_set_property(
        &mut self,
        builder: &mut Builder,
        args: &[Value],
        ty: &Type,
        name: StringId,
    ) -> Option<Value> {
        let field = Field::Property(name);
        let has_field = |shape: &&Shape| self.program.shape(**shape).field(field).is_some();
        let objects = Type::from_shapes(ty.shapes().iter().filter(has_field).copied());
        (!ty.has_whole_kind(ObjectKind::Instance))
            .then(|| builder.emit(Op::Store(Access { objects, field }), args))
    }

    /// The result is absent for a method.
    pub(super) fn specialize_lookup(
        &mut self,
        builder: &mut Builder,
        object: Value,
        ty: &Type,
        name: StringId,
    ) -> Option<Value> {
        self.emit_property_access(builder, (object, ty), name, |_, builder, _| {
            builder.constant(Constant::Absent)
        })
    }

    pub(super) fn specialize_invoke(
        &mut self,
        builder: &mut Builder,
        args: &[Value],
        receivers: &Type,
        found: &Type,
        name: StringId,
    ) -> Option<Value> {
        let resolution = self.resolve_property(receivers, ObjectKind::Instance, name)?;
        let call_field = |this: &mut Self, builder: &mut Builder, objects: Type| {
            let stored = objects
                .shapes()
                .iter()
                .filter_map(|&shape| this.program.shape(shape).field(Field::Property(name)));
            let callees = found & &stored.fold(Type::NEVER, |all, ty| &all | ty);
            let args = [&[args[0], builder.nil()], &args[2..]].concat();
            this.specialize_call(builder, &args, &callees).unwrap_or_else(|| {
                this.generic_callees.union_with(&callees);
                builder.emit(Op::Call, &args)
            })
        };
        let call_method = |this: &mut Self, builder: &mut Builder, cases| {
            this.emit_method_call(builder, &args[1..], cases, name)
        };
        // An argument may have set the field since the `Lookup`, so only its result says whether the method is shadowed.
        let field_test = if resolution.has_shadowed_method() {
            (args[0], Type::ANY)
        } else {
            (args[1], resolution.fields.clone())
        };
        Some(self.dispatch_on_resolution(builder, field_test, resolution, call_field, call_method))
    }

    /// The receiver is the first argument.
    fn emit_method_call(
        &mut self,
        builder: &mut Builder,
        args: &[Value],
        cases: Vec<(Type, Method)>,
        name: StringId,
    ) -> Value {
        let (receivers, is_shared) = (get_all_receivers(&cases), cases.len() > MAX_INLINE_TARGETS);
        let emit_call_dispatch = |this: &mut Self, builder: &mut Builder, args: &[Value]| {
            this.dispatch_on_method(builder, args[0], cases, |this, builder, method, closure| {
                this.emit_direct_call(builder, method, closure, args[0], &args[1..])
            })
        };
        if !is_shared {
            return emit_call_dispatch(self, builder, args);
        }
        let helper = Helper::MethodDispatcher(name, receivers.clone(), args.len());
        self.call_helper(builder, helper, receivers, args, emit_call_dispatch)
    }

    pub(super) fn specialize_lookup_in_class(
        &mut self,
        builder: &mut Builder,
        class: Value,
        ty: &Type,
        name: StringId,
    ) -> Option<Value> {
        let resolution = self
            .resolve_property(ty, ObjectKind::Class, name)
            .filter(|resolution| (1..=MAX_TARGETS).contains(&resolution.methods.len()))?;
        self.emit_property_check(builder, class, &resolution, name);
        Some(self.emit_dispatch(builder, class, resolution.methods, |this, builder, method| {
            this.emit_method_closure(builder, method, |_| class)
        }))
    }

    pub(super) fn specialize_bind_method(
        &mut self,
        builder: &mut Builder,
        args: &[Value],
        methods: &Type,
    ) -> Option<Value> {
        let bound = self.program.bound_shape(self.program.get_closure_function(methods.single_shape()?))?;
        Some(builder.emit(Op::New(bound), args))
    }
}
