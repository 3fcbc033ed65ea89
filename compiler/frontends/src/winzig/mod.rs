//! WinZigC, a statically typed teaching language of the Pascal family.

pub mod ast;
mod check;
mod course_tree;
mod lexer;
mod lower;
mod parser;
mod types;

use brolga_abi::image::Dialect;
use brolga_mir::{Program, Unit};
use brolga_syntax::{SourceFile, Token, Tree};

use crate::messages::build_default_dialect;
use crate::parsing::collect_tokens;
use crate::{Checked, CompileTarget, Frontend};
pub use parser::parse;

pub struct WinZig;

impl Frontend for WinZig {
    fn dialect(&self) -> Dialect {
        build_default_dialect()
    }

    fn tokenize(&self, file: &SourceFile) -> Checked<Vec<Token>> {
        collect_tokens(file, lexer::tokenize(file))
    }

    fn parse_tree(&self, file: &SourceFile) -> Checked<Tree> {
        Ok(course_tree::outline_module(&parse(file).map_err(|error| vec![error])?))
    }

    fn format_tree(&self, tree: &Tree) -> String {
        course_tree::format_tree(tree)
    }

    fn compile(&self, file: &SourceFile, target: CompileTarget, program: &mut Program) -> Checked<Unit> {
        let module = parse(file).map_err(|error| vec![error])?;
        let functions = lower::lower(&module, &check::check(&module)?, program);
        Ok(Unit { entry: functions.last().copied(), functions, mode: target.mode })
    }
}
