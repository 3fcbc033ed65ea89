//! End-to-end tests of the `brolga` command.
//!
//! Commands run with CPU time and address space limits that only superlinear growth exceeds.

mod arguments;
mod build;
mod call_depth;
mod chapters;
mod check;
mod commit_limit;
mod diagnostics;
mod docs;
mod emit;
mod files;
mod generated_tests;
mod imports;
mod languages;
mod large_programs;
mod linking;
mod lox_stages;
mod memory;
mod natives;
mod output_files;
mod passes;
mod piped_repl;
mod profile;
mod remarks;
mod repl_inspection;
mod repl_optimization;
mod replayed_files;
mod runtime_errors;
mod saved_files;
mod signals;
mod standards;
mod streams;
mod terminal;
mod test_limits;
mod test_reports;
mod test_runner;
mod threads;
mod time_travel;
mod tui;

use std::fs::{self, File};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::{io, iter};

use tempfile::TempDir;

const MAX_CPU_SECONDS: u64 = 60;
const MAX_ADDRESS_SPACE_BYTES: u64 = 8 << 30;

/// A temporary working directory, which is also `HOME`.
struct TestDirectory(TempDir);

/// The exit status, standard output and standard error.
type ProcessOutput = (i32, String, String);

fn create_output(status: i32, output: &str, errors: &str) -> ProcessOutput {
    (status, output.to_owned(), errors.to_owned())
}

fn with_resource_limits(mut command: Command, bytes: u64) -> Command {
    let set_limit = |resource, limit| {
        // SAFETY: The limit is a valid structure.
        let result = unsafe { libc::setrlimit(resource, &libc::rlimit { rlim_cur: limit, rlim_max: limit }) };
        if result == 0 { Ok(()) } else { Err(io::Error::last_os_error()) }
    };
    // SAFETY: The closure makes only system calls.
    unsafe {
        command.pre_exec(move || {
            set_limit(libc::RLIMIT_CPU, MAX_CPU_SECONDS).and(set_limit(libc::RLIMIT_AS, bytes))
        })
    };
    command
}

fn run_to_completion(mut command: Command) -> ProcessOutput {
    let output = command.output().unwrap();
    let decode = |bytes| String::from_utf8(bytes).unwrap();
    (
        output.status.code().expect("the process is not killed by a signal"),
        decode(output.stdout),
        decode(output.stderr),
    )
}

impl TestDirectory {
    fn new() -> TestDirectory {
        TestDirectory(TempDir::new().unwrap())
    }

    fn with_file(self, name: &str, contents: impl AsRef<[u8]>) -> TestDirectory {
        let path = self.0.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
        self
    }

    fn with_symlink(self, name: &str, target: &str) -> TestDirectory {
        symlink(target, self.0.path().join(name)).unwrap();
        self
    }

    /// Returns `None` if there is no file named `name`.
    fn try_read_text(&self, name: &str) -> Option<String> {
        fs::read_to_string(self.0.path().join(name)).ok()
    }

    /// Builds `source`, and returns the commands that run it in memory, in the interpreter and as an executable.
    fn prepare_engines(&self, source: &str) -> [String; 3] {
        assert_eq!(self.run(&format!("brolga build {source} -o built")), create_output(0, "", ""));
        [format!("brolga {source}"), format!("brolga --interpret {source}"), "./built".to_owned()]
    }

    fn with_script(self, name: &str, commands: &str) -> TestDirectory {
        let directory = self.with_file(name, format!("#!/bin/sh\n{commands}\n"));
        fs::set_permissions(directory.0.path().join(name), PermissionsExt::from_mode(0o755)).unwrap();
        directory
    }

    /// Parses `line`, which has no quoting: optional `NAME=value` words, then `brolga` or a file in the directory, then
    /// arguments.
    fn create_command(&self, line: &str) -> Command {
        let mut words = line.split_whitespace().peekable();
        let variables: Vec<_> =
            iter::from_fn(|| words.next_if(|word| word.contains('='))?.split_once('=')).collect();
        let mut command = Command::new(match words.next().unwrap() {
            "brolga" => env!("CARGO_BIN_EXE_brolga").into(),
            executable => self.0.path().join(executable),
        });
        command.args(words).current_dir(self.0.path()).env("HOME", self.0.path()).env("TERM", "xterm");
        for inherited in ["XDG_STATE_HOME", "NO_COLOR", "CLICOLOR", "CLICOLOR_FORCE"] {
            command.env_remove(inherited);
        }
        command.envs(variables);
        command
    }

    /// Runs `line` with `argument`, which may contain spaces, at its end.
    fn run_with_argument(&self, line: &str, argument: &str) -> ProcessOutput {
        let mut command = self.create_command(line);
        command.arg(argument);
        run_to_completion(with_resource_limits(command, MAX_ADDRESS_SPACE_BYTES))
    }

    fn run(&self, line: &str) -> ProcessOutput {
        self.run_with_input("", line)
    }

    fn run_with_input(&self, input: impl AsRef<[u8]>, line: &str) -> ProcessOutput {
        let path = self.0.path().join("standard-input");
        fs::write(&path, input).unwrap();
        let mut command = self.create_command(line);
        command.stdin(File::open(path).unwrap());
        run_to_completion(with_resource_limits(command, MAX_ADDRESS_SPACE_BYTES))
    }
}
