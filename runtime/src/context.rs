//! The runtime's view of the context.

use std::ops::{Deref, DerefMut};

pub type Context = brolga_abi::context::Context<usize>;

const _: () = assert!(size_of::<usize>() == brolga_abi::layout::WORD as usize, "the target must be 64-bit");

/// A pointer to the context. Compiled code mutates the context, so no reference to it may be held while that runs.
#[derive(Clone, Copy)]
pub(crate) struct ContextPointer(*mut Context);

impl ContextPointer {
    /// # Safety
    /// The context must outlive every copy of the result, and belong to one thread.
    pub unsafe fn new(context: *mut Context) -> ContextPointer {
        ContextPointer(context)
    }

    pub fn as_ptr(self) -> *mut Context {
        self.0
    }

    pub fn set_collecting(self, is_collecting: bool) {
        // SAFETY: `new` requires that the context is live. The write is volatile because a signal handler reads it.
        unsafe { (&raw mut (*self.0).is_collecting).write_volatile(is_collecting.into()) };
    }

    pub fn address_of_static(self, offset: u32) -> usize {
        self.0 as usize + offset as usize
    }
}

impl Deref for ContextPointer {
    type Target = Context;

    fn deref(&self) -> &Context {
        // SAFETY: `new` requires that the context is live, and each borrow lasts for one field access.
        unsafe { &*self.0 }
    }
}

impl DerefMut for ContextPointer {
    fn deref_mut(&mut self) -> &mut Context {
        // SAFETY: `new` requires that the context is live, and each borrow lasts for one field access.
        unsafe { &mut *self.0 }
    }
}
