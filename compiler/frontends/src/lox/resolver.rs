//! Name resolution: binds each name to its declaration, computes the captures of each function, and reports static
//! errors.

use brolga_syntax::{Diagnostic, Span};
use indexmap::{IndexMap, IndexSet};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::ast::*;
use crate::Checked;

pub(super) const INHERITS_FROM_ITSELF: &str = "A class can't inherit from itself.";

/// An index into [`Resolution::bindings`].
pub type BindingId = usize;

/// A variable that is not global. `this` and `super` are such variables too.
#[derive(Debug)]
pub struct Binding<'a> {
    pub name: Name<'a>,
    /// True if it is declared in the script and outside loops, so that it has at most one instance.
    pub is_unique: bool,
    pub is_assigned: bool,
    pub is_captured: bool,
    /// True if it is captured before it is initialised, by a function in its own declaration.
    pub is_captured_early: bool,
    pub kind: BindingKind,
    /// The number of enclosing functions.
    function_depth: usize,
    scope_depth: usize,
    has_value: bool,
}

/// What a binding's initial value is known to be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BindingKind {
    Variable,
    /// The function whose name has this span.
    Function(Span),
    Class,
}

impl Binding<'_> {
    /// Returns true if closures must share a cell, because a copy could become stale. A function refers to itself
    /// through its own closure instead.
    pub fn needs_cell(&self) -> bool {
        let is_function = matches!(self.kind, BindingKind::Function(_));
        self.is_captured && (self.is_assigned || self.is_captured_early && !is_function)
    }

    /// Returns true if the initializer can call a closure that accesses the variable, which then holds nil.
    pub fn is_accessible_early(&self) -> bool {
        self.is_captured_early && self.kind == BindingKind::Variable
    }
}

/// The maps are keyed by the span of a name in the source.
#[derive(Debug, Default)]
pub struct Resolution<'a> {
    pub bindings: Vec<Binding<'a>>,
    /// The binding that each name declares. A method's name declares `this`, and a superclass's declares `super`.
    pub declarations: FxHashMap<Span, BindingId>,
    /// The binding that each name refers to, unless it is a global. In `super.method`, the method's name refers to
    /// `this`.
    pub uses: FxHashMap<Span, BindingId>,
    /// The variables of enclosing functions that each function or its nested functions use.
    pub captures: FxHashMap<Span, IndexSet<BindingId, FxBuildHasher>>,
    /// The variables of enclosing functions that each function does not capture, and that shadow a global.
    pub uncaptured_shadows: FxHashMap<Span, Vec<Name<'a>>>,
    /// The properties that each class's methods set on `this`.
    pub properties: FxHashMap<Span, Vec<&'a str>>,
    /// Every referenced global, with the span of its first declaration.
    pub globals: IndexMap<&'a str, Option<Span>, FxBuildHasher>,
    /// The globals that are the target of an assignment or a compound assignment.
    pub assigned_globals: FxHashSet<&'a str>,
    /// The globals that have a use which may run before their first declaration has.
    pub undeclared_globals: FxHashSet<&'a str>,
    /// The globals that have a use other than reading one of their properties.
    pub escaping_globals: FxHashSet<&'a str>,
    /// The properties that are read or called.
    pub used_properties: FxHashSet<&'a str>,
    /// The properties that are read other than to call them.
    pub read_properties: FxHashSet<&'a str>,
    pub assigned_properties: FxHashSet<&'a str>,
    pub has_collection_literals: bool,
    /// The keys of each map literal whose keys are all strings.
    pub(super) literal_keys: Vec<Vec<&'a str>>,
    pub method_names: FxHashSet<&'a str>,
    /// The `break` and `continue` keywords that read a variable of that name instead of jumping.
    pub shadowed_jumps: FxHashSet<Span>,
}

/// `is_predeclared` returns true for the name of a global that is declared outside `script`.
pub fn resolve<'a>(script: &[Stmt<'a>], is_predeclared: &dyn Fn(&str) -> bool) -> Checked<Resolution<'a>> {
    resolve_input(script, is_predeclared, false)
}

/// As [`resolve`]. If `may_shadow_any_name` is true, other scripts can declare a global with the name of any variable.
pub(super) fn resolve_input<'a>(
    script: &[Stmt<'a>],
    is_predeclared: &dyn Fn(&str) -> bool,
    may_shadow_any_name: bool,
) -> Checked<Resolution<'a>> {
    let global_names = script.iter().filter_map(|statement| match &statement.kind {
        StmtKind::Var { name, .. } => Some(name.text),
        StmtKind::Function(function) => Some(function.name.text),
        StmtKind::Class(class) => Some(class.name.text),
        _ => None,
    });
    let predeclared_jumps = ["break", "continue"].into_iter().filter(|name| is_predeclared(name)).collect();
    let mut resolver = Resolver {
        global_names: global_names.collect(),
        predeclared_jumps,
        may_shadow_any_name,
        ..Resolver::default()
    };
    resolver.resolve_statements(script);
    if resolver.errors.is_empty() { Ok(resolver.resolution) } else { Err(resolver.errors) }
}

