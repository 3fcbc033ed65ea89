//! The code of one function: blocks of instructions in SSA form.

use std::num::NonZeroU32;
use std::ops::{Index, IndexMut};

use brolga_syntax::Span;
use cranelift_entity::{EntityRef, PrimaryMap};
use smallvec::SmallVec;

use super::{Block, Constant, FuncId, Local, Op, ScopeId, Type, Value, VariableId};

pub type Args = SmallVec<[Value; 4]>;

#[derive(Clone, Debug, Default)]
pub struct Body {
    /// Every instruction and block parameter. An instruction is identified by its result value.
    pub insts: PrimaryMap<Value, Inst>,
    /// The first block is the entry, and its parameters are the function's. Nothing jumps to it.
    pub blocks: PrimaryMap<Block, BlockData>,
    pub locals: PrimaryMap<Local, LocalData>,
    pub inlined: PrimaryMap<InlineId, InlinedCall>,
    /// Whether stores to variables' locals are kept after promotion, so that debuggers can read every variable.
    pub keeps_variables: bool,
    /// Whether passes describe the variables whose values they remove or move, rather than mark them as optimised out.
    pub salvages_variables: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Inst {
    pub op: Op,
    pub args: Args,
    /// An upper bound on the result, which inference tightens.
    pub ty: Type,
    pub location: DebugLocation,
}

impl Inst {
    /// Returns a copy with each operand and successor mapped, for passes that clone blocks.
    #[inline]
    pub fn clone_with(
        &self,
        mut map_value: impl FnMut(Value) -> Value,
        map_block: impl Fn(Block) -> Block,
    ) -> Inst {
        let mut clone =
            Inst { op: self.op.clone(), args: Args::from_slice(&self.args), ty: self.ty.clone(), ..*self };
        clone.args.iter_mut().for_each(|arg| *arg = map_value(*arg));
        clone.op.successors_mut().iter_mut().for_each(|target| *target = map_block(*target));
        clone
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct BlockData {
    pub params: Vec<Value>,
    /// The last one is the terminator.
    pub insts: Vec<Value>,
}

/// A mutable slot. Front ends keep variables in locals, and the optimiser promotes them to SSA values.
#[derive(Clone, Debug)]
pub struct LocalData {
    /// None for a temporary.
    pub variable: Option<VariableId>,
    pub ty: Type,
    /// Whether promotion would cost too much. Inference then finds one type for all its loads.
    pub stays_in_memory: bool,
}

impl LocalData {
    pub fn new(variable: Option<VariableId>, ty: Type) -> LocalData {
        LocalData { variable, ty, stays_in_memory: false }
    }

    /// Returns true if a closed-world analysis replaces `ty` with the union of the stored types.
    pub fn has_inferred_type(&self) -> bool {
        self.stays_in_memory && ![Type::NUMBER, Type::INT, Type::BOOL].contains(&self.ty)
    }
}

/// The source location of an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct DebugLocation {
    pub span: Span,
    pub scope: ScopeId,
    /// The inlined call that it belongs to, if any.
    pub inlined: Option<InlineId>,
}

/// Identifies an inlined call. It is non-zero, so `Option<InlineId>` takes no more space.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct InlineId(NonZeroU32);

impl EntityRef for InlineId {
    fn new(index: usize) -> InlineId {
        InlineId(NonZeroU32::MIN.saturating_add(index as u32))
    }

    fn index(self) -> usize {
        self.0.get() as usize - 1
    }
}

#[derive(Clone, Debug)]
pub struct InlinedCall {
    pub callee: FuncId,
    pub call: DebugLocation,
}

impl Body {
    pub fn entry(&self) -> Block {
        Block::new(0)
    }

    pub fn params(&self) -> &[Value] {
        &self[self.entry()].params
    }

    pub fn new_block(&mut self) -> Block {
        self.blocks.push(BlockData::default())
    }

    pub fn new_temporary(&mut self, ty: Type) -> Local {
        self.locals.push(LocalData::new(None, ty))
    }

