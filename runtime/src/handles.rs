//! The handles through which natives reference values. The table is a root, so a handle stays valid when its object
//! moves.

#![forbid(unsafe_code)]

use crate::value::Value;

/// An index and the generation of its entry, so that a stale handle is detected. Zero is C's `NULL`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(transparent)]
pub struct Handle(u64);

impl Handle {
    pub const NULL: Handle = Handle(0);

    fn index(self) -> usize {
        self.0 as u32 as usize
    }
}

#[derive(Default)]
pub struct HandleTable {
    /// Free entries hold nil.
    pub values: Vec<Value>,
    /// For each entry, the handle that is valid now or will be next.
    current: Vec<Handle>,
    free: Vec<usize>,
    /// The local handles, which are invalidated when their native returns, oldest first. Some may already be released.
    locals: Vec<Handle>,
    /// The index in `locals` of the first handle of the innermost native.
    scope_start: usize,
}

impl HandleTable {
    const GENERATION: u64 = 1 << 32;

    pub fn create_persistent(&mut self, value: Value) -> Handle {
        let index = self.free.pop().unwrap_or_else(|| {
            self.current.push(Handle(Self::GENERATION | self.values.len() as u64));
            self.values.push(Value::NIL);
            self.values.len() - 1
        });
        self.values[index] = value;
        self.current[index]
    }

    pub fn create_local(&mut self, value: Value) -> Handle {
        let handle = self.create_persistent(value);
        self.locals.push(handle);
        handle
    }

    pub fn get_value(&self, handle: Handle) -> Option<Value> {
        (self.current.get(handle.index()) == Some(&handle)).then(|| self.values[handle.index()])
    }

    /// Returns false if `handle` was not valid.
    pub fn release_handle(&mut self, handle: Handle) -> bool {
        let was_valid = self.invalidate_handle(handle);
        // Popping released handles lets a loop that releases each of its handles run in constant memory.
        while self.locals[self.scope_start..].last().is_some_and(|&last| self.get_value(last).is_none()) {
            self.locals.pop();
        }
        was_valid
    }

    fn invalidate_handle(&mut self, handle: Handle) -> bool {
        let is_valid = self.get_value(handle).is_some();
        if is_valid {
            let next =
                handle.0.checked_add(Self::GENERATION).unwrap_or(Self::GENERATION | handle.index() as u64);
            self.current[handle.index()] = Handle(next);
            self.values[handle.index()] = Value::NIL;
            self.free.push(handle.index());
        }
        is_valid
    }

    /// Returns the argument for the matching [`HandleTable::leave_scope`].
    pub fn enter_scope(&mut self) -> usize {
        std::mem::replace(&mut self.scope_start, self.locals.len())
    }

    pub fn leave_scope(&mut self, outer_scope_start: usize) {
        while self.locals.len() > self.scope_start
            && let Some(handle) = self.locals.pop()
        {
            self.invalidate_handle(handle);
        }
        self.scope_start = outer_scope_start;
    }
}
