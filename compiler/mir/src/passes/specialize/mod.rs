//! Specialises generic operations into type tests and primitive operations, where their operand types allow.

mod calls;
mod helpers;
mod operators;
mod properties;

use std::mem;

use brolga_abi::layout::ObjectKind;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::builder::Builder;
use crate::infer::{FunctionTypes, find_declared_methods};
use crate::ir::*;
use helpers::Helper;
use properties::PropertyResolution;

/// A dispatcher with more targets must fit in a budget. Otherwise the call goes through the property cache and the
/// closure's code address.
const MAX_TARGETS: usize = 256;
/// The total targets of those dispatchers, for each function of the program.
const LARGE_DISPATCH_BUDGET_FACTOR: usize = 2;
/// Calls with more targets share a dispatcher.
const MAX_INLINE_TARGETS: usize = 4;
/// With more cases, a switch is faster than a chain of tests.
const MAX_CHAINED_TESTS: usize = 3;

/// In a larger function, `Round::Only` calls helpers for operators on mixed types.
const MAX_SIZE_FOR_INLINE_OPERATORS: usize = 5_000;

/// Each round of specialisation follows an analysis that is more precise than the previous one.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Round {
    /// Calls with many targets stay generic, since a shared dispatcher would merge their result types.
    First,
    Second,
    /// Operators on mixed types are specialised too.
    Last,
    /// As `Last`, for a whole program that had no closed analysis. Nearly all of its operators have mixed types.
    Only,
}

pub struct Specializer<'a> {
    program: &'a mut Program,
    /// Whether every instance's fields and every superclass are declared.
    is_closed: bool,
    round: Round,
    /// Whether the current function may dispatch its calls through helpers, which a debugger would step over.
    may_use_helpers: bool,
    /// Whether the current function is too large for inline operator cases. Their helpers call no user function.
    shares_operators: bool,
    /// Valid for one round, as the next analysis narrows each helper to its existing calls.
    helpers: FxHashMap<Helper, FuncId>,
    resolutions: FxHashMap<(Type, StringId), Option<PropertyResolution>>,
    large_dispatch_budget: usize,
    /// The union of the callees of the calls that remain generic.
    generic_callees: Type,
    /// The error templates that have a help line.
    hinted_templates: FxHashSet<String>,
}

impl<'a> Specializer<'a> {
    pub fn new(program: &'a mut Program, is_closed: bool, round: Round) -> Self {
        Specializer {
            // Only a closed world has specialised property accesses.
            hinted_templates: program
                .hints
                .iter()
                .take_while(|_| is_closed)
                .map(|hint| hint.template.clone())
                .collect(),
            large_dispatch_budget: LARGE_DISPATCH_BUDGET_FACTOR * program.functions.len(),
            program,
            is_closed,
            round,
            may_use_helpers: true,
            shares_operators: false,
            helpers: FxHashMap::default(),
            resolutions: FxHashMap::default(),
            generic_callees: Type::NEVER,
        }
    }

