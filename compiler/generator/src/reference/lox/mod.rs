//! Lox with its extensions, but without imports, input, files and clocks. Objects live in vectors and are never freed.

mod collections;
mod expressions;
mod inspect;
mod library;
mod methods;
mod portability;
mod sorting;
mod values;

use std::collections::{HashMap, HashSet};

use brolga_frontends::lox::ast::{Class, Expr, Function, INITIALIZER, JumpKind, Name, Stmt, StmtKind};
use brolga_frontends::{Standard, lox::parse};
use brolga_syntax::{SourceFile, Span};

use super::inspection::{Inspect, get_last_character};
use super::session::SessionResult;
use super::stops::InspectionMode;
use super::{EvalResult, Execution, InterpreterState, Termination, raise_error};
use collections::Map;
use values::Value;

pub fn interpret(source: &str, mode: InspectionMode) -> Execution {
    execute_script(source, mode, false)
}

/// As [`interpret`], but aborts at an operation on which jlox, clox and Brolga differ.
pub fn interpret_portably(source: &str) -> Execution {
    execute_script(source, InspectionMode::Disabled, true)
}

fn execute_script(source: &str, mode: InspectionMode, must_be_portable: bool) -> Execution {
    let file = SourceFile::new("", source.to_owned());
    let Ok(script) = parse(&file, Standard::Extended) else { return Execution::for_invalid_program() };
    let activations = vec![Activation { scope: Scope::GLOBAL, newest_enclosing: None }];
    let declared_globals = script.iter().filter_map(|statement| match &statement.kind {
        StmtKind::Var { name, .. }
        | StmtKind::Function(Function { name, .. })
        | StmtKind::Class(Class { name, .. }) => Some(name.text),
        _ => None,
    });
    let (state, declared_globals) = (InterpreterState::new(mode, source), declared_globals.collect());
    let mut interpreter =
        Interpreter { state, activations, declared_globals, must_be_portable, ..Interpreter::default() };
    interpreter.define_library();
    let result = interpreter
        .state
        .push_frame("script".into(), file.span())
        .and_then(|()| interpreter.execute_block(&script, &mut { Scope::GLOBAL }));
    interpreter.record_error_stop(&result);
    interpreter.state.into_execution(&file, result)
}

/// Runs each of `inputs` in turn, with the same globals. An error ends only its input.
pub fn interpret_session(inputs: &[&str]) -> SessionResult {
    let files: Vec<SourceFile> = inputs.iter().map(|&input| SourceFile::new("", input.to_owned())).collect();
    let scripts: Vec<_> = files.iter().map_while(|file| parse(file, Standard::Extended).ok()).collect();
    let (mut interpreter, mut result) = (Interpreter::default(), SessionResult::default());
    interpreter.define_library();
    for (script, file) in scripts.iter().zip(&files) {
        interpreter.activations = vec![Activation { scope: Scope::GLOBAL, newest_enclosing: None }];
        interpreter.state =
            InterpreterState { calls: vec![("script".into(), file.span())], ..Default::default() };
        match interpreter.execute_block(script, &mut { Scope::GLOBAL }) {
            Ok(_) => {}
            Err(Termination::Failed(message)) => result.errors.push(message),
            Err(_) => break,
        }
        result.input_count += 1;
        result.output.append(&mut interpreter.state.output);
    }
    result
}

/// Each local links to the one declared before it, so a closure never sees a later declaration.
#[derive(Clone, Copy)]
struct Scope {
    newest: Option<usize>,
    is_global: bool,
}

impl Scope {
    const GLOBAL: Scope = Scope { newest: None, is_global: true };

    fn create_inner_scope(self) -> Scope {
        Scope { is_global: false, ..self }
    }
}

/// An active call.
#[derive(Clone, Copy)]
struct Activation {
    /// The scope of its current statement.
    scope: Scope,
    /// The newest local in `scope` that belongs to an enclosing function.
    newest_enclosing: Option<usize>,
}

