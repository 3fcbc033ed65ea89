//! Name resolution: finds the symbol for each name, and the variables that each lambda captures.

use brolga_abi::native::Native;
use brolga_syntax::{Diagnostic, Span};
use indexmap::{IndexMap, IndexSet};
use rustc_hash::{FxHashMap, FxHashSet};

use super::ast::*;
use super::builtin::Builtin;
use super::environment::{Environment, Signature};
use crate::frontend::LAST_RESULT_NAME;
use crate::messages::format_arity_error;

/// Names and functions are keyed by their spans, and variables by their indices in `variables`.
#[derive(Default)]
pub struct Resolved<'a> {
    pub symbols: FxHashMap<Span, Symbol>,
    pub variables: Vec<Variable<'a>>,
    pub functions: FxHashMap<Span, FunctionScope>,
    /// The variables that the REPL's statements assign.
    pub repl_variables: IndexMap<&'a str, Span>,
    /// True if this input or an earlier one assigns or defines `_`.
    pub has_user_underscore: bool,
    /// True if this input defines a function `_`, which replaces the variable of the last result.
    pub replaces_last_result: bool,
    /// The definitions and built-ins that are used as values.
    pub used_as_values: FxHashSet<&'a str>,
    /// The keys of each dictionary literal.
    pub literal_keys: Vec<Vec<&'a str>>,
}

#[derive(Clone, Copy)]
pub enum Symbol {
    Variable(usize),
    /// A variable of the REPL.
    ReplVariable,
    Definition(Signature),
    Builtin(Builtin),
}

pub struct Variable<'a> {
    pub name: Word<'a>,
    pub is_parameter: bool,
    /// The nesting depth of its function.
    depth: usize,
    /// No assignment to it can run once control has passed this offset.
    assigned_until: u32,
    /// The offset of its first use by a lambda.
    first_captured: u32,
}

#[derive(Default)]
pub struct FunctionScope {
    /// The parameters come first.
    pub variables: Vec<usize>,
    pub captures: IndexSet<usize>,
}

impl Variable<'_> {
    /// Returns true if it may be assigned after a lambda has captured it. Otherwise the lambda can hold a copy.
    pub fn needs_cell(&self, is_editable: bool) -> bool {
        self.first_captured < if is_editable { u32::MAX } else { self.assigned_until }
    }
}

pub fn resolve<'a>(
    module: &Module<'a>,
    environment: &Environment,
    natives: &[Native],
    errors: &mut Vec<Diagnostic>,
) -> Resolved<'a> {
    let definitions = FxHashMap::default();
    let mut resolver = Resolver {
        environment,
        natives,
        definitions,
        resolved: Resolved::default(),
        enclosing_functions: Vec::new(),
        is_in_fun: false,
        can_access_repl_variables: false,
        errors,
    };
    module.definitions.iter().for_each(|definition| resolver.declare_definition(definition));
    for definition in &module.definitions {
        resolver.is_in_fun = !definition.is_proc;
        resolver.resolve_function(&definition.function);
    }
    resolver.is_in_fun = false;
    for_each_assigned_name(&module.statements, 0, &mut |name, _| {
        _ = resolver.resolved.repl_variables.entry(name.text).or_insert(name.span)
    });
    resolver.declare_last_result(module);
    resolver.can_access_repl_variables = true;
    resolver.resolve_statements(&module.statements);
    resolver.resolved
}

struct Resolver<'r, 'a> {
    environment: &'r Environment,
    natives: &'r [Native],
    definitions: FxHashMap<&'a str, (Signature, Span)>,
    resolved: Resolved<'a>,
    /// The innermost function is last.
    enclosing_functions: Vec<(FxHashMap<&'a str, usize>, FunctionScope)>,
    is_in_fun: bool,
    /// False inside definitions.
    can_access_repl_variables: bool,
    errors: &'r mut Vec<Diagnostic>,
}

/// Visits each assigned name, with the end of its statement or of the outermost loop around that.
fn for_each_assigned_name<'a>(
    statements: &[Statement<'a>],
    loop_end: u32,
    visit: &mut impl FnMut(Word<'a>, u32),
) {
    for statement in statements {
        let end = loop_end.max(statement.span.end);
        statement.target().into_iter().for_each(|name| visit(name, end));
        let is_loop = matches!(statement.kind, StatementKind::While(..) | StatementKind::For(..));
        for block in statement.blocks() {
            for_each_assigned_name(block, if is_loop { end } else { loop_end }, visit);
        }
    }
}

impl<'a> Resolver<'_, 'a> {
    fn declare_definition(&mut self, Definition { name, is_proc, function }: &Definition<'a>) {
        let signature = Signature { is_proc: *is_proc, is_native: false, arity: function.parameters.len() };
        let (_, first) = *self.definitions.entry(name.text).or_insert((signature, name.span));
        if first != name.span {
            let error = Diagnostic::error(name.span, format!("'{}' is already defined.", name.text));
            self.errors.push(error.with_label(first, "first here"));
        }
    }

    /// Declares `_` as a variable if `module` has a result, unless the user has given the name another meaning.
    fn declare_last_result(&mut self, module: &Module<'a>) {
        let resolved = &mut self.resolved;
        let was_defined =
            self.environment.has_user_underscore || resolved.repl_variables.contains_key(LAST_RESULT_NAME);
        resolved.replaces_last_result = !was_defined && self.definitions.contains_key(LAST_RESULT_NAME);
        resolved.has_user_underscore = was_defined || resolved.replaces_last_result;
        let result =
            module.statements.iter().find(|statement| matches!(statement.kind, StatementKind::Show(_)));
        if let Some(result) = result.filter(|_| !resolved.has_user_underscore) {
            resolved.repl_variables.insert(LAST_RESULT_NAME, result.span);
        }
    }

    fn resolve_function(&mut self, function: &Function<'a>) {
        let (mut names, mut frame) = (FxHashMap::default(), FunctionScope::default());
        let (variables, depth) = (&mut self.resolved.variables, self.enclosing_functions.len());
        let mut declare_variable = |name: Word<'a>, is_parameter, assigned_until| {
            let index = *names.entry(name.text).or_insert_with(|| {
                frame.variables.push(variables.len());
                variables.push(Variable {
                    name,
                    is_parameter,
                    depth,
                    assigned_until,
                    first_captured: u32::MAX,
                });
                variables.len() - 1
            });
            variables[index].assigned_until = assigned_until;
            variables[index].name.span
        };
        for &parameter in &function.parameters {
            if declare_variable(parameter, true, 0) != parameter.span {
                self.errors.push(Diagnostic::error(
                    parameter.span,
                    format!("The parameter '{}' is repeated.", parameter.text),
                ));
            }
        }
        for_each_assigned_name(&function.body, 0, &mut |name, until| {
            _ = declare_variable(name, false, until)
        });

        self.enclosing_functions.push((names, frame));
        self.resolve_statements(&function.body);
        self.resolved
            .functions
            .extend(self.enclosing_functions.pop().map(|(_, frame)| (function.span, frame)));
    }

