//! Compiles this crate and `brolga-abi` a second time, into the static library that is linked into executables.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

const LINKER_SCRIPT: &str = "merge-sections.ld";

fn main() {
    println!("cargo::rerun-if-changed=src");
    println!("cargo::rerun-if-changed=include");
    println!("cargo::rerun-if-changed={LINKER_SCRIPT}");
    println!("cargo::rustc-check-cfg=cfg(archive)");
    let read_variable = |name| env::var_os(name).unwrap_or_else(|| panic!("cargo did not set {name}"));
    let output_directory = PathBuf::from(read_variable("OUT_DIR"));

    let create_rustc_command = || {
        let mut command = Command::new(read_variable("RUSTC"));
        command.args([
            "--edition=2024",
            "--cap-lints=allow",
            "-Copt-level=3",
            "-Cpanic=abort",
            "-Ccodegen-units=1",
        ]);
        command.arg("--target").arg(read_variable("TARGET")).arg("--out-dir").arg(&output_directory);
        command
    };
    run_command(
        create_rustc_command()
            .arg(read_variable("DEP_BROLGA_ABI_CRATE_ROOT"))
            .args(["--crate-name=brolga_abi", "--crate-type=rlib"]),
    );
    // After link-time optimisation, one object holds the runtime and all that it uses of `std`.
    run_command(
        create_rustc_command()
            .args(["src/lib.rs", "--crate-name=brolga_runtime", "--crate-type=staticlib"])
            .args(["--cfg=archive", "--emit=obj,link", "-Clto=fat", "--extern=brolga_abi", "-L"])
            .arg(&output_directory),
    );
    // The debug information of `std` would triple the time that a link takes.
    run_command(
        Command::new("ld")
            .args(["--relocatable", "--strip-debug", "--script", LINKER_SCRIPT])
            .arg(output_directory.join("brolga_runtime.o"))
            // This supplies Rust's own `fmod`, so that most executables need not link the maths library.
            .arg(output_directory.join("libbrolga_runtime.a"))
            .arg("--output")
            .arg(output_directory.join("runtime.o")),
    );
    flatten_symbol_names(&output_directory);
    _ = fs::remove_file(output_directory.join("runtime.a"));
    run_command(Command::new("ar").args(["crsD", "runtime.a", "runtime.o"]).current_dir(&output_directory));
}

/// Renames `std::fs::read` to `std.fs.read`. A debugger matches the last component of a qualified name, so `break read`
/// would stop in the runtime as well as in the program's function.
fn flatten_symbol_names(directory: &Path) {
    let [mangled_names, demangled_names] = ["--no-demangle", "--demangle"].map(|option| {
        let mut command = Command::new("nm");
        command
            .args(["--defined-only", "--no-sort", "--portability", option, "runtime.o"])
            .current_dir(directory);
        String::from_utf8(run_command(&mut command)).expect("symbol names are UTF-8")
    });
    let (mut renames, mut name_counts) = (String::new(), HashMap::<String, u32>::new());
    // Each line is a name, a type letter, a value and an optional size.
    let mut symbols: Vec<(&str, &str)> = (mangled_names.lines().zip(demangled_names.lines()))
        .filter_map(|(mangled, demangled)| {
            let (name, attributes) = mangled.split_once(' ')?;
            Some((name, demangled.strip_suffix(attributes)?.trim_end()))
        })
        .filter(|(mangled, demangled)| mangled != demangled)
        .collect();
    symbols.sort_unstable();
    symbols.dedup();
    for (mangled, demangled) in symbols {
        let words = demangled.split(|character: char| !character.is_ascii_alphanumeric() && character != '_');
        let name = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join(".");
        let count = name_counts.entry(name.clone()).and_modify(|count| *count += 1).or_default();
        let suffix = if *count == 0 { String::new() } else { format!("${count}") };
        renames += &format!("{mangled} {name}{suffix}\n");
    }
    fs::write(directory.join("renames"), renames).expect("the output directory is writable");
    run_command(
        Command::new("objcopy").args(["--redefine-syms=renames", "runtime.o"]).current_dir(directory),
    );
}

/// Returns the standard output of `command`.
fn run_command(command: &mut Command) -> Vec<u8> {
    let output = command
        .stderr(Stdio::inherit())
        .output()
        .unwrap_or_else(|error| panic!("cannot run {command:?}: {error}"));
    assert!(output.status.success(), "{command:?} failed");
    output.stdout
}
