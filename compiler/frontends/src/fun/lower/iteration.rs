//! The operands of loops: lists, ranges and strings.

use brolga_mir::*;

use super::Lowering;
use crate::fun::ast::{Expression, ExpressionKind, get_spans};
use crate::fun::builtin::Builtin;
use crate::fun::resolver::Symbol;
use crate::library::*;

/// The operand of a `for` loop or of a higher-order built-in.
#[derive(Clone, Copy)]
pub enum Iterable {
    Value(Value),
    /// A call of `range`, whose list is not allocated.
    Range(Sequence),
}

impl<'a> Lowering<'_, 'a> {
    pub fn lower_iterable(&mut self, expression: &Expression<'a>) -> Iterable {
        match &expression.kind {
            ExpressionKind::Call(name, arguments)
                if matches!(self.resolved.symbols[&name.span], Symbol::Builtin(Builtin::Range)) =>
            {
                let (spans, arguments) = (get_spans(arguments), self.lower_expressions(arguments));
                self.builder.at(name.span).note(Builtin::Range.name(), &arguments, spans);
                Iterable::Range(self.emit_range(&arguments))
            }
            _ => Iterable::Value(self.lower_expression(expression)),
        }
    }

    pub fn emit_range(&mut self, arguments: &[Value]) -> Sequence {
        for &argument in arguments {
            self.check_type(argument, Type::NUMBER, "The arguments of 'range' must be numbers.");
        }
        match *arguments {
            [start, end] => Sequence::Numbers { start, end },
            _ => Sequence::Numbers { start: self.builder.number(0.0), end: arguments[0] },
        }
    }

    pub fn convert_to_sequence(&mut self, iterable: Iterable, needs_copy: bool) -> Sequence {
        let value = match iterable {
            Iterable::Range(numbers) => return numbers,
            Iterable::Value(value) => value,
        };
        let merge_point = self.create_merge_point();
        self.exit_if_type(value, LIST, merge_point, |_| value);
        self.check_type(value, Type::STRING, "A 'for' loop needs a list or a string.");
        let separator = self.emit_string("");
        let characters = self.emit_split(value, separator);
        let list = self.finish_merge(merge_point, characters);
        self.load_elements(list, needs_copy)
    }
}
