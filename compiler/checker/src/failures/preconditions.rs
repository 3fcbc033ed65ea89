//! Finds call sites that always fail although other calls of the same function succeed.
//!
//! Inference unions the arguments of all call sites. An operation on a parameter that dominates every return is a
//! precondition of the function, and is rechecked with the argument types of each call site.

use brolga_mir::cfg::Cfg;
use brolga_mir::*;
use brolga_syntax::Label;
use rustc_hash::FxHashMap;

use super::{DiagnosticSet, ErrorFinder, Problem, can_fail};
use crate::model::FunctionView;

/// The maximum number of preconditions checked per call.
const MAX_PRECONDITIONS: usize = 32;

/// Keyed by the function and by the caller's `is_uncalled`.
type Preconditions = FxHashMap<(FuncId, bool), Vec<Value>>;

impl ErrorFinder<'_> {
    pub(super) fn check_call_preconditions(
        &self,
        view: FunctionView,
        preconditions: &mut Preconditions,
        diagnostics: &mut DiagnosticSet,
    ) {
        for (value, inst) in view.insts() {
            let Op::Note(note) = &inst.op else { continue };
            let (callees, first_argument) = match note.name {
                Note::CALL if view.function_types.operand(value, 0).is_finite() => {
                    let targets =
                        self.model.resolve_call_targets(view.function_types.operand(value, 0)).into_iter();
                    (targets.map(|target| target.function).collect(), 1)
                }
                Note::DIRECT_CALL => (vec![find_direct_callee(view.body, value)], 0),
                _ => continue,
            };
            let Some(operands) = view.get_operand_types(value) else { continue };
            let problems = callees.into_iter().map(|callee| {
                let callee = self.model.get_callee_view(view, callee?)?;
                let preconditions = preconditions
                    .entry((callee.id, view.is_uncalled))
                    .or_insert_with(|| collect_preconditions(callee));
                preconditions.iter().find_map(|&precondition| {
                    self.check_precondition(callee, precondition, &operands, first_argument, diagnostics)
                })
            });
            if let Some(problem) =
                problems.collect::<Option<Vec<_>>>().and_then(|errors| errors.into_iter().next())
            {
                self.report_problem(view, value, problem, diagnostics);
            }
        }
    }

    fn check_precondition(
        &self,
        callee: FunctionView,
        precondition: Value,
        call_operands: &[Type],
        first_argument: usize,
        diagnostics: &DiagnosticSet,
    ) -> Option<Problem> {
        let (inst, parameters) = (&callee.body[precondition], callee.body.params());
        let parameter_count = self.model.get_parameter_locations(callee.id).len();
        if call_operands.len() - first_argument != parameter_count
            || diagnostics.reported_spans.contains(&inst.location.span)
        {
            return None;
        }
        let find_argument_index = |operand: usize| {
            let explicit_parameters = &parameters[parameters.len() - parameter_count..];
            explicit_parameters
                .iter()
                .position(|&parameter| parameter == inst.args[operand])
                .map(|index| index + first_argument)
        };
        let merged_types = callee.get_operand_types(precondition)?;
        let call_site_types =
            merged_types.iter().enumerate().map(|(operand, ty)| match find_argument_index(operand) {
                Some(argument) => {
                    Some(ty & &call_operands[argument]).filter(|call_site_types| !call_site_types.is_never())
                }
                None => Some(ty.clone()),
            });
        let call_site_types = call_site_types
            .collect::<Option<Vec<Type>>>()
            .filter(|call_site_types| *call_site_types != merged_types)?;
        let problem =
            self.check_inst(callee, inst, &call_site_types, false).filter(|problem| problem.is_certain)?;

        let name = &self.model.program.functions[callee.id].name;
        let invalid_operands = problem
            .invalid_operands
            .into_iter()
            .filter_map(|(operand, ty)| Some((find_argument_index(operand)?, ty)));
        let message = format!("This call of '{name}' must fail. {}", problem.message);
        let labels = vec![Label { span: self.model.get_error_span(inst), text: "it fails here".to_owned() }];
        Some(Problem {
            labels,
            help: problem.help,
            ..Problem::new(true, message, invalid_operands.collect())
        })
    }
}

fn find_direct_callee(body: &Body, note: Value) -> Option<FuncId> {
    (note.as_u32()..body.insts.len() as u32).find_map(|index| match body[Value::from_u32(index)].op {
        Op::CallDirect(callee) => Some(callee),
        _ => None,
    })
}

fn collect_preconditions(FunctionView { body, function_types, .. }: FunctionView) -> Vec<Value> {
    let cfg = Cfg::compute(body);
    let is_return_block =
        |block: &Block| function_types.reached[*block] && body[body.terminator(*block)].op == Op::Return;
    let exit_dominator =
        body.blocks.keys().filter(is_return_block).reduce(|left, right| cfg.common_dominator(left, right));
    let dominators =
        body.blocks.keys().filter(|&block| cfg.dominates(block, exit_dominator.unwrap_or(body.entry())));
    let is_precondition = |inst: &Value| {
        can_fail(&body[*inst].op) && body[*inst].args.iter().any(|arg| body.params().contains(arg))
    };
    dominators
        .flat_map(|block| body[block].insts.iter().copied())
        .filter(is_precondition)
        .take(MAX_PRECONDITIONS)
        .collect()
}
