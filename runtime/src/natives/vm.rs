//! The state of one call of a native, and transitions between C and compiled code.

use std::ffi::{CString, c_void};
use std::ptr;

use brolga_abi::image::StringIndex;
use brolga_abi::layout::{Rep, closure};
use brolga_abi::native::Native;

use crate::arch::{self, REGISTER_ARGUMENT_COUNT};
use crate::errors::{Fallible, Unwind};
use crate::handles::Handle;
use crate::state::RuntimeState;
use crate::value::Value;

pub type NativeFunction = unsafe extern "C" fn(*mut Vm, *const Handle) -> Handle;

/// `brolga_vm`. C sees only the first field.
#[repr(C)]
pub struct Vm<'a> {
    function_table: *const c_void,
    pub state: &'a mut RuntimeState,
    symbol: StringIndex,
    /// Set once an error has been raised.
    pub unwind: Option<Unwind>,
    /// The results of `brolga_to_c_string`, which live until the native returns.
    pub c_strings: Vec<CString>,
}

impl<'a> Vm<'a> {
    /// # Safety
    /// `function_table` must point to a static `struct brolga_functions`.
    pub unsafe fn new(
        function_table: *const c_void,
        state: &'a mut RuntimeState,
        symbol: StringIndex,
    ) -> Vm<'a> {
        Vm { function_table, state, symbol, unwind: None, c_strings: Vec::new() }
    }

    /// Raises an error that names the native, for invalid use of the API or an argument of the wrong type.
    #[cold]
    pub fn report_misuse(&mut self, description: &str) -> Unwind {
        let native =
            Native::from_symbol(self.state.get_string(self.symbol)).expect("the symbol is a native's");
        self.state.raise_error(&format!("{}() {description}.", native.name))
    }

    pub fn resolve_handle(&mut self, handle: Handle) -> Fallible<Value> {
        let description =
            if handle == Handle::NULL { "used NULL as a value" } else { "used a handle that has ended" };
        self.state.handles.get_value(handle).ok_or_else(|| self.report_misuse(description))
    }

    pub fn create_handle(&mut self, value: impl Into<Value>) -> Handle {
        self.state.handles.create_local(value.into())
    }

    /// # Safety
    /// `function` must be a native whose arity is `arguments.len()`.
    pub unsafe fn run_native(&mut self, function: NativeFunction, arguments: &[Value]) -> Fallible<Value> {
        const INLINE_CAPACITY: usize = 8;
        let (mut inline_handles, mut spilled_handles) = ([Handle::NULL; INLINE_CAPACITY], Vec::new());
        let handles = inline_handles.get_mut(..arguments.len()).unwrap_or_else(|| {
            spilled_handles.resize(arguments.len(), Handle::NULL);
            &mut spilled_handles
        });
        for (handle, &argument) in handles.iter_mut().zip(arguments) {
            *handle = self.create_handle(argument);
        }
        // SAFETY: `handles` has one entry for each parameter of the native.
        let result = unsafe { function(self, handles.as_ptr()) };
        match self.unwind.take() {
            Some(unwind) => Err(unwind),
            None if result == Handle::NULL => Ok(Value::NIL),
            None => self.resolve_handle(result),
        }
    }

    /// Calls back into compiled code.
    pub fn call_value(&mut self, callee: Value, arguments: &[Handle]) -> Fallible<Value> {
        arguments.iter().try_for_each(|&argument| self.resolve_handle(argument).map(drop))?;
        let state = &mut *self.state;
        // This may collect, so the arguments are read from their handles afterwards.
        let closure = state.resolve_call(callee, arguments.len() as u32)?;
        let mut words = vec![closure.address() as u64, state.context.resolved_receiver];
        words.extend(
            arguments.iter().filter_map(|&handle| state.handles.get_value(handle)).map(Value::to_bits),
        );
        words.resize(words.len().max(REGISTER_ARGUMENT_COUNT), 0);

        let mut context = state.context;
        let saved_stack_pointer = state.stack.suspend_segment();
        // The callee's runtime calls must derive their borrows of the state from this one.
        let saved_state = std::mem::replace(&mut context.runtime_state, ptr::from_mut(state) as usize);
        // SAFETY: `resolve_call` returned a closure of this arity, and the suspended frames remain roots.
        let result = unsafe {
            let code = closure.read_word(closure::CODE) as usize;
            arch::enter_compiled_code(context.as_ptr(), code, 0, words.as_ptr(), words.len())
        };
        context.runtime_state = saved_state;
        state.stack.resume_segment(saved_stack_pointer);
        state.check_running()?;
        // SAFETY: A closure that did not unwind returns a boxed value.
        Ok(unsafe { Value::from_word(result, Rep::Boxed) })
    }
}
