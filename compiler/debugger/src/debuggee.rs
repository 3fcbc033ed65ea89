//! The debuggee: its instrumented code, and symbol and line tables.

use brolga_codegen::{CodegenOptions, Cpu};
use brolga_driver::{Compilation, with_deep_stack};
use brolga_jit::{Jit, MemoryMap};
use brolga_mir::*;
use brolga_syntax::{Sources, Span};
use rustc_hash::FxHashMap;

use crate::instrument::{Instrumentation, SiteKind, add_probes, is_visible};
use crate::{Result, SourceLine};

/// Instrumented code that is ready to run.
pub struct LoadedCode {
    pub jit: Jit,
    pub entry: FuncId,
    pub map: MemoryMap,
}

/// Compiles and loads the program after applying `instrument`. `level` must preserve every statement, and is `-O0` for a
/// debugging session, whose writes can be watched.
pub fn load_instrumented<T>(
    compilation: &Compilation,
    level: OptLevel,
    instrument: impl FnOnce(&mut Program, &Unit) -> T,
) -> Result<(LoadedCode, Program, T)> {
    let (mut program, unit) = compilation
        .lower_with(CompilationMode::Program, |program| program.marks_writes = level == OptLevel::None)?;
    // Bypass the driver's splitting of long scripts, because the added calls would count as steps.
    with_deep_stack(|| PassRunner::new(level, PassOptions::default()).run(&mut program, &unit));
    let instrumentation = instrument(&mut program, &unit);
    let mut jit = Jit::new(CodegenOptions { level, debug_info: false, cpu: Cpu::Native }, &program.dialect)?;
    jit.set_arguments(compilation.arguments.clone());
    jit.set_error_format(compilation.error_format);
    let map = jit.load_unit_with_map(&program, &compilation.sources, &unit)?;
    Ok((
        LoadedCode { jit, entry: unit.entry.expect("a whole program has an entry"), map },
        program,
        instrumentation,
    ))
}

pub struct Debuggee {
    pub program: Program,
    pub sources: Sources,
    pub instrumentation: Instrumentation,
    /// True if an index out of range is an error, as in Lox. In Fun it reads as undefined.
    pub has_checked_indices: bool,
    pub variables: VariableTable,
    /// The user-visible globals, by name.
    pub globals: FxHashMap<String, GlobalId>,
    pub texts: FxHashMap<String, StringId>,
}

impl Debuggee {
    pub fn compile(compilation: &Compilation) -> Result<(Debuggee, LoadedCode)> {
        let (loaded, program, instrumentation) = load_instrumented(compilation, OptLevel::None, add_probes)?;
        let variables = VariableTable::compute(&program);
        let globals = variables.globals.iter().map(|&id| (program.globals[id].name.clone(), id)).collect();
        let texts = (0..program.text_count() as u32).map(StringId::from_u32);
        let texts = texts.map(|text| (program.text(text).to_owned(), text)).collect();
        let sources = compilation.sources.clone();
        Ok((
            Debuggee {
                program,
                sources,
                instrumentation,
                has_checked_indices: compilation.language.name != "fun",
                variables,
                globals,
                texts,
            },
            loaded,
        ))
    }

    pub fn get_source_line(&self, span: Span) -> SourceLine {
        SourceLine { file: self.sources.find_file_index(span), number: self.get_line(span) }
    }

    pub fn get_line(&self, span: Span) -> u32 {
        self.sources.position(span.start).line
    }

    /// Returns the number of the first line at or after `min_line` that has a statement, and each function's first site
    /// on that line.
    pub fn find_sites_at_line(&self, min_line: SourceLine) -> Option<(u32, Vec<usize>)> {
        let sites = &self.instrumentation.sites;
        let is_in_file = |site: usize| self.sources.find_file_index(sites[site].span) == min_line.file;
        let statements =
            || (0..sites.len()).filter(|&site| sites[site].kind == SiteKind::Statement && is_in_file(site));
        let line = statements()
            .map(|site| self.get_line(sites[site].span))
            .filter(|&line| line >= min_line.number)
            .min()?;
        let mut found: Vec<usize> =
            statements().filter(|&site| self.get_line(sites[site].span) == line).collect();
        let mut first = FxHashMap::default();
        for site in found.iter().map(|&site| &sites[site]) {
            let start = first.entry(site.function).or_insert(site.span.start);
            *start = site.span.start.min(*start);
        }
        found.retain(|&site| first[&sites[site].function] == sites[site].span.start);
        Some((line, found))
    }

    /// Returns the sites of `kind` in the functions named `name`. `area` also matches the method `Shape.area`.
    pub fn find_function_sites(&self, name: &str, kind: SiteKind) -> Vec<usize> {
        let is_named = |function: FuncId| {
            let qualified_name = &self.program.functions[function].name;
            is_visible(&self.program, function)
                && (qualified_name == name
                    || qualified_name.rsplit_once('.').is_some_and(|(_, last)| last == name))
        };
        let sites = self.instrumentation.sites.iter().enumerate();
        sites
            .filter(|(_, site)| site.kind == kind && is_named(site.function))
            .map(|(index, _)| index)
            .collect()
    }
}
