//! The stack and the address space that compilation needs.

use brolga_syntax::Nesting;

use crate::Error;

const DEEP_STACK_BYTES: usize = Nesting::STACK_BYTES + (1 << 20);
/// The address space that the compiler and a small program need in addition to the stack.
const MIN_WORKING_BYTES: usize = 15 << 20;
/// A worker thread's stack and allocator arenas reserve about 100 MiB. Most of a tight limit is left to the program.
const SPARE_BYTES_PER_WORKER: usize = 400 << 20;

/// Checks the address space and commit limits. Must precede [`with_deep_stack`], which panics if it cannot map its
/// stack.
pub fn require_address_space() -> Result<(), Error> {
    let (available, required) =
        (brolga_runtime::read_available_address_space(), DEEP_STACK_BYTES + MIN_WORKING_BYTES);
    let spare_bytes =
        available.checked_sub(required).ok_or(Error::InsufficientAddressSpace { available, required })?;
    brolga_mir::parallel::limit_workers(spare_bytes / SPARE_BYTES_PER_WORKER);
    Ok(brolga_runtime::check_commit_limit(required).map_err(brolga_jit::JitError::from)?)
}

/// Runs `operation` on a stack that is deep enough for any syntax tree. The pipeline does this itself, but it is
/// cheaper to do it once around many calls.
pub fn with_deep_stack<T>(operation: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(Nesting::STACK_BYTES, DEEP_STACK_BYTES, operation)
}
