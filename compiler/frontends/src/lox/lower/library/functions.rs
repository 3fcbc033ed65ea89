//! The global functions.

use brolga_abi::layout::ObjectKind;
use brolga_abi::runtime_function::RuntimeFunction::{self, *};
use brolga_mir::{Comparison, IntOp, Op, Type, Value};

use super::Builtin;
use super::Parameter::{Any, Sized, String};
use crate::library::*;
use crate::lox::lower::Lowering;
use crate::lox::lower::classes::INSTANCE_SUFFIX;

/// The functions that every standard has.
pub static NATIVE_FUNCTIONS: &[Builtin] = &[
    Builtin::new("clock", &[], |this, _| {
        this.call_runtime(if this.program.dialect.is_jlox { Time } else { Clock }, &[])
    }),
    Builtin::new("getc", &[], |this, _| this.call_runtime_for_number(ReadCodePoint, &[])),
    Builtin::new("chr", &[Any], |this, arguments| this.emit_chr(arguments[0])),
    Builtin::new("exit", &[Any], |this, arguments| {
        let status = this.convert_to_exact_int(arguments[0], "Argument to exit() must be a whole number.");
        this.call_runtime_for_effect(Exit, &[status])
    }),
    Builtin::new("print_error", &[String], |this, arguments| {
        this.call_runtime_for_effect(WriteErrorLine, arguments)
    }),
];

#[rustfmt::skip]
pub static EXTENSION_FUNCTIONS: &[Builtin] = &[
    Builtin::new("len", &[Sized], |this, arguments| this.emit_count(arguments[0])),
    Builtin::new("str", &[Any], |this, arguments| this.call_runtime(ToText, arguments)),
    Builtin::new("num", &[String], |this, arguments| this.emit_parse_number(arguments[0])),
    Builtin::new("type", &[Any], |this, arguments| this.emit_type_name(arguments[0])),
    Builtin::new("ord", &[Any], |this, arguments| this.emit_ord(arguments[0])),
    Builtin::new("List", &[Any, Any], |this, arguments| this.emit_filled_list(arguments[0], arguments[1])),
    Builtin::new("error", &[String], |this, arguments| this.emit_error(arguments[0])),
    Builtin::new("write", &[Any], |this, arguments| this.call_runtime_for_effect(Write, arguments)),
    Builtin::new("printerr", &[String], |this, arguments| this.call_runtime_for_effect(WriteErrorLine, arguments)),
    Builtin::new("input", &[], |this, _| this.call_runtime(ReadLine, &[])),
    Builtin::new("read", &[], |this, _| this.emit_read_byte()),
    Builtin::new("readFile", &[String], |this, arguments| this.call_runtime(ReadFile, arguments)),
    Builtin::new("writeFile", &[String, String], |this, arguments| this.call_runtime_for_effect(WriteFile, arguments)),
    Builtin::new("args", &[], |this, _| this.emit_program_arguments()),
    Builtin::new("time", &[], |this, _| this.call_runtime(Time, &[])),
];

impl Lowering<'_> {
    /// Calls a function that has no result, and returns nil.
    fn call_runtime_for_effect(&mut self, function: RuntimeFunction, arguments: &[Value]) -> Value {
        self.call_runtime(function, arguments);
        self.builder.nil()
    }

    /// Calls a function that returns an int, and converts that to a number.
    pub(super) fn call_runtime_for_number(
        &mut self,
        function: RuntimeFunction,
        arguments: &[Value],
    ) -> Value {
        let int = self.call_runtime(function, arguments);
        self.emit(Op::IntToNumber, &[int])
    }

    fn emit_chr(&mut self, number: Value) -> Value {
        const MESSAGE: &str = "Argument to chr() must be a Unicode code point.";
        let code_point = self.convert_to_exact_int(number, MESSAGE);
        let [is_below_surrogates, is_below_surrogates_end, is_below_end] =
            [0xD800, 0xE000, 0x11_0000].map(|end| {
                let end = self.builder.int(end);
                self.emit(Op::InBounds, &[code_point, end])
            });
        let is_valid = self.emit(Op::Select, &[is_below_surrogates_end, is_below_surrogates, is_below_end]);
        self.check_value(is_valid, MESSAGE, code_point);
        self.call_runtime(FromCodePoint, &[code_point])
    }

    fn emit_ord(&mut self, string: Value) -> Value {
        const MESSAGE: &str = "Argument to ord() must be a string of length 1.";
        self.check_type(string, Type::STRING, MESSAGE);
        let operands = [self.call_runtime(CountCharacters, &[string]), self.builder.int(1)];
        let is_character = self.emit(Op::CompareInts(Comparison::Equal), &operands);
        self.check_value(is_character, MESSAGE, string);
        self.call_runtime_for_number(GetFirstCodePoint, &[string])
    }

    fn emit_type_name(&mut self, value: Value) -> Value {
        let merge_point = self.create_merge_point();
        for (ty, name) in [
            (Type::NUMBER, "number"),
            (Type::STRING, "string"),
            (Type::NIL, "nil"),
            (Type::BOOL, "bool"),
            (LIST, "list"),
            (DICTIONARY, "map"),
            (Type::from_kinds([ObjectKind::Closure, ObjectKind::BoundMethod]), "function"),
            (Type::from_kind(ObjectKind::Class), "class"),
        ] {
            self.exit_if_type(value, ty, merge_point, |this| this.emit_string(name));
        }
        // An instance prints as the name of its class, followed by a suffix.
        let text = self.call_runtime(ToText, &[value]);
        let lengths =
            [self.call_runtime(CountBytes, &[text]), self.builder.int(INSTANCE_SUFFIX.len() as i32)];
        let arguments = [text, self.builder.int(0), self.emit(Op::Int(IntOp::Subtract), &lengths)];
        let class_name = self.call_runtime(Substring, &arguments);
        self.finish_merge(merge_point, class_name)
    }

    fn emit_filled_list(&mut self, count: Value, element: Value) -> Value {
        let message = format!("Argument 1 to List() must be a whole number from 0 to {}.", i32::MAX);
        let length = self.convert_to_exact_int(count, &message);
        let is_valid = self.compare_with_zero(length, Comparison::GreaterOrEqual);
        self.check_value(is_valid, &message, length);
        self.generate_list(length, |_, _| element)
    }

    fn emit_error(&mut self, message: Value) -> Value {
        self.emit_failure("{}", &[message]);
        self.builder.nil()
    }

    fn emit_read_byte(&mut self) -> Value {
        let byte = self.call_runtime(ReadByte, &[]);
        let is_byte = self.compare_with_zero(byte, Comparison::GreaterOrEqual);
        self.builder.if_else(
            is_byte,
            |builder| builder.emit(Op::IntToNumber, &[byte]),
            |builder| builder.nil(),
        )
    }
}
