//! Instantiates the summaries from the entry function down: a cloneable function once for each chain of calls, and any
//! other function once.

use std::iter;
use std::mem;

use brolga_abi::layout::{ObjectKind, Shape};
use cranelift_entity::{PrimaryMap, SecondaryMap, entity_impl};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::constraints::{Call, CallTarget, Constraint, LocalNode, Operand, Summaries};
use super::graph::{Graph, Node};
use crate::infer::{Methods, find_methods};
use crate::ir::*;

/// After this much work for each unit of the program's size, and in addition, calls share contexts.
const CLONING_WORK_PER_INSTRUCTION: usize = 2;
const MIN_CLONING_WORK: usize = 20_000;
/// After this multiple of that work, the analysis is abandoned.
const MAX_WORK_FACTOR: usize = 8;
const MAX_CONTEXT_DEPTH: usize = 24;
/// The further targets of a generic call share contexts.
const MAX_CLONED_TARGETS: usize = 4;

/// The edge from a class to the instances that generic calls of it create. No class has such a field.
pub const INSTANCES: Field = Field::Receiver;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ContextId(u32);
entity_impl!(ContextId);

/// A function, as called through one chain of calls.
pub struct Context {
    pub function: FuncId,
    /// None for the context that calls share when they do not get their own.
    pub caller: Option<ContextId>,
    first_node: Node,
    /// The calls that can be redirected to a clone, with the contexts that they enter.
    pub callees: Vec<(Value, ContextId)>,
}

impl Context {
    pub fn get_node(&self, node: LocalNode) -> Node {
        Node::from_u32(self.first_node.as_u32() + node)
    }
}

pub struct ContextAnalysis {
    pub graph: Graph,
    pub contexts: PrimaryMap<ContextId, Context>,
    /// The classes that a generic call may instantiate.
    pub called_classes: FxHashSet<Shape>,
}

/// A call whose targets depend on types that may still grow.
struct PendingCall<'a> {
    context: ContextId,
    call: &'a Call,
    /// The callees or receivers that have been handled.
    handled: Type,
}

/// A function and its arguments, whose nodes are those of the graph.
type ContextKey = (FuncId, SmallVec<[Operand; 4]>);

struct ContextSolver<'a> {
    program: &'a Program,
    summaries: &'a Summaries,
    analysis: ContextAnalysis,
    shared_contexts: SecondaryMap<FuncId, Option<ContextId>>,
    /// Calls with the same arguments share a context.
    keyed_contexts: FxHashMap<ContextKey, ContextId>,
    globals: SecondaryMap<GlobalId, Option<Node>>,
    /// The calls to visit in this round, last first.
    worklist: Vec<PendingCall<'a>>,
    max_cloning_work: usize,
    has_progressed: bool,
}

impl ContextAnalysis {
    /// Returns None if the analysis is too costly.
    pub fn run(program: &Program, summaries: &Summaries, entry: FuncId) -> Option<ContextAnalysis> {
        let mut solver = ContextSolver {
            program,
            summaries,
            analysis: ContextAnalysis {
                graph: Graph::default(),
                contexts: PrimaryMap::new(),
                called_classes: FxHashSet::default(),
            },
            shared_contexts: SecondaryMap::new(),
            keyed_contexts: FxHashMap::default(),
            globals: SecondaryMap::new(),
            worklist: Vec::new(),
            max_cloning_work: MIN_CLONING_WORK + summaries.total_size() * CLONING_WORK_PER_INSTRUCTION,
            has_progressed: false,
        };
        solver.get_shared_context(entry);
        while mem::take(&mut solver.has_progressed) {
            let mut deferred = Vec::new();
            while let Some(mut pending) = solver.worklist.pop() {
                solver.analysis.graph.work += 1;
                if solver.analysis.graph.work > MAX_WORK_FACTOR * solver.max_cloning_work {
                    return None;
                }
                if !solver.visit_call(&mut pending) {
                    deferred.push(pending);
                }
            }
            solver.worklist.extend(deferred.into_iter().rev());
        }
        Some(solver.analysis)
    }
}

impl<'a> ContextSolver<'a> {
    fn create_context(&mut self, function: FuncId, caller: Option<ContextId>) -> ContextId {
        let (summary, graph) = (&self.summaries[function], &mut self.analysis.graph);
        let first_node = graph.create_nodes(summary.node_count as usize);
        graph.work += summary.constraints.len();
        let context = Context { function, caller, first_node, callees: Vec::new() };
        for &(_, shape, node) in &summary.allocations {
            graph.add_type(context.get_node(node), &Type::from_shape(shape));
        }
        for constraint in &summary.constraints {
            let (target, operand) = match constraint {
                Constraint::Flow(node, operand) => (context.get_node(*node), operand),
                &Constraint::Field(object, field, Operand::Node(contents)) => {
                    graph.unify_field(context.get_node(object), field, context.get_node(contents));
                    continue;
                }
                Constraint::Field(object, field, operand) => {
                    (graph.get_or_create_field(context.get_node(*object), *field), operand)
                }
                Constraint::Global(global, operand) => {
                    (*self.globals[*global].get_or_insert_with(|| graph.create_nodes(1)), operand)
                }
            };
            add_operand(graph, target, &context, operand);
        }
        let context = self.analysis.contexts.push(context);
        let calls = summary.calls.iter().rev();
        self.worklist.extend(calls.map(|call| PendingCall { context, call, handled: Type::NEVER }));
        self.has_progressed = true;
        context
    }

