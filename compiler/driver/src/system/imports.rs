//! Loads imported files from the file system.

use std::collections::HashMap;
use std::fs::{self, File};
use std::path::{Component, Path, PathBuf};

use brolga_frontends::SourceLoader;
use brolga_runtime::files::describe_io_error;
use brolga_syntax::Sources;

use crate::{Error, read_source};

/// A file's identity is its canonical path, which survives an editor's replacing it during a REPL session.
#[derive(Default)]
pub(crate) struct FileLoader {
    /// The index in the sources of each file, by canonical path.
    indices: HashMap<PathBuf, usize>,
    /// The directory that each file's imports are relative to, by index. The default is the working directory.
    directories: HashMap<usize, PathBuf>,
}

impl FileLoader {
    /// Records that the source at `index` was read from `path`. A pipe or a device has no identity or directory.
    pub fn register_file(&mut self, index: usize, path: &Path) {
        let Some(canonical_path) = fs::canonicalize(path).ok().filter(|path| path.is_file()) else { return };
        // The imports of a symbolic link are beside its target.
        let location = if path.is_symlink() { &canonical_path } else { path };
        self.directories.insert(index, location.parent().unwrap_or(location).to_owned());
        self.indices.insert(canonical_path, index);
    }

    /// Makes the next import of each file at `first_index` or later read it again.
    pub fn forget_files(&mut self, first_index: usize) {
        self.indices.retain(|_, index| *index < first_index);
    }

    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.indices.keys().map(PathBuf::as_path)
    }
}

impl SourceLoader for FileLoader {
    fn load_file(
        &mut self,
        sources: &mut Sources,
        importer_index: usize,
        path: &str,
    ) -> Result<usize, String> {
        let path =
            self.directories.get(&importer_index).map_or(path.into(), |directory| directory.join(path));
        let canonical_path = fs::canonicalize(&path).map_err(|error| describe_io_error(&error))?;
        if let Some(&index) = self.indices.get(&canonical_path) {
            return Ok(index);
        }
        // Opening a FIFO would block, and a device may be endless.
        if !canonical_path.is_file() {
            let cause =
                if canonical_path.is_dir() { "it is a directory" } else { "it is not a regular file" };
            return Err(cause.to_owned());
        }
        let text = read_source("", File::open(&canonical_path)).map_err(|error| match error {
            Error::Unreadable { cause, .. } => describe_io_error(&cause),
            Error::Undecodable { cause, .. } => cause.to_string(),
            other => other.to_string(),
        })?;
        let (path, index) = (simplify_path(&path, &canonical_path), sources.files().len());
        sources.add(&path.to_string_lossy(), text).map_err(|error| error.to_string())?;
        self.register_file(index, &path);
        Ok(index)
    }
}

/// Removes each `.` and `NAME/..` from `path`. Returns `canonical_path` if a symbolic link makes that another file.
fn simplify_path(path: &Path, canonical_path: &Path) -> PathBuf {
    let mut simplified = PathBuf::new();
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir if simplified.file_name().is_some() => _ = simplified.pop(),
            _ => simplified.push(component),
        }
    }
    let is_same_file = fs::canonicalize(&simplified).is_ok_and(|path| path == canonical_path);
    if is_same_file { simplified } else { canonical_path.to_owned() }
}