struct Local<'a> {
    name: &'a str,
    value: Value,
    previous: Option<usize>,
}

#[derive(Clone, Copy)]
struct Closure<'a> {
    function: &'a Function<'a>,
    scope: Scope,
    is_initializer: bool,
    is_bound: bool,
}

struct ClassObject<'a> {
    name: &'a str,
    methods: HashMap<&'a str, Closure<'a>>,
}

struct Instance<'a> {
    class: usize,
    fields: HashMap<&'a str, Value>,
}

#[derive(Default)]
struct Interpreter<'a> {
    state: InterpreterState,
    activations: Vec<Activation>,
    globals: HashMap<&'a str, Value>,
    /// The names that the script declares at top level, whether or not the declaration has run.
    declared_globals: HashSet<&'a str>,
    /// The initial values of the globals.
    library: HashMap<&'a str, Value>,
    locals: Vec<Local<'a>>,
    lists: Vec<Vec<Value>>,
    maps: Vec<Map>,
    /// The receiver and the name of each built-in method that was bound.
    builtin_methods: Vec<(Value, &'static str)>,
    closures: Vec<Closure<'a>>,
    classes: Vec<ClassObject<'a>>,
    instances: Vec<Instance<'a>>,
    must_be_portable: bool,
    /// The name of each field that was assigned, in order.
    stored_fields: Vec<&'a str>,
}

/// A transfer of control out of a statement.
enum Jump {
    Return(Value),
    Break,
    Continue,
}

/// `None` if execution continues with the next statement.
type Completion = Option<Jump>;

