//! Exports this crate's sources to the build script of `brolga-runtime`, which compiles them into its static library.

use std::path::PathBuf;
use std::{env, fs, io};

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=src");
    // Cargo updates metadata paths under `OUT_DIR` when a build directory is moved, but not paths into the package.
    let output_directory = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    for entry in fs::read_dir("src")? {
        let entry = entry?;
        fs::write(output_directory.join(entry.file_name()), fs::read(entry.path())?)?;
    }
    println!("cargo::metadata=crate_root={}", output_directory.join("lib.rs").display());
    Ok(())
}
