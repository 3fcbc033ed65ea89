//! Links an object with the runtime, through the system's C compiler.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use object::read::elf::ElfFile64;
use object::{Endianness, Object, ObjectSymbol};

use crate::error::{ObjectError, Result};
use crate::startup::{START, WRAPPED_MAIN};

/// Returns the executable's bytes. It will load each shared library in `load_paths` by that path, even if the library
/// has a SONAME.
pub fn link_executable(object: &[u8], libraries: &[PathBuf], load_paths: &[&Path]) -> Result<Vec<u8>> {
    let directory = tempfile::tempdir().map_err(ObjectError::TemporaryFile)?;
    let [program, runtime, output] =
        ["program.o", "runtime.a", "a.out"].map(|name| directory.path().join(name));
    fs::write(&program, object).map_err(ObjectError::TemporaryFile)?;
    fs::write(&runtime, brolga_runtime::ARCHIVE).map_err(ObjectError::TemporaryFile)?;
    let file = ElfFile64::<Endianness>::parse(object).expect("the back end writes ELF");
    let wraps_main = file.symbol_by_name(WRAPPED_MAIN).is_some();
    // Reading the maths library's symbols would add a quarter to the time of a link.
    let calls_c = file.symbols().any(|symbol| symbol.is_undefined() && symbol.name() != Ok(START));
    let mut linker = Command::new("cc");
    linker.args([&program, &runtime]);
    for (index, library) in libraries.iter().enumerate() {
        if load_paths.contains(&library.as_path()) {
            let stub = directory.path().join(format!("stub{index}.so"));
            write_stub_library(&stub, library)?;
            linker.arg("-Wl,--push-state,--no-as-needed").arg(stub).arg("-Wl,--pop-state");
        }
        linker.arg(library);
    }
    linker.args(wraps_main.then_some("-Wl,--wrap=main")).args(if calls_c || !libraries.is_empty() {
        &["-Wl,--as-needed", "-lm"][..]
    } else {
        &[]
    });
    run_linker(&mut linker, &output)?;
    fs::read(output).map_err(ObjectError::TemporaryFile)
}

/// Writes an empty shared library whose SONAME is the path `library`.
///
/// The linker records a library's SONAME in `DT_NEEDED`, and the loader searches only its own directories for that.
/// With the stub linked first, the loader opens `library` by its path, and then finds the real SONAME already loaded.
fn write_stub_library(stub: &Path, library: &Path) -> Result<()> {
    let mut linker = Command::new("cc");
    linker.args(["-shared", "-nostdlib", "-x", "assembler", "/dev/null"]);
    // `-Wl,` would split the path at commas.
    run_linker(linker.args(["-Xlinker", "-soname", "-Xlinker"]).arg(library), stub)
}

fn run_linker(linker: &mut Command, output: &Path) -> Result<()> {
    let linked = linker.arg("-o").arg(output).output().map_err(ObjectError::LinkerUnavailable)?;
    if !linked.status.success() {
        return Err(ObjectError::LinkFailed(String::from_utf8_lossy(&linked.stderr).trim_end().to_owned()));
    }
    Ok(())
}
