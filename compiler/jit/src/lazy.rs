//! Lazy compilation: starts a program before all of its functions are compiled.
//!
//! Worker threads compile functions in approximately the order of their first calls. A call to a function that is not
//! installed reaches a stub, which compiles it if necessary, installs all compiled functions, and patches their call
//! sites. Only the program's thread modifies code.

use std::ptr;
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};

use brolga_abi::image::FunctionInfo;
use brolga_codegen::{CodegenContext, CodegenError, CompileBuffers, CompiledFunction, ModuleSymbols, Symbol};
use brolga_mir::FuncId;
use brolga_mir::parallel::run_with_workers;
use brolga_runtime::{Loader, Outcome, Runtime};
use cranelift_codegen::FinalizedRelocTarget;
use cranelift_codegen::binemit::Reloc;
use cranelift_jit::JITModule;

use crate::arch::{ArgumentRegisters, StubResolver, lazy_trampoline};
use crate::error::{JitError, Result};
use crate::memory::{CodePatch, apply_patches};
use crate::perf_map;
use crate::queue::CompilationQueue;
use crate::unwinder::UnwindTables;

type CompilationResult = std::result::Result<(FunctionInfo, CompiledFunction), CodegenError>;

/// A relocation that currently refers to a stub.
struct StubReference {
    kind: Reloc,
    address: usize,
    addend: i64,
}

struct LazyCompiler<'a> {
    codegen: &'a CodegenContext<'a>,
    queue: &'a CompilationQueue,
    results: Receiver<CompilationResult>,
    buffers: CompileBuffers,
    module: &'a mut JITModule,
    symbols: &'a mut ModuleSymbols,
    unwind_tables: &'a mut UnwindTables,
    loader: Loader,
    first_stub: usize,
    /// `addresses` and `references` are indexed by queue index.
    addresses: Vec<Option<usize>>,
    references: Vec<Vec<StubReference>>,
    /// The time that the program has spent in stubs.
    wait_time: Duration,
    error: Option<JitError>,
}

/// What receives the code and the tables of a compiled function.
pub type CodeOwners<'a> = (&'a mut Runtime, &'a mut JITModule, &'a mut ModuleSymbols, &'a mut UnwindTables);

/// Runs `entry` if `load` returns true. `load` receives the address of each function's stub, which behaves as that function.
/// Also returns the run time, without the waits for compilation.
pub fn run_lazily(
    codegen: &CodegenContext,
    entry: FuncId,
    (runtime, module, symbols, unwind_tables): CodeOwners,
    load: impl FnOnce(&mut Runtime, &dyn Fn(FuncId) -> usize) -> Result<bool>,
) -> Result<Option<(Outcome, Duration)>> {
    let queue = CompilationQueue::new(codegen, entry);
    let count = queue.functions.len();
    let (sender, results) = mpsc::channel();
    let mut compiler = LazyCompiler {
        codegen,
        queue: &queue,
        results,
        buffers: CompileBuffers::default(),
        module,
        symbols,
        unwind_tables,
        loader: runtime.loader(),
        first_stub: 0,
        addresses: vec![None; count],
        references: (0..count).map(|_| Vec::new()).collect(),
        wait_time: Duration::ZERO,
        error: None,
    };
    let compiler = &raw mut compiler;
    let resolver = StubResolver { resolve: resolve_stub, state: compiler.cast() };
    // SAFETY: No stub can run yet, so this is the only reference to `compiler`.
    let get_stub_address = unsafe { (*compiler).define_stubs(&resolver) }?;
    if !load(runtime, &get_stub_address)? {
        return Ok(None);
    }

    queue.claim_function(0);
    let queue = &queue;
    let compile_ahead = move || {
        let mut buffers = CompileBuffers::default();
        while let Some(function) = queue.claim_next_function() {
            _ = sender.send(codegen.compile_function(function, &mut buffers));
        }
    };
    let outcome = run_with_workers(count - 1, compile_ahead, || {
        // SAFETY: No stub can run yet and workers never access `compiler`, so this is the only reference to it.
        let code = unsafe { (*compiler).compile_entry(entry) };
        let start = Instant::now();
        // SAFETY: `code` is installed, and only stubs on this thread access `compiler` while it runs.
        let outcome = code.map(|code| (unsafe { runtime.run(code) }, start.elapsed()));
        queue.cancel_remaining();
        outcome
    });
    // SAFETY: The program has ended, so no stub holds a reference to `compiler`.
    let (error, wait_time) = unsafe { ((*compiler).error.take(), (*compiler).wait_time) };
    error.map_or(outcome, Err).map(|(outcome, time)| Some((outcome, time.saturating_sub(wait_time))))
}

/// # Safety
/// `compiler` must point to a live [`LazyCompiler`] with no other active reference.
unsafe extern "C" fn resolve_stub(compiler: *mut (), index: u32, arguments: &mut ArgumentRegisters) -> usize {
    // SAFETY: The caller guarantees that the pointer is valid and unaliased.
    let compiler = unsafe { &mut *compiler.cast::<LazyCompiler>() };
    let start = Instant::now();
    let address = compiler.get_or_compile(index as usize);
    compiler.wait_time += start.elapsed();
    address.unwrap_or_else(|error| {
        compiler.error = Some(error);
        let (exit, exit_arguments) = compiler.loader.get_exit_call();
        arguments[..exit_arguments.len()].copy_from_slice(&exit_arguments);
        exit
    })
}

