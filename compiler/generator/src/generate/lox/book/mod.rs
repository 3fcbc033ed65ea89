//! Drafts for testing an implementation of the book's Lox. Between the general statements are scenarios for what such
//! implementations often get wrong: precedence, scopes, upvalues, `this` and `super`.

mod hierarchies;
mod precedence;
mod scopes;

use fastrand::Rng;

use super::kernel_syntax::SYNTAX;
use super::{Generator, PRELUDE, SIGNATURE_COUNT, ValueType};
use crate::Feature;
use crate::generate::RandomChoice;
use crate::generate::kernels::Kernels;
use crate::program_tree::{Node, ProgramTree};

pub fn generate_draft(random: &mut Rng, max_feature: Feature) -> ProgramTree {
    if max_feature < Feature::Globals {
        return precedence::generate_print(random, max_feature).mark_required().into();
    }
    let kernels = Kernels { record_syntax: SYNTAX.records.first(), ..Kernels::default() };
    let mut generator = Generator::new(random, &kernels, Some(max_feature));
    let mut script: ProgramTree = PRELUDE.iter().map(|&line| Node::new(line)).collect();
    for _ in 0..generator.random.usize(1..5) {
        match generator.random.u32(..5) {
            0 | 1 if max_feature >= Feature::Fields => generator.generate_hierarchy(&mut script),
            0..4 if max_feature >= Feature::Blocks => generator.generate_scopes(&mut script),
            _ => {
                script.nodes.extend((0..3).map(|_| precedence::generate_print(generator.random, max_feature)))
            }
        }
    }
    if generator.random.flip_percent(60) {
        generator.generate_general_statements(&mut script);
    }
    script
}

impl Generator<'_> {
    /// Appends few enough statements that the script usually stays within clox's limit on constants.
    fn generate_general_statements(&mut self, script: &mut ProgramTree) {
        self.statement_budget = 25;
        for ty in [ValueType::Number, ValueType::Any] {
            script.push(self.generate_variable_declaration(ty));
        }
        for signature in 0..if self.has_feature(Feature::Functions) { SIGNATURE_COUNT } else { 0 } {
            script.push(self.generate_function_declaration(signature));
        }
        for _ in 0..if self.has_feature(Feature::Fields) { self.random.usize(1..4) } else { 0 } {
            script.push(self.generate_class_declaration());
        }
        self.statement_budget += 10;
        script.nodes.extend(self.generate_statements(5..15).nodes);
        for variable in self.variables.clone() {
            self.generate_uses(&variable, script);
        }
    }
}
