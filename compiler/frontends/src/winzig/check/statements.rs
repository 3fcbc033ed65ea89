//! Checks statements, and the labels of `case`.

use std::collections::BTreeMap;
use std::mem;

use super::{Checker, Symbol};
use crate::winzig::ast::{Arm, Atom, Expression, Item, Statement, StatementKind};
use crate::winzig::types::Ty;

impl Checker<'_> {
    pub fn check_statements(&mut self, statements: &[Statement]) {
        statements.iter().for_each(|statement| self.check_statement(statement));
    }

    fn check_statement(&mut self, statement: &Statement) {
        match &statement.kind {
            StatementKind::Empty => {}
            StatementKind::Assign { target, operator, value } => {
                let (expected, found) = (self.check_target(*target), self.check_expression(value));
                self.check_types_match(*operator, found, expected, |found, expected| {
                    format!("Cannot assign {found} to the {expected} variable '{}'.", target.text)
                });
            }
            StatementKind::Swap { left, operator, right } => {
                let (left, right) = (self.check_target(*left), self.check_target(*right));
                self.check_types_match(*operator, left, right, |left, right| {
                    format!("Cannot swap {left} with {right}.")
                });
            }
            StatementKind::Block(block) => self.check_statements(&block.statements),
            StatementKind::Exit if self.is_in_loop => {}
            StatementKind::Exit => {
                self.report_error(statement.span, "Cannot 'exit' outside 'loop ... pool'.")
            }
            StatementKind::Return(value) => {
                if self.result.is_none() {
                    self.report_error(statement.span, "Cannot 'return' from the main block.");
                }
                let found = self.check_expression(value);
                let expected = self.result.and_then(|result| self.get_type(Symbol::Variable(result)));
                self.check_types_match(statement.span, found, expected, |found, expected| {
                    format!("This function returns {expected}, not {found}.")
                });
            }
            StatementKind::Read(names) => {
                for &name in names {
                    if self.check_target(name) == Some(Ty::Boolean) {
                        self.report_error(name.span, format!("Cannot read the boolean '{}'.", name.text));
                    }
                }
            }
            StatementKind::Output(items) => {
                for item in items {
                    if let Item::Value(value) = item {
                        self.check_expression(value);
                    }
                }
            }
            StatementKind::If { test, then, otherwise } => {
                self.check_condition(test);
                self.check_statement(then);
                otherwise.iter().for_each(|otherwise| self.check_statement(otherwise));
            }
            StatementKind::While { test, body } => {
                self.check_condition(test);
                self.check_statement(body);
            }
            StatementKind::Repeat { body, test } => {
                self.check_statements(body);
                self.check_condition(test);
            }
            StatementKind::For { start, test, step, body } => {
                self.check_statement(start);
                test.iter().for_each(|test| self.check_condition(test));
                self.check_statement(step);
                self.check_statement(body);
            }
            StatementKind::Loop(body) => {
                let was_in_loop = mem::replace(&mut self.is_in_loop, true);
                self.check_statements(body);
                self.is_in_loop = was_in_loop;
            }
            StatementKind::Case { selector, arms, otherwise } => {
                self.check_case(selector, arms);
                otherwise.iter().for_each(|otherwise| self.check_statement(otherwise));
            }
        }
    }

    fn check_condition(&mut self, test: &Expression) {
        let found = self.check_expression(test);
        self.check_types_match(test.span, found, Some(Ty::Boolean), |found, _| {
            format!("A condition must be boolean, not {found}.")
        });
    }

    fn check_case(&mut self, selector: &Expression, arms: &[Arm]) {
        let selector = self.check_expression(selector);
        // Maps the first value of each label range to its last.
        let mut covered_ranges = BTreeMap::new();
        for arm in arms {
            for label in &arm.labels {
                let first = self.check_label(label.first, selector);
                let last = label.last.map_or(first, |last| self.check_label(last, selector));
                let Some((first, last)) = first.zip(last).filter(|(first, last)| first <= last) else {
                    continue;
                };
                if covered_ranges.range(..=last).next_back().is_some_and(|(_, &end)| end >= first) {
                    self.report_error(label.span(), "This label overlaps an earlier one.");
                } else {
                    covered_ranges.insert(first, last);
                }
            }
            self.check_statement(&arm.body);
        }
    }

    /// Returns the value of `atom` if it is a constant of the type `selector`.
    fn check_label(&mut self, atom: Atom, selector: Option<Ty>) -> Option<i32> {
        let error_count = self.errors.len();
        let (ty, value) = self.check_constant(atom);
        self.check_types_match(atom.word.span, ty, selector, |found, expected| {
            format!("This label is {found}, but the selector is {expected}.")
        });
        (ty.is_some() && ty == selector && self.errors.len() == error_count).then_some(value)
    }
}
