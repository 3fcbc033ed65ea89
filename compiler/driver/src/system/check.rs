//! Type checking, of a file and of an expression in a REPL.

use brolga_checker::{Options, ReplInput, Report};
use brolga_frontends::{Language, ReplHost, Typing};
use brolga_mir::{CompilationMode, FuncId, Program, Unit};
use brolga_syntax::{Diagnostic, Sources};

use crate::{Compilation, Error, Libraries, with_deep_stack};

fn create_checker_program(language: &Language, libraries: &Libraries) -> Program {
    let mut program = libraries.new_program(language.frontend.dialect());
    program.is_for_checker = true;
    program
}

impl Compilation {
    /// Reports compile errors, then type errors. `signatures` is the name and text of a signature file, which is added
    /// to the sources.
    pub fn check_types(
        &mut self,
        signatures: Option<(&str, String)>,
        options: Options,
    ) -> Result<Report, Error> {
        let frontend = self.language.frontend;
        let Some(typing) = frontend.typing() else { return self.check().map(|()| Report::default()) };
        let mut program = create_checker_program(self.language, &self.libraries);
        let unit = self.compile_into(CompilationMode::Program, &mut program)?;
        let entry = unit.entry.expect("a whole program has an entry");
        let warnings = self.sources.files().iter().flat_map(|file| frontend.find_warnings(file)).collect();
        let has_signatures =
            signatures.map(|(name, text)| self.sources.add(name, text)).transpose()?.is_some();
        let signatures = has_signatures.then(|| self.sources.last());
        let report = with_deep_stack(|| {
            brolga_checker::check(program, entry, typing, &self.sources, signatures, options)
        });
        Ok(Report { warnings, ..report })
    }
}

/// Recompiles a session's inputs for the checker, without running them.
struct CheckerReplHost<'a> {
    program: Program,
    libraries: &'a Libraries,
    entries: Vec<FuncId>,
    errors: Vec<Diagnostic>,
}

impl ReplHost for CheckerReplHost<'_> {
    fn program(&mut self) -> &mut Program {
        &mut self.program
    }

    fn is_linked(&self, name: &str) -> bool {
        self.libraries.defines_function(name)
    }

    fn run(&mut self, unit: Unit) -> bool {
        self.entries.extend(unit.entry);
        true
    }

    fn report_errors(&mut self, diagnostics: Vec<Diagnostic>) {
        self.errors.extend(diagnostics);
    }
}

/// Returns the type of the last file in `sources`. `earlier_inputs` has the index in `sources` of each earlier input, and
/// true if it ran to completion.
pub(crate) fn infer_last_input_type(
    language: &Language,
    libraries: &Libraries,
    sources: &Sources,
    earlier_inputs: &[(usize, bool)],
) -> Result<String, Error> {
    static UNTYPED: Typing = Typing { nil: "Nil", has_key_types: false, operations: &[] };
    let mut frontend = language.frontend.create_repl().expect("the language supports a REPL");
    let program = create_checker_program(language, libraries);
    let mut host = CheckerReplHost { program, libraries, entries: Vec::new(), errors: Vec::new() };
    let mut inputs = Vec::new();
    for &(index, has_finished) in earlier_inputs {
        frontend.submit(&sources.files()[index], sources, &mut host);
        inputs.extend(host.entries.drain(..).map(|entry| ReplInput { entry, has_finished }));
    }
    host.errors.clear();
    frontend.submit(sources.last(), sources, &mut host);
    if !host.errors.is_empty() {
        return Err(host.errors.into());
    }
    let typing = language.frontend.typing().unwrap_or(&UNTYPED);
    let type_name = match host.entries[..] {
        [last] => brolga_checker::infer_last_input_type(host.program, &inputs, last, typing, sources)?,
        _ => None,
    };
    type_name.ok_or_else(|| Error::Unsupported("only an expression has a type".to_owned()))
}