    fn get_shared_context(&mut self, function: FuncId) -> ContextId {
        let context = self.shared_contexts[function].unwrap_or_else(|| self.create_context(function, None));
        *self.shared_contexts[function].insert(context)
    }

    /// Links `call` of `function` to a context that a clone may replace.
    fn link_cloneable_call(&mut self, caller: ContextId, call: &Call, function: FuncId) {
        let (summary, ContextAnalysis { graph, contexts, .. }) = (&self.summaries[function], &self.analysis);
        let resolve = |operand: &Operand| match *operand {
            Operand::Node(node) => Operand::Node(graph.find(contexts[caller].get_node(node)).as_u32()),
            Operand::Fixed(_) => operand.clone(),
        };
        let passed =
            call.args.iter().zip(&summary.parameters).filter(|(_, it)| matches!(it, Operand::Node(_)));
        let key: ContextKey = (function, passed.map(|(arg, _)| resolve(arg)).collect());
        // Each call of a factory needs its own context, as its result is a new object.
        let has_same_result = |&context: &ContextId| {
            let result = summary.result.map(|node| graph.find(contexts[context].get_node(node)));
            !summary.allocates || result.is_none_or(|node| key.1.contains(&Operand::Node(node.as_u32())))
        };
        let entered = self.keyed_contexts.get(&key).copied().filter(has_same_result).unwrap_or_else(|| {
            let context =
                self.select_context(caller, function, !matches!(call.target, CallTarget::Direct(_)));
            self.keyed_contexts.insert(key, context);
            context
        });
        self.analysis.contexts[caller].callees.push((call.inst, entered));
        self.link_call(caller, call, entered, [None; 2]);
    }

    /// Returns the context in which `caller` calls `function`. Recursion returns to an enclosing context.
    fn select_context(&mut self, caller: ContextId, function: FuncId, is_callback: bool) -> ContextId {
        let contexts = &self.analysis.contexts;
        let chain = || iter::successors(Some(caller), |&context| contexts[context].caller);
        // A higher-order function that its own callback calls is not recursive.
        let searched_count = if is_callback { MAX_CONTEXT_DEPTH } else { 1 };
        if let Some(enclosing) = chain().take(searched_count).find(|&it| contexts[it].function == function) {
            enclosing
        } else if self.summaries[function].is_cloneable
            && self.analysis.graph.work < self.max_cloning_work
            && chain().count() < MAX_CONTEXT_DEPTH
        {
            self.create_context(function, Some(caller))
        } else {
            self.get_shared_context(function)
        }
    }

    fn get_type(&self, context: ContextId, operand: &'a Operand) -> &Type {
        match operand {
            Operand::Node(node) => {
                self.analysis.graph.get_type(self.analysis.contexts[context].get_node(*node))
            }
            Operand::Fixed(ty) => ty,
        }
    }

    fn get_node(&mut self, context: ContextId, operand: &Operand) -> Node {
        match *operand {
            Operand::Node(node) => self.analysis.contexts[context].get_node(node),
            Operand::Fixed(_) => self.analysis.graph.create_nodes(1),
        }
    }

    /// Resolves `name` for the instances of `shape` in `receiver`. Of several superclasses, it prefers those in the graph.
    fn find_methods(&self, receiver: Node, shape: Shape, name: StringId) -> Methods {
        let graph = &self.analysis.graph;
        let mut ancestor = graph.get_field(receiver, Field::Class);
        find_methods(self.program, shape, name, |class| {
            let declared = self.program.shape(class).field(Field::Superclass).cloned().unwrap_or_default();
            ancestor = ancestor.and_then(|node| graph.get_field(node, Field::Superclass));
            ancestor
                .map(|node| graph.get_type(node) & &declared)
                .filter(|it| !it.is_never())
                .unwrap_or(declared)
        })
    }