impl<'a> LazyCompiler<'a> {
    /// Defines a stub for every function. Returns a closure that maps a function to the address of its stub.
    fn define_stubs(&mut self, resolver: &StubResolver) -> Result<impl Fn(FuncId) -> usize + use<'a>> {
        let queue = self.queue;
        let architecture = self.codegen.target.architecture;
        let stub_size = architecture.lazy_stub_size();
        let (resolver, trampoline) =
            (ptr::from_ref(resolver) as usize, lazy_trampoline as *const () as usize);
        let code: Vec<u8> = (0..queue.functions.len() as u32)
            .flat_map(|index| architecture.encode_lazy_stub(index, resolver, trampoline))
            .collect();
        let id =
            self.symbols.define_lazy_stubs(self.module, &code, queue.functions.iter().copied(), stub_size)?;
        self.symbols.declare_foreign_functions(self.module, self.codegen)?;
        self.module.finalize_definitions()?;
        let first = self.module.get_finalized_function(id) as usize;
        self.first_stub = first;
        Ok(move |function| first + queue.get_index(function) * stub_size)
    }

    fn compile_entry(&mut self, entry: FuncId) -> Result<usize> {
        let compiled = self.codegen.compile_function(entry, &mut self.buffers);
        self.install_functions(compiled)?;
        self.get_or_compile(0)
    }

    /// Returns the code address of the function at `index`, after compiling it or waiting for a worker if necessary.
    fn get_or_compile(&mut self, index: usize) -> Result<usize> {
        loop {
            if let Some(address) = self.addresses[index] {
                return Ok(address);
            }
            if let Ok(result) = self.results.try_recv() {
                self.install_functions(result)?;
                continue;
            }
            let result = match self.queue.claim_function(index).or_else(|| self.claim_while_waiting(index)) {
                Some(function) => self.codegen.compile_function(function, &mut self.buffers),
                None => self.results.recv().expect("a worker sends a result for each claimed function"),
            };
            self.install_functions(result)?;
        }
    }

    /// While a worker compiles the function at `awaited_index`, claims the next unclaimed function if it is no larger.
    fn claim_while_waiting(&self, awaited_index: usize) -> Option<FuncId> {
        let count_instructions =
            |index: usize| self.codegen.program.functions[self.queue.functions[index]].body().insts.len();
        let next = self.queue.find_unclaimed()?;
        (count_instructions(next) <= count_instructions(awaited_index))
            .then(|| self.queue.claim_function(next))?
    }

    /// Installs `first` and all other compiled functions, and patches the references to their stubs.
    fn install_functions(&mut self, first: CompilationResult) -> Result<()> {
        let results = [first].into_iter().chain(self.results.try_iter());
        let (tables, functions): (Vec<_>, Vec<_>) = results.collect::<std::result::Result<_, _>>()?;
        self.symbols.define_functions(self.module, &functions, |_| None)?;
        self.module.finalize_definitions()?;

        let architecture = self.codegen.target.architecture;
        let mut patches = Vec::new();
        let addresses: Vec<usize> = functions
            .iter()
            .map(|compiled| get_function_address(self.module, self.symbols, compiled.function))
            .collect();
        for (compiled, &address) in functions.iter().zip(&addresses) {
            let index = self.queue.get_index(compiled.function);
            self.addresses[index] = Some(address);
            let stub = self.first_stub + index * architecture.lazy_stub_size();
            patches.push(CodePatch { address: stub, bytes: architecture.encode_jump(stub, address) });
            patches.extend(self.references[index].drain(..).map(|reference| CodePatch {
                address: reference.address,
                bytes: architecture.encode_relocation(
                    reference.kind,
                    reference.address,
                    reference.addend,
                    address,
                ),
            }));
            if let Some(&closure) = self.codegen.data.statics.closures.get(&compiled.function) {
                // SAFETY: `closure` is the offset of this function's static closure, and `address` is its finalised
                // code.
                unsafe { self.loader.set_code(closure, address) };
            }
        }
        functions
            .iter()
            .zip(&addresses)
            .for_each(|(compiled, &address)| self.record_stub_references(compiled, address));
        // SAFETY: Each patch is in the module's arena and redirects a reference from a stub to the same function's
        // code. Only this thread executes that code.
        unsafe { apply_patches(&patches) }?;
        self.unwind_tables.register_functions(self.codegen.target, &functions, &addresses)?;
        perf_map::add_functions(self.codegen, &functions, &addresses)?;
        // SAFETY: `tables` describe the code at `addresses`, and no compiled code is executing.
        unsafe { self.loader.add_code(tables, &addresses) };
        Ok(())
    }

    fn record_stub_references(&mut self, compiled: &CompiledFunction, address: usize) {
        for relocation in compiled.code.buffer.relocs() {
            if let FinalizedRelocTarget::ExternalName(name) = &relocation.target
                && let Some(Symbol::Function(callee)) = Symbol::from_external_name(&compiled.clif, name)
                && let index = self.queue.get_index(callee)
                && self.addresses[index].is_none()
            {
                let reference = StubReference {
                    kind: relocation.kind,
                    address: address + relocation.offset as usize,
                    addend: relocation.addend,
                };
                self.references[index].push(reference);
            }
        }
    }
}

pub fn get_function_address(module: &JITModule, symbols: &ModuleSymbols, function: FuncId) -> usize {
    module.get_finalized_function(symbols.get_function_id(function)) as usize
}
