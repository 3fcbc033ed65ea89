//! Linux services that `std` lacks: virtual memory, resource limits and signals.

use std::cell::Cell;
use std::ffi::{c_int, c_long, c_void};
use std::ops::Range;
use std::time::{SystemTime, UNIX_EPOCH};
use std::{fs, io, ptr};

use crate::arch::{self, HUGE_PAGE_SIZE, PAGE_SIZE};

const PROT_NONE: c_int = 0;
const PROT_READ_WRITE: c_int = 3;
const MAP_PRIVATE_ANONYMOUS_NORESERVE: c_int = 0x4022;
const MADV_DONTNEED: c_int = 4;
const MADV_HUGEPAGE: c_int = 14;
const MADV_DONTDUMP: c_int = 16;
const MADV_DODUMP: c_int = 17;
const RLIMIT_DATA: c_int = 2;
const RLIMIT_AS: c_int = 9;
const SC_PHYS_PAGES: c_int = 85;
const SIGTRAP: c_int = 5;
const SIGABRT: c_int = 6;
const SIGPIPE: c_int = 13;
const SIGXFSZ: c_int = 25;
const SIG_IGN: usize = 1;

unsafe extern "C" {
    fn mmap(
        address: *mut c_void,
        size: usize,
        access: c_int,
        flags: c_int,
        fd: c_int,
        offset: i64,
    ) -> *mut c_void;
    fn munmap(address: *mut c_void, size: usize) -> c_int;
    fn mprotect(address: *mut c_void, size: usize, access: c_int) -> c_int;
    fn madvise(address: *mut c_void, size: usize, advice: c_int) -> c_int;
    safe fn getrlimit(resource: c_int, limits: &mut [u64; 2]) -> c_int;
    safe fn sysconf(name: c_int) -> c_long;
    fn signal(number: c_int, handler: usize) -> usize;
}

/// Zeroed address space. Only the part that has been committed is accessible, and counts against the kernel's
/// commit limit and `ulimit -d`. That part takes no memory until it is touched.
pub struct Region {
    mapped: Range<usize>,
    committed: Range<usize>,
    /// The bounds of the part that core dumps include, once that is restricted. A REPL sets the same for each input.
    dumped: Cell<Option<[usize; 2]>>,
    pub start: usize,
    pub end: usize,
}

impl Region {
    pub fn reserve(size: usize) -> io::Result<Region> {
        let size = size.max(1).next_multiple_of(PAGE_SIZE);
        // SAFETY: The kernel picks an unused address.
        let start = unsafe { mmap(ptr::null_mut(), size, PROT_NONE, MAP_PRIVATE_ANONYMOUS_NORESERVE, -1, 0) };
        if start as isize == -1 {
            return Err(describe_mapping_error("reserve", size));
        }
        let (start, end) = (start as usize, start as usize + size);
        Ok(Region { mapped: start..end, committed: start..start, dumped: Cell::new(None), start, end })
    }

    /// Makes the part of `range` that is in the region readable and writable. `range` must overlap or adjoin what
    /// is already committed.
    #[inline]
    pub fn commit(&mut self, range: Range<usize>) -> io::Result<()> {
        let range = range.start.max(self.start)..range.end.min(self.end);
        let is_committed = self.committed.start <= range.start && range.end <= self.committed.end;
        if is_committed { Ok(()) } else { self.extend_committed(range) }
    }

    /// Commits the first `size` bytes, and a page more for copies that read or write past an object's end.
    #[inline]
    pub fn commit_prefix(&mut self, size: usize) -> io::Result<()> {
        self.commit(self.start..self.start + size + PAGE_SIZE)
    }

    #[cold]
    fn extend_committed(&mut self, range: Range<usize>) -> io::Result<()> {
        // The kernel uses a huge page only if all of it has the same protection.
        let mut start = (range.start / HUGE_PAGE_SIZE * HUGE_PAGE_SIZE).max(self.start);
        let mut end = range.end.next_multiple_of(HUGE_PAGE_SIZE).min(self.end);
        if !self.committed.is_empty() {
            (start, end) = (start.min(self.committed.start), end.max(self.committed.end));
        }
        // SAFETY: The range is in the region, and only gains permissions.
        if unsafe { mprotect(start as *mut c_void, end - start, PROT_READ_WRITE) } != 0 {
            return Err(describe_mapping_error("commit", end - start - self.committed.len()));
        }
        self.committed = start..end;
        Ok(())
    }

    pub fn committed(&self) -> Range<usize> {
        self.committed.clone()
    }

    /// Reserves a region whose first `small_page_bytes` use ordinary pages, so that a short program never waits for a
    /// huge page to be zeroed. The rest requests transparent huge pages, which reduces page faults.
    pub fn reserve_with_huge_pages(small_page_bytes: usize, size: usize) -> io::Result<Region> {
        let mut region = Region::reserve(size.max(small_page_bytes) + HUGE_PAGE_SIZE)?;
        let huge_start = (region.start + small_page_bytes).next_multiple_of(HUGE_PAGE_SIZE);
        region.start = huge_start - small_page_bytes;
        // SAFETY: The range is in the region, and the advice changes no contents.
        unsafe { madvise(huge_start as *mut c_void, region.end - huge_start, MADV_HUGEPAGE) };
        Ok(region)
    }

