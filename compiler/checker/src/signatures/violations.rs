//! Finds the arguments, returns and stores that violate a signature.

use brolga_abi::layout::Shape;
use brolga_mir::infer::AbstractLocation;
use brolga_mir::{Field, FuncId, Note, Op, Type};
use brolga_syntax::{Diagnostic, Label, Span};
use indexmap::IndexMap;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Binding;
use super::binding::DeclaredSlot;
use super::conformance::Conformance;
use crate::model::{Flow, Model, Operand, split_into_atoms};
use crate::notation::{FunctionSignature, TypeExpr};
use crate::overloads::{Compatibility, MAX_ALTERNATIVES, Overloads, format_type_mismatch};

pub struct Violations<'m> {
    pub errors: Vec<Diagnostic>,
    /// The element locations of nonconforming collections, with their declared types.
    pub invalid_element_locations: Vec<(AbstractLocation, Type)>,
    pub(super) conformance: Conformance<'m>,
    model: &'m Model<'m>,
    reported_spans: FxHashSet<Span>,
    /// The cached results of `check_elements`: true if the collection's initial elements violate the type.
    element_cache: FxHashMap<(AbstractLocation, &'m TypeExpr), bool>,
}

/// The arguments of one call, with their types and spans.
type Arguments = Vec<(Operand, Type, Span)>;

