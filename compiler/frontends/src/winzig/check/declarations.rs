//! Declares constants, types, variables and functions.

use std::ops::Range;

use brolga_syntax::Span;

use super::{Checker, DeclaredType, Scope, Signature, Symbol, Variable};
use crate::winzig::ast::{Declarations, Function, Group, Word};
use crate::winzig::types::Ty;

impl<'a> Checker<'a> {
    pub fn declare_builtins(&mut self, span: Span) {
        self.scopes.push(Scope::default());
        let builtin_type = |ty| DeclaredType { ty, enumeration: None };
        for (text, ty) in [("integer", Ty::Integer), ("char", Ty::Char), ("boolean", Ty::Boolean)] {
            self.declare_name(Word { text, span }, builtin_type(ty), |scope| &mut scope.types);
        }
        self.declare_variable(Word { text: "d", span }, Some(builtin_type(Ty::Integer)));
    }

    /// Returns the indices of the declared variables.
    pub fn declare_all(&mut self, declarations: &'a Declarations<'a>) -> Range<usize> {
        for &(name, value) in &declarations.constants {
            let (ty, value) = self.check_constant(value);
            self.declare_name(name, Symbol::Constant(ty, value), |scope| &mut scope.values);
        }
        for (name, literals) in &declarations.enumerations {
            let declared =
                DeclaredType { ty: Ty::Integer, enumeration: Some(self.resolved.enumerations.len()) };
            self.resolved.enumerations.push((*name, literals));
            self.declare_name(*name, declared, |scope| &mut scope.types);
            for (&literal, value) in literals.iter().zip(0..) {
                self.declare_name(literal, Symbol::Constant(Some(Ty::Integer), value), |scope| {
                    &mut scope.values
                });
            }
        }
        self.declare_groups(&declarations.variables)
    }

    pub fn check_function(&mut self, function: &'a Function<'a>) {
        let Function { name, closing_name, .. } = *function;
        self.declare_name(name, self.resolved.functions.len(), |scope| &mut scope.functions);
        let result = self.resolved.variables.len();
        self.result = Some(result);
        self.scopes.push(Scope::default());
        self.declare_variable(name, None);
        let parameters = self.declare_groups(&function.parameters);
        self.resolved.variables[result].ty = self.resolve_type(function.result);
        let locals = self.declare_all(&function.declarations);
        self.resolved.functions.push(Signature { result, parameters, locals });

        self.check_statements(&function.body.statements);
        if closing_name.text != name.text {
            self.report_error(
                closing_name.span,
                format!("Function '{}' ends with the name '{}'.", name.text, closing_name.text),
            );
        }
        self.scopes.pop();
        self.result = None;
    }

    fn declare_groups(&mut self, groups: &[Group<'a>]) -> Range<usize> {
        let first = self.resolved.variables.len();
        for group in groups {
            let ty = self.resolve_type(group.ty);
            for &name in &group.names {
                self.declare_variable(name, ty);
            }
        }
        first..self.resolved.variables.len()
    }

    fn resolve_type(&mut self, name: Word) -> Option<DeclaredType> {
        self.resolve_name(name, "type", |scope| &mut scope.types)
    }

    fn declare_variable(&mut self, name: Word<'a>, ty: Option<DeclaredType>) {
        self.declare_name(name, Symbol::Variable(self.resolved.variables.len()), |scope| &mut scope.values);
        self.resolved.variables.push(Variable { name, ty, is_global: self.result.is_none() });
    }
}
