//! Serves the requests of gdb and lldb, which call into a stopped program to allocate, assign and run its functions.
//!
//! The stopped frame is not at a safepoint, so nothing may move: the nursery grows instead of being collected.

use std::{mem, ptr};

use brolga_abi::errors::Outcome;
use brolga_abi::executable::DebuggerRequest;
use brolga_abi::layout::{ObjectKind, Rep, WORD};

use super::vm::Vm;
use crate::context::Context;
use crate::errors::Fallible;
use crate::objects::StringObject;
use crate::state::RuntimeState;
use crate::value::Value;

/// # Safety
/// The program of `context` must be editable, and stopped in its error hook or in compiled code outside an allocation.
/// The arguments and the buffer must have the types that `request` lists, and a list index must be in bounds.
pub(crate) unsafe extern "C" fn serve_debugger_request(
    context: *mut Context,
    request: usize,
    first: u64,
    second: u64,
    third: u64,
) -> u64 {
    // SAFETY: The context points to the state, which no running function uses.
    let state = unsafe { &mut *((*context).runtime_state as *mut RuntimeState) };
    match DebuggerRequest::ALL[request] {
        DebuggerRequest::ResizeBuffer => {
            state.debugger.buffer.resize(first as usize, 0);
            state.debugger.buffer.as_mut_ptr() as u64
        }
        DebuggerRequest::GetErrorSize => state.debugger.buffer.len() as u64,
        // SAFETY: The caller guarantees the arguments.
        request => unsafe {
            let arguments = [first, second, third].map(|bits| Value::from_word(bits, Rep::Boxed));
            state.run_while_stopped(|vm| vm.execute_request(request, arguments)).to_bits()
        },
    }
}

impl RuntimeState {
    /// Runs `operation` without collections, and restores what the stopped code depends on. Returns absent if it fails.
    fn run_while_stopped(&mut self, operation: impl FnOnce(&mut Vm) -> Fallible<Value>) -> Value {
        let mut context = self.context;
        let saved = (context.caller_frame, context.caller_stack, context.heap_limit);
        // The stopped frames have no call site, so a stack walk must find none of them.
        (context.caller_frame, context.caller_stack) = (context.entry_frame, ptr::from_ref(&saved) as usize);
        let was_serving = mem::replace(&mut self.debugger.is_serving, true);
        let outer_scope_start = self.handles.enter_scope();
        // SAFETY: No C code receives this `Vm`, so its function table is never read.
        let result = operation(&mut unsafe { Vm::new(ptr::null(), self, 0) });
        self.handles.leave_scope(outer_scope_start);
        _ = self.flush_output();
        self.debugger.is_serving = was_serving;
        (context.caller_frame, context.caller_stack) = (saved.0, saved.1);
        context.heap_limit = context.heap_limit.min(saved.2);
        if let Outcome::Exited(status) = mem::replace(&mut self.outcome, Outcome::Finished) {
            self.debugger.buffer = format!("The call tried to exit with status {status}.").into();
        }
        result.unwrap_or(Value::ABSENT)
    }
}

impl Vm<'_> {
    /// # Safety
    /// As for [`serve_debugger_request`].
    unsafe fn execute_request(&mut self, request: DebuggerRequest, arguments: [Value; 3]) -> Fallible<Value> {
        let (buffer, [object, key, value]) = (mem::take(&mut self.state.debugger.buffer), arguments);
        match (request, object.as_object_of_kind(ObjectKind::Instance)) {
            (DebuggerRequest::CreateString, _) => {
                // SAFETY: The debugger wrote UTF-8.
                unsafe { self.state.create_string(&buffer) }.map(Value::from)
            }
            (DebuggerRequest::Call, _) => {
                let (words, _) = buffer.as_chunks::<{ WORD as usize }>();
                // SAFETY: The debugger wrote boxed values.
                let to_value = |word| unsafe { Value::from_word(u64::from_ne_bytes(word), Rep::Boxed) };
                let handles: Vec<_> = words.iter().map(|&word| self.create_handle(to_value(word))).collect();
                self.call_value(object, &handles)
            }
            (_, Some(instance)) => {
                let name = StringObject::from_value(key).expect("a property name is a string");
                let RuntimeState { names, strings, shapes, .. } = self.state;
                let name = names.intern_name(
                    &String::from_utf8_lossy(&name.bytes().collect::<Vec<_>>()),
                    strings,
                    shapes,
                );
                if request == DebuggerRequest::GetProperty {
                    return self.state.load_property(instance, name, None);
                }
                let cache = self.state.names.method_caches.get(&name).copied();
                // SAFETY: Every field of an editable program is boxed.
                unsafe { self.state.store_property(instance, name, cache, value) }.map(|()| value)
            }
            (_, None) => {
                let [collection, key_handle, value_handle] =
                    arguments.map(|argument| self.create_handle(argument));
                match object.as_object_of_kind(ObjectKind::List).and(key.as_number()) {
                    Some(index) => self.set_element(collection, index as usize, value_handle)?,
                    None => self.set_entry(collection, key_handle, value_handle)?,
                }
                Ok(value)
            }
        }
    }
}
