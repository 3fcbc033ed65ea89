//! Inlines direct calls. The location of each copied instruction records the chain of inlined calls.

use std::cell::LazyCell;
use std::mem;

use cranelift_entity::EntityRef;

use super::canonicalize::canonicalize;
use crate::call_graph::get_callee;
use crate::cfg::{Cfg, Loops};
use crate::ir::*;

/// The properties of a direct call that the inlining policy considers.
pub struct CallSite {
    pub callee: FuncId,
    pub loop_depth: usize,
    /// Whether an argument is a new allocation, which inlining may let the optimiser remove.
    pub passes_new_object: bool,
    /// Whether the receiver is the caller's first allocation.
    pub has_first_object_as_receiver: bool,
    /// The size of the caller so far.
    pub caller_size: usize,
}

/// The code that replaces a call.
#[derive(Clone, Copy)]
pub struct InlineSource<'a> {
    pub body: &'a Body,
    /// The blocks whose copies take the location of the call, and are in no inlined frame.
    pub caller_blocks: &'a [Block],
}

/// Estimates the amount of machine code for `body`, which must be canonical.
pub fn estimate_size(body: &Body) -> usize {
    body.insts.values().map(get_weight).sum()
}

pub fn estimate_block_size(body: &Body, block: Block) -> usize {
    body[block].insts.iter().map(|&inst| get_weight(&body[inst])).sum()
}

fn get_weight(inst: &Inst) -> usize {
    match &inst.op {
        Op::Param | Op::Const(_) | Op::Jump(_) | Op::Is(_) | Op::Return => 0,
        Op::New(_) | Op::CallDirect(_) => 2 + inst.args.len() / 2,
        Op::Concat | Op::EqualStrings | Op::Number(NumberOp::Remainder) => 4,
        op if op.is_debug_marker() => 0,
        op if op.is_generic() => 4,
        _ => 1,
    }
}

/// Returns the calls to inline, in order. `choose` accepts a call by returning the callee's size. Requires canonical
/// form.
pub fn choose_calls(body: &Body, mut choose: impl FnMut(&CallSite) -> Option<usize>) -> Vec<Value> {
    let loops = LazyCell::new(|| body.has_loop().then(|| Loops::compute(body, &Cfg::compute(body))));
    let mut calls: Vec<(usize, Value, FuncId)> = Vec::new();
    for (block, data) in &body.blocks {
        for &inst in &data.insts {
            if let Op::CallDirect(callee) = body[inst].op {
                calls.push((loops.as_ref().map_or(0, |loops| loops.depth(block)), inst, callee));
            }
        }
    }
    if calls.is_empty() {
        return Vec::new();
    }
    let mut caller_size = estimate_size(body);
    // Calls in the deepest loops use the growth budget first.
    calls.sort_by_key(|&(depth, ..)| std::cmp::Reverse(depth));
    let mut chosen = Vec::new();
    let first_object = body.insts.keys().find(|&inst| matches!(body[inst].op, Op::New(_)));
    for (loop_depth, call, callee) in calls {
        let passes_new_object = body[call].args.iter().any(|&arg| matches!(body[arg].op, Op::New(_)));
        let has_first_object_as_receiver =
            first_object.is_some() && body[call].args.get(1) == first_object.as_ref();
        let site =
            CallSite { callee, loop_depth, passes_new_object, has_first_object_as_receiver, caller_size };
        if let Some(size) = choose(&site) {
            chosen.push(call);
            caller_size += size;
        }
    }
    chosen.sort_unstable();
    chosen
}

/// `calls` must be in order. Requires and preserves canonical form.
pub fn inline_calls<'a>(body: &mut Body, calls: &[Value], get_body: impl Fn(FuncId) -> &'a Body) {
    inline_sources(body, calls, |callee| InlineSource { body: get_body(callee), caller_blocks: &[] });
}

/// As [`inline_calls`], with code that need not be the whole callee.
pub fn inline_sources<'a>(body: &mut Body, calls: &[Value], get_source: impl Fn(FuncId) -> InlineSource<'a>) {
    let copied = || calls.iter().filter_map(|&call| get_callee(&body[call])).map(|it| get_source(it).body);
    let insts = copied().map(|code| code.insts.len() + 2).sum();
    let blocks = copied().map(|code| code.blocks.len() + 1).sum();
    body.insts.reserve(insts);
    body.blocks.reserve(blocks);
    let mut calls = calls.iter().peekable();
    for block in body.blocks.keys() {
        let mut current = block;
        for inst in mem::take(&mut body[block].insts) {
            match body[inst].op {
                Op::CallDirect(callee) if calls.next_if_eq(&&inst).is_some() => {
                    current = splice_callee(body, current, inst, get_source(callee));
                }
                _ => body[current].insts.push(inst),
            }
        }
    }
    canonicalize(body);
}

/// Ends `block` with a jump into a copy of `source`, and returns the continuation block.
fn splice_callee(body: &mut Body, block: Block, call: Value, source: InlineSource) -> Block {
    let code = source.body;
    let Inst { op: Op::CallDirect(callee), args, ty, location } = body[call].clone() else {
        unreachable!("only direct calls are inlined")
    };
    let continuation = body.new_block();
    let result = body.add_param(continuation, ty, location);
    body.replace(call, result);

    let frame = body.inlined.push(InlinedCall { callee, call: location });
    let (first_value, first_block, first_frame) = (body.insts.len(), body.blocks.len(), body.inlined.len());
    let map_value = |value: &Value| Value::new(first_value + value.index());
    let map_location = |location: DebugLocation| DebugLocation {
        inlined: Some(location.inlined.map_or(frame, |inner| InlineId::new(first_frame + inner.index()))),
        ..location
    };
    for inner in code.inlined.values() {
        body.inlined.push(InlinedCall { callee: inner.callee, call: map_location(inner.call) });
    }
    // A generated function, such as a constructor, has variables only in the code that it inlines.
    body.salvages_variables |= code.salvages_variables;
    let first_local = body.locals.len();
    // Debug information has one stack slot for a variable, so it cannot describe an inlined copy.
    code.locals
        .values()
        .for_each(|local| _ = body.locals.push(LocalData { variable: None, ..local.clone() }));
    for inst in code.insts.values() {
        let mut clone =
            inst.clone_with(|arg| map_value(&arg), |target| Block::new(first_block + target.index()));
        match &mut clone.op {
            Op::Return => clone.op = Op::Jump(continuation),
            Op::LoadLocal(local) | Op::StoreLocal(local) => *local = Local::new(first_local + local.index()),
            _ => {}
        }
        body.insts.push(Inst { location: map_location(inst.location), ..clone });
    }
    for data in source.caller_blocks.iter().map(|&block| &code[block]) {
        data.params.iter().chain(&data.insts).for_each(|value| body[map_value(value)].location = location);
    }
    for data in code.blocks.values() {
        body.blocks.push(BlockData {
            params: data.params.iter().map(map_value).collect(),
            insts: data.insts.iter().map(map_value).collect(),
        });
    }
    body.append(block, Op::Jump(Block::new(first_block)), &args, location);
    continuation
}
