//! Lowers checked expressions to MIR. Every value is a number.

use brolga_mir::*;
use brolga_syntax::Span;

use super::ast::{
    Binding, Expression, ExpressionKind, Fixity, For, FunctionName, Primitive, Signature, Word,
};
use super::functions::{Callee, FunctionTable};
use super::library::{self, External};
use super::variables::VariableScopes;

/// Lowers a `def` into `function`.
pub fn lower_definition(
    function: FuncId,
    signature: &Signature,
    body: &Expression,
    functions: &FunctionTable,
    program: &mut Program,
) {
    let span = signature.name.word.span.to(body.span);
    program.functions[function].span = span;
    program.scopes[program.functions[function].scope].span = span;

    let mut lowering = Lowering::new(function, functions, program);
    for (index, &parameter) in signature.parameters.iter().enumerate() {
        lowering.declare_variable(parameter, lowering.builder.param(index), None);
    }
    let result = lowering.lower_statement(body);
    lowering.finish(result);
}

/// Defines an `extern` that has no definition, and that no top-level expression reaches, to raise an error. Its callers
/// can then be compiled, and a debugger can still call them.
pub fn lower_undefined_extern(function: FuncId, program: &mut Program) {
    if program.functions[function].as_body().is_none() {
        let message = format!("'{}' has no definition.", program.functions[function].name);
        let mut builder = Builder::new(program, function);
        builder.emit(Op::Fail(program.intern(&message)), &[]);
        builder.finish(program, function);
    }
}

/// Declares the function that evaluates top-level expressions.
pub fn declare_entry(span: Span, program: &mut Program) -> FuncId {
    program.declare_function("script", Some("script"), span, Vec::new(), Type::NUMBER)
}

pub struct Lowering<'a> {
    pub builder: Builder,
    pub program: &'a mut Program,
    function: FuncId,
    functions: &'a FunctionTable,
    variables: VariableScopes<'a, Local>,
    /// The start offset of the last statement marker.
    last_statement_start: Option<u32>,
}

impl<'a> Lowering<'a> {
    pub fn new(function: FuncId, functions: &'a FunctionTable, program: &'a mut Program) -> Self {
        let builder = Builder::new(program, function);
        Lowering {
            builder,
            program,
            function,
            functions,
            variables: VariableScopes::new(),
            last_statement_start: None,
        }
    }

    pub fn finish(mut self, result: Value) {
        self.builder.emit(Op::Return, &[result]);
        self.builder.finish(self.program, self.function);
    }

    /// The language has no statements, so debuggers stop at bodies, branches, tests and assignments.
    pub fn lower_statement(&mut self, expression: &Expression<'a>) -> Value {
        self.mark_statement(expression.span);
        self.lower_expression(expression)
    }

    fn mark_statement(&mut self, span: Span) {
        if self.last_statement_start.replace(span.start) != Some(span.start) {
            self.builder.statement(span);
        }
    }

    fn lower_expression(&mut self, expression: &Expression<'a>) -> Value {
        match &expression.kind {
            ExpressionKind::Number(value) => self.builder.number(*value),
            ExpressionKind::Variable(name) => self.builder.emit(Op::LoadLocal(self.get_local(name)), &[]),
            ExpressionKind::Primitive(primitive, word, operands) => match primitive {
                Primitive::Assign => self.lower_assignment(operands),
                Primitive::Add => self.lower_arithmetic(Op::Number(NumberOp::Add), word, operands),
                Primitive::Subtract => self.lower_arithmetic(Op::Number(NumberOp::Subtract), word, operands),
                Primitive::Multiply => self.lower_arithmetic(Op::Number(NumberOp::Multiply), word, operands),
                Primitive::Less => {
                    let choices = [
                        self.lower_condition(expression),
                        self.builder.number(1.0),
                        self.builder.number(0.0),
                    ];
                    self.builder.emit(Op::Select, &choices)
                }
            },
            ExpressionKind::Call(name, arguments) => self.lower_call(name, arguments),
            ExpressionKind::If(parts) => self.lower_if_expression(parts),
            ExpressionKind::For(parts) => self.lower_for_expression(parts, expression.span),
            ExpressionKind::Var(bindings, body) => self.lower_var_expression(bindings, body, expression.span),
        }
    }

    /// Returns a bool that is true if `expression` is nonzero and not NaN.
    fn lower_condition(&mut self, expression: &Expression<'a>) -> Value {
        if let ExpressionKind::Primitive(Primitive::Less, word, operands) = &expression.kind {
            // Unlike the IEEE 754 comparison, this `<` is true if either operand is NaN.
            let is_greater_or_equal =
                self.lower_arithmetic(Op::CompareNumbers(Comparison::GreaterOrEqual), word, operands);
            return self.builder.emit(Op::Not, &[is_greater_or_equal]);
        }
        let value = self.lower_expression(expression);
        let operands = [self.builder.emit(Op::Number(NumberOp::Abs), &[value]), self.builder.number(0.0)];
        self.builder.emit(Op::CompareNumbers(Comparison::Greater), &operands)
    }

