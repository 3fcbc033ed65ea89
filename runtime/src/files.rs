//! Reads and writes whole files for a program, and resolves the destination of a write.

use std::ffi::{CString, c_char, c_int, c_void};
use std::fs::{self, File, Metadata};
use std::io::{self, ErrorKind, Read, Write};
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, FromRawFd};
use std::os::unix::fs::{FileExt, MetadataExt, OpenOptionsExt, fchown};
use std::path::{Path, PathBuf};
use std::{process, ptr};

use brolga_abi::files::{decode_file, describe_excess_length, format_read_error, format_write_error};

use crate::observe::Halt;
use crate::os;
use crate::stack::is_interrupt_pending;
use crate::stdio::Blocking;
use crate::streams::write_until_interrupted;

const O_RDONLY: c_int = 0;
const O_WRONLY: c_int = 1;
const O_NOCTTY: c_int = 0o400;
const O_CLOEXEC: c_int = 0o2_000_000;

unsafe extern "C" {
    fn open(path: *const c_char, flags: c_int, ...) -> c_int;
    fn flistxattr(fd: c_int, list: *mut c_void, size: usize) -> isize;
}

/// Returns the text of the file at `path`. Fails if it has more than `max_length` bytes.
pub fn read_file(path: &str, max_length: usize) -> Result<String, Halt> {
    let bytes =
        read_bytes(path, max_length).map_err(|error| convert_error(path, &error, format_read_error))?;
    decode_file(path, bytes, max_length).map_err(Halt::Fail)
}

/// Replaces the contents of the file at `path` with `text`. The caller must flush standard output first.
pub fn write_file(path: &str, text: &str) -> Result<(), Halt> {
    os::ignore_sigxfsz();
    write_bytes(path, text.as_bytes()).map_err(|error| convert_error(path, &error, format_write_error))
}

/// Returns the message of `error` without its error number.
pub fn describe_io_error(error: &io::Error) -> String {
    let message = error.to_string();
    message.split(" (os error ").next().unwrap_or_default().to_owned()
}

fn convert_error(path: &str, error: &io::Error, format_error: fn(&str, String) -> String) -> Halt {
    if is_interrupt_pending() {
        Halt::Interrupt
    } else {
        Halt::Fail(format_error(path, describe_io_error(error)))
    }
}

/// As [`File::open`], but an interrupt ends the wait for the other end of a FIFO.
fn open_existing(path: &str, access_mode: c_int) -> io::Result<File> {
    let path = CString::new(path).map_err(|_| io::Error::other("the path contains a NUL character"))?;
    loop {
        // SAFETY: The path ends in NUL, and nothing else owns the descriptor that `open` returns.
        unsafe {
            if let descriptor @ 0.. = open(path.as_ptr(), access_mode | O_NOCTTY | O_CLOEXEC) {
                return Ok(File::from_raw_fd(descriptor));
            }
        }
        let error = io::Error::last_os_error();
        if error.kind() != ErrorKind::Interrupted || is_interrupt_pending() {
            return Err(error);
        }
    }
}

/// A reader that fails once an interrupt is pending. [`Read::read_to_end`] would retry after `EINTR`.
struct Interruptible(File);

impl Read for Interruptible {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if is_interrupt_pending() { Err(ErrorKind::Other.into()) } else { self.0.read(buffer) }
    }
}

