//! One analysis of one function, which visits its blocks down the dominator tree.

use std::mem;

use cranelift_entity::SecondaryMap;

use super::analyzer::FunctionAnalyzer;
use super::function_types::FunctionTypes;
use super::global_types::AbstractLocation;
use super::recovery::RecoveryPolicy;
use super::solver::Solver;
use super::worklist::BlockWorklist;
use crate::cfg::Cfg;
use crate::ir::*;

impl<Policy: RecoveryPolicy> Solver<'_, Policy> {
    pub fn analyze_function(
        &mut self,
        function: FuncId,
        body: &Body,
        (cfg, worklist): (&Cfg, &mut BlockWorklist),
        earlier: FunctionTypes,
        (first_site, definitions): (u32, u32),
    ) -> FunctionTypes {
        let (mut analyzer, mut operands) =
            FunctionAnalyzer::new(function, body, (cfg, worklist), earlier, first_site);
        analyzer.mark_reached(body.entry(), false);
        // These reads are attributed to the first value, so a parameter that grows requeues the entry block.
        for (&param, index) in body.params().iter().zip(0..) {
            analyzer.incoming[param] = &self
                .read_location(AbstractLocation::Parameter(function, index), &analyzer)
                & &body[param].ty;
        }

        // For each dominator of the current block: the length of `undo_log` and the definition count at its end.
        let mut dominator_states: Vec<(usize, u32)> = Vec::new();
        let mut next = 0;
        while let Some(&block) = cfg.preorder.get(next).filter(|_| !self.has_given_up()) {
            if !analyzer.worklist.take(cfg.subtree(block)) {
                next = cfg.subtree(block).end;
                continue;
            }
            next += 1;
            dominator_states.truncate(cfg.depth(block));
            let (mark, defined) = dominator_states.last().copied().unwrap_or((0, definitions));
            analyzer.restore(mark);
            analyzer.definitions = defined;
            if analyzer.reached[block] {
                if let &[only] = cfg.predecessors(block) {
                    analyzer.narrow_on_edge(only, block);
                    Policy::narrow_after_branch(&mut analyzer, &operands, only);
                }
                if let Some(header) = self.analyze_block(block, &mut analyzer, &mut operands) {
                    next = cfg.preorder_index(header);
                }
            }
            dominator_states.push((analyzer.undo_log.len(), analyzer.definitions));
        }
        analyzer.finish(operands)
    }

    /// Returns the header of a loop that must be analysed again.
    fn analyze_block(
        &mut self,
        block: Block,
        analyzer: &mut FunctionAnalyzer,
        operands: &mut SecondaryMap<Value, [Type; 2]>,
    ) -> Option<Block> {
        let body = analyzer.body;
        for &param in &body[block].params {
            analyzer.define(param, analyzer.incoming[param].clone());
        }
        self.consume_fuel(body[block].insts.len());
        for &value in &body[block].insts {
            let inst = &body[value];
            if inst.op.is_debug_marker() {
                continue;
            }
            let mut has_new_operand = false;
            let mut update = |(seen, &arg): (&mut Type, &Value)| {
                has_new_operand |= mem::replace(seen, analyzer.types[arg].clone()) != *seen;
            };
            operands[value].iter_mut().zip(&inst.args).for_each(&mut update);
            if self.global_types.is_some()
                && inst.args.len() > 2
                && (Policy::IS_EXHAUSTIVE || uses_global_types(&inst.op))
            {
                let later = &inst.args[2..];
                analyzer
                    .later_operands
                    .get_or_insert(value, later.len())
                    .iter_mut()
                    .zip(later)
                    .for_each(update);
            }
            if inst.op.is_terminator() {
                return self.analyze_terminator(block, inst, analyzer);
            }
            if let Op::Check(test, _) = &inst.op {
                if self.policy.continues_after(analyzer.function, inst)
                    && !analyzer.types[inst.args[0]].overlaps(&test.passes)
                {
                    analyzer.widen_absent(inst.args[0]);
                    continue;
                }
                analyzer.narrow(inst.args[0], &test.passes);
                if analyzer.types[inst.args[0]].is_never() {
                    break;
                }
                continue;
            }
            if !has_new_operand
                && inst.args.len() <= 2
                && inst.op.is_pure()
                && !analyzer.types[value].is_never()
            {
                continue;
            }
            analyzer.dependent.site = analyzer.first_site + value.as_u32();
            if self.global_types.is_some() && uses_global_types(&inst.op) {
                let was_up_to_date =
                    mem::replace(&mut self.is_up_to_date[analyzer.dependent.site as usize], true);
                if was_up_to_date && !has_new_operand {
                    if !inst.op.has_result() || !analyzer.types[value].is_never() {
                        continue;
                    } else if !self.policy.continues_after(analyzer.function, inst) {
                        break;
                    }
                }
            }
            let calls = self.policy.call_count();
            let mut result = self.transfer(inst, analyzer);
            if inst.op.has_result() {
                if result.is_never()
                    && calls == self.policy.call_count()
                    && self.policy.continues_after(analyzer.function, inst)
                {
                    result = Type::ANY;
                }
                analyzer
                    .define(value, if result.is_subtype_of(&inst.ty) { result } else { &result & &inst.ty });
                if analyzer.types[value].is_never() {
                    break;
                }
            }
        }
        None
    }

    fn analyze_terminator(
        &mut self,
        block: Block,
        last: &Inst,
        analyzer: &mut FunctionAnalyzer,
    ) -> Option<Block> {
        match &last.op {
            Op::Return => self
                .write_location(AbstractLocation::Result(analyzer.function), &analyzer.types[last.args[0]]),
            &Op::Jump(target) => {
                let mut has_grown = false;
                for (&param, &arg) in analyzer.body[target].params.iter().zip(&last.args) {
                    has_grown |= analyzer.incoming[param]
                        .union_with(&(&analyzer.types[arg] & &analyzer.body[param].ty));
                }
                analyzer.mark_reached(target, has_grown);
                return (has_grown && target <= block).then_some(target);
            }
            _ => {
                for (index, &target) in last.op.successors().iter().enumerate() {
                    if !analyzer.reached[target] && !analyzer.get_edge_type(last, index).is_never() {
                        analyzer.mark_reached(target, false);
                    }
                }
            }
        }
        None
    }
}

/// Returns true if the result of `op` is worth caching until a global type or an operand grows.
fn uses_global_types(op: &Op) -> bool {
    op.is_generic() || matches!(op, Op::Load(_) | Op::Store(_) | Op::New(_) | Op::CallDirect(_))
}