impl<'m> Violations<'m> {
    pub fn find(binding: &'m Binding) -> Violations<'m> {
        let (errors, invalid_element_locations, reported_spans, element_cache) = Default::default();
        let (conformance, model) = (Conformance::new(binding), binding.model);
        let mut violations = Violations {
            errors,
            invalid_element_locations,
            conformance,
            model,
            reported_spans,
            element_cache,
        };
        binding.slots.iter().for_each(|slot| violations.check_slot(slot));
        for (&function, declarations) in binding.functions.iter().filter(|(_, overloads)| overloads.len() > 1)
        {
            let signatures: Vec<(FunctionSignature, Span)> = declarations
                .iter()
                .map(|declaration| (declaration.to_signature(), declaration.span))
                .collect();
            for arguments in collect_call_arguments(model, function) {
                violations.check_call(&declarations[0].key.to_string(), &signatures, &arguments);
            }
        }
        violations.check_indirect_calls(binding);
        violations
    }

    fn check_slot(&mut self, slot: &'m DeclaredSlot) {
        let model = self.model;
        for (location, flow) in slot
            .locations
            .iter()
            .flat_map(|&location| model.get_flows(location).iter().map(move |flow| (location, flow)))
        {
            let nonconforming_atoms =
                self.conformance.find_nonconforming_atoms(&flow.ty, &slot.annotation.ty);
            if nonconforming_atoms.is_empty() {
                continue;
            }
            let declared = Label { span: slot.annotation.span, text: "declared here".to_owned() };
            let flow_text =
                model.describe_flow(location).map(|flow_text| format!("the collection is {flow_text} here"));
            let path_labels =
                flow_text.map(|text| Label { span: flow.span, text }).into_iter().chain([declared.clone()]);
            let invalid_type = self.report_invalid_stores(
                nonconforming_atoms,
                &slot.annotation.ty,
                &path_labels.collect::<Vec<_>>(),
            );
            self.report_violation(flow, &slot.description, &slot.annotation.ty, &invalid_type, &[declared]);
        }
    }

    /// Reports invalid stores into collections whose initial elements conform to `ty`. Returns the union of the other
    /// `nonconforming_atoms`.
    fn report_invalid_stores(
        &mut self,
        nonconforming_atoms: Vec<Type>,
        ty: &'m TypeExpr,
        path_labels: &[Label],
    ) -> Type {
        let mut invalid_type = Type::NEVER;
        for atom in nonconforming_atoms {
            let matches_shallowly = |member: &&TypeExpr| {
                self.conformance.check_compatibility(&atom, member) == Compatibility::Shallow
            };
            let shallow_matches: Vec<&TypeExpr> = ty.members().iter().filter(matches_shallowly).collect();
            let has_invalid_initializer = match (atom.single_shape(), &shallow_matches[..]) {
                (Some(shape), &[collection @ (TypeExpr::List(_) | TypeExpr::Dict(_) | TypeExpr::Map(_))]) => {
                    let arrays = collection.list_element_types().into_iter();
                    arrays.filter(|&array| self.check_elements(shape, collection, array, path_labels)).count()
                        > 0
                }
                _ => true,
            };
            if has_invalid_initializer {
                invalid_type.union_with(&atom);
            }
        }
        invalid_type
    }

    /// Reports the invalid stores into one array of a collection. Returns true if its initial elements are invalid.
    fn check_elements(
        &mut self,
        shape: Shape,
        collection: &'m TypeExpr,
        (field, element): (Field, &'m TypeExpr),
        path_labels: &[Label],
    ) -> bool {
        let Some(location) = self.model.get_element_location(shape, field) else { return true };
        let noun = if field == Field::Keys { "key" } else { "value" };
        if let Some(&has_invalid_initializer) = self.element_cache.get(&(location, collection)) {
            return has_invalid_initializer;
        }
        self.invalid_element_locations.push((location, self.conformance.lower_type(element)));
        let mut has_invalid_initializer = false;
        for flow in self.model.get_flows(location) {
            let invalid_type = self.report_invalid_stores(
                self.conformance.find_nonconforming_atoms(&flow.ty, element),
                element,
                path_labels,
            );
            if self.model.is_initializing_store(location, flow) {
                has_invalid_initializer |= !invalid_type.is_never();
            } else {
                self.report_violation(
                    flow,
                    &format!("{noun} to store in a {collection}"),
                    element,
                    &invalid_type,
                    path_labels,
                );
            }
        }
        self.element_cache.insert((location, collection), has_invalid_initializer);
        has_invalid_initializer
    }

    fn report_violation(
        &mut self,
        flow: &Flow,
        description: &str,
        expected: &TypeExpr,
        invalid_type: &Type,
        path_labels: &[Label],
    ) {
        let is_reportable =
            |operand: &Operand| !invalid_type.is_never() && self.model.is_user_defined(operand.function);
        if let Some(operand) = flow.operand.filter(is_reportable) {
            let is_certain = (&flow.ty - &Type::MISSING).is_subtype_of(invalid_type);
            let message = format_type_mismatch(
                description,
                is_certain,
                expected,
                &self.model.describe_type(invalid_type),
            );
            let mut error = Diagnostic::error(flow.span, message);
            if flow.span.end == self.model.program.functions[operand.function].span.end
                && flow.span.end - flow.span.start == 1
            {
                error = error.with_help("control can reach the end of the function without a 'return'");
            }
            self.add_error(error, &[(operand, invalid_type.clone())], path_labels.to_vec());
        }
    }

    fn add_error(&mut self, mut error: Diagnostic, invalid_operands: &[(Operand, Type)], labels: Vec<Label>) {
        if self.reported_spans.insert(error.span) {
            let traces =
                invalid_operands.iter().flat_map(|(operand, ty)| self.model.trace_origin(*operand, ty));
            let span = error.span;
            error.labels = traces.chain(labels).filter(|label| span.to(label.span) != span).collect();
            self.errors.push(error);
        }
    }

    fn check_call(&mut self, name: &str, alternatives: &[(FunctionSignature, Span)], arguments: &Arguments) {
        let signatures: Vec<&FunctionSignature> =
            alternatives.iter().map(|(signature, _)| signature).collect();
        let compatibility = |atom: &Type, signature: usize, position: usize| {
            self.conformance.check_compatibility(atom, &signatures[signature].parameters[position])
        };
        let types: Vec<Type> = arguments.iter().map(|(_, ty, _)| ty.clone()).collect();
        let Some(mismatch) =
            Overloads { signatures: &signatures, has_receiver: false, compatibility: &compatibility }
                .find_mismatch(&types)
        else {
            return;
        };

        let message = mismatch.format_message(self.model, &signatures, name, |index| {
            format!("argument {} of '{name}'", index + 1)
        });
        let arguments_span = arguments[0].2.to(arguments[arguments.len() - 1].2);
        let span = mismatch
            .mismatch_position
            .map_or(arguments_span, |mismatch_position| arguments[mismatch_position].2);
        let is_closest = mismatch.reported_overloads.len() == 1 && signatures.len() > 1;
        let text = if is_closest { "this is the closest signature" } else { "declared here" };
        let labels = mismatch
            .reported_overloads
            .iter()
            .map(|&signature| Label { span: alternatives[signature].1, text: text.to_owned() });
        let invalid_operands: Vec<_> =
            mismatch.get_invalid_operands().into_iter().map(|(index, ty)| (arguments[index].0, ty)).collect();
        self.add_error(Diagnostic::error(span, message), &invalid_operands, labels.collect());
    }

    /// Checks calls through a parameter, global or field that is declared with a function type.
    fn check_indirect_calls(&mut self, binding: &Binding) {
        let is_function_type = |member: &TypeExpr| matches!(member, TypeExpr::Function(Some(_)));
        let slots =
            binding.slots.iter().filter(|slot| slot.annotation.ty.members().iter().any(is_function_type));
        let slots: FxHashMap<AbstractLocation, &DeclaredSlot> =
            slots.flat_map(|slot| slot.locations.iter().map(move |&location| (location, slot))).collect();
        let model = self.model;
        for view in model.iter_views().filter(|_| !slots.is_empty()) {
            for (value, inst) in view.insts() {
                let Op::Note(note) = &inst.op else { continue };
                let Some((&callee, spans)) = note.operands.split_first().filter(|_| note.name == Note::CALL)
                else {
                    continue;
                };
                let locations = model.find_read_locations(view, inst.args[0]);
                let Some(slot) = locations.first().and_then(|location| slots.get(location)) else { continue };
                let Some(operands) = view.get_operand_types(value) else { continue };
                let signatures: Vec<(FunctionSignature, Span)> = (slot.annotation.ty.members().iter())
                    .filter_map(|member| {
                        if let TypeExpr::Function(Some(signature)) = member { Some(signature) } else { None }
                    })
                    .filter(|signature| signature.parameters.len() == spans.len())
                    .map(|signature| ((**signature).clone(), slot.annotation.span))
                    .take(MAX_ALTERNATIVES)
                    .collect();
                // The declared type does not apply if the callee is a method of the receiver, or unknown.
                let (callees, stored) =
                    (split_into_atoms(&(&operands[0] - &Type::NIL)), model.get_known_type(&slot.locations));
                let is_declared = |atom: &Type| {
                    let conforms = |member| {
                        is_function_type(member)
                            && self.conformance.check_compatibility(atom, member) == Compatibility::Compatible
                    };
                    atom.is_subtype_of(&stored) && slot.annotation.ty.members().iter().any(conforms)
                };
                let is_only_slot = locations.iter().all(|location| slot.locations.contains(location));
                if !signatures.is_empty()
                    && is_only_slot
                    && !callees.is_empty()
                    && callees.iter().all(is_declared)
                {
                    let operand = |index| Operand { function: view.id, inst: value, index };
                    let arguments = (1..)
                        .zip(spans)
                        .map(|(index, &span)| (operand(index), operands[index].clone(), span));
                    self.check_call(model.sources.slice(callee), &signatures, &arguments.collect());
                }
            }
        }
    }
}

fn collect_call_arguments(model: &Model, function: FuncId) -> impl Iterator<Item = Arguments> {
    let mut calls = IndexMap::<_, Arguments>::new();
    for flow in model.get_parameter_locations(function).flat_map(|location| model.get_flows(location)) {
        if let Some(operand) = flow.operand.filter(|operand| model.is_user_defined(operand.function)) {
            let arguments = calls.entry((operand.function, operand.inst)).or_default();
            if arguments.last().is_none_or(|(last, ..)| *last != operand) {
                arguments.push((operand, flow.ty.clone(), flow.span));
            }
        }
    }
    let arity = model.get_parameter_locations(function).len();
    calls.into_values().filter(move |arguments| arguments.len() == arity)
}
