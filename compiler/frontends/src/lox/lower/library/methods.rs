//! The methods of lists, maps and strings.

use brolga_abi::layout::ObjectKind::{self, Dict, List};
use brolga_abi::runtime_function::RuntimeFunction::*;
use brolga_mir::{Comparison, Note, NumberOp, Op, Type, Value};
use brolga_syntax::Span;

use super::Parameter::{self, Any, Function, Number, String};
use super::{Builtin, EmitBody};
use crate::library::*;
use crate::lox::lower::Lowering;

pub struct Method {
    receiver: ObjectKind,
    pub(super) builtin: Builtin,
}

const fn create_method(
    receiver: ObjectKind,
    name: &'static str,
    parameters: &'static [Parameter],
    emit_body: EmitBody,
) -> Method {
    Method { receiver, builtin: Builtin::new(name, parameters, emit_body) }
}

const STRING: ObjectKind = ObjectKind::String;

/// Methods of the same name have the same arity, apart from the two forms of `sort`.
#[rustfmt::skip]
static METHODS: &[Method] = &[
    create_method(List, "List.append", &[Any], |this, operands| {
        this.emit_append(operands[0], operands[1]);
        this.builder.nil()
    }),
    create_method(List, "List.pop", &[], |this, operands| {
        let length = this.load_length(operands[0]);
        let is_nonempty = this.compare_with_zero(length, Comparison::Greater);
        this.check_type(is_nonempty, Type::TRUE, "Can't pop from an empty list.");
        this.emit_pop(operands[0], length)
    }),
    create_method(List, "List.insert", &[Number, Any], |this, operands| {
        let length = this.load_length(operands[0]);
        let limit = this.add_to_int(length, 1);
        let index = this.check_index(operands[1], [limit, length], "list");
        this.emit_insert(operands[0], index, operands[2]);
        this.builder.nil()
    }),
    create_method(List, "List.removeAt", &[Number], |this, operands| {
        let index = this.check_list_index(operands[0], operands[1]);
        this.emit_remove_at(operands[0], index)
    }),
    create_method(List, "List.indexOf", &[Any], |this, operands| {
        let index = this.find_element(operands[0], operands[1]);
        this.emit(Op::IntToNumber, &[index])
    }),
    create_method(List, "List.slice", &[Number, Number], |this, operands| {
        let length = this.load_length(operands[0]);
        let bounds = this.clamp_slice_bounds([operands[1], operands[2]], length);
        this.emit_list_slice(operands[0], bounds)
    }),
    create_method(List, "List.join", &[String], |this, operands| this.call_runtime(JoinElements, operands)),
    create_method(List, "List.map", &[Function], |this, operands| {
        this.emit_map(&[Sequence::List(operands[0])], |this, element| this.call_callback(operands[1], &[element]))
    }),
    create_method(List, "List.filter", &[Function], |this, operands| {
        this.emit_filter(Sequence::List(operands[0]), |this, element| this.call_predicate(operands[1], &[element]))
    }),
    create_method(List, "List.reverse", &[], |this, operands| {
        this.emit_reverse(operands[0]);
        this.builder.nil()
    }),
    create_method(List, "List.sort", &[Function], |this, operands| {
        this.emit_sort(operands[0], RESIZE_MESSAGE, |this, pair| this.call_predicate(operands[1], &pair));
        this.builder.nil()
    }),
    create_method(List, "List.sort", &[], |this, operands| this.emit_natural_sort(operands[0])),

    create_method(Dict, "Map.has", &[Any], |this, operands| this.find_key(operands[0], operands[1]).1),
    create_method(Dict, "Map.remove", &[Any], |this, operands| this.remove_entry(operands[0], operands[1])),
    create_method(Dict, "Map.keys", &[], |this, operands| {
        this.collect_entries(operands[0], |this, index| this.load_key(operands[0], index))
    }),
    create_method(Dict, "Map.values", &[], |this, operands| {
        this.collect_entries(operands[0], |this, index| this.load_item(operands[0], index))
    }),

    create_method(STRING, "String.indexOf", &[String], |this, operands| {
        this.call_runtime_for_number(FindSubstring, operands)
    }),
    create_method(STRING, "String.slice", &[Number, Number], |this, operands| {
        let length = this.call_runtime(CountCharacters, &operands[..1]);
        let bounds = this.clamp_slice_bounds([operands[1], operands[2]], length);
        this.emit_string_slice(operands[0], bounds)
    }),
    create_method(STRING, "String.split", &[String], |this, operands| this.emit_split(operands[0], operands[1])),
    create_method(STRING, "String.lines", &[], |this, operands| this.emit_lines(operands[0])),
    create_method(STRING, "String.trim", &[], |this, operands| this.call_runtime(Trim, operands)),
    create_method(STRING, "String.startsWith", &[String], |this, operands| this.call_runtime(StartsWith, operands)),
    create_method(STRING, "String.endsWith", &[String], |this, operands| this.call_runtime(EndsWith, operands)),
    create_method(STRING, "String.replace", &[String, String], |this, operands| this.call_runtime(Replace, operands)),
    create_method(STRING, "String.upper", &[], |this, operands| this.call_runtime(ToUpperCase, operands)),
    create_method(STRING, "String.lower", &[], |this, operands| this.call_runtime(ToLowerCase, operands)),
];

