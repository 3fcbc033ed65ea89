//! Converts declarations to assumptions for a second inference run.
//!
//! A declared location is bounded by its type, so that errors do not cascade. It is also seeded with each member of the
//! type that is never written to it, so that its readers are checked against the declaration. An overloaded function is
//! cloned for each overload. A newly generated file adds no assumptions, and needs no second run.

use brolga_abi::layout::ObjectKind;
use brolga_mir::infer::AbstractLocation;
use brolga_mir::*;
use brolga_syntax::Span;

use super::Violations;
use super::conformance::Conformance;
use crate::model::{MAX_DESCRIPTION_DEPTH, Model, SignatureAssumptions, split_into_atoms};
use crate::notation::{Annotation, Declaration, FunctionSignature, TypeExpr};
use crate::overloads::Compatibility;

struct AssumptionBuilder<'m> {
    conformance: &'m Conformance<'m>,
    program: Program,
    signature_assumptions: SignatureAssumptions,
}

/// Returns the program extended with synthetic shapes and functions, and the assumptions. Returns None if the
/// declarations add nothing to the inferred types.
pub fn build_assumptions(
    violations: &Violations,
    is_strict: bool,
) -> Option<(Program, SignatureAssumptions)> {
    let conformance = &violations.conformance;
    let (binding, model) = (conformance.binding, conformance.binding.model);
    let (mut uninferred_members, mut widened, mut has_explicit_any) = (Vec::new(), Vec::new(), false);
    for slot in &binding.slots {
        let Annotation { ty, span } = slot.annotation;
        let locations = find_locations_widened_by_any(model, &slot.locations, ty, 0);
        // A generated `Any` can suppress only possible failures, which only strict mode reports.
        has_explicit_any |=
            !locations.is_empty() && (is_strict || *ty != model.describe_locations(&slot.locations));
        widened.extend(locations.into_iter().map(|location| (location, *span)));
        if ty.is_top() {
            continue;
        }
        let known_type = model.get_known_type(&slot.locations);
        let is_uninferred = |member: &&TypeExpr| !known_type.overlaps(&conformance.lower_type(member));
        uninferred_members
            .extend(slot.annotation.ty.members().iter().filter(is_uninferred).map(|member| (slot, member)));
    }
    let overloaded = || binding.functions.iter().filter(|(_, declarations)| declarations.len() > 1);
    if uninferred_members.is_empty()
        && !has_explicit_any
        && violations.errors.is_empty()
        && overloaded().next().is_none()
    {
        return None;
    }

    let mut builder = AssumptionBuilder {
        conformance,
        program: model.program.clone(),
        signature_assumptions: SignatureAssumptions::default(),
    };
    for slot in &binding.slots {
        slot.locations.iter().for_each(|&location| builder.add_bound(location, &slot.annotation.ty));
    }
    for (location, allowed) in &violations.invalid_element_locations {
        let bound = builder.signature_assumptions.assumptions.bounds.entry(*location).or_insert(Type::ANY);
        *bound = &*bound & &(allowed | &Type::MISSING);
    }
    for (slot, member) in uninferred_members.into_iter().filter(|(slot, _)| !slot.locations.is_empty()) {
        let values = builder.synthesize_type(member, slot.annotation.span);
        slot.locations
            .iter()
            .for_each(|&location| builder.add_seed(location, values.clone(), slot.annotation.span));
    }
    widened.into_iter().for_each(|(location, span)| builder.add_seed(location, Type::ANY, span));
    for (&function, declarations) in overloaded() {
        let copies = declarations
            .iter()
            .map(|declaration| builder.clone_for_overload(function, declaration))
            .collect();
        builder.signature_assumptions.assumptions.copies.insert(function, copies);
    }
    Some((builder.program, builder.signature_assumptions))
}

/// Returns the locations with a known type that `Any` in `ty` widens to unknown.
fn find_locations_widened_by_any(
    model: &Model,
    locations: &[AbstractLocation],
    ty: &TypeExpr,
    depth: usize,
) -> Vec<AbstractLocation> {
    if ty.is_top() {
        let observed = model.get_observed_type(locations);
        return if observed.is_never() || observed.is_unknown() { Vec::new() } else { locations.to_vec() };
    }
    // At the depth limit, `Any` may come from a truncated description.
    let members = ty.members().iter().filter(|_| depth + 1 < MAX_DESCRIPTION_DEPTH);
    let arrays =
        members.flat_map(|member| member.list_element_types().into_iter().map(move |array| (member, array)));
    let widened = arrays.flat_map(|(member, (field, element))| {
        let collections = &model.get_known_type(locations) & &model.lower_type(member);
        let elements: Vec<AbstractLocation> = collections
            .shapes()
            .iter()
            .filter_map(|&shape| model.get_element_location(shape, field))
            .collect();
        find_locations_widened_by_any(model, &elements, element, depth + 1)
    });
    widened.collect()
}

