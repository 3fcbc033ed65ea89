//! Fun, a dynamically typed teaching language that keeps pure functions apart from procedures.

pub mod ast;
mod builtin;
mod environment;
mod lexer;
mod lower;
mod outline;
mod overwrites;
mod parser;
mod purity;
mod repl;
mod resolver;
mod typing;

use brolga_abi::image::Dialect;
use brolga_mir::{Program, Unit};
use brolga_syntax::{Diagnostic, SourceFile, Span, Token, Tree};

use self::ast::Module;
use self::environment::Environment;
use self::resolver::Resolved;
use crate::messages::build_default_dialect;
use crate::parsing::collect_tokens;
use crate::{Checked, CompileTarget, Frontend, ReplFrontend, Standard, TokenClass, Typing, build_unit};
pub use parser::parse_file;

pub struct Fun {
    pub standard: Standard,
}

impl Frontend for Fun {
    fn dialect(&self) -> Dialect {
        Dialect {
            nil_text: "undefined".into(),
            negative_zero_text: "0".into(),
            numeric_key_quote: "\"".into(),
            ..build_default_dialect()
        }
    }

    fn tokenize(&self, file: &SourceFile) -> Checked<Vec<Token>> {
        collect_tokens(file, lexer::tokenize(file))
    }

    fn classify_tokens(&self, file: &SourceFile) -> Vec<(TokenClass, Span)> {
        lexer::classify_tokens(file)
    }

    fn parse_tree(&self, file: &SourceFile) -> Checked<Tree> {
        Ok(outline::outline_module(&parse_file(file).map_err(|error| vec![error])?, file.span()))
    }

    fn compile(&self, file: &SourceFile, target: CompileTarget, program: &mut Program) -> Checked<Unit> {
        let module = parse_file(file).map_err(|error| vec![error])?;
        let mut environment = Environment { standard: self.standard, ..Environment::default() };
        let resolved = check(&module, &environment, program)?;
        let main = module.definitions.iter().find(|definition| definition.name.text == "main");
        let Some(main) = main.filter(|main| main.is_proc && main.function.parameters.len() <= 1) else {
            return Err(vec![Diagnostic::error(
                file.get_span(0..0),
                "A program needs a 'proc main()' or a 'proc main(argv)'.",
            )]);
        };
        let first_index = program.functions.len();
        let entry = lower::lower(&module, &resolved, Some(main.name), file.span(), &mut environment, program);
        Ok(build_unit(program, first_index, Some(entry), target.mode))
    }

    fn typing(&self) -> Option<&'static Typing> {
        Some(&typing::TYPING)
    }

    fn create_repl(&self) -> Option<Box<dyn ReplFrontend>> {
        Some(Box::new(repl::Repl::new(self.standard)))
    }
}

fn check<'a>(module: &Module<'a>, environment: &Environment, program: &Program) -> Checked<Resolved<'a>> {
    let mut errors = Vec::new();
    let resolved = resolver::resolve(module, environment, &program.natives, &mut errors);
    purity::check(module, &resolved, &mut errors);
    errors.sort_by_key(|error| error.span.start);
    if errors.is_empty() { Ok(resolved) } else { Err(errors) }
}
