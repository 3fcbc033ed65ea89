//! Summarises each function as constraints on numbered nodes, which are cheap to instantiate in many contexts.

use brolga_abi::layout::{ObjectKind, Shape};
use cranelift_entity::{EntityRef, SecondaryMap};
use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::graph::get_primitives;
use crate::call_graph::CallGraph;
use crate::ir::*;
use crate::parallel::map_in_parallel;
use crate::passes::inline::estimate_size;

/// A function with more constraints than this, those of its cloned callees included, is never cloned.
const MAX_EXPANDED_CONSTRAINTS: usize = 400;

/// The index of a node among those of one context.
pub type LocalNode = u32;

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Operand {
    Node(LocalNode),
    /// A value that has no fields, and whose type no context could narrow usefully.
    Fixed(Type),
}

pub enum Constraint {
    Flow(LocalNode, Operand),
    /// A load or a store of a field of the node.
    Field(LocalNode, Field, Operand),
    /// A load or a store.
    Global(GlobalId, Operand),
}

pub struct Call {
    pub inst: Value,
    pub target: CallTarget,
    /// The implicit arguments come first.
    pub args: SmallVec<[Operand; 4]>,
    pub result: Operand,
}

#[derive(Clone, Copy)]
pub enum CallTarget {
    Direct(FuncId),
    /// A direct call that is one case of a dispatch on the closure.
    Callback(FuncId),
    /// Whatever the first argument holds.
    Value,
    /// The method of this name of the second argument.
    Method(StringId),
}

#[derive(Default)]
pub struct Summary {
    pub node_count: u32,
    pub parameters: Vec<Operand>,
    pub result: Option<LocalNode>,
    pub constraints: Vec<Constraint>,
    pub allocations: Vec<(Value, Shape, LocalNode)>,
    pub calls: Vec<Call>,
    /// Whether each call has its own context.
    pub is_cloneable: bool,
    /// Whether it or a callee may allocate.
    pub allocates: bool,
    /// Whether it is called often, or runs a loop.
    pub is_hot: bool,
    pub size: usize,
}

pub struct Summaries(FxHashMap<FuncId, Summary>);

impl Summaries {
    pub fn compute(program: &Program, functions: &[FuncId], entry: FuncId) -> Summaries {
        let hot_functions = CallGraph::compute(program, functions).find_hot_functions(program, Some(entry));
        let summarize = |_: &mut (), &function: &FuncId| {
            let is_hot = hot_functions.contains(&function) || program.functions[function].body().has_loop();
            (function, Summary { is_hot, ..SummaryBuilder::build(program, function) })
        };
        let mut summaries = Summaries(map_in_parallel(functions.iter(), summarize).into_iter().collect());
        summaries.mark_cloneable_functions(functions);
        summaries
    }

    /// Returns true if `function` has a body, and takes as many arguments as `call` passes.
    pub fn accepts(&self, function: FuncId, call: &Call) -> bool {
        self.0.get(&function).is_some_and(|summary| summary.parameters.len() == call.args.len())
    }

    pub fn total_size(&self) -> usize {
        self.0.values().map(|summary| summary.size).sum()
    }

    /// Calls of callbacks are left out of the call graph. Otherwise nested uses of one higher-order function would look
    /// like mutual recursion, which is never cloned.
    fn mark_cloneable_functions(&mut self, functions: &[FuncId]) {
        let to_node = |function: FuncId| NodeIndex::<u32>::new(function.index());
        let list_edges = |&caller: &FuncId| {
            let callees = self[caller].list_direct_callees().chain([caller]);
            callees.map(move |callee| (to_node(caller), to_node(callee)))
        };
        let graph = DiGraph::<(), ()>::from_edges(functions.iter().flat_map(list_edges));
        let mut expanded_sizes = SecondaryMap::<FuncId, usize>::new();
        let mut allocates = SecondaryMap::<FuncId, bool>::new();
        for scc in kosaraju_scc(&graph) {
            let function = FuncId::new(scc[0].index());
            let Some(summary) = self.0.get_mut(&function).filter(|_| scc.len() == 1) else { continue };
            let callee_sizes = summary.list_direct_callees().map(|callee| expanded_sizes[callee]);
            let size = summary.constraints.len() + summary.calls.len() + callee_sizes.sum::<usize>();
            // The only closure of a function without captures is the same in every context.
            let is_variable = |parameter: &Operand| matches!(parameter, Operand::Node(_));
            summary.is_cloneable = size <= MAX_EXPANDED_CONSTRAINTS
                && (summary.result.is_some() || summary.parameters.iter().any(is_variable));
            let may_allocate = |call: &Call| !matches!(call.target, CallTarget::Direct(it) if !allocates[it]);
            summary.allocates = !summary.allocations.is_empty() || summary.calls.iter().any(may_allocate);
            allocates[function] = summary.allocates && summary.is_cloneable;
            expanded_sizes[function] = if summary.is_cloneable { size } else { 0 };
        }
    }
}