impl AssumptionBuilder<'_> {
    fn add_bound(&mut self, location: AbstractLocation, ty: &TypeExpr) {
        if !ty.is_top() {
            self.signature_assumptions
                .assumptions
                .bounds
                .insert(location, &self.conformance.lower_type(ty) | &Type::MISSING);
        }
    }

    fn add_seed(&mut self, location: AbstractLocation, values: Type, span: Span) {
        self.signature_assumptions.assumptions.seeds.push((location, values));
        self.signature_assumptions.seed_spans.push(span);
    }

    fn clone_for_overload(&mut self, function: FuncId, declaration: &Declaration) -> FuncId {
        let model = self.conformance.binding.model;
        let copy = self.program.functions.push(self.program.functions[function].clone());
        for (original, Annotation { ty, span }) in
            model.get_parameter_locations(function).zip(declaration.parameters.iter().flatten())
        {
            let AbstractLocation::Parameter(_, index) = original else { continue };
            if ty.is_top() {
                continue;
            }
            // Element types can select the overload, so the bound lists the conforming shapes individually.
            let mut bound = self.synthesize_type(ty, *span);
            self.add_seed(AbstractLocation::Parameter(copy, index), bound.clone(), *span);
            for atom in split_into_atoms(&model.get_known_type(&[original])) {
                if self.conformance.check_compatibility(&atom, ty) == Compatibility::Compatible {
                    bound.union_with(&atom);
                }
            }
            self.signature_assumptions
                .assumptions
                .bounds
                .insert(AbstractLocation::Parameter(copy, index), bound);
        }
        let Annotation { ty, span } = &declaration.annotation;
        if !ty.is_top() {
            let values = self.synthesize_type(ty, *span);
            self.add_bound(AbstractLocation::Result(copy), ty);
            self.add_seed(AbstractLocation::Result(copy), values, *span);
        }
        copy
    }

    /// Returns an inferred type for `ty`, declaring new shapes for its collections and functions.
    fn synthesize_type(&mut self, ty: &TypeExpr, span: Span) -> Type {
        match ty {
            TypeExpr::List(_) => self.synthesize_collection(ObjectKind::List, ty, span),
            TypeExpr::Map(_) => self.synthesize_collection(ObjectKind::Dict, ty, span),
            TypeExpr::Dict(value) => {
                let key = TypeExpr::union([TypeExpr::String, TypeExpr::Number]);
                self.synthesize_type(&TypeExpr::Map(Box::new([key, (**value).clone()])), span)
            }
            TypeExpr::Function(Some(signature)) => self.synthesize_function(signature, span),
            TypeExpr::Union(members) => {
                members.iter().fold(Type::NEVER, |union, member| &union | &self.synthesize_type(member, span))
            }
            _ => self.conformance.lower_type(ty),
        }
    }

    fn synthesize_collection(&mut self, kind: ObjectKind, ty: &TypeExpr, span: Span) -> Type {
        let mut fields = vec![(Field::Length, Type::INT)];
        fields.extend((kind == ObjectKind::Dict).then_some((Field::RemovedCount, Type::INT)));
        for (field, element) in ty.list_element_types() {
            let array =
                self.program.declare_shape(ObjectKind::Array, "array", vec![(Field::Element, Type::ANY)]);
            let elements = self.synthesize_type(element, span);
            self.add_seed(AbstractLocation::Field(array, Field::Element), elements, span);
            fields.push((field, Type::from_shape(array)));
        }
        let shape = self.program.declare_shape(kind, "collection", fields.clone());
        fields
            .into_iter()
            .for_each(|(field, ty)| self.add_seed(AbstractLocation::Field(shape, field), ty, span));
        Type::from_shape(shape)
    }

    fn synthesize_function(&mut self, signature: &FunctionSignature, span: Span) -> Type {
        let parameters = vec![Type::ANY; signature.parameters.len()];
        let function =
            self.program.declare_function(&signature.to_string(), None, span, parameters, Type::ANY);
        let shape = self.program.declare_closure(function, "function", Vec::new());
        let mut builder = Builder::new(&self.program, function);
        builder.emit(Op::Unreachable, &[]);
        builder.finish(&mut self.program, function);
        let results = self.synthesize_type(&signature.result, span);
        self.add_seed(AbstractLocation::Result(function), results, span);
        Type::from_shape(shape)
    }
}
