//! The file system of a program that is debugged without a trace.
//!
//! Writes stay in the replay process's memory. The first process to reach an operation on the real file system appends
//! its result to a log that all share, and later ones read it from there. Only one process runs at a time.

use std::fs::{self, File};
use std::io;
use std::os::fd::{AsRawFd, RawFd};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use brolga_abi::files::{decode_file, format_read_error, format_write_error};
use brolga_runtime::files::{self, Destination, describe_io_error, get_directory, resolve_destination};
use brolga_runtime::observe::Halt;
use rustc_hash::FxHashMap;
use rustix::fs::Access;
use rustix::io::Errno;

use super::file_result::{FileResult, append_file_result, decode_file_result};

pub struct FileSandbox {
    working_directory: PathBuf,
    log: File,
    /// The offset in `log` of this process's next entry.
    log_offset: u64,
    /// The canonical path for each path that the program has used.
    canonical_paths: FxHashMap<String, String>,
    /// For each path that the program has written, true if that is not a regular file.
    is_stream: FxHashMap<String, bool>,
    /// The text that a read returns for each file that the program has read or written, by canonical path.
    contents: FxHashMap<String, String>,
}

const STREAM_MARKER: &str = "stream";

impl FileSandbox {
    pub fn new(working_directory: &Path) -> io::Result<FileSandbox> {
        Ok(FileSandbox {
            working_directory: working_directory.to_owned(),
            log: tempfile::tempfile()?,
            log_offset: 0,
            canonical_paths: FxHashMap::default(),
            is_stream: FxHashMap::default(),
            contents: FxHashMap::default(),
        })
    }

    /// The descriptor that a replay process must keep open.
    pub fn log_descriptor(&self) -> RawFd {
        self.log.as_raw_fd()
    }

    pub fn read_file(&mut self, path: &str, max_length: usize) -> FileResult {
        let canonical_path = self.resolve_path(path)?;
        if let Some(text) = self.contents.get(&canonical_path) {
            return Ok(text.clone());
        }
        let text = self.run_once(|| {
            // Reading a FIFO or a device would consume its data, or block the session.
            if path != "/dev/null" && fs::metadata(path).is_ok_and(|file| !file.is_file() && !file.is_dir()) {
                let cause = "the debugger reads only regular files, so record the run and debug its trace";
                return Err(Halt::Fail(format_read_error(path, cause)));
            }
            files::read_file(path, max_length)
        })?;
        self.contents.insert(canonical_path, text.clone());
        Ok(text)
    }

    pub fn write_file(&mut self, path: &str, text: &str) -> Result<(), String> {
        let canonical_path = self.resolve_path(path)?;
        if !self.is_stream.contains_key(path) {
            let kind = self.run_once(|| {
                let is_stream = check_writable(Path::new(path))
                    .map_err(|error| Halt::Fail(format_write_error(path, describe_io_error(&error))))?;
                Ok(if is_stream { STREAM_MARKER } else { "" }.to_owned())
            })?;
            self.is_stream.insert(path.to_owned(), kind == STREAM_MARKER);
        }
        if !self.is_stream[path] {
            self.contents.insert(canonical_path, decode_file(path, text.into(), usize::MAX)?);
        }
        Ok(())
    }

    /// Returns the canonical form of `path`, or `path` itself if it names no regular file or possible new one.
    fn resolve_path(&mut self, path: &str) -> FileResult {
        if !self.canonical_paths.contains_key(path) {
            let canonicalize = || match resolve_destination(Path::new(path)).ok()? {
                Destination::Path(target) if !path.ends_with('/') => {
                    Some(get_directory(&target).ok()?.join(target.file_name()?).to_str()?.to_owned())
                }
                _ => None,
            };
            let canonical_path = self.run_once(|| Ok(canonicalize().unwrap_or_else(|| path.to_owned())))?;
            self.canonical_paths.insert(path.to_owned(), canonical_path);
        }
        Ok(self.canonical_paths[path].clone())
    }

    /// Returns the next entry of the log. If there is none yet, runs `operation` and appends its result.
    fn run_once(&mut self, operation: impl FnOnce() -> Result<String, Halt>) -> FileResult {
        let entry = self.read_or_append_entry(operation).map_err(|error| {
            format!("The debugger cannot provide file access: {}.", describe_io_error(&error))
        })?;
        self.log_offset += (size_of::<u64>() + entry.len()) as u64;
        decode_file_result(&entry).expect("a replay process is never interrupted").0
    }

    /// Each entry follows its length, which is written last.
    fn read_or_append_entry(&self, operation: impl FnOnce() -> Result<String, Halt>) -> io::Result<Vec<u8>> {
        let (mut length, entry_offset) = ([0; size_of::<u64>()], self.log_offset + size_of::<u64>() as u64);
        self.log.read_at(&mut length, self.log_offset)?;
        let mut entry = vec![0; u64::from_le_bytes(length) as usize];
        if entry.is_empty() {
            std::env::set_current_dir(&self.working_directory)?;
            append_file_result(&mut entry, operation().as_deref());
            self.log.write_all_at(&entry, entry_offset)?;
            self.log.write_all_at(&(entry.len() as u64).to_le_bytes(), self.log_offset)?;
        } else {
            self.log.read_exact_at(&mut entry, entry_offset)?;
        }
        Ok(entry)
    }
}

/// Fails as opening `path` for writing would, without opening it. Returns true if it is not a regular file.
fn check_writable(path: &Path) -> io::Result<bool> {
    let target = match resolve_destination(path)? {
        _ if path.is_dir() => return Err(Errno::ISDIR.into()),
        Destination::Path(target) => target,
        _ => return Ok(true),
    };
    rustix::fs::access(if target.exists() { target } else { get_directory(&target)? }, Access::WRITE_OK)?;
    Ok(false)
}
