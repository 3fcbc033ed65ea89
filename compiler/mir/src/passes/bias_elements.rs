//! Representation selection for elements: an array that holds only bounded integers stores each plus a bias.
//!
//! The integer is then the low bits of the element, so a load that becomes an index needs no conversion. A use as a
//! double costs one subtraction.

use brolga_abi::layout::{ObjectKind, Shape};
use petgraph::unionfind::UnionFind;
use rustc_hash::FxHashSet;

use super::canonicalize::canonicalize;
use crate::call_graph::CallGraph;
use crate::ir::*;
use crate::ranges::LocationRanges;
use crate::uses::Insertions;

/// Requires and preserves canonical form. Returns true if the program changed.
pub fn bias_elements(program: &mut Program, unit: &Unit) -> bool {
    // A REPL's objects outlive this unit, and later code may store any value in them.
    if program.live_state.is_some() {
        return false;
    }
    let functions = unit.get_defined_functions(program);
    let Some(shapes) = choose_shapes(program, unit, &functions).filter(|shapes| !shapes.is_empty()) else {
        return false;
    };
    shapes.iter().for_each(|&shape| program.shape_mut(shape).role = Role::Biased);
    for function in functions {
        let mut body = program.functions[function].detach_body();
        rewrite_accesses(&mut body, program);
        program.functions[function].set_body(body);
    }
    true
}

/// The arrays that one instruction may access are all biased, or none is. Returns None if those are not known.
fn choose_shapes(program: &Program, unit: &Unit, functions: &[FuncId]) -> Option<Vec<Shape>> {
    let (mut groups, mut excluded) = (UnionFind::<usize>::new(program.shapes().len()), Vec::new());
    let mut accessed = FxHashSet::default();
    for body in functions.iter().map(|&function| program.functions[function].body()) {
        for Inst { op, args, .. } in body.insts.values() {
            if let Op::LoadElement | Op::StoreElement | Op::AddKey = op
                && let arrays = &body[args[0]].ty & &Type::from_kind(ObjectKind::Array)
                && accessed.insert((arrays.clone(), *op == Op::AddKey))
            {
                let indices = arrays
                    .is_finite()
                    .then(|| arrays.shapes().iter().map(|&it| Program::get_shape_index(it)))?;
                indices.clone().zip(indices.clone().skip(1)).for_each(|(a, b)| _ = groups.union(a, b));
                // The runtime hashes and compares keys.
                excluded.extend(indices.filter(|_| *op == Op::AddKey));
            }
        }
    }
    if accessed.is_empty() {
        return None;
    }
    let call_graph = CallGraph::compute(program, functions);
    let ranges = LocationRanges::compute(
        program,
        unit,
        &call_graph,
        &call_graph.find_hot_functions(program, unit.entry),
    );
    let is_candidate = |data: &ShapeData| {
        matches!(data.role, Role::Plain)
            && data.field(Field::Element).is_some_and(|ty| !ty.may_be_object())
            && ranges.has_bounded_elements(data.shape)
    };
    let shapes = || program.shapes().iter().enumerate();
    excluded.extend(shapes().filter(|(_, data)| !is_candidate(data)).map(|(index, _)| index));
    let excluded: FxHashSet<usize> = excluded.into_iter().map(|index| groups.find(index)).collect();
    Some(
        shapes().filter(|&(index, _)| !excluded.contains(&groups.find(index))).map(|it| it.1.shape).collect(),
    )
}

fn rewrite_accesses(body: &mut Body, program: &Program) {
    let (mut insertions, original_count) = (Insertions::default(), body.insts.len());
    for value in body.insts.keys() {
        let Inst { op: op @ (Op::LoadElement | Op::StoreElement), args, ty, .. } = &body[value] else {
            continue;
        };
        if !program.is_biased(&body[args[0]].ty) {
            continue;
        }
        let (args, ty) = (args.clone(), ty.clone());
        if *op == Op::LoadElement {
            let biased = insertions.before(body, value, Op::LoadElement, &args);
            body[biased].ty = ty;
            body.rewrite(value, Op::RemoveBias, &[biased]);
        } else {
            let biased = insertions.before(body, value, Op::AddBias, &args[2..]);
            body[biased].ty = body[args[2]].ty.clone();
            body[value].args[2] = biased;
        }
    }
    if body.insts.len() > original_count {
        insertions.commit(body);
        canonicalize(body);
    }
}
