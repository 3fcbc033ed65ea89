//! Loops over lists and ranges, and the higher-order functions that are built on them.

use brolga_mir::*;

use super::control::{EmitControl, Emitter};
use super::lists::EmitLists;

/// The elements that a loop visits.
#[derive(Clone, Copy)]
pub enum Sequence {
    /// From `start`, in steps of 1 while below `end`.
    Numbers { start: Value, end: Value },
    /// The first `length` elements of an array that does not change during the loop.
    Items { array: Value, length: Value },
    /// A list whose length is read again before each element.
    List(Value),
}

impl<T: Emitter> EmitIteration for T {}

pub trait EmitIteration: Emitter {
    /// Returns the current elements of `list`. If `needs_copy` is false, the loop must not replace or remove any.
    fn load_elements(&mut self, list: Value, needs_copy: bool) -> Sequence {
        let (items, length) = (self.load_items(list), self.load_length(list));
        let array = if needs_copy { self.emit(Op::CopyArray, &[items, length, length]) } else { items };
        Sequence::Items { array, length }
    }

    fn emit_for_each(&mut self, sequence: Sequence, body: impl FnOnce(&mut Self, Value)) {
        match sequence {
            Sequence::Numbers { start, end } => {
                let counter = self.create_temporary(Type::NUMBER, start);
                let test = |this: &mut Self| {
                    let current = this.load_local(counter);
                    this.emit(Op::CompareNumbers(Comparison::Less), &[current, end])
                };
                self.emit_while(test, |this| {
                    let current = this.load_local(counter);
                    body(this, current);
                    let step = this.builder().number(1.0);
                    let next = this.emit(Op::Number(NumberOp::Add), &[current, step]);
                    this.store_local(counter, next);
                });
            }
            Sequence::Items { array, length } => {
                let zero = self.builder().int(0);
                self.emit_counted_loop([zero, length], |this, index| {
                    let element = this.emit(Op::LoadElement, &[array, index]);
                    body(this, element);
                });
            }
            Sequence::List(list) => {
                let zero = self.builder().int(0);
                self.emit_index_loop(
                    zero,
                    |this| this.load_length(list),
                    |this, index| {
                        let element = this.load_item(list, index);
                        body(this, element);
                    },
                );
            }
        }
    }

    /// Creates a list with the result of `transform` for each element of each of `parts`.
    fn emit_map(&mut self, parts: &[Sequence], transform: impl Fn(&mut Self, Value) -> Value) -> Value {
        let mut capacity = estimate_length(self, parts[0]);
        for &part in &parts[1..] {
            let length = estimate_length(self, part);
            capacity = self.emit(Op::Int(IntOp::Add), &[capacity, length]);
        }
        let list = self.create_list_with_capacity(capacity);
        for &part in parts {
            self.emit_for_each(part, |this, element| {
                let result = transform(this, element);
                this.emit_append(list, result);
            });
        }
        list
    }

    /// Creates a list of the elements for which `predicate` returns the bool true.
    fn emit_filter(
        &mut self,
        sequence: Sequence,
        predicate: impl FnOnce(&mut Self, Value) -> Value,
    ) -> Value {
        let list = self.create_empty_list();
        self.emit_for_each(sequence, |this, element| {
            let is_kept = predicate(this, element);
            this.emit_if(is_kept, |this| _ = this.emit_append(list, element));
        });
        list
    }
}

/// Returns the number of elements before the loop. For a range, rounding may make it wrong by one.
fn estimate_length(emitter: &mut impl Emitter, sequence: Sequence) -> Value {
    match sequence {
        Sequence::Items { length, .. } => length,
        Sequence::List(list) => emitter.load_length(list),
        Sequence::Numbers { start, end } => {
            let difference = emitter.emit(Op::Number(NumberOp::Subtract), &[end, start]);
            let count = emitter.emit(Op::Number(NumberOp::Ceil), &[difference]);
            let operands = [emitter.emit(Op::NumberToInt, &[count]), emitter.builder().int(0)];
            emitter.select_int(Comparison::Greater, operands)
        }
    }
}
