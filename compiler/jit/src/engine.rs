//! The JIT engine, which owns a program's code and runtime.

use std::mem::ManuallyDrop;
use std::ops::Range;

use brolga_abi::image::{Dialect, Image, SourceInfo, SourceText};
use brolga_abi::report::ErrorFormat;
use brolga_codegen::isa::Architecture;
use brolga_codegen::{
    CodeDestination, CodegenContext, CodegenOptions, CodegenTarget, CompileBuffers, CompiledFunction,
    DataLayout, ModuleSymbols, should_compile_in_parallel,
};
use brolga_mir::{FuncId, GlobalId, PassRunner, Program, Unit};
use brolga_runtime::observe::{ObserverOptions, PausedProgram, ResultFormatter, SharedObserver, ValueRef};
use brolga_runtime::{Outcome, Runtime, SignalAccess};
use brolga_syntax::{SourceFile, Sources};
use cranelift_jit::{JITBuilder, JITModule};

use crate::error::Result;
use crate::foreign::ForeignFunctions;
use crate::gdb_interface::DebugRegistrations;
use crate::lazy;
use crate::memory::CodeArena;
use crate::memory_map::MemoryMap;
use crate::unwinder::UnwindTables;

/// One program's code, and the runtime that holds its data.
pub struct Jit {
    pub(crate) runtime: Runtime,
    debug_registrations: DebugRegistrations,
    pub(crate) module: ManuallyDrop<JITModule>,
    pub(crate) symbols: ModuleSymbols,
    pub(crate) foreign: ForeignFunctions,
    pub(crate) target: CodegenTarget,
    pub(crate) data: DataLayout,
    pub(crate) buffers: CompileBuffers,
    unwind_tables: UnwindTables,
    /// The number of source files that the runtime has.
    loaded_file_count: usize,
}

fn embed_files(files: &[SourceFile]) -> Vec<SourceInfo> {
    let embed_file = |file: &SourceFile| SourceInfo {
        name: file.name.clone(),
        text: SourceText::Embedded(file.text.clone()),
    };
    files.iter().map(embed_file).collect()
}

/// Returns a module with a code arena of its own, and the addresses of that arena.
pub(crate) fn create_module(
    target: &CodegenTarget,
    foreign: &ForeignFunctions,
) -> Result<(JITModule, Range<usize>)> {
    let arena = CodeArena::new()?;
    let addresses = arena.address_range();
    let mut builder =
        JITBuilder::with_isa(target.backtracking_isa.clone(), cranelift_module::default_libcall_names());
    builder.memory_provider(Box::new(arena));
    let lookup = foreign.clone();
    builder.symbol_lookup_fn(Box::new(move |name| Some(lookup.find_address(name)? as *const u8)));
    Ok((JITModule::new(builder), addresses))
}

impl Jit {
    pub fn new(options: CodegenOptions, dialect: &Dialect) -> Result<Jit> {
        Jit::with_foreign_functions(options, dialect, ForeignFunctions::default())
    }

    /// As [`Jit::new`], for a program that may call the functions of C libraries.
    pub fn with_foreign_functions(
        options: CodegenOptions,
        dialect: &Dialect,
        foreign: ForeignFunctions,
    ) -> Result<Jit> {
        let destination =
            if foreign.is_empty() { CodeDestination::Memory } else { CodeDestination::LinkedMemory };
        let target = CodegenTarget::new(options, destination, cranelift_native::infer_native_flags)?;
        let (module, _) = create_module(&target, &foreign)?;
        Ok(Jit {
            unwind_tables: UnwindTables::new(&foreign),
            foreign,
            runtime: Runtime::new(dialect.clone())?,
            debug_registrations: DebugRegistrations::default(),
            module: ManuallyDrop::new(module),
            symbols: ModuleSymbols::default(),
            target,
            data: DataLayout::default(),
            buffers: CompileBuffers::default(),
            loaded_file_count: 0,
        })
    }

    /// Compiles and loads an optimised unit. All units must belong to the same `program`.
    pub fn load_unit(&mut self, program: &Program, sources: &Sources, unit: &Unit) -> Result<()> {
        self.compile_and_load(program, sources, unit).map(drop)
    }

    /// As [`Jit::load_unit`], and returns the locations of the unit's variables.
    pub fn load_unit_with_map(
        &mut self,
        program: &Program,
        sources: &Sources,
        unit: &Unit,
    ) -> Result<MemoryMap> {
        let (functions, addresses) = self.compile_and_load(program, sources, unit)?;
        Ok(MemoryMap::new(&self.data.statics, self.runtime.context_address(), &functions, &addresses))
    }

    /// Sets the program's arguments, without its name.
    pub fn set_arguments(&mut self, arguments: Vec<Vec<u8>>) {
        self.runtime.set_arguments(arguments);
    }

    /// See [`Runtime::set_error_format`].
    pub fn set_error_format(&mut self, format: Option<ErrorFormat>) {
        self.runtime.set_error_format(format);
    }

    pub fn set_observer(&mut self, observer: SharedObserver, options: ObserverOptions) {
        self.runtime.set_observer(observer, options);
    }

    pub fn set_result_formatter(&mut self, formatter: ResultFormatter) {
        self.runtime.set_result_formatter(formatter);
    }