    pub fn add_param(&mut self, block: Block, ty: Type, location: DebugLocation) -> Value {
        let param = self.insts.push(Inst { op: Op::Param, args: Args::new(), ty, location });
        self[block].params.push(param);
        param
    }

    /// Creates an instruction that is not attached to a block.
    pub fn create(&mut self, op: Op, args: &[Value], location: DebugLocation) -> Value {
        let ty = if op.has_result() { Type::UNKNOWN } else { Type::NEVER };
        self.insts.push(Inst { op, args: Args::from_slice(args), ty, location })
    }

    pub fn append(&mut self, block: Block, op: Op, args: &[Value], location: DebugLocation) -> Value {
        let inst = self.create(op, args, location);
        self[block].insts.push(inst);
        inst
    }

    /// Replaces the operation and operands of `inst`, and keeps its uses, type and location.
    pub fn rewrite(&mut self, inst: Value, op: Op, args: &[Value]) {
        self[inst].op = op;
        self[inst].args = Args::from_slice(args);
    }

    /// Replaces all uses of `inst` with `value`.
    pub fn replace(&mut self, inst: Value, value: Value) {
        self.rewrite(inst, Op::Copy, &[value]);
    }

    /// Replaces `inst`, which must be unused, with a dead constant.
    pub fn erase(&mut self, inst: Value) {
        self.rewrite(inst, Op::Const(Constant::Nil), &[]);
        self[inst].ty = Type::NIL;
    }

    /// Makes the debug marker `binding` mark its variable as optimised out.
    pub fn hide_variable(&mut self, binding: Value) {
        let variable = self[binding].op.get_bound_variable().expect("the instruction binds a variable");
        self.rewrite(binding, Op::DebugValue(variable), &[]);
    }

    /// Follows any `Copy` instructions from `value` to the original.
    pub fn resolve(&self, mut value: Value) -> Value {
        while matches!(self[value].op, Op::Copy) {
            value = self[value].args[0];
        }
        value
    }

    #[inline]
    pub fn resolve_arguments(&mut self, inst: Value) {
        if self[inst].args.iter().any(|&arg| matches!(self[arg].op, Op::Copy)) {
            for index in 0..self[inst].args.len() {
                self[inst].args[index] = self.resolve(self[inst].args[index]);
            }
        }
    }

    pub fn constant(&self, value: Value) -> Option<Constant> {
        match self[value].op {
            Op::Const(constant) => Some(constant),
            _ => None,
        }
    }

    /// Returns the first value that `block` defines. In canonical form, earlier blocks define exactly the smaller ones.
    pub fn get_first_value(&self, block: Block) -> Value {
        *self[block].params.first().unwrap_or(&self[block].insts[0])
    }

    /// Returns the position of `param` among the parameters of `block`. Requires canonical form.
    pub fn get_param_index(&self, block: Block, param: Value) -> usize {
        param.index() - self[block].params[0].index()
    }

    pub fn terminator(&self, block: Block) -> Value {
        *self[block].insts.last().expect("a finished block has a terminator")
    }

    pub fn successors(&self, block: Block) -> &[Block] {
        self[self.terminator(block)].op.successors()
    }

    /// Requires canonical form.
    pub fn has_loop(&self) -> bool {
        self.blocks.keys().any(|block| self.successors(block).iter().any(|&next| next <= block))
    }

    /// Returns the instructions that are attached to blocks, in order.
    pub fn attached_insts(&self) -> impl Iterator<Item = Value> + '_ {
        self.blocks.values().flat_map(|block| block.insts.iter().copied())
    }
}

impl Index<Value> for Body {
    type Output = Inst;

    fn index(&self, value: Value) -> &Inst {
        &self.insts[value]
    }
}

impl IndexMut<Value> for Body {
    fn index_mut(&mut self, value: Value) -> &mut Inst {
        &mut self.insts[value]
    }
}

impl Index<Block> for Body {
    type Output = BlockData;

    fn index(&self, block: Block) -> &BlockData {
        &self.blocks[block]
    }
}

impl IndexMut<Block> for Body {
    fn index_mut(&mut self, block: Block) -> &mut BlockData {
        &mut self.blocks[block]
    }
}
