//! Resolves the C functions that JIT code calls, in the same order as the linker does for an executable.

use std::ffi::CString;
use std::sync::Arc;

use brolga_codegen::iter_foreign_callees;
use brolga_mir::{Program, Unit};
use rustc_hash::FxHashMap;

use crate::error::{JitError, Result};

/// The address of each function that a linked library defines, by name.
#[derive(Clone, Default)]
pub struct ForeignFunctions(Arc<FxHashMap<String, usize>>);

impl FromIterator<(String, usize)> for ForeignFunctions {
    /// The first address for a name takes precedence.
    fn from_iter<I: IntoIterator<Item = (String, usize)>>(functions: I) -> Self {
        let mut addresses = FxHashMap::default();
        for (name, address) in functions {
            addresses.entry(name).or_insert(address);
        }
        ForeignFunctions(Arc::new(addresses))
    }
}

impl ForeignFunctions {
    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Searches the linked libraries, and then the maths library.
    pub(super) fn find_address(&self, name: &str) -> Option<usize> {
        self.0.get(name).copied().or_else(|| find_in_libm(name))
    }

    /// Fails if `unit` calls a C function that has no address, for which cranelift-jit would panic.
    pub(super) fn check_all_resolved(&self, program: &Program, unit: &Unit) -> Result<()> {
        let mut names = iter_foreign_callees(program, unit).map(|name| program.text(name));
        let missing = names.find(|name| self.find_address(name).is_none());
        missing.map_or(Ok(()), |name| Err(JitError::UnknownForeignFunction(name.to_owned())))
    }
}

fn find_in_libm(name: &str) -> Option<usize> {
    let name = CString::new(name).ok()?;
    // SAFETY: Both names are NUL-terminated, `dlsym` receives a non-null handle, and libm's initialisers have no
    // preconditions.
    let address = unsafe {
        let libm = libc::dlopen(c"libm.so.6".as_ptr(), libc::RTLD_NOW);
        if libm.is_null() { libm } else { libc::dlsym(libm, name.as_ptr()) }
    };
    (!address.is_null()).then_some(address as usize)
}
