//! Scalar replacement of aggregates (SROA) for block parameters: passes the fields of immutable objects through merges
//! and loops, instead of the objects.

use petgraph::unionfind::UnionFind;
use rustc_hash::{FxHashMap, FxHashSet};

use super::canonicalize::canonicalize;
use crate::effects::Effects;
use crate::ir::*;
use crate::uses::{Insertions, find_uses};

const MAX_FIELDS: usize = 6;

/// The properties of a set of block parameters that pass objects to each other.
#[derive(Default)]
struct ParamWeb {
    has_new_object: bool,
    /// Whether an incoming object may have another alias.
    has_shared_object: bool,
    is_returned: bool,
    escapes: bool,
}

/// Requires and preserves canonical form. Returns true if `body` changed.
pub fn sroa_block_params(body: &mut Body, program: &Program, effects: &Effects) -> bool {
    let chosen = choose_params(body, program, effects);
    if chosen.is_empty() {
        return false;
    }
    // For each selected parameter, a new parameter for each field.
    let mut parts = FxHashMap::<Value, Vec<(Field, Value)>>::default();
    for block in body.blocks.keys() {
        for param in body[block].params.clone().into_iter().filter(|param| chosen.contains(param)) {
            let (shape, location) = (body[param].ty.shapes()[0], body[param].location);
            let fields = program.shape(shape).fields.iter();
            parts.insert(
                param,
                fields.map(|(field, ty)| (*field, body.add_param(block, ty.clone(), location))).collect(),
            );
        }
    }
    let part = |object: Value, field: Field| Some(parts.get(&object)?.iter().find(|part| part.0 == field)?.1);
    let mut insertions = Insertions::default();
    for user in body.attached_insts().collect::<Vec<_>>() {
        match &body[user].op {
            Op::Load(access) => {
                if let Some(value) = part(body[user].args[0], access.field) {
                    body.replace(user, value);
                }
            }
            Op::Return if chosen.contains(&body[user].args[0]) => {
                let object = body[user].args[0];
                let values: Args = parts[&object].iter().map(|part| part.1).collect();
                body[user].args[0] =
                    insertions.before(body, user, Op::New(body[object].ty.shapes()[0]), &values);
            }
            &Op::Jump(target) => {
                for (param, object) in body[target].params.clone().into_iter().zip(body[user].args.clone()) {
                    for &(field, _) in parts.get(&param).into_iter().flatten() {
                        let load = Op::Load(Access { objects: body[param].ty.clone(), field });
                        let value = part(object, field)
                            .unwrap_or_else(|| insertions.before(body, user, load, &[object]));
                        body[user].args.push(value);
                    }
                }
            }
            _ => {}
        }
    }
    insertions.commit(body);
    canonicalize(body);
    true
}

fn choose_params(body: &Body, program: &Program, effects: &Effects) -> FxHashSet<Value> {
    let phis = body.blocks.values().skip(1).flat_map(|block| block.params.iter().copied());
    let is_small_and_immutable =
        |data: &ShapeData| data.fields.len() <= MAX_FIELDS && effects.is_immutable(data);
    let has_parts = |shape| {
        program.shape(shape).field(Field::Element).is_none() && is_small_and_immutable(program.shape(shape))
    };
    let mut candidates: FxHashSet<Value> =
        phis.filter(|&param| body[param].ty.single_shape().is_some_and(has_parts)).collect();
    if candidates.is_empty() {
        return candidates;
    }
    let passed = |jump: Value| {
        let params = if let Op::Jump(target) = body[jump].op { &body[target].params[..] } else { &[] };
        body[jump].args.iter().copied().zip(params.iter().copied())
    };
    let mut sets = UnionFind::<u32>::new(body.insts.len());
    for (arg, param) in body.attached_insts().flat_map(passed) {
        if candidates.contains(&arg) && candidates.contains(&param) {
            sets.union(arg.as_u32(), param.as_u32());
        }
    }

    let uses = find_uses(body, |value| candidates.contains(&value) || matches!(body[value].op, Op::New(_)));
    let stays_private = |object: Value, user: Value| match &body[user].op {
        Op::Load(_) | Op::DebugValue(_) | Op::DebugExpression(..) => true,
        Op::Jump(_) => passed(user).all(|(arg, param)| arg != object || candidates.contains(&param)),
        _ => false,
    };
    let mut webs = FxHashMap::<u32, ParamWeb>::default();
    for (arg, param) in body.attached_insts().flat_map(passed) {
        if candidates.contains(&param) && !candidates.contains(&arg) {
            let web = webs.entry(sets.find(param.as_u32())).or_default();
            // One instruction can create several aliases, so this counts operands.
            let users = uses[arg].iter().map(|&(_, user)| &body[user]);
            let aliasing = users
                .filter(|user| !matches!(user.op, Op::Load(_) | Op::DebugValue(_) | Op::DebugExpression(..)));
            let alias_count = aliasing.flat_map(|user| &user.args).filter(|&&operand| operand == arg).count();
            let is_new = matches!(body[arg].op, Op::New(_)) && alias_count == 1;
            web.has_new_object |= is_new;
            web.has_shared_object |= !is_new;
        }
    }
    for &param in &candidates {
        let web = webs.entry(sets.find(param.as_u32())).or_default();
        for &(_, user) in &uses[param] {
            web.is_returned |= body[user].op == Op::Return;
            web.escapes |= body[user].op != Op::Return && !stays_private(param, user);
        }
    }
    // A returned parameter is reallocated at the `Return`. This preserves identity only if each incoming allocation
    // has no other alias.
    candidates.retain(|param| {
        let web = &webs[&sets.find(param.as_u32())];
        web.has_new_object && !web.escapes && !(web.is_returned && web.has_shared_object)
    });
    candidates
}
