//! Emits the fast version of a loop, with its entry guards and side exits.

use std::mem;

use rustc_hash::FxHashMap;

use super::fast_path::FastPath;
use super::guards::{GuardSet, IntegerGuards};
use crate::builder::Builder;
use crate::ir::*;
use crate::passes::loop_cloning::Definitions;

/// How long the original body runs after a guard fails.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Fallback {
    OneIteration,
    /// The guard would probably fail again.
    UntilLoopExit,
}

struct LoopEmitter<'a> {
    code: Builder,
    path: &'a FastPath,
    definitions: &'a mut Definitions,
    blocks: FxHashMap<Block, Block>,
    values: FxHashMap<Value, Value>,
    /// The unfinished block after the entry guards so far.
    preheader: Block,
    /// The block that starts an iteration of the original body.
    slow_entry: Block,
    /// Set by [`Fallback::UntilLoopExit`].
    skips_fast_version: Local,
}

/// The original header keeps its parameters and edges, and starts the entry guards.
pub fn emit_fast_version(
    body: &mut Body,
    path: &FastPath,
    guards: &IntegerGuards,
    definitions: &mut Definitions,
) {
    let originals: Vec<(Block, BlockData)> =
        path.blocks.iter().map(|&block| (block, body[block].clone())).collect();
    let (header, location) = (path.blocks[0], body[body.terminator(path.blocks[0])].location);
    let side_exit_targets = split_at_guards(body, path, guards);
    let slow_entry = body.new_block();
    body[slow_entry].insts = mem::take(&mut body[header].insts);
    let skips_fast_version = body.new_temporary(Type::BOOL);
    let blocks = path.blocks.iter().map(|&block| (block, body.new_block())).collect();

    let code = Builder::resume(mem::take(body), header, location);
    let values = FxHashMap::default();
    let mut emitter = LoopEmitter {
        code,
        path,
        definitions,
        blocks,
        values,
        preheader: header,
        slow_entry,
        skips_fast_version,
    };
    emitter.emit_skip_test();
    originals.iter().for_each(|(block, data)| emitter.declare_params(*block, &data.params));
    for (block, data) in &originals {
        emitter.start_block(*block, &data.params);
        for &inst in &data.insts {
            emitter.code.location = emitter.code.body[inst].location;
            if let Some(guard_set) = guards.before.get(&inst) {
                emitter.emit_guard_set(guard_set, side_exit_targets[&inst]);
            }
            emitter.clone_instruction(inst);
        }
    }
    emitter.code.location = location;
    emitter.finish_entry(&guards.on_entry, &originals[0].1.params);
    *body = emitter.code.body;
}

/// Starts a new block of the original body at each guarded instruction, and returns those blocks.
fn split_at_guards(body: &mut Body, path: &FastPath, guards: &IntegerGuards) -> FxHashMap<Value, Block> {
    let mut targets = FxHashMap::default();
    for &block in &path.blocks {
        for (position, inst) in body[block].insts.clone().into_iter().enumerate().rev() {
            if guards.before.contains_key(&inst) {
                let rest = body.new_block();
                body[rest].insts = body[block].insts.split_off(position);
                body.append(block, Op::Jump(rest), &[], body[inst].location);
                targets.insert(inst, rest);
            }
        }
    }
    targets
}

