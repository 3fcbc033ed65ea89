//! Rewrites the short forms of the command line, which clap cannot express, and parses it.

use std::env;
use std::ffi::{OsStr, OsString};
use std::path::Path;

use clap::error::ErrorKind;
use clap::{Args, Parser, Subcommand};

use crate::arguments::{Arguments, Command, LEVEL_NAMES, Run};
use crate::failure::Failure;

impl Arguments {
    pub fn from_command_line() -> Result<Command, Failure> {
        if let Some(command) = parse_debugger_command() {
            return Ok(command);
        }
        let mut raw_arguments: Vec<OsString> = env::args_os().skip(1).collect();
        let has_subcommand = raw_arguments.first().is_some_and(|first| is_subcommand_name(first));
        if !has_subcommand && let Some(index) = find_program_arguments(&raw_arguments) {
            raw_arguments.insert(index, "--".into());
        }
        let raw_arguments: Vec<OsString> = expand_bare_level_flag(raw_arguments.into_iter()).collect();
        let parse = |default_subcommand: Option<&str>| {
            let start = ["brolga"].into_iter().chain(default_subcommand).map(OsString::from);
            Arguments::try_parse_from(start.chain(raw_arguments.iter().cloned())).map(|parsed| parsed.command)
        };
        Ok(match parse((!has_subcommand).then_some("run")) {
            Err(error) if !has_subcommand && error.kind() == ErrorKind::MissingRequiredArgument => {
                parse(Some("repl"))?
            }
            parsed => parsed?,
        })
    }
}

/// Returns true if `argument` is a subcommand, or an alphabetic word that is not a file and so may be a misspelt one.
fn is_subcommand_name(argument: &OsStr) -> bool {
    let Some(word) = argument.to_str() else { return false };
    let is_alphabetic = word.chars().all(char::is_alphabetic);
    ["-h", "--help", "-V", "--version", "help"].contains(&word)
        || is_alphabetic && (Command::has_subcommand(word) || !Path::new(word).is_file())
}

/// Returns the index of the program's first argument in `brolga FILE ARGS...`: the first word after the file that is not
/// an option of `run`. Returns `None` if there is none before `--`.
fn find_program_arguments(words: &[OsString]) -> Option<usize> {
    if words.len() < 2 {
        return None;
    }
    let run = Run::augment_args(clap::Command::new("run"));
    let find_long_option = |name: &str| run.get_arguments().find(|option| option.get_long() == Some(name));
    let (mut has_file, mut index) = (false, 0);
    loop {
        let word = words.get(index).filter(|word| *word != "--")?.to_string_lossy();
        let (name, has_value) = word.split_once('=').map_or((&*word, false), |(name, _)| (name, true));
        if let Some(option) = name.strip_prefix("--").and_then(find_long_option) {
            index += usize::from(option.get_action().takes_values() && !has_value);
        } else if !has_file {
            has_file = word == "-" || !word.starts_with('-');
        } else if !is_short_option(&word) {
            return Some(index);
        }
        index += 1;
    }
}

/// Returns true if `word` is `-g`, `-O` with an optional level, or both in one word, as in `-gO0` and `-O=0`.
fn is_short_option(word: &str) -> bool {
    let level = word.strip_prefix("-gO").or_else(|| word.strip_prefix("-O"));
    ["-g", "-O"].contains(&word)
        || level.is_some_and(|level| LEVEL_NAMES.contains(&level.strip_prefix('=').unwrap_or(level)))
}

/// Parses `brolga gdb` and `brolga lldb` without clap, so that their arguments are forwarded verbatim, including `--`
/// and `-O`.
fn parse_debugger_command() -> Option<Command> {
    let mut raw_arguments = env::args_os().skip(1);
    let (name, arguments): (_, Vec<_>) = (raw_arguments.next()?, raw_arguments.collect());
    match name.to_str()? {
        _ if arguments == ["--help"] || arguments == ["-h"] => None,
        "gdb" => Some(Command::Gdb { arguments }),
        "lldb" => Some(Command::Lldb { arguments }),
        _ => None,
    }
}

/// Rewrites `-O` as `-O2`, because clap would consume the next argument as its value.
fn expand_bare_level_flag(arguments: impl Iterator<Item = OsString>) -> impl Iterator<Item = OsString> {
    let mut is_past_options = false;
    arguments.map(move |argument| {
        is_past_options |= argument == "--";
        if argument == "-O" && !is_past_options { "-O2".into() } else { argument }
    })
}
