//! Traces an invalid value back to its origin. Runs only when an error is reported.

use brolga_abi::layout::ObjectKind;
use brolga_mir::infer::AbstractLocation;
use brolga_mir::*;
use brolga_syntax::{Label, Span};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{FunctionView, Model, Operand};

/// The maximum number of values visited per error.
const MAX_STEPS: usize = 500;
/// The maximum number of argument, store and return labels. A longer path keeps its first labels and its last.
const MAX_FLOW_LABELS: usize = 4;

struct TraceStep {
    /// None if the origin is a declaration in the signature file.
    operand: Option<Operand>,
    /// The index of the next step towards the error.
    successor: Option<usize>,
    flow_edge: Option<(AbstractLocation, Span)>,
}

impl Model<'_> {
    /// Returns labels for a shortest data-flow path by which a value of `invalid_type` reaches `start`.
    pub fn trace_origin(&self, start: Operand, invalid_type: &Type) -> Vec<Label> {
        let mut steps = vec![TraceStep { operand: Some(start), successor: None, flow_edge: None }];
        let mut visited = FxHashSet::from_iter([start]);
        let mut index = 0;
        while let Some(step) = steps.get(index).filter(|_| index < MAX_STEPS) {
            let Some((view, operand)) =
                step.operand.and_then(|operand| Some((self.get_view(operand.function)?, operand)))
            else {
                return self.build_labels(&steps, index, None, invalid_type);
            };
            let value = view.body[operand.inst].args[operand.index];
            let predecessors = self.find_predecessor_steps(view, value, invalid_type, index);
            if predecessors.is_empty() {
                return self.build_labels(&steps, index, Some((view, value)), invalid_type);
            }
            steps.extend(
                predecessors
                    .into_iter()
                    .filter(|step| step.operand.is_none_or(|operand| visited.insert(operand))),
            );
            index += 1;
        }
        Vec::new()
    }

    fn find_predecessor_steps(
        &self,
        view: FunctionView,
        value: Value,
        invalid_type: &Type,
        successor: usize,
    ) -> Vec<TraceStep> {
        let successor = Some(successor);
        let jump_arguments = self.get_block_arguments().get(&(view.id, value)).into_iter().flatten();
        let jump_arguments = jump_arguments.filter(|argument| {
            view.function_types.operand(argument.inst, argument.index).overlaps(invalid_type)
        });
        let mut steps: Vec<TraceStep> = jump_arguments
            .map(|&argument| TraceStep { operand: Some(argument), successor, flow_edge: None })
            .collect();
        for location in self.find_read_locations(view, value) {
            let is_in_source = |operand: Operand| self.is_user_defined(operand.function);
            let flows = self.get_flows(location).iter().filter(|flow| flow.ty.overlaps(invalid_type));
            let flows = flows.filter(|flow| !flow.ty.is_unknown() && flow.operand.is_none_or(is_in_source));
            let flows = flows.take(MAX_STEPS);
            steps.extend(flows.map(|flow| TraceStep {
                operand: flow.operand,
                successor,
                flow_edge: Some((location, flow.span)),
            }));
        }
        steps
    }

    /// Returns the locations from which the instruction `value` may read its result.
    pub fn find_read_locations(&self, view: FunctionView, value: Value) -> Vec<AbstractLocation> {
        let first_operand = view.function_types.operand(value, 0);
        match &view.body[value].op {
            Op::Param => {
                let index = view.body.params().iter().position(|&parameter| parameter == value);
                index.map(|index| AbstractLocation::Parameter(view.id, index as u32)).into_iter().collect()
            }
            &Op::LoadGlobal(global) => vec![AbstractLocation::Global(global)],
            &Op::GetProperty(name) | &Op::Lookup(name) => {
                Self::get_field_locations(first_operand, Field::Property(name)).collect()
            }
            Op::Load(access) => Self::get_field_locations(first_operand, access.field).collect(),
            Op::LoadElement => Self::get_field_locations(first_operand, Field::Element).collect(),
            &Op::CallDirect(callee) => vec![AbstractLocation::Result(callee)],
            Op::Call | Op::Invoke(_) => {
                let targets = self
                    .resolve_call_targets(first_operand)
                    .into_iter()
                    .filter(|target| target.shape.kind() != ObjectKind::Class);
                targets.filter_map(|target| target.function.map(AbstractLocation::Result)).collect()
            }
            _ => Vec::new(),
        }
    }

    /// Returns the jump arguments of each block parameter.
    fn get_block_arguments(&self) -> &FxHashMap<(FuncId, Value), Vec<Operand>> {
        self.block_arguments.get_or_init(|| {
            let mut block_arguments = FxHashMap::<_, Vec<Operand>>::default();
            for view in self.iter_views() {
                for (inst, jump) in view.insts() {
                    let Op::Jump(target) = jump.op else { continue };
                    for (index, &parameter) in view.body[target].params.iter().enumerate() {
                        let operand = Operand { function: view.id, inst, index };
                        block_arguments.entry((view.id, parameter)).or_default().push(operand);
                    }
                }
            }
            block_arguments
        })
    }

    fn build_labels(
        &self,
        steps: &[TraceStep],
        last_index: usize,
        origin: Option<(FunctionView, Value)>,
        invalid_type: &Type,
    ) -> Vec<Label> {
        let type_name = format!("{:#}", self.describe_type(invalid_type));
        let path = std::iter::successors(Some(&steps[last_index]), |step| Some(&steps[step.successor?]));
        let mut labels: Vec<Label> = path
            .filter_map(|step| {
                let (location, span) = step.flow_edge?;
                let text = match step.operand {
                    Some(_) => format!("{type_name} is {} here", self.describe_flow(location)?),
                    None => format!("{type_name} is allowed here"),
                };
                Some(Label { span, text })
            })
            .collect();
        if labels.len() > MAX_FLOW_LABELS {
            labels.drain(MAX_FLOW_LABELS - 1..labels.len() - 1);
        }
        let origin = origin.and_then(|(view, value)| self.build_origin_label(view, value, &type_name));
        let is_new = |origin: &Label| {
            labels.first().is_none_or(|flow_edge| !self.is_same_line(flow_edge.span, origin.span))
        };
        origin.filter(is_new).into_iter().chain(labels).collect()
    }

    pub fn describe_flow(&self, location: AbstractLocation) -> Option<String> {
        Some(match location {
            AbstractLocation::Parameter(..) => format!("passed as '{}'", self.find_parameter_name(location)?),
            AbstractLocation::Result(_) => "returned".to_owned(),
            AbstractLocation::Global(global) => format!("stored in '{}'", self.program.globals[global].name),
            AbstractLocation::Field(_, Field::Property(name)) => {
                format!("stored in '.{}'", self.program.text(name))
            }
            AbstractLocation::Field(_, Field::Element) => "stored".to_owned(),
            AbstractLocation::Field(..) | AbstractLocation::Local(..) | AbstractLocation::Escaped => {
                return None;
            }
        })
    }

    fn build_origin_label(&self, view: FunctionView, value: Value, type_name: &str) -> Option<Label> {
        let inst = &view.body[value];
        let get_inst = |index: u32| view.body.insts.get(Value::from_u32(index));
        if inst.location.span == self.program.functions[view.id].span {
            let &Op::DebugValue(variable) = &get_inst(value.as_u32() + 1)?.op else { return None };
            let Variable { name, span, .. } = &self.program.variables[variable];
            let text = format!("'{name}' is {type_name} until it is set");
            return (inst.op == Op::Const(Constant::Nil)).then_some(Label { span: *span, text });
        }
        let text = match inst.ty == Type::MISSING {
            true => format!("this gives {type_name} if there is no such element"),
            false => format!("{type_name} comes from here"),
        };
        let note = value
            .as_u32()
            .checked_sub(1)
            .and_then(get_inst)
            .filter(|previous| previous.location == inst.location);
        Some(Label { span: self.get_error_span(note.unwrap_or(inst)), text })
    }
}
