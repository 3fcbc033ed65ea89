//! Creates the int64 version of a value on request, with those of its operands.

use cranelift_entity::SecondaryMap;

use crate::cfg::Cfg;
use crate::ir::*;
use crate::ranges::{Ranges, get_divisor_shift, may_be_numeric};
use crate::uses::{Insertions, find_definition_blocks};

pub struct IntegerVersions<'a> {
    pub cfg: &'a Cfg,
    pub ranges: &'a Ranges,
    /// The block of each value that existed before the pass.
    pub blocks: SecondaryMap<Value, Option<Block>>,
    versions: SecondaryMap<Value, Option<Value>>,
    /// The numbers whose version has no operands yet.
    requested: Vec<Value>,
    /// The conversions of ints and of stored numbers precede any other instruction that is inserted at the same position.
    conversions: Insertions,
    pub insertions: Insertions,
}

impl<'a> IntegerVersions<'a> {
    pub fn new(body: &Body, cfg: &'a Cfg, ranges: &'a Ranges) -> IntegerVersions<'a> {
        let (versions, requested, conversions, insertions) = Default::default();
        IntegerVersions {
            cfg,
            ranges,
            blocks: find_definition_blocks(body),
            versions,
            requested,
            conversions,
            insertions,
        }
    }

    pub fn get(&self, source: Value) -> Option<Value> {
        self.versions[source]
    }

    /// Returns the int64 that equals `source`, which is the source of an [`Integer`](crate::ranges::Integer).
    pub fn request(&mut self, body: &mut Body, source: Value) -> Value {
        if let Some(version) = self.versions[source] {
            return version;
        }
        let Inst { ref op, location, .. } = body[source];
        let bound = op.properties().result.map_or(Type::NEVER, |result| &result & &body[source].ty);
        let version = if bound == Type::INT64 {
            return source;
        } else if let (Op::Const(_), Some(result)) = (op, self.ranges.get_result(source)) {
            self.insertions.before(body, source, Op::Const(Constant::Int64(result.interval.min)), &[])
        } else if bound == Type::INT {
            let next = self.get_next_instruction(body, source);
            self.conversions.before(body, next, Op::ExtendInt, &[source])
        } else if self.is_read_from_storage(body, source) {
            let next = self.get_next_instruction(body, source);
            self.conversions.before(body, next, Op::RoundToInt64, &[source])
        } else if *op == Op::Param {
            self.requested.push(source);
            body.create(Op::Param, &[], location)
        } else {
            self.requested.push(source);
            body.create(Op::Copy, &[], location)
        };
        (body[version].ty, body[version].location) = (Type::INT64, location);
        *self.versions[source].insert(version)
    }

    /// Returns true if the number `value` is loaded, returned by a call, or a parameter of the function.
    pub fn is_read_from_storage(&self, body: &Body, value: Value) -> bool {
        match body[value].op {
            Op::Param => self.blocks[value] == Some(body.entry()),
            Op::Load(_) | Op::LoadElement | Op::RemoveBias | Op::LoadGlobal(_) | Op::CallDirect(_) => true,
            _ => false,
        }
    }

    /// Returns the first instruction that can use `value`.
    pub fn get_next_instruction(&self, body: &Body, value: Value) -> Value {
        match self.blocks[value].filter(|_| body[value].op == Op::Param) {
            Some(block) => body[block].insts[0],
            None => Value::from_u32(value.as_u32() + 1),
        }
    }

    /// Completes the requested versions, which requests those of their operands.
    pub fn define_requested(&mut self, body: &mut Body) {
        while let Some(number) = self.requested.pop() {
            let version = self.versions[number].expect("the version was requested");
            match body[number].op {
                Op::Param => self.define_param(body, number, version),
                Op::Number(op) => self.define_arithmetic(body, op, number, version),
                _ => {
                    let [if_true, if_false] = [1, 2].map(|index| self.request_operand(body, number, index));
                    body.rewrite(version, Op::Select, &[body[number].args[0], if_true, if_false]);
                    self.insertions.attach_before(number, version);
                }
            }
        }
    }

    pub fn commit(self, body: &mut Body) {
        self.conversions.commit(body);
        self.insertions.commit(body);
    }

    fn request_operand(&mut self, body: &mut Body, inst: Value, index: usize) -> Value {
        let operand =
            self.ranges.get_operand_if_number(inst, index).expect("a whole result has whole operands");
        if may_be_numeric(&body[operand.source].ty) {
            return self.request(body, operand.source);
        }
        // The version of a value is used only when that is a number.
        let unused = self.insertions.before(body, inst, Op::Const(Constant::Int64(0)), &[]);
        body[unused].ty = Type::INT64;
        unused
    }

    fn define_param(&mut self, body: &mut Body, param: Value, version: Value) {
        let block = self.blocks[param].expect("the parameter is in a block");
        let index = body.get_param_index(block, param);
        body[block].params.push(version);
        for &from in self.cfg.predecessors(block) {
            let jump = body.terminator(from);
            let argument = self.request_operand(body, jump, index);
            body[jump].args.push(argument);
        }
    }

    fn define_arithmetic(&mut self, body: &mut Body, op: NumberOp, number: Value, version: Value) {
        let last_index = body[number].args.len() - 1;
        let [a, b] = [0, last_index].map(|index| self.request_operand(body, number, index));
        let shift = self.ranges.get_operand(number, last_index).and_then(get_divisor_shift);
        let mut emit = |op, args: &[Value], ty| {
            let inst = self.insertions.before(body, number, op, args);
            body[inst].ty = ty;
            inst
        };
        let mut emit_constant = |value| emit(Op::Const(Constant::Int64(value)), &[], Type::INT64);
        let (op, args) = match (op, shift) {
            (NumberOp::Add, _) => (Op::Int64(IntOp::Add), vec![a, b]),
            (NumberOp::Subtract, _) => (Op::Int64(IntOp::Subtract), vec![a, b]),
            (NumberOp::Multiply, _) => (Op::Int64(IntOp::Multiply), vec![a, b]),
            (NumberOp::FloorDivide, Some(shift)) => {
                (Op::Int64(IntOp::ShiftRight), vec![a, emit_constant(shift.into())])
            }
            (NumberOp::FloorDivide, None) => (Op::Int64(IntOp::Divide), vec![a, b]),
            (NumberOp::Remainder, Some(shift)) => {
                (Op::Int64(IntOp::And), vec![a, emit_constant((1 << shift) - 1)])
            }
            (NumberOp::Remainder, None) => (Op::Int64(IntOp::Remainder), vec![a, b]),
            (NumberOp::Negate, _) => (Op::Int64(IntOp::Subtract), vec![emit_constant(0), a]),
            (NumberOp::Abs, _) => {
                let zero = emit_constant(0);
                let is_negative = emit(Op::CompareInts(Comparison::Less), &[a, zero], Type::BOOL);
                (Op::Select, vec![is_negative, emit(Op::Int64(IntOp::Subtract), &[zero, a], Type::INT64), a])
            }
            (NumberOp::Divide | NumberOp::Sqrt | NumberOp::Floor | NumberOp::Ceil, _) => {
                unreachable!("the result of {op:?} is never a source")
            }
        };
        body.rewrite(version, op, &args);
        self.insertions.attach_before(number, version);
    }
}
