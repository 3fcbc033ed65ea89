//! The inferred type of each abstract location that functions share, and the instructions that depend on it.

use std::mem;

use brolga_abi::layout::{ObjectKind, Shape};
use cranelift_entity::{PrimaryMap, SecondaryMap, entity_impl};
use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use smallvec::SmallVec;

use crate::ir::*;

/// Growing a set one shape at a time is quadratic. So a set that is larger than this grows in batches.
const MAX_UNBATCHED_SHAPES: usize = 128;
/// See [`Widening::ToKinds`].
const MAX_SHAPES: usize = 1024;
/// See [`Widening::ToDeclaredShapes`].
const MAX_LATE_GROWTH_COUNT: u8 = 16;

/// What limits the growth of a location's type.
#[derive(Default)]
pub(super) enum Widening {
    /// A set of over `MAX_SHAPES` becomes whole kinds.
    #[default]
    ToKinds,
    /// A set that grows `MAX_LATE_GROWTH_COUNT` times after it has become large, or after the fuel has run out, gets each
    /// of these shapes that has the kind of one of its members. Other locations stay exact.
    ToDeclaredShapes(Type),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum AbstractLocation {
    Parameter(FuncId, u32),
    Result(FuncId),
    Global(GlobalId),
    /// A local that stays in memory.
    Local(FuncId, Local),
    Field(Shape, Field),
    /// The values that natives may hold.
    Escaped,
}

#[derive(Clone, Default)]
struct TypeCell {
    ty: Type,
    dependents: Dependents,
    /// The field unions that include this field.
    field_unions: SmallVec<[FieldUnion; 4]>,
    /// How often it has grown since it became large or the fuel ran out.
    late_growth_count: u8,
}

/// The union of one field's types over a set of shapes. Loads of the same set share it.
#[derive(Clone, Copy, PartialEq, Eq)]
struct FieldUnion(u32);
entity_impl!(FieldUnion);

/// An instruction whose result depends on a global type.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Dependent {
    pub function: FuncId,
    /// Its index among all the instructions that the analysis has reached.
    pub site: u32,
}

pub(super) type Dependents = SmallVec<[Dependent; 2]>;

#[derive(Default)]
pub struct GlobalTypes {
    parameters: SecondaryMap<FuncId, Vec<TypeCell>>,
    results: SecondaryMap<FuncId, TypeCell>,
    globals: SecondaryMap<GlobalId, TypeCell>,
    locals: FxHashMap<(FuncId, Local), TypeCell>,
    fields: FxHashMap<(Shape, Field), TypeCell>,
    escaped: TypeCell,
    pub(super) widening: Widening,
    pub(super) is_out_of_fuel: bool,
    /// The shapes that have yet to be added to large sets.
    deferred_shapes: IndexMap<AbstractLocation, Vec<Shape>, FxBuildHasher>,
    field_unions: PrimaryMap<FieldUnion, TypeCell>,
    field_union_ids: FxHashMap<(Type, Field), FieldUnion>,
    /// The work done on field unions that has not yet been charged as fuel.
    pub(super) work: usize,
    /// Globals that may be read before they are defined.
    pub(super) read_before_definition: FxHashSet<GlobalId>,
    /// For each function, whether a generic call can reach it.
    pub(super) is_called_dynamically: SecondaryMap<FuncId, bool>,
    /// Whether a set of callable shapes has been widened to whole kinds.
    pub(super) has_widened_callees: bool,
}

impl TypeCell {
    fn read(&mut self, dependent: Dependent) -> Type {
        if self.dependents.last() != Some(&dependent) {
            self.dependents.push(dependent);
        }
        self.ty.clone()
    }
}

impl GlobalTypes {
    pub fn get(&self, location: AbstractLocation) -> Type {
        let cell = match location {
            AbstractLocation::Parameter(function, index) => self.parameters[function].get(index as usize),
            AbstractLocation::Result(function) => self.results.get(function),
            AbstractLocation::Global(global) => self.globals.get(global),
            AbstractLocation::Local(function, local) => self.locals.get(&(function, local)),
            AbstractLocation::Field(shape, field) => self.fields.get(&(shape, field)),
            AbstractLocation::Escaped => Some(&self.escaped),
        };
        cell.map_or(Type::NEVER, |cell| cell.ty.clone())
    }

    /// Returns every field that is stored to.
    pub(super) fn fields(&self) -> impl Iterator<Item = (Shape, Field, &Type)> {
        let all = self.fields.iter().map(|(&(shape, field), cell)| (shape, field, &cell.ty));
        all.filter(|(.., ty)| !ty.is_never())
    }

