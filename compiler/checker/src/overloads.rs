//! Overload resolution, and selection of the overloads to report on a mismatch.

use brolga_mir::Type;
use indexmap::IndexMap;

use crate::model::{Model, split_into_atoms};
use crate::notation::{FunctionSignature, TypeExpr, format_tuple};

/// A set of overloads is a `u64` bit mask.
pub const MAX_ALTERNATIVES: usize = u64::BITS as usize;
/// The maximum number of distinct overload sets tracked per operand.
const MAX_CASES: usize = 256;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Compatibility {
    Incompatible,
    /// The object kind matches, but an element, parameter or result type does not.
    Shallow,
    Compatible,
}

pub struct Overloads<'a> {
    /// The overloads whose arity equals the operand count.
    pub signatures: &'a [&'a FunctionSignature],
    /// True if the first operand selects the overload.
    pub has_receiver: bool,
    /// Compares an atom with a parameter, given the overload index and the parameter position.
    pub compatibility: &'a dyn Fn(&Type, usize, usize) -> Compatibility,
}

pub struct Mismatch {
    /// True if no combination of operand values matches an overload.
    pub is_certain: bool,
    /// A subtype of each operand, such that no overload accepts the combination.
    pub found: Vec<Type>,
    /// Indices into the signatures.
    pub reported_overloads: Vec<usize>,
    /// The position of the invalid operand, if it is unambiguous.
    pub mismatch_position: Option<usize>,
}

impl Overloads<'_> {
    pub fn find_mismatch(&self, operands: &[Type]) -> Option<Mismatch> {
        // Maps each set of remaining overloads to operand types that produce that set.
        let mut cases = IndexMap::from([(u64::MAX, Vec::new())]);
        for (position, operand) in operands.iter().enumerate() {
            let mut parts = IndexMap::<u64, Type>::new();
            for atom in split_into_atoms(operand) {
                let accepting = (0..self.signatures.len()).filter(|&signature| {
                    (self.compatibility)(&atom, signature, position) == Compatibility::Compatible
                });
                parts
                    .entry(accepting.fold(0, |set, signature| set | 1 << signature))
                    .or_default()
                    .union_with(&atom);
            }
            if cases.len() * parts.len() > MAX_CASES {
                return None;
            }
            for (candidates, prefix) in std::mem::take(&mut cases) {
                for (accepting, part) in &parts {
                    let found = || [&prefix[..], std::slice::from_ref(part)].concat();
                    cases.entry(candidates & accepting).or_insert_with(found);
                }
            }
        }
        let found = cases.swap_remove(&0)?;
        let is_certain = cases.is_empty();
        let (reported_overloads, mismatch_position) = self.find_closest_overloads(&found);
        Some(Mismatch { is_certain, found, reported_overloads, mismatch_position })
    }

    fn find_closest_overloads(&self, found: &[Type]) -> (Vec<usize>, Option<usize>) {
        let compatibility = |signature, position: usize| {
            split_into_atoms(&found[position])
                .iter()
                .map(|atom| (self.compatibility)(atom, signature, position))
                .min()
                .unwrap_or(Compatibility::Compatible)
        };
        let mismatched_positions = |signature| {
            (0..found.len())
                .filter(move |&position| compatibility(signature, position) != Compatibility::Compatible)
        };
        // A parameter of type `Any` does not indicate which overload was intended.
        let score = |signature: usize| {
            let constrained_positions = (0..found.len())
                .filter(|&position| !self.signatures[signature].parameters[position].is_top());
            let total_fit: usize =
                constrained_positions.map(|position| compatibility(signature, position) as usize).sum();
            match self.has_receiver.then(|| compatibility(signature, 0)) {
                Some(Compatibility::Incompatible) => (Compatibility::Incompatible, 0),
                receiver => (receiver.unwrap_or(Compatibility::Compatible), total_fit),
            }
        };
        let all_indices = 0..self.signatures.len();
        let best_score = all_indices.clone().map(score).max();
        let closest: Vec<usize> =
            all_indices.clone().filter(|&signature| Some(score(signature)) == best_score).collect();
        let mismatch_position = mismatched_positions(closest[0]).next();
        let has_same_mismatch = |&signature: &usize| {
            mismatched_positions(signature).next() == mismatch_position
                && (self.has_receiver || mismatched_positions(signature).count() == 1)
        };
        if closest.len() == 1 || closest.iter().all(has_same_mismatch) {
            (closest, mismatch_position)
        } else {
            (all_indices.collect(), None)
        }
    }
}

impl Mismatch {
    /// Returns the error message. `describe_operand` returns the name of the operand at a position.
    pub fn format_message(
        &self,
        model: &Model,
        signatures: &[&FunctionSignature],
        operation: &str,
        describe_operand: impl Fn(usize) -> String,
    ) -> String {
        let reported_overloads =
            self.reported_overloads.iter().map(|&signature| &signatures[signature].parameters);
        if let Some(mismatch_position) = self.mismatch_position {
            let expected =
                TypeExpr::union(reported_overloads.map(|parameters| parameters[mismatch_position].clone()));
            return format_type_mismatch(
                &describe_operand(mismatch_position),
                self.is_certain,
                &expected,
                &model.describe_type(&self.found[mismatch_position]),
            );
        }
        let found = format_tuple(self.found.iter().map(|ty| model.describe_type(ty)));
        let expected = reported_overloads.map(format_tuple).collect::<Vec<_>>().join(" or ");
        let qualifier = if self.is_certain { "" } else { ", which it may be given" };
        format!("No form of '{operation}' takes {found}{qualifier}: expected {expected}.")
    }

    /// Returns the position and type of each operand whose origin should be traced.
    pub fn get_invalid_operands(&self) -> Vec<(usize, Type)> {
        let operands = self.found.iter().cloned().enumerate();
        operands
            .filter(|(position, ty)| {
                !ty.is_unknown()
                    && self.mismatch_position.is_none_or(|mismatch_position| mismatch_position == *position)
            })
            .collect()
    }
}

pub fn format_type_mismatch(
    description: &str,
    is_certain: bool,
    expected: &TypeExpr,
    found: &TypeExpr,
) -> String {
    let prefix = if is_certain { "Wrong" } else { "Possibly wrong" };
    format!("{prefix} {description}: expected {expected:#}, found {found:#}.")
}
