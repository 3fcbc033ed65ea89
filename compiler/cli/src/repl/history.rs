//! Saves the REPL's history file.

use std::fs::File;
use std::io;
use std::path::Path;

use brolga_driver::{OutputFile, OutputKind};
use rustyline::Config;
use rustyline::history::{FileHistory, History};
use tempfile::NamedTempFile;

/// Adds `entry` to the history at `path`. Rustyline's own `append` truncates a file that is at its size limit or
/// that another session has changed, so a failed write would lose every entry.
pub fn append_entry(path: &Path, entry: &str, config: &Config) -> rustyline::Result<()> {
    // The lock is on the directory, because each write replaces the file's inode.
    let directory = File::open(path.parent().unwrap_or(path))?;
    directory.lock()?;
    let mut history = FileHistory::with_config(config);
    if path.is_file() {
        history.load(path)?;
    }
    if history.add(entry)? {
        let encoded = NamedTempFile::new()?;
        history.save(encoded.path())?;
        OutputFile::new(path, OutputKind::Private, None::<&Path>)
            .and_then(|output| output.write(encoded))
            .map_err(io::Error::other)?;
    }
    Ok(())
}
