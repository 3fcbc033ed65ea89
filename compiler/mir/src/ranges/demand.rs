//! Finds the storage locations whose numbers become indices or the operands of integer operations. The interprocedural
//! analysis is limited to those.

use cranelift_entity::{EntitySet, SecondaryMap};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::locations::{StorageLocation, for_each_write, list_reads};
use super::prefers_integers;
use crate::ir::*;

/// For each location, the values that are written to it, and their functions.
pub type Writers = FxHashMap<StorageLocation, SmallVec<[(FuncId, Value); 2]>>;

/// The values of one function that are demanded as integers.
struct FunctionDemand {
    demanded: EntitySet<Value>,
    /// The arguments of each block parameter, and the numbers with which each number is compared.
    related: SecondaryMap<Value, SmallVec<[Value; 2]>>,
}

/// Returns the locations that reach an integer operation of `hot_functions`, with their writers among `functions`.
pub fn find_demanded_locations(
    program: &Program,
    functions: &[FuncId],
    hot_functions: &FxHashSet<FuncId>,
) -> Writers {
    let mut pending = Vec::new();
    for &function in functions {
        let body = program.functions[function].body();
        if hot_functions.contains(&function) || body.has_loop() {
            let users = body.insts.values().filter(|inst| prefers_integers(&inst.op));
            pending.extend(users.flat_map(|inst| &inst.args).map(|&arg| (function, arg)));
        }
    }
    let (mut all_writers, mut demanded_writers) = (None, Writers::default());
    let mut demands = FxHashMap::default();
    while let Some((function, value)) = pending.pop() {
        let body = program.functions[function].body();
        let demand = demands.entry(function).or_insert_with(|| FunctionDemand::new(body));
        if body.constant(value).is_some() || !demand.demanded.insert(value) {
            continue;
        }
        let operands = match body[value].op {
            Op::Number(NumberOp::Divide | NumberOp::Sqrt) => continue,
            Op::Number(_) => &body[value].args[..],
            Op::Select => &body[value].args[1..],
            _ => &[],
        };
        pending.extend(operands.iter().chain(&demand.related[value]).map(|&source| (function, source)));
        for location in list_reads(program, function, body, value).into_iter().flatten() {
            demanded_writers.entry(location).or_insert_with(|| {
                let all_writers = all_writers.get_or_insert_with(|| find_writers(program, functions));
                let writers = all_writers.remove(&location).unwrap_or_default();
                pending.extend(&writers);
                writers
            });
        }
    }
    demanded_writers
}

impl FunctionDemand {
    fn new(body: &Body) -> FunctionDemand {
        let mut related = SecondaryMap::<Value, SmallVec<[Value; 2]>>::new();
        for Inst { op, args, .. } in body.insts.values() {
            match *op {
                Op::Jump(target) => {
                    let numbers = body[target].params.iter().zip(args);
                    let numbers = numbers.filter(|(_, arg)| body[**arg].ty.overlaps(&Type::NUMBER));
                    numbers.for_each(|(&param, &arg)| related[param].push(arg));
                }
                Op::CompareNumbers(_) => {
                    related[args[0]].push(args[1]);
                    related[args[1]].push(args[0]);
                }
                _ => {}
            }
        }
        FunctionDemand { demanded: EntitySet::new(), related }
    }
}

fn find_writers(program: &Program, functions: &[FuncId]) -> Writers {
    let mut writers = Writers::default();
    for &function in functions {
        let body = program.functions[function].body();
        for inst in body.insts.values() {
            for_each_write(program, function, body, inst, |location, value| {
                writers.entry(location).or_default().push((function, value));
            });
        }
    }
    writers
}
