//! Transforms a program so that inference can narrow types by its conditions.
//!
//! Inference narrows SSA values, not memory locations. Load forwarding therefore replaces a load of a global, field or
//! cell with the last value loaded or stored there, if no write can intervene. No fallible instruction is moved or
//! removed.

use brolga_abi::runtime_function::RuntimeFunction;
use brolga_mir::cfg::Cfg;
use brolga_mir::*;
use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashSet;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum MemorySlot {
    Global(GlobalId),
    Field(Field),
}

#[derive(Clone, Copy, PartialEq)]
struct MemoryAccess {
    slot: MemorySlot,
    object: Option<Value>,
    value: Value,
}

/// `is_top_level` returns true for the functions that user code cannot call.
pub fn prepare_program(program: &mut Program, is_top_level: impl Fn(FuncId) -> bool) {
    let (mut changed_by_calls, mut defined) = (FxHashSet::default(), FxHashSet::default());
    for (id, function) in &mut program.functions {
        let Definition::Body(body) = &mut function.definition else { continue };
        canonicalize(body);
        promote_locals(body);
        for inst in body.insts.values() {
            if let Op::DefineGlobal(global) = inst.op {
                defined.insert(global);
            }
            changed_by_calls.extend(decode_store(inst).filter(|_| !is_top_level(id)).map(|store| store.slot));
        }
    }
    let has_natives = !program.natives.is_empty();
    let may_change =
        |slot| changed_by_calls.contains(&slot) || has_natives && matches!(slot, MemorySlot::Field(_));
    // Each load of an undefined global is reported separately, so it is not forwarded.
    let is_undefined = |slot| match slot {
        MemorySlot::Global(global) => !defined.contains(&global) && program.globals[global].ty != Type::ANY,
        MemorySlot::Field(_) => false,
    };
    for function in program.functions.values_mut().filter(|function| function.has_body()) {
        forward_loads(function.body_mut(), may_change, is_undefined);
        expose_type_tests(function.body_mut());
    }
}

fn decode_store(Inst { op, args, .. }: &Inst) -> Option<MemoryAccess> {
    let field = match op {
        &Op::StoreGlobal(global) | &Op::DefineGlobal(global) => {
            return Some(MemoryAccess { slot: MemorySlot::Global(global), object: None, value: args[0] });
        }
        Op::SetProperty(name) => Field::Property(*name),
        Op::Store(Access { field: Field::Contents, .. }) => Field::Contents,
        _ => return None,
    };
    Some(MemoryAccess { slot: MemorySlot::Field(field), object: Some(args[0]), value: args[1] })
}

fn decode_load(Inst { op, args, .. }: &Inst, value: Value) -> Option<MemoryAccess> {
    let slot = match op {
        Op::LoadGlobal(global) => MemorySlot::Global(*global),
        Op::GetProperty(name) | Op::Lookup(name) => MemorySlot::Field(Field::Property(*name)),
        Op::Load(Access { field: Field::Contents, .. }) => MemorySlot::Field(Field::Contents),
        _ => return None,
    };
    Some(MemoryAccess { slot, object: args.first().copied(), value })
}

fn forward_loads(
    body: &mut Body,
    may_change: impl Fn(MemorySlot) -> bool,
    is_undefined: impl Fn(MemorySlot) -> bool,
) {
    let cfg = Cfg::compute(body);
    let mut available_at_exit = SecondaryMap::<Block, AvailableLoads<(MemorySlot, Option<Value>)>>::new();
    for block in body.blocks.keys() {
        let predecessors = cfg.predecessors(block).iter().filter(|_| !cfg.is_loop_header(block));
        let mut available =
            AvailableLoads::intersect(predecessors.map(|&predecessor| &available_at_exit[predecessor]));
        for index in 0..body[block].insts.len() {
            let value = body[block].insts[index];
            body.resolve_arguments(value);
            let inst = &body[value];
            if let Some(store) = decode_store(inst) {
                available.invalidate(|(slot, _), ()| slot == store.slot);
                if !is_undefined(store.slot) {
                    available.insert((store.slot, store.object), store.value, ());
                }
            } else if let Some(load) = decode_load(inst, value).filter(|load| !is_undefined(load.slot)) {
                match available.get((load.slot, load.object)) {
                    Some(available_value) => body.replace(value, available_value),
                    // The result of a lookup may be an unbound method, which is not a source value.
                    None if matches!(inst.op, Op::Lookup(_)) => {}
                    None => available.insert((load.slot, load.object), value, ()),
                }
            } else if inst.op.is_call() {
                available.invalidate(|(slot, _), ()| may_change(slot));
            }
        }
        available_at_exit[block] = available;
    }
}

/// Rewrites comparisons with nil as type tests, and ends blocks that call `exit` with `Unreachable`.
fn expose_type_tests(body: &mut Body) {
    for block in body.blocks.keys() {
        for index in 0..body[block].insts.len() {
            let value = body[block].insts[index];
            let is_nil = |arg: Value| body.constant(arg) == Some(Constant::Nil);
            match (&body[value].op, &body[value].args[..]) {
                (Op::Equal, &[tested, nil] | &[nil, tested]) if is_nil(nil) => {
                    body.rewrite(value, Op::Is(TypeTest::new(Type::NIL)), &[tested]);
                }
                (Op::Runtime(RuntimeFunction::Exit), _) if body.successors(block).is_empty() => {
                    body.rewrite(body.terminator(block), Op::Unreachable, &[]);
                }
                _ => {}
            }
        }
    }
}