    fn resolve_statements(&mut self, statements: &[Statement<'a>]) {
        for statement in statements {
            // The purity check reports this statement, so further errors in it are suppressed.
            if self.is_in_fun && statement.describe_if_impure().is_some() {
                continue;
            }
            statement.target().into_iter().for_each(|name| self.resolve_value(name));
            statement.expressions().into_iter().for_each(|expression| self.resolve_expression(expression));
            statement.blocks().into_iter().for_each(|block| self.resolve_statements(block));
        }
    }

    fn resolve_expression(&mut self, expression: &Expression<'a>) {
        match &expression.kind {
            ExpressionKind::Name(name) => self.resolve_value(*name),
            ExpressionKind::Call(name, arguments) => self.resolve_callee(*name, arguments.len()),
            ExpressionKind::Lambda(lambda) => self.resolve_function(lambda),
            ExpressionKind::Dictionary(entries) => {
                self.resolved.literal_keys.push(entries.iter().map(|(key, _)| key.text).collect());
            }
            _ => {}
        }
        expression.operands().into_iter().for_each(|operand| self.resolve_expression(operand));
    }

    fn resolve_value(&mut self, name: Word<'a>) {
        let symbol = self.find_variable(name).or_else(|| {
            self.resolved.used_as_values.insert(name.text);
            self.find_global(name)
        });
        self.record_symbol(name, symbol, "name");
    }

    fn resolve_callee(&mut self, name: Word<'a>, argument_count: usize) {
        let symbol = match self.find_variable(name) {
            Some(Symbol::Variable(index)) if self.resolved.variables[index].is_parameter => {
                Some(Symbol::Variable(index))
            }
            variable => self.find_global(name).or(variable),
        };
        self.record_symbol(name, symbol, "function");
        let arity = match symbol {
            Some(Symbol::Definition(signature)) => signature.arity..=signature.arity,
            Some(Symbol::Builtin(builtin)) => builtin.arity(),
            _ => return,
        };
        if !arity.contains(&argument_count) {
            let expected: Vec<String> = arity.map(|count| count.to_string()).collect();
            self.errors.push(Diagnostic::error(
                name.span,
                format_arity_error(name.text, expected.join(" or "), argument_count),
            ));
        }
    }

    fn find_variable(&self, name: Word) -> Option<Symbol> {
        let local = self.enclosing_functions.iter().rev().find_map(|(names, _)| names.get(name.text));
        let is_repl_variable = || {
            self.resolved.repl_variables.contains_key(name.text)
                || self.environment.variables.contains_key(name.text)
                    && !(self.resolved.replaces_last_result && name.text == LAST_RESULT_NAME)
        };
        local.map(|&index| Symbol::Variable(index)).or_else(|| {
            (self.can_access_repl_variables && is_repl_variable()).then_some(Symbol::ReplVariable)
        })
    }

    fn find_global(&self, name: Word) -> Option<Symbol> {
        let earlier = || self.environment.definitions.get(name.text).map(|(signature, _)| *signature);
        let signature = self.definitions.get(name.text).map(|(signature, _)| *signature).or_else(earlier);
        let native =
            || self.natives.iter().find(|native| native.name == name.text).map(Signature::from_native);
        signature
            .or_else(native)
            .map(Symbol::Definition)
            .or_else(|| Builtin::from_name(name.text, self.environment.standard).map(Symbol::Builtin))
    }

    fn record_symbol(&mut self, name: Word, symbol: Option<Symbol>, description: &str) {
        let Some(symbol) = symbol else {
            return self
                .errors
                .push(Diagnostic::error(name.span, format!("Unknown {description} '{}'.", name.text)));
        };
        self.resolved.symbols.insert(name.span, symbol);
        if let Symbol::Variable(index) = symbol {
            let variable = &mut self.resolved.variables[index];
            for (_, frame) in &mut self.enclosing_functions[variable.depth + 1..] {
                frame.captures.insert(index);
                variable.first_captured = variable.first_captured.min(name.span.start);
            }
        }
    }
}
