//! `read`, `eof` and `output`.

use brolga_abi::runtime_function::RuntimeFunction;
use brolga_mir::{Comparison, Constant, Op, Value};
use brolga_syntax::Span;

use super::Lowering;
use crate::winzig::ast::Item;
use crate::winzig::types::Ty;

const END_OF_INPUT: &str = "Cannot read past the end of input.";

impl Lowering<'_, '_> {
    pub fn emit_eof_test(&mut self) -> Value {
        self.builder.emit(Op::Runtime(RuntimeFunction::IsRemainingInputBlank), &[])
    }

    pub fn lower_read(&mut self, name: Span) {
        self.builder.at(name);
        let is_char = self.context.get_declared_type(self.get_variable_index(name)).ty == Ty::Char;
        let value = if is_char { self.emit_read_char() } else { self.emit_read_integer() };
        self.store_variable(name, value);
    }

    fn emit_read_char(&mut self) -> Value {
        let byte = self.builder.emit(Op::Runtime(RuntimeFunction::ReadByte), &[]);
        let zero = self.builder.int(0);
        let is_byte = self.builder.emit(Op::CompareInts(Comparison::GreaterOrEqual), &[byte, zero]);
        self.emit_check(is_byte, END_OF_INPUT);
        byte
    }

    fn emit_read_integer(&mut self) -> Value {
        let is_finished = self.emit_eof_test();
        let has_more = self.builder.emit(Op::Not, &[is_finished]);
        self.emit_check(has_more, END_OF_INPUT);

        let number = self.builder.emit(Op::Runtime(RuntimeFunction::ReadInteger), &[]);
        let is_number = self.builder.emit(Op::CompareNumbers(Comparison::Equal), &[number, number]);
        self.emit_check(is_number, "Expected an integer in the input.");

        let (int, fits) = self.builder.convert_to_int(number);
        self.emit_check(fits, "The integer in the input is out of range.");
        int
    }

    /// All the items are evaluated before any is written, since a call among them may write too.
    pub fn lower_output(&mut self, items: &[Item], span: Span) {
        let writes: Vec<(RuntimeFunction, Value)> =
            items.iter().map(|item| self.lower_output_item(item)).collect();
        self.builder.at(span);
        for (runtime_function, value) in writes {
            self.builder.emit(Op::Runtime(runtime_function), &[value]);
            if runtime_function == RuntimeFunction::WriteInt && items.len() > 1 {
                self.emit_write_byte(b' ');
            }
        }
        self.emit_write_byte(b'\n');
    }

    fn lower_output_item(&mut self, item: &Item) -> (RuntimeFunction, Value) {
        match item {
            Item::String(word) => {
                let text = self.program.intern(word.text.trim_matches('"'));
                (RuntimeFunction::Write, self.builder.constant(Constant::String(text)))
            }
            Item::Value(value) if self.get_type(value) == Ty::Char => {
                (RuntimeFunction::WriteByte, self.lower_ordinal(value))
            }
            Item::Value(value) => (RuntimeFunction::WriteInt, self.lower_ordinal(value)),
        }
    }

    fn emit_write_byte(&mut self, byte: u8) {
        let byte = self.builder.int(byte.into());
        self.builder.emit(Op::Runtime(RuntimeFunction::WriteByte), &[byte]);
    }
}
