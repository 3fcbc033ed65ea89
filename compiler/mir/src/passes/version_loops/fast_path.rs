//! Chooses the blocks of a loop's fast version, and the instructions and checks to hoist out of it.

use brolga_abi::layout::ObjectKind;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Analyses;
use crate::effects::AliasSet;
use crate::ir::*;
use crate::passes::hoisting::{can_speculate, compute_writes};

#[derive(Default)]
pub struct FastPath {
    /// All blocks of the loop, in order, so the header is first.
    pub loop_blocks: Vec<Block>,
    /// The blocks that jump into the loop.
    pub entry_blocks: Vec<Block>,
    /// The blocks of the fast version, in order. An edge to another block of the loop is a side exit.
    pub blocks: Vec<Block>,
    /// The blocks that run in each complete iteration of the fast version.
    pub unconditional_blocks: FxHashSet<Block>,
    /// The argument of each parameter that has one incoming edge in the fast version.
    pub arguments: FxHashMap<Value, Value>,
    /// The block of each value that may differ between iterations.
    pub varying: FxHashMap<Value, Block>,
    /// The instructions that run before the loop. A check or branch among them becomes an entry guard.
    pub hoisted: FxHashSet<Value>,
    /// The likely outcome of each hoisted branch.
    pub expected_outcomes: FxHashMap<Value, bool>,
    /// The hoisted loads that need an entry guard on the type of their object.
    pub guarded_loads: FxHashSet<Value>,
    /// The types of invariant values after the entry guards.
    narrowed_types: FxHashMap<Value, Type>,
    /// An estimate of the instructions that each iteration saves.
    pub savings: usize,
}

impl FastPath {
    pub(super) fn compute(analyses: &Analyses, loop_blocks: &[Block]) -> FastPath {
        let Analyses { body, cfg, .. } = analyses;
        let entries = cfg.predecessors(loop_blocks[0]).iter().filter(|&&from| from < loop_blocks[0]);
        let entry_blocks = entries.copied().collect();
        let mut path = FastPath { loop_blocks: loop_blocks.to_vec(), entry_blocks, ..FastPath::default() };
        path.choose_blocks(analyses);
        let written = compute_writes(body, &path.blocks, analyses.effects);
        let mut conditions = Vec::new();
        for block in path.blocks.clone() {
            let params = body[block].params.iter().filter(|param| !path.arguments.contains_key(param));
            path.varying.extend(params.map(|&param| (param, block)));
            for &value in body[block].insts.iter().filter(|&&value| body.constant(value).is_none()) {
                if path.try_hoist(analyses, (value, block), written, &conditions) {
                    path.hoisted.insert(value);
                } else {
                    path.varying.insert(value, block);
                }
                if let Op::Check(..) | Op::Branch(_) | Op::Switch(_) = body[value].op {
                    conditions.push((path.resolve(body[value].args[0]), path.hoisted.contains(&value)));
                }
            }
        }
        path
    }

    pub fn contains(&self, block: Block) -> bool {
        self.blocks.binary_search(&block).is_ok()
    }

    /// Returns the value that replaces `value` in the fast version.
    pub fn resolve(&self, value: Value) -> Value {
        self.arguments.get(&value).copied().unwrap_or(value)
    }

    pub fn is_invariant(&self, value: Value) -> bool {
        !self.varying.contains_key(&self.resolve(value))
    }

    pub fn get_type(&self, body: &Body, value: Value) -> Type {
        let value = self.resolve(value);
        self.narrowed_types.get(&value).unwrap_or(&body[value].ty).clone()
    }

    /// A side exit cannot enter an inner loop, which would be irreducible, so inner loops keep their unlikely blocks.
    fn choose_blocks(&mut self, Analyses { body, cfg, loops, is_unlikely, .. }: &Analyses) {
        let header = self.loop_blocks[0];
        // The furthest target of a likely edge so far. A back edge passes over every later block.
        let mut furthest_target = Some(header);
        for block in self.loop_blocks.clone() {
            let entries: Vec<Block> =
                cfg.predecessors(block).iter().copied().filter(|&it| self.contains(it)).collect();
            if block != header && entries.is_empty() {
                continue;
            } else if is_unlikely[block] && loops.enclosing_headers(block).next() == Some(header) {
                self.savings += 1;
                continue;
            }
            self.blocks.push(block);
            if let ([from], false) = (&entries[..], cfg.is_loop_header(block)) {
                let pairs = body[block].params.iter().zip(&body[body.terminator(*from)].args);
                let arguments: Vec<_> = pairs.map(|(&param, &arg)| (param, self.resolve(arg))).collect();
                self.arguments.extend(arguments);
            }
            if is_unlikely[block] {
                continue;
            } else if furthest_target.is_some_and(|furthest| furthest <= block) {
                self.unconditional_blocks.insert(block);
            }
            for &target in
                body.successors(block).iter().filter(|&&it| !is_unlikely[it] && loops.contains(header, it))
            {
                furthest_target =
                    furthest_target.filter(|_| target != header).map(|furthest| furthest.max(target));
            }
        }
    }

