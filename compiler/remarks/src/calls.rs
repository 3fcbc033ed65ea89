//! Remarks on calls that have several targets, or are not inlined.

use std::collections::BTreeMap;

use brolga_abi::layout::ObjectKind;
use brolga_mir::call_graph::{CallGraph, direct_callees, get_callee};
use brolga_mir::{FuncId, InlineObstacle, Inst, Op, Type, Unit, find_inline_obstacle};
use brolga_syntax::Span;
use indexmap::IndexMap;
use rustc_hash::FxHashSet;

use crate::hot_code::{HotInst, is_source_function, iter_frames};
use crate::wording::join_alternatives;
use crate::{Analysis, Finding, RemarkKind};

/// The source functions that one call may run, by the offset of their definitions. So all clones of one count once.
type Targets = BTreeMap<u32, FuncId>;

impl Analysis<'_> {
    pub(crate) fn find_unoptimized_calls(&self, unit: &Unit) -> Vec<Finding> {
        let polymorphic = self.find_call_targets().into_iter().filter(|(_, targets)| targets.len() > 1);
        let mut spans = FxHashSet::default();
        let mut findings: Vec<_> = polymorphic
            .filter(|(call, _)| spans.insert(call.span))
            .map(|(call, targets)| self.explain_polymorphism(&call, &targets))
            .collect();
        let graph = CallGraph::compute(self.optimized, &unit.get_defined_functions(self.optimized));
        let others = self.hot_instructions.iter().filter(|hot| !spans.contains(&hot.span));
        findings.extend(others.filter_map(|hot| self.explain_remaining_call(hot, &graph)));
        findings
    }

    /// Returns each hot call in the source, inlined or not, with its targets.
    fn find_call_targets(&self) -> Vec<(HotInst, Targets)> {
        let mut calls = IndexMap::<_, (HotInst, Targets)>::new();
        for hot in &self.hot_instructions {
            let (body, inst) = hot.resolve(self.optimized);
            let mut callees = get_callee(inst).map_or(Vec::new(), |callee| self.list_source_callees(callee));
            let frames = iter_frames(hot.function, body, hot.value);
            for (caller, location) in
                frames.filter(|&(caller, _)| is_source_function(self.optimized, self.entry, caller))
            {
                for callee in std::mem::replace(&mut callees, vec![caller]) {
                    let call = HotInst { source_function: caller, span: location.span, ..*hot };
                    let key = (hot.function, location.inlined, location.span);
                    let (_, targets) = calls.entry(key).or_insert((call, Targets::new()));
                    targets.insert(self.optimized.functions[callee].span.start, callee);
                }
            }
        }
        calls.into_values().collect()
    }

    /// Returns `callee` if it is a source function, and otherwise those that it dispatches to.
    fn list_source_callees(&self, callee: FuncId) -> Vec<FuncId> {
        let is_in_source = |function| is_source_function(self.optimized, self.entry, function);
        let (mut worklist, mut visited, mut callees) = (vec![callee], FxHashSet::default(), Vec::new());
        while let Some(function) = worklist.pop() {
            if is_in_source(function) {
                callees.push(function);
            } else if visited.insert(function) {
                let body = self.optimized.functions[function].body();
                for value in body.attached_insts() {
                    let frames = iter_frames(function, body, value).map(|(function, _)| function);
                    worklist.extend(
                        frames.filter(|&function| is_in_source(function)).last().or(get_callee(&body[value])),
                    );
                }
            }
        }
        callees
    }

    fn explain_polymorphism(&self, call: &HotInst, targets: &Targets) -> Finding {
        let wording = self.create_wording(self.optimized, call);
        let names = join_alternatives(targets.values().map(|&target| wording.describe_function(target)));
        let mut message = format!("the call of {names} is polymorphic");

        let dispatched = Type::from_kinds([
            ObjectKind::Instance,
            ObjectKind::Closure,
            ObjectKind::BoundMethod,
            ObjectKind::Class,
        ]);
        let is_dispatched_on = |inst: &Inst, ty: &Type| {
            matches!(inst.op, Op::Is(_) | Op::Switch(_) | Op::CallDirect(_))
                && (ty & &dispatched).shapes().len() > 1
        };
        let origin = self.flow.find_operand_at(call.span, is_dispatched_on).and_then(|(receiver, ty)| {
            let receivers = &ty & &dispatched;
            let last = Type::from_shape(*receivers.shapes().last()?);
            self.flow.find_merge(receiver, &(&receivers - &last), &last)
        });
        let cause = origin.map(|origin| {
            let wording = self.create_wording(self.flow.program, call);
            let (clause, cause) = wording.describe_origin(&self.flow, &origin);
            let holder = wording
                .describe_holder(&self.flow, &origin)
                .map_or("the value".to_owned(), |(holder, _)| holder);
            message += &format!(", because {holder} has several types: {clause}");
            cause
        });
        Finding {
            inst: *call,
            kind: RemarkKind::Polymorphic,
            topic: (names, Span::default()),
            message,
            cause,
        }
    }

    fn explain_remaining_call(&self, call: &HotInst, graph: &CallGraph) -> Option<Finding> {
        let program = self.optimized;
        let callee = get_callee(call.resolve(program).1)
            .filter(|&callee| is_source_function(program, self.entry, callee))?;
        let (wording, function) = (self.create_wording(program, call), &program.functions[callee]);
        let (size, caller_size) = (self.sizes[&callee], self.sizes[&call.function]);
        let is_recursive = direct_callees(function.body()).any(|next| graph.is_recursive(callee, next));
        let definition = wording.describe_line(function.span);
        let reason = match find_inline_obstacle(size, caller_size, call.is_in_loop) {
            _ if is_recursive => format!("its definition at {definition} is recursive"),
            InlineObstacle::CalleeSize { limit } => format!(
                "its definition at {definition} is too large: {size} operations with the calls inlined into it, over the limit of {limit}"
            ),
            InlineObstacle::CallerSize { limit } => {
                format!(
                    "it would take {} past the limit of {limit} operations",
                    wording.describe_function(call.function)
                )
            }
            InlineObstacle::GrowthBudget => {
                "the program's budget for code growth was spent, or the call was resolved after inlining"
                    .to_owned()
            }
        };
        let message = format!("{} is not inlined, because {reason}", wording.describe_function(callee));
        let (topic, cause) = ((String::new(), function.span), Some(function.span));
        Some(Finding { inst: *call, kind: RemarkKind::NotInlined, topic, message, cause })
    }
}
