//! Splits a long entry function into parts that it calls in sequence.
//!
//! The back end then needs memory for only one part at a time, compiles the parts in parallel, and uses the
//! backtracking register allocator only for those with loops. Each part has the entry function's name, so stack traces
//! do not change.

use cranelift_entity::{EntityRef, SecondaryMap};
use rustc_hash::FxHashMap;

use super::canonicalize::canonicalize;
use crate::builder::Builder;
use crate::ir::*;

/// A part starts at this instruction of this block.
#[derive(Clone, Copy)]
struct SplitPoint {
    block: Block,
    first: Value,
}

/// The minimum size of a part that precedes a loop is divided by this, so that it can run before the loop is compiled.
const LOOP_SIZE_DIVISOR: usize = 10;

/// Each part has about `part_size` instructions, or ends before a loop. Returns true if it split `entry`.
pub fn split_entry(program: &mut Program, entry: FuncId, part_size: usize) -> bool {
    let split_points = choose_split_points(program.functions[entry].body(), part_size);
    if split_points.len() < 2 {
        return false;
    }
    let source = program.functions[entry].detach_body();
    let spill_globals = declare_spill_globals(program, &source, &split_points);
    let model = Function { linkage: Linkage::Internal, ..program.functions[entry].clone() };
    let mut builder = Builder::new(program, entry);
    let mut result = builder.nil();
    for (index, &start) in split_points.iter().enumerate() {
        let part = Part {
            source: &source,
            start,
            end: split_points.get(index + 1).copied(),
            spill_globals: &spill_globals,
        };
        // The last part returns the entry function's result.
        let ty = if part.end.is_some() { Type::NIL } else { model.result.clone() };
        let definition = Definition::Body(part.build_body());
        let part = program.functions.push(Function { definition, result: ty.clone(), ..model.clone() });
        result = builder.emit(Op::CallDirect(part), &[]);
        builder.body[result].ty = ty;
    }
    builder.emit(Op::Return, &[result]);
    builder.finish(program, entry);
    let outer = &mut program.functions[entry];
    canonicalize(outer.body_mut());
    outer.trace_name = None;
    true
}

/// A split point is outside all loops, dominates all later code, and is outside the live range of every local.
fn choose_split_points(body: &Body, part_size: usize) -> Vec<SplitPoint> {
    let mut last_access = SecondaryMap::<Local, usize>::new();
    for (value, inst) in &body.insts {
        if let Op::LoadLocal(local) | Op::StoreLocal(local) = inst.op {
            last_access[local] = value.index();
        }
    }
    let mut loop_end = SecondaryMap::<Block, usize>::new();
    for block in body.blocks.keys() {
        body.successors(block)
            .iter()
            .filter(|&&to| to <= block)
            .for_each(|&header| loop_end[header] = block.index() + 1);
    }

    let mut split_points = vec![SplitPoint { block: body.entry(), first: Value::new(0) }];
    // No split point can precede `next_block`, or be at or before `busy_until`.
    let (mut next_block, mut busy_until) = (0, 0);
    for (block, data) in &body.blocks {
        next_block = next_block.max(loop_end[block]);
        for &first in &data.insts {
            let (done, left) = (
                first.index() - split_points[split_points.len() - 1].first.index(),
                body.insts.len() - first.index(),
            );
            let enters_loop = matches!(body[first].op, Op::Jump(target) if loop_end[target] > 0);
            let min_size = if enters_loop { part_size / LOOP_SIZE_DIVISOR } else { part_size };
            if block.index() >= next_block && first.index() > busy_until && done.min(left) >= min_size {
                split_points.push(SplitPoint { block, first });
            }
            match body[first].op {
                Op::LoadLocal(local) | Op::StoreLocal(local) => {
                    busy_until = busy_until.max(last_access[local])
                }
                Op::Return => return split_points,
                _ => {}
            }
        }
        next_block = body.successors(block).iter().map(|to| to.index()).fold(next_block, usize::max);
    }
    split_points
}

/// Declares a hidden global for each value that a later part uses, in order.
fn declare_spill_globals(
    program: &mut Program,
    body: &Body,
    split_points: &[SplitPoint],
) -> Vec<(Value, GlobalId)> {
    let mut live_across = Vec::new();
    for (value, inst) in body.insts.iter().filter(|(_, inst)| !inst.op.is_debug_marker()) {
        let start =
            split_points[split_points.partition_point(|split_point| split_point.first <= value) - 1].first;
        live_across.extend(inst.args.iter().filter(|&&arg| arg < start && body.constant(arg).is_none()));
    }
    live_across.sort_unstable();
    live_across.dedup();
    let mut declare = |value: Value| {
        let Inst { ty, location, .. } = &body[value];
        program.globals.push(Global {
            name: value.to_string(),
            span: location.span,
            ty: get_spilled_type(ty),
            debug_type: None,
        })
    };
    live_across.into_iter().map(|value| (value, declare(value))).collect()
}

