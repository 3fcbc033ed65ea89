//! Kaleidoscope, the language of the LLVM tutorial. `docs/adding-a-language.md` explains this front end step by step.

pub mod ast;
mod check;
mod file;
mod functions;
mod hints;
mod last_result;
mod lexer;
mod library;
mod lower;
mod operators;
mod outline;
mod parser;
mod repl;
mod variables;

use brolga_abi::image::Dialect;
use brolga_mir::{Program, Unit};
use brolga_syntax::{SourceFile, Span, Token, Tree};

use crate::messages::build_default_dialect;
use crate::parsing::collect_tokens;
use crate::{Checked, CompileTarget, Frontend, ReplFrontend, TokenClass};
pub use parser::parse;

pub struct Kaleidoscope;

impl Frontend for Kaleidoscope {
    fn dialect(&self) -> Dialect {
        build_default_dialect()
    }

    fn tokenize(&self, file: &SourceFile) -> Checked<Vec<Token>> {
        collect_tokens(file, lexer::tokenize(file))
    }

    fn classify_tokens(&self, file: &SourceFile) -> Vec<(TokenClass, Span)> {
        lexer::classify_tokens(file)
    }

    fn parse_tree(&self, file: &SourceFile) -> Checked<Tree> {
        Ok(outline::outline_program(&parse(file).map_err(|error| vec![error])?, file.span()))
    }

    fn compile(&self, file: &SourceFile, target: CompileTarget, program: &mut Program) -> Checked<Unit> {
        file::compile(&parse(file).map_err(|error| vec![error])?, file, target, program)
    }

    fn supports_libraries(&self) -> bool {
        true
    }

    fn create_repl(&self) -> Option<Box<dyn ReplFrontend>> {
        Some(Box::new(repl::Repl::default()))
    }
}
