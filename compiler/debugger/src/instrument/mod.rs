//! Instruments `-O0` or `-Og` MIR to count steps.
//!
//! The counters are hidden globals, and the checks are ordinary MIR. A *site* is an instrumentation point. It calls the
//! observer only if the countdown has expired or the debugger has armed it.

mod identity;
mod probes;
mod step_counting;

use std::mem;

use brolga_abi::runtime_function::RuntimeFunction;
use brolga_mir::*;
use brolga_syntax::Span;
use cranelift_entity::SecondaryMap;

pub use identity::ObjectIds;
pub use probes::add_probes;
pub use step_counting::add_step_counting;

/// The globals, locals and sites that instrumentation added to a program.
pub struct Instrumentation {
    /// An int that each step decrements.
    pub countdown: GlobalId,
    pub sites: Vec<Site>,
    /// An int: the number of active user-defined functions.
    pub depth: GlobalId,
    pub frames: SecondaryMap<FuncId, FrameLocals>,
    pub object_ids: ObjectIds,
}

/// The locals that were added to a function.
#[derive(Clone, Default)]
pub struct FrameLocals {
    /// Holds the ID that distinguishes this activation from others.
    pub activation: Option<Local>,
    /// A copy of each parameter's initial value.
    pub arguments: Vec<(VariableId, Local)>,
}

pub struct Site {
    pub kind: SiteKind,
    pub function: FuncId,
    pub span: Span,
    /// An int. The site is armed while the depth is at most this.
    pub threshold: GlobalId,
}

/// The kind of a site. Each variant lists the values that it passes to the observer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SiteKind {
    Statement,
    /// `(result)`: counts as two steps, one before the return and one in the caller.
    Return,
    /// The entry function is about to return.
    End,
    /// Function entry. Neither this nor a write counts as a step.
    Enter,
    /// `(value, object)`, unless the target lists other values.
    Write(WriteTarget),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WriteTarget {
    Local(Local),
    Global(GlobalId),
    Cell,
    Property(StringId),
    /// The operands of [`Note::WRITTEN_ITEMS`].
    Items,
    /// The operands of [`Note::CREATED_COLLECTION`].
    Collection,
    /// The operands of [`Note::REMOVED_ENTRY`].
    RemovedEntry,
}

impl SiteKind {
    /// Returns the kind of step that `op` is in `function`, if any. This is the only definition of a step.
    fn classify_step(program: &Program, unit: &Unit, function: FuncId, op: &Op) -> Option<SiteKind> {
        match op {
            Op::Return if unit.entry == Some(function) => Some(SiteKind::End),
            _ if !is_visible(program, function) => None,
            Op::Return => Some(SiteKind::Return),
            Op::Statement => Some(SiteKind::Statement),
            _ => None,
        }
    }

    pub fn source_steps(self) -> i32 {
        match self {
            SiteKind::Statement | SiteKind::End => 1,
            SiteKind::Return => 2,
            SiteKind::Enter | SiteKind::Write(_) => 0,
        }
    }
}

/// Returns true if `function` is user-defined.
pub fn is_visible(program: &Program, function: FuncId) -> bool {
    program.functions[function].trace_name.is_some()
}

fn declare_counter(program: &mut Program, name: &str, ty: Type) -> GlobalId {
    program.globals.push(Global { name: name.to_owned(), span: Span::default(), ty, debug_type: None })
}

/// Rewrites a body block by block, inserting instrumentation between its instructions.
struct Instrumenter {
    builder: Builder,
}

impl Instrumenter {
    fn detach(program: &mut Program, function: FuncId) -> Instrumenter {
        let body = program.functions[function].detach_body();
        let (entry, location) = (body.entry(), body[body.terminator(body.entry())].location);
        Instrumenter { builder: Builder::resume(body, entry, location) }
    }

    fn finish(mut self, program: &mut Program, function: FuncId) {
        canonicalize(&mut self.builder.body);
        self.builder.finish(program, function);
        debug_assert_eq!(verify_body(program, function, program.functions[function].body()), Ok(()));
    }

    /// Removes and returns the instructions of `block`, and makes it the current block. The caller must append each
    /// again, in order.
    fn reopen_block(&mut self, block: Block) -> Vec<Value> {
        self.builder.switch_to(block);
        mem::take(&mut self.builder.body[block].insts)
    }

    fn append_inst(&mut self, inst: Value) {
        let block = self.builder.current_block();
        self.builder.body[block].insts.push(inst);
    }

    /// Emits `op` with the explicit type `ty`, because type inference has already run.
    fn emit_typed(&mut self, ty: Type, op: Op, args: &[Value]) -> Value {
        let value = self.builder.emit(op, args);
        self.builder.body[value].ty = ty;
        value
    }

    fn emit_int(&mut self, int: i32) -> Value {
        self.emit_typed(Type::INT, Op::Const(Constant::Int(int)), &[])
    }

    fn emit_load_int(&mut self, global: GlobalId) -> Value {
        self.emit_typed(Type::INT, Op::LoadGlobal(global), &[])
    }

    /// Emits `global += change`, and returns the new value.
    fn emit_add_to_global(&mut self, global: GlobalId, change: i32) -> Value {
        let operands = [self.emit_load_int(global), self.emit_int(change)];
        let sum = self.emit_typed(Type::INT, Op::Int(IntOp::Add), &operands);
        self.builder.emit(Op::StoreGlobal(global), &[sum]);
        sum
    }

    fn emit_greater_than(&mut self, left: Value, right: Value) -> Value {
        self.emit_typed(Type::BOOL, Op::CompareInts(Comparison::Greater), &[left, right])
    }

    /// Emits `countdown -= steps`, and returns a value that is true if the result is positive.
    fn emit_countdown(&mut self, countdown: GlobalId, steps: i32) -> Value {
        let (left, zero) = (self.emit_add_to_global(countdown, -steps), self.emit_int(0));
        self.emit_greater_than(left, zero)
    }

    /// Emits a call to the observer that is skipped if all `skip_conditions` are true.
    fn emit_probe_unless(
        &mut self,
        skip_conditions: &[&dyn Fn(&mut Instrumenter) -> Value],
        site: usize,
        operands: &[Value],
    ) {
        let (call, after) = (self.builder.new_block(), self.builder.new_block());
        for condition in skip_conditions {
            let can_skip = condition(self);
            self.builder.branch_if_false(can_skip, call);
        }
        self.builder.jump(after, &[]);
        self.builder.switch_to(call);
        self.emit_probe(site, operands);
        self.builder.jump(after, &[]);
        self.builder.switch_to(after);
    }

    fn emit_probe(&mut self, site: usize, operands: &[Value]) {
        let mut args = vec![self.emit_int(site as i32)];
        for index in 0..3 {
            args.push(match operands.get(index) {
                Some(&int) if [Type::INT, Type::INT64].contains(&self.builder.body[int].ty) => {
                    self.emit_typed(Type::NUMBER, Op::IntToNumber, &[int])
                }
                Some(&value) => value,
                None => self.emit_typed(Type::NIL, Op::Const(Constant::Nil), &[]),
            });
        }
        self.builder.emit(Op::Runtime(RuntimeFunction::Probe), &args);
    }
}
