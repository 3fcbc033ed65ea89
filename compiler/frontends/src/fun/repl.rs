//! The REPL. An input is accepted or rejected as a whole.

use brolga_mir::{CompilationMode, Program, Unit};
use brolga_syntax::{SourceFile, Sources};

use super::builtin::Builtin;
use super::environment::Environment;
use super::lexer::{KEYWORDS, has_open_bracket};
use super::{check, lower, parser};
use crate::{Checked, GlobalBinding, ReplFrontend, ReplHost, Standard, build_unit};

pub struct Repl(Environment);

impl Repl {
    pub fn new(standard: Standard) -> Repl {
        Repl(Environment { standard, is_interactive: true, ..Environment::default() })
    }

    fn compile(&mut self, file: &SourceFile, program: &mut Program) -> Checked<Unit> {
        let module = parser::parse_input(file).map_err(|error| vec![error])?;
        let resolved = check(&module, &self.0, program)?;
        let first_index = program.functions.len();
        let entry = lower::lower(&module, &resolved, None, file.span(), &mut self.0, program);
        Ok(build_unit(program, first_index, Some(entry), CompilationMode::Interactive))
    }
}

impl ReplFrontend for Repl {
    fn is_complete(&self, text: &str) -> bool {
        !has_open_bracket(text)
    }

    fn submit(&mut self, file: &SourceFile, _: &Sources, host: &mut dyn ReplHost) {
        match self.compile(file, host.program()) {
            Ok(unit) => _ = host.run(unit),
            Err(errors) => host.report_errors(errors),
        }
    }

    fn list_names(&self) -> Vec<String> {
        let predefined = KEYWORDS
            .into_iter()
            .chain(Builtin::list_all(self.0.standard).map(Builtin::name))
            .map(str::to_owned);
        predefined.chain(self.0.definitions.keys().chain(self.0.variables.keys()).cloned()).collect()
    }

    fn list_globals(&self) -> Vec<(&str, GlobalBinding)> {
        self.0.list_globals()
    }
}