/// Reads at most one byte more than `max_length`.
fn read_bytes(path: &str, max_length: usize) -> io::Result<Vec<u8>> {
    let file = open_existing(path, O_RDONLY)?;
    let size = file.metadata()?.len() as usize;
    if size > max_length {
        return Err(io::Error::other(describe_excess_length(max_length)));
    }
    let mut bytes = Vec::new();
    bytes.try_reserve_exact(size)?;
    Interruptible(file).take(max_length as u64 + 1).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// What a write to a path reaches.
pub enum Destination {
    /// A regular file or none, at a path that is not a symbolic link.
    Path(PathBuf),
    /// An open file descriptor of this process, such as `/dev/stdout`.
    Descriptor(File),
    /// A device or a FIFO. A directory is also here, and fails to open.
    Special,
}

/// Follows symbolic links, dangling ones included.
pub fn resolve_destination(path: &Path) -> io::Result<Destination> {
    // This reports a loop of links, and a link that `fs.protected_symlinks` forbids following.
    let is_special = match fs::metadata(path) {
        Ok(metadata) => !metadata.is_file(),
        Err(error) if error.kind() == ErrorKind::NotFound => false,
        Err(error) => return Err(error),
    };
    let mut path = path.to_owned();
    while let Ok(target) = path.read_link() {
        let directory = get_directory(&path)?;
        if fs::canonicalize("/proc/self/fd").is_ok_and(|descriptors| descriptors == directory)
            && let Some(number) = path.file_name().and_then(|name| name.to_str()?.parse().ok())
        {
            // SAFETY: The descriptor is open, because `/proc/self/fd` lists it.
            let descriptor = unsafe { BorrowedFd::borrow_raw(number) };
            // A duplicate shares the offset and `O_APPEND`, which opening the path again would not.
            return Ok(Destination::Descriptor(descriptor.try_clone_to_owned()?.into()));
        }
        path = directory.join(target);
    }
    Ok(if is_special { Destination::Special } else { Destination::Path(path) })
}

/// Returns the canonical path of the directory that contains `path`.
pub fn get_directory(path: &Path) -> io::Result<PathBuf> {
    // A bare file name has an empty parent.
    Path::new(".").join(path.parent().unwrap_or(path)).canonicalize()
}

fn write_bytes(path: &str, bytes: &[u8]) -> io::Result<()> {
    let target = match resolve_destination(Path::new(path))? {
        Destination::Path(target) => target,
        Destination::Descriptor(stream) => return write_stream(stream, bytes),
        Destination::Special => return write_stream(open_existing(path, O_WRONLY)?, bytes),
    };
    // Opening the file checks its permissions, which a rename would not.
    let file = match open_existing(path, O_WRONLY) {
        Err(error) if error.kind() == ErrorKind::NotFound => return create_file(&target, bytes),
        result => result?,
    };
    let metadata = file.metadata()?;
    if let Some(stream) = find_redirected_stream(&metadata) {
        return write_stream(stream, bytes);
    }
    // SAFETY: With a size of 0, the call only returns the size of the list.
    let has_extended_attributes = unsafe { flistxattr(file.as_raw_fd(), ptr::null_mut(), 0) } > 0;
    // A new inode would have neither the hard links nor the extended attributes, which include ACLs.
    if metadata.nlink() == 1 && !has_extended_attributes && try_replace_file(&target, &metadata, bytes)? {
        return Ok(());
    }
    overwrite_file(&file, metadata.len(), bytes)
}

fn write_stream(stream: File, bytes: &[u8]) -> io::Result<()> {
    let is_complete = write_until_interrupted(Blocking(stream), bytes)? == bytes.len();
    if is_complete { Ok(()) } else { Err(ErrorKind::Interrupted.into()) }
}

/// Returns standard output or standard error if it is redirected to `file`. Replacing that file would lose output.
fn find_redirected_stream(file: &Metadata) -> Option<File> {
    [io::stdout().as_fd(), io::stderr().as_fd()]
        .into_iter()
        .filter_map(|descriptor| descriptor.try_clone_to_owned().ok().map(File::from))
        .find(|stream| stream.metadata().is_ok_and(|it| (it.dev(), it.ino()) == (file.dev(), file.ino())))
}

/// Leaves no partial file after an error.
fn create_file(path: &Path, bytes: &[u8]) -> io::Result<()> {
    File::create(path)?.write_all(bytes).inspect_err(|_| _ = fs::remove_file(path))
}

/// Atomically replaces `path` with a file that has the owner and permissions of `old`. Returns false, with `path`
/// unchanged, if the directory or the ownership does not allow that.
fn try_replace_file(path: &Path, old: &Metadata, bytes: &[u8]) -> io::Result<bool> {
    let temporary_path = path.with_file_name(format!(".brolga-{}.tmp", process::id()));
    let Ok(mut temporary) = File::options().write(true).create_new(true).mode(0o600).open(&temporary_path)
    else {
        return Ok(false);
    };
    let has_same_access = fchown(&temporary, Some(old.uid()), Some(old.gid())).is_ok()
        && temporary.set_permissions(old.permissions()).is_ok();
    let result = if has_same_access {
        temporary.write_all(bytes).map(|()| fs::rename(&temporary_path, path).is_ok())
    } else {
        Ok(false)
    };
    if !matches!(result, Ok(true)) {
        _ = fs::remove_file(&temporary_path);
    }
    result
}

/// Writes in place. The bytes past `old_length` go first, so that a full disk leaves the old contents.
fn overwrite_file(file: &File, old_length: u64, bytes: &[u8]) -> io::Result<()> {
    let (prefix, suffix) = bytes.split_at(bytes.len().min(old_length as usize));
    file.write_all_at(suffix, old_length).inspect_err(|_| _ = file.set_len(old_length))?;
    file.write_all_at(prefix, 0)?;
    file.set_len(bytes.len() as u64)
}
