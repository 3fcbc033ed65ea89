//! C's `stdout`. Output that goes through its buffer stays in order with a linked library's `printf`.

use std::ffi::{c_int, c_void};
use std::io;

unsafe extern "C" {
    static mut stdout: *mut c_void;
    fn fwrite(bytes: *const c_void, size: usize, count: usize, stream: *mut c_void) -> usize;
    fn fflush(stream: *mut c_void) -> c_int;
    fn ferror(stream: *mut c_void) -> c_int;
    fn clearerr(stream: *mut c_void);
}

pub fn write_all(bytes: &[u8]) -> io::Result<()> {
    // SAFETY: The pointer and the count describe one slice, and `stdout` is a valid stream.
    let written = unsafe { fwrite(bytes.as_ptr().cast(), 1, bytes.len(), stdout) };
    if written == bytes.len() { Ok(()) } else { Err(take_error()) }
}

/// Also fails if a linked library's own write or `fflush` has failed, which discards the buffered bytes.
pub fn flush() -> io::Result<()> {
    // SAFETY: `stdout` is a valid stream.
    if unsafe { fflush(stdout) == 0 && ferror(stdout) == 0 } { Ok(()) } else { Err(take_error()) }
}

/// Returns the cause of the failed write, and clears the stream's error indicator so that it is reported once.
fn take_error() -> io::Error {
    use io::ErrorKind::{BrokenPipe, FileTooLarge, QuotaExceeded, StorageFull};
    const EIO: i32 = 5;
    const EBADF: i32 = 9;
    let error = io::Error::last_os_error();
    // SAFETY: `stdout` is a valid stream.
    unsafe { clearerr(stdout) };
    // The stream does not store `errno`, which an unrelated call may have changed since a library's write.
    let is_write_error = matches!(error.kind(), BrokenPipe | FileTooLarge | QuotaExceeded | StorageFull)
        || matches!(error.raw_os_error(), Some(EIO | EBADF));
    if is_write_error { error } else { io::Error::other("a write to C's stdout failed") }
}
