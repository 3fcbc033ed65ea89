//! The unoptimised MIR of a session's functions.

use brolga_abi::layout::Shape;
use indexmap::IndexMap;
use rustc_hash::{FxHashMap, FxHashSet};

use super::LiveHeap;
use crate::ir::*;
use crate::passes::canonicalize::canonicalize;

/// With fewer bodies, none is removed.
const MIN_COLLECTED_BODY_COUNT: usize = 256;

#[derive(Default)]
pub struct Definitions {
    /// They are canonical, and have their generic operations.
    pub(super) bodies: FxHashMap<FuncId, Body>,
    /// For each method name, its latest definition in a class of each name.
    pub(super) methods: FxHashMap<StringId, IndexMap<StringId, FuncId>>,
    /// The functions of each name, from the last unit that had one. A front end may refer to these in a later input.
    latest: FxHashMap<String, Vec<FuncId>>,
    indexed_shape_count: usize,
    /// The number of bodies after the last collection.
    retained_count: usize,
}

impl Definitions {
    /// Copies the bodies of `unit`, which no pass has specialised yet.
    pub fn add_unit(&mut self, program: &mut Program, unit: &Unit) {
        for id in unit.get_defined_functions(program) {
            let function = &mut program.functions[id];
            canonicalize(function.body_mut());
            self.bodies.insert(id, function.body().clone());
            if Some(id) != unit.entry {
                let namesakes = self.latest.entry(function.name.clone()).or_default();
                namesakes.retain(|&earlier| earlier >= unit.functions[0]);
                namesakes.push(id);
            }
        }
        for data in &program.shapes()[self.indexed_shape_count..] {
            if let Role::Class(class) = &data.role {
                for &(name, method) in &class.methods {
                    self.methods.entry(name).or_default().insert(data.text, method);
                }
            }
        }
        self.indexed_shape_count = program.shapes().len();
    }

    /// Removes the body of an entry function, which runs once.
    pub fn remove_entry(&mut self, entry: FuncId) {
        self.bodies.remove(&entry);
    }

    /// Returns true if the number of bodies has doubled since the last collection.
    pub fn is_collection_due(&self) -> bool {
        self.bodies.len() > MIN_COLLECTED_BODY_COUNT.max(2 * self.retained_count)
    }

    /// Removes the bodies of replaced functions that no object or other function refers to. If `heap` is incomplete, a
    /// live function may lose its body, and the inputs that reach it are then not optimised.
    pub fn remove_unreachable_bodies(&mut self, program: &Program, heap: &mut dyn LiveHeap) {
        let get_function = |shape: Shape| match program.shape(shape).role {
            Role::Closure { function, .. } => Some(function),
            _ => None,
        };
        let mut shapes: Vec<Shape> =
            program.globals.keys().flat_map(|it| heap.visit_global(it).values.shapes).collect();
        shapes.extend(heap.shapes().iter().map(|census| census.shape));
        let known_methods = heap.shapes().iter().filter_map(|census| heap.get_known_methods(census.shape));
        shapes.extend(known_methods.flatten().map(|&(_, closure)| closure));
        let mut worklist: Vec<FuncId> = shapes.into_iter().filter_map(get_function).collect();
        worklist.extend(self.latest.values().flatten());
        let mut reachable = FxHashSet::default();
        while let Some(function) = worklist.pop() {
            if let Some(body) = self.bodies.get(&function).filter(|_| reachable.insert(function)) {
                worklist.extend(
                    body.insts.values().filter_map(|inst| get_referenced_function(program, &inst.op)),
                );
            }
        }
        self.bodies.retain(|function, _| reachable.contains(function));
        self.retained_count = self.bodies.len();
    }
}

/// Returns the function that `op` calls directly, or whose closure is its result.
pub(super) fn get_referenced_function(program: &Program, op: &Op) -> Option<FuncId> {
    match *op {
        Op::CallDirect(function) | Op::Const(Constant::Closure(function)) => Some(function),
        Op::New(shape) if let Role::Closure { function, .. } = program.shape(shape).role => Some(function),
        _ => None,
    }
}
