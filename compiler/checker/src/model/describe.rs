//! Converts inferred types to type expressions. The result is always a supertype of the input.

use brolga_abi::layout::{ObjectKind, Shape};
use brolga_mir::infer::AbstractLocation;
use brolga_mir::{Field, Type};

use super::Model;
use crate::notation::{FunctionSignature, TypeExpr};

/// The nesting limit for element, parameter and result types, which can be recursive.
pub const MAX_DESCRIPTION_DEPTH: usize = 4;
/// A type with more signatures or functions than these limits is described as `Function`.
const MAX_SIGNATURES: usize = 2;
const MAX_FUNCTIONS: usize = 12;
/// A type with more unrelated classes than this is described as `Instance` or `Class`.
const MAX_CLASSES: usize = 4;

impl Model<'_> {
    pub fn describe_type(&self, ty: &Type) -> TypeExpr {
        self.describe_type_to_depth(MAX_DESCRIPTION_DEPTH, ty)
    }

    /// Returns the type of the values in `locations`, or `Any` if none is ever written.
    pub fn describe_locations(&self, locations: &[AbstractLocation]) -> TypeExpr {
        self.describe_locations_to_depth(MAX_DESCRIPTION_DEPTH, locations)
    }

    /// Like `describe_locations`, but returns `Never` if no `return` is reachable.
    pub fn describe_results(&self, locations: &[AbstractLocation]) -> TypeExpr {
        let has_return = locations.iter().any(|&location| !self.get_flows(location).is_empty());
        if has_return { self.describe_locations(locations) } else { TypeExpr::Never }
    }

    fn describe_locations_to_depth(&self, depth: usize, locations: &[AbstractLocation]) -> TypeExpr {
        let ty = if depth == 0 { Type::NEVER } else { self.get_observed_type(locations) };
        if ty.is_never() { TypeExpr::Any } else { self.describe_type_to_depth(depth, &ty) }
    }

    fn describe_type_to_depth(&self, depth: usize, ty: &Type) -> TypeExpr {
        if ty.is_unknown() {
            return TypeExpr::Any;
        }
        let select_kinds = |kinds: &[ObjectKind]| {
            Some(ty & &Type::from_kinds(kinds.iter().copied())).filter(|subset| !subset.is_never())
        };
        let describe_primitive = |primitive: Type, type_expr| ty.overlaps(&primitive).then_some(type_expr);
        let describe_elements = |collections: &Type, field: Field| {
            let locations: Vec<AbstractLocation> = collections
                .shapes()
                .iter()
                .filter_map(|&shape| self.get_element_location(shape, field))
                .collect();
            // The full type of a heterogeneous nested collection is too long to read.
            let (element_types, kind) = (
                self.get_known_type(&locations),
                Type::from_kinds(collections.shapes().iter().map(|shape| shape.kind())),
            );
            let is_heterogeneous_tree =
                element_types.overlaps(&kind) && !element_types.is_subtype_of(&(&kind | &Type::NIL));
            if is_heterogeneous_tree {
                TypeExpr::Any
            } else {
                self.describe_locations_to_depth(depth - 1, &locations)
            }
        };
        let describe_dictionaries = |dictionaries: Type| {
            let values = describe_elements(&dictionaries, Field::Items);
            if self.typing.has_key_types {
                TypeExpr::Map(Box::new([describe_elements(&dictionaries, Field::Keys), values]))
            } else {
                TypeExpr::Dict(Box::new(values))
            }
        };
        let members = [
            describe_primitive(Type::NUMBER, TypeExpr::Number),
            describe_primitive(Type::STRING, TypeExpr::String),
            describe_primitive(Type::BOOL, TypeExpr::Bool),
            select_kinds(&[ObjectKind::List])
                .map(|lists| TypeExpr::List(Box::new(describe_elements(&lists, Field::Items)))),
            select_kinds(&[ObjectKind::Dict]).map(describe_dictionaries),
            select_kinds(&[ObjectKind::Instance]).map(|instances| {
                let classes =
                    instances.shapes().iter().map(|&instance| self.program.get_instance_class(instance));
                self.describe_classes(&classes.collect::<Vec<_>>(), TypeExpr::Instance)
            }),
            select_kinds(&[ObjectKind::Class])
                .map(|classes| self.describe_classes(classes.shapes(), TypeExpr::Class)),
            select_kinds(&[ObjectKind::Closure, ObjectKind::BoundMethod])
                .map(|functions| self.describe_functions(depth, &functions)),
            describe_primitive(Type::NIL, TypeExpr::Nil(self.typing.nil)),
        ];
        TypeExpr::union(members.into_iter().flatten())
    }

    /// Returns the nearest common ancestor of `classes`, or their union if there is none.
    fn describe_classes(&self, classes: &[Shape], constructor: fn(Option<String>) -> TypeExpr) -> TypeExpr {
        let describe_class = |&class: &Shape| constructor(Some(self.classes.get_name(class).to_owned()));
        let common = self.classes.find_common_ancestor(classes);
        let type_expr = common
            .as_ref()
            .map_or_else(|| TypeExpr::union(classes.iter().map(describe_class)), describe_class);
        if classes.is_empty() || type_expr.members().len() > MAX_CLASSES {
            constructor(None)
        } else {
            type_expr
        }
    }

    fn describe_functions(&self, depth: usize, functions: &Type) -> TypeExpr {
        let is_imprecise = !functions.is_finite() || functions.shapes().len() > MAX_FUNCTIONS;
        if is_imprecise || depth <= 2 {
            return TypeExpr::Function(None);
        }
        let signatures = TypeExpr::union(functions.shapes().iter().map(|&shape| {
            let function = self.program.get_closure_function(shape);
            let describe = |location| self.describe_locations_to_depth(depth - 1, &[location]);
            let parameters = self.get_parameter_locations(function).map(describe).collect();
            TypeExpr::Function(Some(Box::new(FunctionSignature {
                parameters,
                result: describe(AbstractLocation::Result(function)),
            })))
        }));
        if signatures.members().len() > MAX_SIGNATURES { TypeExpr::Function(None) } else { signatures }
    }
}
