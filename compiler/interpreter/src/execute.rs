//! Executes one instruction.

use brolga_abi::layout::ObjectKind;
use brolga_abi::layout::array::BIAS;
use brolga_abi::number::wrap_to_int;
use brolga_mir::text::Printer;
use brolga_mir::{
    Cases, Comparison, ConcatRule, Op, StringId, Switch, VECTOR_LANE_COUNT, fits_bits, round_to_int64,
};
use smallvec::SmallVec;

use crate::heap::Contents;
use crate::host::Host;
use crate::library::evaluate_maths_function;
use crate::state::{Frame, Interpreter};
use crate::stop::{Result, Stop, report_invalid_mir};
use crate::value::{Value, apply_number_op};

impl<'a> Interpreter<'a> {
    /// Executes instructions until the run ends.
    pub fn run(&mut self, host: &mut impl Host) -> Stop {
        loop {
            if let Err(stop) = self.step(host) {
                return stop;
            }
        }
    }

    /// Executes one instruction. An error says why the run has ended.
    pub fn step(&mut self, host: &mut impl Host) -> std::result::Result<(), Stop> {
        let frame = *self.frames.last().ok_or(Stop::Finished)?;
        if self.heap.needs_collection() {
            self.collect_garbage()?;
        }
        self.step_count += 1;
        self.execute_instruction(frame, host).map_err(|stop| match stop {
            Stop::InvalidMir(message) => Stop::InvalidMir(self.locate_error(&message)),
            stop => stop,
        })
    }

    /// Adds the function and the text of the current instruction to `message`.
    fn locate_error(&self, message: &str) -> String {
        let frame = self.frames.last().expect("a function is running");
        let lines = Printer::new(self.program).list_function(frame.function);
        let line = lines.iter().filter(|line| line.block == Some(frame.block)).nth(1 + frame.position);
        let (name, text) =
            (&self.program.functions[frame.function].name, line.map_or("", |line| line.text.trim()));
        format!("{message}, in {name} at `{text}`")
    }

    fn execute_instruction(&mut self, frame: Frame<'a>, host: &mut impl Host) -> Result<()> {
        let inst = &frame.body[frame.current_inst()];
        if inst.op.is_debug_marker() {
            return self.complete_instruction(None);
        }
        let args: SmallVec<[Value; 4]> =
            inst.args.iter().map(|&arg| self.slots[frame.get_value_slot(arg)]).collect();
        if self.checks_types {
            self.check_operands(&frame, inst, &args)?;
        }
        match &inst.op {
            Op::Call | Op::Invoke(_) => {
                if let Some(result) = self.call_value(args[0], args[1], &args[2..])? {
                    self.complete_instruction(Some(result))?;
                }
            }
            Op::CallDirect(callee) => self.call_function(*callee, &args)?,
            Op::Jump(target) => self.jump_to_block(*target, &args),
            Op::Branch([yes, no]) => self.jump_to_block(if args[0].as_bool() { *yes } else { *no }, &[]),
            Op::Switch(switch) => self.jump_to_block(switch.targets[self.select_case(switch, args[0])], &[]),
            Op::Return => self.return_to_caller(args[0])?,
            op => {
                let result = self.evaluate_operation(frame, op, &args, host)?;
                self.complete_instruction(result)?;
            }
        }
        Ok(())
    }