    fn lower_arithmetic(&mut self, op: Op, operator: &Word, operands: &[Expression<'a>; 2]) -> Value {
        let operands = operands.each_ref().map(|operand| self.lower_expression(operand));
        self.builder.at(operator.span).emit(op, &operands)
    }

    fn lower_assignment(&mut self, [target, value]: &[Expression<'a>; 2]) -> Value {
        let ExpressionKind::Variable(name) = &target.kind else {
            unreachable!("the checker found a variable")
        };
        self.mark_statement(target.span.to(value.span));
        let value = self.lower_expression(value);
        self.builder.emit(Op::StoreLocal(self.get_local(name)), &[value]);
        value
    }

    fn lower_call(&mut self, name: &FunctionName, arguments: &[Expression<'a>]) -> Value {
        let lower = |argument: &Expression<'a>| match &argument.kind {
            // Programs sequence calls with a user-defined operator, so each call operand is treated as a statement.
            ExpressionKind::Call(callee, _)
                if name.fixity == Fixity::Binary && callee.fixity == Fixity::Named =>
            {
                self.lower_statement(argument)
            }
            _ => self.lower_expression(argument),
        };
        let arguments: Vec<Value> = arguments.iter().map(lower).collect();
        let builder = self.builder.at(name.word.span);
        let name = name.to_string();
        match self.functions.get_callee(&name) {
            Callee::Defined(function) | Callee::Declared(function) => {
                builder.emit(Op::CallDirect(function), &arguments)
            }
            Callee::External(External::PutChar) => library::emit_put_char(builder, arguments[0]),
            Callee::External(External::Print) => library::emit_print(builder, arguments[0]),
            Callee::External(External::Remainder) => {
                builder.emit(Op::Number(NumberOp::Remainder), &arguments)
            }
            Callee::External(External::Inline(op)) => builder.emit(Op::Number(op), &arguments),
            Callee::External(External::Foreign) => {
                builder.emit(Op::CallForeign(self.program.intern(&name)), &arguments)
            }
        }
    }

    fn lower_if_expression(&mut self, [test, if_true, if_false]: &[Expression<'a>; 3]) -> Value {
        let condition = self.lower_condition(test);
        let (merge_block, result) = self.builder.new_merge_block();
        let otherwise = self.builder.branch(condition);
        for (block, branch) in [(self.builder.current_block(), if_true), (otherwise, if_false)] {
            self.builder.switch_to(block);
            let value = self.lower_statement(branch);
            self.builder.jump(merge_block, &[value]);
        }
        self.builder.switch_to(merge_block);
        result
    }

    /// The test is evaluated after the body, and before the counter is incremented.
    fn lower_for_expression(
        &mut self,
        For { counter, start, test, step, body }: &For<'a>,
        span: Span,
    ) -> Value {
        self.mark_statement(span);
        let first = self.lower_expression(start);
        self.builder.enter_scope(self.program, span);
        let counter = self.declare_variable(*counter, first, Some(start.span.end));
        let header = self.builder.new_block();
        self.builder.jump(header, &[]);
        self.builder.switch_to(header);

        self.lower_statement(body);
        self.mark_statement(test.span);
        let step = match step {
            Some(step) => self.lower_expression(step),
            None => self.builder.number(1.0),
        };
        let continues = self.lower_condition(test);
        let exit = self.builder.branch(continues);
        let current = self.builder.emit(Op::LoadLocal(counter), &[]);
        let next = self.builder.emit(Op::Number(NumberOp::Add), &[current, step]);
        self.builder.emit(Op::StoreLocal(counter), &[next]);
        self.builder.jump(header, &[]);

        self.builder.switch_to(exit);
        self.variables.unbind(1);
        self.builder.leave_scope(self.program);
        self.builder.number(0.0)
    }

    fn lower_var_expression(&mut self, bindings: &[Binding<'a>], body: &Expression<'a>, span: Span) -> Value {
        self.mark_statement(span);
        self.builder.enter_scope(self.program, span);
        for Binding { name, value } in bindings {
            let (first, end) = match value {
                Some(value) => (self.lower_expression(value), value.span.end),
                None => (self.builder.number(0.0), name.span.end),
            };
            self.declare_variable(*name, first, Some(end));
        }
        let result = self.lower_statement(body);
        self.variables.unbind(bindings.len());
        self.builder.leave_scope(self.program);
        result
    }

    /// `visible_from` is `None` for a parameter.
    pub fn declare_variable(&mut self, name: Word<'a>, value: Value, visible_from: Option<u32>) -> Local {
        let variable = self.program.variables.push(Variable {
            name: name.text.to_owned(),
            span: name.span,
            scope: self.builder.location.scope,
            visible_from: visible_from.unwrap_or(self.builder.location.span.start),
            is_parameter: visible_from.is_none(),
            debug_type: DebugType::Number,
            storage: VariableStorage::Local,
        });
        let local = self.builder.new_local(Some(variable), Type::NUMBER);
        self.builder.emit(Op::StoreLocal(local), &[value]);
        self.variables.bind(name.text, local);
        local
    }

    fn get_local(&self, name: &Word) -> Local {
        self.variables.find(name.text).expect("the checker found the variable")
    }
}
