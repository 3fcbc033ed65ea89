//! Compiles a REPL's optimised snapshot, and loads it as an overlay for one run.

mod census;
mod overlay;

use std::mem::{self, ManuallyDrop};
use std::time::{Duration, Instant};

use brolga_abi::image::{self, FieldInfo, Image, InstanceInfo};
use brolga_abi::layout::Shape;
use brolga_codegen::{CallGraphFacts, CodegenContext, CompiledFunction, ModuleSymbols, ProgramLayout};
use brolga_mir::snapshot::{Snapshot, add_persistent_fields};
use brolga_mir::{Field, FuncId, FunctionPipeline, StringId};
use brolga_runtime::{Outcome, Runtime};
use brolga_syntax::Sources;
use cranelift_entity::EntityRef;
use cranelift_jit::JITModule;
use overlay::build_overlay;
use rustc_hash::FxHashSet;

use crate::engine::{Jit, create_module};
use crate::error::Result;
use crate::lazy::{CodeOwners, get_function_address, run_lazily};
use crate::perf_map;
use crate::unwinder::UnwindTables;

/// A module whose code is unmapped when it is dropped.
struct TemporaryModule(ManuallyDrop<JITModule>);

impl Drop for TemporaryModule {
    fn drop(&mut self) {
        // SAFETY: The module is taken only here, and its overlay is not loaded.
        unsafe { ManuallyDrop::take(&mut self.0).free_memory() };
    }
}

/// The decisions that a snapshot's machine code depends on, besides its MIR.
pub struct SnapshotLayout {
    data: ProgramLayout,
    persistent_shapes: FxHashSet<Shape>,
    call_graph_facts: CallGraphFacts,
}

/// Receives the compiled functions, their addresses, and a function that runs them. It may call that once.
pub type RunWrapper<'a> =
    &'a mut dyn FnMut(&[CompiledFunction], &[usize], &mut dyn FnMut() -> Outcome) -> Outcome;

