//! Object layout: assigns an offset and a representation to each field of each shape.
//!
//! Fields that one instruction may access get the same placement, so no access has to test the shape.

use std::cmp::Reverse;

use brolga_abi::layout::{Rep, Shape, WORD, array, bound_method, class, closure, collection};
use brolga_mir::{Access, Field, FuncId, Linkage, Op, Program, Role, ShapeData, Type};
use fixedbitset::FixedBitSet;
use indexmap::IndexMap;
use petgraph::unionfind::UnionFind;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Placement {
    pub offset: u32,
    pub rep: Rep,
}

#[derive(Default)]
pub struct ObjectLayouts {
    sizes: Vec<u32>,
    placements: FxHashMap<(Shape, Field), Placement>,
    /// In a REPL's snapshot, the runtime's number for each shape. Otherwise it is empty, and the numbers are the same.
    pub(super) header_shapes: Vec<Shape>,
    pub(super) constraints: FxHashMap<(Shape, Field), FieldConstraint>,
}

/// Constrains a field of an object that may outlive a REPL's snapshot.
pub(super) struct FieldConstraint {
    /// The session's shape. The field has one placement in all shapes with this origin.
    pub origin: Shape,
    /// Its offset in `origin`. Only a property can conflict with another, and its instances are then migrated.
    pub offset: Option<u32>,
    pub rep: Rep,
}

/// The fields of new shapes that have no offset fixed by the ABI.
type UnplacedFields<'a> = IndexMap<(Shape, Field), &'a Type, FxBuildHasher>;

impl ObjectLayouts {
    pub fn shape_count(&self) -> usize {
        self.sizes.len()
    }

    /// Returns the shape that the headers of objects of `shape` hold.
    pub fn get_header_shape(&self, shape: Shape) -> Shape {
        self.header_shapes.get(Program::get_shape_index(shape)).copied().unwrap_or(shape)
    }

    /// Returns the size in bytes, including the header.
    pub fn get_object_size(&self, shape: Shape) -> u32 {
        self.sizes[Program::get_shape_index(shape)]
    }

    pub fn get_field_placement(&self, shape: Shape, field: Field) -> Placement {
        get_fixed_placement(field).unwrap_or_else(|| self.placements[&(shape, field)])
    }

    pub fn get_access_placement(&self, Access { objects, field }: &Access) -> Placement {
        let placements =
            || objects.shapes().iter().find_map(|&shape| self.placements.get(&(shape, *field)).copied());
        // The remaining case is a cell of unknown shape, which occurs only in an open-world compilation.
        get_fixed_placement(*field).or_else(placements).unwrap_or(Placement { offset: WORD, rep: Rep::Boxed })
    }

    pub(super) fn extend(&mut self, program: &Program, functions: &[FuncId]) {
        let first = self.sizes.len();
        let shapes = &program.shapes()[first..];
        let fields =
            shapes.iter().flat_map(|data| data.fields.iter().map(|(field, ty)| ((data.shape, *field), ty)));
        let fields: UnplacedFields = fields.filter(|((_, field), _)| !field.is_fixed()).collect();
        let ops = || {
            functions.iter().flat_map(|&f| program.functions[f].body().insts.values()).map(|inst| &inst.op)
        };

        // Property caches support only boxed fields.
        let dynamically_accessed: FxHashSet<Field> = ops()
            .filter_map(|op| match *op {
                Op::GetProperty(name) | Op::SetProperty(name) | Op::Lookup(name) => {
                    Some(Field::Property(name))
                }
                _ => None,
            })
            .collect();

        let mut occupied_words: Vec<FixedBitSet> =
            shapes.iter().map(|data| find_reserved_words(program, data)).collect();
        let constraints = &self.constraints;
        let get_constraint = |&index: &usize| constraints.get(fields.get_index(index)?.0);
        let find_offset = |group: &[usize]| group.iter().find_map(|index| get_constraint(index)?.offset);
        let mut groups = group_aliased_fields(shapes, &fields, constraints, ops());
        groups.sort_by_cached_key(|group| find_offset(group).is_none());
        for group in groups {
            let members = || group.iter().filter_map(|&index| fields.get_index(index));
            let ty = members().fold(Type::NEVER, |ty, (_, member)| &ty | member);
            let is_dynamically_accessed =
                members().any(|((_, field), _)| dynamically_accessed.contains(field));
            let mut unavailable = FixedBitSet::new();
            members().for_each(|((shape, _), _)| {
                unavailable.union_with(&occupied_words[Program::get_shape_index(*shape) - first])
            });
            let preferred_word = find_offset(&group).map(|offset| (offset / WORD) as usize);
            let word = (preferred_word.filter(|&word| !unavailable.contains(word)))
                .unwrap_or_else(|| unavailable.zeroes().next().unwrap_or(unavailable.len()));
            let rep = if is_dynamically_accessed { Rep::Boxed } else { ty.stored_rep() };
            let rep = group.iter().find_map(get_constraint).map_or(rep, |constraint| constraint.rep);
            for (&(shape, field), _) in members() {
                occupied_words[Program::get_shape_index(shape) - first].grow_and_insert(word);
                self.placements.insert((shape, field), Placement { offset: word as u32 * WORD, rep });
            }
        }
        self.sizes.extend(occupied_words.iter().map(|words| words.len() as u32 * WORD));
    }
}

