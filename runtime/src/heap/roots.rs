//! The references into the heap from outside it.

use std::marker::PhantomData;

use brolga_abi::layout::WORD;

use crate::code_map::CodeMap;
use crate::stack::Stack;
use crate::value::{Root, Slot};

/// A borrowed slice of [`Root`]s, with its element type erased.
pub struct LocalRoots<'a> {
    start: usize,
    count: usize,
    tag: u64,
    borrow: PhantomData<&'a mut [u64]>,
}

impl<'a> LocalRoots<'a> {
    #[inline(always)]
    pub fn new<T: Root>(roots: &'a mut [T]) -> LocalRoots<'a> {
        LocalRoots {
            start: roots.as_mut_ptr() as usize,
            count: roots.len(),
            tag: T::TAG,
            borrow: PhantomData,
        }
    }

    fn slots(&self) -> impl Iterator<Item = Slot> {
        // SAFETY: Each `Root` is one word with this tag, and the slice is mutably borrowed for the whole collection.
        (0..self.count).map(|index| unsafe { Slot::new(self.start + index * WORD as usize, self.tag) })
    }
}

pub struct Roots<'a> {
    pub stack: &'a Stack,
    pub code: &'a CodeMap,
    pub globals: &'a [Slot],
    /// The handle table of natives.
    pub handles: LocalRoots<'a>,
    /// The values that the current runtime function holds across the collection.
    pub locals: LocalRoots<'a>,
}

impl Roots<'_> {
    /// Visits every root. A slot may be visited more than once.
    #[inline]
    pub fn for_each_slot(&mut self, mut visit: impl FnMut(Slot)) {
        self.globals.iter().copied().for_each(&mut visit);
        self.locals.slots().chain(self.handles.slots()).for_each(&mut visit);
        self.stack.for_each_frame(|frame| {
            if let Some(call) = self.code.find_call_site(frame.return_address) {
                // SAFETY: The frame is live, and its return address identifies the call site.
                unsafe { call.for_each_root(frame, &mut visit) };
            }
        });
    }

    /// The number of bytes that [`Roots::for_each_slot`] scans.
    pub fn scanned_bytes(&self) -> usize {
        self.stack.bytes_in_use() + (self.globals.len() + self.handles.count) * WORD as usize
    }
}
