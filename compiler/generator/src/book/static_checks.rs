//! Finds the syntax that a subset of Lox lacks, or that exceeds clox's limits.

use std::collections::HashSet;
use std::mem;

use brolga_frontends::lox::ast::{
    BinaryOperator, Expr, ExprKind, Function, Name, Stmt, StmtKind, UnaryOperator,
};
use brolga_syntax::{SourceFile, Span};

use crate::Feature;

/// A function in clox has up to 256 constants and 256 locals. Each occurrence of a name or literal takes at most one of each.
const MAX_NAMES_AND_LITERALS: usize = 250;

/// The error is the span of the first construct that is not allowed.
type Checked = Result<(), Span>;

pub fn check_script(file: &SourceFile, script: &[Stmt], max_feature: Feature) -> Checked {
    let mut checker = Checker { max_feature, declared_names: HashSet::new(), operand_count: 0, depth: 0 };
    match script {
        _ if max_feature >= Feature::Globals => checker.check_statements(script),
        [Stmt { kind: StmtKind::Print(expression), .. }] => checker.check_expression(expression),
        _ => Err(file.span()),
    }
}

struct Checker<'a> {
    max_feature: Feature,
    declared_names: HashSet<&'a str>,
    /// The names and literals so far in the current function.
    operand_count: usize,
    /// The number of enclosing blocks and functions.
    depth: usize,
}

impl<'a> Checker<'a> {
    fn require_feature(&self, feature: Feature, span: Span) -> Checked {
        if feature <= self.max_feature { Ok(()) } else { Err(span) }
    }

    fn count_operand(&mut self, span: Span) -> Checked {
        self.operand_count += 1;
        if self.operand_count <= MAX_NAMES_AND_LITERALS { Ok(()) } else { Err(span) }
    }

    fn declare_name(&mut self, name: Name<'a>) -> Checked {
        if !self.declared_names.insert(name.text) && self.max_feature == Feature::Closures {
            return Err(name.span);
        }
        // A function or class has a constant for its value or name, and another for its variable.
        self.count_operand(name.span).and(self.count_operand(name.span))
    }

    fn check_statements<'b>(&mut self, statements: impl IntoIterator<Item = &'b Stmt<'a>>) -> Checked
    where
        'a: 'b,
    {
        statements.into_iter().try_for_each(|statement| self.check_statement(statement))
    }

    fn check_block(&mut self, statements: &[Stmt<'a>]) -> Checked {
        self.depth += 1;
        self.check_statements(statements)?;
        self.depth -= 1;
        Ok(())
    }

    fn check_function(&mut self, function: &Function<'a>) -> Checked {
        let outer_count = mem::take(&mut self.operand_count);
        function.parameters.iter().try_for_each(|&parameter| self.declare_name(parameter))?;
        self.check_block(&function.body)?;
        self.operand_count = outer_count;
        Ok(())
    }

    fn check_statement(&mut self, statement: &Stmt<'a>) -> Checked {
        let feature = match statement.kind {
            StmtKind::Block(_) => Feature::Blocks,
            StmtKind::If { .. } | StmtKind::While { .. } | StmtKind::For(_) => Feature::ControlFlow,
            StmtKind::Function(_) if self.depth == 0 => Feature::Functions,
            StmtKind::Function(_) => Feature::Closures,
            StmtKind::Class(_) => Feature::Fields,
            _ => Feature::Globals,
        };
        self.require_feature(feature, statement.span)?;
        match &statement.kind {
            StmtKind::Expression(value) | StmtKind::Print(value) => self.check_expression(value),
            StmtKind::Return { value, .. } => value.iter().try_for_each(|value| self.check_expression(value)),
            StmtKind::Var { name, initializer } => {
                self.declare_name(*name)?;
                initializer.iter().try_for_each(|value| self.check_expression(value))
            }
            StmtKind::Block(statements) => self.check_block(statements),
            StmtKind::If { condition, then, otherwise } => {
                self.check_expression(condition)?;
                self.check_statements([&**then].into_iter().chain(otherwise.as_deref()))
            }
            StmtKind::While { condition, body } => {
                self.check_expression(condition).and(self.check_statement(body))
            }
            StmtKind::For(clauses) => {
                clauses
                    .condition
                    .iter()
                    .chain(&clauses.increment)
                    .try_for_each(|value| self.check_expression(value))?;
                self.check_statements(clauses.initializer.iter().chain([&clauses.body]))
            }
            StmtKind::Function(function) => {
                self.declare_name(function.name).and(self.check_function(function))
            }
            StmtKind::Class(class) => {
                self.declare_name(class.name)?;
                if let Some(superclass) = class.superclass {
                    self.require_feature(Feature::Inheritance, superclass.span)?;
                    // The class is loaded again to inherit, and to receive its methods.
                    self.operand_count += 3;
                }
                class.methods.iter().try_for_each(|method| {
                    self.require_feature(Feature::Methods, method.span)?;
                    self.count_operand(method.span).and(self.count_operand(method.span))?;
                    self.check_function(method)
                })?;
                self.count_operand(class.name.span)
            }
            _ => Err(statement.span),
        }
    }

    fn check_expression(&mut self, expression: &Expr) -> Checked {
        use BinaryOperator::{Add, Divide, Multiply, Subtract};
        let (feature, is_operand) = match expression.kind {
            ExprKind::Number(_) => (Feature::Arithmetic, true),
            ExprKind::Grouping(_)
            | ExprKind::Unary { operator: UnaryOperator::Negate, .. }
            | ExprKind::Binary { operator: Add | Subtract | Multiply | Divide, .. } => {
                (Feature::Arithmetic, false)
            }
            ExprKind::Nil | ExprKind::Bool(_) | ExprKind::Unary { .. } | ExprKind::Binary { .. } => {
                (Feature::Comparisons, false)
            }
            // The encoding of jlox's files and output depends on the locale.
            ExprKind::String(text) if text.is_ascii() => (Feature::Strings, true),
            ExprKind::Variable(_) | ExprKind::Assign { .. } => (Feature::Globals, true),
            ExprKind::Logical { .. } => (Feature::ControlFlow, false),
            ExprKind::Call { .. } => (Feature::Functions, false),
            ExprKind::Get { .. } | ExprKind::Set { .. } => (Feature::Fields, true),
            ExprKind::This | ExprKind::Super { .. } => (Feature::Methods, true),
            _ => return Err(expression.span),
        };
        self.require_feature(feature, expression.span)?;
        if is_operand {
            self.count_operand(expression.span)?;
        }
        expression.operands().into_iter().try_for_each(|operand| self.check_expression(operand))
    }
}