/// The values that specialisation has just emitted have no inferred type yet. None of them is an int.
fn get_spilled_type(ty: &Type) -> Type {
    if *ty == Type::UNKNOWN { Type::ANY_OR_ABSENT } else { ty.clone() }
}

struct Part<'a> {
    source: &'a Body,
    start: SplitPoint,
    end: Option<SplitPoint>,
    spill_globals: &'a [(Value, GlobalId)],
}

impl Part<'_> {
    fn build_body(&self) -> Body {
        let Part { source, start, end, .. } = *self;
        let mut body = Body {
            keeps_variables: source.keeps_variables,
            salvages_variables: source.salvages_variables,
            ..Body::default()
        };
        let mut clone_map = CloneMap::default();
        let is_in_part = |value: &&Value| start.first <= **value && end.is_none_or(|end| **value < end.first);
        let last_block = end.map_or(source.blocks.len() - 1, |end| end.block.index());
        for data in (start.block.index()..=last_block).map(|index| &source[Block::new(index)]) {
            let block = body.new_block();
            for &param in data.params.iter().filter(is_in_part) {
                let copy = self.clone_inst(param, &mut body, &mut clone_map);
                body[block].params.push(copy);
            }
            for &inst in data.insts.iter().filter(is_in_part) {
                let copy = self.clone_inst(inst, &mut body, &mut clone_map);
                body[block].insts.push(copy);
            }
        }
        if let Some(end) = end {
            let block = Block::new(body.blocks.len() - 1);
            let location = clone_map.map_location(source[end.first].location, source, &mut body);
            let in_part =
                &self.spill_globals[self.spill_globals.partition_point(|(value, _)| *value < start.first)..];
            for (value, global) in in_part.iter().take_while(|(value, _)| *value < end.first) {
                body.append(block, Op::StoreGlobal(*global), &[clone_map.values[value]], location);
            }
            let nil = body.append(block, Op::Const(Constant::Nil), &[], location);
            body[nil].ty = Type::NIL;
            body.append(block, Op::Return, &[nil], location);
        }
        body.blocks[Block::new(0)].insts.splice(0..0, clone_map.prologue);
        canonicalize(&mut body);
        body
    }

    fn clone_inst(&self, value: Value, body: &mut Body, clone_map: &mut CloneMap) -> Value {
        let original = &self.source[value];
        let location = clone_map.map_location(original.location, self.source, body);
        // A debug value from an earlier part is optimised out.
        let is_lost =
            original.op.is_debug_marker() && original.args.iter().any(|&arg| arg < self.start.first);
        let map_value = |arg: Value| {
            *clone_map.values.entry(arg).or_insert_with(|| {
                let Inst { op, ty, .. } = self.source[arg].clone();
                let spilled = self.spill_globals.binary_search_by_key(&arg, |&(spilled, _)| spilled);
                let (op, ty) = match spilled {
                    Ok(index) => (Op::LoadGlobal(self.spill_globals[index].1), get_spilled_type(&ty)),
                    Err(_) => (op, ty),
                };
                let reload = body.insts.push(Inst { op, args: Args::new(), ty, location });
                clone_map.prologue.push(reload);
                reload
            })
        };
        let mut inst = if let Some(variable) = original.op.get_bound_variable().filter(|_| is_lost) {
            Inst { op: Op::DebugValue(variable), args: Args::new(), ..original.clone() }
        } else {
            original.clone_with(map_value, |target| Block::new(target.index() - self.start.block.index()))
        };
        inst.location = location;
        if let Op::LoadLocal(local) | Op::StoreLocal(local) = &mut inst.op {
            *local = *clone_map
                .locals
                .entry(*local)
                .or_insert_with(|| body.locals.push(self.source.locals[*local].clone()));
        }
        let copy = body.insts.push(inst);
        clone_map.values.insert(value, copy);
        copy
    }
}

/// The mapping from the entities of the original body to those of a part.
#[derive(Default)]
struct CloneMap {
    values: FxHashMap<Value, Value>,
    locals: FxHashMap<Local, Local>,
    inlined: FxHashMap<InlineId, InlineId>,
    /// The instructions that load the values of earlier parts.
    prologue: Vec<Value>,
}

impl CloneMap {
    fn map_location(&mut self, location: DebugLocation, source: &Body, body: &mut Body) -> DebugLocation {
        let inlined = location.inlined.map(|id| {
            self.inlined.get(&id).copied().unwrap_or_else(|| {
                let call = self.map_location(source.inlined[id].call, source, body);
                let copy = body.inlined.push(InlinedCall { call, ..source.inlined[id] });
                self.inlined.insert(id, copy);
                copy
            })
        });
        DebugLocation { inlined, ..location }
    }
}
