//! The GDB JIT interface, which registers JIT code with debuggers.
//!
//! gdb and lldb watch two symbols for this, which the GDB manual describes under "JIT Compilation Interface".

use std::hint::black_box;
use std::ptr;
use std::sync::{Mutex, PoisonError};

use brolga_codegen::{CodegenContext, CompiledFunction};
use brolga_debuginfo::iter_visible_globals;
use brolga_mir::GlobalId;
use rustc_hash::FxHashSet;

use crate::error::Result;
use crate::perf_map;
use crate::symbol_file::build_symbol_file;

const REGISTER: u32 = 1;
const UNREGISTER: u32 = 2;

#[repr(C)]
struct JitCodeEntry {
    next: *mut JitCodeEntry,
    previous: *mut JitCodeEntry,
    symbol_file: *const u8,
    length: u64,
}

#[repr(C)]
struct JitDescriptor {
    version: u32,
    action: u32,
    relevant_entry: *mut JitCodeEntry,
    first_entry: *mut JitCodeEntry,
}

#[unsafe(export_name = "__jit_debug_descriptor")]
static mut DESCRIPTOR: JitDescriptor =
    JitDescriptor { version: 1, action: 0, relevant_entry: ptr::null_mut(), first_entry: ptr::null_mut() };
/// Guards the descriptor and its entries.
static LOCK: Mutex<()> = Mutex::new(());

/// Debuggers set a breakpoint on this function.
#[unsafe(export_name = "__jit_debug_register_code")]
#[inline(never)]
extern "C" fn notify_debugger() {
    black_box(&raw const DESCRIPTOR);
}

/// The registered symbol files of one program. Dropping it unregisters them.
#[derive(Default)]
pub struct DebugRegistrations {
    units: Vec<Registration>,
    described_globals: FxHashSet<GlobalId>,
}

impl DebugRegistrations {
    /// Registers `functions`, which are at `addresses`, with debuggers and in the perf map. `context` is the runtime
    /// context's address.
    pub fn register_unit(
        &mut self,
        codegen: &CodegenContext,
        functions: &[CompiledFunction],
        addresses: &[usize],
        context: usize,
    ) -> Result<()> {
        if codegen.target.options.debug_info {
            let globals: Vec<_> = iter_visible_globals(codegen.program)
                .filter(|&id| self.described_globals.insert(id))
                .collect();
            self.units.push(Registration::new(build_symbol_file(
                codegen, functions, addresses, context, &globals,
            )?));
        }
        perf_map::add_functions(codegen, functions, addresses)
    }
}

struct Registration {
    entry: *mut JitCodeEntry,
    _symbol_file: Vec<u8>,
}

impl Registration {
    fn new(symbol_file: Vec<u8>) -> Registration {
        let _guard = LOCK.lock().unwrap_or_else(PoisonError::into_inner);
        // SAFETY: `LOCK` gives exclusive access to `DESCRIPTOR`, and each entry is unlinked before it is freed.
        unsafe {
            let (next, length) = (DESCRIPTOR.first_entry, symbol_file.len() as u64);
            let entry = Box::into_raw(Box::new(JitCodeEntry {
                next,
                previous: ptr::null_mut(),
                symbol_file: symbol_file.as_ptr(),
                length,
            }));
            if let Some(next) = next.as_mut() {
                next.previous = entry;
            }
            (DESCRIPTOR.first_entry, DESCRIPTOR.relevant_entry, DESCRIPTOR.action) = (entry, entry, REGISTER);
            notify_debugger();
            Registration { entry, _symbol_file: symbol_file }
        }
    }
}

impl Drop for Registration {
    fn drop(&mut self) {
        let _guard = LOCK.lock().unwrap_or_else(PoisonError::into_inner);
        // SAFETY: `LOCK` gives exclusive access to `DESCRIPTOR`, all linked entries are live, and `self.entry` came
        // from `Box::into_raw` and is freed only here.
        unsafe {
            let JitCodeEntry { next, previous, .. } = *self.entry;
            match previous.as_mut() {
                Some(previous) => previous.next = next,
                None => DESCRIPTOR.first_entry = next,
            }
            if let Some(next) = next.as_mut() {
                next.previous = previous;
            }
            (DESCRIPTOR.relevant_entry, DESCRIPTOR.action) = (self.entry, UNREGISTER);
            notify_debugger();
            drop(Box::from_raw(self.entry));
        }
    }
}
