//! Alias analysis: the globals and fields that each instruction and function may write.

use std::ops::BitOrAssign;

use brolga_abi::layout::Shape;
use rustc_hash::FxHashMap;

use crate::call_graph::CallGraph;
use crate::ir::*;

/// A set of written memory locations. In a large program, several locations share a bit.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct AliasSet([u64; 4]);

impl AliasSet {
    const ALL: AliasSet = AliasSet([u64::MAX; 4]);

    fn singleton(number: usize) -> AliasSet {
        let mut alias_set = AliasSet::default();
        alias_set.0[number / 64 % 4] = 1 << (number % 64);
        alias_set
    }

    pub fn is_empty(self) -> bool {
        self == AliasSet::default()
    }

    pub fn overlaps(self, other: AliasSet) -> bool {
        self.0.iter().zip(other.0).any(|(a, b)| a & b != 0)
    }
}

impl BitOrAssign for AliasSet {
    fn bitor_assign(&mut self, other: AliasSet) {
        self.0.iter_mut().zip(other.0).for_each(|(a, b)| *a |= b);
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum MemoryLocation {
    Global(GlobalId),
    /// Without a shape, this field of any object.
    Field(Option<Shape>, Field),
}

/// The fields that a runtime function or a native may write in a collection.
const COLLECTION_FIELDS: [Field; 5] =
    [Field::Keys, Field::RemovedCount, Field::Length, Field::Items, Field::Element];

#[derive(Default)]
pub struct Effects {
    by_location: FxHashMap<MemoryLocation, AliasSet>,
    /// For each field, the union of its alias sets over all shapes.
    by_field: FxHashMap<Field, AliasSet>,
    by_function: FxHashMap<FuncId, AliasSet>,
}

impl Effects {
    /// `graph` must contain every reachable function, and their bodies must be canonical.
    pub fn compute(program: &Program, graph: &CallGraph) -> Effects {
        let mut effects = Effects::default();
        let writers_in = |scc: &Vec<FuncId>| -> Vec<(&Body, &Inst)> {
            let bodies = scc.iter().map(|&function| program.functions[function].body());
            let insts = bodies.flat_map(|body| body.insts.values().map(move |inst| (body, inst)));
            insts.filter(|(_, inst)| inst.op.properties().writes != Writes::Nothing).collect()
        };
        let writers: Vec<_> = graph.sccs.iter().map(writers_in).collect();
        writers.iter().flatten().for_each(|(body, inst)| effects.add_written_locations(body, inst));
        // After a closed-world analysis, only the instances that escape to C have an overflow array. C may write any of
        // their properties.
        let is_escaped = |data: &&ShapeData| data.field(Field::Overflow).is_some_and(Type::may_be_object);
        for data in program.shapes().iter().filter(is_escaped) {
            for &(field, _) in data.fields.iter().filter(|(field, _)| *field != Field::Class) {
                effects.add_location(MemoryLocation::Field(Some(data.shape), field));
            }
        }
        for (scc, writers) in graph.sccs.iter().zip(writers) {
            effects.by_function.extend(scc.iter().map(|&function| (function, AliasSet::default())));
            let mut alias_set = AliasSet::default();
            writers.into_iter().for_each(|(body, inst)| alias_set |= effects.get_written(body, inst));
            effects.by_function.extend(scc.iter().map(|&function| (function, alias_set)));
        }
        effects
    }

    fn add_location(&mut self, written: MemoryLocation) {
        let next = AliasSet::singleton(self.by_location.len());
        let alias_set = *self.by_location.entry(written).or_insert(next);
        if let MemoryLocation::Field(_, field) = written {
            *self.by_field.entry(field).or_default() |= alias_set;
        }
    }

    fn add_written_locations(&mut self, body: &Body, inst: &Inst) {
        let mut add = |written| self.add_location(written);
        let mut add_field = |objects: &Type, field: Field| {
            objects.shapes().iter().for_each(|&shape| add(MemoryLocation::Field(Some(shape), field)));
            objects.whole_kinds().take(1).for_each(|_| add(MemoryLocation::Field(None, field)));
        };
        match inst.op.properties().writes {
            Writes::Field(Access { objects, field }) => add_field(objects, *field),
            Writes::Element => add_field(&body[inst.args[0]].ty, Field::Element),
            Writes::Global(global) => add(MemoryLocation::Global(global)),
            Writes::Property(name) => add(MemoryLocation::Field(None, Field::Property(name))),
            // `Everything` covers only the locations that are added here, and a native may be their only writer.
            Writes::Everything if !matches!(inst.op, Op::CallNative(_)) => {}
            Writes::Collection | Writes::Everything => {
                COLLECTION_FIELDS.into_iter().for_each(|field| add(MemoryLocation::Field(None, field)))
            }
            Writes::Nothing | Writes::AsCallee(_) => {}
        }
    }

    fn get_alias_set(&self, written: MemoryLocation) -> AliasSet {
        self.by_location.get(&written).copied().unwrap_or_default()
    }

    fn get_field_alias_set(&self, field: Field) -> AliasSet {
        self.by_field.get(&field).copied().unwrap_or_default()
    }

    pub fn get_shape_field_alias_set(&self, shape: Shape, field: Field) -> AliasSet {
        let mut alias_set = self.get_alias_set(MemoryLocation::Field(None, field));
        alias_set |= self.get_alias_set(MemoryLocation::Field(Some(shape), field));
        alias_set
    }

    /// Returns the locations that a load or store accesses. The set is empty for a field that is never written after
    /// allocation.
    pub fn get_accessed(&self, body: &Body, inst: &Inst) -> AliasSet {
        match &inst.op {
            Op::LoadGlobal(global) | Op::StoreGlobal(global) | Op::DefineGlobal(global) => {
                self.get_alias_set(MemoryLocation::Global(*global))
            }
            Op::Load(access) | Op::Store(access) => self.get_objects_alias_set(&access.objects, access.field),
            Op::LoadElement
            | Op::StoreElement
            | Op::ClearElement
            | Op::LoadVector(_)
            | Op::StoreVector(_) => self.get_objects_alias_set(&body[inst.args[0]].ty, Field::Element),
            _ => AliasSet::default(),
        }
    }

    fn get_objects_alias_set(&self, objects: &Type, field: Field) -> AliasSet {
        // Most fields that many shapes share are never written, which avoids a lookup for each shape.
        let of_all_shapes = self.get_field_alias_set(field);
        if !objects.is_finite() || of_all_shapes.is_empty() {
            return of_all_shapes;
        }
        let mut alias_set = self.get_alias_set(MemoryLocation::Field(None, field));
        for &shape in objects.shapes() {
            alias_set |= self.get_alias_set(MemoryLocation::Field(Some(shape), field));
        }
        alias_set
    }

    pub fn get_written(&self, body: &Body, inst: &Inst) -> AliasSet {
        match inst.op.properties().writes {
            Writes::Nothing => AliasSet::default(),
            Writes::Global(_) | Writes::Field(_) | Writes::Element => self.get_accessed(body, inst),
            Writes::Property(name) => self.get_field_alias_set(Field::Property(name)),
            Writes::Collection => {
                let mut alias_set = AliasSet::default();
                COLLECTION_FIELDS.into_iter().for_each(|field| alias_set |= self.get_field_alias_set(field));
                alias_set
            }
            Writes::AsCallee(callee) => self.by_function.get(&callee).copied().unwrap_or(AliasSet::ALL),
            Writes::Everything => AliasSet::ALL,
        }
    }

    pub fn is_immutable(&self, shape: &ShapeData) -> bool {
        shape.fields.iter().all(|&(field, _)| self.get_shape_field_alias_set(shape.shape, field).is_empty())
    }
}