impl std::ops::Index<FuncId> for Summaries {
    type Output = Summary;

    fn index(&self, function: FuncId) -> &Summary {
        &self.0[&function]
    }
}

impl Summary {
    fn list_direct_callees(&self) -> impl Iterator<Item = FuncId> + '_ {
        let get_callee = |call: &Call| if let CallTarget::Direct(it) = call.target { Some(it) } else { None };
        self.calls.iter().filter_map(get_callee)
    }
}

/// Returns true if `ty` has several alternatives, not counting nil.
pub fn is_polymorphic(ty: &Type) -> bool {
    let count_primitives = || get_primitives(ty).into_iter().filter(|&is_included| is_included).count();
    ty.shapes().len() > 1
        || ty.shapes().len() + count_primitives() > 1
        || ty.has_whole_kind(ObjectKind::Instance)
}

struct SummaryBuilder<'a> {
    program: &'a Program,
    body: &'a Body,
    summary: Summary,
    /// Instructions that specialisation has just emitted have no type in `body`.
    types: SecondaryMap<Value, Type>,
    nodes: SecondaryMap<Value, Option<LocalNode>>,
    locals: SecondaryMap<Local, Option<LocalNode>>,
    /// Repeated loads of one field share a node.
    loads: FxHashMap<(LocalNode, Field), LocalNode>,
}

impl<'a> SummaryBuilder<'a> {
    fn build(program: &'a Program, function: FuncId) -> Summary {
        let (declared, body) = (&program.functions[function], program.functions[function].body());
        let mut builder = SummaryBuilder {
            program,
            body,
            summary: Summary { size: estimate_size(body), ..Summary::default() },
            types: SecondaryMap::with_capacity(body.insts.len()),
            nodes: SecondaryMap::with_capacity(body.insts.len()),
            locals: SecondaryMap::new(),
            loads: FxHashMap::default(),
        };
        builder.summary.result = builder.is_tracked(&declared.result).then(|| builder.create_node());
        for (block, data) in &body.blocks {
            for (index, &param) in data.params.iter().enumerate() {
                if block == body.entry() {
                    builder.types[param] = declared.parameters[index].clone();
                } else if body[param].ty != Type::UNKNOWN {
                    builder.types[param] = body[param].ty.clone();
                }
            }
            data.insts.iter().for_each(|&inst| builder.add_instruction(inst));
        }
        builder.summary.parameters = body.params().iter().map(|&param| builder.get_operand(param)).collect();
        builder.summary
    }

    fn is_tracked(&self, ty: &Type) -> bool {
        let has_fields = |&shape: &Shape| {
            shape.kind() != ObjectKind::Closure || !self.program.shape(shape).fields.is_empty()
        };
        ty.may_be_object() && (ty.shapes().first().is_some_and(has_fields) || is_polymorphic(ty))
    }

    fn create_node(&mut self) -> LocalNode {
        self.summary.node_count += 1;
        self.summary.node_count - 1
    }

    fn get_node(&mut self, value: Value) -> LocalNode {
        let node = self.nodes[value].unwrap_or_else(|| self.create_node());
        *self.nodes[value].insert(node)
    }

    fn get_operand(&mut self, value: Value) -> Operand {
        if self.nodes[value].is_some() || self.is_tracked(&self.types[value]) {
            Operand::Node(self.get_node(value))
        } else {
            Operand::Fixed(self.types[value].clone())
        }
    }

    fn compute_type(&self, inst: &Inst) -> Type {
        if inst.ty != Type::UNKNOWN {
            return inst.ty.clone();
        }
        match &inst.op {
            Op::Load(access) => self.program.get_field_type(access),
            Op::CallDirect(callee) => self.program.functions[*callee].result.clone(),
            _ => self.program.get_result_type(self.body, inst).unwrap_or_default(),
        }
    }

