//! Native functions written in C, against `include/brolga.h`.
//!
//! A native's symbol encodes its name and arity, so the compiler finds the natives in a library without running it.
//! Errors never unwind through a C frame: they are recorded in the `Vm`, and take effect when the native returns.

mod api;
mod collections;
mod debugger;
mod vm;

use std::slice;

use brolga_abi::image::StringIndex;

use crate::errors::Fallible;
use crate::state::RuntimeState;
use crate::value::Value;
pub(crate) use debugger::serve_debugger_request;
pub(crate) use vm::NativeFunction;
use vm::Vm;

/// The contents of `brolga.h`.
pub const HEADER: &str = include_str!("../../include/brolga.h");

impl RuntimeState {
    /// # Safety
    /// `arguments` must point to `count` values, and `function` must be a native with that arity.
    pub(crate) unsafe fn call_native(
        &mut self,
        function: NativeFunction,
        symbol: StringIndex,
        arguments: *const Value,
        count: u32,
    ) -> Fallible<Value> {
        // The compiler emits no stack check for recursion through C.
        if self.stack.is_exhausted() {
            self.grow_stack()?;
        }
        let outer_scope_start = self.handles.enter_scope();
        // SAFETY: The caller guarantees the arguments and the arity, and the table is the one that `brolga.h` declares.
        let result = unsafe {
            let mut vm = Vm::new((&raw const api::FUNCTION_TABLE).cast(), self, symbol);
            vm.run_native(function, slice::from_raw_parts(arguments, count as usize))
        };
        self.handles.leave_scope(outer_scope_start);
        result
    }
}
