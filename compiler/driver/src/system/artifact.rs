//! Recognises the files that `brolga build` writes.

use std::fs::File;
use std::path::Path;

use object::{Object, ObjectKind, ObjectSection, ObjectSymbol, ReadCache, SymbolKind};

/// The runtime reads this environment variable, so its name is in every executable, even after `strip`.
const RUNTIME_MARKER: &[u8] = b"BROLGA_MAX_HEAP";
/// The name of the `STT_FILE` symbol that the back end writes.
const OBJECT_MARKER: &str = "brolga";

/// Returns true if `path` is an executable that is linked with Brolga's runtime.
pub fn is_built_executable(path: &Path) -> bool {
    matches_elf(path, |file| {
        let constants = file.section_by_name(".rodata").and_then(|section| section.data().ok());
        file.kind() != ObjectKind::Relocatable
            && constants
                .unwrap_or_default()
                .windows(RUNTIME_MARKER.len())
                .any(|bytes| bytes == RUNTIME_MARKER)
    })
}

/// Returns true if `path` is an object file that Brolga compiled.
pub fn is_built_object(path: &Path) -> bool {
    matches_elf(path, |file| {
        file.kind() == ObjectKind::Relocatable
            && file
                .symbols()
                .any(|symbol| symbol.kind() == SymbolKind::File && symbol.name() == Ok(OBJECT_MARKER))
    })
}

fn matches_elf(path: &Path, predicate: impl FnOnce(&object::File<&ReadCache<File>>) -> bool) -> bool {
    // Opening a FIFO would block.
    path.is_file()
        && File::open(path)
            .is_ok_and(|file| object::File::parse(&ReadCache::new(file)).is_ok_and(|file| predicate(&file)))
}
