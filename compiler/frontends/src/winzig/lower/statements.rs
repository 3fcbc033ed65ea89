//! Statements and control flow.

use brolga_mir::{Block, Cases, Op};

use super::Lowering;
use crate::winzig::ast::{Arm, Atom, Expression, Statement, StatementKind};
use crate::winzig::check::Symbol;

impl Lowering<'_, '_> {
    pub fn lower_statements(&mut self, statements: &[Statement]) {
        statements.iter().for_each(|statement| self.lower_statement(statement));
    }

    fn lower_statement(&mut self, statement: &Statement) {
        use StatementKind::*;
        // Compound statements have no code of their own, so a debugger stops at their parts instead.
        if !matches!(statement.kind, Empty | Block(_) | While { .. } | Repeat { .. } | For { .. } | Loop(_)) {
            self.builder.statement(statement.span);
        }
        match &statement.kind {
            Empty => {}
            Assign { target, value, .. } => {
                let value = self.lower_expression(value);
                self.builder.at(statement.span);
                self.store_variable(target.span, value);
            }
            Swap { left, right, .. } => {
                let values = [self.load_variable(left.span), self.load_variable(right.span)];
                self.store_variable(left.span, values[1]);
                self.store_variable(right.span, values[0]);
            }
            Block(block) => self.lower_statements(&block.statements),
            Exit => self.builder.jump(self.loop_exit.expect("the checker found a loop"), &[]),
            Return(value) => {
                let value = self.lower_expression(value);
                self.builder.at(statement.span).emit(Op::Return, &[value]);
            }
            Read(names) => names.iter().for_each(|name| self.lower_read(name.span)),
            Output(items) => self.lower_output(items, statement.span),
            If { test, then, otherwise } => {
                let test = self.lower_expression(test);
                let if_false = self.builder.branch(test);
                let if_true = self.builder.current_block();
                self.lower_branches([(if_true, Some(&**then)), (if_false, otherwise.as_deref())]);
            }
            While { test, body } => self.lower_while(test, &[body]),
            For { start, test: Some(test), step, body } => {
                self.lower_statement(start);
                self.lower_while(test, &[body, step]);
            }
            For { start, test: None, step, body } => {
                self.lower_statement(start);
                let header = self.start_loop();
                self.builder.statement(statement.span);
                self.lower_statement(body);
                self.lower_statement(step);
                self.builder.jump(header, &[]);
            }
            Repeat { body, test } => {
                let header = self.start_loop();
                self.lower_statements(body);
                let back_edge = self.lower_loop_test(test);
                let exit = self.builder.current_block();
                self.builder.switch_to(back_edge);
                self.builder.jump(header, &[]);
                self.builder.switch_to(exit);
            }
            Loop(body) => {
                let exit = self.builder.new_block();
                let outer = self.loop_exit.replace(exit);
                let header = self.start_loop();
                self.builder.statement(statement.span);
                self.lower_statements(body);
                self.builder.jump(header, &[]);
                self.builder.switch_to(exit);
                self.loop_exit = outer;
            }
            Case { selector, arms, otherwise } => {
                let selector = self.lower_ordinal(selector);
                let cases = Cases::Ints(arms.iter().map(|arm| self.collect_label_ranges(arm)).collect());
                let targets = self.builder.at(statement.span).switch(selector, cases);
                let bodies = arms.iter().map(|arm| Some(&arm.body)).chain([otherwise.as_deref()]);
                self.lower_branches(targets.into_iter().zip(bodies));
            }
        }
    }

    /// Lowers each statement into its block, and continues in a new merge block.
    fn lower_branches<'t>(
        &mut self,
        alternatives: impl IntoIterator<Item = (Block, Option<&'t Statement<'t>>)>,
    ) {
        let merge_block = self.builder.new_block();
        for (block, statement) in alternatives {
            self.builder.switch_to(block);
            statement.into_iter().for_each(|statement| self.lower_statement(statement));
            self.builder.jump(merge_block, &[]);
        }
        self.builder.switch_to(merge_block);
    }

    fn start_loop(&mut self) -> Block {
        let header = self.builder.new_block();
        self.builder.jump(header, &[]);
        self.builder.switch_to(header);
        header
    }

    /// Continues in the block where `test` is true, and returns the block where it is false.
    fn lower_loop_test(&mut self, test: &Expression) -> Block {
        self.builder.statement(test.span);
        let condition = self.lower_expression(test);
        self.builder.branch(condition)
    }

    fn lower_while(&mut self, test: &Expression, body: &[&Statement]) {
        let header = self.start_loop();
        let exit = self.lower_loop_test(test);
        body.iter().for_each(|statement| self.lower_statement(statement));
        self.builder.jump(header, &[]);
        self.builder.switch_to(exit);
    }

    fn collect_label_ranges(&self, arm: &Arm) -> Vec<(i32, i32)> {
        let value = |atom: Atom| match self.context.resolved.symbols[&atom.word.span] {
            Symbol::Constant(_, value) => value,
            Symbol::Variable(_) => unreachable!("the checker accepts only a constant as a label"),
        };
        let ranges =
            arm.labels.iter().map(|label| (value(label.first), value(label.last.unwrap_or(label.first))));
        ranges.filter(|(first, last)| first <= last).collect()
    }
}
