//! The type of a value at one of its uses, given the type tests that dominate it.

use brolga_mir::cfg::Cfg;
use brolga_mir::{Block, Body, Cases, Op, Type, Value};
use rustc_hash::FxHashMap;

/// From `block` on, or from after `check` if there is one, a value has type `ty`.
struct Guard {
    block: Block,
    check: Option<Value>,
    ty: Type,
}

pub struct Narrowing<'a> {
    body: &'a Body,
    cfg: Cfg,
    blocks: FxHashMap<Value, Block>,
    guards: FxHashMap<Value, Vec<Guard>>,
}

impl<'a> Narrowing<'a> {
    pub fn compute(body: &'a Body) -> Self {
        let (mut blocks, mut guards) = (FxHashMap::default(), FxHashMap::<_, Vec<_>>::default());
        let mut add_guard = |value, block, check, ty: &Type| {
            guards.entry(value).or_default().push(Guard { block, check, ty: ty.clone() });
        };
        for (block, data) in &body.blocks {
            for &value in &data.insts {
                blocks.insert(value, block);
                let inst = &body[value];
                match &inst.op {
                    Op::Check(test, _) => add_guard(inst.args[0], block, Some(value), &test.passes),
                    &Op::Branch(mut targets) => {
                        let mut condition = &body[inst.args[0]];
                        while condition.op == Op::Not {
                            targets.reverse();
                            condition = &body[condition.args[0]];
                        }
                        if let Op::Is(test) = &condition.op {
                            add_guard(condition.args[0], targets[0], None, &test.passes);
                            add_guard(condition.args[0], targets[1], None, &test.fails);
                        }
                    }
                    Op::Switch(switch) => {
                        if let Cases::Shapes(cases) = &switch.cases {
                            let cases = cases.iter().zip(&switch.targets);
                            cases.for_each(|(ty, &target)| add_guard(inst.args[0], target, None, ty));
                        }
                    }
                    _ => {}
                }
            }
        }
        Narrowing { body, cfg: Cfg::compute(body), blocks, guards }
    }

    pub fn get_type_at(&self, value: Value, user: Value) -> Type {
        // A canonical body numbers its values in definition order.
        let applies = |guard: &&Guard| {
            self.cfg.dominates(guard.block, self.blocks[&user])
                && guard.check.is_none_or(|check| check < user)
        };
        let guards = self.guards.get(&value).into_iter().flatten().filter(applies);
        guards.fold(self.body[value].ty.clone(), |ty, guard| &ty & &guard.ty)
    }
}
