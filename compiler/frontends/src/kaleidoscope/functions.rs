//! The table of declared functions and their call targets.

use brolga_mir::{CompilationMode, FuncId, Program, Type};
use brolga_syntax::{Diagnostic, Span};
use rustc_hash::FxHashMap;

use super::ast::Signature;
use super::library::{self, External};
use crate::CompileTarget;

#[derive(Default)]
pub struct FunctionTable(FxHashMap<String, Function>);

#[derive(Clone, Copy)]
pub struct Function {
    pub arity: usize,
    /// The name in the signature that declared it.
    pub span: Span,
    pub callee: Callee,
}

#[derive(Clone, Copy)]
pub enum Callee {
    Defined(FuncId),
    /// Declared by an `extern`, but not yet defined.
    Declared(FuncId),
    External(External),
}

impl FunctionTable {
    pub fn find(&self, name: &str) -> Option<Function> {
        self.0.get(name).copied()
    }

    /// Returns the call target for `name`, which the checker must have accepted.
    pub fn get_callee(&self, name: &str) -> Callee {
        self.0[name].callee
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, &Function)> {
        self.0.iter().map(|(name, function)| (name.as_str(), function))
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }

    /// Declares an `extern`, unless the name is known already. Without an `external`, a `def` must follow.
    pub fn declare(&mut self, signature: &Signature, external: Option<External>, program: &mut Program) {
        self.0.entry(signature.name.to_string()).or_insert_with(|| {
            let callee = external
                .map_or_else(|| Callee::Declared(declare_function(signature, program)), Callee::External);
            Function { arity: signature.parameters.len(), span: signature.name.word.span, callee }
        });
    }

    /// Returns the function to lower a `def` into: the one that an `extern` declared, or else a new one, which later
    /// calls use.
    pub fn define(&mut self, signature: &Signature, program: &mut Program) -> FuncId {
        let (name, arity) = (signature.name.to_string(), signature.parameters.len());
        let function = match self.find(&name) {
            Some(Function { callee: Callee::Declared(function), .. }) => function,
            _ => declare_function(signature, program),
        };
        self.0.insert(
            name,
            Function { arity, span: signature.name.word.span, callee: Callee::Defined(function) },
        );
        function
    }
}

fn declare_function(signature: &Signature, program: &mut Program) -> FuncId {
    let name = signature.name.to_string();
    let parameters = vec![Type::NUMBER; signature.parameters.len()];
    program.declare_function(&name, Some(&name), signature.name.word.span, parameters, Type::NUMBER)
}

/// Resolves an `extern` that has no `def` to a library function or a linked symbol.
pub fn find_external(signature: &Signature, target: CompileTarget) -> Result<Option<External>, Diagnostic> {
    let name = signature.name.to_string();
    // An object file does not include the runtime, so the linker resolves all of its undefined symbols.
    let is_object = target.mode == CompilationMode::Library;
    match library::find_function(&name) {
        Some((_, arity)) if arity != signature.parameters.len() => {
            let plural = if arity == 1 { "" } else { "s" };
            Err(Diagnostic::error(
                signature.name.word.span,
                format!("The library's '{name}' has {arity} parameter{plural}."),
            ))
        }
        Some((external, _)) if !is_object => Ok(Some(external)),
        _ => Ok((is_object || (target.is_linked)(&name)).then_some(External::Foreign)),
    }
}

pub fn build_undefined_function_error(name: &str, span: Span) -> Diagnostic {
    Diagnostic::error(span, format!("'{name}' is called, but has no definition."))
        .with_help("define it with 'def', or name a library that has it with '--link'")
}
