//! The state of the generator within one kernel, and the expressions over its variables.

use fastrand::Rng;

use super::syntax::{RecordSyntax, Syntax};
use crate::generate::random::RandomChoice;

const CONSTANTS: &[&str] = &["0", "1", "1", "2", "3", "5", "7", "12"];
/// The maximum number of statements that one call site executes, over all iterations of the loops around it.
const MAX_CALL_COST: usize = 150;

#[derive(Clone)]
pub struct Callee {
    pub name: String,
    /// Whether it takes a holder as its third argument and returns a record, instead of a number.
    pub is_factory: bool,
    /// An estimate of the number of statements that one call executes.
    pub cost: usize,
}

pub struct BodyGenerator<'a> {
    pub random: &'a mut Rng,
    pub syntax: &'a Syntax,
    pub record_syntax: Option<&'a RecordSyntax>,
    pub mutates_records: bool,
    pub callees: &'a [Callee],
    /// The assignable numeric variables.
    pub numbers: Vec<String>,
    /// The variables that usually hold small integers: `n`, then the counters of the enclosing loops.
    pub counters: Vec<String>,
    pub records: Vec<String>,
    pub allows_loops: bool,
    pub nesting: usize,
    pub statement_budget: usize,
    /// How many times the current statement executes in one call.
    pub frequency: usize,
    pub cost: usize,
}

impl BodyGenerator<'_> {
    pub fn choose_number(&mut self) -> String {
        self.random.choose_from(&self.numbers)
    }

    pub fn choose_constant(&mut self) -> String {
        self.random.choose_from(CONSTANTS).to_owned()
    }

    /// Returns the counter of the innermost loop, or `n` outside loops.
    pub fn get_counter(&self) -> String {
        self.counters[self.counters.len() - 1].clone()
    }

    pub fn generate_operand(&mut self) -> String {
        match self.random.u32(..10) {
            0 => self.choose_constant(),
            1 | 2 => self.random.choose_from(&self.counters),
            _ => self.choose_number(),
        }
    }

    pub fn generate_sum(&mut self) -> String {
        let operator = self.random.choose_from(&["+", "-"]);
        format!("{} {operator} {}", self.choose_number(), self.generate_operand())
    }

    pub fn generate_arithmetic(&mut self) -> String {
        let factor = self.random.choose_from(self.syntax.factors);
        match self.random.u32(..4) {
            0 => self.generate_sum(),
            1 => format!("({}) * {factor} + {}", self.generate_sum(), self.choose_constant()),
            _ => format!("{} * {factor} + {}", self.choose_number(), self.generate_operand()),
        }
    }

    pub fn generate_condition(&mut self) -> String {
        let operator = self.random.choose_from(&["<", ">"]);
        if self.random.bool() {
            format!("{} {operator} {}", self.get_counter(), self.random.u32(1..4))
        } else {
            format!("{} {operator} {}", self.choose_number(), self.generate_operand())
        }
    }

    /// Returns a call of an earlier kernel, unless all are too expensive at the current frequency.
    pub fn generate_call(&mut self, is_factory: bool) -> Option<String> {
        let is_candidate = |callee: &&Callee| {
            callee.is_factory == is_factory && callee.cost * self.frequency <= MAX_CALL_COST
        };
        let candidates: Vec<&Callee> = self.callees.iter().filter(is_candidate).collect();
        let callee = self.random.choice(candidates)?;
        self.cost += callee.cost * self.frequency;
        let holder = if is_factory { ", holder" } else { "" };
        Some(format!("{}({}, {}{holder})", callee.name, self.get_counter(), self.generate_operand()))
    }
}
