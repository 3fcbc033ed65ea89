//! Emits a vector loop on the edge into the original loop.

use std::mem;

use rustc_hash::FxHashMap;

use super::plan::{Plan, split_offset};
use crate::builder::Builder;
use crate::ir::*;
use crate::passes::loop_cloning::move_constants_to_entry;

/// The number of the original's iterations in one of the vector loop. It is a power of two.
const STRIDE: i64 = 2 * VECTOR_LANE_COUNT as i64;

struct VectorLoopEmitter<'a> {
    code: Builder,
    plan: &'a Plan,
    /// The value of each counter in the first iteration.
    initial_values: FxHashMap<Value, Value>,
    /// The block that enters the original loop at its first iteration.
    bypass: Block,
}

pub fn emit_vector_loop(body: &mut Body, plan: &Plan) {
    move_constants_to_entry(body, &plan.blocks);
    let (header, entry_jump) = (plan.blocks[0], body.terminator(plan.preheader));
    let Inst { args: initial_args, location, .. } = body[entry_jump].clone();
    body[plan.preheader].insts.pop();
    let (params, [bypass, resume]) = (body[header].params.clone(), [(); 2].map(|()| body.new_block()));
    body.append(bypass, Op::Jump(resume), &initial_args, location);
    let resumed_args: Vec<Value> =
        params.iter().map(|&it| body.add_param(resume, body[it].ty.clone(), location)).collect();
    body.append(resume, Op::Jump(header), &resumed_args, location);

    let code = Builder::resume(mem::take(body), plan.preheader, location);
    let initial_values = params.iter().copied().zip(initial_args.clone()).collect();
    let mut emitter = VectorLoopEmitter { code, plan, initial_values, bypass };
    let iteration_count = emitter.emit_entry_tests();
    emitter.emit_loop(iteration_count);
    let advance = |(&param, initial): (&Value, Value)| match emitter.code.body[param].ty == Type::INT {
        true => {
            let count = emitter.code.emit(Op::TruncateInt, &[iteration_count]);
            emitter.code.emit(Op::Int(IntOp::Add), &[initial, count])
        }
        false => emitter.code.emit(Op::Int64(IntOp::Add), &[initial, iteration_count]),
    };
    let advanced_args: Vec<Value> = params.iter().zip(initial_args).map(advance).collect();
    emitter.code.jump(resume, &advanced_args);
    *body = emitter.code.body;
}

