//! The process's allocator. The compiler makes many small allocations, on several threads.

use libmimalloc_sys::{mi_option_set, mi_option_t};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Runs before Rust's runtime initialisation, which allocates.
#[used]
#[unsafe(link_section = ".init_array")]
static CONFIGURE: extern "C" fn() = configure_allocator;

/// Reduces the arena reservation. The default of 1 GiB would leave no address space for the heap under `ulimit -v`.
extern "C" fn configure_allocator() {
    const ARENA_RESERVE: mi_option_t = 23;
    const ARENA_KIBIBYTES: libc::c_long = 64 << 10;
    // SAFETY: No other thread exists yet.
    unsafe { mi_option_set(ARENA_RESERVE, ARENA_KIBIBYTES) };
}
