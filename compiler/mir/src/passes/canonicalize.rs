//! Restores canonical form after another pass: CFG simplification, dead code elimination and renumbering.
//!
//! A canonical body has no unreachable block, copy, redundant parameter or dead instruction. Its blocks are numbered in
//! reverse postorder, and its values in definition order.

use std::mem;

use cranelift_entity::{EntityRef, PrimaryMap};
use smallvec::SmallVec;

use super::salvage::salvage_binding;
use crate::ir::*;

/// The jumps to each block. Only jumps pass arguments.
type Jumps = PrimaryMap<Block, SmallVec<[Value; 2]>>;

const DROPPED: u32 = u32::MAX;

pub fn canonicalize(body: &mut Body) {
    skip_empty_blocks(body);
    let mut order = reverse_postorder(body);
    let mut jumps: Jumps = body.blocks.keys().map(|_| SmallVec::new()).collect();
    for &block in &order {
        let last = body.terminator(block);
        if let Op::Jump(target) = body[last].op {
            jumps[target].push(last);
        }
    }
    while remove_redundant_params(body, &order, &jumps) {}
    merge_linear_blocks(body, &mut order, &jumps);
    let live = find_live_values(body, &order, &jumps);
    renumber(body, &order, &live);
}

fn skip_empty_blocks(body: &mut Body) {
    for block in body.blocks.keys().rev() {
        let Some(&last) = body[block].insts.last() else { continue };
        if let Op::Jump(target) = body[last].op
            && let ([], &[only]) = (&body[target].params[..], &body[target].insts[..])
            && let Op::Jump(_) = body[only].op
        {
            let (op, args) = (body[only].op.clone(), body[only].args.clone());
            body.rewrite(last, op, &args);
        }
    }
}

/// A branch's first target comes before its second, so a loop's body comes before what follows the loop.
fn reverse_postorder(body: &Body) -> Vec<Block> {
    let mut seen = vec![false; body.blocks.len()];
    let mut order = Vec::with_capacity(body.blocks.len());
    let mut path = vec![(body.entry(), body.successors(body.entry()))];
    while let Some((block, unvisited)) = path.last_mut() {
        if let Some(&next) = unvisited.split_off_last() {
            if !mem::replace(&mut seen[next.index()], true) {
                path.push((next, body.successors(next)));
            }
        } else {
            order.push(*block);
            path.pop();
        }
    }
    order.reverse();
    order
}

/// Removes the parameters that receive only one value. Returns true if that may have made others redundant.
fn remove_redundant_params(body: &mut Body, order: &[Block], jumps: &Jumps) -> bool {
    let mut has_changed_phi = false;
    for &block in &order[1..] {
        let mut has_redundant_param = false;
        for index in (0..body[block].params.len()).rev() {
            let param = body[block].params[index];
            let mut given =
                jumps[block].iter().map(|&jump| body.resolve(body[jump].args[index])).filter(|&v| v != param);
            let Some(first) = given.next() else { continue };
            if given.all(|value| value == first) {
                body.replace(param, first);
                has_redundant_param = true;
            }
        }
        if has_redundant_param {
            let mut params = mem::take(&mut body[block].params);
            for &jump in &jumps[block] {
                let (mut args, mut receivers) = (mem::take(&mut body[jump].args), params.iter());
                args.retain(|_| receivers.next().is_some_and(|&param| matches!(body[param].op, Op::Param)));
                body[jump].args = args;
            }
            params.retain(|&param| matches!(body[param].op, Op::Param));
            body[block].params = params;
            has_changed_phi |= jumps[block].len() > 1;
        }
    }
    has_changed_phi
}

fn merge_linear_blocks(body: &mut Body, order: &mut Vec<Block>, jumps: &Jumps) {
    order.retain(|&block| {
        if body[block].insts.is_empty() {
            return false;
        }
        while let Op::Jump(next) = body[body.terminator(block)].op
            && jumps[next].len() == 1
        {
            let mut rest = mem::take(&mut body[next].insts);
            body[block].insts.pop();
            body[block].insts.append(&mut rest);
        }
        true
    });
}

/// Also resolves the copies among the operands of live instructions, and removes dead values from debug markers.
fn find_live_values(body: &mut Body, order: &[Block], jumps: &Jumps) -> Vec<bool> {
    let mut param_positions = vec![(body.entry(), 0); body.insts.len()];
    let mut pending = Vec::<Value>::with_capacity(body.insts.len());
    pending.extend(body.params());
    for &block in order {
        for (index, &param) in (0..).zip(&body[block].params) {
            param_positions[param.index()] = (block, index);
        }
        for &inst in &body[block].insts {
            if !body[inst].op.is_removable() {
                pending.push(inst);
            }
        }
    }
    let mut live = vec![false; body.insts.len()];
    let mut bindings = Vec::new();
    while let Some(value) = pending.pop() {
        if mem::replace(&mut live[value.index()], true) {
            continue;
        }
        body.resolve_arguments(value);
        let inst = &body[value];
        match inst.op {
            Op::Jump(_) => {}
            Op::DebugValue(_) | Op::DebugExpression(..) => bindings.push(value),
            Op::Param => {
                let (block, index) = param_positions[value.index()];
                pending
                    .extend(jumps[block].iter().map(|&jump| body.resolve(body[jump].args[index as usize])));
            }
            _ => inst.args.iter().filter(|arg| !live[arg.index()]).for_each(|&arg| pending.push(arg)),
        }
    }
    bindings.into_iter().for_each(|binding| salvage_binding(body, binding, &mut live));
    live
}

fn renumber(body: &mut Body, order: &[Block], live: &[bool]) {
    let mut new_block = vec![DROPPED; body.blocks.len()];
    let mut new_value = vec![DROPPED; body.insts.len()];
    let mut count = 0;
    order.iter().zip(0..).for_each(|(block, new)| new_block[block.index()] = new);
    for &block in order {
        let last = body.terminator(block);
        if let Op::Jump(target) = body[last].op {
            let mut params = body.blocks[target].params.iter();
            body.insts[last].args.retain(|_| params.next().is_some_and(|param| live[param.index()]));
        }
        body[last].op.successors_mut().iter_mut().for_each(|to| *to = Block::from_u32(new_block[to.index()]));
    }
    for &block in order {
        let BlockData { params, insts } = &mut body.blocks[block];
        for values in [params, insts] {
            values.retain(|value| live[value.index()]);
            for value in values {
                let inst = &mut body.insts[*value];
                inst.args.iter_mut().for_each(|arg| *arg = Value::from_u32(new_value[arg.index()]));
                new_value[value.index()] = count;
                *value = Value::from_u32(count);
                count += 1;
            }
        }
    }
    permute(&mut body.insts, new_value, count as usize);
    permute(&mut body.blocks, new_block, order.len());
}

/// Moves each item to its new index, in place.
fn permute<K: EntityRef, T>(map: &mut PrimaryMap<K, T>, mut new_indices: Vec<u32>, count: usize) {
    let mut items = Vec::from(mem::take(map));
    for index in 0..items.len() {
        while new_indices[index] != DROPPED && new_indices[index] as usize != index {
            let target = new_indices[index] as usize;
            items.swap(index, target);
            new_indices.swap(index, target);
        }
    }
    items.truncate(count);
    *map = items.into();
}
