//! The inferred types of one function's values.

use cranelift_entity::SecondaryMap;

use crate::ir::*;

/// The inferred types of one function.
#[derive(Clone, Default)]
pub struct FunctionTypes {
    pub types: SecondaryMap<Value, Type>,
    /// The types of an instruction's first two arguments, narrowed by the tests before it.
    pub operands: SecondaryMap<Value, [Type; 2]>,
    pub(super) later_operands: LaterOperands,
    pub reached: SecondaryMap<Block, bool>,
}

impl FunctionTypes {
    /// Returns the narrowed type of operand `index` of `inst`. Only a checker analysis records every operand.
    pub fn operand(&self, inst: Value, index: usize) -> &Type {
        static NEVER: Type = Type::NEVER;
        let get_later_type = || self.later_operands.get(inst, index);
        self.operands[inst].get(index).or_else(get_later_type).unwrap_or(&NEVER)
    }
}

/// The narrowed types of the arguments after the first two. An open analysis leaves these out.
#[derive(Clone, Default)]
pub(super) struct LaterOperands {
    starts: SecondaryMap<Value, Option<u32>>,
    types: Vec<Type>,
}

impl LaterOperands {
    fn get(&self, inst: Value, index: usize) -> Option<&Type> {
        self.starts[inst].map(|start| &self.types[start as usize + index - 2])
    }

    pub fn get_or_insert(&mut self, inst: Value, count: usize) -> &mut [Type] {
        let start = *self.starts[inst].get_or_insert_with(|| {
            self.types.resize(self.types.len() + count, Type::NEVER);
            (self.types.len() - count) as u32
        });
        &mut self.types[start as usize..][..count]
    }
}
