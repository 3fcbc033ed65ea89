//! What the interpreters of *Crafting Interpreters* do after each chapter.

use brolga_driver::Recovery;
use brolga_generator::Feature;
use clap::ValueEnum;

/// The environment variable in which `--chapter` tells the tested program whose compile errors it expects.
pub const RECOVERY_VARIABLE: &str = "LOX_ERROR_RECOVERY";

const FIRST_CLOX_CHAPTER: u8 = 14;

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Stage {
    /// Print each token, as after chapter 4
    Tokenize,
    /// Print one expression's syntax tree, as after chapter 6
    Parse,
    /// Print one expression's value, as after chapter 7
    Evaluate,
    /// Run a program, as after chapter 13
    Run,
}

#[derive(Clone, Copy)]
pub struct Chapter {
    pub number: u8,
    pub stage: Stage,
    /// The last feature that the chapter's input may use.
    pub max_feature: Feature,
}

impl Chapter {
    pub fn parse(text: &str) -> Result<Chapter, &'static str> {
        let number = text.parse().unwrap_or(0);
        let (stage, max_feature) = match number {
            4 => (Stage::Tokenize, Feature::Inheritance),
            6 => (Stage::Parse, Feature::Strings),
            17 => (Stage::Evaluate, Feature::Arithmetic),
            18 => (Stage::Evaluate, Feature::Comparisons),
            7 | 19 | 20 => (Stage::Evaluate, Feature::Strings),
            21 => (Stage::Run, Feature::Globals),
            8 | 22 => (Stage::Run, Feature::Blocks),
            9 | 23 => (Stage::Run, Feature::ControlFlow),
            24 => (Stage::Run, Feature::Functions),
            10 => (Stage::Run, Feature::Closures),
            11 | 25 | 26 => (Stage::Run, Feature::Resolution),
            27 => (Stage::Run, Feature::Fields),
            12 | 28 => (Stage::Run, Feature::Methods),
            13 | 29 | 30 => (Stage::Run, Feature::Inheritance),
            5 => return Err("the book has no tests for this chapter; the interpreter is as after chapter 4"),
            14..=16 => {
                return Err(
                    "the book has no tests for this chapter; clox first evaluates source in chapter 17",
                );
            }
            _ => return Err("expected a chapter from 4 to 30"),
        };
        Ok(Chapter { number, stage, max_feature })
    }

    pub fn recovery(self) -> Recovery {
        if self.number < FIRST_CLOX_CHAPTER { Recovery::Jlox } else { Recovery::Clox }
    }
}
