//! The REPL, which takes one item at a time.
//!
//! A definition is lowered immediately, which binds its callees. Code generation is deferred until every `extern` that
//! it calls has a `def`, and is skipped if its callers inline it.

use std::mem;

use brolga_mir::{CompilationMode, FuncId, Op, Program, Unit};
use brolga_syntax::{SourceFile, Sources};
use indexmap::IndexSet;
use rustc_hash::FxHashSet;

use super::ast::{Expression, Item};
use super::check::check_item;
use super::functions::{FunctionTable, build_undefined_function_error, find_external};
use super::last_result::LastResult;
use super::lexer::{KEYWORDS, TokenKind, get_last_token_kind};
use super::library;
use super::lower::{self, Lowering};
use super::operators::OperatorTable;
use super::parser::Parser;
use crate::frontend::LAST_RESULT_NAME;
use crate::{Checked, CompileTarget, GlobalBinding, ReplFrontend, ReplHost};

#[derive(Default)]
pub struct Repl {
    operators: OperatorTable,
    functions: FunctionTable,
    last_result: LastResult,
    compiled: FxHashSet<FuncId>,
    /// The definitions since the last expression or input.
    recent_definitions: Vec<FuncId>,
}

impl ReplFrontend for Repl {
    /// After any token but a semicolon, the item could continue on the next line.
    fn is_complete(&self, text: &str) -> bool {
        matches!(get_last_token_kind(text), None | Some(TokenKind::Semicolon))
    }

    fn submit(&mut self, file: &SourceFile, _: &Sources, host: &mut dyn ReplHost) {
        let mut parser = Parser::new(file, self.operators);
        loop {
            parser.has_last_result = self.last_result.find_global(&self.functions).is_some();
            let Some(item) = parser.parse_next_item() else { break };
            match item.map_err(|error| vec![error]).and_then(|item| self.compile_item(&item, file, host)) {
                Ok(()) => self.operators = parser.operators,
                Err(errors) => {
                    parser.operators = self.operators;
                    host.report_errors(errors);
                }
            }
        }
        // No expression follows these definitions, so compile them now for the commands that show code.
        for function in mem::take(&mut self.recent_definitions) {
            if !self.compiled.contains(&function) {
                _ = self.load_function(function, None, host);
            }
        }
    }

    fn list_names(&self) -> Vec<String> {
        let functions = self.functions.names().filter(|name| name.chars().all(char::is_alphanumeric));
        KEYWORDS.into_iter().chain(functions).map(str::to_owned).collect()
    }

    fn list_globals(&self) -> Vec<(&str, GlobalBinding)> {
        let functions = self
            .functions
            .iter()
            .map(|(name, function)| (name, GlobalBinding::NumericFunction { arity: function.arity }));
        let last_result = self.last_result.find_global(&self.functions);
        functions
            .chain(last_result.map(|global| (LAST_RESULT_NAME, GlobalBinding::Variable(global))))
            .collect()
    }
}

impl Repl {
    fn compile_item(&mut self, item: &Item, file: &SourceFile, host: &mut dyn ReplHost) -> Checked<()> {
        let errors = check_item(item, file, &self.functions).errors;
        if !errors.is_empty() {
            return Err(errors);
        }
        match item {
            Item::Definition(signature, body) => {
                let function = self.functions.define(signature, host.program());
                lower::lower_definition(function, signature, body, &self.functions, host.program());
                host.inline_into(function);
                self.recent_definitions.push(function);
            }
            Item::Extern(signature) if self.functions.find(&signature.name.to_string()).is_some() => {}
            Item::Extern(signature) => {
                let target = CompileTarget {
                    mode: CompilationMode::Interactive,
                    is_linked: &|name| host.is_linked(name),
                    sources: &Sources::default(),
                    may_print_values: true,
                };
                let external = find_external(signature, target).map_err(|error| vec![error])?;
                self.functions.declare(signature, external, host.program());
            }
            Item::Expression(value) => {
                let entry = self.lower_entry(value, file, host.program());
                host.inline_into(entry);
                self.recent_definitions.clear();
                self.load_function(entry, Some(entry), host)?;
            }
        }
        Ok(())
    }

    fn load_function(&mut self, root: FuncId, entry: Option<FuncId>, host: &mut dyn ReplHost) -> Checked<()> {
        let functions = self.collect_uncompiled_functions(root, host.program())?;
        self.compiled.extend(&functions);
        host.run(Unit { functions, entry, mode: CompilationMode::Interactive });
        Ok(())
    }

    fn lower_entry(&mut self, expression: &Expression, file: &SourceFile, program: &mut Program) -> FuncId {
        let entry = lower::declare_entry(expression.span, program);
        let prefix = program.intern(library::VALUE_PREFIX);
        let mut lowering = Lowering::new(entry, &self.functions, program);
        self.last_result.declare_variable(&mut lowering, file, expression.span);
        let value = lowering.lower_statement(expression);
        self.last_result.store_value(&mut lowering, value);
        lowering.builder.note(brolga_mir::Note::SHOW, &[value], []);
        let zero = library::emit_labelled_print(&mut lowering.builder, prefix, value);
        lowering.finish(zero);
        entry
    }

    /// Returns `root` and the uncompiled functions that are reachable from it.
    fn collect_uncompiled_functions(&self, root: FuncId, program: &Program) -> Checked<Vec<FuncId>> {
        let mut needed = IndexSet::from([root]);
        let mut errors = Vec::new();
        let mut next = 0;
        while let Some(function) = needed.get_index(next).map(|&function| &program.functions[function]) {
            next += 1;
            let Some(body) = function.as_body() else {
                errors.push(build_undefined_function_error(&function.name, function.span));
                continue;
            };
            needed.extend(body.attached_insts().filter_map(|inst| match body[inst].op {
                Op::CallDirect(callee) if !self.compiled.contains(&callee) => Some(callee),
                _ => None,
            }));
        }
        needed.sort_unstable();
        if errors.is_empty() { Ok(needed.into_iter().collect()) } else { Err(errors) }
    }
}
