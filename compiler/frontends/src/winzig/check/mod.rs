//! Resolves names and checks types, reporting every error.
//!
//! A type is `None` if an error has left it unknown. No further errors are reported for such a value.

mod declarations;
mod expressions;
mod statements;

use brolga_syntax::{Diagnostic, Span};
use rustc_hash::FxHashMap;

use super::ast::{Module, Word};
use super::types::Ty;

/// The result of checking a valid program. Names and expressions are keyed by their spans.
#[derive(Default)]
pub struct Resolved<'a> {
    pub variables: Vec<Variable<'a>>,
    pub enumerations: Vec<(Word<'a>, &'a [Word<'a>])>,
    /// In the order of the module's functions.
    pub functions: Vec<Signature>,
    /// For each atom and each name of a variable.
    pub symbols: FxHashMap<Span, Symbol>,
    /// For each called name, an index into `functions`.
    pub callees: FxHashMap<Span, usize>,
    pub types: FxHashMap<Span, Ty>,
}

pub struct Variable<'a> {
    pub name: Word<'a>,
    pub ty: Option<DeclaredType>,
    pub is_global: bool,
}

/// The type that a type name denotes.
#[derive(Clone, Copy)]
pub struct DeclaredType {
    pub ty: Ty,
    /// An index into [`Resolved::enumerations`].
    pub enumeration: Option<usize>,
}

/// A function's variables, as indices into [`Resolved::variables`].
#[derive(Clone)]
pub struct Signature {
    /// The variable that has the function's name.
    pub result: usize,
    pub parameters: std::ops::Range<usize>,
    pub locals: std::ops::Range<usize>,
}

#[derive(Clone, Copy)]
pub enum Symbol {
    /// An index into [`Resolved::variables`].
    Variable(usize),
    Constant(Option<Ty>, i32),
}

/// The three namespaces of one scope.
#[derive(Default)]
struct Scope<'a> {
    types: FxHashMap<&'a str, DeclaredType>,
    functions: FxHashMap<&'a str, usize>,
    values: FxHashMap<&'a str, Symbol>,
}

#[derive(Default)]
struct Checker<'a> {
    resolved: Resolved<'a>,
    /// The predeclared names, the globals and, in a function, its own.
    scopes: Vec<Scope<'a>>,
    /// The result variable of the function being checked.
    result: Option<usize>,
    is_in_loop: bool,
    errors: Vec<Diagnostic>,
}

pub fn check<'a>(module: &'a Module<'a>) -> Result<Resolved<'a>, Vec<Diagnostic>> {
    let mut checker = Checker::default();
    checker.declare_builtins(module.name.span);
    checker.scopes.push(Scope::default());
    checker.declare_all(&module.declarations);
    for function in &module.functions {
        checker.check_function(function);
    }
    checker.check_statements(&module.body.statements);
    if checker.errors.is_empty() { Ok(checker.resolved) } else { Err(checker.errors) }
}

impl<'a> Checker<'a> {
    fn report_error(&mut self, span: Span, message: impl Into<String>) {
        self.errors.push(Diagnostic::error(span, message));
    }

    fn resolve_name<T: Copy>(
        &mut self,
        name: Word,
        description: &str,
        select_namespace: NamespaceSelector<'a, T>,
    ) -> Option<T> {
        let found =
            self.scopes.iter_mut().rev().find_map(|scope| select_namespace(scope).get(name.text).copied());
        if found.is_none() {
            self.report_error(name.span, format!("Undeclared {description} '{}'.", name.text));
        }
        found
    }

    fn declare_name<T>(&mut self, name: Word<'a>, entry: T, select_namespace: NamespaceSelector<'a, T>) {
        let names = select_namespace(self.scopes.last_mut().expect("a scope is open"));
        if names.contains_key(name.text) {
            self.report_error(name.span, format!("'{}' is already declared.", name.text));
        } else {
            names.insert(name.text, entry);
        }
    }

    fn get_type(&self, symbol: Symbol) -> Option<Ty> {
        match symbol {
            Symbol::Variable(index) => self.resolved.variables[index].ty.map(|declared| declared.ty),
            Symbol::Constant(ty, _) => ty,
        }
    }

    /// Reports an error if `found` and `expected` are both known and differ.
    fn check_types_match(
        &mut self,
        span: Span,
        found: Option<Ty>,
        expected: Option<Ty>,
        message: impl Fn(Ty, Ty) -> String,
    ) {
        if let (Some(found), Some(expected)) = (found, expected)
            && found != expected
        {
            self.report_error(span, message(found, expected));
        }
    }
}

/// Selects one namespace of a scope.
type NamespaceSelector<'a, T> = for<'s> fn(&'s mut Scope<'a>) -> &'s mut FxHashMap<&'a str, T>;
