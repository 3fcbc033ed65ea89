//! Calls, returns and jumps.

use brolga_abi::errors::{GUARANTEED_CALL_DEPTH, STACK_OVERFLOW_MESSAGE};
use brolga_abi::layout::ObjectKind;
use brolga_mir::{Block, Field, FuncId, Linkage};
use smallvec::SmallVec;

use crate::state::{Frame, Interpreter};
use crate::stop::{Result, Stop, report_invalid_mir};
use crate::value::Value;

/// Generated helpers add up to two frames to each source call.
const MAX_FRAMES: usize = 3 * GUARANTEED_CALL_DEPTH;

impl<'a> Interpreter<'a> {
    /// Enters `function`. `args` include the implicit arguments.
    pub(crate) fn call_function(&mut self, function: FuncId, args: &[Value]) -> Result<()> {
        let declared = &self.program.functions[function];
        let Some(body) = declared.as_body() else {
            return report_invalid_mir(format!("the callee {} has no body", declared.name));
        };
        for ((&arg, declared_type), &param) in args.iter().zip(&declared.parameters).zip(body.params()) {
            self.check_type(arg, &(declared_type & &body[param].ty), "an argument")?;
        }
        if self.frames.len() == MAX_FRAMES || size_of_val(&self.slots[..]) > self.heap.max_bytes {
            return Err(Stop::Failed(STACK_OVERFLOW_MESSAGE.to_owned()));
        }
        let frame = self.push_frame(function, body);
        body.params()
            .iter()
            .zip(args)
            .for_each(|(&param, &arg)| self.slots[frame.get_value_slot(param)] = arg);
        Ok(())
    }

    /// Calls any value. `receiver` is passed only to an unbound method. Returns the result if no frame was entered.
    pub(crate) fn call_value(
        &mut self,
        callee: Value,
        receiver: Value,
        args: &[Value],
    ) -> Result<Option<Value>> {
        let (closure, receiver) = match self.get_kind(callee) {
            Some(ObjectKind::Closure) => (callee, receiver),
            Some(ObjectKind::BoundMethod) => {
                let bound = callee.as_object();
                (self.load_field(bound, Field::BoundClosure)?, self.load_field(bound, Field::Receiver)?)
            }
            Some(ObjectKind::Class) => {
                let instance = self.instantiate_class(callee.as_object())?;
                let name = self.program.class(self.heap[callee.as_object()].shape).initializer;
                match self.find_method(instance.as_object(), name)? {
                    Some(initializer) => (initializer, instance),
                    None => return self.check_argument_count(callee, 0, args).map(|()| Some(instance)),
                }
            }
            _ => return Err(self.raise_error(&self.program.dialect.format_not_callable(), &[callee])),
        };
        let function = self.program.get_closure_function(self.heap[closure.as_object()].shape);
        self.check_argument_count(callee, self.program.arity(function), args)?;
        if self.program.functions[function].linkage != Linkage::Dynamic {
            return report_invalid_mir("a generic call reached a function that has no generic entry point");
        }
        let receiver = if self.program.bound_shape(function).is_some() { receiver } else { Value::Nil };
        let all_args: SmallVec<[Value; 8]> =
            [closure, receiver].into_iter().chain(args.iter().copied()).collect();
        self.call_function(function, &all_args).map(|()| None)
    }

    pub(crate) fn return_to_caller(&mut self, result: Value) -> Result<()> {
        let returning = self.frames.pop().expect("a function is running");
        self.slots.truncate(returning.first_slot);
        if self.frames.is_empty() { Err(Stop::Finished) } else { self.complete_instruction(Some(result)) }
    }

    pub(crate) fn jump_to_block(&mut self, target: Block, args: &[Value]) {
        let frame = self.frames.last_mut().expect("a function is running");
        *frame = Frame { block: target, position: 0, ..*frame };
        frame.body[target]
            .params
            .iter()
            .zip(args)
            .for_each(|(&param, &arg)| self.slots[frame.get_value_slot(param)] = arg);
    }

    /// Checks and stores the result of the current instruction, and advances past it.
    pub(crate) fn complete_instruction(&mut self, result: Option<Value>) -> Result<()> {
        let depth = self.frames.len() - 1;
        let frame = self.frames[depth];
        if let Some(result) = result {
            let inst = frame.current_inst();
            self.check_type(result, &frame.body[inst].ty, "the result")?;
            self.slots[frame.get_value_slot(inst)] = result;
        }
        self.frames[depth].position += 1;
        Ok(())
    }

    fn check_argument_count(&mut self, callee: Value, expected: usize, args: &[Value]) -> Result<()> {
        if args.len() == expected {
            return Ok(());
        }
        let template = self.program.dialect.format_wrong_argument_count(expected as u32, args.len() as u32);
        Err(self.raise_error(&template, &[callee]))
    }
}
