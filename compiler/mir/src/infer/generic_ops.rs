//! Transfer functions for the generic operations on instances and callees.

use brolga_abi::layout::{ObjectKind, Shape};
use smallvec::SmallVec;

use super::analyzer::FunctionAnalyzer;
use super::global_types::AbstractLocation;
use super::method_cache::{MethodSearch, ReceiversByMethod};
use super::methods::find_methods;
use super::recovery::RecoveryPolicy;
use super::solver::Solver;
use crate::ir::*;

impl<Policy: RecoveryPolicy> Solver<'_, Policy> {
    pub fn transfer_generic(&mut self, inst: &Inst, analyzer: &FunctionAnalyzer) -> Type {
        if self.global_types.is_none() {
            return match inst.op {
                Op::LookupInClass(_) => Type::from_kind(ObjectKind::Closure),
                Op::BindMethod => Type::from_kind(ObjectKind::BoundMethod),
                _ => Type::ANY,
            };
        }
        let args = analyzer.get_types(&inst.args);
        let mut result = Type::NEVER;
        match inst.op {
            Op::GetProperty(name) => {
                result = self.load_property(&args[0], name, analyzer);
                for (method, receivers) in
                    self.group_receivers_by_method(&args[0], ObjectKind::Instance, name, analyzer).iter()
                {
                    result.union_with(&self.bind_method(*method, receivers));
                }
            }
            Op::SetProperty(name) => {
                self.store_field(
                    &(&args[0] & &Type::from_kind(ObjectKind::Instance)),
                    Field::Property(name),
                    &args[1],
                );
            }
            Op::Lookup(name) => {
                result = &self.load_property(&args[0], name, analyzer)
                    | &self.get_method_closures(&args[0], ObjectKind::Instance, name, analyzer);
            }
            Op::LookupInClass(name) => {
                result = self.get_method_closures(&args[0], ObjectKind::Class, name, analyzer)
            }
            Op::Invoke(name) => {
                let stored = self.load_property(&args[1], name, analyzer);
                result = self.call_value(&stored, &Type::NIL, &args[2..], analyzer);
                for (method, receivers) in
                    self.group_receivers_by_method(&args[1], ObjectKind::Instance, name, analyzer).iter()
                {
                    result.union_with(&self.call_closure(*method, receivers, &args[2..], analyzer));
                }
            }
            Op::BindMethod => {
                for shape in self.listed_shapes(&args[0], ObjectKind::Closure) {
                    result.union_with(&self.bind_method(self.program.get_closure_function(shape), &args[1]));
                }
            }
            _ => result = self.call_value(&args[0], &args[1], &args[2..], analyzer),
        }
        result
    }

    /// Returns the shapes of `kind` in `ty`. If `ty` includes the whole kind, the recovery policy decides.
    pub fn listed_shapes(&mut self, ty: &Type, kind: ObjectKind) -> SmallVec<[Shape; 4]> {
        if ty.has_whole_kind(kind) {
            let guessed = self.guess_shapes(&Type::from_kind(kind));
            self.consume_fuel(guessed.len());
            return guessed;
        }
        let listed = ty & &Type::from_kind(kind);
        self.consume_fuel(listed.shapes().len());
        SmallVec::from_slice(listed.shapes())
    }

    fn load_property(&mut self, receivers: &Type, name: StringId, analyzer: &FunctionAnalyzer) -> Type {
        &self.load_field(
            &(receivers & &Type::from_kind(ObjectKind::Instance)),
            Field::Property(name),
            analyzer,
        ) - &Type::ABSENT
    }

    fn get_method_closures(
        &mut self,
        ty: &Type,
        kind: ObjectKind,
        name: StringId,
        analyzer: &FunctionAnalyzer,
    ) -> Type {
        let methods = self.group_receivers_by_method(ty, kind, name, analyzer);
        match &methods[..] {
            [(only, _)] => self.closure_types[*only].clone(),
            _ => Type::from_shapes(methods.iter().flat_map(|it| self.closure_types[it.0].shapes()).copied()),
        }
    }

    pub fn bind_method(&mut self, method: FuncId, receivers: &Type) -> Type {
        let Some(bound) = self.program.bound_shape(method) else { return Type::NEVER };
        self.write_location(
            AbstractLocation::Field(bound, Field::BoundClosure),
            &self.closure_types[method].clone(),
        );
        self.write_location(AbstractLocation::Field(bound, Field::Receiver), receivers);
        Type::from_shape(bound)
    }

    pub fn call_value(
        &mut self,
        callee: &Type,
        receiver: &Type,
        args: &[Type],
        analyzer: &FunctionAnalyzer,
    ) -> Type {
        if callee.is_never() {
            return Type::NEVER;
        }
        let is_unknown = [ObjectKind::Closure, ObjectKind::BoundMethod, ObjectKind::Class]
            .map(|kind| callee.has_whole_kind(kind));
        let mut result = if is_unknown.contains(&true) { Type::ANY } else { Type::NEVER };
        for shape in self.listed_shapes(callee, ObjectKind::Closure) {
            result.union_with(&self.call_closure(
                self.program.get_closure_function(shape),
                receiver,
                args,
                analyzer,
            ));
        }
        for shape in self.listed_shapes(callee, ObjectKind::BoundMethod) {
            let receiver = self.read_location(AbstractLocation::Field(shape, Field::Receiver), analyzer);
            result.union_with(&self.call_closure(
                self.program.get_closure_function(shape),
                &receiver,
                args,
                analyzer,
            ));
        }
        for class in self.listed_shapes(callee, ObjectKind::Class) {
            result.union_with(&self.construct_instance(class, args, analyzer));
        }
        result
    }

    fn construct_instance(&mut self, class: Shape, args: &[Type], analyzer: &FunctionAnalyzer) -> Type {
        let &Class { instance, initializer, .. } = self.program.class(class);
        for &(field, _) in &self.program.shape(instance).fields {
            let initial = match field {
                Field::Class => Type::from_shape(class),
                Field::Overflow => Type::NIL,
                _ => Type::ABSENT,
            };
            self.write_location(AbstractLocation::Field(instance, field), &initial);
        }
        let created = Type::from_shape(instance);
        let (initializers, may_miss) = self.resolve_methods(instance, initializer, analyzer);
        let mut returns = may_miss && args.is_empty();
        for method in initializers {
            returns |= !self.call_closure(method.function, &created, args, analyzer).is_never();
        }
        if returns { created } else { Type::NEVER }
    }

    fn call_closure(
        &mut self,
        function: FuncId,
        receiver: &Type,
        args: &[Type],
        analyzer: &FunctionAnalyzer,
    ) -> Type {
        if self.program.arity(function) != args.len() {
            return Type::NEVER;
        }
        if let Some(global_types) = &mut self.global_types {
            global_types.is_called_dynamically[function] = true;
        }
        let mut all = SmallVec::<[Type; 6]>::new();
        all.push(self.closure_types[function].clone());
        all.push(receiver.clone());
        args.iter().for_each(|arg| all.push(arg.clone()));
        self.analyze_call(function, &all, analyzer)
    }

    pub fn resolve_methods(
        &mut self,
        start: Shape,
        name: StringId,
        analyzer: &FunctionAnalyzer,
    ) -> MethodSearch {
        self.method_cache.add_dependent(analyzer.dependent);
        if let Some(known) = self.method_cache.by_shape.get(&(start, name)) {
            return known.clone();
        }
        let program = self.program;
        let methods = find_methods(program, start, name, |class| {
            self.consume_fuel(Policy::SUPERCLASS_COST);
            self.read_location(AbstractLocation::Field(class, Field::Superclass), analyzer)
        });
        self.method_cache.by_shape.entry((start, name)).or_insert((methods.found, methods.may_miss)).clone()
    }

    fn group_receivers_by_method(
        &mut self,
        ty: &Type,
        kind: ObjectKind,
        name: StringId,
        analyzer: &FunctionAnalyzer,
    ) -> ReceiversByMethod {
        let receivers = if ty.has_whole_kind(kind) {
            Type::from_shapes(self.listed_shapes(ty, kind))
        } else {
            ty & &Type::from_kind(kind)
        };
        self.method_cache.add_dependent(analyzer.dependent);
        if let Some(known) = self.method_cache.by_receivers.get(&(receivers.clone(), name)) {
            return known.clone();
        }
        self.consume_fuel(receivers.shapes().len());
        let mut pairs = Vec::new();
        for &shape in receivers.shapes() {
            pairs.extend(
                self.resolve_methods(shape, name, analyzer).0.iter().map(|method| (method.function, shape)),
            );
        }
        pairs.sort_unstable();
        let groups = pairs.chunk_by(|a, b| a.0 == b.0);
        let resolutions =
            groups.map(|group| (group[0].0, Type::from_shapes(group.iter().map(|pair| pair.1)))).collect();
        self.method_cache.by_receivers.entry((receivers, name)).or_insert(resolutions).clone()
    }
}
