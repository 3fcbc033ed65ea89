//! Fun. Collections and variables live in vectors and are never freed.

mod builtins;
mod inspect;
mod values;

use std::collections::HashMap;

use brolga_frontends::fun::ast::{
    Expression, ExpressionKind, Function, Operator, Statement, StatementKind, Word,
};
use brolga_frontends::fun::parse_file;
use brolga_syntax::SourceFile;

use super::inspection::{Inspect, get_last_character};
use super::stops::InspectionMode;
use super::{EvalResult, Execution, InterpreterState, Termination, raise_error};
use values::{Heap, Value};

pub fn interpret(source: &str, mode: InspectionMode) -> Execution {
    let file = SourceFile::new("", source.to_owned());
    let Ok(module) = parse_file(&file) else { return Execution::for_invalid_program() };
    let mut interpreter =
        Interpreter { state: InterpreterState::new(mode, source), ..Interpreter::default() };
    for definition in &module.definitions {
        let value = interpreter.new_closure(Closure {
            name: definition.name.text,
            function: &definition.function,
            outer: None,
        });
        interpreter.definitions.insert(definition.name.text, value);
    }
    let Some(main) = interpreter.definitions.get("main").cloned() else {
        return Execution::for_invalid_program();
    };
    let result = interpreter.call_function(&main, Vec::new());
    interpreter.record_error_stop(&result);
    interpreter.state.into_execution(&file, result)
}

#[derive(Clone, Copy)]
struct Closure<'a> {
    name: &'a str,
    function: &'a Function<'a>,
    outer: Option<usize>,
}

/// The variables of one call.
struct Scope<'a> {
    closure: Closure<'a>,
    variables: HashMap<&'a str, Value>,
}

#[derive(Default)]
struct Interpreter<'a> {
    state: InterpreterState,
    heap: Heap,
    definitions: HashMap<&'a str, Value>,
    closures: Vec<Closure<'a>>,
    scopes: Vec<Scope<'a>>,
    /// The scope of each active call.
    active_scopes: Vec<usize>,
}

impl<'a> Interpreter<'a> {
    fn new_closure(&mut self, closure: Closure<'a>) -> Value {
        self.closures.push(closure);
        Value::Function(self.closures.len() - 1)
    }

    fn call_function(&mut self, callee: &Value, arguments: Vec<Value>) -> EvalResult<Value> {
        let &Value::Function(index) = callee else { return raise_error("Only functions can be called.") };
        let closure = self.closures[index];
        let Function { parameters, body, span } = closure.function;
        if parameters.len() != arguments.len() {
            return raise_error(format!(
                "Expected {} arguments but got {}.",
                parameters.len(),
                arguments.len()
            ));
        }
        let mut variables = HashMap::new();
        declare_assigned_variables(body, &mut variables);
        variables.extend(parameters.iter().map(|parameter| parameter.text).zip(arguments));
        self.scopes.push(Scope { closure, variables });
        self.state.push_frame(closure.name.to_owned(), *span)?;
        self.active_scopes.push(self.scopes.len() - 1);
        let result = self.execute_block(body, self.scopes.len() - 1)?;
        if result.is_none() {
            self.record_stop(get_last_character(*span))?;
        }
        self.active_scopes.pop();
        self.state.pop_frame();
        Ok(result.unwrap_or(Value::Undefined))
    }

