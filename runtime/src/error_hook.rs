//! The function in which an attached debugger stops on a run-time error.

use std::ffi::c_char;
use std::hint::black_box;

use crate::os;

/// Called before the stack unwinds. The debugger scripts read `message`.
#[unsafe(no_mangle)]
#[inline(never)]
pub extern "C" fn brolga_runtime_error(message: *const c_char, should_dump_core: bool) {
    if should_dump_core {
        os::dump_core();
    }
    os::trap_to_debugger();
    black_box(message);
}
