//! Real gdb and lldb on the programs in `testsuite/debuggers/`. A missing tool is a failure.

mod expressions;
mod failures;
mod gdb;
mod lldb;
mod objects;
mod optimized;
mod oracle;
mod perf;
mod structures;
mod watchpoints;

use std::fs::{self, File};
use std::path::Path;
use std::process::{Command, Stdio};

use tempfile::TempDir;

const BROLGA: &str = env!("CARGO_BIN_EXE_brolga");
const TESTSUITE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../testsuite");
const LEVELS: [&str; 3] = ["-O0", "-Og", "-O"];
/// The levels that keep every statement and variable.
const DEBUGGABLE_LEVELS: [&str; 2] = ["-O0", "-Og"];

/// A temporary directory with a copy of each program.
struct TestDirectory(TempDir);

impl TestDirectory {
    fn new() -> TestDirectory {
        let directory = TestDirectory(TempDir::new().unwrap());
        for entry in fs::read_dir(Path::new(TESTSUITE).join("debuggers")).unwrap().map(Result::unwrap) {
            fs::copy(entry.path(), directory.0.path().join(entry.file_name())).unwrap();
        }
        directory
    }

    /// Builds the executable `program`.
    fn with_executable(source: &str, level: &str) -> TestDirectory {
        let directory = TestDirectory::new();
        assert_eq!(directory.run_command(&["brolga", "build", level, source, "-o", "program"]), "");
        directory
    }

    /// Builds the executable `program` at `-O0` from `text`, which is written to the file `source`.
    fn with_source(source: &str, text: &str) -> TestDirectory {
        let directory = TestDirectory::new();
        fs::write(directory.0.path().join(source), text).unwrap();
        assert_eq!(directory.run_command(&["brolga", "build", source, "-o", "program"]), "");
        directory
    }

    /// Compiles `source` to `native.so`, with debug information.
    fn compile_native(&self, source: &str) {
        fs::write(self.0.path().join("native.c"), source).unwrap();
        let include_option = format!("-I{TESTSUITE}/../runtime/include");
        assert_eq!(
            self.run_command(&[
                "cc",
                "-g",
                "-shared",
                "-fPIC",
                &include_option,
                "native.c",
                "-o",
                "native.so"
            ]),
            ""
        );
    }

    /// Runs the command `words`, and returns its merged standard output and error.
    fn run_command(&self, words: &[&str]) -> String {
        let log = self.0.path().join("log");
        let file = File::create(&log).unwrap();
        let words: Vec<&str> =
            words.iter().map(|&word| if word == "brolga" { BROLGA } else { word }).collect();
        let mut command = Command::new(words[0]);
        command.args(&words[1..]).current_dir(self.0.path()).env("HOME", self.0.path()).stdin(Stdio::null());
        let status = command.stdout(file.try_clone().unwrap()).stderr(file).status();
        status.unwrap_or_else(|error| panic!("cannot run {}: {error}", words[0]));
        fs::read_to_string(log).unwrap()
    }

    /// Runs `transcript` in gdb. `launcher` is `gdb` or `brolga gdb`, and `target` holds the arguments after the
    /// options.
    fn assert_gdb_transcript(&self, launcher: &str, target: &str, transcript: &str) {
        let mut words: Vec<&str> = launcher.split(' ').chain(["-nx", "-batch"]).collect();
        let exchanges = parse_transcript(transcript);
        words.extend(exchanges.iter().flat_map(|(command, _)| ["-ex", "echo @@@\\n", "-ex", command]));
        words.extend(target.split(' '));
        let output = self.run_command(&words);
        assert_responses(&exchanges, output.split("@@@\n").skip(1).collect(), &output);
    }

    fn assert_lldb_transcript(&self, target: &str, transcript: &str) {
        self.assert_launched_lldb_transcript("brolga lldb", target, transcript);
    }

    /// `launcher` is `lldb` or `brolga lldb`.
    fn assert_launched_lldb_transcript(&self, launcher: &str, target: &str, transcript: &str) {
        let exchanges = parse_transcript(transcript);
        let mut words: Vec<&str> = launcher.split(' ').chain(["--no-lldbinit", "--batch"]).collect();
        // After a signal, lldb runs only the `--one-line-on-crash` commands.
        let mut option = "--one-line";
        for (command, patterns) in &exchanges {
            words.extend([option, command]);
            if patterns.iter().any(|pattern| pattern.contains("SIGTRAP")) {
                option = "--one-line-on-crash";
            }
        }
        words.extend(target.split(' '));
        let output = self.run_command(&words);
        let (_, session) = output.split_once("(lldb) target create").unwrap_or_else(|| panic!("{output}"));
        let is_transcript_command =
            |response: &&str| !response.starts_with("settings set") && !response.starts_with("quit");
        assert_responses(
            &exchanges,
            session.split("(lldb) ").skip(1).filter(is_transcript_command).collect(),
            &output,
        );
    }
}

/// A line after `> ` is a command. The lines up to the next are patterns for its output, in order.
fn parse_transcript(transcript: &str) -> Vec<(&str, Vec<&str>)> {
    let mut exchanges: Vec<(&str, Vec<&str>)> = Vec::new();
    for line in transcript.lines().map(str::trim).filter(|line| !line.is_empty()) {
        match line.strip_prefix("> ") {
            Some(command) => exchanges.push((command, Vec::new())),
            None => exchanges.last_mut().unwrap().1.push(line),
        }
    }
    exchanges
}

fn assert_responses(exchanges: &[(&str, Vec<&str>)], responses: Vec<&str>, output: &str) {
    assert_eq!(responses.len(), exchanges.len(), "{output}");
    for ((command, patterns), response) in exchanges.iter().zip(responses) {
        let mut lines = response.lines().map(|line| line.split_whitespace().collect::<Vec<_>>().join(" "));
        for pattern in patterns {
            assert!(
                lines.any(|line| matches_pattern(pattern, &line)),
                "`{command}` did not print `{pattern}`:\n{output}"
            );
        }
    }
}

/// Returns true if `line` matches `pattern`, in which `…` is a wildcard.
fn matches_pattern(pattern: &str, line: &str) -> bool {
    let Some((launcher, rest)) = pattern.split_once('…') else { return pattern == line };
    let Some(line) = line.strip_prefix(launcher) else { return false };
    (0..=line.len()).filter_map(|skipped| line.get(skipped..)).any(|line| matches_pattern(rest, line))
}