    pub fn constructors(&self) -> impl Iterator<Item = FuncId> + '_ {
        let is_constructor = |(helper, _): &(&Helper, &FuncId)| matches!(helper, Helper::Constructor(_));
        self.helpers.iter().filter(is_constructor).map(|(_, &function)| function)
    }

    /// Assigns internal linkage to the functions that neither a generic call nor a native that holds `escaped` can reach.
    /// Requires a closed-world analysis, and that every function has been specialised.
    pub fn relax_linkage(&mut self, escaped: &Type) {
        self.generic_callees.union_with(escaped);
        let mut dynamic = FxHashSet::default();
        for &shape in self.generic_callees.shapes() {
            match shape.kind() {
                ObjectKind::Closure | ObjectKind::BoundMethod => {
                    dynamic.extend([self.program.get_closure_function(shape)])
                }
                ObjectKind::Class => {
                    let &Class { instance, initializer, .. } = self.program.class(shape);
                    dynamic.extend(
                        find_declared_methods(self.program, instance, initializer)
                            .found
                            .iter()
                            .map(|method| method.function),
                    );
                }
                _ => {}
            }
        }
        for (id, function) in &mut self.program.functions {
            if function.linkage == Linkage::Dynamic && !dynamic.contains(&id) {
                function.linkage = Linkage::Internal;
            }
        }
    }

    /// Does not canonicalise the body.
    pub fn specialize_function(&mut self, function: FuncId, function_types: &FunctionTypes) {
        if !self.program.functions[function].body().insts.values().any(|inst| inst.op.is_generic()) {
            return;
        }
        let body = self.program.functions[function].detach_body();
        self.may_use_helpers = !body.keeps_variables;
        self.shares_operators = self.round == Round::Only && body.insts.len() > MAX_SIZE_FOR_INLINE_OPERATORS;
        let (entry, blocks) = (body.entry(), body.blocks.keys());
        let location = body[body.terminator(entry)].location;
        let mut builder = Builder::resume(body, entry, location);
        for block in blocks.filter(|&block| function_types.reached[block]) {
            builder.switch_to(block);
            for value in mem::take(&mut builder.body[block].insts) {
                builder.location = builder.body[value].location;
                if let Some(result) = self.specialize_instruction(&mut builder, value, function_types) {
                    builder.body.replace(value, result);
                } else {
                    if matches!(builder.body[value].op, Op::Call | Op::Invoke(_)) {
                        self.generic_callees.union_with(&function_types.operands[value][0]);
                    }
                    let current = builder.current_block();
                    builder.body[current].insts.push(value);
                }
            }
        }
        builder.finish(self.program, function);
    }

    /// Returns the replacement of `value`, if it emitted one.
    fn specialize_instruction(
        &mut self,
        builder: &mut Builder,
        value: Value,
        function_types: &FunctionTypes,
    ) -> Option<Value> {
        let [first, second] = &function_types.operands[value];
        let inst = &builder.body[value];
        if !inst.op.is_generic() {
            return None;
        }
        let (op, args) = (inst.op.clone(), inst.args.clone());
        match op {
            Op::Equal | Op::Add(..) => {
                self.specialize_operator(builder, op, [args[0], args[1]], [first, second])
            }
            Op::Call => self.specialize_call(builder, &args, first),
            _ if !self.is_closed => None,
            Op::GetProperty(name) => self.specialize_get_property(builder, args[0], first, name),
            Op::SetProperty(name) => self.specialize_set_property(builder, &args, first, name),
            Op::Lookup(name) => self.specialize_lookup(builder, args[0], first, name),
            // The `Lookup` was specialised for its own operand type, so this must use the same type.
            Op::Invoke(name) => {
                self.specialize_invoke(builder, &args, &function_types.operands[args[0]][0], first, name)
            }
            Op::LookupInClass(name) => self.specialize_lookup_in_class(builder, args[0], first, name),
            _ => self.specialize_bind_method(builder, &args, first),
        }
    }

    fn can_dispatch(&self, targets: usize) -> bool {
        let may_share = self.is_closed && self.round != Round::First && self.may_use_helpers;
        may_share || targets <= MAX_INLINE_TARGETS
    }

    /// Returns true if the budget allows a new dispatcher with this many targets.
    fn reserve_dispatcher(&mut self, targets: usize) -> bool {
        targets <= MAX_TARGETS
            || self
                .large_dispatch_budget
                .checked_sub(targets)
                .map(|left| self.large_dispatch_budget = left)
                .is_some()
    }

    /// Emits code for each case of the type of `object`. The last case is the default.
    fn emit_dispatch<T>(
        &mut self,
        builder: &mut Builder,
        object: Value,
        cases: Vec<(Type, T)>,
        mut emit: impl FnMut(&mut Self, &mut Builder, T) -> Value,
    ) -> Value {
        let (join, result) = builder.new_merge_block();
        let (mut types, cases): (Vec<Type>, Vec<T>) = cases.into_iter().unzip();
        types.pop();
        let blocks = if cases.len() > MAX_CHAINED_TESTS {
            builder.switch(object, Cases::Shapes(types))
        } else {
            let mut blocks = Vec::new();
            for ty in types {
                let passes = builder.is(object, ty);
                let rest = builder.branch(passes);
                blocks.push(builder.current_block());
                builder.switch_to(rest);
            }
            blocks.push(builder.current_block());
            blocks
        };
        for (block, case) in blocks.into_iter().zip(cases) {
            builder.switch_to(block);
            let value = emit(self, builder, case);
            builder.jump(join, &[value]);
        }
        builder.switch_to(join);
        result
    }
}