/// Returns the groups of field indices that must share a placement, largest first to minimise padding.
fn group_aliased_fields<'a>(
    shapes: &[ShapeData],
    fields: &UnplacedFields,
    constraints: &FxHashMap<(Shape, Field), FieldConstraint>,
    ops: impl Iterator<Item = &'a Op>,
) -> Vec<Vec<usize>> {
    let mut sets = UnionFind::<usize>::new(fields.len());
    let mut first_by_origin = FxHashMap::default();
    for (index, key) in fields.keys().enumerate() {
        if let Some(constraint) = constraints.get(key) {
            sets.union(*first_by_origin.entry((constraint.origin, key.1)).or_insert(index), index);
        }
    }
    for data in shapes {
        if let Role::CellVariant { original } = data.role
            && let [Some(variant), Some(original)] =
                [data.shape, original].map(|shape| fields.get_index_of(&(shape, Field::Contents)))
        {
            sets.union(variant, original);
        }
    }
    for op in ops {
        if let Op::Load(Access { objects, field }) | Op::Store(Access { objects, field }) = op {
            let members = objects.shapes().iter().filter_map(|&shape| fields.get_index_of(&(shape, *field)));
            members.reduce(|first, other| {
                sets.union(first, other);
                first
            });
        }
    }
    let mut groups = vec![Vec::new(); fields.len()];
    for (index, representative) in sets.into_labeling().into_iter().enumerate() {
        groups[representative].push(index);
    }
    groups.retain(|group| !group.is_empty());
    groups.sort_by_key(|group| Reverse(group.len()));
    groups
}

/// Returns the word indices of the header and of the fields whose offsets the ABI fixes.
fn find_reserved_words(program: &Program, data: &ShapeData) -> FixedBitSet {
    let fixed = data
        .fields
        .iter()
        .filter_map(|&(field, _)| get_fixed_placement(field))
        .map(|placement| placement.offset);
    let code = match data.role {
        Role::Closure { function, .. } => {
            data.fields.is_empty() || program.functions[function].linkage == Linkage::Dynamic
        }
        _ => false,
    };
    let mut words = FixedBitSet::new();
    for offset in fixed.chain([0]).chain(code.then_some(closure::CODE)) {
        words.grow_and_insert((offset / WORD) as usize);
    }
    words
}

fn get_fixed_placement(field: Field) -> Option<Placement> {
    let (offset, rep) = match field {
        Field::Superclass => (class::SUPERCLASS, Rep::Ref),
        Field::Method(index) => (class::METHODS + index * WORD, Rep::Ref),
        Field::BoundClosure => (bound_method::METHOD, Rep::Ref),
        Field::Receiver => (bound_method::RECEIVER, Rep::Ref),
        Field::Length => (collection::LENGTH, Rep::Int),
        Field::Items => (collection::ITEMS, Rep::Ref),
        Field::Keys => (collection::KEYS, Rep::Ref),
        Field::RemovedCount => (collection::REMOVED_COUNT, Rep::Int),
        Field::Capacity => (array::CAPACITY, Rep::Int),
        Field::Element => (array::ELEMENTS, Rep::Boxed),
        Field::Property(_) | Field::Class | Field::Overflow | Field::Capture(_) | Field::Contents => {
            return None;
        }
    };
    Some(Placement { offset, rep })
}
