//! Chooses the comparisons of whole numbers that are faster on integers.

use cranelift_entity::EntitySet;

use super::versions::IntegerVersions;
use crate::ir::*;

/// Compares integers wherever that needs no new conversion of a stored number, or avoids converting an integer instead.
/// Returns true if `body` changed.
pub fn rewrite_comparisons(body: &mut Body, comparisons: &[Value], versions: &mut IntegerVersions) -> bool {
    let needs_conversion = find_unconverted_numbers(body, versions);
    let mut has_changed = false;
    for &value in comparisons {
        let (Op::CompareNumbers(comparison), [Some(a), Some(b)]) =
            (body[value].op.clone(), [0, 1].map(|index| versions.ranges.get_operand(value, index)))
        else {
            continue;
        };
        let sources = [a.source, b.source];
        if sources.iter().any(|&it| needs_conversion.contains(it))
            && sources.iter().all(|&it| needs_conversion.contains(it) || body.constant(it).is_some())
        {
            continue;
        }
        let are_ints = sources.iter().all(|&source| body[source].ty == Type::INT);
        let operands = if are_ints { sources } else { sources.map(|source| versions.request(body, source)) };
        body.rewrite(value, Op::CompareInts(comparison), &operands);
        has_changed = true;
    }
    has_changed
}

/// Returns the numbers that have no integer version, and depend on a stored number that has none. This is a heuristic, so
/// it ignores back edges.
fn find_unconverted_numbers(body: &Body, versions: &IntegerVersions) -> EntitySet<Value> {
    let mut unconverted = EntitySet::new();
    for (value, _) in
        versions.blocks.iter().filter(|&(it, block)| block.is_some() && versions.get(it).is_none())
    {
        let Inst { op, args, ty, .. } = &body[value];
        let is_unconverted = match *op {
            Op::RemoveBias => false,
            _ if versions.is_read_from_storage(body, value) => ty.overlaps(&Type::NUMBER),
            Op::Number(_) | Op::Select => args.iter().any(|&arg| unconverted.contains(arg)),
            Op::Jump(target) => {
                for (&param, &arg) in body[target].params.iter().zip(args) {
                    if unconverted.contains(arg) && versions.get(param).is_none() {
                        unconverted.insert(param);
                    }
                }
                false
            }
            _ => false,
        };
        if is_unconverted {
            unconverted.insert(value);
        }
    }
    unconverted
}
