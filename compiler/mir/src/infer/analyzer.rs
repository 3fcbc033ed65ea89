//! The flow-sensitive state of the analysis of one function.

use std::mem;

use cranelift_entity::SecondaryMap;

use super::function_types::{FunctionTypes, LaterOperands};
use super::global_types::Dependent;
use super::worklist::BlockWorklist;
use crate::cfg::Cfg;
use crate::ir::*;

pub(super) struct FunctionAnalyzer<'a> {
    pub function: FuncId,
    /// The current instruction.
    pub dependent: Dependent,
    pub first_site: u32,
    pub body: &'a Body,
    /// The types as narrowed at the current instruction.
    pub types: SecondaryMap<Value, Type>,
    /// How many globals are certainly defined here.
    pub definitions: u32,
    /// The types that narrowing has replaced, to restore on leaving the blocks that a test dominates.
    pub undo_log: Vec<(Value, Type)>,
    /// The union of the arguments passed to each block parameter.
    pub incoming: SecondaryMap<Value, Type>,
    pub reached: SecondaryMap<Block, bool>,
    pub later_operands: LaterOperands,
    pub cfg: &'a Cfg,
    pub worklist: &'a mut BlockWorklist,
}

impl<'a> FunctionAnalyzer<'a> {
    /// Resumes from the `earlier` types of `function`. Also returns their operand types, which the caller updates.
    pub fn new(
        function: FuncId,
        body: &'a Body,
        (cfg, worklist): (&'a Cfg, &'a mut BlockWorklist),
        earlier: FunctionTypes,
        first_site: u32,
    ) -> (Self, SecondaryMap<Value, [Type; 2]>) {
        let FunctionTypes { mut types, mut operands, later_operands, mut reached } = earlier;
        types.resize(body.insts.len());
        operands.resize(body.insts.len());
        reached.resize(body.blocks.len());
        let analyzer = FunctionAnalyzer {
            function,
            dependent: Dependent { function, site: first_site },
            first_site,
            body,
            incoming: types.clone(),
            types,
            definitions: 0,
            undo_log: Vec::new(),
            reached,
            later_operands,
            cfg,
            worklist,
        };
        (analyzer, operands)
    }

    pub fn finish(mut self, operands: SecondaryMap<Value, [Type; 2]>) -> FunctionTypes {
        self.restore(0);
        let FunctionAnalyzer { types, later_operands, reached, .. } = self;
        FunctionTypes { types, operands, later_operands, reached }
    }

    /// Marks `block` reachable, and queues it if that is new or `has_new_arguments` is true.
    pub fn mark_reached(&mut self, block: Block, has_new_arguments: bool) {
        if !mem::replace(&mut self.reached[block], true) || has_new_arguments {
            self.worklist.add_index(self.cfg.preorder_index(block));
        }
    }

    #[inline]
    pub fn define(&mut self, value: Value, ty: Type) {
        if mem::replace(&mut self.types[value], ty) != self.types[value] {
            self.worklist.add_uses(value);
        }
    }

    /// Returns the values of the operand of a branch or switch that lead to successor `index`.
    pub fn get_edge_type(&self, last: &Inst, index: usize) -> Type {
        let tested = &self.types[last.args[0]];
        match &last.op {
            Op::Branch(_) => tested & &Type::from_bool(index == 0),
            Op::Switch(switch) => match &switch.cases {
                Cases::Ints(_) => tested.clone(),
                Cases::Shapes(cases) => match cases.get(index) {
                    Some(case) => tested & case,
                    None => cases.iter().fold(tested & &Type::OBJECT, |rest, case| &rest - case),
                },
            },
            _ => unreachable!("only branches and switches choose"),
        }
    }

    pub fn narrow_on_edge(&mut self, from: Block, to: Block) {
        let last = &self.body[self.body.terminator(from)];
        if !matches!(last.op, Op::Jump(_))
            && let Some(index) = last.op.successors().iter().position(|&target| target == to)
        {
            self.narrow(last.args[0], &self.get_edge_type(last, index));
        }
    }

    /// Narrows `value` to `ty`, and narrows the operand of a test whose result is now known.
    pub fn narrow(&mut self, value: Value, ty: &Type) {
        if self.types[value].is_subtype_of(ty) {
            return;
        }
        let narrowed = &self.types[value] & ty;
        let holds = Constant::from_singleton_type(&narrowed);
        self.undo_log.push((value, mem::replace(&mut self.types[value], narrowed)));
        let Some(Constant::Bool(holds)) = holds else { return };
        let Inst { op, args, .. } = &self.body[value];
        match op {
            Op::Not => self.narrow(args[0], &Type::from_bool(!holds)),
            Op::Is(test) if holds => self.narrow(args[0], &test.passes),
            Op::Is(test) => self.narrow(args[0], &(&(&self.types[args[0]] & &test.fails) - &test.passes)),
            _ => {}
        }
    }

    /// Widens the value of an undefined global to `ANY`.
    pub fn widen_absent(&mut self, value: Value) {
        if self.types[value] == Type::ABSENT {
            self.undo_log.push((value, mem::replace(&mut self.types[value], Type::ANY)));
        }
    }

    pub fn restore(&mut self, mark: usize) {
        for (value, ty) in self.undo_log.drain(mark..).rev() {
            self.types[value] = ty;
        }
    }
}
