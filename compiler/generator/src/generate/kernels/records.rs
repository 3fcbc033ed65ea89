//! Statements that test escape analysis and SROA: aliasing, identity, and objects that escape on only some paths.

use super::body::BodyGenerator;
use super::syntax::RecordSyntax;
use crate::generate::random::RandomChoice;
use crate::program_tree::{Node, ProgramTree};

impl<'a> BodyGenerator<'a> {
    fn get_record_syntax(&self) -> &'a RecordSyntax {
        self.record_syntax.expect("only a language with records has record variables")
    }

    pub fn choose_record(&mut self) -> String {
        self.random.choose_from(&self.records)
    }

    pub fn generate_allocation(&mut self) -> String {
        (self.get_record_syntax().format_allocation)(&self.generate_operand(), &self.generate_operand())
    }

    pub fn generate_field(&mut self, record: &str) -> String {
        (self.get_record_syntax().format_field)(record, self.random.usize(..2))
    }

    pub fn generate_record_statement(&mut self, block: &mut ProgramTree) {
        let (syntax, record) = (self.syntax, self.choose_record());
        let node = match self.random.u32(..12) {
            0 => syntax.create_assignment(&record, &self.choose_record()),
            1 => syntax.create_assignment(&record, self.get_record_syntax().holder_slot),
            2 | 3 => self.generate_merge(),
            4 => self.generate_escape(),
            5 => self.generate_identity_test(&record),
            6 if self.mutates_records => {
                syntax.create_assignment(&self.generate_field(&record), &self.generate_sum())
            }
            7 | 8 => return self.generate_factory_call(block),
            9 => self.generate_update(&record),
            _ => {
                let value = format!("{} + {}", self.generate_field(&record), self.generate_operand());
                syntax.create_assignment(&self.choose_number(), &value)
            }
        };
        block.push(node);
    }

    /// Replaces `record` by a new record that is computed from its fields.
    fn generate_update(&mut self, record: &str) -> Node {
        let first = format!("{} + {}", self.generate_field(record), self.generate_operand());
        let value = (self.get_record_syntax().format_allocation)(&first, &self.generate_field(record));
        self.syntax.create_assignment(record, &value)
    }

    /// Returns a branch or a loop after which the same variables alias differently, depending on the path.
    pub fn generate_merge(&mut self) -> Node {
        let mut targets = self.records.clone();
        self.random.shuffle(&mut targets);
        targets.truncate(self.random.usize(2..4));
        if self.allows_loops && self.counters.len() == 1 && self.random.flip_percent(30) {
            return self.generate_loop(|generator| generator.generate_aliases(&targets));
        }
        let condition = self.generate_condition();
        self.syntax.create_if(&condition, self.generate_aliases(&targets), self.generate_aliases(&targets))
    }

    /// Assigns each of `targets` a new record, or the record of another target.
    fn generate_aliases(&mut self, targets: &[String]) -> ProgramTree {
        self.cost += targets.len() * self.frequency;
        let generate_assignment = |(index, target): (usize, &String)| match self.random.u32(..10) {
            0 => self.syntax.create_assignment(target, &self.random.choose_from(targets)),
            1 | 2 => self.generate_update(target),
            3..=6 if index > 0 => {
                self.syntax.create_assignment(target, &self.random.choose_from(&targets[..index]))
            }
            _ => self.syntax.create_assignment(target, &self.generate_allocation()),
        };
        targets.iter().enumerate().map(generate_assignment).collect()
    }

    /// Stores a record in the holder, on one path or on all.
    pub fn generate_escape(&mut self) -> Node {
        let store =
            self.syntax.create_assignment(self.get_record_syntax().holder_slot, &self.choose_record());
        if self.random.bool() {
            return store;
        }
        self.syntax.create_if(&self.generate_condition(), store.into(), ProgramTree::default())
    }

    fn generate_identity_test(&mut self, record: &str) -> Node {
        let other = if self.random.flip_percent(70) {
            self.get_record_syntax().holder_slot.to_owned()
        } else {
            self.choose_record()
        };
        self.syntax.create_print(&(self.syntax.format_equality)(record, &other))
    }

    /// Appends the assignment of a factory's result, or else of a new record, and usually a test of its identity.
    pub fn generate_factory_call(&mut self, block: &mut ProgramTree) {
        let record = self.choose_record();
        let value = self.generate_call(true).unwrap_or_else(|| self.generate_allocation());
        block.push(self.syntax.create_assignment(&record, &value));
        if self.random.flip_percent(80) {
            block.push(self.generate_identity_test(&record));
        }
    }
}
