//! The generator and the reference interpreter of each language.

use fastrand::Rng;

use crate::program_tree::ProgramTree;
use crate::reference::Execution;
use crate::reference::stops::InspectionMode;
use crate::{generate, reference};

pub const STACK_BYTES: usize = 32 << 20;

pub struct Language {
    /// The value of `--lang`.
    pub name: &'static str,
    pub extension: &'static str,
    /// The prefix of a line comment.
    pub comment: &'static str,
    /// The standard input of each program.
    pub input: &'static str,
    pub repl: Option<ReplConventions>,
    generate_draft: fn(&mut Rng) -> ProgramTree,
    interpreter: fn(&str, InspectionMode) -> Execution,
}

/// How a REPL session differs from a run of the whole program.
#[derive(Clone, Copy)]
pub struct ReplConventions {
    /// The input that follows the program.
    pub last_input: &'static str,
    /// The REPL's own output after `last_input`.
    pub last_output: &'static str,
}

pub static LANGUAGES: &[Language] = &[
    Language {
        name: "lox",
        extension: "lox",
        comment: "//",
        input: "",
        repl: Some(ReplConventions { last_input: "", last_output: "" }),
        generate_draft: generate::lox::generate_draft,
        interpreter: reference::lox::interpret,
    },
    Language {
        name: "kaleidoscope",
        extension: "k",
        comment: "#",
        input: "",
        repl: Some(ReplConventions { last_input: "", last_output: "Evaluated to 0.000000\n" }),
        generate_draft: generate::kaleidoscope::generate_draft,
        interpreter: reference::kaleidoscope::interpret,
    },
    Language {
        name: "winzig",
        extension: "wz",
        comment: "#",
        input: reference::winzig::INPUT,
        repl: None,
        generate_draft: generate::winzig::generate_draft,
        interpreter: reference::winzig::interpret,
    },
    Language {
        name: "fun",
        extension: "fun",
        comment: "#",
        input: "",
        repl: Some(ReplConventions { last_input: "main()\n", last_output: "" }),
        generate_draft: generate::fun::generate_draft,
        interpreter: reference::fun::interpret,
    },
];

impl Language {
    pub fn from_name(name: &str) -> Option<&'static Language> {
        LANGUAGES.iter().find(|language| language.name == name)
    }

    /// Returns the program for `seed`. It is valid, and terminates within the limits of the reference interpreter.
    pub fn generate_program(&self, seed: u64) -> ProgramTree {
        generate::generate_program(seed, self.generate_draft, |source| self.interpret(source))
    }

    pub fn interpret(&self, source: &str) -> Execution {
        self.interpret_with_inspection(source, InspectionMode::Disabled)
    }

    /// Also records the expected debugger state at each stop.
    pub fn interpret_with_inspection(&self, source: &str, mode: InspectionMode) -> Execution {
        stacker::grow(STACK_BYTES, || (self.interpreter)(source, mode))
    }
}
