//! Overwrites vacated heap memory in stress mode, so that the use of a stale reference fails.

use std::ops::Range;
use std::ptr;

/// No header, address or UTF-8 text consists of this byte.
const POISON: u8 = 0xF5;

/// # Safety
/// `range` must be committed heap memory that holds no live object.
pub unsafe fn poison_range(range: Range<usize>) {
    // SAFETY: The caller guarantees that the range is writable and unused.
    unsafe { ptr::write_bytes(range.start as *mut u8, POISON, range.len()) }
}
