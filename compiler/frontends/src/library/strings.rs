//! The functions that create strings or lists of them.

use brolga_abi::runtime_function::RuntimeFunction;
use brolga_mir::*;

use super::control::{EmitControl, Emitter};
use super::lists::EmitLists;

impl<T: Emitter> EmitStrings for T {}

pub trait EmitStrings: Emitter {
    /// Returns the list of the substrings between the occurrences of `separator`, or of the characters if it is empty.
    fn emit_split(&mut self, string: Value, separator: Value) -> Value {
        let (substrings, zero) = (self.create_empty_list(), self.builder().int(0));
        let start = self.create_temporary(Type::INT, zero);
        let end = self.builder().new_local(None, Type::INT);
        let separator_length = self.call_runtime(RuntimeFunction::CountBytes, &[separator]);
        let has_more = |this: &mut Self| {
            let arguments = [string, separator, this.load_local(start)];
            let found = this.call_runtime(RuntimeFunction::FindSubstringEnd, &arguments);
            this.store_local(end, found);
            this.compare_with_zero(found, Comparison::GreaterOrEqual)
        };
        self.emit_while(has_more, |this| {
            let (from, to) = (this.load_local(start), this.load_local(end));
            let substring = this.call_runtime(RuntimeFunction::Substring, &[string, from, to]);
            this.emit_append(substrings, substring);
            let next = this.emit(Op::Int(IntOp::Add), &[to, separator_length]);
            this.store_local(start, next);
        });
        substrings
    }

    /// Returns the list of the lines of `string`, without their LF or CRLF. The last line need not have either.
    fn emit_lines(&mut self, string: Value) -> Value {
        let [crlf, line_feed, empty] = ["\r\n", "\n", ""].map(|text| self.emit_string(text));
        let normalized = self.call_runtime(RuntimeFunction::Replace, &[string, crlf, line_feed]);
        let lines = self.emit_split(normalized, line_feed);
        let length = self.load_length(lines);
        let last_index = self.add_to_int(length, -1);
        let last = self.load_item(lines, last_index);
        let is_last_empty = self.emit(Op::EqualStrings, &[last, empty]);
        self.emit_if(is_last_empty, |this| _ = this.emit_pop(lines, length));
        lines
    }

    /// Returns the characters from `start` up to `end`, where `start <= end <= length`.
    fn emit_string_slice(&mut self, string: Value, bounds: [Value; 2]) -> Value {
        let [start, end] =
            bounds.map(|index| self.call_runtime(RuntimeFunction::FindCharacterOffset, &[string, index]));
        self.call_runtime(RuntimeFunction::Substring, &[string, start, end])
    }

    /// Returns the number that `string` spells, or nil.
    fn emit_parse_number(&mut self, string: Value) -> Value {
        let number = self.call_runtime(RuntimeFunction::ParseNumber, &[string]);
        let is_valid = self.emit(Op::CompareNumbers(Comparison::Equal), &[number, number]);
        self.builder().if_else(is_valid, |_| number, Builder::missing)
    }

    /// Returns a new list of the program's arguments.
    fn emit_program_arguments(&mut self) -> Value {
        let count = self.call_runtime(RuntimeFunction::CountArguments, &[]);
        self.generate_list(count, |this, index| this.call_runtime(RuntimeFunction::GetArgument, &[index]))
    }
}