impl<'a> Interpreter<'a> {
    fn execute_block(&mut self, statements: &'a [Stmt<'a>], scope: &mut Scope) -> EvalResult<Completion> {
        for statement in statements {
            if let Some(result) = self.execute_statement(statement, scope)? {
                return Ok(Some(result));
            }
        }
        Ok(None)
    }

    /// Records a stop at the start of a statement, or of a loop's condition or increment.
    fn enter_statement(&mut self, span: Span, scope: Scope) -> EvalResult<()> {
        self.activations.last_mut().expect("the script is active").scope = scope;
        self.record_stop(span)
    }

    fn execute_statement(&mut self, statement: &'a Stmt<'a>, scope: &mut Scope) -> EvalResult<Completion> {
        self.state.count_step(statement.span)?;
        if !matches!(statement.kind, StmtKind::Block(_) | StmtKind::While { .. } | StmtKind::For(_)) {
            self.enter_statement(statement.span, *scope)?;
        }
        match &statement.kind {
            StmtKind::Expression(expression) => drop(self.evaluate_expression(expression, *scope)?),
            StmtKind::Print(expression) => {
                let value = self.evaluate_expression(expression, *scope)?;
                self.state.count_step(statement.span)?;
                self.check_printed_value(&value)?;
                self.state.print_line(&self.format_value(&value)?);
            }
            StmtKind::Var { name, initializer } => {
                // A closure in the initializer of a local captures that local.
                if !scope.is_global {
                    self.declare_variable(name.text, Value::Nil, scope);
                }
                let value = self.evaluate_optional(initializer.as_ref(), Value::Nil, *scope)?;
                if scope.is_global {
                    self.declare_variable(name.text, value, scope);
                } else {
                    *self.resolve_variable(name.text, *scope)? = value;
                }
            }
            StmtKind::Block(statements) => {
                return self.execute_block(statements, &mut scope.create_inner_scope());
            }
            StmtKind::If { condition, then, otherwise } => {
                let branch = if self.evaluate_expression(condition, *scope)?.is_truthy() {
                    Some(then)
                } else {
                    otherwise.as_ref()
                };
                return branch.map_or(Ok(None), |branch| self.execute_statement(branch, scope));
            }
            StmtKind::While { condition, body } => {
                return self.execute_loop(statement.span, Some(condition), body, None, *scope);
            }
            StmtKind::For(parts) => {
                let mut scope = scope.create_inner_scope();
                if let Some(initializer) = &parts.initializer {
                    self.execute_statement(initializer, &mut scope)?;
                }
                return self.execute_loop(
                    statement.span,
                    parts.condition.as_ref(),
                    &parts.body,
                    parts.increment.as_ref(),
                    scope,
                );
            }
            StmtKind::Function(function) => {
                self.declare_variable(function.name.text, Value::Nil, scope);
                let closure = self.new_closure(Closure {
                    function,
                    scope: *scope,
                    is_initializer: false,
                    is_bound: false,
                });
                *self.resolve_variable(function.name.text, *scope)? = closure;
            }
            StmtKind::Return { value, .. } => {
                return self
                    .evaluate_optional(value.as_ref(), Value::Nil, *scope)
                    .map(|value| Some(Jump::Return(value)));
            }
            StmtKind::Class(class) => self.declare_class(class, scope)?,
            StmtKind::ForIn { name, collection, body } => {
                return self.execute_for_in(statement.span, *name, collection, body, *scope);
            }
            StmtKind::Jump { kind, keyword } => {
                if self.declared_globals.contains(keyword.text)
                    || self.resolve_variable(keyword.text, *scope).is_ok()
                {
                    self.read_variable(*keyword, *scope)?;
                } else {
                    return Ok(Some(if *kind == JumpKind::Break { Jump::Break } else { Jump::Continue }));
                }
            }
            StmtKind::Import { .. } | StmtKind::Show(_) | StmtKind::Else(_) => {
                return Err(Termination::Aborted);
            }
        }
        Ok(None)
    }

    fn execute_loop(
        &mut self,
        span: Span,
        condition: Option<&'a Expr<'a>>,
        body: &'a Stmt<'a>,
        increment: Option<&'a Expr<'a>>,
        mut scope: Scope,
    ) -> EvalResult<Completion> {
        loop {
            self.enter_statement(condition.map_or(span, |condition| condition.span), scope)?;
            if !self.evaluate_optional(condition, Value::Bool(true), scope)?.is_truthy() {
                return Ok(None);
            }
            match self.execute_statement(body, &mut scope)? {
                None | Some(Jump::Continue) => {}
                Some(Jump::Break) => return Ok(None),
                completion => return Ok(completion),
            }
            if let Some(increment) = increment {
                self.enter_statement(increment.span, scope)?;
                self.evaluate_expression(increment, scope)?;
            }
        }
    }

    fn execute_for_in(
        &mut self,
        span: Span,
        name: Name<'a>,
        collection: &'a Expr<'a>,
        body: &'a Stmt<'a>,
        scope: Scope,
    ) -> EvalResult<Completion> {
        let value = self.evaluate_expression(collection, scope)?;
        self.state.count_step(collection.span)?;
        let mut cursor = self.create_cursor(value)?;
        while let Some(element) = self.advance_cursor(&mut cursor)? {
            let mut inner = scope.create_inner_scope();
            self.declare_variable(name.text, element, &mut inner);
            match self.execute_statement(body, &mut inner)? {
                None | Some(Jump::Continue) => {}
                Some(Jump::Break) => break,
                completion => return Ok(completion),
            }
            self.state.count_step(span)?;
            self.enter_statement(span, scope)?;
        }
        Ok(None)
    }

    fn declare_class(&mut self, class: &'a Class<'a>, scope: &mut Scope) -> EvalResult<()> {
        let superclass = match class.superclass {
            None => None,
            Some(name) => match self.read_variable(name, *scope)? {
                Value::Class(superclass) => Some(superclass),
                _ => return raise_error("Superclass must be a class."),
            },
        };
        self.state.completed.extend(class.superclass.map(|name| name.span));
        self.declare_variable(class.name.text, Value::Class(self.classes.len()), scope);
        let (mut scope, mut methods) = (scope.create_inner_scope(), HashMap::new());
        if let Some(superclass) = superclass {
            self.declare_variable("super", Value::Class(superclass), &mut scope);
            methods.clone_from(&self.classes[superclass].methods);
        }
        for function in &class.methods {
            let is_initializer = function.name.text == INITIALIZER;
            methods.insert(function.name.text, Closure { function, scope, is_initializer, is_bound: false });
        }
        self.classes.push(ClassObject { name: class.name.text, methods });
        Ok(())
    }

    fn call_function(&mut self, callee: Value, arguments: Vec<Value>) -> EvalResult<Value> {
        match callee {
            Value::Closure(index) => {
                let Closure { function, scope, is_initializer, is_bound } = self.closures[index];
                check_arity(function.parameters.len(), &arguments)?;
                self.state.push_frame(format!("{}()", function.name.text), function.span)?;
                let mut inner = scope.create_inner_scope();
                for (parameter, argument) in function.parameters.iter().zip(arguments) {
                    self.declare_variable(parameter.text, argument, &mut inner);
                }
                // A method's receiver is the newest local of its closure, and is a local variable of the method.
                let receiver = scope.newest.filter(|_| is_bound).map(|index| &self.locals[index]);
                let newest_enclosing = receiver.map_or(scope.newest, |receiver| receiver.previous);
                self.activations.push(Activation { scope: inner, newest_enclosing });
                let result = self.execute_block(&function.body, &mut inner)?;
                if result.is_none() {
                    self.enter_statement(get_last_character(function.span), inner)?;
                }
                let result = if let Some(Jump::Return(value)) = result { value } else { Value::Nil };
                self.activations.pop();
                self.state.pop_frame();
                Ok(if is_initializer { self.resolve_variable("this", scope)?.clone() } else { result })
            }
            Value::Class(class) => {
                let instance = Value::Instance(self.instances.len());
                self.instances.push(Instance { class, fields: HashMap::new() });
                match self.bind_method(class, INITIALIZER, instance.clone()) {
                    Ok(initializer) => self.call_function(initializer, arguments),
                    Err(_) => check_arity(0, &arguments).map(|()| instance),
                }
            }
            Value::Native(name) => self.call_native(name, &arguments),
            Value::BuiltinMethod(index) => {
                let (receiver, name) = self.builtin_methods[index].clone();
                self.call_builtin_method(&receiver, name, &arguments)
            }
            _ => raise_error("Can only call functions and classes."),
        }
    }

    fn bind_method(&mut self, class: usize, name: &str, receiver: Value) -> EvalResult<Value> {
        let Some(mut method) = self.classes[class].methods.get(name).copied() else {
            return raise_error(format!("Undefined property '{name}'."));
        };
        self.declare_variable("this", receiver, &mut method.scope);
        Ok(self.new_closure(Closure { is_bound: true, ..method }))
    }

    fn new_closure(&mut self, closure: Closure<'a>) -> Value {
        self.closures.push(closure);
        Value::Closure(self.closures.len() - 1)
    }

    fn declare_variable(&mut self, name: &'a str, value: Value, scope: &mut Scope) {
        if scope.is_global {
            self.globals.insert(name, value);
        } else {
            let previous = scope.newest.replace(self.locals.len());
            self.locals.push(Local { name, value, previous });
        }
    }

    fn read_variable(&mut self, name: Name, scope: Scope) -> EvalResult<Value> {
        self.state.count_step(name.span)?;
        self.resolve_variable(name.text, scope).cloned()
    }

    fn resolve_variable(&mut self, name: &str, scope: Scope) -> EvalResult<&mut Value> {
        let mut visible = std::iter::successors(scope.newest, |&index| self.locals[index].previous);
        match visible.find(|&index| self.locals[index].name == name) {
            Some(index) => Ok(&mut self.locals[index].value),
            None => self
                .globals
                .get_mut(name)
                .map_or_else(|| raise_error(format!("Undefined variable '{name}'.")), Ok),
        }
    }
}

fn check_arity(arity: usize, arguments: &[Value]) -> EvalResult<()> {
    if arguments.len() == arity {
        return Ok(());
    }
    raise_error(format!("Expected {arity} arguments but got {}.", arguments.len()))
}
