//! `brolga lox`: a reference for each stage of the interpreters in *Crafting Interpreters*.

use std::path::PathBuf;

use brolga_driver::jlox::{Jlox, format_expression, format_tokens};
use brolga_driver::{Compilation, Cpu, Error, Libraries, OptLevel, Options, Recovery, with_deep_stack};
use brolga_syntax::Diagnostic;
use brolga_test_runner::{RECOVERY_VARIABLE, Stage};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, ValueHint};

use crate::failure::{COMPILE_ERROR, ExitStatus, Failure, SUCCESS, print_to_stdout};
use crate::input::read_program;

#[derive(Args)]
pub struct LoxArguments {
    stage: Stage,
    /// The program, or - for standard input
    #[arg(value_hint = ValueHint::FilePath)]
    file: PathBuf,
    /// Whose recovery from syntax errors to follow [default: $LOX_ERROR_RECOVERY, else jlox]
    #[arg(long, value_name = "INTERPRETER", value_parser = create_recovery_parser())]
    recovery: Option<Recovery>,
}

fn create_recovery_parser() -> impl TypedValueParser<Value = Recovery> {
    PossibleValuesParser::new(Recovery::ALL.map(Recovery::name))
        .map(|name| Recovery::from_name(&name).expect("clap accepts only the listed names"))
}

fn read_default_recovery() -> Result<Recovery, Failure> {
    let Some(name) = std::env::var_os(RECOVERY_VARIABLE) else { return Ok(Recovery::Jlox) };
    (name.to_str().and_then(Recovery::from_name))
        .ok_or_else(|| Failure::usage(&format!("{RECOVERY_VARIABLE} must be jlox or clox, not {name:?}")))
}

pub fn run_stage(arguments: &LoxArguments) -> Result<ExitStatus, Failure> {
    let recovery = arguments.recovery.map_or_else(read_default_recovery, Ok)?;
    let language = Jlox { is_expression: arguments.stage != Stage::Run, recovery }.into_language();
    let (name, text) = read_program(&arguments.file)?;
    let compilation = Compilation::new(language, &name, text, Libraries::default())?;
    let file = compilation.sources.first();
    let reject = |errors: Vec<Diagnostic>| {
        let format_error = |error| language.frontend.format_traditional_error(error, &compilation.sources);
        Failure::Message(
            COMPILE_ERROR,
            errors.iter().filter_map(format_error).map(|line| line + "\n").collect(),
        )
    };
    match arguments.stage {
        Stage::Tokenize => {
            let (tokens, errors) = format_tokens(file);
            print_to_stdout(tokens)?;
            if errors.is_empty() { Ok(SUCCESS) } else { Err(reject(errors)) }
        }
        Stage::Parse => {
            print_to_stdout(with_deep_stack(|| format_expression(file, recovery)).map_err(reject)?)
        }
        Stage::Evaluate | Stage::Run => {
            match compilation.run(Options { level: OptLevel::Full, debug_info: false, cpu: Cpu::Native }) {
                Err(Error::Rejected(errors)) => Err(reject(errors)),
                outcome => Ok(outcome?.status() as ExitStatus),
            }
        }
    }
}
