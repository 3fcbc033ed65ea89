//! The purity check for each `fun` and its lambdas.

use brolga_syntax::{Diagnostic, Span};
use indexmap::IndexMap;

use super::ast::*;
use super::resolver::{Resolved, Symbol};

pub fn check(module: &Module, resolved: &Resolved, errors: &mut Vec<Diagnostic>) {
    let mut checker = Checker { resolved, errors };
    for definition in module.definitions.iter().filter(|definition| !definition.is_proc) {
        checker.check_function(&definition.function);
    }
}

struct Checker<'r> {
    resolved: &'r Resolved<'r>,
    errors: &'r mut Vec<Diagnostic>,
}

/// The variables that may already be assigned, with the span of each assignment.
type AssignedVariables<'a> = IndexMap<&'a str, Span>;

impl Checker<'_> {
    fn check_function(&mut self, function: &Function) {
        let mut assigned =
            function.parameters.iter().map(|parameter| (parameter.text, parameter.span)).collect();
        self.check_statements(&function.body, &mut assigned);
    }

    fn check_statements<'a>(&mut self, statements: &[Statement<'a>], assigned: &mut AssignedVariables<'a>) {
        for statement in statements {
            if let Some(description) = statement.describe_if_impure() {
                let error = Diagnostic::error(statement.span, format!("A fun cannot have {description}."));
                self.errors.push(error.with_help("only a proc can"));
                continue;
            }
            if let Some(name) = statement.target()
                && let Some(earlier) = assigned.insert(name.text, name.span)
            {
                let error = Diagnostic::error(
                    name.span,
                    format!("A fun cannot give '{}' a second value.", name.text),
                );
                self.errors.push(error.with_label(earlier, "it gets one here"));
            }
            statement.expressions().into_iter().for_each(|expression| self.check_expression(expression));

            // An assignment in one branch counts after the `if`, but not in its other branches.
            let before = assigned.len();
            let mut in_branches = Vec::new();
            for block in statement.blocks() {
                self.check_statements(block, assigned);
                in_branches.extend(assigned.drain(before..));
            }
            assigned.extend(in_branches);
        }
    }

    fn check_expression(&mut self, expression: &Expression) {
        match &expression.kind {
            ExpressionKind::Name(name) | ExpressionKind::Call(name, _) if self.is_proc(name) => {
                self.errors.push(Diagnostic::error(
                    name.span,
                    format!("A fun cannot use the proc '{}'.", name.text),
                ));
            }
            ExpressionKind::Lambda(lambda) => self.check_function(lambda),
            _ => {}
        }
        expression.operands().into_iter().for_each(|operand| self.check_expression(operand));
    }

    fn is_proc(&self, name: &Word) -> bool {
        match self.resolved.symbols.get(&name.span) {
            Some(Symbol::Definition(signature)) => signature.is_proc,
            Some(Symbol::Builtin(builtin)) => builtin.is_proc(),
            _ => false,
        }
    }
}
