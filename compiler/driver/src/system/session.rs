//! The REPL's compilation state. Each input is compiled to native code and linked with the earlier ones.

mod global_types;
mod inspection;
mod listing;
mod optimizer;

use std::collections::VecDeque;
use std::path::Path;

use brolga_frontends::{Language, ReplFrontend, ReplHost, load_imports};
use brolga_mir::{Definition, FuncId, OptLevel, PassOptions, PassRunner, Program, Unit};
use brolga_syntax::{Diagnostic, Sources};

pub use self::inspection::Selector;
pub use self::optimizer::{InputMode, InputReport};
use self::optimizer::{OptimizedCode, Optimizer, RunContext, measure_time};
use super::check;
use crate::system::imports::FileLoader;
use crate::{Cpu, Error, ErrorFormat, Libraries, Options, Outcome, with_deep_stack};
use brolga_jit::Jit;

/// The number of most recent functions whose MIR is retained for listings.
const MAX_LISTABLE_FUNCTIONS: usize = 5_000;
/// The number of an input's last optimised runs whose code is retained for listings.
const MAX_LISTABLE_RUNS: usize = 16;

pub struct Session {
    language: &'static Language,
    frontend: Box<dyn ReplFrontend>,
    sources: Sources,
    loader: FileLoader,
    /// For each input, its index in `sources`, and true if it ran to completion.
    inputs: Vec<(usize, bool)>,
    state: JitState,
    /// The functions of the last input that had any.
    latest: Vec<FuncId>,
    /// Those of them that are entry functions, and those whose unit did not run optimised.
    latest_entries: Vec<FuncId>,
    latest_unoptimized: Vec<FuncId>,
    latest_optimized: VecDeque<OptimizedCode>,
    input_mode: InputMode,
    latest_report: InputReport,
    /// The compiled functions, in compilation order. An uncompiled function still needs its MIR.
    compiled: Vec<FuncId>,
    /// The length of the prefix of `compiled` whose MIR has been discarded.
    discarded_count: usize,
}

struct JitState {
    program: Program,
    options: Options,
    passes: PassRunner,
    jit: Jit,
    libraries: Libraries,
    /// `None` with debug information.
    optimizer: Option<Optimizer>,
}

impl Session {
    pub fn new(
        language: &'static Language,
        libraries: Libraries,
        debug_info: bool,
    ) -> Result<Session, Error> {
        let unsupported = || Error::Unsupported(format!("{} has no REPL", language.title));
        let frontend = language.frontend.create_repl().ok_or_else(unsupported)?;
        let mut program = libraries.new_program(language.frontend.dialect());
        program.is_editable = debug_info;
        let level = if debug_info { OptLevel::None } else { OptLevel::Full };
        let options = Options { level, debug_info, cpu: Cpu::Native };
        let jit = Jit::with_foreign_functions(options, &program.dialect, libraries.foreign_functions())?;
        let passes = PassRunner::new(level, PassOptions::default());
        let optimizer = (!debug_info).then(Optimizer::new);
        let state = JitState { options, passes, jit, program, libraries, optimizer };
        Ok(Session {
            language,
            frontend,
            loader: FileLoader::default(),
            inputs: Vec::new(),
            sources: Sources::default(),
            state,
            latest: Vec::new(),
            latest_entries: Vec::new(),
            latest_unoptimized: Vec::new(),
            latest_optimized: VecDeque::new(),
            input_mode: InputMode::default(),
            latest_report: InputReport::default(),
            compiled: Vec::new(),
            discarded_count: 0,
        })
    }

    /// See [`Compilation::error_format`](crate::Compilation::error_format).
    pub fn set_error_format(&mut self, format: Option<ErrorFormat>) {
        self.state.jit.set_error_format(format);
    }

    /// Returns false if the session has debug information, so that no input is optimised.
    pub fn can_optimize(&self) -> bool {
        self.state.optimizer.is_some()
    }

    /// Sets the mode of the following inputs.
    pub fn set_input_mode(&mut self, mode: InputMode) {
        self.input_mode = mode;
    }

    pub fn latest_report(&self) -> &InputReport {
        &self.latest_report
    }

    pub fn sources(&self) -> &Sources {
        &self.sources
    }

    /// Returns false if `text` is an incomplete input that further lines could complete.
    pub fn is_complete(&self, text: &str) -> bool {
        with_deep_stack(|| self.frontend.is_complete(text))
    }

    /// Returns the keywords and the defined names.
    pub fn list_names(&self) -> Vec<String> {
        self.frontend.list_names()
    }

    /// Compiles and runs `text`, and returns the outcome of its last unit. Compile errors are passed to `report`; the
    /// runtime prints run-time errors. `path` is the file that `text` was read from, if any.
    pub fn submit(
        &mut self,
        name: &str,
        path: Option<&Path>,
        text: String,
        report: &mut dyn FnMut(Error, &Sources),
    ) -> Outcome {
        self.latest_report = InputReport::default();
        if let Err(error) = self.sources.add(name, text) {
            report(error.into(), &self.sources);
            return Outcome::Failed;
        }
        let index = self.sources.files().len() - 1;
        if let Some(path) = path {
            self.loader.register_file(index, path);
        }
        load_imports(self.language.frontend, &mut self.sources, &mut self.loader);
        let (state, sources) = (&mut self.state, &self.sources);
        let mut input = InputHost {
            state,
            sources,
            report,
            mode: self.input_mode,
            input_report: &mut self.latest_report,
            functions: Vec::new(),
            entries: Vec::new(),
            unoptimized: Vec::new(),
            optimized: VecDeque::new(),
            outcome: Outcome::Finished,
        };
        with_deep_stack(|| self.frontend.submit(&sources.files()[index], sources, &mut input));
        let InputHost { functions, entries, unoptimized, optimized, outcome, .. } = input;
        if !functions.is_empty() {
            (self.latest, self.latest_entries) = (functions, entries);
            (self.latest_unoptimized, self.latest_optimized) = (unoptimized, optimized);
            self.discard_old_bodies();
        }
        if outcome != Outcome::Finished {
            // The user can correct a file, and import it again.
            self.loader.forget_files(index);
        }
        self.inputs.push((index, outcome == Outcome::Finished));
        outcome
    }