    /// Performs an operation that does not transfer control, and returns its result if it has one.
    fn evaluate_operation(
        &mut self,
        frame: Frame,
        op: &Op,
        args: &[Value],
        host: &mut impl Host,
    ) -> Result<Option<Value>> {
        let get_number = |index: usize| args[index].as_number();
        let get_int = |index: usize| args[index].as_int();
        let get_integer = |index: usize| args[index].as_integer();
        let get_bool = |index: usize| args[index].as_bool();
        let get_object = |index: usize| args[index].as_object();
        let store = |slot: &mut Value, value: Value| {
            *slot = value;
            Ok(None)
        };
        Ok(Some(match op {
            Op::Const(constant) => self.evaluate_constant(*constant),
            Op::Copy => args[0],
            // Each call checks the stack's depth, as early stages have no `CheckStack`.
            Op::Statement
            | Op::DebugValue(_)
            | Op::DebugExpression(..)
            | Op::Unlikely
            | Op::Note(_)
            | Op::CheckStack => {
                return Ok(None);
            }

            Op::LoadLocal(local) => self.slots[frame.get_local_slot(*local)],
            Op::StoreLocal(local) => return store(&mut self.slots[frame.get_local_slot(*local)], args[0]),
            Op::LoadGlobal(global) => self.globals[*global],
            Op::StoreGlobal(global) | Op::DefineGlobal(global) => {
                return store(&mut self.globals[*global], args[0]);
            }

            Op::Number(op) => apply_number_op(*op, args),
            Op::CompareNumbers(Comparison::Equal) => {
                Value::Bool(matches!(*args, [Value::Number(a), Value::Number(b)] if a == b))
            }
            Op::CompareNumbers(comparison) => Value::Bool(comparison.evaluate(get_number(0), get_number(1))),
            Op::Int(op) => match op.evaluate(get_int(0), get_int(1)) {
                Some(result) => Value::Int(result),
                None => return report_invalid_mir("the divisor is zero"),
            },
            Op::Int64(op) => match op.evaluate_int64(get_integer(0), get_integer(1)) {
                Some(result) => Value::Int64(result),
                None => return report_invalid_mir("the divisor is zero, or an operand is negative"),
            },
            Op::CompareInts(comparison) => Value::Bool(comparison.evaluate(get_integer(0), get_integer(1))),
            Op::InBounds => Value::Bool((0..get_integer(1)).contains(&get_integer(0))),
            Op::FitsBits(bit_count) => Value::Bool(fits_bits(get_integer(0), *bit_count)),
            Op::IntToNumber => Value::Number(get_integer(0) as f64),
            Op::ExtendInt => Value::Int64(get_integer(0)),
            Op::TruncateInt => Value::Int(get_integer(0) as i32),
            Op::AddBias => args[0].offset_number(BIAS),
            Op::RemoveBias => args[0].offset_number(-BIAS),
            Op::RoundToInt64 => Value::Int64(round_to_int64(if let Value::Number(number) = args[0] {
                number
            } else {
                f64::NAN
            })),
            Op::NumberToInt => {
                Value::Int(if let Value::Number(number) = args[0] { number as i32 } else { 0 })
            }
            Op::NumberToWrappedInt => Value::Int(wrap_to_int(get_number(0))),
            Op::BoolToInt => Value::Int(get_bool(0).into()),
            Op::Not => Value::Bool(!get_bool(0)),
            Op::And => Value::Bool(get_bool(0) && get_bool(1)),
            Op::Or => Value::Bool(get_bool(0) || get_bool(1)),
            Op::Select => args[if get_bool(0) { 1 } else { 2 }],
            Op::TableLookup(constants) => match constants.get(get_int(0) as usize) {
                Some(&constant) => self.evaluate_constant(constant),
                None => return report_invalid_mir("the index is outside the table"),
            },

            Op::Is(test) => Value::Bool(self.apply_test(args[0], test)?),
            Op::Check(test, _) if self.apply_test(args[0], test)? => return Ok(None),
            Op::Check(_, message) => {
                return Err(
                    self.raise_error(self.program.text(*message), brolga_mir::get_reported_operands(args))
                );
            }
            Op::Fail(message) => return Err(self.raise_error(self.program.text(*message), args)),
            Op::Identical => Value::Bool(match *args {
                [Value::Number(a), Value::Number(b)] => a.to_bits() == b.to_bits(),
                _ => args[0] == args[1],
            }),
            Op::EqualStrings => Value::Bool(self.heap.are_strings_equal(args[0], args[1])),
            Op::Equal if self.count_strings(args) == 2 => {
                Value::Bool(self.heap.are_strings_equal(args[0], args[1]))
            }
            Op::Equal => Value::Bool(args[0] == args[1]),
            Op::Concat => self.heap.concatenate(args[0], args[1])?,
            Op::Add(rule, message) => self.add_values([args[0], args[1]], *rule, *message)?,

            Op::New(shape) => self.heap.allocate(*shape, Contents::SlotsOnly, args.to_vec()),
            Op::Load(access) => self.load_field(get_object(0), access.field)?,
            Op::Store(access) => {
                return self.store_field(get_object(0), access.field, args[1]).map(|()| None);
            }
            Op::NewArray(shape) => self.allocate_array(*shape, Vec::new(), get_int(0))?,
            Op::CopyArray => {
                let source = &self.heap[get_object(0)];
                let Some(elements) = source.slots.get(..get_int(1) as usize) else {
                    return report_invalid_mir("the count exceeds the array's capacity");
                };
                self.allocate_array(source.shape, elements.to_vec(), get_int(2))?
            }
            Op::LoadElement => *self.get_element_mut(args[0], args[1])?,
            Op::StoreElement => {
                self.check_element_type(get_object(0), args[2])?;
                return store(self.get_element_mut(args[0], args[1])?, args[2]);
            }
            Op::ClearElement => return store(self.get_element_mut(args[0], args[1])?, Value::Uninitialized),
            Op::Splat => self.create_vector(vec![args[0]; VECTOR_LANE_COUNT]),
            Op::Vector(op) => self.apply_to_lanes(*op, args),
            Op::LoadVector(offset) => self.load_vector(args[0], get_integer(1) + i64::from(*offset))?,
            Op::StoreVector(offset) => {
                return self
                    .store_vector(args[0], get_integer(1) + i64::from(*offset), args[2])
                    .map(|()| None);
            }
            Op::AddKey => {
                self.check_element_type(get_object(0), args[2])?;
                self.heap.add_key(get_object(0), get_int(1) as usize, args[2])
            }

            Op::GetProperty(name) | Op::Lookup(name)
                if let Some(value) = self.find_property(get_object(0), *name) =>
            {
                value
            }
            Op::GetProperty(name) => {
                let method = self.get_method(get_object(0), *name)?;
                self.bind_method(method, args[0])?
            }
            Op::Lookup(name) | Op::LookupInClass(name) => self.get_method(get_object(0), *name)?,
            Op::SetProperty(name) => return self.set_property(get_object(0), *name, args[1]).map(|()| None),
            Op::BindMethod => self.bind_method(args[0], args[1])?,

            Op::Runtime(function) => return self.call_runtime_function(*function, args, host),
            Op::CallForeign(name) | Op::CallNative(name) => {
                let name = self.program.text(*name);
                let numbers = || args.iter().map(|arg| arg.as_number()).collect::<SmallVec<[f64; 2]>>();
                let result =
                    matches!(op, Op::CallForeign(_)).then(|| evaluate_maths_function(name, &numbers()));
                Value::Number(
                    result
                        .flatten()
                        .ok_or_else(|| Stop::Failed(format!("Cannot interpret the C function '{name}'.")))?,
                )
            }

            Op::Unreachable | Op::Param => {
                return report_invalid_mir("control reached an unreachable instruction");
            }
            Op::Call
            | Op::Invoke(_)
            | Op::CallDirect(_)
            | Op::Jump(_)
            | Op::Branch(_)
            | Op::Switch(_)
            | Op::Return => {
                unreachable!("{op:?} transfers control")
            }
        }))
    }

    /// Returns the index of the target of `switch` for `value`.
    fn select_case(&self, switch: &Switch, value: Value) -> usize {
        let case = match &switch.cases {
            Cases::Ints(cases) => cases
                .iter()
                .position(|ranges| ranges.iter().any(|&(low, high)| (low..=high).contains(&value.as_int()))),
            Cases::Shapes(cases) => cases.iter().position(|case| self.has_type(value, case)),
        };
        case.unwrap_or(switch.targets.len() - 1)
    }

    fn add_values(&mut self, operands: [Value; 2], rule: ConcatRule, message: StringId) -> Result<Value> {
        match (operands, self.count_strings(&operands), rule) {
            ([Value::Number(left), Value::Number(right)], ..) => Ok(Value::Number(left + right)),
            ([left, right], 2, _) | ([left, right], 1, ConcatRule::EitherString) => {
                let (left, right) = (self.convert_to_string(left)?, self.convert_to_string(right)?);
                self.heap.concatenate(left, right)
            }
            _ => Err(self.raise_error(self.program.text(message), &operands)),
        }
    }

    fn count_strings(&self, values: &[Value]) -> usize {
        values.iter().filter(|&&value| self.get_kind(value) == Some(ObjectKind::String)).count()
    }
}
