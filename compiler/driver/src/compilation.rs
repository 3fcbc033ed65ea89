//! The compilation of one program, to any stage of the pipeline.

use std::io::{self, Read};

use brolga_frontends::{CompileTarget, Language};
use brolga_mir::{CompilationMode, OptLevel, PassOptions, PassRunner, Program, Unit};
use brolga_syntax::{SourceSizeError, Sources, decode};

use crate::{Cpu, Error, ErrorFormat, Libraries, Options, with_deep_stack};

/// The number of MIR instructions above which a script is split into several functions.
const MAX_PART_SIZE: usize = 2_000;
/// The same limit with debug information. It is higher because the split is visible in a debugger.
const MAX_DEBUG_PART_SIZE: usize = 60_000;

pub struct Compilation {
    pub language: &'static Language,
    /// The main file comes first.
    pub sources: Sources,
    pub pass_options: PassOptions,
    /// The arguments that the program receives when it runs, without its name.
    pub arguments: Vec<Vec<u8>>,
    /// See [`CompileTarget::may_print_values`].
    pub may_print_values: bool,
    /// The format of run-time errors. `None` selects it by whether standard error is a terminal.
    pub error_format: Option<ErrorFormat>,
    pub(crate) libraries: Libraries,
    #[cfg(not(target_family = "wasm"))]
    pub(crate) loader: crate::FileLoader,
}

/// Reads and decodes a source file. `name` identifies it in error messages.
pub fn read_source(name: &str, opened: io::Result<impl Read>) -> Result<String, Error> {
    decode(&read_bytes(name, opened)?).map_err(|cause| Error::Undecodable { name: name.to_owned(), cause })
}

/// As [`read_source`], without decoding.
pub fn read_bytes(name: &str, opened: io::Result<impl Read>) -> Result<Vec<u8>, Error> {
    let mut bytes = Vec::new();
    opened
        .and_then(|reader| reader.take(Sources::MAX_BYTES as u64 + 1).read_to_end(&mut bytes))
        .map_err(|cause| Error::Unreadable { name: name.to_owned(), cause })?;
    if bytes.len() > Sources::MAX_BYTES {
        return Err(SourceSizeError.into());
    }
    Ok(bytes)
}

impl Compilation {
    /// The program cannot import files unless [`Compilation::load_imports`] is called.
    pub fn new(
        language: &'static Language,
        name: &str,
        text: String,
        libraries: Libraries,
    ) -> Result<Self, Error> {
        let mut sources = Sources::default();
        sources.add(name, text)?;
        Ok(Compilation::from_sources(language, sources, libraries))
    }

    /// `sources` has the main file, followed by any that it imports.
    pub fn from_sources(language: &'static Language, sources: Sources, libraries: Libraries) -> Self {
        let may_print_values = libraries.paths().next().is_none();
        Compilation {
            language,
            sources,
            pass_options: PassOptions::default(),
            arguments: Vec::new(),
            may_print_values,
            error_format: None,
            libraries,
            #[cfg(not(target_family = "wasm"))]
            loader: Default::default(),
        }
    }

    /// Reports compile errors without generating code.
    pub fn check(&self) -> Result<(), Error> {
        self.lower(CompilationMode::Program).map(drop)
    }

    /// Returns the unoptimised MIR.
    pub fn lower(&self, mode: CompilationMode) -> Result<(Program, Unit), Error> {
        self.lower_with(mode, |_| {})
    }

    /// Returns the unoptimised MIR of a program whose flags `prepare` has set.
    pub fn lower_with(
        &self,
        mode: CompilationMode,
        prepare: impl FnOnce(&mut Program),
    ) -> Result<(Program, Unit), Error> {
        let mut program = self.libraries.new_program(self.language.frontend.dialect());
        prepare(&mut program);
        let unit = self.compile_into(mode, &mut program)?;
        Ok((program, unit))
    }

    /// Runs the front end.
    pub(crate) fn compile_into(&self, mode: CompilationMode, program: &mut Program) -> Result<Unit, Error> {
        let target = CompileTarget {
            mode,
            is_linked: &|name| self.libraries.defines_function(name),
            sources: &self.sources,
            may_print_values: self.may_print_values,
        };
        Ok(with_deep_stack(|| self.language.frontend.compile(self.sources.first(), target, program))?)
    }

    /// Returns the MIR optimised at `level`, with debug information.
    pub fn optimize(&self, mode: CompilationMode, level: OptLevel) -> Result<(Program, Unit), Error> {
        self.optimize_with_options(mode, Options { level, debug_info: true, cpu: Cpu::Baseline })
    }

    /// Returns the MIR as the back end receives it, or as it is after [`PassOptions::stop_after`].
    pub fn optimize_with_options(
        &self,
        mode: CompilationMode,
        options: Options,
    ) -> Result<(Program, Unit), Error> {
        let (mut program, unit, passes) = self.run_interprocedural_passes(mode, options)?;
        passes.run_function_passes(&mut program, &unit);
        Ok((program, unit))
    }

    /// Returns the unoptimised MIR for `options`, and the runner that optimises it.
    pub fn prepare_passes(
        &self,
        mode: CompilationMode,
        options: Options,
    ) -> Result<(Program, Unit, PassRunner), Error> {
        let (mut program, unit) = self.lower_with(mode, |program| {
            program.is_stripped = !options.debug_info;
            program.is_editable = options.debug_info && options.level == OptLevel::None;
        })?;
        if options.debug_info && options.level == OptLevel::Full {
            for function in unit.get_defined_functions(&program) {
                program.functions[function].body_mut().salvages_variables = true;
            }
        }
        let part_size = if options.debug_info { MAX_DEBUG_PART_SIZE } else { MAX_PART_SIZE };
        Ok((
            program,
            unit,
            PassRunner::new(options.level, self.pass_options.clone()).with_part_size(part_size),
        ))
    }

    pub(crate) fn run_interprocedural_passes(
        &self,
        mode: CompilationMode,
        options: Options,
    ) -> Result<(Program, Unit, PassRunner), Error> {
        with_deep_stack(|| {
            let (mut program, unit, passes) = self.prepare_passes(mode, options)?;
            passes.run_interprocedural_passes(&mut program, &unit);
            Ok((program, unit, passes))
        })
    }
}
