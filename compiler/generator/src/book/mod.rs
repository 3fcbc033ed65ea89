//! Lox programs that jlox, clox and Brolga run alike, in the subset of the language that a chapter of the book has.

mod static_checks;

use brolga_frontends::Standard;
use brolga_frontends::lox::{parse, resolve};
use brolga_syntax::SourceFile;

use crate::program_tree::ProgramTree;
use crate::reference::{Execution, Frame, Termination};
use crate::{Feature, STACK_BYTES, generate, reference};

const ARITY_ERROR_PREFIX: &str = "Expected ";
/// The run-time errors that have the same text, and occur at the same point, in jlox and clox. Those of properties do not.
const PORTABLE_ERROR_PREFIXES: [&str; 5] =
    ["Operand", "Undefined variable", "Can only call", "Superclass must", ARITY_ERROR_PREFIX];

/// Returns the program for `seed`, which [`interpret`] accepts. Below [`Feature::Globals`], it is one `print` statement.
pub fn generate_program(seed: u64, max_feature: Feature) -> ProgramTree {
    generate::generate_program(
        seed,
        |random| generate::lox::book::generate_draft(random, max_feature),
        |source| interpret(source, max_feature),
    )
}

/// Runs `source`. The execution is aborted if the program is invalid, needs a feature after `max_feature`, or does
/// anything on which jlox, clox and Brolga differ.
pub fn interpret(source: &str, max_feature: Feature) -> Execution {
    stacker::grow(STACK_BYTES, || {
        let file = SourceFile::new("", source.to_owned());
        let Ok(script) = parse(&file, Standard::Book) else { return Execution::for_invalid_program() };
        let checked = resolve(&script, &|_| false).map_err(|errors| errors[0].span);
        if let Err(span) = checked.and_then(|_| static_checks::check_script(&file, &script, max_feature)) {
            let frame = Frame { function: String::new(), line: file.position(span.start).line as usize };
            return Execution { trace: vec![frame], ..Execution::for_invalid_program() };
        }
        let mut execution = reference::lox::interpret_portably(source);
        if matches!(&execution.termination, Termination::Failed(message) if !is_portable_error(message, max_feature))
        {
            execution.termination = Termination::Aborted;
        }
        execution
    })
}

fn is_portable_error(message: &str, max_feature: Feature) -> bool {
    // Until clox has initializers, a class accepts any arguments.
    let is_unchecked = max_feature == Feature::Fields && message.starts_with(ARITY_ERROR_PREFIX);
    max_feature >= Feature::Globals
        && !is_unchecked
        && PORTABLE_ERROR_PREFIXES.iter().any(|prefix| message.starts_with(prefix))
}
