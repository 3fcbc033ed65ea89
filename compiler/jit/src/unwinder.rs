//! Registers the unwind tables of JIT code with libgcc, so that `backtrace()` in a C library can walk through it.

use std::ffi::{CStr, c_void};
use std::mem;

use brolga_codegen::{CodegenTarget, CompiledFunction};
use brolga_debuginfo::encode_eh_frame;

use crate::error::Result;
use crate::foreign::ForeignFunctions;

type FrameFunction = unsafe extern "C" fn(*const u8);

/// The registered tables of one program. Dropping it deregisters them.
pub struct UnwindTables {
    /// `__register_frame` and `__deregister_frame`, unless nothing is registered.
    functions: Option<(FrameFunction, FrameFunction)>,
    sections: Vec<Vec<u8>>,
}

impl UnwindTables {
    /// Uses the shared libgcc, as glibc and C++ libraries do. The copy that is linked into this executable has its own
    /// registry. Without that library, nothing can unwind, and nothing is registered.
    pub fn new(foreign: &ForeignFunctions) -> UnwindTables {
        // Only a linked library can unwind.
        if foreign.is_empty() {
            return UnwindTables { functions: None, sections: Vec::new() };
        }
        let find_function = |name: &CStr| {
            // SAFETY: Both names are NUL-terminated, `dlsym` receives a non-null handle, and both functions take the
            // address of a section.
            unsafe {
                let library = libc::dlopen(c"libgcc_s.so.1".as_ptr(), libc::RTLD_NOW);
                let address = if library.is_null() { library } else { libc::dlsym(library, name.as_ptr()) };
                mem::transmute::<*mut c_void, Option<FrameFunction>>(address)
            }
        };
        let functions = find_function(c"__register_frame").zip(find_function(c"__deregister_frame"));
        UnwindTables { functions, sections: Vec::new() }
    }

    pub fn register_functions(
        &mut self,
        target: &CodegenTarget,
        functions: &[CompiledFunction],
        addresses: &[usize],
    ) -> Result<()> {
        if let Some((register, _)) = self.functions.filter(|_| !functions.is_empty()) {
            let section = encode_eh_frame(target, functions, addresses)?;
            // SAFETY: The section is valid and terminated, and its buffer lives until it is deregistered.
            unsafe { register(section.as_ptr()) };
            self.sections.push(section);
        }
        Ok(())
    }
}

impl Drop for UnwindTables {
    fn drop(&mut self) {
        let Some((_, deregister)) = self.functions else { return };
        // libgcc searches a list that starts with the latest section.
        for section in self.sections.iter().rev() {
            // SAFETY: Each section is registered once.
            unsafe { deregister(section.as_ptr()) };
        }
    }
}
