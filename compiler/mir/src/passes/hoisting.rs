//! What LICM and loop versioning share: which instructions of a loop may run before it.

use brolga_abi::runtime_function::RuntimeFunction;

use crate::effects::{AliasSet, Effects};
use crate::ir::*;

/// Returns the memory locations that `blocks` may write.
pub fn compute_writes(body: &Body, blocks: &[Block], effects: &Effects) -> AliasSet {
    let mut written = AliasSet::default();
    for &inst in blocks.iter().flat_map(|&block| &body[block].insts) {
        written |= effects.get_written(body, &body[inst]);
    }
    written
}

/// Returns true if `inst` is valid without the tests that precede it, given the operand types from `get_type`.
pub fn can_speculate(inst: &Inst, get_type: impl Fn(Value) -> Type) -> bool {
    let has_type = |index: usize, expected: &Type| get_type(inst.args[index]).is_subtype_of(expected);
    match &inst.op {
        Op::Const(_) | Op::LoadGlobal(_) | Op::Number(_) => true,
        Op::Load(access) => has_type(0, &access.objects),
        Op::Is(test) => has_type(0, &(&test.passes | &test.fails)),
        Op::Runtime(RuntimeFunction::CountCharacters) => has_type(0, &Type::STRING),
        Op::Int(IntOp::Divide | IntOp::Remainder) | Op::Int64(IntOp::Divide | IntOp::Remainder) => false,
        Op::Int(_)
        | Op::Int64(_)
        | Op::CompareNumbers(_)
        | Op::CompareInts(_)
        | Op::InBounds
        | Op::IntToNumber
        | Op::ExtendInt
        | Op::TruncateInt
        | Op::RoundToInt64
        | Op::AddBias
        | Op::RemoveBias
        | Op::NumberToWrappedInt => {
            matches!(inst.op.properties().operands, Operands::Fixed(types) if (0..).zip(types).all(|(index, ty)| has_type(index, ty)))
        }
        _ => false,
    }
}