    pub fn size(&self) -> usize {
        self.end - self.start
    }

    /// Excludes the region from core dumps, except for `used`, rounded outwards to huge pages.
    pub fn restrict_core_dump(&self, used: Range<usize>) {
        let start = (used.start / HUGE_PAGE_SIZE * HUGE_PAGE_SIZE).max(self.mapped.start);
        let end = used.end.next_multiple_of(HUGE_PAGE_SIZE).min(self.mapped.end);
        if self.dumped.replace(Some([start, end])) == Some([start, end]) {
            return;
        }
        let parts = [
            (self.mapped.start..start, MADV_DONTDUMP),
            (start..end, MADV_DODUMP),
            (end..self.mapped.end, MADV_DONTDUMP),
        ];
        for (part, advice) in parts.into_iter().filter(|(part, _)| !part.is_empty()) {
            // SAFETY: The range is in the region, and the advice changes no contents.
            unsafe { madvise(part.start as *mut c_void, part.len(), advice) };
        }
    }

    /// Keeps the lowest page from being committed, so that an access below the start faults.
    pub fn add_guard_page(&mut self) {
        self.start += PAGE_SIZE;
    }

    /// Returns the whole pages within `range` to the kernel. They stay accessible, and read as zeros.
    pub fn decommit(&self, range: Range<usize>) {
        let (start, end) = (range.start.next_multiple_of(PAGE_SIZE), range.end / PAGE_SIZE * PAGE_SIZE);
        if start < end {
            assert!(self.start <= start && end <= self.end);
            // SAFETY: The range is in the region, which is accessed only through raw pointers.
            unsafe { madvise(start as *mut c_void, end - start, MADV_DONTNEED) };
        }
    }
}

impl Drop for Region {
    fn drop(&mut self) {
        // SAFETY: This is the mapping that `reserve` made.
        unsafe { munmap(self.mapped.start as *mut c_void, self.mapped.len()) };
    }
}

/// Describes the failure of the last system call, which tried to `action` `size` bytes.
fn describe_mapping_error(action: &str, size: usize) -> io::Error {
    let cause = io::Error::last_os_error();
    io::Error::new(
        io::ErrorKind::OutOfMemory,
        format!("cannot {action} {} KiB of memory: {cause}", size >> 10),
    )
}

/// Fails if the kernel would refuse `size` more bytes of writable memory, as it may under strict overcommit.
pub fn check_commit_limit(size: usize) -> io::Result<()> {
    Region::reserve(size)?.commit_prefix(size)
}

/// Returns the number of additional bytes that `RLIMIT_AS` and `RLIMIT_DATA` let this process map.
pub fn read_available_address_space() -> usize {
    // Each limit has its own column in `statm`, as addresses that are only reserved do not count as data.
    let get_remaining = |resource, column| {
        let mut limits = [u64::MAX; 2];
        getrlimit(resource, &mut limits);
        let pages = || fs::read_to_string("/proc/self/statm").ok()?.split(' ').nth(column)?.parse().ok();
        match limits[0] as usize {
            usize::MAX => usize::MAX,
            limit => limit.saturating_sub(pages().unwrap_or(0) * PAGE_SIZE),
        }
    };
    get_remaining(RLIMIT_AS, 0).min(get_remaining(RLIMIT_DATA, 5))
}

/// Returns the size of physical memory, in bytes.
pub fn read_physical_memory() -> usize {
    (sysconf(SC_PHYS_PAGES) as usize).saturating_mul(PAGE_SIZE)
}

/// Makes a write to a closed pipe fail with `EPIPE` instead of raising `SIGPIPE`.
pub fn ignore_sigpipe() {
    // SAFETY: `SIG_IGN` installs no handler.
    unsafe { signal(SIGPIPE, SIG_IGN) };
}

/// Makes a write past `RLIMIT_FSIZE` fail with `EFBIG` instead of raising `SIGXFSZ`.
pub fn ignore_sigxfsz() {
    // SAFETY: `SIG_IGN` installs no handler.
    unsafe { signal(SIGXFSZ, SIG_IGN) };
}

/// Returns the seconds since the Unix epoch.
pub fn read_unix_time() -> f64 {
    let elapsed = SystemTime::now().duration_since(UNIX_EPOCH);
    elapsed.map_or_else(|error| -error.duration().as_secs_f64(), |elapsed| elapsed.as_secs_f64())
}

/// Ends the process with `SIGABRT`.
#[inline(always)]
pub fn dump_core() -> ! {
    arch::signal_current_thread(SIGABRT);
    // The signal is blocked or ignored.
    std::process::abort()
}

/// Raises `SIGTRAP`, which stops an attached debugger and is otherwise ignored.
#[inline(always)]
pub fn trap_to_debugger() {
    extern "C" fn ignore_signal(_: c_int) {}
    // SAFETY: An empty handler is async-signal-safe.
    unsafe { signal(SIGTRAP, ignore_signal as *const () as usize) };
    arch::signal_current_thread(SIGTRAP);
}
