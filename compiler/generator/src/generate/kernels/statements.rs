//! Control flow and arithmetic in the forms that individual passes transform.

use super::body::BodyGenerator;
use crate::generate::random::RandomChoice;
use crate::program_tree::{Node, ProgramTree};

const MAX_NESTING: usize = 2;
/// On both sides of the minimum lengths for a lookup table (4) and for a jump table (8).
const CHAIN_LENGTHS: &[usize] = &[3, 4, 5, 7, 8, 10];

impl BodyGenerator<'_> {
    /// Generates statements until `statement_budget` is 0.
    pub fn generate_statements(&mut self) -> ProgramTree {
        let mut block = ProgramTree::default();
        while self.statement_budget > 0 {
            self.generate_statement(&mut block);
        }
        block
    }

    fn generate_statement(&mut self, block: &mut ProgramTree) {
        self.statement_budget = self.statement_budget.saturating_sub(1);
        self.cost += self.frequency;
        if !self.records.is_empty() && self.random.flip_percent(35) {
            return self.generate_record_statement(block);
        }
        let may_nest = self.nesting < MAX_NESTING;
        let may_loop = may_nest && self.allows_loops;
        let node = match self.random.u32(..24) {
            0 => self.syntax.create_print(&self.choose_number()),
            1..=3 if let Some(call) = self.generate_call(false) => {
                self.syntax.create_assignment(&self.choose_number(), &call)
            }
            4..=6 => self.generate_short_branch(),
            7 | 8 if may_nest => {
                let condition = self.generate_condition();
                self.syntax.create_if(&condition, self.generate_nested_block(), self.generate_nested_block())
            }
            9 if may_nest => self.generate_if_chain(),
            10 | 11 if may_loop => self.generate_loop(Self::generate_nested_block),
            12 | 13 if may_loop => self.generate_invariant_loop(),
            14 | 15 if may_loop => self.generate_int_loop(),
            16 | 17 if may_nest => return self.generate_flag_test(block),
            _ => self.generate_assignment(),
        };
        block.push(node);
    }

    fn generate_assignment(&mut self) -> Node {
        self.syntax.create_assignment(&self.choose_number(), &self.generate_arithmetic())
    }

    fn generate_nested_block(&mut self) -> ProgramTree {
        let mut block = ProgramTree::default();
        self.nesting += 1;
        for _ in 0..self.random.usize(1..4) {
            self.generate_statement(&mut block);
        }
        self.nesting -= 1;
        block
    }

    pub fn generate_loop(&mut self, generate_body: impl FnOnce(&mut Self) -> ProgramTree) -> Node {
        let counter = format!("i{}", self.counters.len() - 1);
        let limit = self.random.choose_from(&[0, 1, 2, 3, 4, 4, 6]);
        let outer_frequency = self.frequency;
        self.frequency *= limit.max(1);
        self.counters.push(counter.clone());
        let body = generate_body(self);
        self.counters.pop();
        self.frequency = outer_frequency;
        self.syntax.create_loop(&counter, limit, body)
    }

    /// For if-conversion: a data-dependent branch with at most one operation on each side.
    fn generate_short_branch(&mut self) -> Node {
        let (target, operator) = (self.choose_number(), self.random.choose_from(&["<", ">"]));
        let condition = format!("{} {operator} {}", self.choose_number(), self.generate_operand());
        let [then, otherwise] = [100, 70].map(|percent| {
            let value = if self.random.bool() { self.generate_sum() } else { self.generate_operand() };
            self.random
                .flip_percent(percent)
                .then(|| self.syntax.create_assignment(&target, &value))
                .into_iter()
                .collect()
        });
        self.syntax.create_if(&condition, then, otherwise)
    }

    /// For jump threading: a branch that sets a flag, then a branch on that flag.
    fn generate_flag_test(&mut self, block: &mut ProgramTree) {
        let flag = self.choose_number();
        let other_value = if self.random.bool() { "0".to_owned() } else { self.generate_operand() };
        let [then, otherwise] =
            ["1", &other_value].map(|value| self.syntax.create_assignment(&flag, value).into());
        block.push(self.syntax.create_if(&self.generate_condition(), then, otherwise));
        let condition = if self.random.bool() {
            format!("0 < {flag}")
        } else {
            (self.syntax.format_equality)(&flag, "1")
        };
        block.push(self.syntax.create_if(
            &condition,
            self.generate_nested_block(),
            self.generate_assignment().into(),
        ));
    }

    /// For if-to-switch: comparisons of one number with constants, which may have gaps and duplicates.
    pub fn generate_if_chain(&mut self) -> Node {
        let subject = if self.random.flip_percent(85) { self.get_counter() } else { self.choose_number() };
        let (target, is_table) = (self.choose_number(), self.random.bool());
        let first = self.random.usize(..3);
        let mut labels: Vec<usize> = (first..first + self.random.choose_from(CHAIN_LENGTHS)).collect();
        self.random.shuffle(&mut labels);
        if self.random.flip_percent(25) {
            labels[0] = self.random.choose_from(&[first, first + 1, 40, 70_000]);
        }
        self.statement_budget = self.statement_budget.saturating_sub(labels.len());
        self.cost += labels.len() / 2 * self.frequency;
        let has_default = self.random.bool();
        let mut generate_arm = || {
            let value = if is_table { self.random.u32(..100).to_string() } else { self.generate_sum() };
            ProgramTree::from(self.syntax.create_assignment(&target, &value))
        };
        let default = if has_default { generate_arm() } else { ProgramTree::default() };
        let arms: Vec<ProgramTree> = labels.iter().map(|_| generate_arm()).collect();
        let mut chain = labels.iter().zip(arms).fold(default, |otherwise, (label, arm)| {
            let condition = (self.syntax.format_equality)(&subject, &label.to_string());
            self.syntax.create_if(&condition, arm, otherwise).into()
        });
        chain.nodes.remove(0)
    }

    /// For LICM: a loop without calls that repeats two products. The loop may assign the operand of the first.
    pub fn generate_invariant_loop(&mut self) -> Node {
        let (target, factor) = (self.choose_number(), self.random.choose_from(self.syntax.factors));
        let invariant =
            format!("({} + 1) * {factor} - {} * {factor}", self.generate_operand(), self.get_counter());
        self.generate_loop(|generator| {
            let value = format!("{target} * {factor} + ({invariant})");
            let mut body = ProgramTree::from(generator.syntax.create_assignment(&target, &value));
            match generator.random.u32(..4) {
                0 => body.push(generator.generate_assignment()),
                1 => body.push(generator.generate_short_branch()),
                _ => {}
            }
            generator.cost += body.nodes.len() * generator.frequency;
            body
        })
    }

    /// For loop versioning: a loop that only adds and subtracts.
    fn generate_int_loop(&mut self) -> Node {
        self.generate_loop(|generator| {
            let statement_count = generator.random.usize(1..3);
            generator.cost += statement_count * generator.frequency;
            let generate_addition = |_| {
                let target = generator.choose_number();
                generator
                    .syntax
                    .create_assignment(&target, &format!("{target} + {}", generator.generate_sum()))
            };
            (0..statement_count).map(generate_addition).collect()
        })
    }

    /// For recursion unrolling: one or two calls of `name` itself, at most five levels deep.
    pub fn generate_recursion(&mut self, name: &str) -> Node {
        let call_count = self.random.usize(1..3);
        let mut calls = ProgramTree::default();
        for decrement in 1..=call_count {
            let (target, argument) = (self.choose_number(), self.generate_sum());
            let value = format!("{name}(n - {decrement}, {argument}) + {}", self.generate_operand());
            calls.push(self.syntax.create_assignment(&target, &value));
        }
        self.cost = (self.cost + call_count) * 6 * call_count;
        let bounded = self.syntax.create_if("n < 6", calls, ProgramTree::default());
        self.syntax.create_if("0 < n", bounded.into(), self.generate_assignment().into())
    }
}