pub enum SnapshotStrategy<'a> {
    /// Runs these function passes on each function, and compiles it, while the snapshot runs.
    Lazy(Box<FunctionPipeline<'a>>),
    /// Compiles everything first. The function passes have run.
    Eager(RunWrapper<'a>),
}

pub struct SnapshotRun {
    pub outcome: Outcome,
    pub run_time: Duration,
    /// The time that migrating and patching the live objects took.
    pub traversal_time: Duration,
}

impl Jit {
    /// `snapshot` must have been through the interprocedural passes, and through no others.
    pub fn lay_out_snapshot(&self, snapshot: &mut Snapshot) -> SnapshotLayout {
        let has_natives = !snapshot.program.natives.is_empty();
        let persistent_shapes =
            FxHashSet::from_iter(snapshot.live_state().find_persistent_shapes(&snapshot.program));
        add_persistent_fields(&mut snapshot.program, |origin, is_allocated| {
            self.list_required_fields(origin, is_allocated, has_natives)
        });
        let is_persistent = |shape| persistent_shapes.contains(&shape);
        let data =
            self.data.create_snapshot_layout(snapshot, is_persistent, |it| self.runtime.get_shape_info(it));
        SnapshotLayout { data, persistent_shapes, call_graph_facts: CallGraphFacts::default() }
    }

    /// Compiles and runs `snapshot`, which must hold the session's shared tables. No code may have run since its census.
    ///
    /// Returns `None` if it has not run, because the live instances cannot be migrated to its layouts, or because it needs
    /// a traversal of the whole heap and `may_traverse_heap` is false.
    pub fn run_snapshot(
        &mut self,
        snapshot: &Snapshot,
        layout: &mut SnapshotLayout,
        sources: &Sources,
        strategy: SnapshotStrategy,
        may_traverse_heap: bool,
    ) -> Result<Option<SnapshotRun>> {
        self.with_layout(layout, |jit, layout| {
            jit.run_overlay(snapshot, layout, sources, strategy, may_traverse_heap)
        })
    }

    /// Generates the code of a snapshot that has run again. Its function passes must have run since.
    pub fn recompile_snapshot(
        &mut self,
        snapshot: &Snapshot,
        layout: &mut SnapshotLayout,
        sources: &Sources,
    ) -> Result<Vec<CompiledFunction>> {
        self.with_layout(layout, |jit, layout| {
            let (mut codegen, image) =
                CodegenContext::new(&snapshot.program, sources, &snapshot.unit, &jit.target, &mut jit.data);
            // SAFETY: The image has no code or shapes. It has the strings that were interned since the last unit.
            unsafe { jit.runtime.load_image(image, &[]) }?;
            codegen.swap_call_graph_facts(&mut layout.call_graph_facts);
            let functions = codegen.compile_unit(&mut Image::default(), &mut jit.buffers);
            codegen.swap_call_graph_facts(&mut layout.call_graph_facts);
            Ok(functions?)
        })
    }

    fn with_layout<T>(
        &mut self,
        layout: &mut SnapshotLayout,
        operation: impl FnOnce(&mut Jit, &mut SnapshotLayout) -> T,
    ) -> T {
        self.data.swap_program_layout(&mut layout.data);
        let result = operation(self, layout);
        self.data.swap_program_layout(&mut layout.data);
        result
    }

    /// Returns the current fields of the instance shape `origin` that a snapshot must keep. One that allocates such
    /// instances omits the class and an unused overflow field, which the runtime adds again on demand.
    fn list_required_fields(&self, origin: Shape, is_allocated: bool, has_natives: bool) -> Vec<Field> {
        let info = self.runtime.get_shape_info(origin);
        let image::Role::Instance(InstanceInfo { overflow, .. }) = info.role else {
            unreachable!("expected an instance")
        };
        // A native may set a new property while an object is pinned, which prevents a migration.
        let needs_overflow = !is_allocated || has_natives || self.runtime.has_overflow_members(origin);
        let get_required_field = |field: &FieldInfo| match field.name {
            Some(name) => Some(Field::Property(StringId::from_u32(name))),
            None if Some(field.offset) == overflow => needs_overflow.then_some(Field::Overflow),
            None => (!is_allocated).then_some(Field::Class),
        };
        info.fields.iter().filter_map(get_required_field).collect()
    }

    fn run_overlay(
        &mut self,
        snapshot: &Snapshot,
        layout: &mut SnapshotLayout,
        sources: &Sources,
        strategy: SnapshotStrategy,
        may_traverse_heap: bool,
    ) -> Result<Option<SnapshotRun>> {
        let (Snapshot { program, unit, .. }, runtime) = (snapshot, &mut self.runtime);
        let entry = unit.entry.expect("a snapshot has an entry");
        let (mut codegen, mut image) =
            CodegenContext::new(program, sources, unit, &self.target, &mut self.data);
        let shapes = mem::take(&mut image.shapes);
        // SAFETY: The image now has only strings, literals and tables, which stay loaded.
        unsafe { runtime.load_image(image, &[]) }?;
        let (module, code_range) = create_module(&self.target, &self.foreign)?;
        let (mut module, mut symbols) =
            (TemporaryModule(ManuallyDrop::new(module)), ModuleSymbols::default());
        let wrapper = match strategy {
            SnapshotStrategy::Lazy(pipeline) => {
                codegen.keeps_clif = false;
                codegen.function_pipeline = Some(*pipeline);
                None
            }
            SnapshotStrategy::Eager(wrapper) => Some(wrapper),
        };

        let (mut loaded, mut traversal_time) = (None, Duration::ZERO);
        let load = |runtime: &mut Runtime, get_address: &dyn Fn(FuncId) -> usize| {
            let get_session_address = |function: FuncId| {
                get_function_address(&self.module, &self.symbols, snapshot.functions[function.index()])
            };
            let is_persistent = |shape| layout.persistent_shapes.contains(&shape);
            let mut overlay = build_overlay(
                snapshot,
                &codegen,
                runtime,
                shapes,
                &is_persistent,
                [&get_session_address, get_address],
            );
            overlay.code_range = code_range;
            if may_traverse_heap || overlay.layouts.is_empty() && overlay.exit_patches.is_empty() {
                let start = Instant::now();
                // SAFETY: The overlay was built for the runtime's current state, and is unloaded before `module` is freed.
                loaded = unsafe { runtime.load_overlay(overlay) };
                traversal_time = start.elapsed();
            }
            Ok(loaded.is_some())
        };
        let mut unwind_tables = UnwindTables::new(&self.foreign);
        let parts = (&mut *runtime, &mut *module.0, &mut symbols, &mut unwind_tables);
        let result = match wrapper {
            Some(wrapper) => run_eagerly(&codegen, entry, parts, load, wrapper),
            None => run_lazily(&codegen, entry, parts, load),
        };
        let start = Instant::now();
        loaded.into_iter().for_each(|overlay| runtime.unload_overlay(overlay));
        traversal_time += start.elapsed();
        codegen.swap_call_graph_facts(&mut layout.call_graph_facts);
        Ok(result?.map(|(outcome, run_time)| SnapshotRun { outcome, run_time, traversal_time }))
    }
}

/// As [`run_lazily`], but `load` receives the functions' own addresses.
fn run_eagerly(
    codegen: &CodegenContext,
    entry: FuncId,
    (runtime, module, symbols, unwind_tables): CodeOwners,
    load: impl FnOnce(&mut Runtime, &dyn Fn(FuncId) -> usize) -> Result<bool>,
    wrapper: RunWrapper,
) -> Result<Option<(Outcome, Duration)>> {
    let mut tables = Image::default();
    let functions = codegen.compile_unit(&mut tables, &mut Default::default())?;
    symbols.declare_foreign_functions(module, codegen)?;
    symbols.define_functions(module, &functions, |_| None)?;
    module.finalize_definitions()?;
    let get_address = |function| get_function_address(module, symbols, function);
    let addresses: Vec<usize> = functions.iter().map(|compiled| get_address(compiled.function)).collect();
    perf_map::add_functions(codegen, &functions, &addresses)?;
    unwind_tables.register_functions(codegen.target, &functions, &addresses)?;
    if !load(runtime, &get_address)? {
        return Ok(None);
    }
    // SAFETY: `tables` describes the code at `addresses`.
    unsafe { runtime.loader().add_code(tables.functions, &addresses) };
    let (mut entry_address, mut run_time) = (Some(get_address(entry)), Duration::ZERO);
    let outcome = wrapper(&functions, &addresses, &mut || {
        let (address, start) = (entry_address.take().expect("a snapshot runs once"), Instant::now());
        // SAFETY: The overlay is loaded, and nothing has run since the census that it was compiled for.
        let outcome = unsafe { runtime.run(address) };
        run_time = start.elapsed();
        outcome
    });
    Ok(Some((outcome, run_time)))
}