    /// Discards the MIR of old compiled functions, which would dominate a long session's memory use.
    fn discard_old_bodies(&mut self) {
        let functions = &mut self.state.program.functions;
        self.compiled.extend(&self.latest);
        let first_retained =
            self.compiled.len().saturating_sub(MAX_LISTABLE_FUNCTIONS.max(self.latest.len()));
        while self.discarded_count < first_retained {
            functions[self.compiled[self.discarded_count]].definition = Definition::Discarded;
            self.discarded_count += 1;
        }
    }

    /// Returns the type of `expression` without running it. Errors are passed to `report`.
    pub fn infer_type(&self, expression: &str, report: &mut dyn FnMut(Error, &Sources)) -> Option<String> {
        let mut sources = self.sources.clone();
        let added = sources.add("<expression>", expression.to_owned()).map(drop).map_err(Error::from);
        let find =
            || check::infer_last_input_type(self.language, &self.state.libraries, &sources, &self.inputs);
        added.and_then(|()| with_deep_stack(find)).map_err(|error| report(error, &sources)).ok()
    }
}

/// The front end's host for the duration of one input.
struct InputHost<'a> {
    state: &'a mut JitState,
    sources: &'a Sources,
    report: &'a mut dyn FnMut(Error, &Sources),
    mode: InputMode,
    input_report: &'a mut InputReport,
    functions: Vec<FuncId>,
    entries: Vec<FuncId>,
    unoptimized: Vec<FuncId>,
    optimized: VecDeque<OptimizedCode>,
    outcome: Outcome,
}

impl InputHost<'_> {
    /// Returns true after `exit` or an interrupt, when the rest of the input must not run.
    fn is_aborted(&self) -> bool {
        matches!(self.outcome, Outcome::Exited(_) | Outcome::Interrupted)
    }

    /// Runs a loaded entry function. Returns true if it ran optimised.
    fn run_entry(&mut self, entry: FuncId) -> Result<bool, Error> {
        let JitState { program, jit, optimizer, .. } = &mut *self.state;
        let context =
            RunContext { program, jit, sources: self.sources, mode: self.mode, report: self.input_report };
        if let Some(optimizer) = optimizer
            && let Some((outcome, code)) = optimizer.try_run(entry, context)?
        {
            self.outcome = outcome;
            self.optimized.push_back(code);
            self.optimized.drain(..self.optimized.len().saturating_sub(MAX_LISTABLE_RUNS));
            return Ok(true);
        }
        let (outcome, run_time) = measure_time(|| jit.run_entry(entry));
        self.outcome = outcome;
        self.input_report.run_time += run_time;
        optimizer.iter_mut().for_each(|optimizer| optimizer.record_unoptimized_run(run_time));
        Ok(false)
    }

    fn report_failure(&mut self, error: Error) {
        if !self.is_aborted() {
            (self.report)(error, self.sources);
            self.outcome = Outcome::Failed;
        }
    }
}

impl ReplHost for InputHost<'_> {
    fn program(&mut self) -> &mut Program {
        &mut self.state.program
    }

    fn is_linked(&self, name: &str) -> bool {
        self.state.libraries.defines_function(name)
    }

    fn inline_into(&mut self, function: FuncId) {
        if self.state.options.level == OptLevel::Full {
            self.state.passes.inline_leaf_calls(&mut self.state.program, function);
        }
    }

    fn run(&mut self, unit: Unit) -> bool {
        let entry = unit.entry.filter(|_| !self.is_aborted());
        let JitState { program, passes, jit, optimizer, .. } = &mut *self.state;
        optimizer.iter_mut().for_each(|optimizer| optimizer.add_unit(program, &unit));
        // A debugger may assign a global while the input runs.
        if let Some(entry) = entry.filter(|_| !program.is_editable) {
            global_types::narrow_global_loads(program.functions[entry].body_mut(), jit);
        }
        passes.run(program, &unit);
        if let Err(error) = jit.load_unit(program, self.sources, &unit) {
            self.report_failure(error.into());
            return false;
        }
        let result = entry.map_or(Ok(false), |entry| self.run_entry(entry));
        let JitState { program, jit, optimizer, .. } = &mut *self.state;
        optimizer.iter_mut().for_each(|optimizer| optimizer.finish_unit(program, jit, &unit));
        match result {
            Ok(true) => {}
            Ok(false) => self.unoptimized.extend(&unit.functions),
            Err(error) => self.report_failure(error),
        }
        self.entries.extend(unit.entry);
        self.functions.extend(unit.functions);
        if entry.is_some() { self.outcome == Outcome::Finished } else { !self.is_aborted() }
    }

    fn report_errors(&mut self, diagnostics: Vec<Diagnostic>) {
        self.report_failure(diagnostics.into());
    }
}
