//! The implementation under test, and the commands that run a test on it.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::{fmt, io};

use clap::ValueEnum;

use crate::chapter::Stage;
use crate::discovery::Test;
use crate::mode::Mode;
use crate::process::{Ending, Launcher, Limits, ProcessResult};

/// A command to which a test's path is appended.
#[derive(Clone)]
pub struct CommandLine {
    name: String,
    words: Vec<OsString>,
}

impl CommandLine {
    pub fn parse(text: &str) -> Result<CommandLine, &'static str> {
        let words = shlex::split(text).filter(|words| !words.is_empty());
        let words = words.ok_or("expected a command, with its quotes closed")?;
        Ok(CommandLine { name: words[0].clone(), words: words.into_iter().map(OsString::from).collect() })
    }

    /// Returns `brolga lox STAGE`.
    pub fn for_stage(brolga: &Path, stage: Stage) -> CommandLine {
        let stage = stage.to_possible_value().expect("no stage is hidden");
        let words = vec![brolga.into(), "lox".into(), stage.get_name().into()];
        CommandLine { name: format!("lox {}", stage.get_name()), words }
    }
}

pub enum Implementation {
    Brolga { executable: PathBuf, modes: Vec<Mode> },
    Commands { interpreter: Option<CommandLine>, parser: Option<CommandLine> },
}

impl Implementation {
    /// Returns the engines that run `test`. REPL transcripts apply only to Brolga.
    pub fn list_engines(&self, test: &Test) -> Vec<Engine<'_>> {
        match self {
            Implementation::Brolga { executable, .. } if test.is_transcript => vec![Engine::Repl(executable)],
            Implementation::Brolga { executable, modes } => {
                modes.iter().map(|&mode| Engine::Compiler(executable, mode)).collect()
            }
            Implementation::Commands { .. } if test.is_transcript => Vec::new(),
            Implementation::Commands { interpreter, .. } => interpreter.iter().map(Engine::Command).collect(),
        }
    }

    /// Returns the engine that prints a test's tree. The interpreter is that only for a test that it does not run.
    pub fn find_tree_engine(&self, is_run: bool) -> Option<Engine<'_>> {
        match self {
            Implementation::Brolga { executable, .. } => Some(Engine::Tree(executable)),
            Implementation::Commands { interpreter, parser } => {
                parser.as_ref().or(interpreter.as_ref().filter(|_| !is_run)).map(Engine::Command)
            }
        }
    }
}

#[derive(Clone, Copy)]
pub enum Engine<'a> {
    Compiler(&'a Path, Mode),
    Repl(&'a Path),
    Tree(&'a Path),
    Command(&'a CommandLine),
}

impl Engine<'_> {
    pub fn run_test(
        self,
        test: &Test,
        input: &[u8],
        launcher: &Launcher,
        limits: Limits,
    ) -> io::Result<ProcessResult> {
        let run_brolga = |brolga: &Path, words: &[&str], paths: &[&Path]| {
            let options = ["--lang", test.language.name, "--std", test.language.standard.name()];
            let words = words.iter().chain(&options).map(OsStr::new);
            let words = [brolga.as_os_str()]
                .into_iter()
                .chain(words)
                .chain(paths.iter().map(|path| path.as_os_str()));
            launcher.run(words.map(OsString::from).collect(), input, limits)
        };
        match self {
            Engine::Compiler(brolga, mode) if mode.is_build() => {
                let temporary_directory = launcher.create_temporary_directory()?;
                let executable = temporary_directory.path().join("test");
                let build = run_brolga(
                    brolga,
                    &["build", mode.level_flag()],
                    &[Path::new("-o"), &executable, &test.path],
                )?;
                if !matches!(build.ending, Ending::Finished { wait_status: 0, .. }) {
                    return Ok(build);
                }
                let run = launcher.run(vec![executable.into()], input, limits)?;
                Ok(ProcessResult { duration: build.duration + run.duration, ..run })
            }
            Engine::Compiler(brolga, mode) if mode.is_interpreted() => {
                run_brolga(brolga, &["run", mode.level_flag(), "--interpret"], &[&test.path])
            }
            Engine::Compiler(brolga, mode) => run_brolga(brolga, &["run", mode.level_flag()], &[&test.path]),
            Engine::Repl(brolga) => run_brolga(brolga, &["repl"], &[]),
            Engine::Tree(brolga) => run_brolga(brolga, &["emit", "ast"], &[&test.path]),
            Engine::Command(command) => {
                launcher.run([&command.words[..], &[test.path.clone().into()]].concat(), input, limits)
            }
        }
    }
}

impl fmt::Display for Engine<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Engine::Compiler(_, mode) => {
                formatter.write_str(mode.to_possible_value().expect("no mode is hidden").get_name())
            }
            Engine::Repl(_) => formatter.write_str("repl"),
            Engine::Tree(_) => formatter.write_str("emit ast"),
            Engine::Command(command) => formatter.write_str(&command.name),
        }
    }
}