    /// Returns every field that is read or stored to.
    pub(super) fn list_field_keys(&self) -> impl ExactSizeIterator<Item = (Shape, Field)> + '_ {
        self.fields.keys().copied()
    }

    /// Returns a copy of the types, without their dependents.
    pub(super) fn snapshot(&self) -> GlobalTypes {
        let clone_without_dependents =
            |cell: &TypeCell| TypeCell { ty: cell.ty.clone(), ..TypeCell::default() };
        GlobalTypes {
            parameters: self
                .parameters
                .iter()
                .map(|(id, all)| (id, all.iter().map(clone_without_dependents).collect()))
                .collect(),
            results: self.results.iter().map(|(id, cell)| (id, clone_without_dependents(cell))).collect(),
            globals: self.globals.iter().map(|(id, cell)| (id, clone_without_dependents(cell))).collect(),
            fields: self.fields.iter().map(|(&key, cell)| (key, clone_without_dependents(cell))).collect(),
            ..GlobalTypes::default()
        }
    }

    #[inline]
    fn get_cell_mut(&mut self, location: AbstractLocation) -> &mut TypeCell {
        match location {
            AbstractLocation::Parameter(function, index) => {
                let parameters = &mut self.parameters[function];
                if parameters.len() <= index as usize {
                    parameters.resize_with(index as usize + 1, TypeCell::default);
                }
                &mut parameters[index as usize]
            }
            AbstractLocation::Result(function) => &mut self.results[function],
            AbstractLocation::Global(global) => &mut self.globals[global],
            AbstractLocation::Local(function, local) => self.locals.entry((function, local)).or_default(),
            AbstractLocation::Field(shape, field) => self.fields.entry((shape, field)).or_default(),
            AbstractLocation::Escaped => &mut self.escaped,
        }
    }

    pub(super) fn read(&mut self, location: AbstractLocation, dependent: Dependent) -> Type {
        self.get_cell_mut(location).read(dependent)
    }

    /// Returns the union of the types of `field` in the shapes of `objects`.
    pub(super) fn read_field(&mut self, objects: &Type, field: Field, dependent: Dependent) -> Type {
        let key = (objects.clone(), field);
        let field_union = self.field_union_ids.get(&key).copied().unwrap_or_else(|| {
            let field_union = self.field_unions.push(TypeCell::default());
            for &shape in objects.shapes() {
                let member = self.fields.entry((shape, field)).or_default();
                member.field_unions.push(field_union);
                self.field_unions[field_union].ty.union_with(&member.ty);
            }
            self.work += objects.shapes().len();
            self.field_union_ids.insert(key, field_union);
            field_union
        });
        self.field_unions[field_union].read(dependent)
    }

    /// Adds `ty` to `location`. If its type grew, returns its dependents, which register again when they next read it.
    #[inline]
    pub(super) fn write(&mut self, location: AbstractLocation, ty: &Type) -> Option<Dependents> {
        let may_defer = matches!(self.widening, Widening::ToDeclaredShapes(_));
        let known = &mut self.get_cell_mut(location).ty;
        if may_defer && known.shapes().len() > MAX_UNBATCHED_SHAPES {
            return self.write_to_large_set(location, ty);
        }
        known.union_with(ty).then(|| self.propagate_change(location))
    }

    #[cold]
    fn write_to_large_set(&mut self, location: AbstractLocation, ty: &Type) -> Option<Dependents> {
        let added = ty - &self.get(location);
        if added.is_never()
            || added.shapes().len() > MAX_UNBATCHED_SHAPES
            || added != Type::from_shapes(added.shapes().iter().copied())
        {
            return self.write_now(location, &added);
        }
        self.deferred_shapes.entry(location).or_default().extend(added.shapes());
        None
    }

    /// As [`GlobalTypes::write`], but never defers.
    pub(super) fn write_now(&mut self, location: AbstractLocation, ty: &Type) -> Option<Dependents> {
        self.get_cell_mut(location).ty.union_with(ty).then(|| self.propagate_change(location))
    }

    pub(super) fn take_deferred_writes(&mut self) -> Vec<(AbstractLocation, Type)> {
        self.deferred_shapes
            .drain(..)
            .map(|(location, shapes)| (location, Type::from_shapes(shapes)))
            .collect()
    }

    fn propagate_change(&mut self, location: AbstractLocation) -> Dependents {
        let mut cell = mem::take(self.get_cell_mut(location));
        self.work += cell.ty.shapes().len() / 16;
        if let Widening::ToDeclaredShapes(declared) = &self.widening {
            let is_late = self.is_out_of_fuel || cell.ty.shapes().len() > MAX_UNBATCHED_SHAPES;
            cell.late_growth_count = cell.late_growth_count.saturating_add(is_late.into());
            if cell.late_growth_count > MAX_LATE_GROWTH_COUNT {
                cell.ty
                    .union_with(&(declared & &Type::from_kinds(cell.ty.shapes().iter().map(|it| it.kind()))));
            }
        } else if cell.ty.shapes().len() > MAX_SHAPES {
            self.has_widened_callees |= cell.ty.overlaps(&Type::from_kinds([
                ObjectKind::Closure,
                ObjectKind::BoundMethod,
                ObjectKind::Class,
            ]));
            cell.ty.union_with(&Type::from_kinds(cell.ty.shapes().iter().map(|shape| shape.kind())));
        }
        let mut dependents = mem::take(&mut cell.dependents);
        for &field_union in &cell.field_unions {
            if self.field_unions[field_union].ty.union_with(&cell.ty) {
                dependents.append(&mut self.field_unions[field_union].dependents);
            }
        }
        self.work += cell.field_unions.len();
        *self.get_cell_mut(location) = cell;
        dependents
    }
}