    /// See [`Runtime::as_paused`].
    pub fn as_paused(&self) -> PausedProgram<'_> {
        self.runtime.as_paused()
    }

    /// Returns the value of `global`, or `None` if it is undefined or no loaded unit has it.
    pub fn read_global(&self, global: GlobalId) -> Option<ValueRef<'_>> {
        let placement = self.data.statics.globals.get(global)?;
        let address = self.runtime.context_address() + placement.offset as usize;
        // SAFETY: The static layout gives this address and representation for `global`.
        Some(unsafe { self.as_paused().read_variable(address, placement.rep) })
            .filter(|value| !value.is_absent())
    }

    pub fn create_signal_access(&mut self) -> SignalAccess {
        self.runtime.create_signal_access()
    }

    /// As [`Jit::load_unit`], and returns the unit's compiled functions and their addresses.
    pub fn compile_and_load(
        &mut self,
        program: &Program,
        sources: &Sources,
        unit: &Unit,
    ) -> Result<(Vec<CompiledFunction>, Vec<usize>)> {
        self.foreign.check_all_resolved(program, unit)?;
        let (mut codegen, mut image) =
            CodegenContext::new(program, sources, unit, &self.target, &mut self.data);
        codegen.keeps_clif = self.target.options.debug_info;
        let functions = codegen.compile_unit(&mut image, &mut self.buffers)?;
        self.symbols.declare_foreign_functions(&mut *self.module, &codegen)?;
        self.symbols.define_functions(&mut *self.module, &functions, |_| None)?;
        self.module.finalize_definitions()?;
        let addresses: Vec<usize> = functions
            .iter()
            .map(|compiled| lazy::get_function_address(&self.module, &self.symbols, compiled.function))
            .collect();
        self.unwind_tables.register_functions(&self.target, &functions, &addresses)?;
        self.debug_registrations.register_unit(
            &codegen,
            &functions,
            &addresses,
            self.runtime.context_address(),
        )?;
        image.files = embed_files(&sources.files()[self.loaded_file_count..]);
        // SAFETY: `image` describes the code at `addresses`, which `module` keeps mapped for as long as the runtime can
        // run.
        unsafe { self.runtime.load_image(image, &addresses) }?;
        self.loaded_file_count = sources.files().len();
        Ok((functions, addresses))
    }

    /// Generates the code of a loaded `unit` again, with the same data layout.
    pub fn recompile_unit(
        &mut self,
        program: &Program,
        sources: &Sources,
        unit: &Unit,
    ) -> Result<Vec<CompiledFunction>> {
        let (codegen, image) = CodegenContext::new(program, sources, unit, &self.target, &mut self.data);
        // SAFETY: The image has no code. It has the strings that were interned since the last unit.
        unsafe { self.runtime.load_image(image, &[]) }?;
        Ok(codegen.compile_unit(&mut Image::default(), &mut self.buffers)?)
    }

    pub fn architecture(&self) -> &'static dyn Architecture {
        self.target.architecture
    }

    /// Runs the function passes on a whole program, and executes it. A large program is compiled lazily.
    pub fn run_program(
        mut self,
        program: &mut Program,
        sources: &Sources,
        unit: &Unit,
        passes: &PassRunner,
    ) -> Result<Outcome> {
        let Some(entry) = unit.entry else { return Ok(Outcome::Finished) };
        // A debugger needs all the code in order to resolve breakpoints.
        if self.target.options.debug_info
            || passes.is_sequential()
            || !should_compile_in_parallel(program, &unit.get_defined_functions(program))
        {
            passes.run_function_passes(program, unit);
            self.load_unit(program, sources, unit)?;
            return Ok(self.run_entry(entry));
        }
        self.foreign.check_all_resolved(program, unit)?;
        let (mut codegen, mut image) =
            CodegenContext::new(program, sources, unit, &self.target, &mut self.data);
        image.files = embed_files(sources.files());
        codegen.keeps_clif = false;
        codegen.function_pipeline = Some(passes.create_function_pipeline(program, unit));
        let parts = (&mut self.runtime, &mut *self.module, &mut self.symbols, &mut self.unwind_tables);
        let run = lazy::run_lazily(&codegen, entry, parts, |runtime, get_stub_address| {
            let addresses: Vec<usize> = codegen.functions.iter().copied().map(get_stub_address).collect();
            // SAFETY: Each stub behaves as its function, whose tables are registered before it runs.
            unsafe { runtime.load_image(image, &addresses) }?;
            Ok(true)
        })?;
        Ok(run.expect("the image was loaded").0)
    }

    /// Runs the entry function of a unit that has been loaded.
    pub fn run_entry(&mut self, entry: FuncId) -> Outcome {
        let code = lazy::get_function_address(&self.module, &self.symbols, entry);
        // SAFETY: `code` is finalised, was compiled for this runtime, and its image is loaded.
        unsafe { self.runtime.run(code) }
    }
}

impl Drop for Jit {
    fn drop(&mut self) {
        // SAFETY: `module` is taken only here, and `&mut self` guarantees that none of its code is running.
        unsafe { ManuallyDrop::take(&mut self.module).free_memory() };
    }
}
