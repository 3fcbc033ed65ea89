//! Generates REPL transcripts, in which redefinitions and changes of type alternate with inputs that are optimised.
//!
//! Each node is one input. Inputs may fail.

mod fun;
mod kaleidoscope;
mod lox;

use fastrand::Rng;

use crate::program_tree::{Node, ProgramTree};

/// Starts each input that has a loop, and must therefore be optimised. The command reports whether it was.
pub const OPTIMIZED_INPUT_PREFIX: &str = ":time ";
/// The number of optimised inputs in a transcript.
const ROUND_COUNT: usize = 4;

/// Returns `None` if `language` has no REPL.
pub fn generate_transcript(language: &str, random: &mut Rng) -> Option<ProgramTree> {
    let generate_inputs = match language {
        "lox" => lox::generate_inputs,
        "fun" => fun::generate_inputs,
        "kaleidoscope" => kaleidoscope::generate_inputs,
        _ => return None,
    };
    Some(generate_inputs(random).into_iter().map(Node::new).collect())
}

/// Replaces each `$x` in `template` with the result of `expand_placeholder` for the character `x`.
fn expand_template(template: &str, mut expand_placeholder: impl FnMut(char) -> String) -> String {
    let mut parts = template.split('$');
    let mut text = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let placeholder = part.chars().next().expect("a placeholder has a name");
        text += &(expand_placeholder(placeholder) + &part[1..]);
    }
    text
}
