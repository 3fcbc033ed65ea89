//! Appends instructions to a function body, for front ends and for specialisation.

use brolga_abi::layout::Shape;
use brolga_syntax::Span;

use crate::ir::*;

/// Appends instructions to one block at a time. It does not borrow the program, so a front end can
/// build a nested function in the middle of another.
pub struct Builder {
    pub body: Body,
    /// The location given to each new instruction.
    pub location: DebugLocation,
    /// None after a terminator.
    current: Option<Block>,
    is_for_checker: bool,
    is_stripped: bool,
}

impl Builder {
    /// Starts the code of a declared function, in its entry block.
    pub fn new(program: &Program, function: FuncId) -> Builder {
        let declared = &program.functions[function];
        let location = DebugLocation { span: declared.span, scope: declared.scope, inlined: None };
        let mut body = Body::default();
        let entry = body.new_block();
        for ty in &declared.parameters {
            body.add_param(entry, ty.clone(), location);
        }
        let Program { is_for_checker, is_stripped, .. } = *program;
        Builder { body, location, current: Some(entry), is_for_checker, is_stripped }
    }

    /// Resumes building `body` at the end of `block`, which must have no terminator.
    pub fn resume(body: Body, block: Block, location: DebugLocation) -> Builder {
        Builder { body, location, current: Some(block), is_for_checker: false, is_stripped: false }
    }

    /// Makes the body the definition of `function`. A block without a terminator ends in `Unreachable`.
    pub fn finish(mut self, program: &mut Program, function: FuncId) {
        for block in self.body.blocks.keys() {
            if !self.body[block].insts.last().is_some_and(|&last| self.body[last].op.is_terminator()) {
                self.body.append(block, Op::Unreachable, &[], self.location);
            }
        }
        program.functions[function].set_body(self.body);
    }

    pub fn param(&self, index: usize) -> Value {
        self.body.params()[index]
    }

    /// Sets the span of the instructions that follow. An error is reported at the line where its span starts.
    pub fn at(&mut self, span: Span) -> &mut Builder {
        self.location.span = span;
        self
    }

    /// Marks the start of a statement or loop condition, where debuggers stop.
    pub fn statement(&mut self, span: Span) {
        self.at(span);
        if !self.is_stripped {
            self.emit(Op::Statement, &[]);
        }
    }

    /// Tells the checker that the source applies an operation here, to operands that are written at `spans`.
    pub fn note(&mut self, name: &'static str, operands: &[Value], spans: impl IntoIterator<Item = Span>) {
        if self.is_for_checker {
            self.emit(Op::Note(Box::new(Note { name, operands: spans.into_iter().collect() })), operands);
        }
    }

    pub fn enter_scope(&mut self, program: &mut Program, span: Span) {
        self.location.scope = program.scopes.push(Scope { parent: Some(self.location.scope), span });
    }

    pub fn leave_scope(&mut self, program: &Program) {
        self.location.scope = program.scopes[self.location.scope].parent.expect("a scope was entered");
    }

    pub fn new_local(&mut self, variable: Option<VariableId>, ty: Type) -> Local {
        self.body.locals.push(LocalData::new(variable.filter(|_| !self.is_stripped), ty))
    }

    pub fn new_block(&mut self) -> Block {
        self.body.new_block()
    }

    /// Creates a merge block with one parameter, and returns both.
    pub fn new_merge_block(&mut self) -> (Block, Value) {
        let block = self.new_block();
        (block, self.body.add_param(block, Type::UNKNOWN, self.location))
    }

    pub fn switch_to(&mut self, block: Block) {
        self.current = Some(block);
    }

    /// Returns the insertion block. After a terminator, that is a new, unreachable block.
    pub fn current_block(&mut self) -> Block {
        *self.current.get_or_insert_with(|| self.body.new_block())
    }

    pub fn emit(&mut self, op: Op, args: &[Value]) -> Value {
        let block = self.current_block();
        if op.is_terminator() {
            self.current = None;
        }
        self.body.append(block, op, args, self.location)
    }

    pub fn constant(&mut self, constant: Constant) -> Value {
        self.emit(Op::Const(constant), &[])
    }

    pub fn nil(&mut self) -> Value {
        self.constant(Constant::Nil)
    }

