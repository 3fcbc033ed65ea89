//! Run-time type tests. Inferred types are used to minimise the number of comparisons.

use brolga_abi::layout::{ABSENT, BOX_TAG, FALSE, MAX_IMMEDIATE, NIL, ObjectKind, Rep, Shape, TRUE};
use brolga_mir::{Type, TypeTest, Value};
use cranelift_codegen::ir::{self, InstBuilder, types};

use super::state::Lowering;
use super::switch::{KeyRange, fill_gaps, merge_adjacent_ranges};

impl Lowering<'_> {
    /// Terminates the current block with a branch on whether `value` passes `test`.
    pub(super) fn branch_on_test(
        &mut self,
        value: Value,
        test: &TypeTest,
        if_true: ir::Block,
        if_false: ir::Block,
    ) {
        let value = self.get_biased_source(value).unwrap_or(value);
        let value_type = &self.body[value].ty;
        let cases_by_outcome = [(&test.passes & value_type, if_true), (&test.fails & value_type, if_false)];
        let rep = self.get_rep(value);
        let clif_value = self.use_value(value, rep);
        if let Rep::Number | Rep::Int | Rep::Int64 = rep {
            return self.emit_jump(if value_type.is_subtype_of(&test.passes) { if_true } else { if_false });
        }
        let find_target = |ty: &Type| {
            cases_by_outcome.iter().find(|(side, _)| side.overlaps(ty)).map(|&(_, target)| target)
        };
        if rep == Rep::Bool {
            let [true_target, false_target] =
                [Type::TRUE, Type::FALSE].map(|ty| find_target(&ty).unwrap_or(if_false));
            return self.emit_branch(clif_value, true_target, false_target);
        }

        // Numbers, immediates and object references occupy disjoint ranges of the 64-bit word.
        let tag = if rep == Rep::Boxed { BOX_TAG } else { 0 };
        let immediates = [(Type::NIL, NIL), (Type::FALSE, FALSE), (Type::TRUE, TRUE), (Type::ABSENT, ABSENT)];
        let mut ranges: Vec<KeyRange> = immediates
            .iter()
            .filter_map(|(ty, word)| Some(KeyRange::for_key(tag | word, find_target(ty)?)))
            .collect();
        ranges.extend(find_target(&Type::NUMBER).map(|target| KeyRange {
            low: 0,
            high: BOX_TAG - 1,
            target,
        }));
        let header_test_block =
            cases_by_outcome.iter().all(|(side, _)| side.may_be_object()).then(|| self.clif.create_block());
        let object_target = header_test_block.or(find_target(&Type::OBJECT));
        ranges.extend(object_target.map(|target| KeyRange {
            low: tag + MAX_IMMEDIATE + 1,
            high: u64::MAX,
            target,
        }));
        self.branch_on_ranges(clif_value, &merge_adjacent_ranges(ranges), 0);

        if let Some(block) = header_test_block {
            self.enter_block(block);
            let object = self.convert_rep(clif_value, rep, Rep::Ref);
            self.branch_on_header(object, &cases_by_outcome);
        }
    }

    /// Terminates the current block with a jump to the first case that includes the shape of `object`. Only the last
    /// case may overlap the others.
    pub(super) fn branch_on_header(&mut self, object: ir::Value, cases: &[(Type, ir::Block)]) {
        let has_kind = |ty: &Type, kind| ty.overlaps(&Type::from_kind(kind));
        let has_many_shapes = |kind| kind != ObjectKind::String;
        let (default_case, listed_cases) = cases.split_last().expect("cases is not empty");

        // An object kind that only one case includes needs no shape test.
        if listed_cases.iter().any(|(ty, _)| ty.whole_kinds().any(has_many_shapes) || *ty == Type::STRING) {
            let shape_test_block = self.clif.create_block();
            let ranges = ObjectKind::ALL.into_iter().filter_map(|kind| {
                let (ty, target) = cases.iter().find(|(ty, _)| has_kind(ty, kind))?;
                let is_shared =
                    !ty.has_whole_kind(kind) && cases.iter().filter(|(ty, _)| has_kind(ty, kind)).count() > 1;
                Some(KeyRange::for_key(kind as u64, if is_shared { shape_test_block } else { *target }))
            });
            let ranges = merge_adjacent_ranges(ranges.collect());
            let kind = self.emit_load(types::I8, object, 0);
            self.branch_on_ranges(kind, &ranges, 0);
            if ranges.iter().all(|range| range.target != shape_test_block) {
                return;
            }
            self.enter_block(shape_test_block);
        }

        let mut ranges = Vec::new();
        for (index, (ty, target)) in cases.iter().enumerate() {
            let belongs_to_case = |shape: &&Shape| {
                index < listed_cases.len() || !listed_cases.iter().any(|(ty, _)| ty.has_shape(**shape))
            };
            ranges.extend(ty.shapes().iter().filter(belongs_to_case).map(|shape| {
                KeyRange::for_key(self.data.layouts.get_header_shape(*shape).0.into(), *target)
            }));
            if ty.has_whole_kind(ObjectKind::String) {
                let high = (Shape::STRING.0 | Shape::NON_ASCII_BIT | Shape::ROPE_BIT).into();
                ranges.push(KeyRange { low: Shape::STRING.0.into(), high, target: *target });
            }
        }
        let shape = self.emit_load(types::I32, object, 0);
        if default_case.0.whole_kinds().any(has_many_shapes) {
            // These gaps include ranges narrower than one shape index, which a jump table on shifted keys could not
            // distinguish.
            fill_gaps(&mut ranges, default_case.1);
            return self.branch_on_ranges(shape, &merge_adjacent_ranges(ranges), 0);
        }
        self.branch_on_ranges(shape, &merge_adjacent_ranges(ranges), Shape::INDEX_SHIFT);
    }

    /// Converts the control flow that `branch` emits into a bool value.
    pub(super) fn materialize_bool(
        &mut self,
        branch: impl FnOnce(&mut Self, ir::Block, ir::Block),
    ) -> ir::Value {
        let [if_true, if_false, join] = [(); 3].map(|()| self.clif.create_block());
        let result = self.clif.append_block_param(join, types::I8);
        branch(self, if_true, if_false);
        for (block, condition_value) in [(if_true, 1), (if_false, 0)] {
            self.enter_block(block);
            let bool = self.clif.ins().iconst(types::I8, condition_value);
            self.clif.ins().jump(join, &[bool.into()]);
        }
        self.enter_block(join);
        result
    }
}
