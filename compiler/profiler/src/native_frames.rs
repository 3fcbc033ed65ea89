//! Unwinds through the runtime and C code, which have unwind tables but may have no frame pointers.

use std::ffi::{c_int, c_void};
use std::ops::Range;

use brolga_runtime::Frame;

use crate::arch::DWARF_FRAME_POINTER;

const URC_NO_REASON: c_int = 0;
const URC_NORMAL_STOP: c_int = 4;

// The system's unwinder, which the standard library links.
unsafe extern "C" {
    fn _Unwind_Backtrace(
        visit: unsafe extern "C" fn(*mut c_void, *mut c_void) -> c_int,
        state: *mut c_void,
    ) -> c_int;
    fn _Unwind_GetIP(context: *mut c_void) -> usize;
    fn _Unwind_GetGR(context: *mut c_void, register: c_int) -> usize;
}

struct FrameSearch {
    compiled_code: Range<usize>,
    found: Option<Frame>,
}

/// Returns the innermost frame on this thread's stack whose return address is in `compiled_code`.
///
/// The first call initialises the unwinder, so it must not be in a signal handler. Later calls allocate nothing, and
/// take no lock that is not recursive.
pub fn find_calling_frame(compiled_code: Range<usize>) -> Option<Frame> {
    let mut search = FrameSearch { compiled_code, found: None };
    // SAFETY: `visit_frame` expects a `FrameSearch`, which outlives the call.
    unsafe { _Unwind_Backtrace(visit_frame, (&raw mut search).cast()) };
    search.found
}

/// # Safety
/// `context` must be the unwinder's, and `state` must point to a [`FrameSearch`].
unsafe extern "C" fn visit_frame(context: *mut c_void, state: *mut c_void) -> c_int {
    // SAFETY: The caller guarantees both pointers. The signal frame gives every register a saved location.
    unsafe {
        let search = &mut *state.cast::<FrameSearch>();
        let return_address = _Unwind_GetIP(context);
        if !search.compiled_code.contains(&return_address) {
            return URC_NO_REASON;
        }
        search.found = Some(Frame { pointer: _Unwind_GetGR(context, DWARF_FRAME_POINTER), return_address });
    }
    URC_NORMAL_STOP
}
