//! Predicts whether an input may run long enough to repay its optimisation. It affects speed only.

use brolga_abi::layout::{ObjectKind, Shape};
use rustc_hash::FxHashMap;

use super::definitions::get_referenced_function;
use super::{Definitions, LiveHeap};
use crate::ir::*;

/// A depth-first search of an approximate call graph.
struct Search<'a> {
    definitions: &'a Definitions,
    program: &'a Program,
    heap: &'a mut dyn LiveHeap,
    /// For each visited function, whether it is on the current path.
    is_active: FxHashMap<FuncId, bool>,
}

impl Definitions {
    /// Returns true if `entry` may reach a loop or a recursion. `heap` may be incomplete.
    pub fn may_run_long(&self, program: &Program, entry: FuncId, heap: &mut dyn LiveHeap) -> bool {
        let body = &self.bodies[&entry];
        body.has_loop()
            || body.insts.values().any(|inst| inst.op.is_call())
                && Search { definitions: self, program, heap, is_active: FxHashMap::default() }
                    .find_cycle(entry)
    }
}

impl Search<'_> {
    fn find_cycle(&mut self, entry: FuncId) -> bool {
        let mut path = vec![(entry, self.list_callees(entry))];
        while let Some((caller, callees)) = path.last_mut() {
            let Some(callee) = callees.pop() else {
                self.is_active.insert(*caller, false);
                path.pop();
                continue;
            };
            match (self.is_active.get(&callee), self.definitions.bodies.get(&callee)) {
                (Some(true), _) => return true,
                (None, Some(body)) if body.has_loop() || self.may_recurse_indirectly(callee, body) => {
                    return true;
                }
                (None, Some(_)) => {
                    self.is_active.insert(callee, true);
                    path.push((callee, self.list_callees(callee)));
                }
                _ => {}
            }
        }
        false
    }

    /// Returns true if `function` uses its own closure or its captures, and calls a value that may come from them.
    fn may_recurse_indirectly(&self, function: FuncId, body: &Body) -> bool {
        let is_unknown_call = |inst: &Inst| {
            inst.op == Op::Call && !matches!(body[inst.args[0]].op, Op::LoadGlobal(_) | Op::LookupInClass(_))
        };
        self.program.functions[function].shape.is_some()
            && body.insts.values().any(is_unknown_call)
            && body.insts.values().any(|inst| inst.args.contains(&body.params()[0]))
    }

    fn list_callees(&mut self, caller: FuncId) -> Vec<FuncId> {
        let Search { definitions, program, .. } = *self;
        let list_methods =
            |name| definitions.methods.get(&name).into_iter().flat_map(|it| it.values().copied());
        let mut callees = Vec::new();
        for inst in definitions.bodies[&caller].insts.values() {
            match inst.op {
                Op::LoadGlobal(global) => self.add_global_callees(global, &mut callees),
                Op::Invoke(name) | Op::GetProperty(name) => callees.extend(list_methods(name)),
                // A superclass is declared before its subclasses.
                Op::LookupInClass(name) => {
                    callees.extend(list_methods(name).filter(|&method| method < caller))
                }
                _ => callees.extend(get_referenced_function(program, &inst.op)),
            }
        }
        callees
    }

    /// Adds the function or initialiser that `global` holds, and those of the objects that it is the first to reach.
    fn add_global_callees(&mut self, global: GlobalId, callees: &mut Vec<FuncId>) {
        let (program, known_count) = (self.program, self.heap.shapes().len());
        let own_shape = self.heap.visit_global(global).values.shapes.pop();
        let is_class = own_shape.is_some_and(|shape| shape.kind() == ObjectKind::Class);
        let get_callee = |shape: Shape| match &program.shape(shape).role {
            // Methods are found by name. A library module holds functions that have no trace name.
            &Role::Closure { function, bound: None, .. } => (Some(shape) == own_shape
                || program.functions[function].trace_name.is_some())
            .then_some(function),
            Role::Class(class) if is_class => {
                class.methods.iter().find(|(name, _)| *name == class.initializer).map(|&(_, method)| method)
            }
            _ => (shape.kind() == ObjectKind::BoundMethod).then(|| program.get_closure_function(shape)),
        };
        let reached = self.heap.shapes()[known_count..].iter().map(|census| census.shape);
        callees.extend(reached.chain(own_shape).filter_map(get_callee));
    }
}
