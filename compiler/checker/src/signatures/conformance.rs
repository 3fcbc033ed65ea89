//! Checks inferred types against declared types, including element and result types.

use std::cell::RefCell;

use brolga_abi::layout::{ObjectKind, Shape};
use brolga_mir::Type;
use brolga_mir::infer::AbstractLocation;
use rustc_hash::FxHashMap;

use super::Binding;
use crate::model::{CallTarget, split_into_atoms};
use crate::notation::{FunctionSignature, TypeExpr};
use crate::overloads::Compatibility;

pub struct Conformance<'m> {
    pub binding: &'m Binding<'m>,
    extent_cache: RefCell<FxHashMap<TypeExpr, Type>>,
    structural_cache: RefCell<FxHashMap<(Shape, TypeExpr), bool>>,
}

impl<'m> Conformance<'m> {
    pub fn new(binding: &'m Binding) -> Conformance<'m> {
        Conformance { binding, extent_cache: RefCell::default(), structural_cache: RefCell::default() }
    }

    pub fn lower_type(&self, ty: &TypeExpr) -> Type {
        if let Some(lowered_type) = self.extent_cache.borrow().get(ty) {
            return lowered_type.clone();
        }
        let lowered_type = self.binding.model.lower_type(ty);
        self.extent_cache.borrow_mut().insert(ty.clone(), lowered_type.clone());
        lowered_type
    }

    /// Returns the atoms of `values` that do not conform to `ty`. Unknown and `MISSING` conform to every type.
    pub fn find_nonconforming_atoms(&self, values: &Type, ty: &TypeExpr) -> Vec<Type> {
        let mut atoms = if ty.is_top() { Vec::new() } else { split_into_atoms(&(values - &Type::MISSING)) };
        atoms.retain(|atom| self.check_compatibility(atom, ty) != Compatibility::Compatible);
        atoms
    }

    pub fn check_compatibility(&self, atom: &Type, ty: &TypeExpr) -> Compatibility {
        if atom.is_unknown() || *atom == Type::MISSING {
            return Compatibility::Compatible;
        }
        let compatibility = |member: &TypeExpr| match atom.single_shape() {
            _ if !atom.overlaps(&self.lower_type(member)) => Compatibility::Incompatible,
            Some(shape) if !self.conforms_structurally(shape, member) => Compatibility::Shallow,
            _ => Compatibility::Compatible,
        };
        ty.members().iter().map(compatibility).max().unwrap_or(Compatibility::Incompatible)
    }

    fn conforms_structurally(&self, shape: Shape, ty: &TypeExpr) -> bool {
        let model = self.binding.model;
        let memoize = |compute: &dyn Fn() -> bool| {
            let key = (shape, ty.clone());
            let cached = self.structural_cache.borrow().get(&key).copied();
            let conforms = cached.unwrap_or_else(compute);
            self.structural_cache.borrow_mut().insert(key, conforms);
            conforms
        };
        match ty {
            TypeExpr::List(_) | TypeExpr::Dict(_) | TypeExpr::Map(_) => memoize(&|| {
                ty.list_element_types().into_iter().all(|(field, element)| {
                    let stored = model.get_known_type(model.get_element_location(shape, field).as_slice());
                    self.find_nonconforming_atoms(&stored, element).is_empty()
                })
            }),
            TypeExpr::Function(Some(signature)) => memoize(&|| {
                model
                    .resolve_call_targets(&Type::from_shape(shape))
                    .iter()
                    .all(|&target| self.conforms_to_signature(target, signature))
            }),
            _ => true,
        }
    }

    /// Returns true if the arity, result and declared parameters of `target` are compatible with `signature`. Arguments
    /// are checked at each call site.
    fn conforms_to_signature(&self, target: CallTarget, signature: &FunctionSignature) -> bool {
        let model = self.binding.model;
        let result_conforms = |function| {
            let result = match target.shape.kind() {
                ObjectKind::Class => Type::from_shape(model.program.class(target.shape).instance),
                _ => model.get_known_type(Option::map(function, AbstractLocation::Result).as_slice()),
            };
            self.find_nonconforming_atoms(&result, &signature.result).is_empty()
        };
        if target.arity != signature.parameters.len() {
            return false;
        }
        let Some((&function, declarations)) =
            target.function.and_then(|function| self.binding.functions.get_key_value(&function))
        else {
            return result_conforms(target.function);
        };
        declarations.iter().enumerate().any(|(index, declaration)| {
            let mut pairs = declaration.parameters.iter().flatten().zip(&signature.parameters);
            pairs.all(|(declared, expected)| {
                self.lower_type(&declared.ty).overlaps(&self.lower_type(expected))
            }) && result_conforms(Some(
                model.get_overload_copies(function).get(index).copied().unwrap_or(function),
            ))
        })
    }
}
