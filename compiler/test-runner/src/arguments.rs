//! The options of `brolga test`.

use std::num::{NonZeroU32, NonZeroUsize};
use std::path::{Path, PathBuf};
use std::time::Duration;

use brolga_driver::Language;
use clap::{Args, ValueHint};

use crate::chapter::{Chapter, Stage};
use crate::implementation::{CommandLine, Implementation};
use crate::language_options::{StandardArgument, create_language_parser};
use crate::mode::Mode;
use crate::report::Format;

pub const HELP: &str = "\
Examples:
  brolga test tests/
  brolga test --modes run,build-O --filter closure tests/
  brolga test --interpreter 'java -jar jlox.jar' --chapter 10 craftinginterpreters/test
  brolga test --interpreter ./clox --format junit craftinginterpreters/test > report.xml
  brolga test --interpreter ./clox --chapter 25 --generate 500
  brolga test --interpreter 'java winzigc -ast' --lang winzig winzig_test_programs

Expectations in comments, after // in Lox and # in the other languages:
  expect: TEXT                  The next line of standard output
  expect runtime error: TEXT    The program fails on this line with this message
  expect stderr: TEXT           The next line of standard error
  expect status: N              The exit status
  [line N] Error at 'x': TEXT   A compile error in Lox; without [line N], on this line
  nontest                       This file is not a test

Expectations in files beside NAME.lox, NAME.k, NAME.wz or NAME.fun:
  NAME.in      Standard input
  NAME.out     Standard output
  NAME.err     Compile errors, one `LINE: note` each; only the lines are compared
  NAME.tree    What `brolga emit ast` prints; a program that has nothing else is not run

A file such as NAME.lox.repl is a REPL transcript: lines that start with `> ` or `. ` are typed,
lines that start with `! ` are standard error, and the rest are standard output, after an optional `< `.
A last `! ...` stands for any further errors.";

#[derive(Args)]
pub struct Arguments {
    /// Test programs, or directories to search for them
    #[arg(required_unless_present_any = ["program_count", "supervisor"], value_name = "PATH", value_hint = ValueHint::AnyPath)]
    pub(crate) paths: Vec<PathBuf>,
    /// How to run each program [default: all; with --chapter or --generate, once with `brolga lox`]
    #[arg(long, value_delimiter = ',')]
    modes: Vec<Mode>,
    #[command(flatten)]
    pub(crate) std: StandardArgument,
    /// The language of the files that have no extension
    #[arg(long = "lang", value_name = "LANGUAGE", value_parser = create_language_parser())]
    pub(crate) language: Option<&'static Language>,
    /// Test another implementation: run CMD with each program's path added
    #[arg(long, value_name = "CMD", conflicts_with_all = ["modes", "standard"], value_parser = CommandLine::parse, value_hint = ValueHint::CommandString)]
    pub(crate) interpreter: Option<CommandLine>,
    /// Test another parser: run CMD with each program's path added, and expect the .tree file
    #[arg(long, value_name = "CMD", conflicts_with_all = ["modes", "standard", "chapter"], value_parser = CommandLine::parse, value_hint = ValueHint::CommandString)]
    parser: Option<CommandLine>,
    /// Test Lox as it stands after this chapter of Crafting Interpreters
    #[arg(long, value_name = "N", value_parser = Chapter::parse)]
    pub(crate) chapter: Option<Chapter>,
    /// Run only the tests whose path below PATH contains TEXT; may be repeated
    #[arg(long, value_name = "TEXT")]
    pub(crate) filter: Vec<String>,
    /// Leave out the tests whose path below PATH contains TEXT; may be repeated
    #[arg(long, value_name = "TEXT")]
    pub(crate) skip: Vec<String>,
    /// The format of the report, which goes to standard output
    #[arg(long, default_value = "text")]
    pub(crate) format: Format,
    /// Also list the tests that pass
    #[arg(short, long)]
    pub(crate) verbose: bool,
    /// Fail a run that takes longer than this
    #[arg(long, value_name = "SECONDS", default_value = "30", value_parser = parse_seconds)]
    pub(crate) timeout: Duration,
    /// Fail a run whose processes use more memory than this
    #[arg(long, value_name = "MEBIBYTES", default_value = "2048")]
    pub(crate) max_memory: NonZeroU32,
    /// How many tests to run at once [default: one for each processor]
    #[arg(short, long, value_name = "N")]
    pub(crate) jobs: Option<NonZeroUsize>,
    /// Run programs for another `brolga test`, as its supervisor process
    #[arg(long, hide = true)]
    pub(crate) supervisor: bool,
    #[command(flatten)]
    pub(crate) generation: GenerationArguments,
}

#[derive(Args)]
#[command(next_help_heading = "Generated programs")]
pub struct GenerationArguments {
    /// Run N generated Lox programs, and shrink each that fails to a small test
    #[arg(long = "generate", value_name = "N", conflicts_with_all = ["modes", "standard", "parser"])]
    pub program_count: Option<NonZeroU32>,
    /// The seed of the first program
    #[arg(long, value_name = "N", default_value_t = 0, requires = "program_count")]
    pub seed: u32,
    /// Stop generating after this many failures
    #[arg(long, value_name = "N", default_value = "10", requires = "program_count")]
    pub max_failures: NonZeroUsize,
    /// Where to write the shrunk tests
    #[arg(short, long = "output", value_name = "DIRECTORY", default_value = "generated", requires = "program_count", value_hint = ValueHint::DirPath)]
    pub output_directory: PathBuf,
}

fn parse_seconds(text: &str) -> Result<Duration, &'static str> {
    let duration = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    duration
        .filter(|duration| !duration.is_zero())
        .ok_or("expected a positive number of seconds, such as 30 or 0.5")
}

impl Arguments {
    pub(crate) fn tests_brolga(&self) -> bool {
        self.interpreter.is_none() && self.parser.is_none()
    }

    pub(crate) fn stage(&self) -> Stage {
        self.chapter.map_or(Stage::Run, |chapter| chapter.stage)
    }

    pub(crate) fn create_implementation(&self, brolga: &Path) -> Implementation {
        let follows_book = self.chapter.is_some() || self.generation.program_count.is_some();
        if !self.tests_brolga() {
            Implementation::Commands { interpreter: self.interpreter.clone(), parser: self.parser.clone() }
        } else if follows_book && self.modes.is_empty() || self.stage() != Stage::Run {
            Implementation::Commands {
                interpreter: Some(CommandLine::for_stage(brolga, self.stage())),
                parser: None,
            }
        } else {
            let modes = Mode::expand_all(if self.modes.is_empty() { &[Mode::All] } else { &self.modes });
            Implementation::Brolga { executable: brolga.to_owned(), modes }
        }
    }
}
