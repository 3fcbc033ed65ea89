//! Lowers type expressions to inferred types.

use brolga_abi::layout::ObjectKind;
use brolga_mir::Type;

use super::Model;
use crate::notation::TypeExpr;

pub const CALLABLE_KINDS: [ObjectKind; 3] = [ObjectKind::Closure, ObjectKind::BoundMethod, ObjectKind::Class];

/// Splits `ty` into the smallest types that a type expression can distinguish. An unknown type is not split.
pub fn split_into_atoms(ty: &Type) -> Vec<Type> {
    if ty.is_unknown() {
        return vec![ty.clone()];
    }
    let primitives = [Type::NUMBER, Type::BOOL, Type::NIL].map(|primitive| &primitive & ty);
    let primitives = primitives.into_iter().filter(|part| !part.is_never());
    let shapes = ty.shapes().iter().map(|&shape| Type::from_shape(shape));
    primitives.chain(ty.whole_kinds().map(Type::from_kind)).chain(shapes).collect()
}

impl Model<'_> {
    /// Returns the inferred type for `ty`, ignoring its element, parameter and result types.
    pub fn lower_type(&self, ty: &TypeExpr) -> Type {
        let get_descendants =
            |name: &str| self.classes.collect_descendants(self.classes.find_by_name(name)).into_iter();
        match ty {
            TypeExpr::Any | TypeExpr::Variable(_) => Type::ANY,
            TypeExpr::Nil(_) => Type::NIL,
            TypeExpr::Bool => Type::BOOL,
            TypeExpr::Number => Type::NUMBER,
            TypeExpr::String => Type::STRING,
            TypeExpr::List(_) => Type::from_kind(ObjectKind::List),
            TypeExpr::Dict(_) | TypeExpr::Map(_) => Type::from_kind(ObjectKind::Dict),
            TypeExpr::Function(_) => Type::from_kinds(CALLABLE_KINDS),
            TypeExpr::Instance(None) => Type::from_kind(ObjectKind::Instance),
            TypeExpr::Instance(Some(name)) => {
                Type::from_shapes(get_descendants(name).map(|class| self.program.class(class).instance))
            }
            TypeExpr::Class(None) => Type::from_kind(ObjectKind::Class),
            TypeExpr::Class(Some(name)) => Type::from_shapes(get_descendants(name)),
            TypeExpr::Never | TypeExpr::Union(_) => {
                ty.members().iter().fold(Type::NEVER, |union, member| &union | &self.lower_type(member))
            }
        }
    }
}