    fn add_instruction(&mut self, value: Value) {
        let inst @ Inst { op, args, .. } = &self.body[value];
        if matches!(op, Op::Statement | Op::DebugValue(_) | Op::DebugExpression(..) | Op::Check(..)) {
            return;
        }
        self.types[value] = self.compute_type(inst);
        match *op {
            Op::New(shape) | Op::NewArray(shape) => {
                let node = self.get_node(value);
                self.summary.allocations.push((value, shape, node));
                let initialized = self.program.shape(shape).fields.iter().zip(args);
                initialized.for_each(|(&(field, _), &arg)| self.add_store(value, field, arg));
            }
            Op::Load(Access { field, .. }) => self.add_load(args[0], field, value),
            Op::Store(Access { field, .. }) => self.add_store(args[0], field, args[1]),
            Op::LoadElement => self.add_load(args[0], Field::Element, value),
            Op::StoreElement => self.add_store(args[0], Field::Element, args[2]),
            Op::GetProperty(name) | Op::Lookup(name) => self.add_load(args[0], Field::Property(name), value),
            Op::SetProperty(name) => self.add_store(args[0], Field::Property(name), args[1]),
            Op::CopyArray => self.nodes[value] = Some(self.get_node(args[0])),
            Op::AddKey => {
                self.nodes[value] = Some(self.get_node(args[0]));
                self.add_store(args[0], Field::Element, args[2]);
            }
            Op::LoadGlobal(global) | Op::StoreGlobal(global) | Op::DefineGlobal(global)
                if self.is_tracked(&self.program.globals[global].ty) =>
            {
                let operand = self.get_operand(args.first().copied().unwrap_or(value));
                self.summary.constraints.push(Constraint::Global(global, operand));
            }
            Op::LoadLocal(local) | Op::StoreLocal(local) => {
                let node = self.locals[local].unwrap_or_else(|| self.create_node());
                self.locals[local] = Some(node);
                let flow = Constraint::Flow(node, self.get_operand(args.first().copied().unwrap_or(value)));
                self.summary.constraints.push(flow);
            }
            // The result has the type of the operands, unless one is converted to a string.
            Op::Add(..) => args.iter().for_each(|&arg| self.add_flow(value, arg)),
            Op::Select => args[1..].iter().for_each(|&arg| self.add_flow(value, arg)),
            Op::Jump(target) => {
                for (&param, &arg) in self.body[target].params.iter().zip(args) {
                    let incoming = &self.types[param] | &self.types[arg];
                    // A merge that specialisation has emitted has no type, and is not a loop header.
                    self.types[param] = match &self.body[param].ty {
                        &Type::UNKNOWN => incoming,
                        declared => declared.clone(),
                    };
                    self.add_flow(param, arg);
                }
            }
            Op::Return => {
                let flow = self.summary.result.map(|node| Constraint::Flow(node, self.get_operand(args[0])));
                self.summary.constraints.extend(flow);
            }
            Op::CallDirect(callee) => {
                let is_callback =
                    self.program.functions[callee].shape.is_some() && is_polymorphic(&self.types[args[0]]);
                self.add_call(
                    value,
                    if is_callback { CallTarget::Callback } else { CallTarget::Direct }(callee),
                );
            }
            // An instance that escapes has an overflow array, which separates its variant from those that do not.
            Op::CallNative(_) => {
                let escaped = self.get_node(value);
                args.iter().for_each(|&arg| self.add_flow(value, arg));
                let [marker, result] = [Type::NIL, self.types[value].clone()].map(Operand::Fixed);
                let constraints =
                    [Constraint::Field(escaped, Field::Overflow, marker), Constraint::Flow(escaped, result)];
                self.summary.constraints.extend(constraints);
            }
            Op::Call => self.add_call(value, CallTarget::Value),
            Op::Invoke(name) => {
                self.add_call(value, CallTarget::Value);
                self.add_call(value, CallTarget::Method(name));
            }
            _ if self.is_tracked(&self.types[value]) => {
                let flow = Constraint::Flow(self.get_node(value), Operand::Fixed(self.types[value].clone()));
                self.summary.constraints.push(flow);
            }
            _ => {}
        }
    }

    fn add_flow(&mut self, target: Value, source: Value) {
        let is_new = self.nodes[target].is_none();
        if let Operand::Node(node) = self.get_operand(target) {
            // The earlier sources of a merge without a type are only in its type so far.
            if is_new && self.body[target].ty == Type::UNKNOWN {
                let earlier = &self.types[target] - &self.types[source];
                self.summary.constraints.push(Constraint::Flow(node, Operand::Fixed(earlier)));
            }
            let flow = Constraint::Flow(node, self.get_operand(source));
            self.summary.constraints.push(flow);
        }
    }

    fn add_load(&mut self, object: Value, field: Field, result: Value) {
        if self.is_tracked(&self.types[result]) {
            let key = (self.get_node(object), field);
            self.nodes[result] = self.loads.get(&key).copied();
            if self.nodes[result].is_none() {
                let node = self.get_node(result);
                self.loads.insert(key, node);
                self.summary.constraints.push(Constraint::Field(key.0, field, Operand::Node(node)));
            }
        }
    }

    fn add_store(&mut self, object: Value, field: Field, stored: Value) {
        if field != Field::Overflow && ![Type::ABSENT, Type::INT].contains(&self.types[stored]) {
            let constraint = Constraint::Field(self.get_node(object), field, self.get_operand(stored));
            self.summary.constraints.push(constraint);
        }
    }

    fn add_call(&mut self, inst: Value, target: CallTarget) {
        let args = self.body[inst].args.iter().map(|&arg| self.get_operand(arg)).collect();
        let result = self.get_operand(inst);
        self.summary.calls.push(Call { inst, target, args, result });
    }
}