    /// `conditions` pairs each earlier condition with whether it became an entry guard.
    fn try_hoist(
        &mut self,
        analyses @ Analyses { body, effects, is_unlikely, .. }: &Analyses,
        (value, block): (Value, Block),
        written: AliasSet,
        conditions: &[(Value, bool)],
    ) -> bool {
        let inst = &body[value];
        let tested_count = if matches!(inst.op, Op::Check(..)) { 1 } else { inst.args.len() };
        if is_unlikely[block]
            || !inst.args[..tested_count].iter().all(|&arg| self.is_invariant(arg))
            || effects.get_accessed(body, inst).overlaps(written)
        {
            return false;
        }
        let is_unconditional = self.unconditional_blocks.contains(&block);
        let saving = usize::from(analyses.get_ranges().get_outcome(value).is_none());
        match &inst.op {
            _ if can_speculate(inst, |arg| self.get_type(body, arg)) => {
                return is_unconditional
                    || matches!(inst.op, Op::Load(_) | Op::LoadGlobal(_) | Op::Runtime(_));
            }
            _ if !is_unconditional => return false,
            Op::Check(test, _) => {
                self.savings += saving * usize::from(self.narrow(body, inst.args[0], &test.passes))
            }
            Op::Load(access) => {
                self.narrow(body, inst.args[0], &access.objects);
                self.guarded_loads.insert(value);
            }
            &Op::Branch(targets) if is_unlikely[targets[0]] != is_unlikely[targets[1]] => {
                let outcome = is_unlikely[targets[1]];
                if !self.contains(targets[usize::from(!outcome)]) {
                    return false;
                }
                if let (Inst { op: Op::Is(test), args, .. }, true) =
                    (&body[self.resolve(inst.args[0])], outcome)
                {
                    self.narrow(body, args[0], &test.passes);
                }
                self.expected_outcomes.insert(value, outcome);
                self.savings += saving;
            }
            Op::LoadElement if self.is_bounds_check_hoisted(body, inst, conditions) => self.savings += 1,
            _ => return false,
        }
        true
    }

    /// Returns true if the type of `value` became narrower.
    fn narrow(&mut self, body: &Body, value: Value, ty: &Type) -> bool {
        let earlier = self.get_type(body, value);
        self.narrowed_types.insert(self.resolve(value), &earlier & ty);
        !earlier.is_subtype_of(ty)
    }

    /// An element's load does not name the check that makes it valid. That check has been hoisted if it compares the
    /// index with the length of the array's own list, or if every earlier test of a variable index has been.
    fn is_bounds_check_hoisted(&self, body: &Body, load: &Inst, conditions: &[(Value, bool)]) -> bool {
        let [array, index] = [0, 1].map(|position| self.resolve(load.args[position]));
        let get_list = |value: Value, expected: Field| match &body[self.resolve(value)] {
            Inst { op: Op::Load(Access { objects, field }), args, .. } if *field == expected => {
                Some(self.resolve(args[0]))
                    .filter(|_| objects.is_subtype_of(&Type::from_kind(ObjectKind::List)))
            }
            _ => None,
        };
        let mut index_tests = conditions
            .iter()
            .map(|&(condition, is_hoisted)| (&body[condition], is_hoisted))
            .filter(|(test, _)| test.op == Op::InBounds && self.resolve(test.args[0]) == index);
        match get_list(array, Field::Items) {
            Some(list) => index_tests
                .any(|(test, is_hoisted)| is_hoisted && get_list(test.args[1], Field::Length) == Some(list)),
            None => {
                body[index].op == Op::RoundToInt64
                    && index_tests.clone().count() > 0
                    && index_tests.all(|it| it.1)
            }
        }
    }
}
