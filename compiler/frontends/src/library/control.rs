//! Emits type checks, branches and loops.

use std::mem;

use brolga_abi::message::attach_label;
use brolga_abi::runtime_function::RuntimeFunction;
use brolga_mir::*;

/// The label of an error that has one operand.
pub const VALUE_LABEL: &str = "found {}";
/// The label of an error in a binary operator.
pub const OPERANDS_LABEL: &str = "the operands are {} and {}";

/// A front end that is lowering a function.
pub trait Emitter: Sized {
    fn program(&mut self) -> &mut Program;

    fn builder(&mut self) -> &mut Builder;
}

/// A merge block and its parameter.
#[derive(Clone, Copy)]
pub struct MergePoint(Block, Value);

impl<T: Emitter> EmitControl for T {}

pub trait EmitControl: Emitter {
    fn emit(&mut self, op: Op, arguments: &[Value]) -> Value {
        self.builder().emit(op, arguments)
    }

    /// Calls `emit_body` with a builder for `function`, then restores the current builder.
    fn with_function(&mut self, function: FuncId, emit_body: impl FnOnce(&mut Self)) {
        let inner = Builder::new(self.program(), function);
        let outer = mem::replace(self.builder(), inner);
        emit_body(self);
        mem::replace(self.builder(), outer).finish(self.program(), function);
    }

    /// Calls `emit_body`, which must end in a terminator, and then `emit_preamble`, whose code runs first.
    fn with_preamble(&mut self, emit_body: impl FnOnce(&mut Self), emit_preamble: impl FnOnce(&mut Self)) {
        let builder = self.builder();
        let (preamble, start, location) = (builder.current_block(), builder.new_block(), builder.location);
        builder.switch_to(start);
        emit_body(self);
        self.builder().location = location;
        self.builder().switch_to(preamble);
        emit_preamble(self);
        self.builder().jump(start, &[]);
    }

    /// Attributes the code of the preamble that initialises `global` to its first use, for the checker's labels. Debuggers
    /// must not see that line before it runs.
    fn locate_initializer(&mut self, global: GlobalId) {
        let Program { is_for_checker, globals, .. } = self.program();
        if let (true, span) = (*is_for_checker, globals[global].span) {
            self.builder().at(span);
        }
    }

    /// Raises `message` unless `value` has type `ty`. The error shows `value`, unless that is a condition.
    fn check_type(&mut self, value: Value, ty: Type, message: &str) {
        if ty == Type::TRUE {
            self.check_labeled(value, ty, message, &[]);
        } else {
            self.check_labeled(value, ty, &attach_label(message, VALUE_LABEL), &[]);
        }
    }

    /// Raises `message` unless `condition` is true. The error shows `value`.
    fn check_value(&mut self, condition: Value, message: &str, value: Value) {
        self.check_labeled(condition, Type::TRUE, &attach_label(message, VALUE_LABEL), &[value]);
    }

    /// Raises `message` unless `value`, which is one of `operands`, has type `ty`. The error shows both.
    fn check_operand(&mut self, value: Value, ty: Type, message: &str, operands: [Value; 2]) {
        self.check_labeled(value, ty, &attach_label(message, OPERANDS_LABEL), &operands);
    }

    /// See [`Builder::check_with_operands`].
    fn check_labeled(&mut self, value: Value, ty: Type, template: &str, operands: &[Value]) {
        let template = self.program().intern(template);
        self.builder().check_with_operands(value, ty, template, operands);
    }

    /// Emits the generic `+`, which raises `message` for operands that it can neither add nor concatenate.
    fn emit_addition(&mut self, rule: ConcatRule, operands: [Value; 2], message: &str) -> Value {
        let template = self.program().intern(&attach_label(message, OPERANDS_LABEL));
        self.emit(Op::Add(rule, template), &operands)
    }

    /// Raises `message`, with `values` substituted for its placeholders.
    fn emit_failure(&mut self, message: &str, values: &[Value]) {
        let message = self.program().intern(message);
        self.emit(Op::Fail(message), values);
    }

    fn call_runtime(&mut self, runtime_function: RuntimeFunction, arguments: &[Value]) -> Value {
        self.emit(Op::Runtime(runtime_function), arguments)
    }

    fn emit_string(&mut self, text: &str) -> Value {
        let text = self.program().intern(text);
        self.builder().constant(Constant::String(text))
    }

    fn add_to_int(&mut self, int: Value, amount: i32) -> Value {
        let amount = self.builder().int(amount);
        self.emit(Op::Int(IntOp::Add), &[int, amount])
    }

