//! The standard streams, with blocking behaviour even if another process has set `O_NONBLOCK` on them.
//!
//! That flag is shared by every process that has the stream open, so these wait in `poll` instead of clearing it.

use std::ffi::{c_char, c_int, c_short, c_ulong};
use std::fs::File;
use std::io::{self, BufRead, ErrorKind, Read, StdinLock, Write};
use std::mem::ManuallyDrop;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, FromRawFd, RawFd};

const STDOUT_FILENO: RawFd = 1;
const POLLIN: c_short = 1;
const POLLOUT: c_short = 4;
const POLLNVAL: c_short = 0x20;
const O_RDONLY: c_int = 0;
const O_RDWR: c_int = 2;
const FIONBIO: c_ulong = 0x5421;

#[repr(C)]
struct PollFd {
    fd: RawFd,
    events: c_short,
    revents: c_short,
}

unsafe extern "C" {
    fn poll(fds: *mut PollFd, count: c_ulong, timeout: c_int) -> c_int;
    fn open(path: *const c_char, flags: c_int, ...) -> c_int;
    fn ioctl(fd: RawFd, request: c_ulong, ...) -> c_int;
}

/// Standard input, through the buffer of [`io::Stdin`].
#[inline]
pub fn stdin() -> Blocking<StdinLock<'static>> {
    Blocking(io::stdin().lock())
}

/// Standard output, unbuffered. Unlike [`io::Stdout`], it reports `EBADF`.
pub fn stdout() -> Blocking<RawStdout> {
    // SAFETY: `ManuallyDrop` never closes the descriptor.
    Blocking(RawStdout(ManuallyDrop::new(unsafe { File::from_raw_fd(STDOUT_FILENO) })))
}

pub fn stderr() -> Blocking<io::Stderr> {
    Blocking(io::stderr())
}

/// Opens `/dev/null` on each closed standard descriptor, so that no file opened later gets its number. Standard
/// output is opened read-only, so that writes still fail with `EBADF`.
///
/// A Rust program must call this before `main`, as `std` would open a closed standard output for writing.
pub extern "C" fn reserve_closed_descriptors() {
    let mut descriptors = [0, 1, 2].map(|fd| PollFd { fd, events: 0, revents: 0 });
    _ = poll_descriptors(&mut descriptors, 0);
    for closed in descriptors.iter().filter(|descriptor| descriptor.revents & POLLNVAL != 0) {
        // SAFETY: The path ends in NUL. `open` returns the lowest free descriptor, which is `closed.fd`.
        unsafe { open(c"/dev/null".as_ptr(), if closed.fd == STDOUT_FILENO { O_RDONLY } else { O_RDWR }) };
    }
}

/// Clears `O_NONBLOCK` for every process that shares `stream`. It is only for code that cannot use [`Blocking`].
pub fn clear_nonblocking(stream: impl AsFd) {
    let is_nonblocking: c_int = 0;
    // SAFETY: `FIONBIO` reads one `int`.
    unsafe { ioctl(stream.as_fd().as_raw_fd(), FIONBIO, &raw const is_nonblocking) };
}

fn poll_descriptors(descriptors: &mut [PollFd], timeout_ms: c_int) -> io::Result<()> {
    // SAFETY: The pointer and the count describe one slice.
    let status = unsafe { poll(descriptors.as_mut_ptr(), descriptors.len() as c_ulong, timeout_ms) };
    if status < 0 { Err(io::Error::last_os_error()) } else { Ok(()) }
}

pub struct RawStdout(ManuallyDrop<File>);

impl AsFd for RawStdout {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.0.as_fd()
    }
}

impl Write for RawStdout {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// A stream that waits until its descriptor is ready instead of failing with `EAGAIN`.
pub struct Blocking<Stream>(pub Stream);

impl<Stream: AsFd> Blocking<Stream> {
    /// Repeats `operation` while it would block. A signal during the wait returns `Interrupted`.
    #[inline]
    fn retry_when_ready<T>(
        &mut self,
        events: c_short,
        mut operation: impl FnMut(&mut Stream) -> io::Result<T>,
    ) -> io::Result<T> {
        loop {
            match operation(&mut self.0) {
                Err(error) if error.kind() == ErrorKind::WouldBlock => {
                    let fd = self.0.as_fd().as_raw_fd();
                    poll_descriptors(&mut [PollFd { fd, events, revents: 0 }], -1)?;
                }
                result => return result,
            }
        }
    }
}

impl<Stream: AsFd + BufRead> Blocking<Stream> {
    /// Fills the buffer if it is empty, and returns its first byte and its length.
    #[inline]
    pub(crate) fn peek_buffer(&mut self) -> io::Result<(Option<u8>, usize)> {
        self.retry_when_ready(POLLIN, |stream| {
            stream.fill_buf().map(|buffer| (buffer.first().copied(), buffer.len()))
        })
    }
}

impl<Stream: AsFd + Read> Read for Blocking<Stream> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.retry_when_ready(POLLIN, |stream| stream.read(buffer))
    }
}

impl<Stream: AsFd + BufRead> BufRead for Blocking<Stream> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        // At end of file, a second read of a terminal would wait for more input.
        if self.peek_buffer()?.1 == 0 { Ok(&[]) } else { self.0.fill_buf() }
    }

    #[inline]
    fn consume(&mut self, byte_count: usize) {
        self.0.consume(byte_count);
    }
}

impl<Stream: AsFd + Write> Write for Blocking<Stream> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.retry_when_ready(POLLOUT, |stream| stream.write(bytes))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.retry_when_ready(POLLOUT, Stream::flush)
    }
}
