//! The expected results of a REPL session.

use std::collections::HashMap;

use super::Termination;
use crate::Language;

/// The results of the inputs before the first that is invalid, exceeds a limit, or ends the reference's run.
#[derive(Default)]
pub struct SessionResult {
    pub input_count: usize,
    pub output: Vec<u8>,
    /// The message of each run-time error.
    pub errors: Vec<String>,
}

impl SessionResult {
    pub fn compute(language: &Language, inputs: &[&str]) -> SessionResult {
        if language.name == "lox" {
            return super::lox::interpret_session(inputs);
        }
        // The other interpreters run a whole program, which ends at its first error.
        for input_count in (1..=inputs.len()).rev() {
            let execution = language.interpret(&convert_to_program(language, &inputs[..input_count]));
            if execution.termination == Termination::Finished {
                return SessionResult { input_count, output: execution.output, errors: Vec::new() };
            }
        }
        SessionResult::default()
    }
}

/// In Fun and Kaleidoscope, a new definition serves later inputs only. So the equivalent program has a name for each.
fn convert_to_program(language: &Language, inputs: &[&str]) -> String {
    let is_name_character = |character: char| character.is_alphanumeric() || character == '_';
    let mut names = HashMap::<&str, String>::new();
    let (mut definitions, mut statements) = (String::new(), String::new());
    for (index, input) in inputs.iter().enumerate() {
        let signature = ["fun ", "proc ", "def "].iter().find_map(|keyword| input.strip_prefix(keyword));
        let defined = signature.and_then(|signature| signature.split_once('(')).map(|(name, _)| name);
        names.extend(defined.map(|name| (name, format!("{name}v{index}"))));
        let text = if defined.is_some() { &mut definitions } else { &mut statements };
        for piece in format!("{input}\n").split_inclusive(|character| !is_name_character(character)) {
            let word = piece.trim_end_matches(|character| !is_name_character(character));
            text.extend([names.get(word).map_or(word, String::as_str), &piece[word.len()..]]);
        }
    }
    if language.name == "fun" {
        format!("{definitions}proc main() [\n{statements}]\n")
    } else {
        definitions + &statements
    }
}