    fn compare_with_zero(&mut self, int: Value, comparison: Comparison) -> Value {
        let zero = self.builder().int(0);
        self.emit(Op::CompareInts(comparison), &[int, zero])
    }

    /// Returns `left` if it compares with `right` as `comparison` says, and otherwise `right`.
    fn select_int(&mut self, comparison: Comparison, [left, right]: [Value; 2]) -> Value {
        let is_left = self.emit(Op::CompareInts(comparison), &[left, right]);
        self.emit(Op::Select, &[is_left, left, right])
    }

    /// Calls `body` with each int from `start` up to, but not including, `end`.
    fn emit_counted_loop(&mut self, [start, end]: [Value; 2], body: impl FnOnce(&mut Self, Value)) {
        self.emit_index_loop(start, |_| end, body);
    }

    /// As `emit_counted_loop`, but evaluates `emit_end` before each iteration.
    fn emit_index_loop(
        &mut self,
        start: Value,
        emit_end: impl FnOnce(&mut Self) -> Value,
        body: impl FnOnce(&mut Self, Value),
    ) {
        let counter = self.create_temporary(Type::INT, start);
        let test = |this: &mut Self| {
            let operands = [this.load_local(counter), emit_end(this)];
            this.emit(Op::CompareInts(Comparison::Less), &operands)
        };
        self.emit_while(test, |this| {
            let index = this.load_local(counter);
            body(this, index);
            let next = this.add_to_int(index, 1);
            this.store_local(counter, next);
        });
    }

    fn create_merge_point(&mut self) -> MergePoint {
        let (block, value) = self.builder().new_merge_block();
        MergePoint(block, value)
    }

    /// Jumps to `merge_point` with `result` if `condition` is true. Continues in the block where it is false.
    fn exit_if(
        &mut self,
        condition: Value,
        merge_point: MergePoint,
        result: impl FnOnce(&mut Self) -> Value,
    ) {
        let otherwise = self.builder().branch(condition);
        self.jump_to_merge(merge_point, result);
        self.builder().switch_to(otherwise);
    }

    fn exit_if_type(
        &mut self,
        value: Value,
        ty: Type,
        merge_point: MergePoint,
        result: impl FnOnce(&mut Self) -> Value,
    ) {
        let has_type = self.builder().is(value, ty);
        self.exit_if(has_type, merge_point, result);
    }

    /// Jumps to `merge_point` with `result` if `condition` is false. Continues in the block where it is true.
    fn exit_unless(
        &mut self,
        condition: Value,
        merge_point: MergePoint,
        result: impl FnOnce(&mut Self) -> Value,
    ) {
        let otherwise = self.builder().branch(condition);
        let rest = self.builder().current_block();
        self.builder().switch_to(otherwise);
        self.jump_to_merge(merge_point, result);
        self.builder().switch_to(rest);
    }

    /// Jumps to `merge_point` with `result`, continues in the merge block, and returns its parameter.
    fn finish_merge(&mut self, merge_point: MergePoint, result: Value) -> Value {
        self.jump_to_merge(merge_point, |_| result);
        self.builder().switch_to(merge_point.0);
        merge_point.1
    }

    fn jump_to_merge(&mut self, merge_point: MergePoint, result: impl FnOnce(&mut Self) -> Value) {
        let result = result(self);
        self.builder().jump(merge_point.0, &[result]);
    }

    fn emit_if(&mut self, condition: Value, action: impl FnOnce(&mut Self)) {
        let (otherwise, after) = (self.builder().branch(condition), self.builder().new_block());
        action(self);
        self.builder().jump(after, &[]);
        self.builder().switch_to(otherwise);
        self.builder().jump(after, &[]);
        self.builder().switch_to(after);
    }

    fn emit_while(&mut self, test: impl FnOnce(&mut Self) -> Value, body: impl FnOnce(&mut Self)) {
        let header = self.builder().new_block();
        self.builder().jump(header, &[]);
        self.builder().switch_to(header);
        let condition = test(self);
        let exit = self.builder().branch(condition);
        body(self);
        self.builder().jump(header, &[]);
        self.builder().switch_to(exit);
    }

    fn create_temporary(&mut self, ty: Type, initial: Value) -> Local {
        let local = self.builder().new_local(None, ty);
        self.store_local(local, initial);
        local
    }

    fn load_local(&mut self, local: Local) -> Value {
        self.emit(Op::LoadLocal(local), &[])
    }

    fn store_local(&mut self, local: Local, value: Value) {
        self.emit(Op::StoreLocal(local), &[value]);
    }
}
