//! If-conversion: executes both arms of a short branch and selects the result, to avoid mispredictions.

use std::mem;

use cranelift_entity::SecondaryMap;

use super::canonicalize::canonicalize;
use crate::cfg::{Cfg, Loops};
use crate::ir::*;

/// The limit on speculated instructions plus selects.
const MAX_SPECULATION_COST: usize = 5;

/// Requires and preserves canonical form. Returns true if `body` changed.
pub fn convert_branches_to_selects(body: &mut Body) -> bool {
    let mut is_data_dependent = None;
    let mut has_changed = false;
    for block in body.blocks.keys() {
        let branch = &body[body.terminator(block)];
        if let Op::Branch(sides) = branch.op
            && may_be_unpredictable(body, &body[branch.args[0]])
            && let [Some(yes), Some(no)] = sides.map(|side| BranchArm::analyze(body, side))
            && is_profitable(body, &yes, &no)
            && is_data_dependent.get_or_insert_with(|| find_data_dependent_values(body))[branch.args[0]]
        {
            convert_branch(body, block, [yes, no]);
            has_changed = true;
        }
    }
    if has_changed {
        canonicalize(body);
    }
    has_changed
}

/// Type tests and equality tests are usually predictable, except for tests of masked bits. Type tests also guard loads.
fn may_be_unpredictable(body: &Body, test: &Inst) -> bool {
    let (Op::CompareNumbers(by) | Op::CompareInts(by)) = test.op else { return false };
    !matches!(by, Comparison::Equal | Comparison::NotEqual)
        || matches!(body[test.args[0]].op, Op::Int(IntOp::And) | Op::Int64(IntOp::And))
}

/// Returns the values that a branch predictor is unlikely to learn: loads, parameters and products, and values derived
/// from them in the same iteration. A comparison of induction variables stays a branch, since a select would lengthen
/// each iteration.
fn find_data_dependent_values(body: &Body) -> SecondaryMap<Value, bool> {
    let loops = Loops::compute(body, &Cfg::compute(body));
    let mut is_data_dependent = SecondaryMap::new();
    for (block, data) in &body.blocks {
        let Some(header) = loops.enclosing_headers(block).next() else {
            data.params.iter().chain(&data.insts).for_each(|&value| is_data_dependent[value] = true);
            continue;
        };
        let first = body.get_first_value(header);
        let varies = |arg: &&Value| **arg >= first && body.constant(**arg).is_none();
        data.params.iter().for_each(|&param| is_data_dependent[param] = block != header);
        for &inst in &data.insts {
            let mut varying = body[inst].args.iter().filter(varies);
            is_data_dependent[inst] = match body[inst].op {
                Op::Number(NumberOp::Add | NumberOp::Subtract)
                | Op::Int(IntOp::Add | IntOp::Subtract)
                | Op::Int64(IntOp::Add | IntOp::Subtract)
                | Op::IntToNumber
                | Op::ExtendInt
                | Op::CompareNumbers(_)
                | Op::CompareInts(_) => varying.any(|&arg| is_data_dependent[arg]),
                _ => varying.next().is_some(),
            };
        }
    }
    is_data_dependent
}

struct BranchArm {
    /// The instructions that can be executed speculatively.
    speculatable: Vec<Value>,
    /// An optional store, and the jump or return. The other arm must end in the same operations.
    ending: Vec<Value>,
}

impl BranchArm {
    fn analyze(body: &Body, block: Block) -> Option<BranchArm> {
        let is_speculatable = |&inst: &Value| match &body[inst].op {
            Op::Number(op) => {
                !matches!(op, NumberOp::Divide | NumberOp::FloorDivide | NumberOp::Remainder | NumberOp::Sqrt)
            }
            Op::Int(IntOp::Divide | IntOp::Remainder) => {
                matches!(body.constant(body[inst].args[1]), Some(Constant::Int(divisor @ 2..)) if divisor.count_ones() == 1)
            }
            Op::Int64(op) => !matches!(op, IntOp::Divide | IntOp::Remainder),
            Op::Int(_) | Op::IntToNumber | Op::ExtendInt | Op::TruncateInt => true,
            op => matches!(op, Op::Const(_) | Op::Load(_) | Op::LoadGlobal(_)),
        };
        let mut insts =
            body[block].insts.iter().copied().filter(|&inst| !body[inst].op.is_debug_marker()).peekable();
        let speculatable = std::iter::from_fn(|| insts.next_if(is_speculatable)).collect();
        let (constants, ending): (Vec<_>, Vec<_>) = insts.partition(|&inst| body.constant(inst).is_some());
        let ops: Vec<&Op> = ending.iter().map(|&inst| &body[inst].op).collect();
        matches!(
            ops[..],
            [Op::Jump(_) | Op::Return] | [Op::Store(_) | Op::StoreGlobal(_), Op::Jump(_) | Op::Return]
        )
        .then(|| BranchArm { speculatable: [speculatable, constants].concat(), ending })
    }
}

fn is_profitable(body: &Body, yes: &BranchArm, no: &BranchArm) -> bool {
    let pairs = || yes.ending.iter().zip(&no.ending).map(|(&a, &b)| (&body[a], &body[b]));
    let differing = || pairs().flat_map(|(a, b)| a.args.iter().zip(&b.args)).filter(|(a, b)| a != b);
    let wasted =
        yes.speculatable.iter().chain(&no.speculatable).filter(|&&inst| body.constant(inst).is_none());
    // A clamp, which replaces a number with a constant, is usually predictable.
    let is_clamp = differing().any(|(&a, &b)| {
        body[a].ty == Type::NUMBER && body.constant(a).is_some() != body.constant(b).is_some()
    });
    yes.ending.len() == no.ending.len()
        && pairs().all(|(a, b)| a.op == b.op)
        && differing().all(|(&a, &b)| body[a].ty.rep() == body[b].ty.rep())
        && !is_clamp
        && wasted.count() + differing().count() <= MAX_SPECULATION_COST
}

fn convert_branch(body: &mut Body, block: Block, [yes, no]: [BranchArm; 2]) {
    let branch = body[block].insts.pop().expect("the block ends in a branch");
    let Inst { op, args, location, .. } = body[branch].clone();
    body[block].insts.extend(yes.speculatable.iter().chain(&no.speculatable));
    for &side in op.successors() {
        // A variable that one arm assigns is optimised out until the merge block binds it again.
        for inst in mem::take(&mut body[side].insts) {
            if body[inst].op.get_bound_variable().is_some() {
                body.hide_variable(inst);
                body[block].insts.push(inst);
            }
        }
        body.append(side, Op::Unreachable, &[], location);
    }
    for (&kept, &other) in yes.ending.iter().zip(&no.ending) {
        for (index, (a, b)) in body[kept].args.clone().into_iter().zip(body[other].args.clone()).enumerate() {
            if a != b {
                let selected = body.append(block, Op::Select, &[args[0], a, b], location);
                body[selected].ty = &body[a].ty | &body[b].ty;
                body[kept].args[index] = selected;
            }
        }
        body[kept].location = location;
        body[block].insts.push(kept);
    }
    for &inst in yes.speculatable.iter().chain(&no.speculatable) {
        body[inst].location = location;
    }
}
