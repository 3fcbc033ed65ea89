//! Compiles a whole file. Nothing is lowered unless every item is correct.

use brolga_mir::{CompilationMode, FuncId, Linkage, Program, Unit};
use brolga_syntax::{Diagnostic, SourceFile, Span};
use rustc_hash::{FxHashMap, FxHashSet};

use super::ast::{Expression, Item, Signature};
use super::check::check_item;
use super::functions::{Callee, FunctionTable, build_undefined_function_error, find_external};
use super::library::{self, External};
use super::lower::{self, Lowering};
use crate::{Checked, CompileTarget, build_unit};

pub fn compile(
    items: &[Item],
    file: &SourceFile,
    target: CompileTarget,
    program: &mut Program,
) -> Checked<Unit> {
    let first_index = program.functions.len();
    let functions = declare_all(items, file, target, program)?;
    let mut expressions = Vec::new();
    for item in items {
        match item {
            Item::Definition(signature, body) => {
                let Callee::Defined(function) = functions.get_callee(&signature.name.to_string()) else {
                    unreachable!("every definition was declared");
                };
                lower::lower_definition(function, signature, body, &functions, program);
                if target.mode == CompilationMode::Library {
                    program.functions[function].linkage = Linkage::Exported;
                }
            }
            Item::Extern(signature) => {
                if let Callee::Declared(function) = functions.get_callee(&signature.name.to_string()) {
                    lower::lower_undefined_extern(function, program);
                }
            }
            Item::Expression(value) => expressions.push(value),
        }
    }
    let names_output_function = ["putchard", "printd"].into_iter().any(|name| functions.find(name).is_some());
    let prints_values = target.may_print_values && !names_output_function;
    let entry = (target.mode != CompilationMode::Library)
        .then(|| lower_entry(&expressions, file.span(), prints_values, &functions, program));
    Ok(build_unit(program, first_index, entry, target.mode))
}

/// Checks the items in order, declaring each function as it comes.
fn declare_all(
    items: &[Item],
    file: &SourceFile,
    target: CompileTarget,
    program: &mut Program,
) -> Checked<FunctionTable> {
    // An `extern` refers to the file's `def`, whether that comes before or after it.
    let mut first_definitions = FxHashMap::default();
    for item in items {
        if let Item::Definition(Signature { name, .. }, _) = item {
            first_definitions.entry(name.to_string()).or_insert(name.word.span);
        }
    }

    let mut functions = FunctionTable::default();
    let mut errors = Vec::new();
    // The callees of each function by name, and of the top-level expressions under `None`.
    let mut call_graph = FxHashMap::<Option<String>, Vec<String>>::default();
    for item in items {
        let result = check_item(item, file, &functions);
        errors.extend(result.errors);
        let caller =
            if let Item::Definition(signature, _) = item { Some(signature.name.to_string()) } else { None };
        call_graph.entry(caller).or_default().extend(result.calls);
        let (Item::Definition(signature, _) | Item::Extern(signature)) = item else { continue };
        let (name, span) = (signature.name.to_string(), signature.name.word.span);
        match (item, first_definitions.get(&name)) {
            (Item::Definition(..), Some(&first)) if first != span => {
                errors.push(
                    Diagnostic::error(span, format!("'{name}' is already defined."))
                        .with_label(first, "first here"),
                );
            }
            (Item::Definition(..), _) => _ = functions.define(signature, program),
            (_, None) if functions.find(&name).is_none() => {
                let external = find_external(signature, target).unwrap_or_else(|error| {
                    errors.push(error);
                    Some(External::Foreign)
                });
                functions.declare(signature, external, program);
            }
            _ => functions.declare(signature, None, program),
        }
    }
    for name in find_reachable_functions(call_graph) {
        let declared =
            functions.find(&name).filter(|function| matches!(function.callee, Callee::Declared(_)));
        errors.extend(declared.map(|function| build_undefined_function_error(&name, function.span)));
    }
    errors.sort_by_key(|error| error.span.start);
    if errors.is_empty() { Ok(functions) } else { Err(errors) }
}

/// Returns the names of the functions that the top-level expressions call, directly or indirectly.
fn find_reachable_functions(mut call_graph: FxHashMap<Option<String>, Vec<String>>) -> FxHashSet<String> {
    let mut reachable = FxHashSet::default();
    let mut worklist = call_graph.remove(&None).unwrap_or_default();
    while let Some(name) = worklist.pop() {
        worklist.extend(call_graph.remove(&Some(name.clone())).into_iter().flatten());
        reachable.insert(name);
    }
    reachable
}

fn lower_entry(
    expressions: &[&Expression],
    span: Span,
    prints_values: bool,
    functions: &FunctionTable,
    program: &mut Program,
) -> FuncId {
    let entry = lower::declare_entry(span, program);
    let prefix = prints_values.then(|| program.intern(library::VALUE_PREFIX));
    let mut lowering = Lowering::new(entry, functions, program);
    for expression in expressions {
        let value = lowering.lower_statement(expression);
        if let Some(prefix) = prefix {
            library::emit_labelled_print(&mut lowering.builder, prefix, value);
        }
    }
    let zero = lowering.builder.number(0.0);
    lowering.finish(zero);
    entry
}