impl LoopEmitter<'_> {
    fn emit_typed(&mut self, ty: Type, op: Op, args: &[Value]) -> Value {
        let value = self.code.emit(op, args);
        self.code.body[value].ty = ty;
        value
    }

    fn get_clone(&self, value: Value) -> Value {
        self.values.get(&value).copied().unwrap_or(value)
    }

    fn define_clone(&mut self, original: Value, clone: Value) {
        self.values.insert(original, clone);
        self.definitions.add(original, clone, self.code.current_block());
    }

    fn emit_skip_test(&mut self) {
        let body = &mut self.code.body;
        for &from in &self.path.entry_blocks {
            let jump = body[from].insts.pop().expect("the block ends in a jump");
            let initial = body.append(from, Op::Const(Constant::Bool(false)), &[], body[jump].location);
            body[initial].ty = Type::FALSE;
            body.append(from, Op::StoreLocal(self.skips_fast_version), &[initial], body[jump].location);
            body[from].insts.push(jump);
        }
        let skips = self.code.emit(Op::LoadLocal(self.skips_fast_version), &[]);
        self.emit_guard(skips, false, self.slow_entry, Fallback::OneIteration);
        self.preheader = self.code.current_block();
    }

    fn declare_params(&mut self, block: Block, params: &[Value]) {
        for &param in params.iter().filter(|param| !self.path.arguments.contains_key(param)) {
            let Inst { ty, location, .. } = self.code.body[param].clone();
            self.values.insert(param, self.code.body.add_param(self.blocks[&block], ty, location));
        }
    }

    fn start_block(&mut self, block: Block, params: &[Value]) {
        self.code.switch_to(self.blocks[&block]);
        for &param in params {
            let clone = self.get_clone(self.path.resolve(param));
            self.values.insert(param, clone);
            // `clone` may belong to another versioned loop, so SSA repair must see this use of it.
            let copy = self.emit_typed(self.code.body[clone].ty.clone(), Op::Copy, &[clone]);
            self.definitions.add(param, copy, self.blocks[&block]);
        }
    }

    /// Before the loop, its variables are the parameters of the original header.
    fn finish_entry(&mut self, guard_set: &GuardSet, params: &[Value]) {
        params.iter().for_each(|param| _ = self.values.remove(param));
        self.code.switch_to(self.preheader);
        self.emit_guard_set(guard_set, self.slow_entry);
        self.code.jump(self.blocks[&self.path.blocks[0]], params);
    }

    fn clone_instruction(&mut self, original: Value) {
        let mut inst = self.code.body[original].clone_with(|arg| self.get_clone(arg), |target| target);
        if self.path.hoisted.contains(&original) {
            let fast_block = self.code.current_block();
            self.code.switch_to(self.preheader);
            self.hoist_instruction(original, &inst);
            self.preheader = self.code.current_block();
            self.code.switch_to(fast_block);
            if let Some(&outcome) = self.path.expected_outcomes.get(&original) {
                self.code.jump(self.blocks[&inst.op.successors()[usize::from(!outcome)]], &[]);
            }
            return;
        }
        if let Op::Jump(target) = inst.op {
            let mut params = self.code.body[target].params.iter();
            inst.args.retain(|_| params.next().is_some_and(|param| !self.path.arguments.contains_key(param)));
        }
        for (index, target) in inst.op.successors_mut().iter_mut().enumerate() {
            *target = self.blocks.get(target).copied().unwrap_or_else(|| self.add_exit_edge(original, index));
        }
        self.emit_clone(original, inst);
    }

    fn emit_clone(&mut self, original: Value, Inst { op, args, ty, .. }: Inst) {
        let has_result = op.has_result();
        let clone = self.emit_typed(ty, op, &args);
        if has_result {
            self.define_clone(original, clone);
        }
    }

    fn hoist_instruction(&mut self, original: Value, inst: &Inst) {
        match &inst.op {
            Op::Check(test, _) => return self.emit_type_guard(inst.args[0], &test.passes),
            Op::Branch(_) => {
                let outcome = self.path.expected_outcomes[&original];
                return self.emit_guard(inst.args[0], outcome, self.slow_entry, Fallback::UntilLoopExit);
            }
            Op::Load(access) if self.path.guarded_loads.contains(&original) => {
                self.emit_type_guard(inst.args[0], &access.objects)
            }
            _ => {}
        }
        self.emit_clone(original, inst.clone());
    }

    /// Both versions of `branch` lead to its successor `index`, so each needs its own block on that edge. Returns the
    /// fast version's.
    fn add_exit_edge(&mut self, branch: Value, index: usize) -> Block {
        let body = &mut self.code.body;
        let (target, [slow_edge, fast_edge]) =
            (body[branch].op.successors()[index], [(); 2].map(|()| body.new_block()));
        for edge in [slow_edge, fast_edge] {
            body.append(edge, Op::Jump(target), &[], self.code.location);
        }
        body[branch].op.successors_mut()[index] = slow_edge;
        fast_edge
    }

    fn emit_type_guard(&mut self, value: Value, ty: &Type) {
        let is_condition = *ty == Type::TRUE && self.code.body[value].ty == Type::BOOL;
        let passes = if is_condition {
            value
        } else {
            self.emit_typed(Type::BOOL, Op::Is(TypeTest::new(ty.clone())), &[value])
        };
        self.emit_guard(passes, true, self.slow_entry, Fallback::UntilLoopExit);
    }

    fn emit_guard_set(&mut self, GuardSet { bit_counts, minimums }: &GuardSet, target: Block) {
        for (&number, &bit_count) in bit_counts {
            let number = self.get_clone(number);
            let integer = self.emit_typed(Type::INT64, Op::RoundToInt64, &[number]);
            let converted = self.emit_typed(Type::NUMBER, Op::IntToNumber, &[integer]);
            for (op, args) in
                [(Op::Identical, &[converted, number][..]), (Op::FitsBits(bit_count), &[integer])]
            {
                let passes = self.emit_typed(Type::BOOL, op, args);
                self.emit_guard(passes, true, target, Fallback::UntilLoopExit);
            }
        }
        for (&number, &minimum) in minimums {
            let operands = [
                self.get_clone(number),
                self.emit_typed(Type::NUMBER, Op::Const(Constant::number(minimum.into())), &[]),
            ];
            let passes =
                self.emit_typed(Type::BOOL, Op::CompareNumbers(Comparison::GreaterOrEqual), &operands);
            self.emit_guard(passes, true, target, Fallback::OneIteration);
        }
    }

    /// Continues in a new block if `condition` is `expected`, and otherwise at `target`.
    fn emit_guard(&mut self, condition: Value, expected: bool, target: Block, fallback: Fallback) {
        let [next, side_exit] = [(); 2].map(|()| self.code.new_block());
        self.code
            .emit(Op::Branch(if expected { [next, side_exit] } else { [side_exit, next] }), &[condition]);
        self.code.switch_to(side_exit);
        self.code.emit(Op::Unlikely, &[]);
        if fallback == Fallback::UntilLoopExit {
            let skips = self.emit_typed(Type::TRUE, Op::Const(Constant::Bool(true)), &[]);
            self.code.emit(Op::StoreLocal(self.skips_fast_version), &[skips]);
        }
        self.code.jump(target, &[]);
        self.code.switch_to(next);
    }
}
