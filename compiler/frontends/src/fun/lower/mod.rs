//! Lowers a checked module to MIR.

mod builtins;
mod dictionaries;
mod expressions;
mod functions;
mod indexing;
mod iteration;
mod operators;
mod statements;

use brolga_mir::*;
use brolga_syntax::Span;
use rustc_hash::{FxHashMap, FxHashSet};

use super::ast::{Definition, Module, Word};
use super::builtin::Builtin;
use super::environment::{Environment, Signature};
use super::overwrites::{self, CallGraphNode};
use super::resolver::Resolved;
use crate::frontend::LAST_RESULT_NAME;
use crate::library::*;
use crate::natives::define_native;
use crate::variable_slot::VariableSlot;

const FUNCTION_TEXT: &str = "<function>";

struct Lowering<'r, 'a> {
    program: &'r mut Program,
    environment: &'r mut Environment,
    resolved: &'r Resolved<'a>,
    overwriting: FxHashSet<CallGraphNode<'a>>,
    /// The builder of the current function.
    builder: Builder,
    /// The current function's slot for each of the resolver's variables.
    slots: FxHashMap<usize, VariableSlot>,
    /// The variables of the enclosing functions that hide a global from a debugger, outermost first.
    shadows: Vec<usize>,
}

impl Emitter for Lowering<'_, '_> {
    fn program(&mut self) -> &mut Program {
        self.program
    }

    fn builder(&mut self) -> &mut Builder {
        &mut self.builder
    }
}

impl EmitDictionaries for Lowering<'_, '_> {
    fn key_tables(&mut self) -> &mut KeyTables {
        &mut self.environment.key_tables
    }

    fn has_external_removals(&self) -> bool {
        !self.program.natives.is_empty()
    }
}

/// Returns the entry function, which runs the module's statements and then `main`.
pub fn lower<'a>(
    module: &Module<'a>,
    resolved: &Resolved<'a>,
    main: Option<Word>,
    span: Span,
    environment: &mut Environment,
    program: &mut Program,
) -> FuncId {
    // The entry function contains user code only in the REPL.
    let entry =
        program.declare_function("script", main.is_none().then_some("script"), span, Vec::new(), Type::ANY);
    let mut lowering = Lowering {
        builder: Builder::new(program, entry),
        overwriting: overwrites::find_overwriting_nodes(module, resolved, environment),
        slots: FxHashMap::default(),
        shadows: Vec::new(),
        program,
        environment,
        resolved,
    };
    lowering.declare_repl_variables();
    lowering.declare_builtin_values();
    lowering.declare_natives();
    lowering.declare_dictionary_literals();
    let functions: Vec<FuncId> =
        module.definitions.iter().map(|definition| lowering.declare_definition(definition)).collect();
    for (definition, function) in module.definitions.iter().zip(functions) {
        lowering.lower_function(function, &definition.function);
    }
    lowering.lower_entry(module, main);
    lowering.builder.finish(program, entry);
    entry
}

impl<'a> Lowering<'_, 'a> {
    fn lower_entry(&mut self, module: &Module<'a>, main: Option<Word>) {
        let lower_body = |this: &mut Self| {
            this.lower_statements(&module.statements);
            if let Some(main) = main {
                let has_parameter = this.environment.definitions[main.text].0.arity > 0;
                let arguments = has_parameter.then(|| this.emit_program_arguments());
                this.emit_direct_call(main, arguments.as_slice());
            }
            this.emit_default_return();
        };
        self.with_preamble(lower_body, Self::create_key_tables);
    }

    fn declare_repl_variables(&mut self) {
        self.environment.has_user_underscore = self.resolved.has_user_underscore;
        if self.resolved.replaces_last_result {
            self.environment.variables.remove(LAST_RESULT_NAME);
        }
        for (&name, &span) in &self.resolved.repl_variables {
            self.environment.variables.entry(name.to_owned()).or_insert_with(|| {
                let debug_type = Some(DebugType::Dynamic);
                let global = self.program.globals.push(Global {
                    name: name.to_owned(),
                    span,
                    ty: Type::ANY,
                    debug_type,
                });
                let undefined = self.builder.nil();
                self.builder.emit(Op::StoreGlobal(global), &[undefined]);
                global
            });
        }
    }

    fn declare_builtin_values(&mut self) {
        // Indirect calls test for the variadic built-ins, so a REPL must declare those before any other code.
        let variadic = Builtin::VARIADIC.into_iter().filter(|_| self.environment.is_interactive);
        let used = Builtin::list_all(self.environment.standard)
            .filter(|builtin| self.resolved.used_as_values.contains(builtin.name()));
        let mut declared = Vec::new();
        for builtin in variadic.chain(used).collect::<Vec<_>>() {
            if !self.environment.builtins.contains_key(&builtin) {
                let arity = if Builtin::VARIADIC.contains(&builtin) { 1 } else { *builtin.arity().start() };
                let function =
                    self.declare_function(builtin.name(), false, self.builder.location.span, arity, Some(0));
                self.environment.builtins.insert(builtin, function);
                declared.push((builtin, function));
            }
        }
        for (builtin, function) in declared {
            self.with_function(function, |this| {
                let arguments = this.builder.body.params()[IMPLICIT_PARAMETERS..].to_vec();
                let result = this.emit_builtin(builtin, &arguments);
                this.builder.emit(Op::Return, &[result]);
            });
        }
    }

    fn declare_natives(&mut self) {
        for native in self.program.natives.clone() {
            self.environment.definitions.entry(native.name.clone()).or_insert_with(|| {
                (
                    Signature::from_native(&native),
                    define_native(self.program, &native, FUNCTION_TEXT, self.builder.location.span),
                )
            });
        }
    }

    fn declare_definition(&mut self, Definition { name, is_proc, function }: &Definition) -> FuncId {
        let signature = Signature { is_proc: *is_proc, is_native: false, arity: function.parameters.len() };
        let is_value = self.environment.is_interactive
            || self.program.is_editable
            || self.resolved.used_as_values.contains(name.text);
        let id =
            self.declare_function(name.text, true, function.span, signature.arity, is_value.then_some(0));
        self.environment.definitions.insert(name.text.to_owned(), (signature, id));
        if self.program.is_editable {
            let debug_type = Some(DebugType::Dynamic);
            let create = || Global {
                name: name.text.to_owned(),
                span: name.span,
                ty: Type::ANY_OR_ABSENT,
                debug_type,
            };
            let globals = &mut self.environment.definition_globals;
            let global =
                *globals.entry(name.text.to_owned()).or_insert_with(|| self.program.globals.push(create()));
            let closure = self.builder.constant(Constant::Closure(id));
            self.builder.emit(Op::DefineGlobal(global), &[closure]);
        }
        id
    }

    fn may_overwrite(&self, node: CallGraphNode) -> bool {
        self.overwriting.contains(&node)
    }
}
