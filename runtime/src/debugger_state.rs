//! What the runtime keeps for gdb and lldb: the current request, and the objects that they watch.

use brolga_abi::context::WATCHED_OBJECT_COUNT;
use brolga_abi::layout::{BOX_TAG, ObjectKind, Rep};

use crate::errors::Fallible;
use crate::objects::Collection;
use crate::state::RuntimeState;
use crate::value::{Slot, Value};

#[derive(Default)]
pub struct DebuggerState {
    /// True while a request runs. Nothing may move, and an error goes to `buffer` instead of standard error.
    pub is_serving: bool,
    /// The input of a request, or its error message.
    pub buffer: Vec<u8>,
}

/// The address of each watched object, and of the array that holds its elements or overflow fields.
pub type WatchedAddresses = [Option<(usize, Option<usize>)>; WATCHED_OBJECT_COUNT];

impl RuntimeState {
    pub fn register_watched_objects(&mut self) {
        self.context.absent_value = Value::ABSENT.to_bits();
        for word in &mut self.context.watched_objects {
            // SAFETY: The context never moves, and a debugger stores only boxed values in these words.
            self.globals.push(unsafe { Slot::new(&raw mut *word as usize, BOX_TAG) });
        }
    }

    pub fn locate_watched_objects(&self) -> WatchedAddresses {
        self.context.watched_objects.map(|bits| {
            // SAFETY: The word is a root that holds a boxed value.
            let value = unsafe { Value::from_word(bits, Rep::Boxed) };
            let object = value.as_object()?;
            let has_overflow = object.has_kind(ObjectKind::Instance)
                && self.shapes.get_instance_info(object.shape()).overflow.is_some();
            let array = if has_overflow {
                self.shapes.read_overflow_array(object)
            } else {
                Collection::from_value(value).map(Collection::items)
            };
            Some((object.address(), array.map(|array| array.as_object().address())))
        })
    }

    /// Triggers the debugger's watchpoint on the move count, if a watched address differs from `previous`.
    pub fn report_moved_objects(&mut self, previous: WatchedAddresses) {
        if self.locate_watched_objects() != previous {
            let count = &raw mut self.context.move_count;
            // SAFETY: The field is valid. The write is volatile, so that it precedes the end of the collection.
            unsafe { count.write_volatile(*count + 1) };
        }
    }

    /// Makes space without a collection. `young_bytes` and `old_bytes` are both zero if the caller needs a real one.
    pub fn defer_collection(&mut self, young_bytes: usize, old_bytes: usize) -> Fallible<()> {
        if young_bytes + old_bytes > 0 && self.heap.try_extend_nursery(young_bytes) {
            return Ok(());
        }
        Err(self.raise_error(
            "The call needs a garbage collection, which cannot run while the program is stopped.",
        ))
    }
}