#[derive(Default)]
struct Resolver<'a> {
    resolution: Resolution<'a>,
    errors: Vec<Diagnostic>,
    /// For each name, the declarations in scope, innermost last.
    visible: FxHashMap<&'a str, Vec<BindingId>>,
    /// The names that each open scope has declared.
    scopes: Vec<Vec<&'a str>>,
    global_names: FxHashSet<&'a str>,
    /// Those of `break` and `continue` that are declared as globals outside the script.
    predeclared_jumps: Vec<&'a str>,
    /// The declarations in scope that have one of `global_names`, innermost last.
    shadows: Vec<BindingId>,
    may_shadow_any_name: bool,
    functions: Vec<FunctionContext>,
    classes: Vec<ClassContext<'a>>,
    loop_depth: usize,
}

struct FunctionContext {
    is_initializer: bool,
    captures: IndexSet<BindingId, FxBuildHasher>,
}

struct ClassContext<'a> {
    has_superclass: bool,
    properties: Vec<&'a str>,
}

impl<'a> Resolver<'a> {
    fn resolve_statements(&mut self, statements: &[Stmt<'a>]) {
        statements.iter().for_each(|statement| self.resolve_statement(statement));
    }

    fn resolve_statement(&mut self, statement: &Stmt<'a>) {
        match &statement.kind {
            StmtKind::Expression(value) | StmtKind::Print(value) | StmtKind::Show(value) => {
                self.resolve_expression(value)
            }
            StmtKind::Else(branch) => self.resolve_statement(branch),
            StmtKind::Var { name, initializer } => {
                let kind = match initializer {
                    Some(Expr { kind: ExprKind::Lambda(function), .. }) => {
                        BindingKind::Function(function.name.span)
                    }
                    _ => BindingKind::Variable,
                };
                self.declare_name(*name, kind, |this| this.resolve_expressions(initializer))
            }
            StmtKind::Block(statements) => self.with_scope(|this| this.resolve_statements(statements)),
            StmtKind::If { condition, then, otherwise } => {
                self.resolve_expression(condition);
                self.resolve_statement(then);
                otherwise.iter().for_each(|otherwise| self.resolve_statement(otherwise));
            }
            StmtKind::While { condition, body } => {
                self.resolve_expression(condition);
                self.with_loop(|this| this.resolve_statement(body));
            }
            StmtKind::For(clauses) => self.with_scope(|this| {
                this.resolve_statements(clauses.initializer.as_slice());
                this.resolve_expressions(clauses.condition.iter().chain(&clauses.increment));
                this.with_loop(|this| this.resolve_statement(&clauses.body));
            }),
            StmtKind::ForIn { name, collection, body } => {
                self.resolve_expression(collection);
                self.with_loop(|this| {
                    this.with_scope(|this| {
                        this.declare_variable(*name);
                        this.resolve_statement(body);
                    })
                });
            }
            StmtKind::Jump { keyword, .. } => {
                let is_global = self.global_names.contains(keyword.text)
                    || self.predeclared_jumps.contains(&keyword.text);
                if is_global || self.find_binding(*keyword).is_some() {
                    self.resolution.shadowed_jumps.insert(keyword.span);
                    self.resolve_use(*keyword);
                }
            }
            StmtKind::Import { .. } => {}
            StmtKind::Function(function) => {
                let kind = BindingKind::Function(function.name.span);
                self.declare_name(function.name, kind, |this| this.resolve_function(function, false))
            }
            StmtKind::Return { keyword, value } => {
                match self.functions.last() {
                    None => self.report_error(*keyword, "Can't return from top-level code."),
                    Some(function) if function.is_initializer && value.is_some() => {
                        self.report_error(*keyword, "Can't return a value from an initializer.");
                    }
                    Some(_) => {}
                }
                self.resolve_expressions(value);
            }
            StmtKind::Class(class) => self.declare_name(class.name, BindingKind::Class, |this| {
                this.with_scope(|this| this.resolve_class(class))
            }),
        }
    }

    fn with_loop(&mut self, resolve: impl FnOnce(&mut Self)) {
        self.loop_depth += 1;
        resolve(self);
        self.loop_depth -= 1;
    }

    fn resolve_class(&mut self, class: &Class<'a>) {
        if let Some(superclass) = class.superclass {
            if superclass.text == class.name.text {
                self.report_error(superclass.span, INHERITS_FROM_ITSELF);
            } else {
                self.resolve_use(superclass);
            }
            self.declare_variable(Name { text: "super", ..superclass });
        }
        self.classes
            .push(ClassContext { has_superclass: class.superclass.is_some(), properties: Vec::new() });
        class.methods.iter().for_each(|method| self.resolve_function(method, true));
        self.resolution.method_names.extend(class.methods.iter().map(|method| method.name.text));
        let context = self.classes.pop().expect("the class is open");
        self.resolution.properties.insert(class.name.span, context.properties);
    }

    fn resolve_function(&mut self, function: &Function<'a>, is_method: bool) {
        let is_initializer = is_method && function.name.text == INITIALIZER;
        self.functions.push(FunctionContext { is_initializer, captures: IndexSet::default() });
        self.with_scope(|this| {
            let receiver = is_method.then_some(Name { text: "this", ..function.name });
            receiver.iter().chain(&function.parameters).for_each(|&name| this.declare_variable(name));
            this.resolve_statements(&function.body);
        });
        let context = self.functions.pop().expect("the function is open");
        let shadows = self.shadows.iter().map(|&id| (id, self.resolution.bindings[id].name));
        let uncaptured = shadows.filter_map(|(id, name)| {
            let is_visible = self.find_binding(name) == Some(id)
                && function.parameters.iter().all(|parameter| parameter.text != name.text);
            (is_visible && !context.captures.contains(&id)).then_some(name)
        });
        self.resolution.uncaptured_shadows.insert(function.name.span, uncaptured.collect());
        self.resolution.captures.insert(function.name.span, context.captures);
    }

    fn resolve_expressions<'tree>(&mut self, expressions: impl IntoIterator<Item = &'tree Expr<'a>>)
    where
        'a: 'tree,
    {
        expressions.into_iter().for_each(|expression| self.resolve_expression(expression));
    }

    fn resolve_expression(&mut self, expression: &Expr<'a>) {
        self.resolution.has_collection_literals |=
            matches!(expression.kind, ExprKind::List(_) | ExprKind::Map(_));
        match &expression.kind {
            ExprKind::Nil | ExprKind::Bool(_) | ExprKind::Number(_) | ExprKind::String(_) => {}
            ExprKind::Variable(name) => {
                self.resolve_use(*name);
                self.resolution
                    .escaping_globals
                    .extend(self.find_binding(*name).is_none().then_some(name.text));
            }
            ExprKind::Assign { name, value } => {
                self.resolve_expression(value);
                self.resolve_use(*name);
                self.record_assignment(*name);
            }
            ExprKind::CompoundAssign { target, value, .. } => {
                match &target.kind {
                    ExprKind::Get { object, name } => {
                        self.resolve_expression(object);
                        self.resolution.assigned_properties.insert(name.text);
                    }
                    _ => self.resolve_expression(target),
                }
                self.resolve_expression(value);
                if let ExprKind::Variable(name) = target.kind {
                    self.record_assignment(name);
                }
            }
            ExprKind::List(_)
            | ExprKind::Index { .. }
            | ExprKind::SetIndex { .. }
            | ExprKind::Conditional { .. }
            | ExprKind::Template(_) => self.resolve_expressions(expression.operands()),
            ExprKind::Map(entries) => {
                let keys = entries.iter().map(|(key, _)| match key.kind {
                    ExprKind::String(text) => Some(text),
                    _ => None,
                });
                self.resolution.literal_keys.extend(keys.collect::<Option<Vec<_>>>());
                self.resolve_expressions(expression.operands());
            }
            ExprKind::Lambda(function) => self.resolve_function(function, false),
            ExprKind::Grouping(operand) | ExprKind::Unary { operand, .. } => self.resolve_expression(operand),
            ExprKind::Get { object, name } => {
                self.resolve_property_use(object, *name);
                self.resolution.read_properties.insert(name.text);
            }
            ExprKind::Binary { left, right, .. } | ExprKind::Logical { left, right, .. } => {
                self.resolve_expression(left);
                self.resolve_expression(right);
            }
            ExprKind::Call { callee, arguments, .. } => {
                match &callee.kind {
                    ExprKind::Get { object, name } => self.resolve_property_use(object, *name),
                    _ => self.resolve_expression(callee),
                }
                self.resolve_expressions(arguments);
            }
            ExprKind::Set { object, name, value } => {
                self.resolve_expression(object);
                self.resolve_expression(value);
                self.resolution.assigned_properties.insert(name.text);
                if let (ExprKind::This, Some(class)) = (&object.kind, self.classes.last_mut()) {
                    class.properties.push(name.text);
                }
            }
            ExprKind::This if self.classes.is_empty() => {
                self.report_error(expression.span, "Can't use 'this' outside of a class.");
            }
            ExprKind::This => self.resolve_use(Name { text: "this", span: expression.span }),
            ExprKind::Super { keyword, method } => {
                match self.classes.last().map(|class| class.has_superclass) {
                    None => self.report_error(*keyword, "Can't use 'super' outside of a class."),
                    Some(false) => {
                        self.report_error(*keyword, "Can't use 'super' in a class with no superclass.")
                    }
                    Some(true) => {
                        self.resolve_use(Name { text: "super", span: *keyword });
                        self.resolve_use(Name { text: "this", span: method.span });
                    }
                }
            }
        }
    }

    fn resolve_property_use(&mut self, receiver: &Expr<'a>, property: Name<'a>) {
        self.resolution.used_properties.insert(property.text);
        match receiver.kind {
            ExprKind::Variable(name) => self.resolve_use(name),
            _ => self.resolve_expression(receiver),
        }
    }

    fn record_assignment(&mut self, name: Name<'a>) {
        match self.find_binding(name) {
            Some(id) => self.resolution.bindings[id].is_assigned = true,
            None => _ = self.resolution.assigned_globals.insert(name.text),
        }
    }

    fn with_scope(&mut self, resolve: impl FnOnce(&mut Self)) {
        let shadow_count = self.shadows.len();
        self.scopes.push(Vec::new());
        resolve(self);
        self.shadows.truncate(shadow_count);
        for name in self.scopes.pop().expect("the scope is open") {
            self.visible.entry(name).or_default().pop();
        }
    }

    fn declare_variable(&mut self, name: Name<'a>) {
        self.declare_name(name, BindingKind::Variable, |_| {});
    }

    /// Declares a name, which is in scope but has no value while `initializer` is resolved.
    fn declare_name(&mut self, name: Name<'a>, kind: BindingKind, initializer: impl FnOnce(&mut Self)) {
        let (function_depth, scope_depth) = (self.functions.len(), self.scopes.len());
        let Some(scope) = self.scopes.last_mut() else {
            let declaration = self.resolution.globals.entry(name.text).or_default();
            // A function or class has its value before its code can run.
            if kind != BindingKind::Variable {
                declaration.get_or_insert(name.span);
            }
            initializer(self);
            self.resolution.globals[name.text].get_or_insert(name.span);
            return;
        };
        scope.push(name.text);
        if let Some(earlier) = self.find_binding(name).map(|id| &self.resolution.bindings[id])
            && earlier.scope_depth == scope_depth
        {
            let error = Diagnostic::error(name.span, "Already a variable with this name in this scope.");
            self.errors.push(error.with_label(earlier.name.span, "first declared here"));
        }
        let id = self.resolution.bindings.len();
        self.resolution.bindings.push(Binding {
            name,
            is_unique: function_depth == 0 && self.loop_depth == 0,
            is_assigned: false,
            is_captured: false,
            is_captured_early: false,
            kind,
            function_depth,
            scope_depth,
            has_value: false,
        });
        self.resolution.declarations.insert(name.span, id);
        self.visible.entry(name.text).or_default().push(id);
        self.shadows
            .extend((self.may_shadow_any_name || self.global_names.contains(name.text)).then_some(id));
        initializer(self);
        self.resolution.bindings[id].has_value = true;
    }

    fn resolve_use(&mut self, name: Name<'a>) {
        let Some(id) = self.find_binding(name) else {
            let is_undeclared = self.resolution.globals.entry(name.text).or_default().is_none();
            self.resolution.undeclared_globals.extend(is_undeclared.then_some(name.text));
            return;
        };
        self.resolution.uses.insert(name.span, id);
        let binding = &mut self.resolution.bindings[id];
        for function in self.functions[binding.function_depth..].iter_mut().rev() {
            binding.is_captured = true;
            binding.is_captured_early |= !binding.has_value;
            if !function.captures.insert(id) {
                break;
            }
        }
        if !binding.has_value && binding.function_depth == self.functions.len() {
            self.report_error(name.span, "Can't read local variable in its own initializer.");
        }
    }

    fn find_binding(&self, name: Name<'a>) -> Option<BindingId> {
        self.visible.get(name.text)?.last().copied()
    }

    fn report_error(&mut self, span: Span, message: &str) {
        self.errors.push(Diagnostic::error(span, message));
    }
}
