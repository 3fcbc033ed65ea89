//! Loads shared libraries into this process with `dlopen`.

use std::error::Error as _;

use libloading::os::unix::{Library, RTLD_GLOBAL, RTLD_NOW};

use super::file::LibraryFile;
use crate::Error;

pub fn open_libraries(files: &[LibraryFile]) -> Result<Vec<Library>, Error> {
    // Each flag depends on what the process defines before any of the libraries is loaded.
    let flags: Vec<_> = files.iter().map(choose_dlopen_flags).collect();
    let open = |(file, flags): (&LibraryFile, _)| {
        // SAFETY: Loading runs the library's constructors, which the user asked for by running with it.
        unsafe { Library::open(Some(&file.path), flags) }
            .map_err(|error| Error::Library(error.source().map_or(error.to_string(), ToString::to_string)))
    };
    files.iter().zip(flags).map(open).collect()
}

/// In an executable, a library precedes libc and libm in the symbol search order, so its calls of its own `gamma`
/// reach that. Here only `RTLD_DEEPBIND` has that effect. It bypasses a preloaded allocator or sanitizer, so it is
/// used only if `file` redefines a function of this process.
fn choose_dlopen_flags(file: &LibraryFile) -> libc::c_int {
    let process = Library::this();
    let has_conflict = file.functions.iter().any(|name| find_symbol(&process, name).is_some());
    RTLD_NOW | RTLD_GLOBAL | if has_conflict { libc::RTLD_DEEPBIND } else { 0 }
}

pub fn find_symbol(library: &Library, name: &str) -> Option<usize> {
    // SAFETY: The address is not dereferenced here.
    unsafe { library.get::<*const ()>(name.as_bytes()) }.ok().map(|symbol| symbol.into_raw() as usize)
}
