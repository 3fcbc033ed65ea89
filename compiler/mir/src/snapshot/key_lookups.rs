//! Lets a function look up constant keys by their indices in the literals of later inputs.

use std::mem;

use brolga_abi::runtime_function::RuntimeFunction;

use crate::builder::Builder;
use crate::ir::*;
use crate::passes::canonicalize::canonicalize;

/// Returns the known indices of the key that `inst` looks up.
fn find_key_indices<'a>(program: &'a Program, body: &Body, inst: &Inst) -> Option<&'a [(i32, Type)]> {
    let key = (inst.op == Op::Runtime(RuntimeFunction::FindKey)).then(|| body.constant(inst.args[2]))??;
    program.literal_key_indices.get(&key).map(Vec::as_slice)
}

/// Returns a copy of `original`, which tests the shape of a key table before it searches for a constant key.
pub(super) fn copy_with_literal_tests(program: &Program, original: &Body) -> Body {
    if !original.insts.values().any(|inst| find_key_indices(program, original, inst).is_some()) {
        return original.clone();
    }
    let location = original[original.terminator(original.entry())].location;
    let mut builder = Builder::resume(original.clone(), original.entry(), location);
    for block in original.blocks.keys() {
        builder.switch_to(block);
        for inst in mem::take(&mut builder.body[block].insts) {
            let Some(indices) = find_key_indices(program, original, &original[inst]) else {
                let current = builder.current_block();
                builder.body[current].insts.push(inst);
                continue;
            };
            let Inst { op, args, location, .. } = &original[inst];
            builder.location = *location;
            let (join, result) = builder.new_merge_block();
            for (index, tables) in indices {
                let is_literal = builder.is(args[0], tables.clone());
                let otherwise = builder.branch(is_literal);
                let index = builder.int(*index);
                builder.jump(join, &[index]);
                builder.switch_to(otherwise);
            }
            let index = builder.emit(op.clone(), args);
            builder.jump(join, &[index]);
            builder.switch_to(join);
            builder.body.replace(inst, result);
        }
    }
    canonicalize(&mut builder.body);
    builder.body
}
