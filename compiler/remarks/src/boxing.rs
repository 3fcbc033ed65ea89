//! Remarks on values that are NaN-boxed because they may be numbers or something else.

use brolga_abi::layout::Rep;
use brolga_mir::{Inst, Op, Type};
use rustc_hash::FxHashMap;

use crate::data_flow::Node;
use crate::hot_code::HotInst;
use crate::{Analysis, Finding, RemarkKind};

/// Returns the type that `inst` expects of a boxed operand, if it must test or unbox one.
fn get_expected_type(inst: &Inst) -> Option<Type> {
    match &inst.op {
        Op::Number(_) | Op::CompareNumbers(_) | Op::NumberToInt | Op::NumberToWrappedInt => {
            Some(Type::NUMBER)
        }
        Op::Check(test, _) if Type::ANY.is_subtype_of(&test.passes) => None,
        Op::Check(test, _) if test.passes.overlaps(&Type::NUMBER) => Some(Type::NUMBER),
        Op::Check(test, _) if test.passes.may_be_object() => Some(Type::OBJECT),
        _ => None,
    }
}

/// Replaces each shape with its kind, because the two copies of the program may number their shapes differently.
fn widen_to_kinds(ty: &Type) -> Type {
    ty | &Type::from_kinds(ty.shapes().iter().map(|shape| shape.kind()))
}

impl Analysis<'_> {
    pub(crate) fn find_boxed_values(&self) -> Vec<Finding> {
        // Inlining copies an expression many times, and one search explains them all.
        let mut uses = FxHashMap::default();
        for hot in &self.hot_instructions {
            let (body, inst) = hot.resolve(self.optimized);
            let Some(expected) = get_expected_type(inst) else { continue };
            // A check's other operands only fill its error message.
            let operands = if matches!(inst.op, Op::Check(..)) { &inst.args[..1] } else { &inst.args[..] };
            for ty in operands.iter().map(|&operand| &body[operand].ty).filter(|ty| ty.rep() == Rep::Boxed) {
                let deepest = uses.entry((hot.span, expected.clone(), widen_to_kinds(ty))).or_insert(hot);
                if hot.depth > deepest.depth {
                    *deepest = hot;
                }
            }
        }
        let mut findings: Vec<_> = uses
            .into_iter()
            .filter_map(|((_, expected, ty), hot)| self.explain_boxing(hot, &expected, &ty))
            .collect();
        findings.sort_by(|first, second| first.message.cmp(&second.message));
        findings
    }

    fn explain_boxing(&self, hot: &HotInst, expected: &Type, ty: &Type) -> Option<Finding> {
        let unexpected =
            if *expected == Type::NUMBER { &(ty - expected) - &Type::ABSENT } else { Type::NUMBER };
        let reason = if unexpected.is_never() { &Type::ABSENT } else { &unexpected };
        // A test may have narrowed the operand, but it has the representation of its definition.
        let operand = self.flow.iter_operands_at(hot.span).find_map(|(user, operand)| {
            let ty = &self.flow.get_inst(operand).ty;
            let is_mixed = ty.overlaps(expected) && ty.overlaps(reason);
            (is_mixed && get_expected_type(self.flow.get_inst(user)).is_some()).then_some(operand)
        })?;
        if unexpected.is_never() {
            return self.explain_absence(hot, operand);
        }
        let wording = self.create_wording(self.flow.program, hot);
        let origin = self.flow.find_merge(operand, expected, &unexpected)?;
        let (clause, cause) = wording.describe_origin(&self.flow, &origin);
        let topic = wording.describe_holder(&self.flow, &origin).unwrap_or(("the operand".to_owned(), cause));
        let alternatives = wording.describe_type(&(&self.flow.get_inst(operand).ty & ty));
        let message = format!("{} is boxed, because it may be {alternatives}: {clause}", topic.0);
        Some(Finding { inst: *hot, kind: RemarkKind::Boxed, topic, message, cause: Some(cause) })
    }

    /// `operand` is a number that is boxed only because it may not have been assigned.
    fn explain_absence(&self, hot: &HotInst, operand: Node) -> Option<Finding> {
        let wording = self.create_wording(self.flow.program, hot);
        let storages = self.flow.list_storages(operand);
        let topic = wording.describe_memory(&self.flow, &storages, &Type::ABSENT)?;
        let cause = storages.iter().find_map(|&storage| self.flow.find_first_write(storage))?;
        let message = format!(
            "{} is boxed, because it may be read before it is assigned at {}",
            topic.0,
            wording.describe_line(cause)
        );
        Some(Finding { inst: *hot, kind: RemarkKind::Boxed, topic, message, cause: Some(cause) })
    }
}
