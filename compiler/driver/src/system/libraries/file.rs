//! Reads the symbols of a shared library, an archive or an object file without loading it.

use std::collections::BTreeSet;
use std::error::Error;
use std::ffi::{OsStr, OsString};
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use object::read::archive::ArchiveFile;
use object::read::elf::ElfFile64;
use object::{Endianness, FileKind, Object, ObjectKind, ObjectSymbol, SymbolKind, elf};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// A file that imports one of these may write to C's `stdout`. The last is C++'s `std::cout`.
const STDOUT_SYMBOLS: [&str; 9] = [
    "stdout",
    "printf",
    "vprintf",
    "puts",
    "putchar",
    "putchar_unlocked",
    "__printf_chk",
    "__vprintf_chk",
    "_ZSt4cout",
];

pub struct LibraryFile {
    pub path: PathBuf,
    /// The global functions that the file defines. An archive's index has no types, so there they include data.
    pub functions: BTreeSet<String>,
    /// True for an object compiled with `gcc -flto`, whose symbols only the linker can read.
    pub is_lto_object: bool,
    pub uses_stdout: bool,
    pub soname: Option<OsString>,
}

impl LibraryFile {
    pub fn read(path: PathBuf) -> Result<LibraryFile> {
        let bytes = &*fs::read(&path)?;
        let mut library = LibraryFile {
            path,
            functions: BTreeSet::new(),
            is_lto_object: false,
            uses_stdout: false,
            soname: None,
        };
        if FileKind::parse(bytes)? == FileKind::Archive {
            library.read_archive(bytes)?;
        } else {
            library.read_elf(bytes)?;
        }
        Ok(library)
    }

    fn read_archive(&mut self, bytes: &[u8]) -> Result<()> {
        let archive = ArchiveFile::parse(bytes)?;
        for symbol in archive.symbols()?.into_iter().flatten() {
            self.add_function(symbol?.name());
        }
        for member in archive.members() {
            // The copy is aligned, as parsing requires.
            let contents = member?.data(bytes)?.to_vec();
            self.uses_stdout |= ElfFile64::parse(&*contents).is_ok_and(|file| may_use_stdout(&file));
        }
        Ok(())
    }

    fn read_elf(&mut self, bytes: &[u8]) -> Result<()> {
        let file = ElfFile64::<Endianness>::parse(bytes)?;
        let symbols =
            if file.kind() == ObjectKind::Dynamic { file.dynamic_symbols() } else { file.symbols() };
        for symbol in symbols.filter(|symbol| symbol.is_global() && symbol.section_index().is_some()) {
            // A function written in assembly may have no type.
            if matches!(symbol.kind(), SymbolKind::Text | SymbolKind::Unknown) {
                self.add_function(symbol.name_bytes()?);
            }
        }
        self.is_lto_object = is_lto_object(&file);
        self.uses_stdout = may_use_stdout(&file);
        let dynamic_table = file.elf_dynamic_table()?;
        if let Some(entry) = dynamic_table.iter().find(|entry| entry.tag == elf::DT_SONAME) {
            self.soname = Some(OsStr::from_bytes(dynamic_table.string(entry)?).to_owned());
        }
        Ok(())
    }

    fn add_function(&mut self, name: &[u8]) {
        self.functions.insert(String::from_utf8_lossy(name).into_owned());
    }
}

fn is_lto_object(file: &ElfFile64<Endianness>) -> bool {
    file.symbol_by_name("__gnu_lto_slim").is_some()
}

fn may_use_stdout(file: &ElfFile64<Endianness>) -> bool {
    let mut imports = file.dynamic_symbols().chain(file.symbols()).filter(ObjectSymbol::is_undefined);
    is_lto_object(file)
        || imports.any(|symbol| symbol.name().is_ok_and(|name| STDOUT_SYMBOLS.contains(&name)))
}
