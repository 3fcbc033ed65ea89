//! Lowers a checked program to MIR. Integers and chars are ints, and booleans are bools.

mod expressions;
mod input_output;
mod statements;

use brolga_mir::*;
use brolga_syntax::Span;

use super::ast::{self, Module, Word};
use super::check::{DeclaredType, Resolved, Signature, Symbol};
use super::types::Ty;

/// Returns the program's functions, with the main block last.
pub fn lower(module: &Module, resolved: &Resolved, program: &mut Program) -> Vec<FuncId> {
    let enumerations = resolved.enumerations.iter().map(|(name, literals)| {
        let literals = literals.iter().map(|literal| literal.text.to_owned()).collect();
        program.enumerations.push(Enumeration { name: name.text.to_owned(), literals })
    });
    let enumerations = enumerations.collect();
    let mut context = ModuleContext {
        resolved,
        enumerations,
        functions: Vec::new(),
        locations: vec![None; resolved.variables.len()],
    };
    context.declare_globals(program);
    for (function, signature) in module.functions.iter().zip(&resolved.functions) {
        context.lower_function(function, signature, program);
    }

    let span = module.name.span.to(module.closing_name.span);
    let main =
        program.declare_function(module.name.text, Some(module.name.text), span, Vec::new(), Type::NIL);
    let mut lowering = Lowering::new(&mut context, program, main);
    lowering.lower_statements(&module.body.statements);
    lowering.builder.statement(module.body.end);
    let nil = lowering.builder.nil();
    lowering.finish(main, nil);
    context.functions.push(main);
    context.functions
}

/// The MIR entities for the checker's indices.
struct ModuleContext<'a> {
    resolved: &'a Resolved<'a>,
    enumerations: Vec<EnumerationId>,
    functions: Vec<FuncId>,
    locations: Vec<Option<VariableLocation>>,
}

#[derive(Clone, Copy)]
enum VariableLocation {
    Global(GlobalId),
    Local(Local),
}

impl ModuleContext<'_> {
    fn get_declared_type(&self, variable: usize) -> DeclaredType {
        self.resolved.variables[variable].ty.expect("a correct program has known types")
    }

    fn get_type(&self, variable: usize) -> Type {
        if self.get_declared_type(variable).ty == Ty::Boolean { Type::BOOL } else { Type::INT }
    }

    fn get_debug_type(&self, variable: usize) -> DebugType {
        match self.get_declared_type(variable) {
            DeclaredType { enumeration: Some(index), .. } => DebugType::Enumeration(self.enumerations[index]),
            DeclaredType { ty: Ty::Char, .. } => DebugType::Character,
            _ => DebugType::from_type(&self.get_type(variable)),
        }
    }

    fn declare_globals(&mut self, program: &mut Program) {
        let globals =
            || self.resolved.variables.iter().enumerate().filter(|(_, variable)| variable.is_global);
        for (index, variable) in globals() {
            let Word { text, span } = variable.name;
            // Only the predeclared variable, which has index 0, can be shadowed by another global.
            let is_shadowed = index == 0 && globals().skip(1).any(|(_, other)| other.name.text == text);
            let debug_type = (!is_shadowed).then(|| self.get_debug_type(index));
            let global = Global { name: text.to_owned(), span, ty: self.get_type(index), debug_type };
            self.locations[index] = Some(VariableLocation::Global(program.globals.push(global)));
        }
    }

    fn lower_function(&mut self, function: &ast::Function, signature: &Signature, program: &mut Program) {
        let parameters = signature.parameters.clone().map(|parameter| self.get_type(parameter)).collect();
        let name = function.name.text;
        let id = program.declare_function(
            name,
            Some(name),
            function.span(),
            parameters,
            self.get_type(signature.result),
        );
        program.functions[id].result_debug_type = self.get_debug_type(signature.result);
        self.functions.push(id);

        let mut lowering = Lowering::new(self, program, id);
        for (index, parameter) in signature.parameters.clone().enumerate() {
            lowering.declare_local(parameter, Some(lowering.builder.param(index)));
        }
        let result = lowering.declare_local(signature.result, None);
        for local in signature.locals.clone() {
            lowering.declare_local(local, None);
        }
        lowering.lower_statements(&function.body.statements);
        lowering.builder.statement(function.body.end);
        let value = lowering.builder.emit(Op::LoadLocal(result), &[]);
        lowering.finish(id, value);
    }
}

/// The state of one function's lowering.
struct Lowering<'s, 'a> {
    context: &'s mut ModuleContext<'a>,
    program: &'s mut Program,
    builder: Builder,
    /// The target block of `exit`.
    loop_exit: Option<Block>,
}

impl<'s, 'a> Lowering<'s, 'a> {
    fn new(context: &'s mut ModuleContext<'a>, program: &'s mut Program, function: FuncId) -> Self {
        Lowering { builder: Builder::new(program, function), context, program, loop_exit: None }
    }

    fn finish(mut self, function: FuncId, result: Value) {
        self.builder.emit(Op::Return, &[result]);
        self.builder.finish(self.program, function);
    }

    /// Initialises a parameter to `argument`, and any other local to zero.
    fn declare_local(&mut self, index: usize, argument: Option<Value>) -> Local {
        let Word { text, span } = self.context.resolved.variables[index].name;
        let variable = self.program.variables.push(Variable {
            name: text.to_owned(),
            span,
            scope: self.builder.location.scope,
            visible_from: self.builder.location.span.start,
            is_parameter: argument.is_some(),
            debug_type: self.context.get_debug_type(index),
            storage: VariableStorage::Local,
        });
        let ty = self.context.get_type(index);
        let value = argument.unwrap_or_else(|| self.builder.constant(Constant::zero_for_type(&ty).0));
        let local = self.builder.new_local(Some(variable), ty);
        self.builder.emit(Op::StoreLocal(local), &[value]);
        self.context.locations[index] = Some(VariableLocation::Local(local));
        local
    }

    fn get_variable_index(&self, name: Span) -> usize {
        match self.context.resolved.symbols[&name] {
            Symbol::Variable(index) => index,
            Symbol::Constant(..) => unreachable!("the checker accepts only a variable as a target"),
        }
    }

    fn get_location(&self, name: Span) -> VariableLocation {
        self.context.locations[self.get_variable_index(name)]
            .expect("a variable is declared before it is used")
    }

    fn load_variable(&mut self, name: Span) -> Value {
        match self.get_location(name) {
            VariableLocation::Global(global) => self.builder.emit(Op::LoadGlobal(global), &[]),
            VariableLocation::Local(local) => self.builder.emit(Op::LoadLocal(local), &[]),
        }
    }

    fn store_variable(&mut self, name: Span, value: Value) {
        match self.get_location(name) {
            VariableLocation::Global(global) => self.builder.emit(Op::StoreGlobal(global), &[value]),
            VariableLocation::Local(local) => self.builder.emit(Op::StoreLocal(local), &[value]),
        };
    }

    /// Emits a check that raises `message` unless `condition` is true.
    fn emit_check(&mut self, condition: Value, message: &str) {
        self.builder.check(condition, Type::TRUE, self.program.intern(message));
    }
}
