//! Lox, the language of *Crafting Interpreters*.

pub mod ast;
mod hints;
mod imports;
pub mod jlox;
mod lexer;
mod lower;
mod outline;
mod parser;
mod repl;
mod resolver;
mod typing;
mod warnings;

use brolga_abi::image::Dialect;
use brolga_abi::layout::ObjectKind;
use brolga_mir::{Program, Unit};
use brolga_syntax::{Diagnostic, SourceFile, Sources, Span, Token, Tree};
pub use parser::{Recovery, parse};
pub use resolver::{Binding, BindingId, Resolution, resolve};

use crate::{Checked, CompileTarget, Frontend, ReplFrontend, Standard, TokenClass, Typing};
use lower::{Globals, lower};

pub struct Lox {
    pub standard: Standard,
}

impl Frontend for Lox {
    fn dialect(&self) -> Dialect {
        Dialect {
            nil_text: "nil".into(),
            negative_zero_text: "-0".into(),
            numeric_key_quote: String::new(),
            trace_line: "[line {}] in {}".into(),
            not_callable: "Can only call functions and classes.".into(),
            wrong_argument_count: "Expected {} arguments but got {}.".into(),
            undefined_property: "Undefined property '{}'.".into(),
            is_jlox: false,
        }
    }

    fn tokenize(&self, file: &SourceFile) -> Checked<Vec<Token>> {
        let (tokens, errors) = lexer::scan(file, self.standard);
        if errors.is_empty() { Ok(tokens.into_iter().map(Token::from).collect()) } else { Err(errors) }
    }

    fn classify_tokens(&self, file: &SourceFile) -> Vec<(TokenClass, Span)> {
        lexer::classify_tokens(file, self.standard)
    }

    fn list_builtin_methods(&self, receiver: ObjectKind) -> Vec<&'static str> {
        lower::list_method_names(receiver).filter(|_| self.standard == Standard::Extended).collect()
    }

    fn parse_tree(&self, file: &SourceFile) -> Checked<Tree> {
        Ok(outline::outline_script(file, &parse(file, self.standard)?))
    }

    fn list_imports(&self, file: &SourceFile) -> Vec<String> {
        imports::list_imports(file, self.standard)
    }

    fn compile(&self, file: &SourceFile, target: CompileTarget, program: &mut Program) -> Checked<Unit> {
        let script =
            imports::expand_imports(parse(file, self.standard)?, file, target.sources, self.standard)?;
        lower(file, &script, target.mode, &mut Globals::new(self.standard), program)
    }

    fn find_warnings(&self, file: &SourceFile) -> Vec<Diagnostic> {
        warnings::find_warnings(file, self.standard)
    }

    fn format_traditional_error(&self, diagnostic: &Diagnostic, sources: &Sources) -> Option<String> {
        let location = match sources.slice(diagnostic.span) {
            _ if diagnostic.is_lexical => String::new(),
            "" => " at end".to_owned(),
            token => format!(" at '{token}'"),
        };
        let line = sources.position(diagnostic.span.end).line;
        // Test suites expect the book's exact text, which does not name the character.
        let message = match diagnostic.message.as_str() {
            message if message.starts_with("Unexpected character") => "Unexpected character.",
            message => message,
        };
        let name = &sources.find_file(diagnostic.span).name;
        let file = if sources.has_imports() { format!(" of {name}") } else { String::new() };
        Some(format!("[line {line}{file}] Error{location}: {message}"))
    }

    fn typing(&self) -> Option<&'static Typing> {
        Some(&typing::TYPING)
    }

    fn create_repl(&self) -> Option<Box<dyn ReplFrontend>> {
        Some(Box::new(repl::Repl::new(self.standard)))
    }
}