    /// Emits the nil that represents a missing element.
    pub fn missing(&mut self) -> Value {
        let nil = self.nil();
        if self.is_for_checker {
            self.body[nil].ty = Type::MISSING;
        }
        nil
    }

    pub fn number(&mut self, value: f64) -> Value {
        self.constant(Constant::number(value))
    }

    pub fn int(&mut self, value: i32) -> Value {
        self.constant(Constant::Int(value))
    }

    pub fn bool(&mut self, value: bool) -> Value {
        self.constant(Constant::Bool(value))
    }

    pub fn is(&mut self, value: Value, ty: Type) -> Value {
        self.emit(Op::Is(TypeTest::new(ty)), &[value])
    }

    /// Raises `message` unless `value` has type `ty`. `Type::TRUE` asserts a condition.
    pub fn check(&mut self, value: Value, ty: Type, message: StringId) {
        self.check_with_operands(value, ty, message, &[]);
    }

    /// As [`Builder::check`], but `template` shows `operands` instead of `value`. They stay live until the check.
    pub fn check_with_operands(&mut self, value: Value, ty: Type, template: StringId, operands: &[Value]) {
        let mut args = Args::from_slice(&[value]);
        if !self.is_for_checker && operands != [value] {
            args.extend_from_slice(operands);
        }
        self.emit(Op::Check(TypeTest::new(ty), template), &args);
    }

    pub fn load(&mut self, object: Value, shape: Shape, field: Field) -> Value {
        self.emit(Op::Load(Access { objects: Type::from_shape(shape), field }), &[object])
    }

    pub fn store(&mut self, object: Value, shape: Shape, field: Field, value: Value) {
        self.emit(Op::Store(Access { objects: Type::from_shape(shape), field }), &[object, value]);
    }

    /// Converts `number` to an int. Returns the int, and a bool that is true if the conversion is exact.
    pub fn convert_to_int(&mut self, number: Value) -> (Value, Value) {
        let rounded = self.emit(Op::RoundToInt64, &[number]);
        let int = self.emit(Op::TruncateInt, &[rounded]);
        (int, self.compare_with_integer(number, int))
    }

    /// Returns a bool that is true if `number` equals `integer`.
    pub fn compare_with_integer(&mut self, number: Value, integer: Value) -> Value {
        let converted = self.emit(Op::IntToNumber, &[integer]);
        self.emit(Op::CompareNumbers(Comparison::Equal), &[converted, number])
    }

    pub fn jump(&mut self, target: Block, args: &[Value]) {
        self.emit(Op::Jump(target), args);
    }

    /// Ends the block with a branch to two new blocks. Switches to the true block, and returns the false block.
    pub fn branch(&mut self, condition: Value) -> Block {
        let targets = [self.new_block(), self.new_block()];
        self.emit(Op::Branch(targets), &[condition]);
        self.switch_to(targets[0]);
        targets[1]
    }

    /// Branches to `otherwise`, which may be a merge block, if `condition` is false. Continues in a new block.
    pub fn branch_if_false(&mut self, condition: Value, otherwise: Block) {
        let edge = self.branch(condition);
        let rest = self.current_block();
        self.switch_to(edge);
        self.jump(otherwise, &[]);
        self.switch_to(rest);
    }

    /// Ends the block with a switch. Returns a new block for each case, followed by the default block.
    pub fn switch(&mut self, value: Value, cases: Cases) -> Vec<Block> {
        let count = match &cases {
            Cases::Ints(cases) => cases.len(),
            Cases::Shapes(cases) => cases.len(),
        };
        let targets: Vec<Block> = (0..=count).map(|_| self.new_block()).collect();
        self.emit(Op::Switch(Box::new(Switch { cases, targets: targets.clone() })), &[value]);
        targets
    }

    /// Emits a conditional expression, and returns its merged value.
    pub fn if_else(
        &mut self,
        condition: Value,
        if_true: impl FnOnce(&mut Builder) -> Value,
        if_false: impl FnOnce(&mut Builder) -> Value,
    ) -> Value {
        let (join, result) = self.new_merge_block();
        let otherwise = self.branch(condition);
        let value = if_true(self);
        self.jump(join, &[value]);
        self.switch_to(otherwise);
        let value = if_false(self);
        self.jump(join, &[value]);
        self.switch_to(join);
        result
    }
}
