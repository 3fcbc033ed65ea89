//! The C libraries that `--link` names.

mod file;
#[allow(unsafe_code)]
mod loader;
mod search;

use std::path::{Path, PathBuf};

use brolga_abi::image::Dialect;
use brolga_abi::native::Native;
use brolga_jit::ForeignFunctions;
use brolga_mir::Program;
use libloading::os::unix::Library;

use crate::Error;
use file::LibraryFile;
use loader::{find_symbol, open_libraries};

#[derive(Default)]
pub struct Libraries {
    files: Vec<LibraryFile>,
    /// Keeps the code of `foreign_functions` mapped. Empty unless the program runs in this process.
    _loaded: Vec<Library>,
    foreign_functions: ForeignFunctions,
}

impl Libraries {
    /// Loads shared libraries, for code that runs in this process. This runs their constructors.
    pub fn load(names: &[PathBuf]) -> Result<Libraries, Error> {
        let files = Libraries::for_linker(names)?.files;
        let loaded = open_libraries(&files)?;
        let foreign_functions = files.iter().zip(&loaded).flat_map(|(file, library)| {
            file.functions.iter().filter_map(|name| Some((name.clone(), find_symbol(library, name)?)))
        });
        Ok(Libraries { foreign_functions: foreign_functions.collect(), files, _loaded: loaded })
    }

    /// Reads the symbols of shared libraries, archives and object files. None of their code runs.
    pub fn for_linker(names: &[PathBuf]) -> Result<Libraries, Error> {
        let read = |name: &PathBuf| {
            LibraryFile::read(search::find_library(name))
                .map_err(|cause| Error::Library(format!("{}: {cause}", name.display())))
        };
        Ok(Libraries { files: names.iter().map(read).collect::<Result<_, _>>()?, ..Libraries::default() })
    }

    pub(crate) fn paths(&self) -> impl Iterator<Item = &Path> {
        self.files.iter().map(|file| &*file.path)
    }

    /// Returns an empty program that declares these libraries' natives.
    pub(crate) fn new_program(&self, dialect: Dialect) -> Program {
        let mut program = Program::new(dialect);
        let symbols = self.files.iter().flat_map(|file| &file.functions);
        program.natives = symbols.filter_map(|symbol| Native::from_symbol(symbol)).collect();
        program.uses_c_stdout = self.files.iter().any(|file| file.uses_stdout);
        program
    }

    /// Returns false if it is certain that no library defines `name` itself. Their dependencies do not count.
    pub(crate) fn defines_function(&self, name: &str) -> bool {
        self.files.iter().any(|file| file.is_lto_object || file.functions.contains(name))
    }

    pub(crate) fn foreign_functions(&self) -> ForeignFunctions {
        self.foreign_functions.clone()
    }

    /// Links `object` with the runtime and these libraries, and returns the executable's bytes.
    pub(crate) fn link_executable(&self, object: &[u8]) -> Result<Vec<u8>, Error> {
        let paths: Vec<PathBuf> = self.files.iter().map(|file| file.path.clone()).collect();
        let needs_path = |file: &&LibraryFile| {
            file.soname.as_ref().is_some_and(|soname| !search::is_installed(soname, &file.path))
        };
        let load_paths: Vec<&Path> = self.files.iter().filter(needs_path).map(|file| &*file.path).collect();
        Ok(brolga_object::link_executable(object, &paths, &load_paths)?)
    }
}