    /// Returns true if the call needs no further visit.
    fn visit_call(&mut self, pending: &mut PendingCall<'a>) -> bool {
        let PendingCall { context, call, .. } = *pending;
        let dispatched = match call.target {
            CallTarget::Direct(callee) | CallTarget::Callback(callee) => {
                return self.visit_direct_call(context, call, callee);
            }
            CallTarget::Value => self.get_type(context, &call.args[0]),
            CallTarget::Method(_) => self.get_type(context, &call.args[1]),
        };
        let added = dispatched - &pending.handled;
        let may_clone = dispatched.shapes().len() <= MAX_CLONED_TARGETS;
        pending.handled = dispatched.clone();
        for &shape in added.shapes() {
            self.analysis.graph.work += 1;
            match (call.target, shape.kind()) {
                (CallTarget::Method(name), ObjectKind::Instance) => {
                    let receiver = self.get_node(context, &call.args[1]);
                    for method in self.find_methods(receiver, shape, name).found {
                        self.link_generic_call(context, call, method.function, [None; 2]);
                    }
                }
                (CallTarget::Method(_), _) => {}
                _ => self.visit_callee(context, call, shape, may_clone),
            }
        }
        false
    }

    /// A case of a dispatch is unreachable until the closure and the receiver can have the callee's types.
    fn visit_direct_call(&mut self, context: ContextId, call: &'a Call, callee: FuncId) -> bool {
        let declared = &self.program.functions[callee];
        let mut implicit = call.args.iter().zip(&declared.parameters).take(IMPLICIT_PARAMETERS);
        let is_reachable = declared.shape.is_none()
            || implicit.all(|(arg, ty)| !ty.may_be_object() || self.get_type(context, arg).overlaps(ty));
        if is_reachable && self.summaries.accepts(callee, call) {
            self.link_cloneable_call(context, call, callee);
        }
        is_reachable
    }

    fn visit_callee(&mut self, context: ContextId, call: &'a Call, shape: Shape, may_clone: bool) {
        let summaries = self.summaries;
        let callee = self.get_node(context, &call.args[0]);
        let graph = &mut self.analysis.graph;
        match (shape.kind(), &self.program.shape(shape).role) {
            (_, &Role::Closure { function, bound: None, .. })
                if may_clone && summaries.accepts(function, call) =>
            {
                self.link_cloneable_call(context, call, function);
            }
            (_, &Role::Closure { function, .. }) => {
                self.link_generic_call(context, call, function, [None; 2])
            }
            (ObjectKind::BoundMethod, _) => {
                let implicit = [Field::BoundClosure, Field::Receiver]
                    .map(|it| Some(graph.get_or_create_field(callee, it)));
                self.link_generic_call(context, call, self.program.get_closure_function(shape), implicit);
            }
            (_, &Role::Class(Class { instance, initializer, .. })) => {
                let (closure, created) =
                    (graph.create_nodes(1), graph.get_or_create_field(callee, INSTANCES));
                graph.add_type(created, &Type::from_shape(instance));
                graph.unify_field(created, Field::Class, callee);
                add_operand(graph, created, &self.analysis.contexts[context], &call.result);
                self.analysis.called_classes.insert(shape);
                self.has_progressed = true;
                for method in self.find_methods(created, instance, initializer).found {
                    self.link_generic_call(context, call, method.function, [Some(closure), Some(created)]);
                }
            }
            _ => {}
        }
    }

    fn link_generic_call(
        &mut self,
        caller: ContextId,
        call: &Call,
        callee: FuncId,
        implicit: [Option<Node>; 2],
    ) {
        if self.summaries.accepts(callee, call) {
            let entered = self.get_shared_context(callee);
            self.link_call(caller, call, entered, implicit);
        }
    }

    /// `implicit` has the nodes that replace the call's closure and receiver.
    fn link_call(&mut self, caller: ContextId, call: &Call, callee: ContextId, implicit: [Option<Node>; 2]) {
        let ContextAnalysis { graph, contexts, .. } = &mut self.analysis;
        let (caller, callee) = (&contexts[caller], &contexts[callee]);
        let summary = &self.summaries[callee.function];
        for (index, (arg, parameter)) in call.args.iter().zip(&summary.parameters).enumerate() {
            let &Operand::Node(parameter) = parameter else { continue };
            match implicit.get(index) {
                Some(&Some(replacement)) => graph.unify(callee.get_node(parameter), replacement),
                _ => add_operand(graph, callee.get_node(parameter), caller, arg),
            }
        }
        if let Operand::Node(result) = call.result {
            let declared = || Operand::Fixed(self.program.functions[callee.function].result.clone());
            let returned = summary.result.map_or_else(declared, Operand::Node);
            add_operand(graph, caller.get_node(result), callee, &returned);
        }
        self.has_progressed = true;
    }
}

/// Makes `operand`, of `context`, flow to `target`.
fn add_operand(graph: &mut Graph, target: Node, context: &Context, operand: &Operand) {
    match operand {
        Operand::Node(node) => graph.unify(target, context.get_node(*node)),
        Operand::Fixed(ty) => graph.add_type(target, ty),
    }
}
