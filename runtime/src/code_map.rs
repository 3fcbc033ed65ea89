//! Maps a return address to the stack map and source frames of its call site.

use std::cell::Cell;
use std::collections::VecDeque;
use std::iter::successors;
use std::ops::Range;

use brolga_abi::image::{CallSite, FunctionInfo, TraceEntry};
use brolga_abi::layout::{BOX_TAG, WORD};

use crate::arch::Frame;
use crate::value::Slot;

const CACHE_SIZE: usize = 256;

pub struct CodeMap {
    /// Sorted by address. A REPL adds and removes temporary functions at either end.
    functions: VecDeque<(usize, FunctionInfo)>,
    /// A direct-mapped cache. A deep stack has few distinct call sites, so most lookups hit.
    cache: [Cell<CacheEntry>; CACHE_SIZE],
}

#[derive(Clone, Copy, Default)]
struct CacheEntry {
    return_address: usize,
    function: u32,
    call: u32,
}

pub struct ResolvedCallSite<'a> {
    function: &'a FunctionInfo,
    pub site: &'a CallSite,
}

impl CodeMap {
    pub fn new() -> CodeMap {
        CodeMap { functions: VecDeque::new(), cache: std::array::from_fn(|_| Cell::default()) }
    }

    pub fn add_functions(&mut self, functions: Vec<FunctionInfo>, addresses: &[usize]) {
        let mut has_moved_functions = false;
        for (&address, function) in addresses.iter().zip(functions) {
            // Functions usually arrive in address order, which leaves the cached indices valid.
            if self.functions.back().is_none_or(|&(last_start, _)| last_start < address) {
                self.functions.push_back((address, function));
            } else {
                let function_index = self.functions.partition_point(|&(start, _)| start < address);
                self.functions.insert(function_index, (address, function));
                has_moved_functions = true;
            }
        }
        if has_moved_functions {
            self.cache.fill(Cell::default());
        }
    }

    /// Removes and returns the functions that start in `addresses`.
    pub fn remove_functions(&mut self, addresses: Range<usize>) -> Vec<FunctionInfo> {
        let [start, end] =
            [addresses.start, addresses.end].map(|bound| self.functions.partition_point(|it| it.0 < bound));
        self.cache.fill(Cell::default());
        self.functions.drain(start..end).map(|(_, info)| info).collect()
    }

    /// Returns `None` for a call site that has neither roots nor a stack trace entry.
    #[inline]
    pub fn find_call_site(&self, return_address: usize) -> Option<ResolvedCallSite<'_>> {
        let cache = &self.cache[return_address % CACHE_SIZE];
        if cache.get().return_address != return_address {
            cache.set(self.search_call_site(return_address)?);
        }
        let function = &self.functions[cache.get().function as usize].1;
        Some(ResolvedCallSite { function, site: &function.calls[cache.get().call as usize] })
    }

    fn search_call_site(&self, return_address: usize) -> Option<CacheEntry> {
        let function_index =
            self.functions.partition_point(|&(start, _)| start < return_address).checked_sub(1)?;
        let (start, function) = &self.functions[function_index];
        let call = function
            .calls
            .binary_search_by_key(&(return_address - start), |site| site.offset as usize)
            .ok()?;
        Some(CacheEntry { return_address, function: function_index as u32, call: call as u32 })
    }
}

impl<'a> ResolvedCallSite<'a> {
    /// Visits the roots in `frame`.
    ///
    /// # Safety
    /// `frame` must be the live frame that is suspended at this call site.
    #[inline]
    pub unsafe fn for_each_root(&self, frame: Frame, mut visit: impl FnMut(Slot)) {
        // SAFETY: The call site's stack map lists this word of the frame.
        let get_slot =
            |offset: i32, tag| unsafe { Slot::new(frame.pointer.wrapping_add_signed(offset as isize), tag) };
        let (start, end) = self.site.roots;
        for root in &self.function.roots[start as usize..end as usize] {
            visit(get_slot(
                root.offset,
                Slot::get_reference_tag(root.rep).expect("a root has a reference representation"),
            ));
        }
        let (lowest, count) = self.function.variables;
        for index in 0..count {
            visit(get_slot(lowest + (index * WORD) as i32, BOX_TAG));
        }
    }

    /// The source frames of this machine frame, innermost first. There are several if calls were inlined.
    pub fn source_frames(self) -> impl Iterator<Item = &'a TraceEntry> {
        let get_entry = move |index: Option<u32>| index.map(|index| &self.function.trace[index as usize]);
        successors(get_entry(self.site.trace), move |inner| get_entry(inner.caller))
    }
}
