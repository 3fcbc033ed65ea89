//! Finds a shared library as the dynamic loader would, without running any of its code.

use std::ffi::OsStr;
use std::fs;
use std::path::{self, Path, PathBuf};
use std::process::Command;

/// Returns the absolute path of the file `name`. If there is none and `name` has no slash, searches `LD_LIBRARY_PATH`
/// and the system's directories. The result does not exist if the search fails.
pub fn find_library(name: &Path) -> PathBuf {
    let is_searched = !name.exists() && name.file_name() == Some(name.as_os_str());
    let found = is_searched.then(|| query_loader(name.as_os_str(), |_| {})).flatten();
    let path = found.as_deref().unwrap_or(name);
    path::absolute(path).unwrap_or_else(|_| path.to_owned())
}

/// Returns true if the loader resolves `soname` to the file at `path` without `LD_LIBRARY_PATH`.
pub fn is_installed(soname: &OsStr, path: &Path) -> bool {
    let installed = query_loader(soname, |command| _ = command.env_remove("LD_LIBRARY_PATH"));
    installed.is_some_and(|installed| fs::canonicalize(installed).ok() == fs::canonicalize(path).ok())
}

/// Uses the mode behind `ldd`, in which the loader prints `name => path (address)` for each library of a program,
/// and exits before any constructor runs. Any dynamically linked program serves.
fn query_loader(name: &OsStr, configure: impl FnOnce(&mut Command)) -> Option<PathBuf> {
    let mut command = Command::new("/bin/sh");
    command.args(["-c", ":"]).env("LD_TRACE_LOADED_OBJECTS", "1").env("LD_PRELOAD", name);
    configure(&mut command);
    let listing = String::from_utf8(command.output().ok()?.stdout).ok()?;
    let prefix = format!("\t{} => ", name.display());
    listing.lines().find_map(|line| Some(line.strip_prefix(&prefix)?.rsplit_once(" (0x")?.0.into()))
}