const RESIZE_MESSAGE: &str = "The length of a list changed during its sort().";

impl Method {
    pub(super) fn list_names() -> impl Iterator<Item = &'static str> {
        METHODS.iter().map(|method| method.builtin.member_name)
    }

    /// Returns the methods called `name`, of any receiver.
    pub fn find_all(name: &str) -> impl Iterator<Item = &'static Method> + Clone {
        METHODS.iter().filter(move |method| method.builtin.member_name == name)
    }
}

/// Returns the type of the values that have a built-in method called `name`.
pub fn get_method_receivers(name: &str) -> Type {
    Type::from_kinds(Method::find_all(name).map(|method| method.receiver))
}

pub fn list_method_names<'a>(receiver: ObjectKind) -> impl Iterator<Item = &'a str> {
    METHODS.iter().filter(move |method| method.receiver == receiver).map(|method| method.builtin.member_name)
}

/// Returns true if the built-in methods called `name` can be called with `argument_count` arguments.
pub fn accepts_argument_count(name: &str, argument_count: usize) -> bool {
    Method::find_all(name).any(|method| method.builtin.arity() == argument_count)
}

impl Lowering<'_> {
    /// Expands a call of the built-in method `name`. `operands` are a receiver that has it, and then as many
    /// arguments as it accepts.
    /// `spans` are theirs, unless the call is not in the source.
    pub(in crate::lox::lower) fn emit_method_call(
        &mut self,
        name: &str,
        operands: &[Value],
        spans: &[Span],
    ) -> Value {
        let (merge_point, argument_count) = (self.create_merge_point(), operands.len() - 1);
        for method in Method::find_all(name).filter(|method| method.builtin.arity() == argument_count) {
            self.exit_if_type(operands[0], Type::from_kind(method.receiver), merge_point, |this| {
                this.builder.note(Note::CASE, &operands[..1], [this.builder.location.span]);
                this.builder.note(method.builtin.name, operands, spans.iter().copied());
                this.emit_builtin(&method.builtin, operands)
            });
        }
        self.emit(Op::Unreachable, &[]);
        let unused = self.builder.nil();
        self.finish_merge(merge_point, unused)
    }

    fn call_callback(&mut self, callback: Value, arguments: &[Value]) -> Value {
        self.emit_call(callback, arguments, &[])
    }

    /// Returns a bool that is true if the callback's result is truthy.
    fn call_predicate(&mut self, callback: Value, arguments: &[Value]) -> Value {
        let result = self.call_callback(callback, arguments);
        self.emit_truthiness(result)
    }

    fn emit_natural_sort(&mut self, list: Value) -> Value {
        const MESSAGE: &str =
            "Can only sort() a list of all numbers or all strings without a comparison function.";
        // Only the type checks of these comparisons matter. They also cover a list of one element.
        let elements = self.load_elements(list, false);
        self.emit_for_each(elements, |this, element| {
            let zero = this.builder.int(0);
            let first = this.load_item(list, zero);
            this.emit_order(Comparison::Less, [first, element], MESSAGE);
        });
        self.emit_sort(list, RESIZE_MESSAGE, |this, pair| this.emit_order(Comparison::Less, pair, MESSAGE));
        self.builder.nil()
    }

    /// Converts two numbers to ints such that `0 <= start <= end <= length`.
    fn clamp_slice_bounds(&mut self, bounds: [Value; 2], length: Value) -> [Value; 2] {
        let mut minimum = self.builder.int(0);
        bounds.map(|number| {
            let rounded = self.emit_arithmetic(NumberOp::Floor, &[number]);
            let is_whole = self.emit(Op::CompareNumbers(Comparison::Equal), &[rounded, number]);
            self.check_value(is_whole, "Arguments to slice() must be whole numbers.", number);
            let int = self.emit(Op::NumberToInt, &[number]);
            let int = self.select_int(Comparison::Less, [int, length]);
            minimum = self.select_int(Comparison::Greater, [int, minimum]);
            minimum
        })
    }
}