    /// Returns `Some` if a `return` was executed.
    fn execute_block(&mut self, statements: &'a [Statement<'a>], scope: usize) -> EvalResult<Option<Value>> {
        statements
            .iter()
            .find_map(|statement| self.execute_statement(statement, scope).transpose())
            .transpose()
    }

    fn execute_statement(&mut self, statement: &'a Statement<'a>, scope: usize) -> EvalResult<Option<Value>> {
        self.state.count_step(statement.span)?;
        if !matches!(statement.kind, StatementKind::While(..) | StatementKind::If(..)) {
            self.record_stop(statement.span)?;
        }
        match &statement.kind {
            StatementKind::Assign(name, value) => {
                let value = self.evaluate_expression(value, scope)?;
                self.scopes[scope].variables.insert(name.text, value);
            }
            StatementKind::AssignIndex(parts) => {
                let parts = self.evaluate_expressions(&parts[..], scope)?;
                self.heap.store_element(&parts[0], &parts[1], parts[2].clone())?;
                self.state.completed.insert(statement.span);
            }
            StatementKind::Call(call) | StatementKind::Show(call) => {
                drop(self.evaluate_expression(call, scope)?)
            }
            StatementKind::Return(value) => return self.evaluate_expression(value, scope).map(Some),
            StatementKind::While(test, body) => {
                while self.evaluate_condition(test, scope)? {
                    if let Some(result) = self.execute_block(body, scope)? {
                        return Ok(Some(result));
                    }
                }
            }
            StatementKind::For(name, sequence, body) => {
                let elements = match self.evaluate_expression(sequence, scope)? {
                    Value::List(list) => self.heap.lists[list].clone(),
                    Value::String(text) => values::split_characters(&text),
                    _ => return raise_error("A 'for' loop needs a list or a string."),
                };
                self.state.completed.insert(sequence.span);
                for element in elements {
                    self.scopes[scope].variables.insert(name.text, element);
                    if let Some(result) = self.execute_block(body, scope)? {
                        return Ok(Some(result));
                    }
                    self.record_stop(statement.span)?;
                }
            }
            StatementKind::If(branches, otherwise) => {
                for (test, body) in branches {
                    if self.evaluate_condition(test, scope)? {
                        return self.execute_block(body, scope);
                    }
                }
                return self.execute_block(otherwise, scope);
            }
        }
        Ok(None)
    }

    fn evaluate_condition(&mut self, test: &'a Expression<'a>, scope: usize) -> EvalResult<bool> {
        self.record_stop(test.span)?;
        Ok(self.evaluate_expression(test, scope)?.is_truthy())
    }

    fn evaluate_expressions(
        &mut self,
        expressions: &'a [Expression<'a>],
        scope: usize,
    ) -> EvalResult<Vec<Value>> {
        expressions.iter().map(|expression| self.evaluate_expression(expression, scope)).collect()
    }

    fn evaluate_expression(&mut self, expression: &'a Expression<'a>, scope: usize) -> EvalResult<Value> {
        let value = self.evaluate_operation(expression, scope)?;
        self.state.completed.extend(match expression.kind {
            ExpressionKind::Call(word, _) | ExpressionKind::Binary(_, word, _) => Some(word.span),
            ExpressionKind::Index(bracket, _) => Some(bracket),
            _ => None,
        });
        Ok(value)
    }

    fn evaluate_operation(&mut self, expression: &'a Expression<'a>, scope: usize) -> EvalResult<Value> {
        self.state.count_step(expression.span)?;
        match &expression.kind {
            ExpressionKind::Number(number) => Ok(Value::Number(*number)),
            ExpressionKind::String(text) => Ok(Value::String(text.as_str().into())),
            ExpressionKind::Bool(boolean) => Ok(Value::Bool(*boolean)),
            ExpressionKind::Name(name) => self.resolve_name(*name, scope).ok_or(Termination::Aborted),
            ExpressionKind::Call(name, arguments) => {
                let arguments = self.evaluate_expressions(arguments, scope)?;
                self.state.count_step(name.span)?;
                match self.resolve_name(*name, scope) {
                    Some(callee) => self.call_function(&callee, arguments),
                    None => self.call_builtin(name.text, &arguments),
                }
            }
            ExpressionKind::Index(_, parts) => {
                let parts = self.evaluate_expressions(&parts[..], scope)?;
                self.heap.load_element(&parts[0], &parts[1])
            }
            ExpressionKind::Binary(operator @ (Operator::And | Operator::Or), _, operands) => {
                let left = self.evaluate_expression(&operands[0], scope)?;
                if left.is_truthy() == (*operator == Operator::Or) {
                    Ok(left)
                } else {
                    self.evaluate_expression(&operands[1], scope)
                }
            }
            ExpressionKind::Binary(_, symbol, operands) => {
                let operands = self.evaluate_expressions(&operands[..], scope)?;
                self.heap.apply_binary_operator(symbol.text, &operands[0], &operands[1])
            }
            ExpressionKind::List(elements) => {
                let elements = self.evaluate_expressions(elements, scope)?;
                self.heap.new_list(elements)
            }
            ExpressionKind::Dictionary(entries) => {
                let dictionary = self.heap.new_dictionary();
                for (key, value) in entries {
                    let value = self.evaluate_expression(value, scope)?;
                    self.heap.store_element(&dictionary, &Value::String(key.text.into()), value)?;
                }
                Ok(dictionary)
            }
            ExpressionKind::Lambda(function) => {
                Ok(self.new_closure(Closure { name: "lambda", function, outer: Some(scope) }))
            }
        }
    }

    /// Generated programs never give a variable the name of a function, nor use a built-in as a value.
    fn resolve_name(&self, name: Word, scope: usize) -> Option<Value> {
        let mut scopes = std::iter::successors(Some(scope), |&scope| self.scopes[scope].closure.outer);
        let variable = scopes.find_map(|scope| self.scopes[scope].variables.get(name.text));
        variable.or_else(|| self.definitions.get(name.text)).cloned()
    }
}

fn declare_assigned_variables<'a>(statements: &[Statement<'a>], variables: &mut HashMap<&'a str, Value>) {
    for statement in statements {
        variables.extend(statement.target().map(|name| (name.text, Value::Undefined)));
        statement.blocks().into_iter().for_each(|block| declare_assigned_variables(block, variables));
    }
}
