//! A bump allocator for executable memory. Units share pages, so a short REPL input does not use a whole page.

use std::ops::Range;
use std::{io, ptr};

use cranelift_jit::{BranchProtection, JITMemoryKind, JITMemoryProvider};
use cranelift_module::{ModuleError, ModuleResult};

/// Keeps every call within the range of a 32-bit displacement.
const MAX_CAPACITY: usize = 1 << 30;
const PAGE_SIZE: usize = 4096;

/// Pages are writable or executable, never both. No compiled code runs while a unit is being added.
pub struct CodeArena {
    start: usize,
    capacity: usize,
    used: usize,
    /// The pages from the one that contains this offset up to `writable_end` are writable.
    finalized_end: usize,
    writable_end: usize,
}

impl CodeArena {
    pub fn new() -> io::Result<CodeArena> {
        let mut address_space_limit =
            libc::rlimit { rlim_cur: libc::RLIM_INFINITY, rlim_max: libc::RLIM_INFINITY };
        // SAFETY: The pointer refers to a live `rlimit`, which is all that the call writes.
        unsafe { libc::getrlimit(libc::RLIMIT_AS, &mut address_space_limit) };
        // Under `ulimit -v`, the runtime reserves most of the address space.
        let capacity = MAX_CAPACITY.min(address_space_limit.rlim_cur as usize / 32);
        let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE;
        // SAFETY: Without `MAP_FIXED`, the new mapping overlaps no existing memory.
        let start = unsafe { libc::mmap(ptr::null_mut(), capacity, libc::PROT_NONE, flags, -1, 0) };
        if start == libc::MAP_FAILED {
            return Err(io::Error::last_os_error());
        }
        Ok(CodeArena { start: start as usize, capacity, used: 0, finalized_end: 0, writable_end: 0 })
    }

    pub fn address_range(&self) -> Range<usize> {
        self.start..self.start + self.capacity
    }

    fn protect_unfinalized(&self, end: usize, protection: libc::c_int) -> io::Result<()> {
        // SAFETY: `finalized_end` and `end` are offsets within this arena's mapping.
        unsafe { protect_pages(self.start + self.finalized_end..self.start + end, protection) }
    }
}

pub struct CodePatch {
    pub address: usize,
    pub bytes: Vec<u8>,
}

/// Overwrites finalised code.
///
/// # Safety
/// All `patches` must be within one [`CodeArena`], no thread may execute its code during the call, and the patched code
/// must be valid.
pub unsafe fn apply_patches(patches: &[CodePatch]) -> io::Result<()> {
    let start = patches.iter().map(|patch| patch.address).min().unwrap_or(0);
    let end = patches.iter().map(|patch| patch.address + patch.bytes.len()).max().unwrap_or(0);
    // SAFETY: The caller guarantees that `start..end` is within one arena and is not executing. The pages are writable
    // during the copies, and each source is a separate heap allocation.
    unsafe {
        protect_pages(start..end, libc::PROT_WRITE)?;
        for CodePatch { address, bytes } in patches {
            ptr::copy_nonoverlapping(bytes.as_ptr(), *address as *mut u8, bytes.len());
        }
        protect_pages(start..end, libc::PROT_EXEC)
    }
}

/// # Safety
/// The addresses must be in a [`CodeArena`].
unsafe fn protect_pages(addresses: Range<usize>, protection: libc::c_int) -> io::Result<()> {
    let start = addresses.start / PAGE_SIZE * PAGE_SIZE;
    // SAFETY: The caller guarantees that the pages belong to an arena, so they contain no Rust data.
    let status =
        unsafe { libc::mprotect(start as *mut _, addresses.end - start, libc::PROT_READ | protection) };
    if status == 0 { Ok(()) } else { Err(io::Error::last_os_error()) }
}

impl JITMemoryProvider for CodeArena {
    fn allocate(&mut self, size: usize, align: u64, _: JITMemoryKind) -> io::Result<*mut u8> {
        let offset = self.used.next_multiple_of(align as usize);
        if offset + size > self.capacity {
            return Err(io::ErrorKind::OutOfMemory.into());
        }
        self.used = offset + size;
        if self.used > self.writable_end {
            self.writable_end = self.used.next_multiple_of(PAGE_SIZE);
            self.protect_unfinalized(self.writable_end, libc::PROT_WRITE)?;
        }
        Ok((self.start + offset) as *mut u8)
    }

    unsafe fn free_memory(&mut self) {
        // SAFETY: The range is this arena's own mapping, and the caller guarantees that its code is never used again.
        unsafe { libc::munmap(self.start as *mut _, self.capacity) };
    }

    fn finalize(&mut self, _: BranchProtection) -> ModuleResult<()> {
        self.protect_unfinalized(self.used, libc::PROT_EXEC)
            .map_err(|err| ModuleError::Allocation { err })?;
        (self.finalized_end, self.writable_end) = (self.used, 0);
        Ok(())
    }
}
