//! Lowers the syntax tree to MIR.
//!
//! Code that runs once, in the script and outside loops, keeps its captured variables in hidden globals. The
//! functions and classes that it declares then capture nothing, and the optimiser can treat them as constants.

mod calls;
mod classes;
mod collections;
mod expressions;
mod foreign_names;
mod functions;
mod globals;
mod hints;
mod inputs;
mod library;
mod loops;
mod operators;
mod properties;
mod statements;
mod variables;

use brolga_mir::{Builder, CompilationMode, Op, Program, Type, Unit, Value};
use brolga_syntax::{SourceFile, Span};
pub use globals::Globals;
pub use library::{list_member_names, list_method_names};
use rustc_hash::FxHashMap;

use self::loops::LoopTargets;
use super::ast::Stmt;
use super::resolver::{BindingId, Resolution, resolve_input};
use crate::library::*;
use crate::variable_slot::VariableSlot;
use crate::{Checked, build_unit};

/// Resolves a script, and adds it to the program if it has no errors.
pub fn lower(
    file: &SourceFile,
    script: &[Stmt],
    mode: CompilationMode,
    globals: &mut Globals,
    program: &mut Program,
) -> Checked<Unit> {
    let is_predeclared = |name: &str| {
        globals.declared_names().any(|declared| declared == name)
            || program.natives.iter().any(|native| native.name == name)
    };
    let resolution =
        resolve_input(script, &is_predeclared, program.is_editable && mode == CompilationMode::Interactive)?;
    if mode == CompilationMode::Interactive {
        globals.inputs.link_else(script)?;
    }
    let earlier_functions = program.functions.len();
    let entry = program.declare_function("script", Some("script"), file.span(), Vec::new(), Type::NIL);
    let mut builder = Builder::new(program, entry);
    let first = script.first().map_or(file.span(), |first| first.span);
    globals.declare_all(&resolution, mode, program, builder.at(first));

    let mut lowering = Lowering::new(program, globals, &resolution, builder, Frequency::Once);
    lowering.initialize_hints();
    lowering.declare_map_literals();
    lowering.define_optional_parameters();
    let lower_body = |this: &mut Lowering| {
        this.lower_script(script);
        this.emit_default_return(
            script.last().map_or(file.span(), |last| get_last_character_span(last.span)),
        );
    };
    lowering.with_preamble(lower_body, |this| {
        this.create_key_tables();
        this.create_modules();
    });
    lowering.builder.finish(program, entry);
    Ok(build_unit(program, earlier_functions, Some(entry), mode))
}

/// The state of one function's lowering.
struct Lowering<'a> {
    program: &'a mut Program,
    globals: &'a mut Globals,
    resolution: &'a Resolution<'a>,
    builder: Builder,
    slots: FxHashMap<BindingId, VariableSlot>,
    frequency: Frequency,
    /// In an initializer, the receiver, which every `return` returns.
    initializer_receiver: Option<Value>,
    /// The enclosing loops, innermost last.
    loops: Vec<LoopTargets>,
}

/// How often the code being lowered can run.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Frequency {
    Once,
    AtMostOnce,
    Repeatedly,
}

impl Emitter for Lowering<'_> {
    fn program(&mut self) -> &mut Program {
        self.program
    }

    fn builder(&mut self) -> &mut Builder {
        &mut self.builder
    }
}

impl EmitDictionaries for Lowering<'_> {
    fn key_tables(&mut self) -> &mut KeyTables {
        &mut self.globals.key_tables
    }

    fn has_external_removals(&self) -> bool {
        self.may_run_other_code()
    }
}

impl<'a> Lowering<'a> {
    fn new(
        program: &'a mut Program,
        globals: &'a mut Globals,
        resolution: &'a Resolution<'a>,
        builder: Builder,
        frequency: Frequency,
    ) -> Lowering<'a> {
        Lowering {
            program,
            globals,
            resolution,
            builder,
            slots: FxHashMap::default(),
            frequency,
            initializer_receiver: None,
            loops: Vec::new(),
        }
    }

    /// Returns true if natives or other REPL inputs may create or change values.
    fn may_run_other_code(&self) -> bool {
        self.globals.is_interactive || !self.program.natives.is_empty()
    }

    fn with_frequency(&mut self, frequency: Frequency, lower: impl FnOnce(&mut Self)) {
        let outer = self.frequency;
        self.frequency = outer.max(frequency);
        lower(self);
        self.frequency = outer;
    }

    fn with_scope(&mut self, span: Span, lower: impl FnOnce(&mut Self)) {
        self.builder.enter_scope(self.program, span);
        lower(self);
        self.builder.leave_scope(self.program);
    }

    fn emit_default_return(&mut self, span: Span) {
        let result = self.initializer_receiver.unwrap_or_else(|| self.builder.at(span).nil());
        self.builder.at(span).emit(Op::Return, &[result]);
    }
}

/// Returns the span of a construct's closing brace or semicolon.
fn get_last_character_span(span: Span) -> Span {
    Span::new(span.end - 1, span.end)
}
