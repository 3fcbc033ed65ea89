//! Adds uncalled functions as analysis roots with unknown arguments.

use std::cmp::Reverse;

use brolga_abi::layout::Shape;
use brolga_mir::infer::{AbstractLocation, Assumptions, CheckerAnalysis};
use brolga_mir::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Classes;

/// Returns the user-defined functions and methods that are not nested in another, in source order.
pub fn find_outermost_functions(program: &Program, entry: FuncId) -> Vec<FuncId> {
    let span = |id: FuncId| program.functions[id].span;
    let is_user_defined = |id: &FuncId| *id != entry && program.functions[*id].trace_name.is_some();
    let mut functions: Vec<FuncId> = program.functions.keys().filter(is_user_defined).collect();
    functions.sort_by_key(|&id| (span(id).start, Reverse(span(id).end)));
    let mut end = 0;
    functions.retain(|&id| {
        let is_outermost = span(id).start >= end;
        end = end.max(span(id).end);
        is_outermost
    });
    functions
}

/// Analyses each uncalled function with unknown arguments. Returns true if there were any.
pub fn add_uncalled_roots(
    program: &Program,
    entry: FuncId,
    assumptions: &Assumptions,
    analysis: &mut CheckerAnalysis,
) -> bool {
    let mut originals = FxHashMap::default();
    for (&original, copies) in &assumptions.copies {
        originals.extend(copies.iter().map(|&copy| (copy, original)));
    }
    let is_uncalled = |analysis: &CheckerAnalysis, id: FuncId| {
        let function = &program.functions[id];
        function.trace_name.is_some()
            && !analysis.is_reached(id)
            && !assumptions.copies.contains_key(&id)
            && !analysis.has_given_up()
    };
    if !program.functions.keys().any(|id| is_uncalled(analysis, id)) {
        return false;
    }
    let mut owners = FxHashMap::default();
    for data in program.shapes() {
        if let Role::Class(class) = &data.role {
            owners.extend(class.methods.iter().map(|&(_, method)| (method, data.shape)));
        }
    }
    let get_owner = |id: FuncId| owners.get(originals.get(&id).unwrap_or(&id)).copied();

    // Callers usually follow their callees in the source, and supply more precise argument types, so they go first.
    let callers_first = find_outermost_functions(program, entry).into_iter().rev();
    for id in callers_first.chain(program.functions.keys()).filter(|&id| get_owner(id).is_none()) {
        if is_uncalled(analysis, id) {
            analysis.call_with_unknown_arguments(id, &Type::NIL);
        }
    }
    let classes = Classes::from_type_lookup(program, |location| analysis.get_type(location));
    let mut constructed = FxHashSet::default();
    for id in program.functions.keys() {
        if let Some(class) = get_owner(id).filter(|_| is_uncalled(analysis, id)) {
            let receivers = compute_receiver_type(program, &classes, class, analysis);
            for &instance in receivers.shapes() {
                if !is_instantiated(analysis, instance) && constructed.insert(instance) {
                    let initializer = program.class(program.get_instance_class(instance)).initializer;
                    for method in classes.resolve_methods(instance, initializer).found {
                        let copies = assumptions.copies.get(&method.function);
                        for &copy in copies.unwrap_or(&vec![method.function]) {
                            analysis.call_with_unknown_arguments(copy, &Type::from_shape(instance));
                        }
                    }
                }
            }
            analysis.call_with_unknown_arguments(id, &receivers);
        }
    }
    analysis.recover_from_failures();
    true
}

fn is_instantiated(analysis: &CheckerAnalysis, instance: Shape) -> bool {
    !analysis.get_type(AbstractLocation::Field(instance, Field::Class)).is_never()
}

/// Returns the instance type of `class` and its descendants. Excludes `class` itself if it is abstract: only its
/// descendants are instantiated.
fn compute_receiver_type(
    program: &Program,
    classes: &Classes,
    class: Shape,
    analysis: &CheckerAnalysis,
) -> Type {
    let descendants =
        classes.collect_descendants(&[class]).into_iter().map(|class| program.class(class).instance);
    let mut instances: Vec<Shape> = descendants.collect();
    if !is_instantiated(analysis, instances[0])
        && instances.iter().any(|&instance| is_instantiated(analysis, instance))
    {
        instances.remove(0);
    }
    Type::from_shapes(instances)
}
