//! The state of a run: the call stack, the globals and the heap.

use std::iter;
use std::rc::Rc;

use brolga_abi::layout::ObjectKind;
use brolga_abi::message::Explanation;
use brolga_mir::{
    self as mir, Block, Body, Constant, DebugLocation, FuncId, GlobalId, Program, StringId, Type,
};
use cranelift_entity::{EntityRef, PrimaryMap, SecondaryMap};
use rustc_hash::FxHashMap;

use crate::heap::{Contents, Heap};
use crate::liveness::Liveness;
use crate::stop::Result;
use crate::value::Value;

#[derive(Clone)]
pub struct Interpreter<'a> {
    pub(crate) program: &'a Program,
    pub(crate) heap: Heap,
    pub(crate) globals: PrimaryMap<GlobalId, Value>,
    /// Innermost last. Empty once the entry function has returned.
    pub(crate) frames: Vec<Frame<'a>>,
    /// For each frame, a slot for each value of its body, followed by one for each local.
    pub(crate) slots: Vec<Value>,
    pub(crate) step_count: u64,
    pub(crate) checks_types: bool,
    /// That of the run-time error that ended the run.
    pub(crate) explanation: Explanation,
    literals: SecondaryMap<StringId, Option<Value>>,
    static_closures: SecondaryMap<FuncId, Option<Value>>,
    /// Computed for a function by the first collection that finds it on the stack.
    liveness: SecondaryMap<FuncId, Option<Rc<Liveness>>>,
}

#[derive(Clone, Copy)]
pub struct Frame<'a> {
    pub function: FuncId,
    pub body: &'a Body,
    pub(crate) first_slot: usize,
    pub block: Block,
    /// The index in `block` of the next instruction, or of the call in progress.
    pub position: usize,
}

impl Frame<'_> {
    pub fn current_inst(&self) -> mir::Value {
        self.body[self.block].insts[self.position]
    }

    pub(crate) fn get_value_slot(&self, value: mir::Value) -> usize {
        self.first_slot + value.index()
    }

    pub(crate) fn get_local_slot(&self, local: mir::Local) -> usize {
        self.first_slot + self.body.insts.len() + local.index()
    }
}

impl<'a> Interpreter<'a> {
    /// Prepares to run `entry`, which has no parameters. A heap above `max_heap_bytes` is a run-time error.
    pub fn new(program: &'a Program, entry: FuncId, max_heap_bytes: usize) -> Interpreter<'a> {
        let mut interpreter = Interpreter {
            program,
            heap: Heap::new(max_heap_bytes),
            globals: PrimaryMap::new(),
            frames: Vec::new(),
            slots: Vec::new(),
            step_count: 0,
            checks_types: true,
            explanation: Explanation::default(),
            literals: SecondaryMap::new(),
            static_closures: SecondaryMap::new(),
            liveness: SecondaryMap::new(),
        };
        for global in program.globals.values() {
            let initial = match &global.ty {
                ty if ty.overlaps(&Type::ABSENT) => Value::Absent,
                ty if [Type::NUMBER, Type::INT, Type::BOOL].contains(ty) => interpreter.get_zero(ty),
                _ => Value::Uninitialized,
            };
            interpreter.globals.push(initial);
        }
        interpreter.push_frame(entry, program.functions[entry].body());
        interpreter
    }

    /// Trusts the MIR's types, as compiled code does. That is faster.
    pub fn without_type_checks(self) -> Interpreter<'a> {
        Interpreter { checks_types: false, ..self }
    }

    /// Returns the size of the parts that a clone does not share.
    pub fn estimate_clone_bytes(&self) -> usize {
        let value_count = self.slots.len() + self.globals.len() + self.literals.capacity();
        value_count * size_of::<Value>()
            + size_of_val(&self.frames[..])
            + self.heap.objects.estimate_clone_bytes()
    }

    /// Returns the total size of the shared objects that this run has copied, which its clones keep alive.
    pub fn copied_bytes(&self) -> u64 {
        self.heap.objects.copied_bytes
    }

    /// Returns the number of instructions that have been executed.
    pub fn step_count(&self) -> u64 {
        self.step_count
    }

    /// Returns the source frames, innermost first. An inlined call counts as a frame.
    pub fn list_frames(&self) -> impl Iterator<Item = (FuncId, DebugLocation)> + use<'_, 'a> {
        self.frames.iter().rev().flat_map(|frame| {
            let Frame { function, body, .. } = *frame;
            let innermost = body[frame.current_inst()].location;
            let locations = iter::successors(Some(innermost), |it| Some(body.inlined[it.inlined?].call));
            locations.map(move |location| {
                (location.inlined.map_or(function, |id| body.inlined[id].callee), location)
            })
        })
    }

    pub(crate) fn push_frame(&mut self, function: FuncId, body: &'a Body) -> Frame<'a> {
        let frame = Frame { function, body, first_slot: self.slots.len(), block: body.entry(), position: 0 };
        self.slots.resize(frame.first_slot + body.insts.len(), Value::Uninitialized);
        for local in body.locals.values() {
            let zero = self.get_zero(&local.ty);
            self.slots.push(zero);
        }
        self.frames.push(frame);
        frame
    }

    pub(crate) fn evaluate_constant(&mut self, constant: Constant) -> Value {
        let Interpreter { program, heap, .. } = self;
        match constant {
            Constant::Nil => Value::Nil,
            Constant::Absent => Value::Absent,
            Constant::Bool(value) => Value::Bool(value),
            Constant::Number(bits) => Value::Number(f64::from_bits(bits)),
            Constant::Int(value) => Value::Int(value),
            Constant::Int64(value) => Value::Int64(value),
            Constant::String(id) => {
                *self.literals[id].get_or_insert_with(|| heap.allocate_string(program.text(id)))
            }
            Constant::Closure(function) => *self.static_closures[function].get_or_insert_with(|| {
                heap.allocate(program.closure_shape(function), Contents::SlotsOnly, Vec::new())
            }),
        }
    }

    pub(crate) fn collect_garbage(&mut self) -> Result<()> {
        self.clear_dead_references();
        let constants = self.literals.values().chain(self.static_closures.values()).flatten();
        self.heap.collect(self.slots.iter().chain(self.globals.values()).chain(constants).copied())
    }

    /// Clears each slot that holds a reference which no later instruction of its frame can read.
    fn clear_dead_references(&mut self) {
        let mut live_by_instruction = FxHashMap::default();
        for (depth, frame) in self.frames.iter().rev().enumerate() {
            let (Frame { function, body, block, position, .. }, is_caller) = (*frame, depth > 0);
            let liveness = self.liveness[function].get_or_insert_with(|| Liveness::compute(body).into());
            let live = live_by_instruction
                .entry((function, frame.current_inst(), is_caller))
                .or_insert_with(|| liveness.find_live_values(body, block, position, is_caller));
            for (value, slot) in body.insts.keys().zip(&mut self.slots[frame.first_slot..]) {
                if matches!(slot, Value::Object(_)) && !live.contains(&value) {
                    *slot = Value::Uninitialized;
                }
            }
        }
    }

    pub(crate) fn get_kind(&self, value: Value) -> Option<ObjectKind> {
        if let Value::Object(id) = value { Some(self.heap[id].shape.kind()) } else { None }
    }

    fn get_zero(&mut self, ty: &Type) -> Value {
        self.evaluate_constant(Constant::zero_for_type(ty).0)
    }
}
