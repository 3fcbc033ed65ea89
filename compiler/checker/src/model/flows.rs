//! The data-flow graph: the arguments, returns and stores that write each abstract location.

use brolga_abi::layout::{ObjectKind, Shape};
use brolga_mir::infer::AbstractLocation;
use brolga_mir::*;
use brolga_syntax::Span;
use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::{FunctionView, Model};

/// One argument of one instruction.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Operand {
    pub function: FuncId,
    pub inst: Value,
    pub index: usize,
}

pub struct Flow {
    pub ty: Type,
    pub span: Span,
    /// None if the flow comes from a declaration in the signature file.
    pub operand: Option<Operand>,
    is_uncalled: bool,
}

#[derive(Default)]
pub struct FlowGraph {
    by_location: IndexMap<AbstractLocation, Inflow, FxBuildHasher>,
    /// The allocation site of each array shape.
    arrays: FxHashMap<Shape, Span>,
}

#[derive(Default)]
struct Inflow {
    flows: Vec<Flow>,
    /// The union of the types in `flows`, excluding unknown types.
    known: Type,
}

impl FlowGraph {
    fn add(&mut self, location: AbstractLocation, flow: Flow) {
        let inflow = self.by_location.entry(location).or_default();
        if !flow.ty.is_unknown() {
            inflow.known.union_with(&(&flow.ty - &Type::MISSING));
        }
        inflow.flows.push(flow);
    }
}

impl Model<'_> {
    pub fn get_flows(&self, location: AbstractLocation) -> &[Flow] {
        self.get_flow_graph().by_location.get(&location).map_or(&[], |inflow| &inflow.flows)
    }

    /// Returns every written location, ordered by its first write.
    pub fn iter_written_locations(&self) -> impl Iterator<Item = AbstractLocation> {
        self.get_flow_graph().by_location.keys().copied()
    }

    /// Returns the union of the known types written to `locations`. Excludes `MISSING`, which signatures ignore.
    pub fn get_known_type(&self, locations: &[AbstractLocation]) -> Type {
        let inflows = locations.iter().filter_map(|location| self.get_flow_graph().by_location.get(location));
        inflows.fold(Type::NEVER, |union, inflow| &union | &inflow.known)
    }

    /// Like `get_known_type`, but returns `ANY` if an unknown type is written. Ignores unknown types from uncalled
    /// functions if reachable code writes a non-nil value.
    pub fn get_observed_type(&self, locations: &[AbstractLocation]) -> Type {
        let flows = || locations.iter().flat_map(|&location| self.get_flows(location));
        let has_reachable_value = flows().any(|flow| !flow.is_uncalled && !flow.ty.is_subtype_of(&Type::NIL));
        let has_unknown_value =
            flows().any(|flow| flow.ty.is_unknown() && !(flow.is_uncalled && has_reachable_value));
        if has_unknown_value { Type::ANY } else { self.get_known_type(locations) }
    }

    /// Returns true if `flow` initializes a new collection, and false for a later store.
    pub fn is_initializing_store(&self, location: AbstractLocation, flow: &Flow) -> bool {
        let AbstractLocation::Field(array, _) = location else { return false };
        flow.operand.is_none_or(|Operand { function, inst, .. }| {
            let span = self.program.functions[function].body()[inst].location.span;
            !self.is_user_defined(function) || self.get_flow_graph().arrays.get(&array) == Some(&span)
        })
    }

    /// Returns the locations that an access to `field` of `objects` may alias.
    pub fn get_field_locations(objects: &Type, field: Field) -> impl Iterator<Item = AbstractLocation> {
        objects.shapes().iter().map(move |&shape| AbstractLocation::Field(shape, field))
    }

    fn get_flow_graph(&self) -> &FlowGraph {
        self.flows.get_or_init(|| {
            let mut flows = FlowGraph::default();
            self.iter_views().for_each(|view| self.add_flows(view, &mut flows));
            for ((location, ty), &span) in self
                .signature_assumptions
                .assumptions
                .seeds
                .iter()
                .zip(&self.signature_assumptions.seed_spans)
            {
                flows.add(*location, Flow { ty: ty.clone(), span, operand: None, is_uncalled: false });
            }
            flows
        })
    }

    fn add_flows(&self, view: FunctionView, flows: &mut FlowGraph) {
        let mut last_note = None;
        for (value, inst) in view.insts() {
            if let Op::NewArray(array) = inst.op {
                flows.arrays.insert(array, inst.location.span);
            }
            let operand = |index| view.function_types.operand(value, index);
            let mut add = |location, index: usize, span: Option<&Span>| {
                let (ty, span) = (operand(index).clone(), span.copied().unwrap_or(inst.location.span));
                let operand = Some(Operand { function: view.id, inst: value, index });
                if !ty.is_never() {
                    flows.add(location, Flow { ty, span, operand, is_uncalled: view.is_uncalled });
                }
            };
            match &inst.op {
                Op::Return => add(AbstractLocation::Result(view.id), 0, None),
                &Op::StoreGlobal(global) | &Op::DefineGlobal(global) => {
                    add(AbstractLocation::Global(global), 0, None)
                }
                &Op::SetProperty(name) => {
                    let instances = operand(0) & &Type::from_kind(ObjectKind::Instance);
                    Self::get_field_locations(&instances, Field::Property(name))
                        .for_each(|location| add(location, 1, None));
                }
                Op::Store(Access { field: field @ Field::Contents, .. }) => {
                    Self::get_field_locations(operand(0), *field).for_each(|location| add(location, 1, None));
                }
                Op::StoreElement | Op::AddKey => {
                    let span = last_note.and_then(|note| find_stored_operand_span(note, inst));
                    Self::get_field_locations(operand(0), Field::Element)
                        .for_each(|location| add(location, 2, span));
                }
                &Op::New(shape) if matches!(shape.kind(), ObjectKind::Cell | ObjectKind::Closure) => {
                    for (index, (field, _)) in self.program.shape(shape).fields.iter().enumerate() {
                        add(AbstractLocation::Field(shape, *field), index, None);
                    }
                }
                Op::Note(note) if note.name == Note::CALL => {
                    let targets = self.resolve_call_targets(operand(0)).into_iter();
                    let same_arity = targets.filter(|target| target.arity == inst.args.len() - 1);
                    for function in same_arity.filter_map(|target| target.function) {
                        for (location, index) in self.get_parameter_locations(function).zip(1..) {
                            add(location, index, note.operands.get(index));
                        }
                    }
                }
                Op::Note(note) => last_note = Some((&**note, inst)),
                &Op::CallDirect(callee) => {
                    let parameters = self.get_parameter_locations(callee);
                    let implicit_count = inst.args.len() - parameters.len();
                    for (index, location) in parameters.enumerate() {
                        add(
                            location,
                            implicit_count + index,
                            last_note.and_then(|(note, _)| note.operands.get(index)),
                        );
                    }
                }
                _ => {}
            }
        }
    }
}

/// Returns the span of the value that `store` writes, if that value is an operand of `note`.
fn find_stored_operand_span<'a>((note, note_inst): (&'a Note, &Inst), store: &Inst) -> Option<&'a Span> {
    let index = note_inst.args.iter().rposition(|operand| Some(operand) == store.args.last())?;
    note.operands.get(index).filter(|_| note_inst.location.span == store.location.span)
}
