//! The built-in functions.

use brolga_abi::layout::ObjectKind;
use brolga_abi::runtime_function::RuntimeFunction;
use brolga_mir::{Comparison, NumberOp, Op, Type, Value};

use super::Lowering;
use super::iteration::Iterable;
use crate::fun::builtin::Builtin;
use crate::fun::overwrites::CallGraphNode;
use crate::library::*;

/// Returns the types that `builtin` requires of its leading arguments, with their descriptions.
fn get_parameter_types(builtin: Builtin) -> Vec<(Type, &'static str)> {
    let (list, string) = ((LIST, "a list"), (Type::STRING, "a string"));
    let function = (Type::from_kind(ObjectKind::Closure), "a function");
    match builtin {
        Builtin::Print | Builtin::Range | Builtin::ReadLine | Builtin::Arguments | Builtin::Clock => {
            Vec::new()
        }
        Builtin::Keys => vec![(DICTIONARY, "a dictionary")],
        Builtin::ParseNumber | Builtin::ReadFile => vec![string],
        Builtin::Push | Builtin::Pop => vec![list],
        Builtin::Count => vec![(get_sized_type(), "a list, a string or a dictionary")],
        Builtin::Concat => vec![list.clone(), list],
        Builtin::Split | Builtin::WriteFile => vec![string.clone(), string],
        Builtin::Join => vec![list, string],
        Builtin::Map | Builtin::Filter => vec![function, list],
        Builtin::Reduce => vec![function, (Type::ANY, "a value"), list],
        Builtin::Sqrt | Builtin::Sqr | Builtin::Floor => vec![(Type::NUMBER, "a number")],
    }
}

impl Lowering<'_, '_> {
    pub fn emit_builtin(&mut self, builtin: Builtin, arguments: &[Value]) -> Value {
        if let Some((&last, others)) = arguments.split_last().filter(|_| builtin.takes_callback()) {
            return self.emit_higher_order_builtin(builtin, others, Iterable::Value(last));
        }
        self.check_arguments(builtin, arguments);
        match (builtin, arguments) {
            (Builtin::Print, _) => self.emit_print(arguments),
            (Builtin::Push, &[list, value]) => {
                let length = self.emit_append(list, value);
                self.builder.emit(Op::IntToNumber, &[length])
            }
            (Builtin::Pop, &[list]) => {
                let (merge_point, length) = (self.create_merge_point(), self.load_length(list));
                let is_nonempty = self.compare_with_zero(length, Comparison::Greater);
                self.exit_unless(is_nonempty, merge_point, |this| this.builder.missing());
                let element = self.emit_pop(list, length);
                self.finish_merge(merge_point, element)
            }
            (Builtin::Count, &[value]) => self.emit_count(value),
            (Builtin::Range, _) => {
                let numbers = self.emit_range(arguments);
                self.emit_map(&[numbers], |_, number| number)
            }
            (Builtin::Concat, &[initial, second]) => {
                let parts = [initial, second].map(|list| self.load_elements(list, false));
                self.emit_map(&parts, |_, element| element)
            }
            (Builtin::Split, &[string, separator]) => self.emit_split(string, separator),
            (Builtin::Join, _) => self.call_runtime(RuntimeFunction::JoinElements, arguments),
            (Builtin::Sqrt, _) => self.emit_arithmetic(NumberOp::Sqrt, arguments),
            (Builtin::Sqr, &[number]) => self.emit_arithmetic(NumberOp::Multiply, &[number, number]),
            (Builtin::Floor, _) => self.emit_arithmetic(NumberOp::Floor, arguments),
            (Builtin::Keys, &[dictionary]) => self.collect_entries(dictionary, |this, index| {
                let key = this.load_key(dictionary, index);
                this.call_runtime(RuntimeFunction::ToText, &[key])
            }),
            (Builtin::ParseNumber, &[string]) => self.emit_parse_number(string),
            (Builtin::ReadLine, _) => self.call_runtime(RuntimeFunction::ReadLine, &[]),
            (Builtin::ReadFile, _) => self.call_runtime(RuntimeFunction::ReadFile, arguments),
            (Builtin::WriteFile, _) => {
                self.call_runtime(RuntimeFunction::WriteFile, arguments);
                self.builder.nil()
            }
            (Builtin::Arguments, _) => self.emit_program_arguments(),
            (Builtin::Clock, _) => self.call_runtime(RuntimeFunction::Clock, &[]),
            _ => unreachable!("the resolver has counted the arguments"),
        }
    }

    /// Emits `map`, `filter` or `reduce`. `iterable` is the last argument, and `others` are the rest.
    pub fn emit_higher_order_builtin(
        &mut self,
        builtin: Builtin,
        others: &[Value],
        iterable: Iterable,
    ) -> Value {
        let sequence = match iterable {
            Iterable::Range(numbers) => {
                self.check_arguments(builtin, others);
                numbers
            }
            Iterable::Value(list) => {
                self.check_arguments(builtin, &[others, &[list]].concat());
                self.load_elements(list, self.may_overwrite(CallGraphNode::AnyFunctionValue))
            }
        };
        let function = others[0];
        match builtin {
            Builtin::Map => {
                self.emit_map(&[sequence], |this, element| this.emit_indirect_call(function, &[element], []))
            }
            Builtin::Filter => self.emit_filter(sequence, |this, element| {
                let result = this.emit_indirect_call(function, &[element], []);
                this.emit_truthiness(result)
            }),
            _ => {
                let accumulator = self.create_temporary(Type::ANY, others[1]);
                self.emit_for_each(sequence, |this, element| {
                    let accumulated = this.load_local(accumulator);
                    let next = this.emit_indirect_call(function, &[accumulated, element], []);
                    this.store_local(accumulator, next);
                });
                self.load_local(accumulator)
            }
        }
    }

    fn check_arguments(&mut self, builtin: Builtin, arguments: &[Value]) {
        for ((&argument, (ty, description)), ordinal) in
            arguments.iter().zip(get_parameter_types(builtin)).zip(["first", "second", "third"])
        {
            self.check_type(
                argument,
                ty,
                &format!("The {ordinal} argument of '{}' must be {description}.", builtin.name()),
            );
        }
    }

    fn emit_print(&mut self, values: &[Value]) -> Value {
        let (last, others) = match values.split_last() {
            Some((&last, others)) => (last, others),
            None => (self.emit_string(""), values),
        };
        for &value in others {
            let space = self.builder.int(b' '.into());
            self.call_runtime(RuntimeFunction::Write, &[value]);
            self.call_runtime(RuntimeFunction::WriteByte, &[space]);
        }
        self.call_runtime(RuntimeFunction::WriteLine, &[last]);
        self.builder.nil()
    }
}
