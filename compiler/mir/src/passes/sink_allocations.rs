//! Partial escape analysis: keeps the fields of a new object in locals, and allocates it only where it escapes.
//!
//! Besides removing temporaries, this folds an initialiser's stores into the allocation. Inference then
//! sees that those fields are never absent, and often that they never change.

use rustc_hash::FxHashSet;

use super::ssa::promote_locals;
use super::sunk_bindings::{Position, SunkBindings, find_last_bindings};
use crate::cfg::Cfg;
use crate::ir::*;
use crate::uses::{Insertions, find_uses};

/// An object that is live in more blocks is skipped.
const MAX_LIVE_BLOCKS: usize = 2000;
/// A sunk object costs one unit for each field in each block where it is live. The budget keeps the pass and its output
/// linear in the size of the function.
const BUDGET_PER_INSTRUCTION: usize = 16;
const BASE_BUDGET: usize = 30_000;
/// The cost of each field of each allocation after the first.
const COPIED_FIELD_COST: usize = 8;
/// An object may be live in this many blocks without drawing on the budget.
const FREE_LIVE_BLOCKS: usize = 16;

/// Where an object must be materialised. Values are numbered in order, so they compare by position.
struct Plan {
    object: Value,
    /// Loads and stores that precede any escape.
    private_accesses: Vec<Position>,
    /// The instructions before which it is allocated.
    allocations: Vec<Position>,
    uses_in_memory: Vec<Value>,
    /// The debug markers that precede any escape.
    private_bindings: Vec<Position>,
    /// The debug markers after its last use, if it may have escaped. Its fields may have changed in memory since.
    stale_bindings: Vec<Value>,
}

/// Requires and preserves canonical form. Returns true if `body` changed.
pub fn sink_allocations(body: &mut Body, program: &Program) -> bool {
    if !body.insts.values().any(|inst| matches!(inst.op, Op::New(_))) {
        return false;
    }
    let uses = find_uses(body, |value| matches!(body[value].op, Op::New(_)));
    let cfg = Cfg::compute(body);
    let placed =
        body.blocks.iter().flat_map(|(block, data)| data.insts.iter().map(move |&inst| (block, inst)));
    let mut budget = BASE_BUDGET + BUDGET_PER_INSTRUCTION * body.insts.len();
    let plans: Vec<Plan> = placed
        .filter_map(|(block, inst)| plan_sinking(body, program, &cfg, block, inst, &uses[inst], &mut budget))
        .collect();
    if plans.is_empty() {
        return false;
    }
    // Insertions before one instruction are in order of creation. A variable is bound to fields before it is bound to
    // the allocation, and all objects are materialised before any store is rewritten, as one may be stored in another.
    let mut insertions = Insertions::default();
    let last_bindings = if body.salvages_variables { find_last_bindings(body) } else { FxHashSet::default() };
    let declare_fields = |plan: &Plan| {
        let Inst { op: Op::New(shape), args, .. } = body[plan.object].clone() else {
            unreachable!("only allocations are sunk")
        };
        let fields: Vec<Local> = args.iter().map(|_| body.new_temporary(Type::UNKNOWN)).collect();
        let mut stores = plan.private_accesses.clone();
        stores.retain(|&(_, access)| matches!(body[access].op, Op::Store(_)));
        let change_count = stores.len() + plan.allocations.len();
        plan.stale_bindings.iter().for_each(|&binding| body.hide_variable(binding));
        let bindings = SunkBindings::new(body, &cfg, &plan.private_bindings, &last_bindings, change_count);
        bindings.bind_fields(body, program.shape(shape), &fields, &stores, &mut insertions);
        (fields, bindings)
    };
    let objects: Vec<(Vec<Local>, SunkBindings)> = plans.iter().map(declare_fields).collect();
    for (plan, (fields, bindings)) in plans.iter().zip(&objects) {
        materialize_allocations(body, plan, fields, bindings, &mut insertions);
    }
    for (plan, (fields, _)) in plans.iter().zip(objects) {
        replace_accesses_with_locals(body, program, plan, &fields, &mut insertions);
    }
    insertions.commit(body);
    promote_locals(body);
    true
}

fn get_accessed_field(body: &Body, program: &Program, object: Value, user: Value) -> Option<usize> {
    let (Op::Load(access) | Op::Store(access), Op::New(shape)) = (&body[user].op, &body[object].op) else {
        return None;
    };
    let is_only_the_target = body[user].args[0] == object && body[user].args.get(1) != Some(&object);
    program
        .shape(*shape)
        .fields
        .iter()
        .position(|(field, _)| *field == access.field)
        .filter(|_| is_only_the_target)
}

