//! Prevents nepotism: the promotion of young objects that only dead old objects reference.
//!
//! A minor collection treats every remembered object as live. In a linked queue or a lazy list, the last promoted node
//! is dead by the next collection, yet reaches every node allocated since. So when the survival rate is high and the
//! known live size is small, a trace of the whole heap first removes dead objects from the remembered set.

#![forbid(unsafe_code)]

use std::ops::Range;

use super::mark_bitmap::MarkBitmap;
use super::roots::Roots;
use crate::shapes::Shapes;
use crate::value::Object;

/// A collection that promotes more than this fraction of the nursery enables tracing.
const HIGH_SURVIVAL_FRACTION: usize = 4;
/// A trace is abandoned once the live size exceeds this fraction of the nursery's size.
const BUDGET_FRACTION: usize = 8;
/// After this many traces, one collection runs without a trace, to measure whether tracing still helps.
const MAX_CONSECUTIVE_TRACES: u32 = 64;

#[derive(Clone, Copy, Default)]
pub struct RememberedSetFilter {
    /// A lower bound on the live bytes at the last trace of the whole heap.
    pub live: usize,
    remaining_traces: u32,
}

impl RememberedSetFilter {
    pub fn record_minor(&mut self, young: usize, promoted: usize) {
        if promoted > young / HIGH_SURVIVAL_FRACTION {
            self.remaining_traces = MAX_CONSECUTIVE_TRACES;
        }
    }

    /// Returns the live objects in `remembered`, or `None` if tracing is disabled or exceeds its budget.
    pub fn remove_dead_entries(
        &mut self,
        shapes: &Shapes,
        roots: &mut Roots,
        remembered: &[Object],
        [young, old]: [Range<usize>; 2],
    ) -> Option<Vec<Object>> {
        let budget = young.len() / BUDGET_FRACTION;
        let remaining_traces = std::mem::take(&mut self.remaining_traces);
        if remaining_traces == 0 || remembered.is_empty() || self.live + roots.scanned_bytes() >= budget {
            return None;
        }
        let mut spaces = [MarkBitmap::new(old)?, MarkBitmap::new(young)?];
        let mut worklist = Vec::new();
        roots.for_each_slot(|slot| worklist.extend(slot.target_object()));
        self.live = 0;
        while let Some(object) = worklist.pop() {
            let address = object.address();
            let Some(marks) =
                spaces.iter_mut().find(|marks| marks.contains_address(address) && !marks.is_marked(address))
            else {
                continue;
            };
            let layout = shapes.get_layout(object);
            self.live += layout.size();
            if self.live > budget {
                return None;
            }
            marks.toggle_range(address..address + layout.size());
            layout.for_each_slot(|slot| worklist.extend(slot.target_object()));
        }
        // Pinned objects are not traced, but they are all flat strings, which are never remembered.
        let live_entries: Vec<_> =
            remembered.iter().copied().filter(|object| spaces[0].is_marked(object.address())).collect();
        self.remaining_traces = if live_entries.len() < remembered.len() { remaining_traces - 1 } else { 0 };
        Some(live_entries)
    }
}
