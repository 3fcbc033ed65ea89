//! Loads a compilation's imports, and runs or links it.

use std::path::Path;

use brolga_frontends::load_imports;
use brolga_jit::Jit;
use brolga_mir::{CompilationMode, Program};

use crate::{Compilation, Error, Options, Outcome};

impl Compilation {
    /// Reads the files that the program imports. Without a `main_path`, they are relative to the working directory.
    pub fn load_imports(&mut self, main_path: Option<&Path>) {
        if let Some(path) = main_path {
            self.loader.register_file(0, path);
        }
        load_imports(self.language.frontend, &mut self.sources, &mut self.loader);
    }

    /// Returns the canonical paths of the main file and the imported files.
    pub fn source_paths(&self) -> impl Iterator<Item = &Path> {
        self.loader.paths()
    }

    pub fn library_paths(&self) -> impl Iterator<Item = &Path> {
        self.libraries.paths()
    }

    /// Compiles in memory and runs. The program uses this process's standard streams.
    pub fn run(&self, options: Options) -> Result<Outcome, Error> {
        let (mut program, unit, passes) =
            self.run_interprocedural_passes(CompilationMode::Program, options)?;
        Ok(self.create_jit(&program, options)?.run_program(&mut program, &self.sources, &unit, &passes)?)
    }

    pub(crate) fn create_jit(&self, program: &Program, options: Options) -> Result<Jit, Error> {
        let mut jit =
            Jit::with_foreign_functions(options, &program.dialect, self.libraries.foreign_functions())?;
        jit.set_arguments(self.arguments.clone());
        jit.set_error_format(self.error_format);
        Ok(jit)
    }

    pub fn compile_executable(&self, options: Options) -> Result<Vec<u8>, Error> {
        let object = self.build_object(CompilationMode::Program, options)?;
        self.libraries.link_executable(&object)
    }

    /// Returns an object file: a library of C-callable functions if the language supports that, otherwise the whole
    /// program.
    pub fn compile_object(&self, options: Options) -> Result<Vec<u8>, Error> {
        let exports = self.language.frontend.supports_libraries();
        self.build_object(if exports { CompilationMode::Library } else { CompilationMode::Program }, options)
    }

    pub fn build_object(&self, mode: CompilationMode, options: Options) -> Result<Vec<u8>, Error> {
        let (program, unit) = self.optimize_with_options(mode, options)?;
        Ok(brolga_object::compile_object(&program, &self.sources, &unit, options)?)
    }
}