fn plan_sinking(
    body: &Body,
    program: &Program,
    cfg: &Cfg,
    definition_block: Block,
    object: Value,
    uses: &[(Block, Value)],
    budget: &mut usize,
) -> Option<Plan> {
    let is_binding = |user: Value| body[user].op.is_debug_marker();
    let is_access = |user: Value| get_accessed_field(body, program, object, user).is_some();
    if !uses.iter().any(|&(_, user)| is_access(user)) {
        return None;
    }
    let field_count = body[object].args.len();
    let mut live_in = FxHashSet::default();
    let mut pending: Vec<Block> =
        uses.iter().filter(|&&(_, user)| !is_binding(user)).map(|&(block, _)| block).collect();
    while let Some(block) = pending.pop() {
        if block != definition_block && live_in.insert(block) {
            pending.extend(cfg.predecessors(block));
            if live_in.len() > FREE_LIVE_BLOCKS {
                *budget = budget.checked_sub(field_count)?;
            }
        }
        if live_in.len() > MAX_LIVE_BLOCKS {
            return None;
        }
    }

    let escapes = || uses.iter().filter(|&&(_, user)| !is_binding(user) && !is_access(user));
    let mut escaped_in = FxHashSet::default();
    let mut escaped_out = FxHashSet::default();
    pending.extend(escapes().map(|&(block, _)| block));
    while let Some(block) = pending.pop() {
        if escaped_out.insert(block) {
            for &next in body.successors(block).iter().filter(|next| live_in.contains(next)) {
                escaped_in.insert(next);
                pending.push(next);
            }
        }
    }

    let mut plan = Plan {
        object,
        private_accesses: Vec::new(),
        allocations: Vec::new(),
        uses_in_memory: Vec::new(),
        private_bindings: Vec::new(),
        stale_bindings: Vec::new(),
    };
    for in_block in uses.chunk_by(|a, b| a.0 == b.0) {
        let block = in_block[0].0;
        let mut is_in_memory = escaped_in.contains(&block);
        let may_be_stale = !escaped_out.is_empty() && block != definition_block && !live_in.contains(&block);
        for &position @ (_, user) in in_block {
            if is_in_memory {
                plan.uses_in_memory.push(user);
            } else if may_be_stale {
                plan.stale_bindings.push(user);
            } else if is_binding(user) {
                plan.private_bindings.push(position);
            } else if is_access(user) {
                plan.private_accesses.push(position);
            } else {
                plan.allocations.push(position);
                plan.uses_in_memory.push(user);
                is_in_memory = true;
            }
        }
    }
    // Where a path on which the object has escaped merges with one on which it has not, the latter must allocate it.
    let late = escaped_in
        .iter()
        .flat_map(|&block| cfg.predecessors(block))
        .filter(|from| !escaped_out.contains(from));
    plan.allocations.extend(late.map(|&from| (from, body.terminator(from))));
    plan.allocations.sort_unstable();
    if plan.private_accesses.is_empty() {
        return None;
    }
    *budget =
        budget.checked_sub(COPIED_FIELD_COST * field_count * plan.allocations.len().saturating_sub(1))?;
    Some(plan)
}

fn materialize_allocations(
    body: &mut Body,
    plan: &Plan,
    fields: &[Local],
    bindings: &SunkBindings,
    insertions: &mut Insertions,
) {
    let Inst { op, ty, .. } = body[plan.object].clone();
    let address = body.new_temporary(ty.clone());
    for &position @ (_, anchor) in &plan.allocations {
        let values: Args =
            fields.iter().map(|&field| insertions.before(body, anchor, Op::LoadLocal(field), &[])).collect();
        let object = insertions.before(body, anchor, op.clone(), &values);
        body[object].ty = ty.clone();
        insertions.before(body, anchor, Op::StoreLocal(address), &[object]);
        bindings.bind_object(body, object, position, insertions);
    }
    for &user in &plan.uses_in_memory {
        insertions.read_local(body, user, plan.object, address);
    }
}

fn replace_accesses_with_locals(
    body: &mut Body,
    program: &Program,
    plan: &Plan,
    fields: &[Local],
    insertions: &mut Insertions,
) {
    for &(_, user) in &plan.private_accesses {
        let local =
            fields[get_accessed_field(body, program, plan.object, user).expect("the plan found an access")];
        match body[user].args[..] {
            [_, value] => body.rewrite(user, Op::StoreLocal(local), &[value]),
            _ => body.rewrite(user, Op::LoadLocal(local), &[]),
        }
    }
    for (&field, initial) in fields.iter().zip(body[plan.object].args.clone()) {
        insertions.before(body, plan.object, Op::StoreLocal(field), &[initial]);
    }
    body.erase(plan.object);
}
