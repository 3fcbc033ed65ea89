//! What a signal handler on the program's thread may do to a running program. The profiler uses it.

use std::ops::Range;

use brolga_abi::errors::Outcome;

use crate::arch::{self, Frame};
use crate::context::Context;
use crate::state::RuntimeState;

/// Every method is async-signal-safe, and valid at any instruction of a run.
#[derive(Clone)]
pub struct SignalAccess {
    pub(crate) context: *mut Context,
    pub(crate) stack: Range<usize>,
}

impl SignalAccess {
    /// Returns `frame` and its callers, innermost first, across the natives that have called back into compiled code.
    /// The sequence ends at a frame pointer that is not between `stack_pointer` and the top of the program's stack.
    ///
    /// # Safety
    /// `stack_pointer` must be that of the interrupted thread, which must not resume while the iterator is in use.
    pub unsafe fn walk_frames(
        &self,
        frame: Frame,
        stack_pointer: usize,
        compiled_code: Range<usize>,
    ) -> impl Iterator<Item = Frame> + Clone + use<> {
        let live_stack =
            if self.stack.contains(&stack_pointer) { stack_pointer..self.stack.end } else { 0..0 };
        let read_word = move |address: usize| {
            // SAFETY: The stack above the stack pointer is committed, and its top is aligned.
            (live_stack.contains(&address) && address.is_multiple_of(size_of::<usize>()))
                .then(|| unsafe { (address as *const usize).read_volatile() })
        };
        std::iter::successors(Some(frame), move |frame| {
            let mut caller = frame.try_read_caller_frame(&read_word)?;
            if !compiled_code.contains(&caller.return_address) {
                caller = Frame::try_read_suspended_frame(caller.pointer, &read_word)?;
            }
            Some(caller).filter(|caller| caller.pointer > frame.pointer)
        })
    }

    /// # Safety
    /// The runtime must be live.
    pub unsafe fn is_collecting(&self) -> bool {
        // SAFETY: The caller guarantees that the context is live.
        unsafe { (&raw const (*self.context).is_collecting).read_volatile() != 0 }
    }

    /// Makes the next call of any runtime function end the run with [`Outcome::Interrupted`].
    ///
    /// # Safety
    /// The runtime must be live, and must not run again afterwards.
    pub unsafe fn stop_at_next_runtime_call(&self) {
        // SAFETY: Every runtime function takes the context first, and `stop_program` ignores the other arguments.
        unsafe {
            let table = &raw mut (*self.context).runtime_functions;
            table.write_volatile([self.get_stop_call().0; _]);
        }
    }

    /// Returns the address and the argument of a function that ends the run with [`Outcome::Interrupted`]. It may take
    /// the place of any instruction of compiled code. That can leave an object partly initialised, so the runtime must
    /// not run again afterwards.
    pub fn get_stop_call(&self) -> (usize, usize) {
        (stop_program as *const () as usize, self.context as usize)
    }
}

/// # Safety
/// The innermost frame on the stack must be one of compiled code that runs in `context`.
unsafe extern "C" fn stop_program(context: *mut Context) -> ! {
    // SAFETY: The state is not borrowed while compiled code runs, and compiled frames have no destructors.
    unsafe {
        (*((*context).runtime_state as *mut RuntimeState)).outcome = Outcome::Interrupted;
        arch::unwind_to_entry(context)
    }
}