impl VectorLoopEmitter<'_> {
    fn emit_with_constant(&mut self, op: Op, operand: Value, constant: i64) -> Value {
        let constant = self.code.constant(Constant::Int64(constant));
        self.code.emit(op, &[operand, constant])
    }

    /// Returns the value of `integer` in the first iteration.
    fn emit_initial_value(&mut self, integer: Value) -> Value {
        if let Some(&initial) = self.initial_values.get(&integer) {
            return initial;
        } else if self.plan.is_invariant(integer) {
            return integer;
        }
        let Inst { op, args, .. } =
            self.code.body[integer].clone().clone_with(|arg| self.emit_initial_value(arg), |it| it);
        let initial = self.code.emit(op, &args);
        *self.initial_values.entry(integer).or_insert(initial)
    }

    fn emit_initial_int64(&mut self, integer: Value) -> Value {
        let initial = self.emit_initial_value(integer);
        if self.code.body[integer].ty == Type::INT {
            self.code.emit(Op::ExtendInt, &[initial])
        } else {
            initial
        }
    }

    fn require_at_least(&mut self, integer: Value, min: i64) {
        let condition = self.emit_with_constant(Op::CompareInts(Comparison::GreaterOrEqual), integer, min);
        self.code.branch_if_false(condition, self.bypass);
    }

    /// Returns the number of iterations to vectorise, which is a positive multiple of [`STRIDE`].
    fn emit_entry_tests(&mut self) -> Value {
        let mut min_count = None;
        // The last bound is the loop's own test, which a short loop fails at once.
        for bound in self.plan.bounds.iter().rev() {
            let [first, limit] = [bound.counter, bound.limit].map(|integer| self.emit_initial_int64(integer));
            let mut count = self.code.emit(Op::Int64(IntOp::Subtract), &[limit, first]);
            if bound.slack != 0 {
                count = self.emit_with_constant(Op::Int64(IntOp::Add), count, bound.slack);
            }
            if let Some(earlier) = min_count {
                let is_less = self.code.emit(Op::CompareInts(Comparison::Less), &[count, earlier]);
                count = self.code.emit(Op::Select, &[is_less, count, earlier]);
            } else {
                self.require_at_least(count, 2 * STRIDE);
            }
            min_count = Some(count);
            if bound.is_index {
                self.require_at_least(first, 0);
            }
        }
        for arrays in &self.plan.distinct_arrays {
            let is_same = self.code.emit(Op::Identical, arrays);
            let is_distinct = self.code.emit(Op::Not, &[is_same]);
            self.code.branch_if_false(is_distinct, self.bypass);
        }
        let min_count = min_count.expect("the loop has a bound");
        self.require_at_least(min_count, STRIDE);
        self.emit_with_constant(Op::Int64(IntOp::And), min_count, -STRIDE)
    }

    fn emit_loop(&mut self, iteration_count: Value) {
        let (mut vectors, mut bases) = (FxHashMap::default(), Vec::<(Value, Value)>::new());
        for &inst in &self.plan.insts {
            let Inst { op, args, .. } = self.code.body[inst].clone();
            let is_access = !matches!(op, Op::Number(_));
            for &operand in
                args[if is_access { 2 } else { 0 }..].iter().filter(|&&it| self.plan.is_invariant(it))
            {
                vectors.entry(operand).or_insert_with(|| self.code.emit(Op::Splat, &[operand]));
            }
            if is_access
                && let (base, _) = split_offset(&self.code.body, args[1])
                && bases.iter().all(|it| it.0 != base)
            {
                bases.push((base, self.emit_initial_int64(base)));
            }
        }
        let end = self.code.emit(Op::Int64(IntOp::Add), &[bases[0].1, iteration_count]);
        let header = self.code.new_block();
        self.code.jump(header, &bases.iter().map(|&(_, initial)| initial).collect::<Vec<_>>());
        self.code.switch_to(header);
        let indices: Vec<Value> =
            bases.iter().map(|_| self.code.body.add_param(header, Type::INT64, self.code.location)).collect();
        self.hide_variables();

        for lane_offset in (0..STRIDE as i32).step_by(VECTOR_LANE_COUNT) {
            for &inst in &self.plan.insts {
                let Inst { op, args, location, .. } = self.code.body[inst].clone();
                self.code.location = location;
                let vector = if let Op::Number(op) = op {
                    self.code.emit(Op::Vector(op), &args.iter().map(|arg| vectors[arg]).collect::<Args>())
                } else {
                    let (base, offset) = split_offset(&self.code.body, args[1]);
                    let index =
                        indices[bases.iter().position(|it| it.0 == base).expect("each base has an index")];
                    match args.get(2) {
                        Some(stored) => self
                            .code
                            .emit(Op::StoreVector(offset + lane_offset), &[args[0], index, vectors[stored]]),
                        None => self.code.emit(Op::LoadVector(offset + lane_offset), &[args[0], index]),
                    }
                };
                vectors.insert(inst, vector);
            }
        }
        let next: Vec<Value> =
            indices.iter().map(|&it| self.emit_with_constant(Op::Int64(IntOp::Add), it, STRIDE)).collect();
        let continues = self.code.emit(Op::CompareInts(Comparison::Less), &[next[0], end]);
        let exit = self.code.branch(continues);
        self.code.jump(header, &next);
        self.code.switch_to(exit);
    }

    /// The variables that the loop assigns have no one value in the vector loop.
    fn hide_variables(&mut self) {
        let (current, body) = (self.code.current_block(), &mut self.code.body);
        for inst in self.plan.blocks.iter().flat_map(|&block| body[block].insts.clone()).collect::<Vec<_>>() {
            if let Some(variable) = body[inst].op.get_bound_variable() {
                body.append(current, Op::DebugValue(variable), &[], body[inst].location);
            }
        }
    }
}
