//! Computes the type of each expression.

use super::{Checker, Symbol};
use crate::winzig::ast::{Atom, AtomKind, Expression, ExpressionKind, Word};
use crate::winzig::types::Ty;

impl Checker<'_> {
    pub fn check_expression(&mut self, expression: &Expression) -> Option<Ty> {
        let ty = match &expression.kind {
            ExpressionKind::Atom(atom) => {
                self.resolve_atom(*atom).and_then(|symbol| self.get_type(symbol))?
            }
            ExpressionKind::Eof => Ty::Boolean,
            ExpressionKind::Call(name, arguments) => self.check_call(*name, arguments)?,
            ExpressionKind::Unary(operator, word, operand) => {
                let operand = self.check_expression(operand)?;
                if !operator.accepts(operand) {
                    self.report_error(word.span, format!("Cannot apply '{}' to {operand}.", word.text));
                }
                operator.result_type(operand)
            }
            ExpressionKind::Binary(operator, word, operands) => {
                let (left, right) =
                    self.check_expression(&operands[0]).zip(self.check_expression(&operands[1]))?;
                if !operator.accepts(left, right) {
                    self.report_error(
                        word.span,
                        format!("Cannot apply '{}' to {left} and {right}.", word.text),
                    );
                }
                operator.result_type()
            }
        };
        self.resolved.types.insert(expression.span, ty);
        Some(ty)
    }

    /// Returns the type and value of `atom`. Reports an error if it is a variable.
    pub fn check_constant(&mut self, atom: Atom) -> (Option<Ty>, i32) {
        match self.resolve_atom(atom) {
            Some(Symbol::Constant(ty, value)) => return (ty, value),
            Some(Symbol::Variable(_)) => {
                self.report_error(
                    atom.word.span,
                    format!("'{}' is a variable, but a constant is needed.", atom.word.text),
                );
            }
            None => {}
        }
        (None, 0)
    }

    /// Returns the type of the assignment target `word`. Reports an error if it is a constant.
    pub fn check_target(&mut self, word: Word) -> Option<Ty> {
        let symbol = self.resolve_atom(Atom { kind: AtomKind::Name, word })?;
        if let Symbol::Constant(..) = symbol {
            self.report_error(word.span, format!("Cannot change the constant '{}'.", word.text));
            return None;
        }
        self.get_type(symbol)
    }

    fn resolve_atom(&mut self, Atom { kind, word }: Atom) -> Option<Symbol> {
        let symbol = match kind {
            AtomKind::Name => self.resolve_name(word, "name", |scope| &mut scope.values)?,
            AtomKind::Boolean(value) => Symbol::Constant(Some(Ty::Boolean), value.into()),
            AtomKind::Character => Symbol::Constant(Some(Ty::Char), word.text.as_bytes()[1].into()),
            AtomKind::Integer => {
                let value = word.text.parse().unwrap_or_else(|_| {
                    self.report_error(word.span, format!("An integer can be at most {}.", i32::MAX));
                    0
                });
                Symbol::Constant(Some(Ty::Integer), value)
            }
        };
        self.resolved.symbols.insert(word.span, symbol);
        Some(symbol)
    }

    fn check_call(&mut self, name: Word, arguments: &[Expression]) -> Option<Ty> {
        let callee = self.resolve_name(name, "function", |scope| &mut scope.functions);
        let types: Vec<_> = arguments.iter().map(|argument| self.check_expression(argument)).collect();
        self.resolved.callees.insert(name.span, callee?);
        let signature = self.resolved.functions[callee?].clone();
        if signature.parameters.len() == arguments.len() {
            for ((argument, found), parameter) in arguments.iter().zip(types).zip(signature.parameters) {
                self.check_types_match(
                    argument.span,
                    found,
                    self.get_type(Symbol::Variable(parameter)),
                    |found, expected| {
                        format!("This argument of '{}' must be {expected}, not {found}.", name.text)
                    },
                );
            }
        } else {
            self.report_error(
                name.span,
                crate::messages::format_arity_error(name.text, signature.parameters.len(), arguments.len()),
            );
        }
        self.get_type(Symbol::Variable(signature.result))
    }
}
