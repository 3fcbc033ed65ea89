//! Checks that a body is well formed and canonical:
//!
//! - each block ends in its only terminator, and the entry block has the function's parameters;
//! - blocks are reachable and in reverse postorder, and control flow is reducible;
//! - the targets of a branch or switch have no parameters and no other predecessor;
//! - a jump leads to a block that has another predecessor;
//! - values are numbered in definition order, and a definition dominates its uses;
//! - there is no copy and no dead instruction;
//! - no call refers to an eliminated function.

use cranelift_entity::{EntityRef, SecondaryMap};

use crate::cfg::Cfg;
use crate::ir::*;

pub fn verify_structure(program: &Program, function: FuncId, body: &Body) -> Result<(), String> {
    verify_blocks(body)?;
    if body.params().len() != program.functions[function].parameters.len() {
        return Err("the entry block does not have the function's parameters".to_owned());
    }
    let cfg = Cfg::compute(body);
    verify_edges(body, &cfg)?;
    verify_values(body, &cfg)?;
    verify_callees(program, body)
}

/// Checks the preconditions of [`Cfg::compute`].
fn verify_blocks(body: &Body) -> Result<(), String> {
    if body.blocks.is_empty() {
        return Err("there is no entry block".to_owned());
    }
    let mut is_reached = SecondaryMap::<Block, bool>::new();
    is_reached[body.entry()] = true;
    for (block, data) in &body.blocks {
        let terminators = data.insts.iter().filter(|&&inst| body[inst].op.is_terminator());
        if !terminators.eq(data.insts.last()) || data.insts.is_empty() {
            return Err(format!("{block} does not end in its only terminator"));
        }
        if !is_reached[block] {
            return Err(format!("{block} is unreachable, or precedes all its predecessors"));
        }
        for &target in body.successors(block) {
            if target == body.entry() || !body.blocks.is_valid(target) {
                return Err(format!("{block} has an edge to {target}, which is not a valid target"));
            }
            is_reached[target] = true;
        }
    }
    Ok(())
}

fn verify_edges(body: &Body, cfg: &Cfg) -> Result<(), String> {
    for block in body.blocks.keys() {
        let is_jump = matches!(body[body.terminator(block)].op, Op::Jump(_));
        for &target in body.successors(block) {
            let is_merge = cfg.predecessors(target).len() > 1;
            if target <= block && !cfg.dominates(target, block) {
                return Err(format!("{block} jumps into the middle of a loop"));
            } else if !is_jump && (is_merge || !body[target].params.is_empty()) {
                return Err(format!("{block} branches to {target}, which is a merge block"));
            } else if is_jump && !is_merge {
                return Err(format!(
                    "{block} is the only predecessor of {target}, so they must be one block"
                ));
            }
        }
    }
    Ok(())
}

fn verify_values(body: &Body, cfg: &Cfg) -> Result<(), String> {
    let mut definition_blocks: Vec<Block> = Vec::with_capacity(body.insts.len());
    let mut is_used = vec![false; body.insts.len()];
    for (block, data) in &body.blocks {
        for (position, &value) in data.params.iter().chain(&data.insts).enumerate() {
            let Inst { op, args, .. } = &body[value];
            if value.index() != definition_blocks.len() {
                return Err(format!("{value} is not numbered in definition order"));
            } else if *op == Op::Copy {
                return Err(format!("{value} is a copy"));
            } else if (*op == Op::Param) != (position < data.params.len()) {
                return Err(format!("{value} confuses a parameter of {block} with an instruction"));
            }
            for &arg in args {
                let dominates =
                    definition_blocks.get(arg.index()).is_some_and(|&it| cfg.dominates(it, block));
                if !dominates || !body[arg].op.has_result() {
                    return Err(format!("{value} uses {arg}, which is not defined there"));
                }
                is_used[arg.index()] = true;
            }
            definition_blocks.push(block);
        }
    }
    if definition_blocks.len() != body.insts.len() {
        return Err(format!("{} is not in a block", Value::new(definition_blocks.len())));
    }
    let mut values = body.insts.iter().skip(body.params().len());
    let dead = values.find(|(value, inst)| inst.op.is_removable() && !is_used[value.index()]);
    dead.map_or(Ok(()), |(value, _)| Err(format!("{value} is dead")))
}

fn verify_callees(program: &Program, body: &Body) -> Result<(), String> {
    for (value, inst) in &body.insts {
        if let Op::CallDirect(callee) = inst.op
            && program.functions[callee].is_eliminated()
        {
            return Err(format!("{value} calls {}, which was eliminated", program.functions[callee].name));
        }
    }
    Ok(())
}
