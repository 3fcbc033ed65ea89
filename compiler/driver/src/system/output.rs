//! Writes output files. Every write is atomic, and none replaces an input.

use std::fs::{self, File, Metadata, Permissions};
use std::io::{self, Read};
use std::os::fd::AsFd;
use std::os::unix::fs::{MetadataExt, PermissionsExt, fchown};
use std::path::{Path, PathBuf};

use brolga_runtime::files::{Destination, get_directory, resolve_destination};
use tempfile::NamedTempFile;

use crate::Error;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum OutputKind {
    Data,
    Executable,
    /// Contains user input, so only the owner has access.
    Private,
}

impl OutputKind {
    fn default_mode(self) -> u32 {
        match self {
            OutputKind::Data => 0o666,
            OutputKind::Executable => 0o777,
            OutputKind::Private => 0o600,
        }
    }

    /// Returns the mode of a file that replaces one with `old_mode`.
    fn derive_mode(self, old_mode: u32) -> u32 {
        match self {
            OutputKind::Data => old_mode & 0o777,
            OutputKind::Executable if old_mode & 0o111 == 0 => old_mode & 0o666 | (old_mode & 0o444) >> 2,
            OutputKind::Executable => old_mode & 0o777,
            OutputKind::Private => self.default_mode(),
        }
    }
}

/// An output path that is not one of the command's inputs.
pub struct OutputFile {
    path: PathBuf,
    kind: OutputKind,
}

impl OutputFile {
    /// Fails if `path` is the same regular file as standard input or one of `inputs`, or if writing it would replace
    /// the file that standard output or error is redirected to. It compares inodes, so hard and symbolic links count.
    pub fn new(
        path: &Path,
        kind: OutputKind,
        inputs: impl IntoIterator<Item: AsRef<Path>>,
    ) -> Result<OutputFile, Error> {
        let get_inode = |file: io::Result<Metadata>| {
            file.ok().filter(Metadata::is_file).map(|file| (file.dev(), file.ino()))
        };
        let output = OutputFile { path: path.to_owned(), kind };
        if let Some(inode) = get_inode(fs::metadata(path)) {
            let is_output = |file| get_inode(file) == Some(inode);
            if inputs.into_iter().map(fs::metadata).chain([read_metadata(io::stdin())]).any(is_output) {
                return Err(Error::OutputIsInput(output.path));
            }
            let is_redirected =
                [read_metadata(io::stdout()), read_metadata(io::stderr())].into_iter().any(is_output);
            // A descriptor such as `/dev/stdout` is written as a stream, and is not replaced.
            if is_redirected && output.resolve_path().is_ok() {
                return Err(Error::OutputIsStandardStream(output.path));
            }
        }
        Ok(output)
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Opens the output if it is a device, a FIFO or a file descriptor, none of which can be replaced.
    pub fn open_stream(&self) -> Result<Option<File>, Error> {
        self.with_context(|| match resolve_destination(&self.path)? {
            Destination::Path(_) => Ok(None),
            Destination::Descriptor(file) => Ok(Some(file)),
            Destination::Special => File::options().write(true).open(&self.path).map(Some),
        })
    }

    /// Writes `contents`, and returns the open file. After an error, a regular file has its old contents.
    pub fn write(&self, mut contents: impl Read) -> Result<File, Error> {
        if let Some(mut stream) = self.open_stream()? {
            return self.with_context(|| io::copy(&mut contents, &mut stream).map(|_| stream));
        }
        self.with_context(|| {
            let path = self.resolve_path()?;
            let old = fs::metadata(&path).ok();
            if old.as_ref().is_some_and(|old| old.permissions().readonly()) {
                return Err(io::ErrorKind::PermissionDenied.into());
            }
            Ok(self.write_temporary(&path, old, contents)?.persist(&path)?)
        })
    }

    /// Writes a regular file after renaming an existing `NAME.EXT` to `NAME.1.EXT`, or to the lowest unused
    /// number. Returns the open file and that backup's path.
    pub fn write_with_backup(&self, contents: impl Read) -> Result<(File, Option<PathBuf>), Error> {
        self.with_context(|| {
            let path = self.resolve_path()?;
            let (mut temporary, mut backup) = (self.write_temporary(&path, None, contents)?, None);
            // A concurrent process may create `path` at any time.
            loop {
                match temporary.persist_noclobber(&path) {
                    Ok(file) => return Ok((file, backup)),
                    Err(failed) if failed.error.kind() == io::ErrorKind::AlreadyExists => {
                        temporary = failed.file;
                        backup = rename_to_backup(&path)?.or(backup);
                    }
                    Err(failed) => return Err(failed.error),
                }
            }
        })
    }

    fn with_context<T>(&self, operation: impl FnOnce() -> io::Result<T>) -> Result<T, Error> {
        operation().map_err(|cause| Error::Unwritable { path: self.path.clone(), cause })
    }

    fn resolve_path(&self) -> io::Result<PathBuf> {
        match resolve_destination(&self.path)? {
            Destination::Path(path) => Ok(path),
            _ => Err(io::Error::other("it is not a regular file")),
        }
    }

    /// Writes `contents` to a temporary file beside `path`, with the owner and permissions of `old`.
    fn write_temporary(
        &self,
        path: &Path,
        old: Option<Metadata>,
        mut contents: impl Read,
    ) -> io::Result<NamedTempFile> {
        let mode = old.as_ref().map_or(self.kind.default_mode(), |old| self.kind.derive_mode(old.mode()));
        let mut temporary = tempfile::Builder::new()
            .permissions(Permissions::from_mode(mode))
            .tempfile_in(get_directory(path)?)
            // The full error would name the temporary file.
            .map_err(|cause| cause.kind())?;
        if let Some(old) = old.filter(|_| self.kind != OutputKind::Private) {
            // Only a member may assign the group, and only root the owner.
            _ = fchown(&temporary, None, Some(old.gid()));
            _ = fchown(&temporary, Some(old.uid()), None);
            // The umask applies only to a new file.
            temporary.as_file().set_permissions(Permissions::from_mode(mode))?;
        }
        io::copy(&mut contents, temporary.as_file_mut())?;
        Ok(temporary)
    }
}

fn read_metadata(stream: impl AsFd) -> io::Result<Metadata> {
    File::from(stream.as_fd().try_clone_to_owned()?).metadata()
}

/// Returns the new path, or `None` if another process has renamed `path` first.
fn rename_to_backup(path: &Path) -> io::Result<Option<PathBuf>> {
    let mut number = 0_u64;
    let backup = loop {
        number += 1;
        let candidate = path
            .with_extension(number.to_string())
            .with_added_extension(path.extension().unwrap_or_default());
        // Creating the file reserves its name, because `rename` replaces its destination.
        match File::create_new(&candidate) {
            Ok(_) => break candidate,
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {}
            Err(error) => return Err(error),
        }
    };
    let Err(error) = fs::rename(path, &backup) else { return Ok(Some(backup)) };
    fs::remove_file(backup)?;
    if error.kind() == io::ErrorKind::NotFound { Ok(None) } else { Err(error) }
}
