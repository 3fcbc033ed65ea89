//! Prepares the standard streams that the process inherits.

use std::io::{self, IsTerminal};
use std::os::fd::AsFd;

use brolga_driver::stdio;

/// Runs before Rust's runtime initialisation, which would reopen a closed standard output as `/dev/null`.
#[used]
#[unsafe(link_section = ".init_array")]
static RESERVE_CLOSED_DESCRIPTORS: extern "C" fn() = stdio::reserve_closed_descriptors;

/// Clears `O_NONBLOCK` on the terminal, as shells do. The line editor and the debugger's TUI do their own I/O,
/// and fail on `EAGAIN`.
pub fn make_terminal_blocking() {
    for descriptor in [io::stdin().as_fd(), io::stdout().as_fd()] {
        if descriptor.is_terminal() {
            stdio::clear_nonblocking(descriptor);
        }
    }
}
