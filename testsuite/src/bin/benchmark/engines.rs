//! The commands that run one benchmark.

use std::ffi::OsStr;
use std::path::Path;
use std::process::Command;
use std::{fs, io};

use crate::transpiler::{TargetLanguage, transpile};

/// As Brolga does, C must round each operation and wrap on overflow, and may use this processor's extensions.
const C_FLAGS: [&str; 4] = ["-ffp-contract=off", "-fwrapv", "-march=native", "-lm"];

pub struct Engine {
    pub name: String,
    pub is_peer: bool,
    pub command: Command,
}

/// Compiles `program` for each engine that needs it. Its peers run the `.js` or `.c` file beside it, or for Lox the
/// transpiled source.
pub fn prepare_engines(
    program: &Path,
    brolga: &Path,
    optimises: bool,
    temporary_directory: &Path,
) -> io::Result<Vec<Engine>> {
    let (level, c_level, node, bun, luajit) = if optimises {
        ("-O", "-O2", "node", "bun", "luajit")
    } else {
        ("-O0", "-O0", "node --jitless", "env BUN_JSC_useJIT=0 bun", "luajit -joff")
    };
    let executable = temporary_directory.join("built");
    run_build(create_command(brolga, ["build", level, "-o"]).args([&executable, program]))?;
    let mut run = create_command(brolga, ["run", level]);
    run.arg(program);
    let mut engines = vec![
        Engine { name: format!("run {level}"), is_peer: false, command: run },
        Engine { name: format!("build {level}"), is_peer: false, command: Command::new(executable) },
    ];

    let [mut javascript, c] = ["js", "c"].map(|extension| program.with_extension(extension));
    let lua = temporary_directory.join("transpiled.lua");
    if program.extension().is_some_and(|extension| extension == "lox") {
        let source = fs::read_to_string(program)?;
        javascript = temporary_directory.join("transpiled.js");
        fs::write(&javascript, transpile(&source, TargetLanguage::JavaScript)?)?;
        fs::write(&lua, transpile(&source, TargetLanguage::Lua)?)?;
    }
    for (name, script) in [(node, &javascript), (bun, &javascript), (luajit, &lua)]
        .into_iter()
        .filter(|(_, script)| script.exists())
    {
        let arguments: Vec<&str> = name.split(' ').collect();
        let mut command = create_command(arguments[0], &arguments[1..]);
        command.arg(script);
        engines.push(Engine { name: name.to_owned(), is_peer: true, command });
    }
    if c.exists() {
        let native = temporary_directory.join("native");
        run_build(create_command("clang", [c_level, "-o"]).args([&native, &c]).args(C_FLAGS))?;
        engines.push(Engine {
            name: format!("clang {c_level}"),
            is_peer: true,
            command: Command::new(native),
        });
    }
    Ok(engines)
}

/// Returns the name and version of each peer on the `PATH`, separated by commas.
pub fn read_peer_versions() -> io::Result<String> {
    let read_version = |(peer, option): (&str, &str)| {
        let output = Command::new(peer).arg(option).output();
        let output = output.map_err(|error| io::Error::other(format!("cannot run {peer}: {error}")))?;
        let text = String::from_utf8_lossy(&output.stdout);
        let mut words = text.split_whitespace().map(|word| word.trim_start_matches('v'));
        let version = words.find(|word| word.starts_with(|first: char| first.is_ascii_digit()));
        Ok(format!("{peer} {}", version.unwrap_or("of unknown version")))
    };
    let peers = [("node", "--version"), ("bun", "--version"), ("luajit", "-v"), ("clang", "--version")];
    Ok(peers.into_iter().map(read_version).collect::<io::Result<Vec<_>>>()?.join(", "))
}

fn create_command(program: impl AsRef<OsStr>, arguments: impl IntoIterator<Item: AsRef<OsStr>>) -> Command {
    let mut command = Command::new(program);
    command.args(arguments);
    command
}

fn run_build(command: &mut Command) -> io::Result<()> {
    if command.status()?.success() { Ok(()) } else { Err(io::Error::other(format!("{command:?} failed"))) }
}
